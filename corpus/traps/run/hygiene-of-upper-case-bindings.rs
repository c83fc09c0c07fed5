//@ edition: 2021
// Trap: an upper-case pattern is a binding unless a constant has that name, whatever globs there are.
use std::cmp::Ordering::*;
use std::collections::*;
macro_rules! plus_five { ($e:expr) => { match 5 { V => V + $e } }; }
macro_rules! if_less { ($order:expr, $e:expr) => { match $order { Less => $e, _ => Greater } }; }
fn main() {
    let V = 100;
    println!("{} {:?}", plus_five!(V), if_less!(Equal, Less));
}
