fn main() {
    println!("cargo::rustc-check-cfg=cfg(fast, slow)");
    if std::env::var_os("GATED_BE_SLOW").is_some() {
        println!("cargo::rustc-cfg=slow");
    } else {
        println!("cargo::rustc-cfg=fast");
    }
}
