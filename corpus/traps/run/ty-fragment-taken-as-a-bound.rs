//@ edition: 2021
// A forwarded `ty` cannot be a bound, so `impl $t` is not a type and the second rule is taken.
macro_rules! describe {
    ($whole:ty) => { "one type" };
    (impl $inner:ty) => { "the word impl, then a type" };
}
macro_rules! relay {
    ($t:ty) => { describe!(impl $t) };
}
fn main() {
    println!("{}", relay!(String));
}
