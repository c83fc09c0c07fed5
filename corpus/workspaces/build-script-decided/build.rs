fn main() {
    println!("cargo::rustc-check-cfg=cfg(fast, slow)");
    println!("cargo::rustc-cfg=fast");
    let table = "macro_rules! table { () => { [1, 2, 3] }; }\npub const SUM: u8 = add!(4, 5);\n";
    std::fs::write(std::env::var("OUT_DIR").unwrap() + "/table.rs", table).unwrap();
}
