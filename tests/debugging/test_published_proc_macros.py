"""Proc macros of published crates: those that need no build, and the reuse of text after an edit."""

from pathlib import Path

import pytest

from expander.expanders.proc_macros import ProcMacro
from resolver.project import forget_projects
from tests.projects import Project

MACROS = Path(__file__).with_name("proc_macro_crate.rs").read_text()
PROC_MACRO = "[lib]\nproc-macro = true"
VENDORED = '[source.crates-io]\nreplace-with = "vendored"\n[source.vendored]\ndirectory = "vendor"'
CODE = """\
use magic::{Described, Factory, Named};

#[derive(Clone, Described)]
struct First { #[described] a: u8 }

/// Kept.
#[derive(Described)]
#[described(b)]
enum Second { B }

#[derive(Factory)]
struct Made;

#[derive(Named)]
struct Apple;

impl First {
    #[magic::same]
    fn name() -> &'static str { "first" }
}

const NAME: &str = type_name!();

fn main() { let _ = magic::pass!(1); }
"""


@pytest.mark.parametrize(("version", "status"), [("1.7.0", "expanded"), ("2.0.0", "proc-macro")])
def test_only_a_known_major_version_of_paste_is_modelled(desk, version, status):
    desk.package("vendor/paste", PROC_MACRO, lib="#[proc_macro] pub fn paste() {}", version=version)
    desk.write({".cargo/config.toml": VENDORED, "vendor/paste/.cargo-checksum.json": '{"files": {}}'})
    desk.app(f'[dependencies]\npaste = "{version}"', lib="paste::paste! { fn [<a b>]() {} }")
    data = desk.locked().json()
    assert [call["status"] for call in data["calls"]] == [status]
    assert ("fn ab()" in data["text"]) == (status == "expanded")
    assert not (desk / "target").exists()


def test_text_is_reused_only_while_each_macro_gives_the_same_reply(desk, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("CARGO_HOME", str(tmp_path_factory.mktemp("cargo-home")))
    url = Project(tmp_path_factory.mktemp("magic")).app(PROC_MACRO, "magic", lib=MACROS).committed()
    desk.app(f'[dependencies]\nmagic = {{ git = "{url}" }}', lib=None)
    desk.write({"src/main.rs": CODE, "data.txt": "old"}).cargo("fetch")
    decoded, apply = [], ProcMacro.apply
    monkeypatch.setattr(
        ProcMacro, "apply", lambda self, *rest: decoded.append(self.name) or apply(self, *rest)
    )

    def after(file, old, new):
        """The macros whose output was read anew. The result has to be that of a run with no cache."""
        desk.write({file: (desk / file).read_text().replace(old, new)})
        decoded.clear()
        cached = desk.json("src/main.rs", "--proc-macros")
        names = list(decoded)
        assert desk.expand("src/main.rs", "--proc-macros").stdout == cached["text"]  # from a cache of its own
        forget_projects()
        assert cached["ok"]
        assert cached | {"diff": None} == desk.json("src/main.rs", "--proc-macros", "--diff") | {"diff": None}
        return names

    everything = ["Described", "Described", "Factory", "Named", "same", "pass"]
    assert after("src/main.rs", "", "") == everything
    assert after("src/main.rs", "", "") == ["Factory", "Named"]  # they declare names
    assert after("src/main.rs", "a: u8", "a: u8,\n b: u8") == ["Described", "Factory", "Named"]
    assert after("data.txt", "old", "new") == everything
    assert after("src/main.rs", "Apple", "Pear")[-6:] == everything
    assert after("src/main.rs", "Clone, Described", "Clone, Described, Described")[-1] == "pass"
    assert after("src/main.rs", "pass!(1)", "pass!(2)") == ["Factory", "Named", "pass"]
