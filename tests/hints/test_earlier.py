"""After an upgrade, the release before it says what became of a name. The registry is on loopback."""

import pytest

from plugin.building.pipeline import run_cargo
from plugin.operation import Context
from resolver.api.history.earlier_releases import former
from resolver.api.history.releases import earlier_on_disk
from resolver.api.index import ROOT
from resolver.api.library import Library
from resolver.cargo import BuildOptions, Hooks
from resolver.project import forget_projects, open_project
from tests.cargo.conftest import registry, serve  # noqa: F401
from tests.projects import Project

OLD = """
pub use shaker::Cup;
#[deprecated(since = "1.2.0", note = "Replaced with `Table`")]
pub struct Board;
pub enum Setting { #[deprecated = "call `Die::loaded`"] Loaded }
pub struct Die;
impl Die {
    #[cfg_attr(feature = "warn", deprecated(since = "1.2.0", note = "Use `Die::throw`"))]
    pub fn value(&self) {}
    /// Counts the faces that are painted red.
    pub fn census(&self) {}
    /// Counts the faces that are painted.
    pub fn painted(&self) {}
}
"""
NEW = """
pub struct Table;
pub struct Die;
impl Die {
    pub fn values(&self) {}
    pub fn throw(&self) {}
    pub fn loaded(&self) {}
    /// Counts the faces that are painted red.
    pub fn tally(&self) {}
    /// Counts the faces that are painted.
    pub fn painted(&self) {}
}
"""
CODE = """
use dice::Cup;
use dice::Board;
use dice::Setting;
fn a() { Setting::Loaded; }
fn b() { dice::Die.value(); }
fn c() { dice::Die.census(); }
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    (folder := tmp_path / "home").mkdir()
    for name, value in (
        ("CARGO_HOME", folder),
        ("CBH_CACHE_DIR", tmp_path / "cache"),
        ("no_proxy", "127.0.0.1"),
    ):
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("CBH_HINT_SECONDS", "120")
    monkeypatch.delenv("CARGO_TARGET_DIR", raising=False)
    return folder


@pytest.fixture
def upgraded(tmp_path, registry):  # noqa: F811
    registry.publish("shaker", "1.0.0", files={"src/lib.rs": "pub struct Cup;"})
    registry.publish(
        "dice", "1.2.0", '[dependencies]\nshaker = "1"\n[features]\nwarn = []', {"src/lib.rs": OLD}
    )
    registry.publish("dice", "4.0.0", files={"src/lib.rs": NEW})
    for version in ("2.0.0", "3.0.0"):  # on disk for other projects' sake
        registry.publish("dice", version)
    project = Project(tmp_path.resolve() / "app").app(lib=CODE)
    for major in "1234":
        project.cargo("add", f"dice@{major}")
        project.cargo("fetch")
    return project


def test_hints_quote_it(upgraded):
    result = run_cargo(["check"], Context(str(upgraded)))
    assert [[hint.text for hint in error.hints] for error in result.diagnostics] == [
        ["dice 1.2.0 re-exported `Cup` from shaker"],
        [
            "dice 1.2.0 deprecated `Board`: Replaced with `Table`",
            "nearest to `Board` in dice 4.0.0:\nstruct dice::Table",
        ],
        ["dice 1.2.0 deprecated `Loaded`: call `Die::loaded`"],
        [
            "dice 1.2.0 deprecated `value`: Use `Die::throw`",
            "nearest on `Die` in dice 4.0.0:\nfn throw(&self)",
        ],
        ["nearest on `Die` in dice 4.0.0:\nfn tally(&self)"],  # by its docs
    ]


def test_it_is_not_indexed_when_time_is_short(upgraded):
    library = open_project(str(upgraded), BuildOptions(), Hooks()).library
    assert former(library.named("dice"), ["Board"], may_index=False) is None
    assert former(library.named("dice"), ["Board"]).successors == {"Table"}
    assert former(library.named("dice"), ["Board"], may_index=False).successors == {"Table"}


def test_a_giant_release_is_indexed_only_on_the_names_path(upgraded, monkeypatch):
    forget_projects()
    monkeypatch.setattr(Library, "giant_bytes", 0)
    crate = open_project(str(upgraded.path), BuildOptions(), Hooks()).library.named("dice")
    assert former(crate, ["Board"]).successors == {"Table"}
    assert {name for one in earlier_on_disk(crate) for name in one.index.known_scope(ROOT)} == {"Board"}


def test_a_read_quotes_it_and_does_not_offer_to_go_back(upgraded):
    miss, old = upgraded.call("read", ("dice::Die::value", "dice@1::Die"))[0].answers
    assert miss.earlier == "dice 1.2.0 deprecated `value`: Use `Die::throw`"
    assert miss.suggestions[0] == "dice::Die::throw"
    assert old.reason.endswith("which has 4.0.0") and not old.cargo_add


GUIDE = """# Migrating from 1 to 2

Replace these, with `Style::Old` to get the same bytes:

| Before | After |
|---|---|
| `dice::pack(T)` | `dice::wire::write(T, Style)` |
"""


def test_a_guide_a_glob_and_a_name_that_is_used_anew(tmp_path, registry):  # noqa: F811
    old = """
        pub mod prelude { #[deprecated = "use `Roll`"] pub struct Throw; }
        #[deprecated = "use `CupMut`"] pub struct Cup;
    """
    new = """
        pub mod prelude { pub struct Roll; }
        pub struct Cup<T>(T); pub struct CupMut;
        pub fn write() {} pub mod wire { pub fn write(_: u8, _: u8) {} }
    """
    registry.publish("dice", "1.0.0", files={"src/lib.rs": old})
    registry.publish("dice", "2.0.0", files={"src/lib.rs": new, "MIGRATING.md": GUIDE})
    code = "use dice::prelude::*;\nfn a() { dice::pack(1); }\nfn b(_: Throw) {}\nfn c(_: dice::Cup) {}"
    project = Project(tmp_path.resolve() / "app").app(lib=code)
    for major in "12":
        project.cargo("add", f"dice@{major}")
        project.cargo("fetch")
    errors = [one for one in run_cargo(["check"], Context(str(project))).diagnostics if one.level == "error"]
    assert [[hint.text for hint in error.hints] for error in errors] == [
        [
            "dice's MIGRATING.md: Replace these, with `Style::Old` to get the same bytes: "
            "`dice::pack(T)` -> `dice::wire::write(T, Style)`",
            "nearest to `pack` in dice 2.0.0:\nfn dice::wire::write(_: u8, _: u8)",
        ],
        [
            "dice 1.0.0 deprecated `Throw`: use `Roll`",
            "nearest to `Throw` in dice 2.0.0:\nstruct dice::prelude::Roll",
        ],
        ["dice 1.0.0 deprecated `Cup`: use `CupMut`"],
    ]
