macro_rules! twice {
    ($n:expr) => { $n * 2 };
}

fn main() {
    println!("{} {}", front::secret!(2), twice!(front::plain!(1)));
}
