//@ edition: 2021
// rustc only lints this clash (ambiguous_glob_imports) while a macro makes the items.
macro_rules! version {
    ($n:expr) => { pub fn version() -> u8 { $n } };
}
mod old {
    version!(1);
}
mod new {
    use super::old::*;
    version!(2);
}
use old::*;
use new::*;
fn main() {
    println!("{}", version());
}
