"""Proc macros: listed by default, and expanded by the real compiler on request."""

import pytest

MACROS = """
use proc_macro::TokenStream;

#[proc_macro_derive(Named, attributes(named))]
pub fn named(item: TokenStream) -> TokenStream {
    let name = item.into_iter().skip_while(|tree| tree.to_string() != "struct").nth(1).unwrap();
    format!("const _: () = {{ impl {name} {{ const NAME: &str = \\"{name}\\"; }} }};").parse().unwrap()
}

#[proc_macro_attribute]
pub fn cold(_: TokenStream, item: TokenStream) -> TokenStream {
    format!("#[inline(never)] {item}").parse().unwrap()
}

#[proc_macro]
pub fn answer(_: TokenStream) -> TokenStream {
    "42".parse().unwrap()
}
"""


@pytest.fixture
def magic(desk):
    desk.app('[dependencies]\nmagic = { path = "magic" }').package("magic", "[lib]\nproc-macro = true")
    return desk.write(
        {
            "magic/src/lib.rs": MACROS,
            "src/lib.rs": """
                pub mod net;
                #[magic::cold]
                pub fn ask() -> u8 { magic::answer!() }
            """,
            "src/net.rs": """
                use magic::Named;
                #[derive(Clone, Named)]
                #[named]
                pub struct Socket;
                macro_rules! make { ($n:ident) => { #[derive(Named)] struct $n; } }
                make!(Made);
                fn local() { #[derive(Named)] struct Local; }
                #[cfg(any())] #[derive(Named)] struct Off;
            """,
        }
    )


def test_those_left_are_listed_with_their_source(magic):
    left = {each["name"]: each for each in magic.json()["proc_macros"]}
    assert {
        name: (each["kind"], each["definition"]["line"], each["uses"]) for name, each in left.items()
    } == {
        "answer": ("function-like", 15, ["src/lib.rs:3"]),
        "magic::cold": ("attribute", 10, ["src/lib.rs:2"]),
        "Named": ("derive", 4, ["src/net.rs:2", "src/net.rs:6", "src/net.rs:7"]),
    }
    text = magic.ask(file="src/net.rs").text
    assert "#[derive(Named)] at src/net.rs:2 and 2 more: magic 0.1.0, magic/src/lib.rs:4" in text
    assert "cold" not in text
    assert not (magic.path / "target").exists()


def test_the_compiler_is_asked_and_its_answer_narrowed(magic):
    root = magic.expand("src/lib.rs", "--compiler")
    assert root.status == 0
    assert "pub mod net;" in root.stdout
    assert "#[inline(never)]\npub fn ask() -> u8 {\n    42\n}" in root.stdout
    assert "the compiler's own text" in root.stderr

    module = magic.expand("src/net.rs", "--compiler").stdout
    assert module.startswith("use magic::Named;\n")
    assert '"Made"' in module
    assert "fn ask" not in module

    item = magic.ask(item="net::Socket", compiler=True).text
    assert item.startswith("OK: the compiler expanded `net::Socket`.")
    assert item.count('= "Socket"') == 1
    assert "for Socket" in item
    assert "Made" not in item
    assert magic.expand("src/net.rs", "--compiler", "--line", 4).stdout.strip() in item


def test_what_the_compiler_cannot_do_is_refused(magic):
    assert magic.expand("--compiler", "--trace").status == 2
    assert magic.expand("--compiler", "--code", "a!()").status == 2
    assert "part of none" in magic.write({"src/stray.rs": ""}).expand("src/stray.rs", "--compiler").stderr
    assert not magic.ask(read_only=True, compiler=True).ok
    assert not (magic.path / "target").exists()


def test_a_line_of_an_item_level_call_gives_its_items(magic):
    made = magic.expand("src/net.rs", "--compiler", "--line", 6).stdout
    assert made.startswith("struct Made;")
    assert '"Made"' in made
    assert "Socket" not in made
    assert "local" not in made
