//@ edition: 2021
// `impl [T] ...` is the usual way to pass generics to a macro. It is not a type.
macro_rules! form {
    ($plain:ty) => { "plain" };
    (impl [$($generics:tt)*] $target:ty) => { "generic" };
}
fn main() {
    println!("{} {}", form!(u8), form!(impl [T] Vec<T>));
}
