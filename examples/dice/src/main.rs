//! Written from memory, so it does not compile: one name is out of date, and one needs a feature.

fn main() {
    let _sides = clap::Arg::new("sides").env("SIDES");
    println!("{}", rand::rng().gen_range(1..7));
}
