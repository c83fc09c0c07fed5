"""The matcher takes, passes over and rejects what rustc does."""

import json
import re
from pathlib import Path

import pytest

from corpus.programs.batch import Batch, Case
from corpus.programs.program import Program

MANIFEST = '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2024"\n[workspace]\n'
EXPORT = "#[macro_export] macro_rules! m { () => "
RULES = ("taken", "passed")
FORWARDED = {
    "$ty:ty": "String",
    "$reference:ty": "&u8",
    "$path:path": "a::b",
    "$expr:expr": "1 + 2",
    "$name:expr": "a",
    "$literal:literal": "0",
    "$block:block": "{ 1 }",
    "$pat:pat": "a",
    "$stmt:stmt": "let a = 1",
    "$item:item": "fn a() {}",
    "$meta:meta": "a",
    "$vis:vis": "pub",
    "$empty:vis": "",
}


def offers(edition):
    text = (Path(__file__).parent / "fragments.txt").read_text(encoding="utf-8")
    for section in text.split("\n=== ")[1:]:
        heading, *lines = section.strip().splitlines()
        specifier, written_in = heading.split()
        if int(written_in) == edition:
            yield from ((specifier, line) for line in lines)


def offering(number, specifier, text):
    """One line, whose `compile_error!` says which rule was taken."""
    taken, passed = 'compile_error!{"taken"}', 'compile_error!{"passed"}'
    return (
        f"macro_rules! m{number} {{ ($x:{specifier}) => {{ {taken} }}; ($($x:tt)*) => {{ {passed} }} }} "
        f"macro_rules! f{number} {{ ({', '.join(FORWARDED)},) => {{ m{number}! {{ {text} }} }} }} "
        f"f{number}!({', '.join(FORWARDED.values())},);\n"
    )


def verdicts(said):
    """By line, from each error's line, message, and whether it is about a feature gate."""
    found = {}
    for line, message, is_gate in said:
        word = message.removeprefix("compile_error!: ")
        found.setdefault(line, set()).add("unstable" if is_gate else word if word in RULES else "error")
    return {line: min(words, key=["error", "unstable", *RULES].index) for line, words in found.items()}


def rustc_errors(text, folder, edition):
    (folder / "main.rs").write_text(text, encoding="utf-8")
    compiled = Program(folder, edition).compile("--crate-type=lib", "--emit=metadata", "--error-format=json")
    return [
        (span["line_start"], error["message"], (error["code"] or {}).get("code") == "E0658")
        for error in map(json.loads, compiled.stderr.splitlines())
        for span in error["spans"]
        if error["level"] == "error"
    ]


def rustc_verdicts(text, folder, edition):
    """rustc checks its feature gates only where expansion has gone well."""
    said = rustc_errors(text, folder, edition)
    found = verdicts(said)
    quiet = [
        line.replace("compile_error!", "nothing!") if found.get(number) in RULES else ""
        for number, line in enumerate(text.splitlines(), 1)
    ]
    text = "macro_rules! nothing { ($x:tt) => {} } " + "\n".join(quiet)
    return verdicts(said + rustc_errors(text, folder, edition))


def our_verdicts(report):
    errors = [each for each in report.diagnostics if each.level == "error"]
    return verdicts((each.line, each.message, "unstable" in each.message) for each in errors)


@pytest.mark.parametrize("edition", [2015, 2021, 2024])
def test_fragments_are_parsed_as_rustc_parses_them(edition, expand, tmp_path):
    offered = list(offers(edition))
    text = "".join(offering(number, *offer) for number, offer in enumerate(offered))
    ours = our_verdicts(expand(text, edition=edition))
    theirs = rustc_verdicts(text, tmp_path, edition)
    assert len(theirs) == len(offered)
    assert not [
        f"{offer}: {ours.get(line)}, but {theirs[line]} for rustc"
        for line, offer in enumerate(offered, 1)
        if ours.get(line) != theirs[line]
    ]


def test_an_assertion_breaks_its_message_as_rustc_does(tmp_path):
    conditions = (Path(__file__).parent / "conditions.txt").read_text(encoding="utf-8").splitlines()
    items = "#[derive(PartialEq)] struct S { a: i32, b: i32 } macro_rules! one { () => { 1 } }"
    cases = []
    for length in (1, 7, 14, 23, 41):
        name = "N" * length
        for condition in conditions:
            text = condition.replace("ONE", "one!()").replace("LONG", name)
            cases.append(Case(text, f"{items} const {name}: i32 = 5; pub fn run() {{ assert!({text}); }}"))
    batch = Batch(Program(tmp_path, 2021), cases)
    original = batch.original()
    assert not original.rejected
    assert all("assertion failed" in printed for printed in original.printed.values())
    assert not [str(failure) for failure in batch.failures(original)]


def test_programs_are_accepted_and_rejected_as_by_rustc(tmp_path):
    text = (Path(__file__).parent / "programs" / "syntax.rs").read_text(encoding="utf-8")
    cases = [Case(name, body) for name, body in re.findall(r"(?ms)^mod (\w+) \{\n(.*?)^\}$", text)]
    batch = Batch(Program(tmp_path, 2021), cases)
    original = batch.original()
    assert {cases[index].name for index in original.rejected} == {
        case.name for case in cases if case.name.startswith("rejected")
    }
    assert not [str(failure) for failure in batch.failures(original, must_fail_too=True)]


TOKENS = r"""
a#b | a"b" | a'b' | 'a#b | r#self | r#_ | 'r#self | 0b12 | 0o8 | 0x | 0b_ | 1e | 1e+ | 1.0e_ | 0x1.5 | 1em
"\q" | "\x80" | b"\x80" | b"é" | br"é" | b'\u{41}' | "\u{d800}" | "\u{110000}" | "\u{}" | "\u{_1}"
c"\0" | c"\x00" | '\n1' | #"a" | ## | 0xg | 0b1u8 | 1_e1 | 1e_1 | 1.e | 0x1e | 1u9 | "a"b | '\''
r"\q" | a #b | c"é" | [{ ("\q") }]
"""


@pytest.mark.parametrize("edition", [2018, 2021, 2024])
def test_a_token_that_rustc_cannot_read_is_reported_though_the_macro_drops_it(edition, expand, tmp_path):
    tokens = re.split(r" \| |\n", TOKENS.strip())
    text = "macro_rules! m { ($($t:tt)*) => {} } " + "".join(f"m!({token});\n" for token in tokens)
    ours = {tokens[call.line - 1] for call in expand(text, edition=edition).calls if call.status == "invalid"}
    assert ours == {tokens[line - 1] for line, _, _ in rustc_errors(text, tmp_path, edition)}
    assert len(ours) > 20


@pytest.mark.parametrize(
    "rule",
    [
        "attr() ($($t:tt)*) => {}",
        "unsafe attr(a) ($($t:tt)*) => {}",
        "derive() ($($t:tt)*) => {}",
        "($p:pat $g:guard) => {}",
        "($($a:ident)+) => { ${count($a)} }",
    ],
)
def test_an_unstable_rule_spares_the_others(rule, check):
    definition = f"macro_rules! m {{ {rule}; () => {{ 1 }} }}"
    check(definition, "const C: u8 = m!();", "const C: u8 = 1;", says=["unstable"])
    check("#![feature(macro_attr)] " + definition, "const C: u8 = m!();", "const C: u8 = 1;")


@pytest.mark.parametrize(
    "code",
    [
        "do yeet a + 1",
        "&pin mut a",
        "a.use",
        "builtin # offset_of(A, b.c)",
        "|(&pin const a, mut ref b, ref pin mut c, d if d, !)| 1",
        "f::<unsafe<'a> &'a pin mut u8>()",
    ],
)
def test_unstable_syntax_is_expanded_under_a_feature(code, check):
    definition = "#![feature(yeet_expr)] macro_rules! m { ($e:expr) => { $e } }"
    check(definition, f"const C: T = m!({code});", f"const C: T = {code};")


def test_a_guard_fragment_is_expanded(check):
    definition = "#![feature(macro_guard_matcher)] macro_rules! m { ($g:guard) => { matches!(a, b $g) } }"
    check(definition, "const C: T = m!(if c > 1);", "const C: T = matches!(a, b if c > 1);")


def test_an_assertion_that_cannot_be_quoted_stays(check):
    code = "fn f() { assert!({ struct A; m!() }); }"
    check("macro_rules! m { () => { true } }", code, says=["quotes this condition"])


@pytest.mark.parametrize("code", ["fn f() -> u8 { g(@) }", "fn f() { @; }"])
def test_include_takes_only_the_first_expression(code, expand, tmp_path):
    files = {
        "Cargo.toml": MANIFEST,
        "src/main.rs": code.replace("@", 'include!("a.in")'),
        "src/a.in": "10 20; let",
    }
    assert expand(files, file=None).text == code.replace("@", "10")


def with_dependency(main, library):
    return {
        "Cargo.toml": MANIFEST + '[dependencies]\ndep = { path = "dep" }',
        "src/main.rs": main,
        "dep/Cargo.toml": '[package]\nname = "dep"\nversion = "0.1.0"\nedition = "2021"',
        "dep/src/lib.rs": library,
    }


@pytest.mark.parametrize(
    ("main", "library", "status"),
    [
        ("#[macro_use()] extern crate dep; const C: u8 = m!();", EXPORT + "{ 7 } }", "unresolved"),
        ("#[macro_use()] #[macro_use] extern crate dep; const C: u8 = m!();", EXPORT + "{ 7 } }", "expanded"),
        ("fn f() { dep::m!(); }", EXPORT + "{ if let 1 = 1 && true {} } }", "invalid"),
        ("fn f() { dep::n!(); }", "macro_rules! n { () => {} } pub(crate) use n;", "invalid"),
        (
            '#![no_std] use dep::prelude::*; fn f() { format!("a"); }',
            """#![no_std]
            #[macro_export] macro_rules! alloc { ($($t:tt)*) => { $($t)* } }
            alloc! { extern crate alloc; }
            pub mod prelude { crate::alloc! { pub use alloc::format; } }""",
            "std",
        ),
    ],
)
def test_a_call_into_a_dependency(main, library, status, expand):
    report = expand(with_dependency(main, library), "src/main.rs")
    assert [call.status for call in report.calls] == [status]
