fn main() {
    println!("cargo::rustc-check-cfg=cfg(fast, slow)");
    println!("cargo::rustc-cfg=fast");
}
