macro_rules! count {
    () => { 0 };
    (@ $n:literal) => { $n };
    ($first:tt $($rest:tt)*) => { 1 + count!($($rest)*) };
}

fn main() {
    println!("{}", count!(a b c d e f g h i j k l m n o p q r s t u v w x y z));
}
