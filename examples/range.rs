macro_rules! range {
    () => { 0..0 };
    ($a:tt to $b:tt) => { $a..$b };
    ($a:tt to $b:tt by $c:tt) => { ($a..$b).step_by($c) };
}
macro_rules! sum { ($($words:tt)*) => { range!($($words)*).sum() }; }
pub fn odd_numbers() -> u32 {
    sum!(1 to 9 bye 2)
}
