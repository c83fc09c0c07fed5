//@ edition: 2021
// Trap: a braced call with no semicolon has the type (), which inference may need.
fn shown<T: Default + std::fmt::Debug>() -> T { println!("{:?}", T::default()); T::default() }
macro_rules! show { () => { shown() }; }
fn main() {
    show! {}
    println!("end");
}
