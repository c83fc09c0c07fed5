//@ edition: 2015
macro_rules! ignore_item {
    ($i:item) => {};
}
ignore_item! { trait Shape { fn area(by self); } }
fn main() {
    println!("ok");
}
