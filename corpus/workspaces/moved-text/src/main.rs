macro_rules! double {
    ($e:expr) => {{
        let value = $e;
        value * 2
    }};
}
macro_rules! show {
    ($e:expr) => { println!("{} = {:?}", stringify!($e), $e) };
}
macro_rules! require {
    ($e:expr) => { assert!($e  &&  double!(1) > 0) };
}

mod outer;
#[path = "elsewhere/renamed.rs"]
mod moved;

fn message(action: fn()) -> String {
    let panic = std::panic::catch_unwind(action).unwrap_err();
    panic.downcast_ref::<String>().cloned().unwrap_or_else(|| panic.downcast_ref::<&str>().unwrap().to_string())
}

fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    println!("{} {} {}", double!(1), line!(), column!());
    println!("{:?} {:?}", places::here_twice!(), places::note!());
    println!("{}", double!(
        line!() + column!()
    ));
    show!(double!( 1+2 ));
    println!("{}", message(|| assert!(double!(2) == 5)));
    println!("{}", message(|| debug_assert!({ double!(2) } == 5)));
    println!("{}", message(|| require!(1 > 2 || "{}".is_empty())));
    println!("{}", message(|| assert_eq!(double!(2), 5)));
    outer::report();
    moved::report();
    println!("{}:{}", file!(), line!());
}
