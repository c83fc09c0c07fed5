//! A module whose children are in a folder of its name.

mod inner;
#[path = "elsewhere/sibling.rs"]
mod sibling;

pub fn report() {
    println!("{} {}:{}", places::here!(), file!(), line!());
    println!("{:?} {}", places::note!(), sibling::PLACE);
    inner::report();
}
