//@ edition: 2021
// Trap: a capture that ends in `dyn Trait` must not take a following + as another bound.
trait Marker {}
impl Marker for u8 {}
impl std::ops::Add<i32> for &dyn Marker { type Output = i32; fn add(self, n: i32) -> i32 { n } }
macro_rules! next { ($a:expr) => { $a + 1 }; }
fn main() { println!("{}", next!(&1u8 as &dyn Marker)); }
