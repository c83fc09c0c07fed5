"""No guess is better than a wrong one."""

import pytest

from plugin.operation import Context
from plugin.operations import check
from tests.projects import Project

CODEC = """
/// ```
/// codec::decode_from_slice(&[1]);
/// ```
pub struct Config;
pub fn encode_to_vec<T>(_: T, _: Config) {}
pub fn decode_from_slice(_: &[u8]) {}
pub type Result<T> = core::result::Result<T, ()>;
pub type ModalResult<T> = core::result::Result<T, bool>;
/// ```
/// let _ = buffers::Shared;
/// ```
pub struct Reader;
impl Reader {
    pub fn new() -> Self { Reader }
    pub fn try_get_attribute(&self, _: &str) {}
    pub fn extend_attributes<I>(&self, _: I) {}
    #[cfg(target_os = "freebsd")]
    pub fn jail(&self) {}
}
pub struct Writer;
impl Writer { pub fn new() -> Self { Writer } }
pub trait Tidy { fn tidy_up(&self) {} }
impl Tidy for Writer {}
"""
CHANGELOG = "# 0.1.0\n- Replace `Reader::for_output` with `Writer::new`"


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("guesses").resolve())
    project.package("codec", '[dependencies]\nbuffers = { path = "../buffers" }', lib=CODEC)
    project.package("codec-extra", lib="pub struct Framed;")
    project.package("buffers", lib="pub struct Shared; pub struct Pool;")
    project.package("rival", lib="pub type PResult<T> = Option<T>; pub struct Writer;")
    project.package("jails", lib='#![cfg(target_os = "freebsd")]\npub mod sys { pub struct Jail; }')
    names = ("codec", "codec-extra", "buffers", "rival", "jails")
    dependencies = "".join(f'{name} = {{ path = "{name}" }}\n' for name in names)
    return project.app(f"[dependencies]\n{dependencies}").write({"codec/CHANGELOG.md": CHANGELOG})


@pytest.fixture
def said(app, monkeypatch):
    monkeypatch.setenv("CBH_CACHE_DIR", str(app / "cache"))
    monkeypatch.setenv("CBH_HINT_SECONDS", "120")
    monkeypatch.delenv("CARGO_TARGET_DIR", raising=False)

    def run(code):
        result = check.run(check.Request(), Context(str(app.write({"src/lib.rs": code}))))
        assert result.errors
        return [hint.text for error in result.diagnostics for hint in error.hints]

    return run


@pytest.mark.parametrize(
    ("name", "right", "reverse"), [("serialize", "encode", "decode"), ("deserialize", "decode", "encode")]
)
def test_a_function_that_does_the_reverse_is_not_offered(said, name, right, reverse):
    (hint,) = said(f"fn f(bytes: &[u8]) {{ codec::{name}(bytes); }}")
    assert right in hint and reverse not in hint


def test_an_unrelated_crates_namesake_is_not_offered_and_a_like_name_is_not_called_sure(said):
    (hint,) = said("use codec::PResult;")
    assert hint.startswith("no sure match") and "codec::ModalResult" in hint and "rival" not in hint


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Framed", ["another crate has a `Framed`: `use codec_extra::Framed;`"]),
        ("Shared", ["another crate has a `Shared`: `use buffers::Shared;`"]),
        ("Pool", []),  # of a dependency, but the crate never uses it
    ],
)
def test_another_crates_item_is_offered_when_the_crates_are_tied(said, name, expected):
    assert said(f"use codec::{name};") == expected


def test_a_type_with_nothing_like_it_gets_no_guess(said):
    assert said("fn f() { codec::Corner::new(); }") == []


def test_like_letters_in_other_words_are_no_slip(said):
    (hint,) = said('fn f() { codec::Reader.get_attribute("a"); }')
    assert hint.split("\n")[1].startswith("fn try_get_attribute")


def test_a_successor_on_another_type_is_not_taken_for_this_ones(said):
    (hint,) = said("fn f() { codec::Reader::for_output(); }")
    assert hint.startswith("codec's changelog")


@pytest.mark.parametrize(
    "code", ["struct Writer; fn f() { Writer.tidy_up(); }", "fn f() { rival::Writer.tidy_up(); }"]
)
def test_a_trait_is_not_offered_for_a_namesake_of_its_type(said, code):
    assert said(code) == []


@pytest.mark.parametrize("code", ["use jails::sys::Jail;", "fn f() { codec::Reader.jail(); }"])
def test_what_another_platform_has_is_said_to_be_there(said, code):
    (hint,) = said(code)
    assert hint.endswith('cfg(target_os = "freebsd"); use `--target x86_64-unknown-freebsd`')
