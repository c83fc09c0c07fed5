//@ edition: 2021
#![no_std]
extern crate std;
#[macro_use(vec)]
#[macro_use(format)]
extern crate alloc;
fn main() {
    std::println!("{}", format!("{:?}", vec![1, 2]));
}
