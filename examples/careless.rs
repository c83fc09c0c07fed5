pub fn log(text: &str) {
    eprintln!("{text}");
}

#[macro_export]
macro_rules! larger {
    ($a:expr, $b:expr) => {{
        log("comparing");
        let b = $b;
        if $a > b { $a } else { b }
    }};
}
