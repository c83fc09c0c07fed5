mod sibling;

pub fn report() {
    println!("{} {}", places::here!(), sibling::PLACE);
}
