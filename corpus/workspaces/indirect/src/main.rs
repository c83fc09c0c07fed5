use facade::Describe;

struct Pump;
facade::describe!(Pump);

fn main() {
    // Reached only through `core` and `alloc`.
    let count = 3;
    facade::pin_here!(count);
    println!("{} {}", *count, facade::greeting!());
    // Reached only through re-exports: renamed, by a glob, and two crates deep.
    println!("{:?} {:?} {}", facade::level!(0), facade::level!(20), facade::bolt!(4).0);
    facade::report!(1 + 1);
    println!("{}", Pump.describe());
}
