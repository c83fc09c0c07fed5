struct Meter(u32);

macro_rules! reading {
    () => { self.0 };
}

impl Meter {
    fn get(&self) -> u32 {
        reading!()
    }
}

fn main() {
    println!("{}", Meter(5).get());
}
