"""Paths that only a crate's own code or its tests can write, second names, and names that clash."""

import pytest


def test_paths_inside_the_crate_are_read(project):
    project.using("pub struct Far; pub mod all { pub struct Globbed; }")
    source = """
        mod deep {
            pub struct Open;
            pub(crate) struct Thing;
            impl Thing { fn new() {} }
            pub(crate) fn helper() {}
            fn secret() {}
            macro_rules! shout { () => {} }
            pub(crate) use shout;
        }
        pub use deep::Open;
        pub mod short {
            use std::fmt;
            pub(crate) use crate::deep::{self as renamed, Thing as Item};
            pub(crate) use crate::deep::*;
            pub(crate) use dep::{all::*, Far};
        }
    """
    project.write({"src/lib.rs": source})
    for path in ("Item", "Item::new", "helper", "renamed::secret", "Far", "Globbed", "shout"):
        assert project.has(f"crate::short::{path}"), path
    assert not project.has("crate::short::secret") and not project.has("crate::short::nothing")
    assert project.read("crate::deep::Open").notes == ("only its own crate can name it by this path",)
    assert project.read("crate::Open").notes == ()
    listed = {member.name for member in project.read("crate::short").members}
    assert {"Item", "Far", "helper"} <= listed and "fmt" not in listed
    assert project.paths("Item")[0] == "app::short::Item"


def test_another_member_does_not_get_them_through_a_glob(project):
    project.library("base", "mod a { pub struct A; } pub(crate) use a::A;")
    project.app('[workspace]\n[dependencies]\nbase = { path = "base" }', lib="pub use base::*;")
    assert project.has("base::A") and not project.has("app::A")


TESTED = """
    macro_rules! two { () => { 1 + 1 } }
    pub struct Clock;
    #[cfg(not(test))] fn now() -> u64 { two!() }
    #[cfg(test)] fn now() -> u8 { 0 }
    #[cfg(test)]
    mod tests {
        use super::*;
        impl Clock { fn frozen() {} }
        impl mock::Fake for Clock {}
        #[test] fn ticks() { let _ = two!(); }
    }
"""


@pytest.fixture
def tested(project):
    project.library("mock", "pub trait Fake { fn fake(&self) {} }")
    manifest = '[workspace]\nexclude = ["mock"]\n[dev-dependencies]\nmock = { path = "mock" }'
    return project.app(manifest, lib=TESTED)


def test_own_tests_are_read_and_marked(tested):
    for path in ("tests::ticks", "Clock::frozen", "Clock::fake"):
        assert "needs: cfg(test) (only in tests)" in tested.text(f"crate::{path}"), path
    assert tested.read("crate::now").signature == "fn now() -> u64"
    assert [(hit.path, hit.remark) for hit in tested.hits("ticks")] == [
        ("app::tests::ticks", "only in tests, private")
    ]
    assert tested.paths("who implements Fake") == ["app::Clock"]


def test_a_line_or_an_item_of_the_tests_is_expanded(tested):
    assert "line 10: two! (app 0.1.0) => 1 + 1" in tested.call("expand", file="src/lib.rs", line=10)[1]
    assert "let _ = 1 + 1" in tested.call("expand", item="tests::ticks")[1]
    assert "tests" not in tested.call("expand", file="src/lib.rs", line=3)[1]
    assert "no macro call on line 2" in tested.call("expand", file="src/lib.rs", line=2)[1]


def test_search_finds_every_public_name(project):
    source = """
        pub struct Boiler;
        pub use Boiler as Kettle;
        pub mod old { pub use base::{Pan, Pan as Skillet}; pub use std::sync::Arc as Shared; }
        #[doc(hidden)] pub use Boiler as Cauldron;
    """
    project.using(source, '[dependencies]\nbase = { path = "base" }')
    project.library("dep/base", "pub struct Pan;")
    for path in ("Boiler", "Kettle", "old::Pan", "old::Skillet", "old::Shared"):
        hit = project.hits(path.rpartition("::")[2])[0]
        assert hit.path == f"dep::{path}" and project.has(hit.id)
    assert "dep::Cauldron" not in project.paths("Cauldron")


def is_ambiguous(project, path):
    return any(note.startswith("ambiguous") for note in project.read(path).notes)


def test_a_name_that_two_globs_bring_in_is_ambiguous(project):
    source = """
        mod file { pub fn open() -> u8 { 1 } pub fn shut() {} pub struct Mode {} pub fn near() {} }
        mod door { pub fn open() -> bool { true } pub fn shut() {} pub fn Mode() {}
                   pub use crate::file::near; }
        #[cfg(feature = "off")] mod gate { pub fn near() {} }
        pub use {file::*, door::*};
        #[cfg(feature = "off")] pub use gate::*;
        pub fn shut() {}
        pub mod outer { pub use crate::*; }
        pub mod mixed { pub use crate::file::*; pub use base::*; }
        pub mod foreign { pub use base::{a::*, b::*}; }
    """
    project.using(source, '[dependencies]\nbase = { path = "base" }\n[features]\noff = []')
    project.library("dep/base", "pub fn open() {} pub mod a { pub struct S; } pub mod b { pub struct S; }")
    for path in ("open", "outer::open", "mixed::open", "foreign::S"):
        assert is_ambiguous(project, f"dep::{path}"), path
    for path in ("shut", "outer::shut", "Mode", "near", "mixed::shut", "mixed::a::S"):
        assert not is_ambiguous(project, f"dep::{path}"), path
    assert project.read("dep::open").overloads == ("pub fn open() -> bool",)
