mod width_after_zero_flag {
    macro_rules! m {
        ($e:expr) => {{
            let w = 6;
            println!("{:0w$} {:#0w$x} {:.w$} {}", 1, 2, 0.5, $e)
        }};
    }
    pub fn run() {
        let w = 3;
        m!(w);
    }
}

mod brace_as_fill {
    macro_rules! m {
        ($e:expr) => {{
            let w = 6;
            println!("{w:}>4} {w:{<4} {w :?} {}", $e)
        }};
    }
    pub fn run() {
        let w = 3;
        m!(w);
    }
}

mod escapes_in_format_string {
    macro_rules! m {
        ($e:expr) => {{
            let w = 6;
            println!(r"\u{w} {}", $e);
            println!("{\x77} \\u{w} \u{7b}w}")
        }};
    }
    pub fn run() {
        let w = 3;
        m!(w);
    }
}

mod raw_name_captured {
    macro_rules! m {
        ($e:expr) => {{
            let r#type = 6;
            println!("{type} {}", $e)
        }};
    }
    pub fn run() {
        let r#type = 3;
        m!(r#type);
    }
}

mod users_format_string {
    macro_rules! m {
        ($f:literal) => {{
            let x = 6;
            println!($f, x)
        }};
    }
    pub fn run() {
        let x = 3;
        m!("{x} {}");
    }
}

mod named_argument {
    macro_rules! m{($($t:tt)*)=>{{let x=6; println!($($t)*, y=x)}}}
    pub fn run() {
        let x = 3;
        m!("{x} {y}");
    }
}

mod pattern_in_matches {
    macro_rules! m{($e:expr)=>{{let x=6; assert!(matches!($e, Some(y) if y<x), "{x}"); println!("{:?}", x)}}}
    pub fn run() {
        let x = 3;
        m!(Some(x));
    }
}

mod users_capture_renamed {
    fn f() -> i32 {
        1
    }
    macro_rules! m { () => { f() }; }
    pub fn run() {
        let f = 2;
        println!("{f} {} {:0f$}", m!(), 1);
    }
}

mod users_shorthand_and_assertion {
    fn f() -> i32 {
        1
    }
    macro_rules! m { () => { f() }; }
    #[derive(Debug)]
    struct S {
        f: i32,
    }
    pub fn run() {
        let f = 2;
        let s = S { f };
        let S { f } = s;
        println!("{:?}", (f, m!(), stringify!(f)));
        assert!(f == 3);
    }
}

mod renamed_at_definition_site {
    fn f() -> i32 {
        1
    }
    macro_rules! m { () => { f() }; }
    pub fn run() {
        let f = 2;
        macro_rules! n { () => { f }; }
        println!("{:?}", (n!(), m!()));
    }
}

mod inactive_let_of_the_user {
    fn f() -> i32 {
        1
    }
    macro_rules! m { () => { f() }; }
    pub fn run() {
        let f = 2;
        #[cfg(any())]
        let f = 3;
        println!("{:?}", (f, m!()));
    }
}

mod inactive_let_after_definition {

    pub fn run() {
        let x = 1;
        macro_rules! m { () => { x }; }
        #[cfg(any())]
        let x = 2;
        println!("{:?}", (x, m!()));
    }
}

mod inactive_let_of_the_macro {
    macro_rules! m {
        ($e:expr) => {{
            #[cfg(all())]
            let x = 5;
            #[cfg(any())]
            let x = 6;
            x + $e
        }};
    }
    pub fn run() {
        let x = 2;
        println!("{:?}", m!(x));
    }
}

mod loop_label {
    macro_rules! m {
        ($b:block) => {
            'a: loop {
                $b;
                break 'a;
            }
        };
    }
    pub fn run() {
        'a: for i in 0..3 {
            m!({
                if i == 1 {
                    continue 'a;
                }
            });
            println!("{:?}", i);
        }
    }
}

mod block_label {
    macro_rules! m {
        ($b:expr) => {
            'a: {
                if $b {
                    break 'a 1;
                }
                2
            }
        };
    }
    pub fn run() {
        'a: for i in 0..3 {
            println!("{:?}", m!(if i == 1 { break 'a } else { true }));
        }
    }
}

mod definition_site_label {

    pub fn run() {
        'a: for i in 0..3 {
            macro_rules! m { () => { continue 'a }; }
            'a: for j in 0..2 {
                if j == 1 {
                    m!()
                }
                println!("{:?}", (i, j));
            }
            println!("{:?}", 9)
        }
    }
}

mod or_pattern {
    macro_rules! m {
        ($a:ident) => {
            match (1, 2) {
                (x, $a) | ($a, x) if x > $a => x * 10 + $a,
                _ => 0,
            }
        };
    }
    pub fn run() {
        println!("{:?}", m!(x));
    }
}

mod closure_parameters {
    macro_rules! m { ($a:ident) => { |x: i32, $a: i32| x - $a }; }
    pub fn run() {
        println!("{:?}", m!(x)(5, 1));
    }
}

mod trait_method_parameters {
    macro_rules! m {
        ($a:ident) => {
            trait T {
                fn g(x: i32, $a: i32) -> i32 {
                    x - $a
                }
            }
        };
    }
    m!(x);
    impl T for u8 {}
    pub fn run() {
        println!("{:?}", u8::g(5, 1));
    }
}

mod constant_expressions {
    macro_rules! m {
        ($e:expr) => {{
            let x = 1;
            x + $e
        }};
    }
    const C: i32 = {
        let x = 5;
        m!(x)
    };
    static S: [u8; {
        let x = 2;
        m!(x)
    }] = [0; 3];
    enum E {
        A = {
            let x = 3;
            m!(x)
        },
    }
    pub fn run() {
        println!("{:?}", (C, S, E::A as i32));
    }
}

mod nested_items {
    macro_rules! m {
        ($e:expr) => {{
            let x = 1;
            x + $e
        }};
    }
    pub fn run() {
        struct S;
        impl S {
            fn f(x: i32) -> i32 {
                m!(x)
            }
        }
        mod a {
            pub fn g(x: i32) -> i32 {
                m!(x)
            }
        }
        println!("{:?}", (S::f(7), a::g(2)));
    }
}

mod thread_local_value {
    macro_rules! m {
        ($e:expr) => {{
            let x = 1;
            x + $e
        }};
    }
    thread_local!(static A:i32={let x=4;m!(x)}; pub static B:i32=const{m!(2)});
    pub fn run() {
        println!("{:?}", (A.with(|a| *a), B.with(|a| *a)));
    }
}

mod impl_header {
    macro_rules! m {
        ($e:expr) => {{
            let x = 1;
            x + $e
        }};
    }
    struct S<const N: usize>;
    impl
        S<
            {
                let x = 2;
                m!(x)
            },
        >
    {
        const V: u8 = 1;
    }
    pub fn run() {
        println!("{:?}", S::<3>::V);
    }
}

mod fresh_name_is_unused {
    macro_rules! m {
        ($e:expr) => {{
            let x = 1;
            x + $e
        }};
    }
    fn x_1() -> i32 {
        50
    }
    pub fn run() {
        let x = 4;
        let x_2 = 7;
        println!("{:?}", m!(x + x_1() + x_2));
    }
}

mod imported_function {
    macro_rules! m {
        ($e:expr) => {{
            let x = 1;
            x + $e
        }};
    }
    pub fn run() {
        use std::convert::identity as x;
        println!("{:?}", m!(x(3)));
    }
}

mod let_else {
    macro_rules! m {
        ($e:expr) => {{
            let a @ (1 | 2) = 1 else { panic!() };
            a + $e
        }};
    }
    pub fn run() {
        let a = 5;
        println!("{:?}", m!(a));
    }
}

mod shorthand_with_binding_mode {
    struct S {
        a: i32,
    }
    macro_rules! m {
        ($e:expr) => {{
            let S { ref a } = S { a: 1 };
            let S { mut a } = S { a: *a };
            a += $e;
            a
        }};
    }
    pub fn run() {
        let a = 5;
        println!("{:?}", m!(a));
    }
}

mod destructuring_assignment {
    struct S {
        a: i32,
    }
    macro_rules! m {
        ($e:expr) => {{
            let a;
            S { a } = S { a: 1 };
            a + $e
        }};
    }
    pub fn run() {
        let a = 5;
        println!("{:?}", m!(a));
    }
}

mod while_let {
    macro_rules! m {
        ($e:expr) => {{
            let mut n = 0;
            while let Some(a) = (n < $e).then(|| n) {
                n = a + 1
            }
            n
        }};
    }
    pub fn run() {
        let (a, n) = (2, 3);
        println!("{:?}", m!(a + n));
    }
}

mod two_namesakes_in_one_pattern {
    macro_rules! m {
        ($p:pat) => {
            let (a, $p) = (1, 2);
            println!("{:?}", a);
        };
    }
    pub fn run() {
        m!(a);
        println!("{:?}", a);
    }
}

mod pattern_position {
    macro_rules! p { () => { a }; }
    pub fn run() {
        let a = 5;
        let p!() = 7;
        println!("{:?}", a);
        match 3 {
            p!() => println!("{:?}", a),
        }
    }
}

mod outside_ascii {
    macro_rules! m {
        ($e:expr) => {{
            let é = 1;
            é + $e
        }};
    }
    pub fn run() {
        let é = 5;
        println!("{:?}", m!(é));
    }
}

mod underscores {
    macro_rules! m {
        ($e:expr) => {{
            let _x = 1;
            let __ = 2;
            _x + __ + $e
        }};
    }
    pub fn run() {
        let (_x, __) = (5, 6);
        println!("{:?}", m!(_x + __));
    }
}

mod self_at_definition_site {
    struct S(i32);
    impl S {
        fn f(&self) -> i32 {
            macro_rules! m { () => { self.0 }; }
            m!()
        }
    }
    pub fn run() {
        println!("{:?}", S(2).f());
    }
}

mod generated_definitions {
    macro_rules! d {
        ($n:ident,$v:expr) => {
            let x = $v;
            macro_rules! $n {
                () => {
                    x
                };
            }
        };
    }
    pub fn run() {
        d!(a, 1);
        d!(b, 2);
        let x = 3;
        println!("{:?}", (a!(), b!(), x));
    }
}

mod definitions_between_shadowings {

    pub fn run() {
        let x = 1;
        macro_rules! a { () => { x }; }
        let x = 2;
        macro_rules! b { () => { (x, a!()) }; }
        let x = 3;
        let c = |x: i32| (x, b!());
        println!("{:?}", (c(4), x));
    }
}

mod asm_operands {
    macro_rules! m{($e:expr)=>{{let reg:u64; let out=1u64; unsafe{std::arch::asm!("mov {}, {}",out(reg) reg,in(reg) $e+out)} reg}}}
    pub fn run() {
        let (reg, out) = (4u64, 1);
        println!("{:?}", m!(reg + out));
    }
}

mod cfg_words {
    macro_rules! c { ($m:meta) => { cfg!($m) }; }
    macro_rules! d { ($k:ident=$v:literal) => { cfg!(all($k = $v)) }; }
    macro_rules! e { ($v:expr) => { cfg!(target_os = $v) }; }
    pub fn run() {
        println!(
            "{:?}",
            (
                c!(all(unix, not(windows))),
                d!(target_os = "linux"),
                e!("linux")
            )
        );
    }
}

mod offset_of_field {
    macro_rules! c {
        ($e:expr) => {{
            let unix = 1;
            (cfg!(unix), unix + $e)
        }};
    }
    pub fn run() {
        let unix = 2;
        println!("{:?}", c!(unix));
    }
}

mod capitalized_variable_beside_a_glob {
    use std::cmp::Ordering::*;
    macro_rules! m { ($e:expr) => {{ let X = 1; match X.cmp(&$e) { Less => (X, Less), other => (0, other) } }}; }
    pub fn run() {
        let X = 5;
        println!("{:?}", (m!(X), m!(if let Less = Greater { 2 } else { Less as i32 })));
    }
}

mod lowercase_variant_imported_in_a_block {
    enum E { first, second }
    macro_rules! m { ($e:expr) => { match E::second { first => $e, _ => E::second } }; }
    pub fn run() {
        use self::E::{first};
        println!("{:?}", m!(first) as u8);
    }
}

mod fresh_name_beside_a_glob {
    mod limits {
        pub const x_1: i32 = 5;
    }
    use self::limits::*;
    macro_rules! m {
        ($e:expr) => {{
            let x = 2;
            x * $e
        }};
    }
    pub fn run() {
        let x = 3;
        println!("{}", m!(x));
    }
}

mod function_with_arguments {
    fn parse<T: Default>() -> T { T::default() }
    macro_rules! m { () => { parse::<u8>() }; }
    pub fn run() {
        let parse = 2;
        println!("{} {parse}", m!());
    }
}

mod fragment_in_an_inner_definition {
    macro_rules! with { ($e:expr) => { macro_rules! get { () => { $e }; } }; }
    pub fn run() {
        let x = 10;
        with!(x + 1);
        let x = 100;
        println!("{}", get!() * x);
    }
}

mod capitals_under_a_glob {
    use std::collections::*;
    macro_rules! m { ($e:expr) => { match 5 { V => V + $e } }; }
    pub fn run() {
        match 100 { V => println!("{}", m!(V)) }
    }
}

mod variants_under_a_glob_of_a_glob {
    mod inner { pub use std::cmp::Ordering::*; }
    use self::inner::*;
    macro_rules! m { ($e:expr) => { match 1.cmp(&2) { Less => $e, _ => false } }; }
    pub fn run() {
        println!("{}", m!(2.cmp(&1) == Less));
    }
}

mod fresh_name_is_a_constant_under_a_blocks_glob {
    mod limits {
        pub const v_1: u8 = 50;
    }
    macro_rules! m { ($e:expr) => { match 2 { v => v + $e } }; }
    pub fn run() {
        use limits::*;
        let v = 1;
        println!("{}", m!(v));
    }
}

mod fresh_name_is_a_constant_under_the_macros_glob {
    macro_rules! m {
        ($e:expr) => {{
            enum Kind { v_1 }
            use Kind::*;
            let v = 2;
            v + $e
        }};
    }
    pub fn run() {
        let v = 1;
        println!("{}", m!(v));
    }
}

mod lowercase_variant_under_a_blocks_glob {
    enum Switch { on, off }
    macro_rules! m { ($e:expr) => { match Switch::off { on => 1, off => matches!($e, off) as u8 + 2 } }; }
    pub fn run() {
        use Switch::*;
        println!("{}", m!(on));
    }
}

mod every_format_position {
    use std::fmt::Write;
    macro_rules! m {
        ($e:expr) => {{
            let v = 2;
            let mut text = format!("{v}") + &format_args!("{v}").to_string();
            write!(text, "{v}").and(writeln!(text, "{v}")).unwrap();
            print!("{v} {text} {}", $e);
            let failing: [&dyn Fn(); 10] = [
                &|| panic!("{v}"),
                &|| todo!("{v}"),
                &|| unimplemented!("{v}"),
                &|| unreachable!("{v}"),
                &|| assert!(false, "{v}"),
                &|| debug_assert!(false, "{v}"),
                &|| assert_eq!(0, 1, "{v}"),
                &|| debug_assert_eq!(0, 1, "{v}"),
                &|| assert_ne!(0, 0, "{v}"),
                &|| debug_assert_ne!(0, 0, "{v}"),
            ];
            for each in failing {
                let caught = std::panic::catch_unwind(std::panic::AssertUnwindSafe(each));
                println!("{:?}", caught.err().map(|payload| payload.downcast::<String>().ok()));
            }
        }};
    }
    pub fn run() {
        let v = 1;
        m!(v);
    }
}

mod variable_named_like_a_module_and_a_type {
    mod unit {
        pub fn one() -> u8 { 1 }
    }
    type size = u8;
    macro_rules! m { ($e:expr) => {{ let (unit, size): (size, size) = (4, 5); unit + size + unit::one() + $e }}; }
    pub fn run() {
        let (unit, size) = (10, 20);
        println!("{}", m!(unit + unit::one() + size as size));
    }
}

mod label_named_like_a_lifetime {
    macro_rules! m {
        ($e:expr) => { 'a: while true { fn same<'a>(t: &'a str) -> &'a str { t } print!("{}", same("in")); $e; break 'a; } };
    }
    fn pick<'a>(text: &'a str) -> &'a str {
        'a: loop {
            m!(break 'a text as &'a str);
            return "missed";
        }
    }
    pub fn run() {
        println!("{}", pick("left"));
    }
}

mod label_in_a_loops_own_condition {
    macro_rules! m { ($e:expr) => { 'a: while { if $e { break 'a; } true } { break 'a; } }; }
    pub fn run() {
        'a: for round in 0..2 {
            m!(if round == 0 { continue 'a } else { true });
            println!("{round}");
        }
    }
}

mod pattern_through_two_macros {
    macro_rules! inner { ($p:pat) => { ($p, n) }; }
    macro_rules! outer { ($p:pat) => { (inner!($p), n) }; }
    pub fn run() {
        let outer!(n) = ((1, 2), 3);
        println!("{n}");
    }
}

mod generated_macro_outlives_its_makers_let {
    macro_rules! counter { ($name:ident) => { let mut n = 0; macro_rules! $name { () => {{ n += 1; n }} } }; }
    pub fn run() {
        let n = 100;
        counter!(left);
        counter!(right);
        let n = n + left!() + left!();
        println!("{n} {} {}", right!(), left!());
    }
}

mod const_parameter_beside_a_macros_variable {
    macro_rules! m { ($item:item; $e:expr) => {{ let LEN = 1; $item LEN + $e }}; }
    pub fn run() {
        println!("{}", m!(fn len<const LEN: usize>() -> usize { LEN }; len::<7>()));
    }
}

mod self_that_is_passed_in {
    struct Meter(u8);
    macro_rules! method {
        ($this:ident, $body:block) => { fn get(&$this) -> u8 { impl Meter { fn own(&self) -> u8 { self.0 } } $body } };
    }
    impl Meter {
        method!(self, { self.own() + self::ONE });
    }
    const ONE: u8 = 1;
    pub fn run() {
        println!("{}", Meter(2).get());
    }
}

mod function_imported_by_the_macro {
    mod tools {
        pub fn step() -> u8 { 3 }
    }
    macro_rules! m { () => { use tools::step; let first = step(); println!("{first}"); }; }
    pub fn run() {
        let step = 1;
        m!();
        println!("{step}");
    }
}

mod names_that_std_and_loops_use_inside {
    macro_rules! m { ($e:expr) => { for iter in 0..1 { let (args, left_val) = (iter, 5); assert_ne!(left_val, $e); println!("{args} {}", $e); } }; }
    pub fn run() {
        let (iter, args, left_val) = (7, 8, 9);
        m!(iter + args + left_val);
    }
}

mod metavariables_of_one_spelling {
    macro_rules! define { ($d:tt $a:ident $b:ident) => { macro_rules! minus { ($d $a:expr, $d $b:expr) => { $d $a - $d $b } } }; }
    macro_rules! start { ($d:tt $a:ident) => { define!($d $a n); }; }
    start!($ n);
    pub fn run() {
        println!("{}", minus!(9, 2));
    }
}
