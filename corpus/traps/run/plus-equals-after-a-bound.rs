//@ edition: 2021
// rustc splits `+=` into a trailing `+` and the `=` of the default.
macro_rules! keep {
    ($i:item) => { $i };
}
keep! { struct Slot<T: Default+= u8>(T); }
fn main() {
    let slot: Slot = Slot(Default::default());
    println!("{}", slot.0);
}
