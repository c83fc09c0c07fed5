"""Macros in the crates below a dependency."""

import pytest

from plugin.expanding.json_data import report_of
from tests.projects import Project

INNER = """
    pub enum Error { Plan(u8) }
    pub mod private { pub fn twice(n: u8) -> u8 { 2 * n } }
    #[macro_export] macro_rules! error { ($n:expr) => { $crate::Error::Plan($crate::private::twice($n)) }; }
    #[macro_export] macro_rules! constant { ($name:ident) => { const $name: u8 = 7; }; }
"""
MAKER = "macro_rules! make { () => { mod made { pub use facade::inner; } } } make!();"


def expanded(project, facade, main):
    """The text, once it has printed what the original does."""
    project.package("inner", lib=INNER)
    project.package("facade", '[dependencies]\ninner = { path = "../inner" }', lib=facade)
    project.app('[dependencies]\nfacade = { path = "facade" }', lib=None, edition="2024")
    expected = project.write({"src/main.rs": main}).cargo("run", "--quiet", "--offline")
    report = report_of(project.call("expand", "src/main.rs", no_origin=True)[0])
    assert report.ok, report.diagnostics
    assert project.write({"src/main.rs": report.text}).cargo("run", "--quiet", "--offline") == expected
    return report.text


@pytest.mark.parametrize(
    ("facade", "path"),
    [
        ("pub mod all { pub use inner::*; }", "::facade::all::private::twice"),
        ("pub use inner as Upper;", "::facade::Upper::private::twice"),
        (
            "mod a { pub use inner::private::twice as two; } pub mod b { pub use crate::a::*; }",
            "::facade::b::two",
        ),
    ],
)
def test_an_item_is_named_through_globs_and_aliases(project, facade, path):
    main = 'fn main() { let facade::Fault::Plan(n) = facade::error!(2); println!("{n}") }'
    assert path in expanded(project, facade + " pub use inner::{Error as Fault, error};", main)


@pytest.mark.parametrize("imports", ["use facade::inner;", f"use self::made::inner; {MAKER}"])
def test_a_call_is_not_given_up_while_the_import_that_it_needs_is_under_way(project, imports):
    facade = "pub mod inner { pub use ::inner::constant; pub use core::prelude::v1::test; }"
    main = imports + ' #[inner::test] fn t() {} inner::constant!(A); fn main() { println!("{A}") }'
    assert "const A: u8 = 7;" in expanded(project, facade, main)


def test_a_published_call_that_only_an_attribute_macro_makes_right_is_no_error(project, monkeypatch):
    monkeypatch.setenv("CARGO_HOME", str(project / "home"))
    code = """
        macro_rules! pair { ($a:expr, $b:expr) => { ($a, $b) }; }
        #[attributes::remove] fn f() { pair!(1); only_for_the_attribute!(); pair!(1, 2); }
    """
    remove = "#[proc_macro_attribute] pub fn remove(_: T, _: T) -> T { T::new() }"
    repository = Project(project / "repository")
    repository.package(
        "attributes", "[lib]\nproc-macro = true", lib=f"use proc_macro::TokenStream as T; {remove}"
    )
    repository.app('[dependencies]\nattributes = { path = "attributes" }', name="published", lib=code)
    app = Project(project / "app")
    app.app(f'[dependencies]\npublished = {{ git = "{repository.committed()}" }}')
    app.cargo("check", "--quiet")
    report = report_of(app.call("expand", package="published")[0])
    assert report.ok and [call.status for call in report.calls] == [
        "in-proc-macro",
        "in-proc-macro",
        "expanded",
    ]
    assert not report_of(repository.call("expand")[0]).ok
