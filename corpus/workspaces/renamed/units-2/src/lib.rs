pub const SCALE: u32 = 100;

#[macro_export]
macro_rules! metres {
    ($n:expr) => { $crate::scaled!($n) + 1 };
}

#[macro_export]
macro_rules! scaled {
    ($n:expr) => { $n * $crate::SCALE };
}
