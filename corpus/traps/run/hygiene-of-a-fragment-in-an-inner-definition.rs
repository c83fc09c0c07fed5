//@ edition: 2021
// Trap: a fragment that lands in a new macro's body still means the local of its own place.
macro_rules! remember { ($e:expr) => { macro_rules! recall { () => { $e }; } }; }
fn main() {
    let x = 10;
    remember!(x);
    let x = 100;
    println!("{}", recall!() + x);
}
