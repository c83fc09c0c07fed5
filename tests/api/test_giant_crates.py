"""A giant crate is indexed as far as a question needs, and answers as it would if it were indexed whole."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from resolver.api.library import Library
from resolver.api.stored_index import IndexSlots
from resolver.project import forget_projects

LIB = """
#[macro_use] mod macros;
mod net;
mod far;
mod made;
mod unrelated;
pub mod prelude;
pub mod short;
#[path = "elsewhere/moved.rs"] mod moved;
include!("included.rs");
#[cfg(feature = "extra")] pub mod extra;
#[cfg(feature = "extra")] mod extra_impls;
pub use net::tcp::Socket as Stream;
pub mod deep { pub mod er { pub use crate::net::*; } }
"""
FILES = {
    "macros.rs": """
macro_rules! speak { ($t:ty) => { impl crate::prelude::Speak for $t { fn speak(&self) {} } } }
macro_rules! fixed { () => { impl crate::Stream { pub fn from_a_macro(&self) {} } } }
macro_rules! nested { () => { fixed!(); } }
macro_rules! export { ($n:ident) => { pub use crate::net::tcp::$n; } }
""",
    "net/mod.rs": "pub mod tcp; pub fn resolve() {}",
    "net/tcp.rs": """
/// A socket.
#[derive(Clone)] pub struct Socket { pub port: u16 }
impl Socket { pub fn own(&self) {} }
pub struct Listener;
pub enum State { Open, Closed }
#[macro_export] macro_rules! connect { () => {} }
""",
    "far/mod.rs": "mod alias; mod by_alias; mod renamed; mod body; mod blanket; mod namesake; mod line;",
    "far/alias.rs": "pub(crate) type Wire = crate::net::tcp::Socket;",
    "far/by_alias.rs": "impl super::alias::Wire { pub fn by_alias(&self) {} }",
    "far/renamed.rs": "use crate::Stream as S;\nimpl S { pub fn renamed(&self) {} }\nimpl From<S> for u8 {}",
    "far/body.rs": "fn f() {\n    impl crate::Stream { pub fn in_a_body(&self) {} }\n}",
    "far/blanket.rs": "impl<T: crate::prelude::Speak> crate::prelude::Shout for T {}",
    "far/namesake.rs": "pub struct Socket;\nimpl Socket { pub fn of_another(&self) {} }",
    "far/line.rs": '#[doc = "http://a"] fn f() {} impl crate :: Stream { pub fn unformatted (& self) {} }',
    "made.rs": "speak!(crate::Stream);\nnested!();",
    "short.rs": "export!(Listener);\npub use crate::net::tcp::State::*;",
    "unrelated.rs": "pub struct Other;\nimpl Other { pub fn other() {} }",
    "prelude.rs": "pub trait Speak { fn speak(&self); }\npub trait Shout { fn shout(&self) {} }",
    "elsewhere/moved.rs": "impl crate::Stream { pub fn moved(&self) {} }",
    "included.rs": "impl Stream { pub fn included(&self) {} }",
    "extra.rs": "pub struct Gadget;\npub fn gadget() {}",
    "extra_impls.rs": """use crate::{extra::*, *};
impl Stream { pub fn off() {} }
impl Gadget { pub fn spin() {} }""",
}
PATHS = [
    "dep",
    "dep::Stream",
    "dep::Stream::by_alias",
    "dep::Stream::shout",
    "dep::deep::er::tcp::Socket::port",
    "dep::deep::er::tcp::Listener",
    "dep::deep::er::resolve",
    "dep::short",
    "dep::short::Open",
    "dep::connect",
    "dep::prelude::Speak",
    "dep::extra::Gadget",
    "dep::unrelated::Other",
    "dep::Stream::of_another",
    "dep::Straem",
    "dep::Listener",
]


@pytest.fixture
def project(project):
    project.using(LIB, "[features]\nextra = []")
    return project.write({f"dep/src/{name}": text for name, text in FILES.items()})


@pytest.fixture
def giant(monkeypatch):
    def become(is_huge=False):
        forget_projects()
        monkeypatch.setattr(Library, "giant_bytes", 0)
        monkeypatch.setattr(Library, "huge_bytes", 0 if is_huge else 1 << 30)

    yield become
    forget_projects()


def methods(answer):
    return {method.name for group in answer.methods for method in group.methods}


@pytest.mark.parametrize("path", PATHS)
def test_a_first_read_answers_as_the_whole_index_does(project, giant, path):
    whole = project.read(path)
    giant()
    assert project.read(path) == whole


def test_each_process_goes_on_with_what_the_last_one_stored(project, giant):
    asked = [(path, view) for path in PATHS for view in ("overview", "impls")]
    whole = [project.read(*question) for question in asked]
    for question, answer in zip(asked, whole, strict=True):
        giant()
        assert project.read(*question) == answer


def test_impls_are_found_however_they_are_written(project, giant):
    giant()
    wanted = "own by_alias renamed in_a_body unformatted from_a_macro moved included off speak shout clone"
    assert methods(project.read("dep::Stream")) - {"clone_from"} == set(wanted.split())


def test_a_read_indexes_only_what_it_needs_and_then_nothing(project, giant):
    whole = project.read("dep::deep::er::resolve", "cache").cache
    giant()
    first = project.read("dep::deep::er::resolve", "cache").cache
    assert first.built_now and first.items < whole.items / 3
    giant()
    assert project.read("dep::deep::er::resolve", "cache").cache == first._replace(built_now=False)


def test_in_a_huge_crate_code_that_is_off_waits_for_a_question(project, giant):
    giant(is_huge=True)
    stream = project.read("dep::Stream")
    assert "off" not in methods(stream) and "whose features are off" in stream.notes[-1]
    gadget = project.read("dep::extra::Gadget")
    assert gadget.features_off == ("extra",) and methods(gadget) == {"spin"}
    assert project.read("dep::Stream::off").features_off == ("extra",)


def test_a_search_finds_what_is_off_by_its_name(project, giant):
    giant(is_huge=True)
    assert project.paths("socket")[0] == "dep::deep::er::tcp::Socket"
    hit = project.hits("Gadget")[0]
    assert (hit.path, hit.remark) == ("dep::extra::Gadget", "needs feature extra")


def test_an_edit_to_a_file_that_was_only_skimmed_is_seen(project, giant):
    giant()
    assert "added" not in methods(project.read("dep::Stream"))
    project.write({"dep/src/unrelated.rs": "impl crate::Stream { pub fn added(&self) {} }"})
    assert "added" in methods(project.read("dep::Stream"))


def test_a_listing_leaves_out_hundreds_of_modules_that_are_off(project, giant):
    names = [f"T{number}" for number in range(100)]
    root = "".join(
        f'#[cfg(feature = "{n}")] mod m{n};\n#[cfg(feature = "{n}")] pub use m{n}::*;\n' for n in names
    )
    project.using(root, "[features]\n" + "".join(f"{n} = []\n" for n in names), ', features = ["T7"]')
    project.write({f"dep/src/m{n}.rs": f"use super::*;\npub struct {n};" for n in names})
    assert len(project.read("dep").members) == 100
    giant()
    listing = project.read("dep")
    assert [one.name for one in listing.members] == ["T7"] and "99 modules" in listing.notes[-1]
    assert project.read("dep::T50").features_off == ("T50",)
    assert project.read("dep") == listing


def test_of_many_aliases_each_has_its_own_impls(project, giant):
    root = "pub struct Reg<T>(T);\nimpl<T> Reg<T> { pub fn bits(&self) {} }\n"
    project.using(root + "".join(f"pub mod r{n};\n" for n in range(50)))
    text = "pub struct Spec;\npub type R = crate::Reg<Spec>;\nimpl R {{ pub fn field{}(&self) {{}} }}"
    project.write({f"dep/src/r{n}.rs": text.format(n) for n in range(50)})
    giant()
    assert methods(project.read("dep::r3::R")) == {"bits", "field3"}
    assert "many aliases" in project.read("dep::Reg").notes[-1]
    assert project.read("dep::r3::R").notes == ()


def test_a_prelude_is_followed_only_into_the_crates_that_may_have_the_name(project, tmp_path):
    filler = "// " + "x" * 200_000 + "\n"
    made = "macro_rules! make { ($n:ident) => { pub struct $n; } } make!(Made);"
    for name, source in {"one": "pub struct Wanted;", "two": "pub struct Other;", "three": made}.items():
        project.library(name, filler + source)
    parts = "".join(f'{name} = {{ path = "../{name}" }}\n' for name in ("one", "two", "three"))
    project.library("dep", "pub use {two::*, three::*, one::*};", f"[dependencies]\n{parts}")
    project.app('[workspace]\nexclude = ["dep", "one", "two", "three"]\n[dependencies]\ndep.path = "dep"')
    assert project.read("dep::Wanted", "signature").crate == "one"
    indexed = {file.name.partition("-")[0] for file in (tmp_path / "cache").rglob("*.index")}
    assert indexed == {"dep", "one"}
    assert project.read("dep::Made").crate == "three"


def test_modules_with_a_path_do_not_open_their_siblings(project, giant):
    names = [f"t{number}" for number in range(20)]
    project.using("mod bound;\npub use bound::*;")
    listed = "".join(f'#[path = "{n}.rs"] mod __{n};\npub use self::__{n}::{n.upper()};\n' for n in names)
    project.write({f"dep/src/bound/{n}.rs": f"pub struct {n.upper()};" for n in names})
    project.write(
        {
            "dep/src/bound/mod.rs": listed,
            "dep/src/bound/t1.rs": "pub struct T1;\nmod beside;",
            "dep/src/bound/beside.rs": "impl crate::T0 { pub fn beside(&self) {} }",
            "dep/src/bound/t9.rs": "pub struct T9;\nimpl T9 { ] }",
        }
    )
    assert project.read("dep::T0", "cache").cache.unread
    giant()
    assert methods(project.read("dep::T0")) == {"beside"}
    assert not project.read("dep::T0", "cache").cache.unread


def test_a_read_that_passes_through_an_indirect_dependency_indexes_part_of_it(project, monkeypatch):
    monkeypatch.setattr(Library, "large_indirect_bytes", 0)
    others = "".join(f"pub struct Other{number};" for number in range(50))
    project.library("part", f"pub trait Speak {{ fn speak(&self) {{}} }}\n{others}")
    source = "pub use part::Speak;\npub struct Dog;\nimpl Speak for Dog {}"
    project.library("dep", source, '[dependencies]\npart = { path = "../part" }')
    project.app('[workspace]\nexclude = ["dep", "part"]\n[dependencies]\ndep.path = "dep"')
    built = []
    build = IndexSlots.build
    monkeypatch.setattr(
        IndexSlots, "build", lambda self, *rest: built.append(self.path) or build(self, *rest)
    )
    groups = project.read("dep::Dog").methods
    assert [(group.use, group.methods[0].name) for group in groups] == [("use dep::Speak;", "speak")]
    assert {Path(path).name.partition("-")[0] for path in built} == {"dep", "app"}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_read_works_in_a_small_address_space(project):
    script = "import sys, plugin.cli; sys.exit(plugin.cli.main())"
    command = ["sh", "-c", 'ulimit -v 800000 && exec "$@"', "sh", sys.executable, "-c", script]
    finished = subprocess.run([*command, "read", "dep::Stream"], cwd=project.path, capture_output=True)
    assert (finished.returncode, finished.stderr) == (0, b"") and b"by_alias" in finished.stdout


def test_a_handle_lends_what_its_argument_has(project, giant):
    root = """
        pub struct Periph<RB, const A: usize>(core::marker::PhantomData<RB>);
        impl<RB, const A: usize> core::ops::Deref for Periph<RB, A> { type Target = RB; }
        pub type GPIO = Periph<gpio::Block, 0x5000>;
        pub struct OLD;
        impl core::ops::Deref for OLD { type Target = gpio::Block; }
        pub mod gpio;
    """
    block = "pub struct Block { pub mode: u32, gap: u8 } impl Block { pub fn out(&self) {} pub fn new() {} }"
    project.using(root).write({"dep/src/gpio.rs": block})
    for become in (forget_projects, forget_projects, giant, giant):  # made, then stored
        become()
        assert "through Deref to dep::gpio::Block: out; fields mode\n" in project.text("dep::GPIO")
        assert "through Deref to gpio::Block: out; fields mode\n" in project.text("dep::OLD")
        assert project.read("dep::GPIO::mode").kind == "field" and project.has("dep::GPIO::out")
        assert not project.has("dep::OLD::gap") and not project.has("dep::Periph::out")


def test_the_docs_on_a_reexport_come_before_the_items_own(project, giant):
    project.library("inner", "/// Own.\npub struct Far;\npub struct Bare;")
    root = """
        mod near;
        /// Outer.
        pub use near::Near;
        /// Outer.
        pub use inner::{Bare, Far};
        pub mod plain { pub use inner::Far; }
    """
    project.using(root, '[dependencies]\ninner = { path = "../inner" }')
    project.app('[workspace]\nexclude = ["dep", "inner"]\n[dependencies]\ndep = { path = "dep" }')
    project.write({"dep/src/near.rs": "/// Own.\npub struct Near;"})
    for become in (forget_projects, forget_projects, giant, giant):  # made, then stored
        become()
        docs = [project.read(f"dep::{name}").docs for name in ("Near", "Far", "Bare", "plain::Far")]
        assert docs == ["Outer.\n\nOwn.", "Outer.\n\nOwn.", "Outer.", "Own."]


@pytest.mark.parametrize("padding", [0, 7 << 20], ids=["whole", "partial"])
def test_a_hint_goes_by_the_arguments_of_a_generic_type(project, padding, monkeypatch):
    monkeypatch.setenv("CBH_HINT_SECONDS", "300")
    root = """
        mod raw { pub struct W<T>(T); }
        pub type W<T> = raw::W<T>;
        pub struct Periph<RB>(RB);
        impl<RB> core::ops::Deref for Periph<RB> { type Target = RB; fn deref(&self) -> &RB { &self.0 } }
        pub struct Block;
        impl Block { pub fn count_value(&self, _: &mut crate::Block) {} }
    """
    text = (
        "pub struct Spec{0};\npub type W = crate::W<Spec{0}>;\nimpl W {{ pub fn port{0}_enable(&self) {{}} }}"
    )
    project.using(root + "".join(f"pub mod r{n};\n" for n in range(50)) + "pub mod padding;")
    project.write({f"dep/src/r{n}.rs": text.format(n) for n in range(50)})
    code = "pub fn f(w: dep::r3::W, p: dep::Periph<dep::Block>) { w.enable_port(); p.value_of_count(); }"
    project.write({"dep/src/padding.rs": "//" + "x" * padding, "src/lib.rs": code})
    errors = [each for each in project.call("check")[0].diagnostics if each.level == "error"]
    hints = " ".join(hint.text for error in errors for hint in error.hints)
    assert re.findall(r"fn (\w+)", hints) == ["port3_enable", "count_value"], hints
    assert "&mut crate::Block" in hints


def test_the_docs_of_each_reexport_on_the_way_are_shown_as_in_rustdoc(project, giant):
    project.using("mod a; mod b; mod c;\n/// Outer.\npub use b::A;\n/// Glob.\npub use c::*;")
    project.write(
        {
            "dep/src/a.rs": "/// Own.\npub struct First;\n/// Own.\npub struct B;",
            "dep/src/b.rs": "/// Inner.\npub use crate::a::First as A;",
            "dep/src/c.rs": "/// Inner.\npub use crate::a::B;\n/// Own.\npub struct C;",
        }
    )
    for become in (forget_projects, giant):
        become()
        docs = [project.read(f"dep::{name}").docs.split() for name in "ABC"]
        assert docs == [["Outer.", "Inner.", "Own."], ["Inner.", "Own."], ["Glob.", "Own."]]


ALIASES = """
use std::collections::HashMap;
pub struct Error;
pub type Result<T, E = Error> = std::result::Result<T, E>;
pub type Exported = u8;
pub(crate) type Table<'a> = HashMap<&'a str, Option<super::Open>>;
pub(crate) type Shadowed = Vec<Bytes>;
type Bytes = [u8; 4];
macro_rules! alias { ($name:ident) => { pub(crate) type $name = i64; } }
alias!(Made);
"""


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Result<u8>", "std::result::Result<u8, crate::Failure>"),
        ("Result<Result<u8, ()>, Error>", "std::result::Result<std::result::Result<u8, ()>, Error>"),
        ("&crate::aliases::Table", "&std::collections::HashMap<&'_ str, Option<crate::Open>>"),
        ("Renamed", "std::vec::Vec<[u8; 4]>"),
        ("aliases::Made", "i64"),
        ("aliases::Exported", "aliases::Exported"),
        ("&dyn Iterator<Item = Item>", "&dyn Iterator<Item = u16>"),
        ("Made", "Made"),
    ],
)
def test_an_alias_of_another_module_is_spelled_out_as_the_same_type(project, giant, written, shown):
    root = "mod aliases; mod names; pub mod user; pub struct Open;\n"
    project.using(root + "pub use aliases::{Error as Failure, Exported};")
    head = """#![allow(unused)]
        use crate::{aliases::{self, Result}, names::Renamed};
        pub struct Error; pub struct Vec; type Item = u16;
    """
    same = f"fn same<Made>(value: {written}) {{ let _: {shown} = value; }}"
    project.write(
        {
            "dep/src/aliases.rs": ALIASES,
            "dep/src/names.rs": "pub(crate) use crate::aliases::Shadowed as Renamed;",
            "dep/src/user.rs": f"{head} pub fn f<Made>(_: {written}) {{}} {same}",
        }
    )
    project.cargo("check", "-q")
    for become in (forget_projects, giant):
        become()
        assert project.read("dep::user::f").signature == f"pub fn f<Made>(_: {shown})"


def test_an_alias_is_spelled_out_in_every_kind_of_item(project, giant):
    project.using("""
        mod private { pub type Id = u32; pub type Round = Round; }
        use private::*;
        pub struct Key(pub Id);
        pub type Keys = Vec<Id>;
        pub type Broken = Round;
        impl From<Id> for Key {}
    """)
    for become in (forget_projects, giant):
        become()
        shown = [project.read(f"dep::{name}").signature for name in ("Key", "Keys", "Broken")]
        assert shown == ["pub struct Key(pub u32)", "pub type Keys = Vec<u32>", "pub type Broken = Round"]
        assert "impl From<u32> for Key" in project.text("dep::Key", "impls")


METHOD = "{ pub fn far(&self) {} }"


@pytest.mark.parametrize(
    "text",
    [
        f"mod inner {{\n    type A = crate::S<u8>;\n    impl A {METHOD}\n}}",
        f"fn f() {{\n    type A = crate::S<u8>;\n    impl A {METHOD}\n}}",
        f"type\nA = crate::S<u8> where u8: Copy;\nimpl A {METHOD}",
        f"type A = (crate::S<u8>);\nimpl A {METHOD}",
        f"type A = crate::S<[[u8; 2]; 3]>;\nimpl A {METHOD}",
        f"type A = dyn crate::T + Send;\nimpl A {METHOD}",
        f"use crate::S as\nA;\nimpl A<u8> {METHOD}",
        f"use crate::S::{{One, self as A}};\nimpl A<u8> {METHOD}",
        f"use crate::{{T, // first; second\n S as A}};\nimpl A<u8> {METHOD}",
        f"impl /* {{ */ crate::S<u8> {METHOD}",
        f"macro_rules! s {{ () => {{ crate::S<u8> }} }}\nimpl s!() {METHOD}",
        f"macro_rules! s {{ () => {{ crate::S<u8> }} }}\ntype A = s!();\nimpl A {METHOD}",
        "macro_rules! s { ($t:ty) => { $t } }\ntype A = (s![s!(crate::S<u8>)]);\nmod user;",
        "macro_rules! all { ($($i:item)*) => { $($i)* } }\nall! {\n    type A = crate::S<u8>;\n}\nmod user;",
        "mod inner {\n    type A = crate::S<u8>;\n    mod user;\n}",
        "mod inner {\n    type B = crate::S<u8>;\n    pub type A = B;\n}\nuse inner::A;\nmod user;",
        "mod inner {\n    type A = crate::S<u8>;\n    impl From<A> for u8 {}\n}",
        "impl crate::T /* far */ for u8 {}",
        'const A: u8 = 1; // the impl\nconst B: &str = "for";\nimpl crate::T for u8 {}',
    ],
)
def test_a_skim_misses_no_impl_for_the_way_it_is_spelled(project, giant, text):
    project.using("pub enum S<X> { One(X) }\npub trait T {}\nmod apart;").write({"dep/src/apart.rs": text})
    project.write({f"dep/src/apart/{file}.rs": f"impl super::A {METHOD}" for file in ("user", "inner/user")})
    asked = [(f"dep::{name}", view) for name in "ST" for view in ("overview", "impls")]
    whole = [project.text(*question) for question in asked]
    assert re.search(r"\bfar\b|for u8", "".join(whole))
    giant()
    assert [project.text(*question) for question in asked] == whole


def test_the_source_of_a_module_has_a_last_line_that_no_newline_ends(project, giant):
    for become in (forget_projects, giant):
        become()
        assert project.read("dep::extra", "source").source == FILES["extra.rs"]
