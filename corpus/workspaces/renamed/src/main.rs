#[macro_use(shout)]
extern crate words as vocabulary;

use new_units::metres as new_metres;

mod shadowed {
    // Here a relative path that starts with a dependency's name means something else.
    mod old {
        pub const SCALE: u32 = 7;
    }
    struct words;

    pub fn report() {
        let _ = words;
        println!("{} {} {}", ::old::metres!(2), old::SCALE, shout!("inner"));
    }
}

fn main() {
    use vocabulary::prelude::*;
    println!("{} {} {}", old::metres!(1 + 2), new_metres!(1 + 2), units::SCALE);
    println!("{} {}", shout!("by macro_use"), loud!("by glob"));
    shadowed::report();
}
