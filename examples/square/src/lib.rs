#[macro_export]
macro_rules! square {
    ($x:expr) => {{
        let x = $x;
        x * x
    }};
}
