//@ edition: 2021
// Trap: in `a.0.$m()` the second dot is lexed as part of a float; and a block after a leading & ends early.
macro_rules! on_first { ($pair:ident, $method:ident) => { $pair.0.$method() }; }
macro_rules! row { () => {{ [4, 5, 6] }}; }
fn main() {
    let pair = (-3i32, 0);
    let tail = { &row!()[1..] };
    println!("{} {:?}", on_first!(pair, abs), tail);
}
