#[cfg(fast)]
macro_rules! mode {
    () => { "fast" };
}
#[cfg(not(fast))]
macro_rules! mode {
    () => { "careful" };
}
macro_rules! add {
    ($a:expr, $b:expr) => { $a + $b };
}

include!(concat!(env!("OUT_DIR"), "/table.rs"));

fn main() {
    println!("{} {:?} {}", mode!(), table!(), SUM);
}
