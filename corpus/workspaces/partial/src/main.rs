macro_rules! classify {
    (1) => { "the token 1" };
    ($name:ident) => { "a name" };
    ($a:tt + $b:tt) => { "a sum of tokens" };
    ($e:expr) => { "an expression" };
}
macro_rules! forward {
    ($e:expr) => { classify!($e) };
}
macro_rules! forward_twice {
    ($e:expr) => { forward!($e) };
}
macro_rules! add {
    ($a:expr, $b:expr) => { $a + $b };
}
macro_rules! text_of {
    ($($t:tt)*) => { stringify!($($t)*) };
}
macro_rules! with_local {
    ($e:expr) => {{
        let x = 100;
        (add!(x, $e * 2), text_of!(x, $e * 2))
    }};
}

fn main() {
    let x = 1;
    println!("{} / {} / {}", classify!(1), classify!(x), classify!(1 + 2));
    println!("{} / {} / {}", forward!(1), forward!(x), forward_twice!(1 + 2));
    println!("{:?}", with_local!(x + 1));
}
