"""Which impls a type has, wherever they are written."""

import pytest

from grammar.errors import CbhError
from resolver.api.index import Impl
from resolver.api.library import Library


def headers(project, path):
    return [line.header for line in project.read(path, "impls").impls]


def test_an_alias_has_only_the_impls_that_fit_its_arguments(project):
    project.using("""
        pub struct Map<K, V = Value>(K, V);
        pub struct Value;
        pub struct Spanned<T>(T);
        pub type Table = Map<String>;
        pub type Of<'a, K> = Map<Spanned<K>, &'a Value>;
        pub type Raw<'a> = Of<'a, u8>;
        pub type Wide<'a> = Of<'a, u64>;
        impl<K, V> Map<K, V> { pub fn len(&self) {} }
        impl<'a> Raw<'a> { pub fn parse() {} }
        impl<K> Map<K> { pub fn values(&self) {} }
        impl<K: Iterator> Map<K::Item, K> { pub fn projected(&self) {} }
        impl Default for Map<String, Value> { fn default() -> Self { todo!() } }
        pub struct Row<const N: usize>;
        pub type Pair = Row<2>;
        impl Row<2> { pub fn second(&self) {} }
        type Triple = Row<3>;
        type Round = Round;
        impl Round {}
        impl Triple { pub fn third(&self) {} }
    """)
    names = ("len", "parse", "values", "projected", "default")
    has = {
        owner: [n for n in names if project.has(f"dep::{owner}::{n}")]
        for owner in ("Table", "Raw", "Wide", "Of")
    }
    assert has == {
        "Table": ["len", "values", "projected", "default"],
        "Raw": ["len", "parse", "projected"],
        "Wide": ["len", "projected"],
        "Of": ["len", "parse", "projected"],
    }
    assert "parse" not in project.text("dep::Table")
    assert project.has("dep::Pair::second") and not project.has("dep::Pair::third")
    assert project.has("dep::Row::third")


def test_deref_gives_only_the_methods_for_its_targets_arguments(project):
    project.using("""
        use std::ops::Deref;
        pub struct Slice<T>(T);
        impl<T> Slice<T> { pub fn len(&self) {} }
        impl Slice<u8> { pub fn is_ascii(&self) {} }
        pub struct List<T>(T);
        impl<T> Deref for List<T> { type Target = Slice<T>; }
        pub struct Names;
        impl Deref for Names { type Target = List<String>; }
        pub type Bytes = List<u8>;
    """)
    assert project.has("dep::Names::len") and not project.has("dep::Names::is_ascii")
    assert project.has("dep::Bytes::is_ascii") and project.has("dep::List::is_ascii")


def test_an_impl_for_another_type_is_shown_under_its_argument(project):
    project.using("""
        pub struct Mine;
        pub struct Other;
        struct Secret;
        impl From<Mine> for Other { fn from(_: Mine) -> Self { Other } }
        impl<'a> From<&'a Mine> for String { fn from(_: &Mine) -> Self { todo!() } }
        impl From<Secret> for Other { fn from(_: Secret) -> Self { Other } }
    """)
    project.write({"src/lib.rs": "struct Fault; impl From<dep::Mine> for Fault {}"})
    assert headers(project, "dep::Mine") == [
        "impl From<Mine> for Other",
        "impl<'a> From<&'a Mine> for String",
        "impl From<dep::Mine> for Fault",
    ]
    assert "named in: impl From<Mine> for Other; " in project.text("dep::Mine")
    assert not project.has("dep::Mine::from")
    assert headers(project, "dep::Other") == ["impl From<Mine> for Other"]


def test_impls_in_bodies_count(project):
    project.using("""
        pub struct Thing;
        macro_rules! give { ($name:ident) => { impl Thing { pub fn $name() {} } } }
        macro_rules! wrap { ($($body:tt)*) => { fn wrapped() { $($body)* } } }
        fn plain() { impl Thing { pub fn a() {} } }
        fn nested() { if true { let _ = || { impl Thing { pub fn b() {} } }; } }
        impl Thing { fn method() { impl Thing { pub fn c() {} } } }
        const NAMED: () = { impl Thing { pub fn d() {} } };
        fn by_macro() { give!(e); }
        wrap! { impl Thing { pub fn f() {} } }
        fn in_module() { mod inner { pub struct Inner; impl crate::Thing { pub fn g() {} } } }
        fn shadowed() { struct Thing; impl Thing { pub fn local() {} } }
        #[cfg(any())] fn off() { impl Thing { pub fn absent() {} } }
    """)
    assert [method.name for method in project.read("dep::Thing").methods[0].methods] == list("abcdefg")
    assert not project.has("dep::inner::Inner")


def test_own_impls_for_the_types_of_std_need_no_rust_src(project):
    source = """
        use std::{collections::HashMap, fmt, io};
        pub trait Shout { fn shout(&self) {} }
        impl Shout for String {}
        impl Shout for str {}
        impl<K> Shout for HashMap<K, u8> {}
        impl Shout for io::Error {}
        pub struct Own;
        impl fmt::Display for Own {}
    """
    project.app(lib=source)
    for owner in ("String", "str", "std::collections::hash_map::HashMap", "std::io::Error"):
        assert project.read(f"{owner}::shout").use == "use app::Shout;"
    assert headers(project, "String") == ["impl Shout for String"]
    assert headers(project, "std::fmt::Display") == ["impl fmt::Display for Own"]
    text = project.text("String")
    assert "from `use app::Shout;`: shout" in text and "rustup component add rust-src" in text
    for name in ("String", "str", "HashMap"):
        assert project.paths(f"what does {name} implement") == ["app::Shout"]
    for path in ("std::fmt::Error::shout", "String::push", "Vec"):
        assert "rust-src" in project.read(path).error
    with pytest.raises(CbhError, match="no type is named"):
        project.hits("what does Strin implement")


def test_a_gate_is_kept_beside_that_of_the_type(project):
    source = """
        #[cfg(feature = "a")] #[derive(Debug)] #[cfg_attr(feature = "b", derive(Clone))] pub struct Key;
        #[cfg_attr(feature = "a", cfg(feature = "b"))] pub fn unless_a() {}
    """
    project.using(source, "[features]\na = []\nb = []")
    assert "also implements: Debug, Clone  [needs feature " in project.text("dep::Key")
    assert project.read("dep::unless_a").enabled
    project.using(source, "[features]\na = []\nb = []", ', features = ["a"]')
    assert project.read("dep::unless_a").features_off == ("b",)


@pytest.mark.parametrize(
    "impl",
    [
        "type Inner = base::Thing; type Short = Inner; impl Ext for Short {}",
        "base::implement!(Ext for base::Thing);",
        "macro_rules! extend { ($t:ty) => { impl Ext for $t {} } } base::each_type!(extend);",
    ],
    ids=["alias", "macro", "callback"],
)
def test_an_extension_is_found_however_its_impl_names_the_type(project, impl):
    base = """
        pub struct Thing;
        #[macro_export] macro_rules! implement { ($a:ident for $t:ty) => { impl $a for $t {} } }
        #[macro_export] macro_rules! each_type { ($m:ident) => { $m!($crate::Thing); } }
    """
    project.library("base", base)
    project.library(
        "ext", "pub trait Ext { fn more(&self) {} }\n" + impl, '[dependencies]\nbase.path = "../base"'
    )
    project.app(
        '[workspace]\nexclude = ["base", "ext"]\n[dependencies]\nbase.path = "base"\next.path = "ext"'
    )
    assert project.read("base::Thing::more").use == "use ext::Ext;"


@pytest.mark.parametrize("is_giant", [False, True])
def test_an_impl_that_another_crates_macro_writes_in_a_body_counts(project, monkeypatch, is_giant):
    macros = """
        #[macro_export] macro_rules! add { ($t:ty, $f:ident) => { $crate::write_it! { [$t] $f } } }
        #[macro_export] macro_rules! write_it { ([$($t:ty)*] $f:ident) => { $(impl $t { pub fn $f() {} })* } }
        #[macro_export] macro_rules! value { ($t:ty, $f:ident) => {{ $crate::add!($t, $f); 1 }} }
        #[macro_export] macro_rules! named { ($n:literal, $t:ty) => { $crate::add!($t, with_a_string); } }
    """
    code = """
        use crate::Thing;
        use tools::add;
        macro_rules! own { ($t:ty) => { tools::add!($t, through_an_own_macro); } }
        pub fn by_path() {
            tools::add!(Thing, by_path);
        }
        pub fn others() {
            if true { add!(crate::Thing, imported); }
            let _ = tools::value!(Thing, in_an_expression);
            tools::named!("a.b()", Thing);
            own!(Thing);
        }
        pub static VALUE: u8 = tools::value!(Thing, in_a_value);
        pub fn off() { #[cfg(any())] add!(Thing, never); }
    """
    project.library("tools", macros)
    project.using("pub struct Thing; mod far;", '[dependencies]\ntools = { path = "../tools" }')
    project.write({"dep/src/far.rs": code})
    names = ["by_path", "imported", "in_an_expression", "with_a_string", "through_an_own_macro", "in_a_value"]
    project.write({"src/lib.rs": f"pub fn f() {{ {''.join(f'dep::Thing::{name}();' for name in names)} }}"})
    if is_giant:
        monkeypatch.setattr(Library, "giant_bytes", 0)
    else:
        project.cargo("check", "-q")
    assert [name for name in [*names, "never"] if project.has(f"dep::Thing::{name}")] == names


@pytest.mark.parametrize(
    ("header", "arguments"),
    [
        ("impl From<u8> for S", "u8"),
        ("impl<'a> From<&'a str> for S", "&'a str"),
        ("impl<'a, 'b> From<'a, 'b> for S", ""),
        ("impl<F> From<fn(u8, u8) -> Vec<F>, [u8; 2]> for S", "fn(u8, u8) -> Vec<F>, [u8; 2]"),
        ("impl<'a, T: Into<Cow<'a, str>>> From<T> for S", "impl Into<Cow<'a, str>>"),
        ("impl<T: From<U>, U> From<T> for S<U>", "T"),
        ("impl From for From<u8>", ""),
    ],
)
def test_the_arguments_of_an_impls_trait(header, arguments):
    assert Impl(header, "From", (), "S", (), 0, 0, (0, 0, 0)).arguments == arguments
