pub fn reveal(n: u8) -> u8 {
    n + 40
}

#[macro_export]
macro_rules! secret {
    ($n:expr) => { $crate::reveal($n) };
}

#[macro_export]
macro_rules! plain {
    ($n:expr) => { $n + 1 };
}
