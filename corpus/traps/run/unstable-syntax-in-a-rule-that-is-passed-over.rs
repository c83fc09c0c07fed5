//@ edition: 2021
// rustc parses `do yeet 3` as an expression, meets `;`, and goes on to the next rule.
macro_rules! order {
    ($e:expr) => { "expression" };
    (do $verb:ident $n:literal;) => { stringify!($verb) };
}
fn main() {
    println!("{}", order!(do yeet 3;));
}
