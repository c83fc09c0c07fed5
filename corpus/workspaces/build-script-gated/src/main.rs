macro_rules! define {
    ($($name:ident = $value:expr),*) => { $(pub fn $name() -> u8 { $value })* };
}
macro_rules! say {
    ($text:expr) => { println!("{}", $text); println!("said"); };
}

#[cfg(fast)]
define!(speed = 9, gears = 2);
#[cfg(not(fast))]
define!(speed = 1, gears = 1);

#[cfg(fast)]
mod turbo;
#[cfg(all(slow, not(fast)))]
mod crawl;

fn main() {
    #[cfg(slow)]
    say!(crawl::pace());
    #[cfg(any(fast, slow))]
    say!(turbo::boost());
    println!("{} {} {}", speed(), gears(), cfg!(fast));
}
