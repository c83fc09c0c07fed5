//@ edition: 2021
macro_rules! constant {
    ($name:ident = $value:expr) => {
        const $name: i32 = $value;
    };
}
mod limits {
    pub constant!(TOP = 9);
}
fn main() {
    println!("{}", limits::TOP);
}
