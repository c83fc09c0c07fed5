macro_rules! square {
    ($x:expr) => { $x * $x };
}

macro_rules! swap {
    ($a:ident, $b:ident) => { let tmp = $a; $a = $b; $b = tmp; };
}

fn main() {
    let (mut tmp, mut side) = (2, 7);
    swap!(tmp, side);
    println!("{}", square!(side + 1) + tmp);
}
