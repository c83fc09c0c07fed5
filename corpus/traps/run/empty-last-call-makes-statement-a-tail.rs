//@ edition: 2021
// A switched-off logging macro ends the block, so the `match` before it is a statement.
struct Noisy(&'static str);
impl Drop for Noisy {
    fn drop(&mut self) {
        println!("drop {}", self.0);
    }
}
macro_rules! trace {
    ($($anything:tt)*) => {};
}
fn main() {
    let _local = Noisy("local");
    match Noisy("temporary").0.len() {
        0 => println!("empty"),
        n => println!("{n} letters"),
    }
    trace!("done");
}
