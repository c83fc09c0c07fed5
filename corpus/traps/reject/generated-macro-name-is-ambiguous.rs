//@ edition: 2021
macro_rules! rate {
    () => { 1 };
}
macro_rules! override_rate {
    ($value:expr) => {
        macro_rules! rate {
            () => { $value };
        }
    };
}
override_rate!(2);
fn main() {
    println!("{}", rate!());
}
