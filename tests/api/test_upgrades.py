"""The view `breaking` between two releases on loopback. A line that rustc then rejects ends in `// !`."""

import json

import pytest

from tests.projects import manifest

OLD = """
pub mod throws { pub fn throw(sides: u8) -> u8 { sides } pub struct Tally; }
pub struct Die { pub faces: u8 }
#[derive(Clone)] pub struct Cup;
pub enum Side { Left, Right(Die) }
#[non_exhaustive] pub enum Colour { Red }
impl Die {
    pub fn new() -> Self { Die { faces: 6 } }
    /// Counts the faces that are painted red.
    pub fn census(&self) -> u8 { 0 }
    pub fn shake(&self) -> Cup { Cup }
    pub fn weigh(&self) {}
    pub fn label(&self, _: &str) {}
}
impl Cup { pub fn tip(&self) {} }
pub trait Table { fn size(&self) -> u8; }
pub fn pick<T: Clone>(item: T) -> T { item }
pub fn seed(_: u64) {}
pub fn extra() {}
pub fn peek() {}
pub fn spin() {}
"""
BETWEEN = '#[deprecated(note = "use `twirl`")] pub fn spin() {} pub fn twirl() {}'
NEW = """
pub mod rolls { pub fn throw(sides: u8) -> u8 { sides } pub struct Tally; }
mod inner { pub struct Die { pub faces: u8, pub colour: u8 } }
pub use inner::Die;
pub struct Cup;
pub struct Tray;
pub enum Side { Left, Right(Die), Edge }
#[non_exhaustive] pub enum Colour { Red, Blue }
impl Die {
    pub fn new() -> Die { Die { faces: 6, colour: 0 } }
    /// Counts the faces that are painted red.
    pub fn tally(&self) -> u8 { 0 }
    pub fn shake(&self) -> Tray { Tray }
    pub fn label(&self, _: impl AsRef<str>) {}
}
pub trait Weigh { fn weigh(&self) {} }
impl Weigh for Die {}
impl Cup { pub fn tip(&self) {} }
pub trait Table { fn size(&self) -> u8; fn legs(&self) -> u8; }
pub fn pick<U>(one: U) -> U where U: Clone { one }
pub fn seed(_: u64, _: bool) {}
#[cfg(feature = "more")] pub fn extra() {}
#[deprecated(note = "use `look`")] pub fn peek() {}
pub fn look() {}
pub fn twirl() {}
"""
CHANGELOG = """
# 3.0.0
- Rename `throws` to `rolls`
# 2.0.0
- Dice are now fair
# 1.0.0
- Remove `Coin`
"""
GUIDE = "# From 2 to 3\n\nCall `seed` with `false`.\n\n# From 0.9 to 1\n\nCoins are gone."
APP = """
use dice::{Colour, Die, Side};
#[derive(Clone)]
struct Game(dice::Cup);  // !
impl dice::Table for Game { fn size(&self) -> u8 { 0 } }  // !
fn calls(die: Die) {
    dice::throws::throw(6);  // !
    die.census();  // !
    die.weigh();  // !
    die.label("a");
    die.shake();
    let cup = die.shake();
    cup.tip();  // !
    dice::pick(1);
    dice::seed(1);  // !
    dice::extra();  // !
    dice::peek();  // !
    dice::spin();  // !
    Die { faces: 6 };  // !
    let Die { faces, .. } = Die::new();
}
fn matches(side: Side, colour: Colour) {
    match &side { Side::Left => {} Side::Right(_) => {} }  // !
    match side { Side::Left => {} _ => {} }
    match colour { Colour::Red => {} _ => {} }
}
"""
MARKED = {number for number, line in enumerate(APP.lstrip().split("\n"), 1) if line.endswith("// !")}


@pytest.fixture
def app(project, registry):
    registry.publish("dice", "1.0.0", "[features]\nloaded = []", {"src/lib.rs": OLD})
    registry.publish("dice", "2.0.0").publish("dice", "2.4.0", files={"src/lib.rs": BETWEEN})
    files = {"src/lib.rs": NEW, "CHANGELOG.md": CHANGELOG, "docs/migration.md": GUIDE}
    registry.publish("dice", "3.0.0", "[features]\nmore = []", files)
    project.app('[dependencies]\ndice = "1"', lib=APP).cargo("fetch")
    return project


def changes(upgrade):
    return {
        one.path.removeprefix("dice::"): one for one in (*upgrade.used, *upgrade.unharmed, *upgrade.others)
    }


def lines(upgrade):
    return {line.line for change in upgrade.used for line in change.lines}


def test_the_lines_are_those_that_rustc_then_complains_of(app):
    assert lines(app.read("dice@latest", "breaking").upgrade) == MARKED
    app.cargo("add", "dice@3")
    said = [
        json.loads(line).get("message")
        for line in app.cargo("check", "--message-format=json", check=False).splitlines()
    ]
    said = [
        one
        for one in said
        if one and (one["level"] == "error" or (one["code"] or {}).get("code") == "deprecated")
    ]
    assert {span["line_start"] for one in said for span in one["spans"] if span["is_primary"]} == MARKED
    assert lines(app.read("dice", "breaking", since="1.0.0").upgrade) == MARKED  # after the move, too


def test_successors_and_their_grounds(app):
    found = changes(app.read("dice@3", "breaking").upgrade)
    assert {path: (*one.successors, one.grounds) for path, one in found.items() if one.successors} == {
        "throws": ("dice::rolls", "changelog"),
        "Die::census": ("dice::Die::tally", "same item"),
        "Die::weigh": ("dice::Weigh::weigh", "same item"),
        "peek": ("dice::look", "deprecation"),
        "spin": ("dice::twirl", "deprecation"),
    }
    assert found["spin"].quote == "dice 2.4.0 deprecated `spin`: use `twirl`"
    assert found["extra"].changes == ("needs a feature: more",)
    assert (found["seed"].was, found["seed"].now) == ("fn seed(_: u64)", "fn seed(_: u64, _: bool)")


def test_what_only_looks_different_is_no_change(app):
    found = changes(app.read("dice@3", "breaking").upgrade)
    assert found.keys().isdisjoint({"pick", "Die::new", "Colour", "throws::throw", "throws::Tally"})
    assert found["Die"].changes == ("fields: new: colour",)
    assert not found["Die::label"].lines


def test_only_the_prose_between_the_two_is_quoted(app):
    text = app.text("dice@3", "breaking")
    assert "Dice are now fair" in text and "Call `seed` with `false`." in text
    assert "Coin" not in text
    assert "behaviour can change where no signature does" in text
    assert text.index("breaks: src/lib.rs:") < text.index("Its changelog") < text.index("The other changes")


def test_a_path_narrows_it_even_if_only_the_old_release_has_it(app):
    assert changes(app.read("dice@3::spin", "breaking").upgrade).keys() == {"spin"}
    assert "has no public `nothing`" in app.read("dice@3::nothing", "breaking").error


@pytest.mark.parametrize(
    "declared",
    [
        '[dependencies]\ndice = { version = "1", features = [\n"loaded"] }',
        '[dependencies.dice]\nversion = "1"\nfeatures = ["loaded"]',
        '[dependencies]\ndice = "1"\n[features]\nx = ["dice/loaded"]',
    ],
)
def test_a_feature_that_is_gone_is_traced_to_the_manifest(app, declared):
    app.app(declared)
    (change,) = app.read("dice@3", "breaking").upgrade.used
    (line,) = change.lines
    assert change.path == "dice/loaded"
    assert "loaded" in (app / line.file).read_text().split("\n")[line.line - 1]


def test_a_workspaces_own_library_against_a_published_version(project, registry):
    registry.publish(
        "dice", "1.0.0", files={"src/lib.rs": "pub fn roll() {} pub fn keep() {} pub struct Die;"}
    )
    source = "fn roll() {} pub fn keep() {} pub struct Die; pub fn fresh() {}"
    project.write({"Cargo.toml": manifest("dice", version="1.0.0"), "src/lib.rs": source})
    for since in ("1.0.0", "latest"):
        upgrade = project.read("crate", "breaking", since=since).upgrade
        assert {path: one.changes for path, one in changes(upgrade).items()} == {"roll": ("removed",)}
        assert (upgrade.removed_paths, upgrade.added_paths) == (1, 1)


def test_a_guess_is_marked(project, registry):
    registry.publish("dice", "1.0.0", files={"src/lib.rs": "pub fn roll_many(count: u8) {}"})
    registry.publish(
        "dice", "2.0.0", files={"src/lib.rs": "pub fn roll_many_times(count: u8) {} pub fn stop() {}"}
    )
    text = project.app().text("dice@2", "breaking", since="1")
    assert "dice::roll_many (function): removed -> dice::roll_many_times (a guess)" in text


def test_releases_that_cannot_be_compared(app):
    assert "no version of dice matches =7" in app.read("dice", "breaking", since="7").error
    with pytest.raises(Exception, match=r"both releases are dice.1\.0\.0"):
        app.read("dice", "breaking", since="1")


def compared(project, registry, old, new, **files):
    registry.publish("dice", "1.0.0", files={"src/lib.rs": old})
    registry.publish("dice", "2.0.0", files={"src/lib.rs": new, **files})
    return changes(project.app().read("dice@2", "breaking", since="1").upgrade)


def test_other_spellings_of_a_signature_or_an_impl_are_no_change(project, registry):
    old = """
        use std::error::Error as StdError;
        pub struct Die; impl StdError for Die {} impl PartialEq<Die> for Die {} impl From<&Die> for Die {}
        impl From<&[u8]> for Die {}
        pub fn order<A: Clone, B: Copy>(a: A, b: B) -> A {}
        pub fn shift<E: Send, F: Into<u8>>(f: F) -> E {}
    """
    new = """
        #[derive(PartialEq)] pub struct Die; impl std::error::Error for Die {} impl From<&Self> for Die {}
        pub fn order<Y: Copy, X: Clone>(a: X, b: Y) -> X {}
        pub fn shift<E: Send + Sync, F: Into<u16>>(f: F) -> E {}
    """
    assert {path: one.changes for path, one in compared(project, registry, old, new).items()} == {
        "Die": ("lost impls: From<&[u8]>",),
        "shift": ("bounds: now asks for Sync, and other arguments for Into",),
    }


def test_members_follow_a_type_whose_name_is_used_anew(project, registry):
    old = '#[deprecated = "use `CupMut`"] pub struct Cup; impl Cup { pub fn tip_mut(&mut self) {} }'
    new = """
        pub struct Cup<T>(T); impl<T> Cup<T> { pub fn tip(&self) {} }
        pub struct CupMut; impl CupMut { pub fn tip_mut(&mut self) {} }
    """
    assert compared(project, registry, old, new)["Cup::tip_mut"].successors == ("dice::CupMut::tip_mut",)


def test_the_words_of_a_guide_and_a_changelog(project, registry):
    old = """
        pub fn pack() {} pub struct Die; impl Die { pub fn pack(&self) {} }
        pub trait Options {} pub trait Take {} pub trait Slice {}
    """
    new = "pub fn write() {} pub struct Die; pub struct Style; pub trait Input {}"
    guide = (
        "# From 1 to 2\n\nIt had the [Options](a.html) trait. It is replaced by [Style](b.html).\n\n"
        "Pass `Style::OLD`:\n\n| 1 | 2 |\n|---|---|\n| `dice::pack(T)` | `dice::write(T, Style)` |"
    )
    files = {"MIGRATION.md": guide, "CHANGELOG.md": "# 2.0.0\n- `Take` and `Slice` are now merged in `Input`"}
    found = compared(project, registry, old, new, **files)
    assert {path: one.successors for path, one in found.items()} == {
        "pack": ("dice::write",),
        "Die::pack": (),
        "Options": ("dice::Style",),
        "Take": ("dice::Input",),
        "Slice": ("dice::Input",),
    }
    assert "Pass `Style::OLD`" in found["pack"].quote


def test_a_move_from_the_crates_own_error_to_that_of_std(project, registry):
    head = "use std::io; pub struct Error; pub type Result<T> = core::result::Result<T, Error>;"
    old = "pub fn save() -> Result<()> {} pub fn load() -> core::result::Result<u8, io::Error> {}"
    new = "pub fn save() -> io::Result<()> {} pub fn load() -> io::Result<u8> {}"
    registry.publish("dice", "1.0.0", files={"src/lib.rs": head + old})
    registry.publish("dice", "2.0.0", files={"src/lib.rs": head + new})
    code = "fn a() -> dice::Result<()> { dice::save().map(drop) }\nfn b() { dice::save().unwrap(); }"
    project.app('[dependencies]\ndice = "1"', lib=code).cargo("fetch")
    upgrade = project.read("dice@2", "breaking").upgrade
    assert (changes(upgrade).keys(), lines(upgrade)) == ({"save"}, {1})


def test_what_another_project_reexports_in_turn_is_not_opened(project, registry):
    registry.publish("numbers", "1.0.0", files={"src/lib.rs": "pub struct One; pub struct Two;"})
    registry.publish("cups", "1.0.0", '[dependencies]\nnumbers = "1"', {"src/lib.rs": "pub use numbers;"})
    registry.publish("dice", "1.0.0")
    registry.publish("dice", "2.0.0", '[dependencies]\ncups = "1"', {"src/lib.rs": "pub use cups;"})
    assert project.app().read("dice@2", "breaking", since="1").upgrade.added_paths == 2


def test_constants_in_place_of_a_type_and_of_a_function(project, registry):
    traits = "pub trait Keyed { fn new(_: u8) {} } pub trait Plain { fn new() {} } impl Plain for Die {}"
    old = "pub struct Cup<A>(A); pub struct Die { pub kind: u8 } impl Die { pub fn zero() {} }"
    new = "pub struct Cup<const N: usize>; pub struct Die {} impl Die { pub const ZERO: u8 = 0; }"
    registry.publish("dice", "1.0.0", files={"src/lib.rs": old + traits})
    registry.publish("dice", "2.0.0", files={"src/lib.rs": new + "impl Keyed for Die {}" + traits})
    code = """
        type Six = dice::Cup<[u8; 6]>;
        fn a(any: &dyn std::any::Any) { any.downcast_ref::<dice::Die>().unwrap().kind; }
        fn b() { use dice::Plain; dice::Die::new(); }
    """
    project.app('[dependencies]\ndice = "1"', lib=code).cargo("fetch")
    upgrade = project.read("dice@2", "breaking").upgrade
    assert lines(upgrade) == {1, 2}
    assert changes(upgrade)["Die::zero"].successors == ("dice::Die::ZERO",)


def test_an_alias_counts_as_one_path(project, registry):
    registry.publish("dice", "1.0.0", files={"src/lib.rs": "pub enum Side { Left } pub type Edge = Side;"})
    registry.publish("dice", "2.0.0", files={"src/lib.rs": "pub enum Side { Left, Right }"})
    upgrade = project.app().read("dice@2", "breaking", since="1").upgrade
    assert (upgrade.removed_paths, upgrade.added_paths) == (1, 1)


def test_a_method_is_succeeded_by_a_method_before_a_function_of_that_name(project, registry):
    old = 'pub trait Roll { #[deprecated(note = "renamed to `roll_many`")] fn many(&self) {} }'
    new = "pub fn roll_many() {} pub trait Roll {} pub trait RollExt { fn roll_many(&self) {} }"
    registry.publish("dice", "1.0.0", files={"src/lib.rs": old})
    registry.publish("dice", "2.0.0", files={"src/lib.rs": new})
    project.app('[dependencies]\ndice = "1"').cargo("fetch")
    found = changes(project.read("dice@2", "breaking").upgrade)
    assert found["Roll::many"].successors == ("dice::RollExt::roll_many",)


def test_a_closure_that_became_a_trait_and_traits_that_were_merged(project, registry):
    old = """
        pub trait Length {} impl Length for &str {} impl Length for &[u8; 1] {}
        pub fn tag<T: Length>(_: T) {} pub fn rolls() -> impl Fn() { || () }
    """
    new = """
        pub trait Input {} impl Input for &str {} pub trait Roll {} impl Roll for () {}
        pub fn tag<T: Input>(_: T) {} pub fn rolls() -> impl Roll {}
    """
    registry.publish("dice", "1.0.0", files={"src/lib.rs": old})
    changelog = "# 2.0.0\n- `Length` is now merged in `Input`"
    registry.publish("dice", "2.0.0", files={"src/lib.rs": new, "CHANGELOG.md": changelog})
    code = """
        fn a() { dice::tag(b"-"); }
        fn b() -> impl Fn() { dice::rolls() }
        fn c() { twice(dice::rolls()); }
        fn d() { dice::tag("-"); drop(dice::rolls()); }
        fn twice<F: Fn()>(_: F) {}
    """
    project.app('[dependencies]\ndice = "1"', lib=code).cargo("fetch")
    assert lines(project.read("dice@2", "breaking").upgrade) == {1, 2, 3}


def test_an_item_of_a_lost_module_goes_by_its_shortest_path_and_a_private_alias_is_no_change(
    project, registry
):
    screen = "/// Draws whole frames.\npub mod screen { pub struct Screen; }\n"
    old = screen + "pub use screen::Screen; pub fn split() -> Vec<u8> { vec![] }"
    new = f"pub mod core {{ {screen} }} pub use core::screen::Screen;"
    new += "pub mod other { pub mod screen { pub fn size() {} } }"
    new += "type Parts = Vec<u8>; pub fn split() -> Parts { vec![] }"
    registry.publish("term", "1.0.0", files={"src/lib.rs": old})
    registry.publish("term", "2.0.0", files={"src/lib.rs": new})
    project.app('[dependencies]\nterm = "1"', lib="use term::screen::Screen;\nfn f() { term::split()[0]; }")
    project.cargo("fetch")
    used = project.read("term@2", "breaking").upgrade.used
    assert {one.path: one.successors for one in used} == {
        "term::screen": (),
        "term::screen::Screen": ("term::Screen",),
    }


def test_an_argument_that_took_its_type_from_a_parameter_breaks_when_that_becomes_generic(project, registry):
    for version, taken in (("1.0.0", "Vec<u8>"), ("2.0.0", "impl IntoIterator<Item = impl Into<u8>>")):
        registry.publish("axis", version, files={"src/lib.rs": f"pub fn labels(_: {taken}) {{}}"})
    values = [
        "(0..2).collect()",
        "[1].into()",
        "Default::default()",
        "vec![1]",
        "(0..2).collect::<Vec<u8>>()",
    ]
    calls = "".join(f"fn f{number}() {{ axis::labels({value}); }}\n" for number, value in enumerate(values))
    project.app('[dependencies]\naxis = "1"', lib=calls).cargo("check")
    predicted = lines(project.read("axis@2", "breaking").upgrade)
    project.cargo("add", "axis@2")
    assert (
        predicted
        == {one.line for one in project.call("check")[0].diagnostics if one.level == "error"}
        != set()
    )


def test_a_changed_error_that_reaches_a_question_mark_is_reported(project, registry):
    source = """
        #[derive(Debug)] pub struct Fault;
        impl std::fmt::Display for Fault {{
            fn fmt(&self, _: &mut std::fmt::Formatter) -> std::fmt::Result {{ todo!() }}
        }}
        impl std::error::Error for Fault {{}}
        pub trait Backend {{ type Error; }}
        pub struct Screen<B>(B);
        impl<B: Backend> Screen<B> {{ pub fn draw(&self) -> {} {{ todo!() }} }}
        pub fn open() -> {} {{ todo!() }}
    """
    old, new = ["std::io::Result<()>"] * 2, ["Result<(), B::Error>", "Result<(), Fault>"]
    for version, results in (("1.0.0", old), ("2.0.0", new)):
        registry.publish("term", version, files={"src/lib.rs": source.format(*results)})
    app = """
        fn a<B: term::Backend>(screen: term::Screen<B>) -> std::io::Result<()> { screen.draw()?; Ok(()) }
        fn b() -> std::io::Result<()> { term::open()?; Ok(()) }
        fn c() -> Result<(), Box<dyn std::error::Error>> { term::open()?; Ok(()) }
    """
    project.app('[dependencies]\nterm = "1"', lib=app).cargo("check")
    predicted = lines(project.read("term@2", "breaking").upgrade)
    project.cargo("add", "term@2")
    errors = {one.line for one in project.call("check")[0].diagnostics if one.level == "error"}
    assert predicted == errors and len(errors) == 2


def test_an_integer_literal_fits_only_a_parameter_that_is_still_an_integer(project, registry):
    kinds = ("u64", "f32", "bool")
    for version, taken in (("1.0.0", ["u8"] * 3), ("2.0.0", kinds)):
        source = "".join(f"pub fn to_{name}(_: {kind}) {{}}" for name, kind in zip(kinds, taken, strict=True))
        registry.publish("axis", version, files={"src/lib.rs": source})
    calls = "".join(f"fn {name}() {{ axis::to_{name}(1); }}\n" for name in kinds)
    project.app('[dependencies]\naxis = "1"', lib=calls).cargo("check")
    predicted = lines(project.read("axis@2", "breaking").upgrade)
    project.cargo("add", "axis@2")
    errors = {one.line for one in project.call("check")[0].diagnostics if one.level == "error"}
    assert predicted == errors == {2, 3}


def test_a_feature_that_the_default_ones_no_longer_imply_is_listed(project, registry):
    for version, implied in (("1.0.0", '"rng"'), ("2.0.0", "")):
        registry.publish("dice", version, f'[features]\ndefault = ["std"]\nstd = [{implied}]\nrng = []')
    (change,) = project.app().read("dice@2", "breaking", since="1").upgrade.others
    assert (change.path, change.changes) == ("dice/rng", ("no longer on by default",))
