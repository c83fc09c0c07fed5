//@ edition: 2021
macro_rules! trusted {
    ($body:block) => { unsafe $body };
}
fn main() {
    let n = 11;
    let p = &n as *const i32;
    println!("{}", trusted!({ *p }));
}
