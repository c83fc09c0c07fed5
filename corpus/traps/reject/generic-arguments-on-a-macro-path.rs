//@ edition: 2021
macro_rules! zero {
    () => { 0u8 };
}
fn main() {
    println!("{}", zero::<u8>!());
}
