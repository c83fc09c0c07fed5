"""`cbh snapshot`, on a package with its own macros."""

import json

import pytest

from plugin.cli import main
from plugin.snapshots.snapshot_text import is_same

LIB = "#[macro_export] macro_rules! twice { ($e:expr) => { $crate::id($e * 2) }; }\n"


@pytest.fixture
def snapshot(desk):
    desk.package("helper", lib="#[macro_export] macro_rules! one { () => { 1 }; }")
    desk.app('[dev-dependencies]\nhelper = { path = "helper" }', lib=LIB, edition="2024")
    desk.write({"tests/expand/a b.rs": "fn main() { app::twice!(helper::one!() + 1); }\n"})

    def snapshot(*words):
        status = main(["snapshot", *words])
        return status, "".join(desk.capture.readouterr())

    return snapshot


def test_it_writes_only_when_blessed_and_then_notices_a_change(desk, snapshot):
    stored = desk / "tests/expand/a b.expanded.rs"
    status, said = snapshot()
    assert (status, stored.exists()) == (1, False) and "1 missing" in said
    assert snapshot("--bless")[0] == 0
    assert stored.read_text() == "fn main() { ::app::id((1 + 1) * 2); }\n"
    assert snapshot() == (0, "OK: 1 snapshot: 1 same.\n")

    desk.write({"src/lib.rs": LIB.replace("* 2", "* 3")})
    status, said = snapshot()
    assert status == 1 and "+fn main() { ::app::id((1 + 1) * 3); }" in said
    assert "* 2" in stored.read_text()


def test_another_layout_passes_and_is_not_rewritten(desk, snapshot):
    text = (
        "\ufeff// mine\r\nfn main() {\r\n    ::app::id(\r\n        (1 + 1) * 2,\r\n    );\r\n}\r\n".encode()
    )
    desk.write({"tests/expand/a b.expanded.rs": text})
    assert snapshot("tests/expand/a b.rs", "tests/expand/a b.expanded.rs", "--bless") == (
        0,
        "OK: 1 snapshot: 1 same.\n",
    )
    assert (desk / "tests/expand/a b.expanded.rs").read_bytes() == text


def test_a_failing_call_keeps_its_diagnostics(desk, snapshot):
    desk.write({"tests/expand/a b.rs": "fn main() { app::twice!(1,); }\n"})
    snapshot("--bless")
    stored = (desk / "tests/expand/a b.expanded.rs").read_text()
    assert stored.startswith("//~ error: no rule of `twice!` matches this call\n//~ cause: trailing-comma\n")
    assert snapshot()[0] == 0
    desk.write({"src/lib.rs": ""})
    status, said = snapshot("--json")
    assert (status, json.loads(said)["files"][0]["status"]) == (1, "differs")


def test_an_unreadable_file_costs_only_itself(desk, snapshot):
    desk.write({"tests/expand/broken.rs": "fn main() {"})
    status, said = snapshot("--bless")
    assert status == 1 and "1 written, 1 unreadable" in said and "broken.rs:1:11" in said


def test_no_file_is_an_error(desk, snapshot):
    (desk / "tests/expand/a b.rs").unlink()
    assert snapshot()[0] == snapshot("absent")[0] == 2


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("let a = (b,);", "let a = (b);", False),
        ("f(b,);", "f(b);", True),
        ("return (a, b,);", "return (a, b);", True),
        ("fn f<T,>() where T: A<B<C> >, {}", "fn f<T>() where T: A<B<C>> {}", True),
        ("a && b", "a & &b", False),
        ("assert!(a && b)", "assert!(a & &b)", False),
        ("a || b | c", "a | |b| c", False),
        ("a << B > ::C", "a < <B>::C", False),
        ("m! { a => b }", "m! { a = > b }", False),
        ("a == (b..=c)", "a == (b.. = c)", False),
        ("let a: & &A< <B>::C> = | | & &b;", "let a: &&A<<B>::C>= || &&b;", True),
        ("vec![& &a; f::<A<B> >(|b| |c| 1)]", "vec![&&a; f::<A<B>>(|b||c| 1)]", True),
        ("a > (b,)", "a > (b)", False),
        ("let a: (A<B, C>,);", "let a: (A<B, C>);", False),
        ("match a { 1 => {}, _ => b, }", "match a { 1 => {} _ => b }", True),
        ("[a, { b }]", "[a { b }]", False),
        ("/// a\nfn f() {}", "/// b\nfn f() {}", False),
        ('"a  b"', '"a b"', False),
    ],
)
def test_only_layout_is_ignored(one, other, same):
    assert is_same(f"fn f() {{ {one} }}", f"fn f() {{ {other} }}", 2024) is same
