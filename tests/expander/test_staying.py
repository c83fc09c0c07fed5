"""Calls that cannot be kept stay, show what they would become, and are in place under `--readable`."""

import pytest

from plugin.expanding.json_data import report_of

MACROS = """
    pub fn guard() -> String { String::new() }
    #[macro_export] macro_rules! first { ($e:expr) => {{ #[allow(unused)] let it = $e.into_iter(); it }}; }
    #[macro_export] macro_rules! length { ($e:expr) => {{ let _g = $crate::guard(); $e.trim().len() }}; }
    #[macro_export] macro_rules! some { () => { ::core::option::Option::Some($crate::guard()) }; }
    pub use std::format as text;
    #[macro_export] macro_rules! word { () => { $crate::text!("a") }; }
"""


@pytest.fixture
def expand(project):
    project.package("old", lib=MACROS, edition="2018")

    def expand(body, **options):
        source = f"pub fn f() {{\n    {body}\n}}\n"
        project.app('[dependencies]\nold = { path = "old" }', lib=source, edition="2024")
        return report_of(project.call("expand", "src/lib.rs", no_origin=True, **options)[0])

    return expand


def words(text):
    return " ".join(text.split())


def test_a_call_that_stays_shows_what_it_would_become(expand):
    report = expand("let it = old::first!(unknown().get());")
    assert "let it = old::first!(unknown().get());" in report.text
    (diagnostic,) = report.diagnostics
    assert (report.ok, report.calls[0].status, diagnostic.line) == (False, "unnameable", 2)
    assert words(diagnostic.preview) == "{ #[allow(unused)] let it = unknown().get().into_iter(); it }"
    assert "let it = unknown().get().into_iter();" in diagnostic.rendered()


def test_readable_text_has_every_call_short_paths_and_no_lint_attributes(expand):
    report = expand("#[allow(unused)] let a = (old::first!(unknown().get()), old::some!());", readable=True)
    assert report.ok and not report.diagnostics
    assert (
        "#[allow(unused)] let a = ({ let it = unknown().get().into_iter(); it }, Some(old::guard()));"
        in words(report.text)
    )


def test_a_slot_is_declared_around_the_callers_statement_which_keeps_its_comments(expand):
    report = expand("g(/* why */ old::length!(h()), temp1);")
    assert words(report.text) == (
        "pub fn f() { { let mut temp2; let mut temp3; g(/* why */ { let _g = ::old::guard(); temp2 = h(); "
        "temp3 = temp2.trim(); temp3.len() }, temp1); } }"
    )


def test_a_renamed_macro_of_std_gets_its_own_name(expand):
    assert '::std::format!("a")' in expand("old::word!();").text
