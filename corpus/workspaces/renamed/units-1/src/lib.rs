pub const SCALE: u32 = 10;

#[macro_export(local_inner_macros)]
macro_rules! metres {
    ($n:expr) => { scaled!($n) };
}

#[macro_export]
macro_rules! scaled {
    ($n:expr) => { $n * $crate::SCALE };
}
