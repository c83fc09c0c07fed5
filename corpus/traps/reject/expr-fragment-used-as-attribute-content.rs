//@ edition: 2021
macro_rules! only_if {
    ($when:expr, $name:ident) => {
        #[cfg($when)]
        fn $name() -> u8 { 1 }
    };
}
only_if!(not(test), answer);
fn main() {
    println!("{}", answer());
}
