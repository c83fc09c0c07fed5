"""Random calls of `paste!`: our model has to make what the real paste and pastey make."""

import json
from pathlib import Path

from hypothesis import strategies as st

from corpus.processes import checked, run, write
from corpus.programs.program import Program

PRELUDE = """
#[macro_export]
macro_rules! value_of { (#[$name:ident = $v:expr]) => { $v }; (#[a(b, c = $v:expr)]) => { $v }; }
#[macro_export]
macro_rules! trees { ($($tree:tt)*) => { [$(stringify!($tree)),*].len() }; }
"""
_MANIFEST = """
[package]
name = "main"
version = "0.0.0"
edition = "{edition}"
[[bin]]
name = "main"
path = "main.rs"
[workspace]
[dependencies]
paste = "=1.0.15"
pastey_1 = {{ package = "pastey", version = "=0.1.1" }}
pastey_2 = {{ package = "pastey", version = "=0.2.4" }}
"""
_CRATES = ("paste", "pastey_1", "pastey_2")
_WORDS = [
    "a", "Bc", "_", "__x_", "HTTPServer", "snake_case", "mixed_Case_AB", "r#fn", "é", "ΣΑΣ", "straße",
    "x1", "7", '"s-t"', 'r"u"', "'v'", "'\\u{48}'", "$i", "$i", "$t", "$l", "$e", 'env!("CARGO_PKG_NAME")',
]  # fmt: skip
_CASES = [":lower", ":upper", ":snake", ":camel"]
_NEWER_CASES = [":upper_camel", ":lower_camel", ":camel_edge"]
_REPLACEMENTS = [':replace("a", "zz")', ":replace(_, X)", ":replace($i, 1)", ":replace('S', $l)"]
_TEXTS = ['"a b"', '"\\n\\"{"', 'r#"q"\\"#', "Word", "r#fn", "12", "1.5", "$i", "$l", "$t"]
_MATCHER = "$i:ident, $t:ty, $l:literal, $e:expr, $sum:expr, $v:ident"
_ARGUMENTS = [
    ["Ab", "a_b", "r#in"],
    ["u8", "Foo"],
    ['"lit"', "3"],
    ["e", "4"],
    ["1 + 2", "-3", "5", "(1 + 2)"],
]
# Each may hold a pasted name, at «».
_USES = [
    "stringify!(«»)",
    "stringify!(«»+$sum*a::b(«»,&c) [d] e)",
    "{ let «» = 2; «» * $sum * 3 }",
    "{ let «» = 2; ($sum * 3, [«»]) }",
    "$sum * 10",
    "{ let «» = 1; value_of!(#[c = 1]) + trees!($sum «») + trees!($sum $e) }",
    "{ let [<v>] = 2; let [<$v>] = [<v>] + 1; (v, $v) }",
    "{ let v = 5; (v, [<$v>], $v) }",
    "{ [<'l $i>]: loop { break [<'l $i>] $sum; } }",
    "[<1 _ 0 u8>] + [<0x 1 f>]",
    "(<$t>::default(), $t::default(), stringify!(«»))",
]


def _pieces(draw: st.DrawFn, words: list[str], crate: str) -> str:
    modifiers = [
        *_CASES,
        *(_NEWER_CASES if crate != "paste" else []),
        *(_REPLACEMENTS if "2" in crate else []),
    ]
    pieces = []
    for _ in range(draw(st.integers(1, 4))):
        word = draw(st.sampled_from(words))
        pieces += [word, *draw(st.lists(st.sampled_from(modifiers), max_size=2))]
    return " ".join(pieces)


@st.composite
def cases(draw: st.DrawFn) -> str:
    crate = draw(st.sampled_from(_CRATES))
    if draw(st.integers(0, 3)):
        raw = draw(st.sampled_from(["", "", "# "])) if crate != "paste" else ""
        name = f"[<{raw}{draw(st.sampled_from(['', 'n ']))}{_pieces(draw, _WORDS, crate)}>]"
        body = draw(st.sampled_from(_USES[:1] * 6 + _USES)).replace("«»", name)
    else:
        attribute = draw(st.sampled_from(["doc = «»", "a(b, c = «»)"]))
        body = f"value_of!(#[{attribute.replace('«»', _pieces(draw, _TEXTS, crate))}])"
    arguments = ", ".join(draw(st.sampled_from(choices)) for choices in _ARGUMENTS)
    return (
        f"#[derive(Debug, Default)] struct Foo;\n"
        f"macro_rules! m {{ ({_MATCHER}) => {{ {crate}::paste! {{ {body} }} }}; }}\n"
        f'pub fn run() {{ let v = 100; println!("{{:?}} {{}}", m!({arguments}, v), v); }}'
    )


def program(folder: Path, edition: int) -> Program:
    """In a package, so that the expander knows the crates, and with their libraries for rustc."""
    write(folder / "Cargo.toml", _MANIFEST.format(edition=edition))
    write(folder / "main.rs", "fn main() {}")
    messages = checked(run(["cargo", "check", "--message-format=json"], folder), "cargo check").splitlines()
    artifacts = [each for each in map(json.loads, messages) if each["reason"] == "compiler-artifact"]
    libraries = {
        each["package_id"].rpartition("#")[2]: each["filenames"][0]
        for each in artifacts
        if each["target"]["kind"] == ["proc-macro"]
    }
    names = {"paste": "paste@1.0.15", "pastey_1": "pastey@0.1.1", "pastey_2": "pastey@0.2.4"}
    flags = [f"--extern={name}={libraries[package]}" for name, package in names.items()]
    return Program(folder, edition, flags=flags, env={"CARGO_PKG_NAME": "main"})
