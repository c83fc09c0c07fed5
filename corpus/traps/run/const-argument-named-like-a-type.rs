//@ edition: 2021
// Trap: an expression as a generic argument is a constant, where its bare name would be a type.
struct Sized<const N: usize>;
impl<const N: usize> Sized<N> { const LEN: usize = N; }
const X: usize = 3;
type X = u8;
macro_rules! length { ($e:expr) => { Sized::<$e>::LEN }; }
fn main() { println!("{}", length!(X)); }
