//@ edition: 2021
// Trap: an expression that only removed statements follow is still its block's value, and may carry a lint attribute.
macro_rules! same { ($($t:tt)*) => { $($t)* }; }
macro_rules! choose { ($a:expr, $b:expr) => { #[cfg(all())] same! { $a } #[cfg(any())] same! { $b } }; }
macro_rules! quiet { ($e:expr) => { #[allow(unused_parens)] { $e } }; }
fn main() {
    let chosen: i32 = { choose! { 1 + 2, 9 } };
    println!("{} {}", chosen, quiet!(-4i32).abs());
}
