//@ edition: 2021
macro_rules! count {
    () => { 0 };
    ($head:tt $($rest:tt)*) => { 1 + count!($($rest)*) };
}
fn main() {
    println!("{}", count!(colour#fff));
}
