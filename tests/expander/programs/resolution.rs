mod export_in_function {
    fn q() {
        #[macro_export]
        macro_rules! in_body_1 { () => { 1 }; }
    }
    pub fn run() {
        println!("{:?}", crate::in_body_1!());
    }
}

mod export_in_later_method {
    fn early() -> i32 {
        crate::in_body_3!()
    }
    struct S;
    impl S {
        fn q() {
            mod k {
                #[macro_export]
                macro_rules! in_body_3 { () => { 1 }; }
            }
        }
    }
    pub fn run() {
        println!("{:?}", early());
    }
}

mod module_from_later_call {
    macro_rules! mk {
        () => {
            pub mod a {
                macro_rules! m { () => { 7 }; }
                pub(crate) use m;
            }
        };
    }
    fn f() -> i32 {
        a::m!()
    }
    mk!();
    pub fn run() {
        println!("{:?}", f());
    }
}

mod glob_in_block {
    mod a {
        macro_rules! m { () => { 7 }; }
        pub(crate) use m as n;
    }
    macro_rules! im { () => { use self::a::n; }; }
    pub fn run() {
        println!("{:?}", n!());
        use a::*;
    }
}

mod import_from_later_call {
    mod a {
        macro_rules! m { () => { 7 }; }
        pub(crate) use m as n;
    }
    macro_rules! im { () => { use self::a::n; }; }
    pub fn run() {
        let v = n!();
        im!();
        println!("{:?}", v);
    }
}

mod groups_aliases_and_glob_cycle {
    mod a {
        macro_rules! m { () => { 7 }; }
        pub(in crate::groups_aliases_and_glob_cycle) use m;
        pub mod b {
            pub(crate) use super::super::c::*;
        }
    }
    mod c {
        macro_rules! z { () => { 8 }; }
        pub(crate) use super::a::b::*;
        pub(crate) use z;
    }
    pub fn run() {
        use a::{
            self as q,
            b::{self, z as y},
        };
        println!(
            "{:?}",
            (
                q::m!(),
                b::z!(),
                y!(),
                self::a::b::z!(),
                super::groups_aliases_and_glob_cycle::c::z!()
            )
        );
    }
}

mod nested_function_sees_block_import {

    pub fn run() {
        mod a {
            macro_rules! m { () => { 7 }; }
            pub(crate) use m;
        }
        {
            use a::m;
            fn g() -> i32 {
                m!()
            }
            println!("{:?}", g());
        }
    }
}

mod macro_use_in_block {

    pub fn run() {
        #[macro_use]
        mod a {
            macro_rules! m { () => { 7 }; }
        }
        println!("{:?}", m!());
    }
}

mod conditional_and_inner_macro_use {
    #[cfg_attr(all(), macro_use)]
    mod a {
        #[cfg(any())]
        macro_rules! m { () => { 6 }; }
        #[cfg(all())]
        macro_rules! m { () => { 7 }; }
        #[cfg(any())]
        macro_rules! m { () => { 8 }; }
    }
    mod b {
        #![macro_use]
        macro_rules! n { () => { 1 }; }
    }
    pub fn run() {
        println!("{:?}", m!() + n!());
    }
}

mod scopes_end {
    macro_rules! m { () => { 1 }; }
    mod a {
        macro_rules! m { () => { 2 }; }
    }
    fn f() {
        macro_rules! m { () => { 3 }; }
    }
    pub fn run() {
        {
            macro_rules! m { () => { 4 }; }
            println!("{:?}", m!());
        }
        println!("{:?}", m!());
    }
}

mod own_macros_with_std_names {
    macro_rules! stringify { ($e:expr) => { $e + 1 }; }
    macro_rules! line { () => { "l" }; }
    pub fn run() {
        println!("{:?}", (stringify!(1), line!(), std::stringify!(1)));
    }
}

mod import_of_fragment {
    macro_rules! u { ($p:path) => { use $p; }; }
    macro_rules! u2 { ($p:path,$n:ident) => { use $p as $n; }; }
    mod a {
        macro_rules! m { () => { 7 }; }
        pub(crate) use m;
    }
    u!(a::m);
    u2!(a::m, k);
    pub fn run() {
        println!("{:?}", m!() + k!());
    }
}

mod dollar_crate_in_imports {
    macro_rules! u {
        () => {
            use $crate as me;
            use $crate::dollar_crate_in_imports::g as h;
            pub(in $crate::dollar_crate_in_imports) fn z() {}
        };
    }
    pub fn g() {}
    u!();
    pub fn run() {
        h();
        me::dollar_crate_in_imports::z();
    }
}

mod glob_of_a_module_from_a_later_call {
    use self::late::*;
    macro_rules! make { () => { mod late { macro_rules! m { () => { 7 }; } pub(crate) use m; } }; }
    pub fn run() {
        println!("{}", m!());
    }
    use self::maker::make_again;
    make_again!();
    mod maker {
        macro_rules! make_again { () => { make!(); }; }
        pub(crate) use make_again;
    }
}

mod made_by_later_calls {
    macro_rules! define { ($name:ident $($t:tt)*) => { macro_rules! made { () => { $($t)* }; } use made as $name; }; }
    first!();
    second!();
    define!(second define!(first fn value() -> u8 { 3 }););
    pub fn run() {
        println!("{}", value());
    }
}

mod a_module_of_std_through_a_glob {
    pub mod reexport {
        pub use core::*;
    }
    macro_rules! address {
        ($place:expr) => { reexport::ptr::addr_of!($place) };
    }
    pub fn run() {
        let value = 7u8;
        println!("{}", unsafe { *address!(value) });
    }
}
