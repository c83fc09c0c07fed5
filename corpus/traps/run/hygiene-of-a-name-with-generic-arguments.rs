//@ edition: 2021
// Trap: a local hides a function even where the function is given generic arguments.
fn width<T>() -> usize { size_of::<T>() }
macro_rules! of_u32 { () => { width::<u32>() }; }
macro_rules! padded { ($e:expr) => {{ let width = 1; width + $e }}; }
fn main() {
    println!("{}", padded!(width::<u16>()));
    let width = 20;
    println!("{}", width + of_u32!());
}
