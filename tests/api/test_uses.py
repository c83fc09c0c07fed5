"""The view `uses`, and "who calls X". A line with a use ends in `// NAME`, or `// NAME?` if unsure."""

import re

import pytest

from grammar.errors import CbhError

DEP = """
pub mod text { pub fn shout(_: &str) {} pub const LIMIT: u8 = 1; pub fn whisper() {} }
pub use text::shout as yell;
pub enum Side { Left, Right(Die) }
pub struct Die { pub faces: u8 }
impl Die { pub fn new() -> Self { Die { faces: 6 } } pub fn roll(&self) -> Option<Die> { None } }
pub struct Cup<T>(pub Vec<T>);
impl<T> Cup<T> { pub fn first(&self) -> &T { &self.0[0] } }
pub trait Weigh { fn weigh(&self) -> u8; }
pub fn dep() {}
#[macro_export] macro_rules! loud { ($text:expr) => { $crate::text::shout($text) } }
"""
APP = """
use dep::text::{shout as say, LIMIT};  // shout LIMIT
use dep::{dep, Cup, Die, Side::*, Weigh};
mod globbed { pub use dep::text::*; }
macro_rules! quietly { () => { dep::text::whisper() } }  // whisper
macro_rules! never_called { () => { dep::text::whisper() } }
struct Barrel { die: Die }
impl Barrel { fn roll(&self) {} }
impl Weigh for Barrel {
    fn weigh(&self) -> u8 { 0 }  // weigh
}
fn paths(n: u8) {
    say("a");  // shout
    globbed::shout("b");  // shout
    dep::yell("c");  // shout
    dep::loud!("d");  // shout loud
    quietly!();
    println!("{LIMIT}");  // LIMIT
    match n { LIMIT => {} _ => {} }  // LIMIT
    let _ = "shout";
    stringify!(say);
}
fn shadowed(say: fn()) {
    say();
    fn shout() {}
    shout();
    { use dep::text::whisper as shout;  // whisper
      shout(); }  // whisper
}
fn methods(barrel: &Barrel, cup: Cup<Die>, side: dep::Side, w: impl Weigh, all: &[Box<Die>]) -> Option<()> {
    barrel.roll();
    barrel.die.roll();  // roll
    let again = Die::new().roll()?;  // roll
    Die::roll(&again);  // roll
    cup.first().roll();  // roll
    all.iter().for_each(|die| drop(die.roll()));  // roll
    if let Right(die) = side { die.roll(); }  // roll Right
    std::convert::identity(again).roll();  // roll?
    let Die { faces } = Die::new();  // faces
    barrel.die.faces;  // faces
    w.weigh();  // weigh
    barrel.weigh();  // weigh
    None
}
#[cfg(test)]
mod tests { fn in_tests() { super::say("e") } }  // shout
#[cfg(any())]
fn left_out() { dep::text::shout("f") }
"""


def marked(source, name):
    lines = enumerate(source.lstrip("\n").split("\n"), 1)
    marks = [(number, line.partition("  // ")[2].split()) for number, line in lines]
    return [(number, name not in words) for number, words in marks if {name, f"{name}?"} & {*words}]


def found(project, item):
    return [(use.line, bool(use.doubt)) for use in project.read(item, "uses").uses]


@pytest.fixture
def app(project):
    return project.using(DEP).write({"src/lib.rs": APP})


def test_the_sample_compiles(app):
    app.cargo("check", "--offline", "--tests")


@pytest.mark.parametrize(
    "item",
    [
        "text::shout",
        "text::whisper",
        "text::LIMIT",
        "loud",
        "Die::roll",
        "Die::faces",
        "Side::Right",
        "Weigh::weigh",
    ],
)
def test_a_dependencys_item(app, item):
    assert found(app, f"dep::{item}") == marked(APP, item.rpartition("::")[2])


def test_crlf_and_a_bom_change_nothing(app):
    app.write({"src/lib.rs": ("\ufeff" + APP.lstrip("\n").replace("\n", "\r\n")).encode()})
    assert found(app, "dep::text::shout") == marked(APP, "shout")


def test_the_text_groups_by_function_and_names_what_was_left_out(app):
    text = app.text("dep::yell", "uses")
    assert 'app::paths (src/lib.rs)\n  12: say("a");' in text
    assert "[by loud!]" in text and "app::tests::in_tests (src/lib.rs)" in text
    assert re.search(r"leaves out was not resolved, and has the name at src/lib.rs:47\b", text)


OWN = """
pub mod shapes {
    pub struct Square;
    impl Square { pub fn area(&self) -> u8 { scale() } }  // scale
    pub(crate) fn scale() -> u8 { 1 }
}
mod other { pub fn scale() {} pub fn call() { scale() } }
macro_rules! twice { ($f:path) => { $f() + $f() } }
fn total(square: &shapes::Square) -> u8 {
    twice!(shapes::scale) +  // scale
    square.area()  // area
}
"""


def test_the_workspaces_own_items_in_every_target(project):
    user = "fn main() {\n    app::shapes::Square.area();\n}"
    project.app(lib=OWN, edition="2024").write(
        {f"{one}.rs": user for one in ("src/main", "examples/ünï code", "tests/t")}
    )
    assert found(project, "crate::shapes::scale") == marked(OWN, "scale")
    uses = project.read("app::shapes::Square::area", "uses").uses
    assert [(use.file, use.line, use.in_tests) for use in uses] == [
        ("examples/ünï code.rs", 2, False),
        ("src/lib.rs", 10, False),
        ("src/main.rs", 2, False),
        ("tests/t.rs", 2, True),
    ]


def test_another_member_through_a_reexport(project):
    project.package("core", name="engine", lib="pub fn start() {}")
    project.package(
        "facade", '[dependencies]\nengine = { path = "../core" }', lib="pub use engine::start as go;"
    )
    project.app(
        '[workspace]\n[dependencies]\nface = { path = "facade", package = "facade" }',
        lib="fn f() { face::go() }",
    )
    assert [use.within for use in project.read("engine::start", "uses").uses] == ["facade", "app::f"]


def test_an_attributes_argument_is_only_a_possible_use(project):
    project.app(
        lib='fn first() {}\nfn short() {}\n#[derive(Parser)]\nstruct A(#[arg(short, default = "first")] u8);'
    )
    assert found(project, "crate::first") == [(4, True)]
    assert found(project, "crate::short") == []


def test_code_that_cannot_be_read_is_said_to_be(project):
    project.app(lib="fn f() {}\nfn g() { f(); unknown!(f()); }\nmod absent;")
    answer = project.read("crate::f", "uses")
    assert [(use.line, use.doubt) for use in answer.uses] == [(2, None)]
    assert any(
        "could not be expanded" in note and "src/lib.rs:2, src/lib.rs:3" in note for note in answer.notes
    )


@pytest.mark.parametrize(
    "query", ["who calls whisper", "callers of dep::text::whisper", "where is `whisper()` used?"]
)
def test_search_gives_the_functions(app, query):
    assert app.paths(query) == ["app::paths", "app::shadowed"]


def test_search_says_when_nothing_has_the_name_or_uses_it(app):
    assert "Nothing searched is named `murmur`." in app.call("search", "who calls murmur")[1]
    assert "does not use dep::Side::Left." in app.call("search", "who uses Side::Left")[1]


def test_since_is_refused_with_another_view(app):
    with pytest.raises(CbhError, match="`since` is for the view `breaking`"):
        app.read("dep", "uses", since="1")


def test_a_file_that_two_targets_share(project):
    project.app(lib="mod shared;\nfn a() { shared::Cup::tip(); }").write(
        {
            "src/shared.rs": "pub struct Cup;\nimpl Cup { pub fn tip() {} }",
            "build.rs": '#[path = "src/shared.rs"] mod it;\nfn main() { it::Cup::tip(); }\nstruct Cup;',
        }
    )
    for item, own in (("Cup", [("src/shared.rs", 2)]), ("Cup::tip", [])):
        places = {use[:2] for use in project.read(f"crate::shared::{item}", "uses").uses}
        assert places == {("build.rs", 2), ("src/lib.rs", 2), *own}


def test_a_receiver_that_comes_through_std_has_the_type_that_rustc_gives_it(project):
    dep = """
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)] pub struct Die;
        impl Die { #[deprecated] pub fn roll(&self) {} }
        pub struct Cup(Die);
        impl Cup { pub fn roll(&self) {} }
        impl std::ops::Deref for Cup { type Target = Die; fn deref(&self) -> &Die { &self.0 } }
    """
    source = """use {dep::*, std::cell::*};
        pub fn f(die: Die, cell: Cell<Die>, shared: RefCell<Die>, cup: Cup, lent: &Cup) {
            die.max(die).roll();  // roll
            [die].iter().max().unwrap().roll();  // roll
            cell.get().roll();  // roll
            shared.take().roll();  // roll
            (*cup).roll();  // roll?
            (*lent).roll();
        }
        pub fn g(a: Result<Cup, Die>, b: Result<Die, Cup>, c: Result<(), Cup>) {
            a.map_or_else(|die| die.roll(), drop);  // roll
            b.map_or_else(|cup| cup.roll(), drop);
            c.map_err(|_| Die).unwrap_or_else(|die| die.roll());  // roll?
        }
    """
    project.using(dep).write({"src/lib.rs": source})
    warned = [one.line for one in project.call("check")[0].diagnostics if one.code == "deprecated"]
    assert found(project, "dep::Die::roll") == marked(source, "roll")
    assert sorted(warned) == [line for line, _ in marked(source, "roll")]
