//@ edition: 2021
#![recursion_limit = "12"]
macro_rules! dashes {
    () => { "" };
    ($one:tt $($more:tt)*) => { concat!("-", dashes!($($more)*)) };
}
fn main() {
    println!("{}", dashes!(a b c d e f g h));
}
