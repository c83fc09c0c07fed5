#![allow(dead_code)]

#[doc = include_str!("note.txt")]
pub fn report() {
    println!("{} {:?}", places::here!(), places::note!());
    println!("{} {}", include_str!("note.txt").trim(), include_bytes!(concat!("../", "note.txt")).len());
    println!("{}", include!("value.in"));
    println!("{:?}", "a string over
        two lines keeps its indentation");
}
