//@ edition: 2021
macro_rules! quietly {
    ($s:stmt) => { #[allow(unused)] $s };
}
fn main() {
    quietly!(;);
    println!("reached");
}
