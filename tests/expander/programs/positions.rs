mod types {
    macro_rules! t { () => { u8 }; }
    macro_rules! l { () => { 2 }; }
    struct S<T = t!(), const N: usize = { l!() }>([T; N])
    where
        t!(): Copy;
    type A = fn(t!()) -> t!();
    trait Tr<X = t!()> {
        type O: Into<t!()>;
        const C: t!() = l!();
    }
    enum E {
        A(t!()),
        B { x: t!() },
    }
    union U {
        a: t!(),
    }
    pub fn run() {
        println!("{:?}", <t!()>::MAX);
        println!("{:?}", <t!() as Default>::default());
        println!("{:?}", std::mem::size_of::<[t!(); l!()]>());
        println!("{:?}", 1 as t!() < 2);
    }
}

mod offset_of_type {
    macro_rules! t { () => { u8 }; }
    #[repr(C)]
    struct S<T> {
        a: T,
        b: u32,
    }
    pub fn run() {
        println!("{:?}", std::mem::offset_of!(S<t!()>, b));
    }
}

mod offset_of_nested_field {
    macro_rules! o { ($t:ty,$f:expr) => { std::mem::offset_of!($t, $f) }; }
    #[repr(C)]
    struct S<T> {
        a: u8,
        b: T,
    }
    pub fn run() {
        println!("{:?}", o!(S<S<u8>>, b.b));
    }
}

mod formatting_macros {
    macro_rules! s { () => { "a{}" }; }
    macro_rules! n { () => { 1 + 2 }; }
    pub fn run() {
        use std::fmt::Write;
        let mut o = String::new();
        write!(o, s!(), n!() * 2).unwrap();
        writeln!(&mut o, concat!(s!(), "{k}"), 1, k = n!()).unwrap();
        println!("{:?}", o);
        println!("{:?}", vec![n!(); n!()]);
        assert_eq!(n!(), 3, s!(), n!(),);
        debug_assert_ne! {n!(),0};
        println!("{:?}", format_args![s!(), n!()]);
    }
}

mod matches_pin_and_addr_of {
    macro_rules! p { () => { 1 | 2 }; }
    macro_rules! v { () => { 2 }; }
    pub fn run() {
        println!("{:?}", matches!(v!(),p!() if v!()>1,));
        println!("{:?}", matches!(&2, &p!()));
        println!("{:?}", matches!(3,x@p!()));
        let x = std::pin::pin!(v!());
        println!("{:?}", x);
        let a = 1;
        macro_rules! pl { () => { a }; }
        println!("{:?}", unsafe { *std::ptr::addr_of!(pl!()) });
    }
}

mod asm_template_and_constant {
    macro_rules! i { () => { "mov {0}, {1}" }; }
    macro_rules! v { () => { 2 + 3 }; }
    pub fn run() {
        let r: u64;
        unsafe { std::arch::asm!(i!(),out(reg) r,const v!()) }
        println!("{:?}", r);
    }
}

mod attribute_values {
    macro_rules! d { () => { "doc" }; }
    #[doc=d!()]
    #[cfg_attr(all(),doc=concat!(d!(),"x"),doc=d!())]
    struct S {
        #[doc=d!()]
        a: u8,
    }
    mod k {
        #![doc=d!()]
    }
    enum E {
        #[doc=d!()]
        A,
    }
    pub fn run() {
        #[doc=d!()]
        let x = 1;
        match x {
            #[doc=d!()]
            _ => {}
        }
    }
}

mod forwarded_attributes {
    macro_rules! a{($(#[$m:meta])* $n:ident)=>{$(#[$m])* struct $n;}}
    macro_rules! d { () => { "x" }; }
    a!(
        #[doc=d!()]
        #[derive(Debug)]
        /** a
        b */
        /// c
        S
    );
    pub fn run() {
        println!("{:?}", S);
    }
}

mod derive_paths {
    macro_rules! a{($($p:path),*)=>{#[derive($($p),*)] struct S;}}
    a!(Debug, std::clone::Clone);
    pub fn run() {
        println!("{:?}", S.clone());
    }
}

mod repr_arguments {
    macro_rules! a {
        ($t:ty,$n:expr) => {
            #[repr($t)]
            enum E {
                A,
            }
            #[repr(align($n))]
            struct S;
        };
    }
    a!(u16, 8);
    pub fn run() {
        println!("{:?}", (size_of::<E>(), align_of::<S>()));
    }
}

mod foreign_items {
    macro_rules! f { () => { fn abs(x: i32) -> i32; }; }
    unsafe extern "C" {
        f!();
    }
    macro_rules! g{($a:literal)=>{extern $a fn h(){}}}
    g!("C");
    pub fn run() {
        h();
        println!("{:?}", unsafe { abs(-2) });
    }
}

mod members {
    macro_rules! f{($($i:item)*)=>{struct S; impl S{$($i)*}}}
    macro_rules! k { () => { fn k() {} }; }
    f!(pub const A:u8=1; fn b(&self)->u8{2} k!(););
    pub fn run() {
        S::k();
        println!("{:?}", S.b() + S::A);
    }
}

mod crate_in_assertion_message {
    macro_rules! u { () => { assert!($crate::crate_in_assertion_message::g()) }; }
    pub fn g() -> bool {
        false
    }
    pub fn run() {
        u!();
    }
}

mod empty_statements {
    macro_rules! m { () => { let x = 1; }; }
    macro_rules! e {
        () => {};
    }
    macro_rules! b { () => {{ 1 }}; }
    pub fn run() {
        e!();
        e! {}
        if true {
            e! {}
        }
        let v = {
            e! {}
            b! {}
        };
        println!("{:?}", v);
        let w = { b! {}.clone() };
        println!("{:?}", w);
        {
            m! {}
        }
    }
}

mod statement_fragments {
    macro_rules! m{($($s:stmt);*)=>{$($s)*}}
    macro_rules! n{($($s:stmt)*)=>{{$($s;)*}}}
    pub fn run() {
        m!(let x=1; let y=x+1; println!("{:?}", y); struct A{}; fn g(){});
        n!(let z=1 println!("{:?}", z));
        println!("{:?}", x);
    }
}

mod attributes_on_fragments {
    macro_rules! m {
        ($e:expr) => {
            #[cfg(all())]
            $e;
            #[allow(unused)]
            $e;
        };
    }
    pub fn run() {
        let mut x = 0;
        m!(x += 1);
        println!("{:?}", x);
    }
}

mod lifetime_as_label {
    macro_rules! m{($l:lifetime)=>{fn g<$l>(x:&$l u8)->&$l u8{$l: loop{break $l x}}}}
    m!('a);
    pub fn run() {
        println!("{:?}", g(&1));
    }
}

mod negative_literals {
    macro_rules! m {
        ($l:literal,$n:literal) => {
            match -1 {
                $l..=$n => $l.abs(),
                _ => -$l,
            }
        };
    }
    pub fn run() {
        println!("{:?}", m!(-2i32, -1));
    }
}

mod expression_as_pattern {
    macro_rules! m {
        ($e:expr) => {
            match 3 {
                $e => 1,
                _ => 0,
            }
        };
    }
    macro_rules! k { () => { 3 }; }
    pub fn run() {
        println!("{:?}", (m!(3), m!(-3), m!(k!())));
    }
}

mod bounds {
    macro_rules! t{()=>{dyn Fn()->u8+Send}}
    macro_rules! r { ($t:ty) => { fn g(_: &$t, _: *const $t, _: Box<$t>) {} }; }
    r!(t!());
    macro_rules! i{()=>{impl Copy+Send}}
    fn h() -> i!() {
        1
    }
    fn k(_: &i!()) {}
    pub fn run() {
        k(&h());
    }
}

mod rest_pattern {
    macro_rules! r { () => { .. }; }
    macro_rules! q {
        ($p:pat) => {
            match [1, 2, 3] {
                [a, $p] => a,
            }
        };
    }
    pub fn run() {
        println!("{:?}", q!(..));
        let (a, r!()) = (1, 2);
        let [b, c @ r!()] = [1, 2];
        println!("{:?}", (a, b, c));
    }
}

mod conditions {
    macro_rules! c {
        ($e:expr) => {
            if $e {
                1
            } else {
                0
            }
        };
    }
    macro_rules! l {
        ($p:pat,$e:expr) => {
            if let $p = $e {
                1
            } else {
                0
            }
        };
    }
    #[derive(PartialEq)]
    struct S {
        a: u8,
    }
    pub fn run() {
        println!(
            "{:?}",
            (
                c!(S { a: 1 } == S { a: 1 }),
                l!(S { a: 1 }, S { a: 1 }),
                c!(|| -> bool { true }()),
                c!(match 1 {
                    _ => S { a: 1 },
                }
                .a == 1)
            )
        );
    }
}

mod concat_literals {
    macro_rules! m { ($e:expr) => { concat!($e, "x", 1.50, true, -1, 'c') }; }
    pub fn run() {
        println!("{:?}", m!(-2));
        println!("{:?}", m!(m!("a")));
    }
}

mod strings_of_several_lines {
    macro_rules! m{($($t:tt)*)=>{println!("{:?}", "a
   b"); $($t)*}}
    pub fn run() {
        m! { if true {
        println!("{:?}", r"x
           y"); /* c */ // d
        } }
    }
}

mod visibility {
    macro_rules! m{($v:vis $n:ident)=>{$v struct $n($v u8,$v (u8,u8)); k!($v);}}
    macro_rules! k{($v:vis)=>{$v fn z(){}}}
    mod a {
        m!(pub(crate) A);
    }
    m!(B);
    pub fn run() {
        a::z();
        z();
        println!("{:?}", a::A(1, (2, 3)).1);
    }
}

mod dollar_passed_in {
    macro_rules! a { ($d:tt) => { macro_rules! b{($d($d x:expr),*)=>{0$d(+$d x)*}} }; }
    a!($);
    pub fn run() {
        println!("{:?}", b!(1, 2 * 3));
    }
}

mod assignment_as_format_argument {
    macro_rules! m { ($e:expr) => { println!("{}", $e) }; }
    macro_rules! n { ($e:expr) => { println!("{:?}", $e) }; }
    pub fn run() {
        let mut a = 0;
        n!(a = 1);
        m!(a);
    }
}

mod braces_in_assertion_message {
    macro_rules! o { () => { 1 }; }
    pub fn run() {
        assert!(o!() == 2 && "{}".is_empty(),);
    }
}

mod doc_comments {
    macro_rules! m {
        (#[doc=$d:literal]) => {
            $d
        };
        (#![doc=$d:expr]) => {
            $d
        };
    }
    pub fn run() {
        println!(
            "{:?}",
            m!(/// a "# \n
            )
        );
        println!(
            "{:?}",
            m!(/*! x
 y */)
        );
    }
}

mod match_arms {
    macro_rules! m {
        ($e:expr) => {
            match 1 {
                _ => $e,
            }
        };
    }
    macro_rules! n {
        ($e:expr) => {
            match 1 {
                0 => $e,
                _ => $e,
            }
        };
    }
    macro_rules! b { () => {{ 1 }}; }
    macro_rules! v { () => { 1 + 1 }; }
    pub fn run() {
        println!("{:?}", n!({ 1 } + 1));
        println!(
            "{:?}",
            match 1 {
                0 => b! {},
                _ => v! {},
            }
        );
        println!(
            "{:?}",
            match 1 {
                _ => b!() - 1,
            }
        );
    }
}

mod block_like_operands {
    macro_rules! m { ($e:expr) => { unsafe { $e } }; }
    macro_rules! i {
        () => {
            if true {
                1
            } else {
                2
            }
        };
    }
    fn g() -> i32 {
        i!() - 1
    }
    fn h() -> i32 {
        m!(1) * 2
    }
    fn k() -> i32 {
        i! {}.max(3)
    }
    pub fn run() {
        println!("{:?}", (g(), h(), k()));
    }
}

mod braced_calls_end_statements {
    macro_rules! s { () => { println!("{:?}", 1) }; }
    macro_rules! w {
        () => {
            s! {}
            s! {}
        };
    }
    macro_rules! v { () => { 5 }; }
    pub fn run() {
        s! {}
        w! {}
        w!();
        v!();
        (1, 2).0;
        s! {}
        [1].len();
        s! {}
        *&mut 1 = 2;
        s! {}
        -1;
    }
}
