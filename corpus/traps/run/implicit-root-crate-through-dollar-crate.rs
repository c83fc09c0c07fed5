//@ edition: 2015
// In 2015 the compiler puts `extern crate std` in the crate root, so `$crate::std` names it.
macro_rules! say {
    ($what:expr) => {
        $crate::std::println!("{}", $what)
    };
}
fn main() {
    say!(3 + 4);
}
