//@ edition: 2021
macro_rules! is {
    ($value:expr, $shape:expr) => {
        match $value {
            $shape => true,
            _ => false,
        }
    };
}
fn main() {
    println!("{}", is!(Some(4), Some(4)));
}
