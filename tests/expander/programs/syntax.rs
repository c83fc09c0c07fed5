// rustc accepts each module whose name does not start with `rejected`.

mod place_of_a_call_assembled_from_a_name {
    macro_rules! assemble { ($name:ident $bang:tt $arguments:tt) => { $name $bang $arguments }; }
    macro_rules! by_tokens { ($name:tt $bang:tt $arguments:tt) => { $name $bang $arguments }; }
    macro_rules! by_path { ($name:path, $bang:tt $arguments:tt) => {{ $name $bang $arguments }}; }
    macro_rules! relay { ($name:ident $($rest:tt)*) => { by_tokens!($name $($rest)*) }; }
    macro_rules! here { () => { (line!(), column!()) }; }
    pub fn run() {
        let start = line!();
        println!("{}", assemble!(
            line!()) - start);
        println!("{}", assemble!(  column!()));
        println!("{}", by_tokens!(  column!()));
        println!("{}", relay!(  column!()));
        println!("{}", assemble!(  here!()).1);
        println!("{}", by_tokens!(  here!()).1);
        println!("{}", by_path!(  column, !()));
    }
}

mod place_of_a_call_with_the_macros_own_bang {
    macro_rules! ident { ($name:ident $arguments:tt) => { $name ! $arguments }; }
    macro_rules! tree { ($name:tt $arguments:tt) => { $name ! $arguments }; }
    macro_rules! whole { ($e:expr) => { $e }; }
    macro_rules! own_name { ($arguments:tt) => { column ! $arguments }; }
    macro_rules! qualified { ($name:tt $arguments:tt) => { std::$name ! $arguments }; }
    macro_rules! second { ($a:tt $name:ident $b:tt) => { $a::$name ! $b }; }
    pub fn run() {
        println!("{} {} {}", ident!( column ()), tree!( column ()), whole!( column!()));
        println!("{} {} {}", own_name!( ()), qualified!( column ()), second!( std column ()));
    }
}

mod arms_of_cfg_select {
    pub fn run() {
        let a = cfg_select! { false => if true { 1 } else { 2 } any() => loop {} true => size_of::<Result<u8, u16>>(), };
        let b: cfg_select! { false => { u8 }, _ => i32, } = cfg_select! { all() => |a: i32, b: i32| a + b, }(1, 2);
        let (cfg_select! { false => None, _ => Some(c), }) = Some(3) else { return };
        let d = cfg_select! { false => Vec::<Result<u8, u8>>::new().len(), _ => 4 };
        println!("{a} {b} {c} {d}");
    }
}

mod generated_macro_used_in_its_own_expansion {
    macro_rules! rate { () => { 1 }; }
    macro_rules! with_rate { ($($code:tt)*) => { macro_rules! rate { () => { 2 }; } $($code)* }; }
    pub fn run() {
        { with_rate! { println!("{}", rate!()); } }
        println!("{}", rate!());
    }
}

mod generated_macro_over_one_from_the_same_expansion {
    macro_rules! twice { () => { macro_rules! level { () => { 1 }; } macro_rules! level { () => { 2 }; } }; }
    twice!();
    pub fn run() { println!("{}", level!()); }
}

mod written_macro_over_a_generated_one {
    macro_rules! define { () => { macro_rules! level { () => { 1 }; } }; }
    define!();
    macro_rules! level { () => { 2 }; }
    pub fn run() { println!("{}", level!()); }
}

mod definition_over_an_import_in_the_same_module {
    mod other { macro_rules! one { () => { 1 }; } pub(crate) use one; }
    use other::one;
    pub fn run() {
        macro_rules! one { () => { 2 }; }
        println!("{}", one!());
    }
}

mod generated_macro_imported_under_its_own_name {
    macro_rules! define { () => { macro_rules! made { () => { 1 }; } pub(crate) use made; }; }
    define!();
    mod inner { use super::made; pub fn get() -> u8 { made!() } }
    pub fn run() { println!("{} {}", made!(), inner::get()); }
}

mod expressions_that_are_patterns {
    macro_rules! is { ($v:expr, $p:expr) => { matches!($v, $p) }; }
    macro_rules! within { ($v:expr, $a:expr, $b:expr) => { match $v { $a..=$b => true, _ => false } }; }
    macro_rules! seven { () => { 7 }; }
    const TOP: i32 = 9;
    pub fn run() {
        println!("{} {} {} {}", is!(1, 1), is!(-1, -1), is!(7, seven!()), is!("ab", concat!("a", "b")));
        println!("{} {}", within!(3, -1, TOP), within!(3, i32::MIN, seven!()));
    }
}

mod fragments_in_attributes {
    macro_rules! shaped {
        ($n:expr, $t:ty, $p:path, $on:expr, $text:expr) => {
            #[repr(align($n))] #[derive($p)] #[doc = $text] #[cfg($on)] #[cfg(not(feature = $text))] struct Wide;
            #[repr($t)] enum Small { A }
        };
    }
    shaped!(16, u16, Debug, true, "text");
    pub fn run() { println!("{:?} {} {}", Wide, align_of::<Wide>(), size_of::<Small>()); }
}

mod path_fragment_at_the_start_of_a_statement {
    #[derive(Debug)] struct Point { x: u8 }
    macro_rules! build { ($p:path) => {{ $p { x: 1 } }}; }
    macro_rules! call { ($p:path) => { $p!("called"); }; }
    macro_rules! take { ($p:path, $v:expr) => {{ let $p { x } = $v; x }}; }
    pub fn run() { call!(println); println!("{:?} {}", build!(Point), take!(Point, build!(Point))); }
}

mod valid_tokens_that_look_odd {
    macro_rules! count { ($($t:tt)*) => { 0 $(+ { stringify!($t); 1 })* }; }
    pub fn run() {
        println!("{}", count!(0b1_0u8 0xfe 0x1e+1 1e3 1.5e-3f32 1_e1 1px 0o7 1. 1.e 1f32 b'\xff' '\u{1F_600}' c"\xff" r#"\q"# r#fn));
        println!("{}", count!('a 'b' '\'' "a\
            b" br"\" a #b /* a#b */ é "é" 1u999 "a"suffix #[a] 0_u8 00));
    }
}

mod unstable_rules_that_are_passed_over {
    macro_rules! kind {
        ($e:expr) => { "expression" };
        ($($t:tt)*) => { "tokens" };
    }
    pub fn run() { println!("{} {} {}", kind!(a.use;), kind!(&pin mut a;), kind!(builtin # offset_of(A, b);)); }
}

mod empty_visibility_before_a_call {
    macro_rules! constant { ($name:ident) => { const $name: u8 = 1; }; }
    macro_rules! outer { ($v:vis $name:ident) => { $v constant!($name); }; }
    outer!(A);
    pub fn run() { outer!(B); println!("{}", A + B); }
}

mod separators_that_are_operators {
    macro_rules! optional { ($(a)?+) => { 1 }; ($(b)?*) => { 2 }; ($($n:ident),* /) => { 3 }; }
    macro_rules! patterns { ($($p:pat)* =) => { [$(stringify!($p)),*] }; }
    macro_rules! mixed { ($($b:block)* $($l:lifetime)*) => { stringify!($($l)* $($b)*) }; }
    pub fn run() {
        println!("{} {} {} {}", optional!(+), optional!(b*), optional!(x, y/), optional!(/));
        println!("{:?} {}", patterns!(1 2..=4 Some(ref a) &(b, c) =), mixed!({} { 1 } 'a 'b));
    }
}

mod type_fragment_as_a_trait_in_a_qualified_path {
    macro_rules! owned { ($t:ty, $r:ty) => { <$t as $r>::Owned }; }
    macro_rules! implement { ($r:ty, $t:ty) => { impl $r for $t {} }; }
    trait Marker {}
    implement!(Marker, &'static dyn Marker);
    pub fn run() { println!("{}", std::any::type_name::<owned!(str, ToOwned)>()); }
}

mod trailing_plus_before_equals {
    macro_rules! split { ($t:ty = $e:expr) => { stringify!($t) }; }
    macro_rules! keep { ($i:item) => { $i }; }
    keep! { struct Slot<T: Copy + Default+= u8>(T); }
    pub fn run() { println!("{} {}", split!(dyn Send+= 1), size_of::<Slot>()); }
}

mod rejected_generated_macro_over_one_of_std {
    macro_rules! define { () => { macro_rules! vec { () => { 1 }; } }; }
    define!();
    pub fn run() { println!("{}", vec!()); }
}

mod rejected_two_generated_macros {
    macro_rules! define { ($n:expr) => { macro_rules! level { () => { $n }; } }; }
    pub fn run() { define!(1); define!(2); println!("{}", level!()); }
}

mod rejected_ambiguous_name_reached_through_another_macro {
    macro_rules! level { () => { 0 }; }
    macro_rules! define { () => { macro_rules! level { () => { 1 }; } }; }
    macro_rules! forward { () => { level!() }; }
    define!();
    pub fn run() { println!("{}", forward!()); }
}

mod rejected_import_under_an_outer_definition {
    mod other { macro_rules! one { () => { 1 }; } pub(crate) use one; }
    macro_rules! one { () => { 2 }; }
    pub fn run() { use other::one; println!("{}", one!()); }
}

mod rejected_import_in_an_inner_module {
    mod other { macro_rules! one { () => { 1 }; } pub(crate) use one; }
    macro_rules! one { () => { 2 }; }
    mod inner { use super::other::one; pub fn get() -> u8 { one!() } }
    pub fn run() { println!("{}", inner::get()); }
}

mod rejected_two_globs {
    mod a { macro_rules! first { () => { 1 }; } pub(crate) use first as pick; }
    mod b { macro_rules! second { () => { 2 }; } pub(crate) use second as pick; }
    use a::*;
    use b::*;
    pub fn run() { println!("{}", pick!()); }
}

mod rejected_glob_under_an_outer_definition {
    mod a { macro_rules! first { () => { 1 }; } pub(crate) use first as pick; }
    macro_rules! pick { () => { 2 }; }
    mod inner { use super::a::*; pub fn get() -> u8 { pick!() } }
    pub fn run() { println!("{}", inner::get()); }
}

mod rejected_private_import_of_a_macro {
    mod a { macro_rules! first { () => { 1 }; } use first as hidden; }
    pub fn run() { println!("{}", a::hidden!()); }
}

mod rejected_private_module_on_the_way {
    mod a { mod b { macro_rules! first { () => { 1 }; } pub(crate) use first; } }
    pub fn run() { println!("{}", a::b::first!()); }
}

mod rejected_constant_as_an_expression_pattern {
    macro_rules! is { ($v:expr, $p:expr) => { matches!($v, $p) }; }
    const ONE: u8 = 1;
    pub fn run() { println!("{}", is!(1, ONE)); }
}

mod rejected_macro_that_makes_an_expression_pattern {
    macro_rules! is { ($v:expr, $p:expr) => { match $v { $p => true, _ => false } }; }
    macro_rules! some { () => { Some(1) }; }
    pub fn run() { println!("{}", is!(Some(1), some!())); }
}

mod rejected_expression_as_an_attribute {
    macro_rules! marked { ($e:expr) => { #[$e] pub fn run() {} }; }
    marked!(inline);
}

mod rejected_expression_in_cfg_attr {
    macro_rules! marked { ($e:expr) => { #[cfg_attr(all(), $e)] pub fn run() {} }; }
    marked!(inline);
}

mod rejected_expression_in_a_cfg_that_is_off {
    macro_rules! marked { ($e:expr) => { #[cfg($e)] fn other() {} }; }
    marked!(any());
    pub fn run() {}
}

mod rejected_path_fragment_as_a_struct_literal {
    struct Point { x: u8 }
    macro_rules! build { ($p:path) => { Some($p { x: 1 }) }; }
    pub fn run() { let _ = build!(Point); }
}

mod rejected_block_fragment_in_the_arguments_of_std {
    macro_rules! show { ($b:block) => { println!("{}", unsafe $b) }; }
    pub fn run() { show!({ 1 }); }
}

mod rejected_literal_fragment_as_a_field {
    macro_rules! field { ($e:expr, $n:literal) => { $e.$n }; }
    pub fn run() { println!("{}", field!((1, 2), 0)); }
}

mod rejected_mut_before_a_pattern_fragment {
    macro_rules! bind { ($p:pat) => { let mut $p = 1; }; }
    pub fn run() { bind!(a); }
}

mod rejected_unstable_syntax_that_is_thrown_away {
    macro_rules! ignore { ($e:expr) => {}; }
    pub fn run() { ignore!(do yeet 1); }
}

mod rejected_let_without_a_semicolon_as_an_expression {
    macro_rules! bind { () => { let a = 1 }; }
    pub fn run() { let _ = bind!(); }
}

mod rejected_inner_attribute_in_the_output {
    macro_rules! items { () => { #![allow(unused)] pub fn run() {} }; }
    items!();
}

mod rejected_call_of_items_without_a_semicolon {
    macro_rules! nothing { () => {}; }
    macro_rules! outer { () => { nothing!() pub fn run() {} }; }
    outer!();
}

mod rejected_trailing_semicolon_in_a_type {
    macro_rules! byte { () => { u8; }; }
    pub fn run() { let _: byte!() = 1; }
}

mod rejected_repetition_of_nothing {
    macro_rules! endless { ($($v:vis)*) => {}; }
    pub fn run() { endless!(); }
}

mod rejected_forwarded_fragment_against_itself {
    macro_rules! outer { ($e:expr) => { macro_rules! inner { ($e) => {}; } inner!($e); }; }
    pub fn run() { outer!(1); }
}

mod definitions_made_in_a_repetition {
    macro_rules! table { ($($group:ident: $($name:ident = $value:tt)+);*) => { $($(macro_rules! $name { () => { $value }; })+)* }; }
    macro_rules! keyed { ($key:tt) => { macro_rules! lookup { ($key:tt) => { "literal tokens" }; } }; }
    macro_rules! adder { ($name:ident $x:expr) => { macro_rules! $name { ($y:expr) => { $x * $y }; } }; }
    table!(low: one = 1 two = 2; high: nine = 9);
    keyed!(k);
    adder!(triple 1 + 2);
    pub fn run() { println!("{} {} {}", one!() + two!() + nine!(), lookup!(k:tt), triple!(2 + 2)); }
}

mod inner_cfg_from_a_meta {
    macro_rules! gated { ($name:ident, $when:meta, $i:item) => { mod $name { #![$when] $i } }; }
    gated!(choice, cfg(any()), pub fn get() -> u8 { missing() });
    gated!(choice, cfg(all()), pub fn get() -> u8 { 2 });
    pub fn run() { println!("{}", choice::get()); }
}

mod visibility_forwarded_alone {
    macro_rules! show { ($v:vis) => { stringify!($v) }; }
    macro_rules! before { ($v:vis struct) => { show!($v) }; }
    macro_rules! fields { ($($v:vis $t:ty),*) => { struct Row($($v $t),*); }; }
    fields!(pub(crate) u8, (u8, u8), pub (u8), pub(in crate) fn() -> u8);
    pub fn run() { println!("[{}] [{}] {}", before!(struct), before!(pub(in crate) struct), size_of::<Row>()); }
}

mod statement_fragments_with_attributes {
    macro_rules! each { ($($s:stmt;)*) => { $($s;)* }; }
    pub fn run() {
        let mut n = 1;
        each! { #[cfg(any())] missing(); #[allow(unused)] let step = 2; #[cfg(all())] (n += step); ;; #[cfg(any())] let n = 0; }
        println!("{n}");
    }
}

mod operators_after_a_call_that_starts_a_statement {
    macro_rules! same { ($e:expr) => { $e }; }
    pub fn run() {
        let mut list = [1, 2];
        same![list][0] = 5;
        same!(list[1]) <<= 2;
        same!(|n: i32| println!("{n}"))(list[0]);
        same!{ list }.reverse();
        same!(list[0] > 9) || { println!("small"); true };
        println!("{list:?}");
    }
}

mod doc_comments_as_metas {
    macro_rules! text { ($(#[doc = $line:literal])*) => { concat!($($line),*) }; }
    macro_rules! whole { ($(#[$m:meta])*) => { stringify!($($m)*) }; }
    pub fn run() {
        println!("{} {}", text! {
            /// \q "#\x"
            /** block */
        }, whole! {
            /// \u{zz}
        });
    }
}

mod lifetimes_in_every_place {
    macro_rules! with {
        ($a:lifetime, $b:lifetime) => {{
            fn pick<$a: $b, $b>(x: &$a u8, _: &(dyn Send + $b)) -> &$b u8 where $a: $b +, u8: $a { x }
            $a: loop { $b: while true { break $a *pick(&1, &()); } }
        }};
    }
    pub fn run() { println!("{}", with!('long, 'short)); }
}

mod calls_among_foreign_items_and_members {
    macro_rules! declare { ($name:ident($($p:ident: $t:ty),*) -> $r:ty) => { fn $name($($p: $t),*) -> $r; }; }
    macro_rules! keep { ($($i:item)*) => { $($i)* }; }
    extern "C" { declare!(abs(n: i32) -> i32); keep! { fn labs(n: i64) -> i64; } }
    trait Sized2 { keep! { const N: u8; type T: Copy; fn get(&self) -> u8 { Self::N } } }
    impl Sized2 for () { keep! { const N: u8 = 3; type T = u8; } }
    pub fn run() { println!("{} {}", unsafe { abs(-2) }, ().get()); }
}

mod rejected_struct_among_members {
    macro_rules! make { () => { struct Inner; }; }
    struct Outer;
    impl Outer { make!(); }
    pub fn run() {}
}

mod rejected_two_ways_to_match {
    macro_rules! last { ($($front:ident)* $back:ident) => {}; }
    pub fn run() { last!(a); }
}

mod rejected_type_before_a_repetition_of_trees {
    macro_rules! typed { () => {}; ($t:ty $($rest:tt)*) => {}; }
    pub fn run() { typed!(); }
}

mod rejected_separator_that_may_not_follow {
    macro_rules! typed { ($($t:ty)-+) => {}; }
    pub fn run() { typed!(u8); }
}

mod rejected_macro_of_a_type {
    pub fn run() { Vec::new!(); }
}

mod rejected_macro_through_a_module_of_std {
    pub fn run() { println!("{}", std::mem::line!()); }
}

mod rejected_macro_of_a_crate_that_is_not_linked {
    macro_rules! one { () => { 1 }; }
    pub fn run() { let _ = alloc::stringify!(one!()); }
}

mod rejected_broken_expression_that_is_only_quoted {
    macro_rules! drop_it { ($e:expr) => { stringify!($e) }; }
    pub fn run() { println!("{}", drop_it!(1 +)); }
}

mod rejected_statement_fragment_as_an_expression {
    macro_rules! value { ($s:stmt) => { 1 + $s }; }
    pub fn run() { println!("{}", value!(2)); }
}

mod rejected_type_fragment_before_more_segments {
    macro_rules! deeper { ($p:path) => { $p::new() }; }
    pub fn run() { let _: String = deeper!(String); }
}

mod rejected_type_fragment_with_arguments {
    macro_rules! of_bytes { ($t:path) => { $t<u8> }; }
    pub fn run() { let _: of_bytes!(Vec) = Vec::new(); }
}

mod rejected_meta_fragment_with_arguments {
    macro_rules! marked { ($m:meta) => { #[$m(unused)] pub fn run() {} }; }
    marked!(allow);
}

mod rejected_expression_fragment_as_a_name {
    macro_rules! bind { ($e:expr) => { let $e = 1; }; }
    pub fn run() { bind!(a); }
}

mod rejected_call_as_a_field {
    macro_rules! field { () => { a: u8 }; }
    macro_rules! outer { () => { struct S { field!() } }; }
    outer!();
    pub fn run() {}
}

mod rejected_empty_output_as_an_expression {
    macro_rules! nothing { () => {}; }
    pub fn run() { let _ = (nothing!(), 1); }
}

mod rejected_let_condition_from_a_call {
    macro_rules! test { () => { let Some(_) = Some(1) }; }
    pub fn run() { if test!() {} }
}
