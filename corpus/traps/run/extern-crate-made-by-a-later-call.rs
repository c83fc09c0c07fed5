//@ edition: 2018
macro_rules! link {
    ($name:ident) => {
        extern crate std as $name;
    };
}
fn main() {
    ::base::println!("{}", 6 * 7);
}
link!(base);
