"""Single calls of any length: the binaries of one package, so that their dependencies are built once."""

from collections.abc import Callable
from typing import NamedTuple

from corpus.bench.projects import Edit, MeasuredProject, manifest

_MUNCHER = """\
macro_rules! squares {
    ([$($done:expr,)*]) => { [$($done),*] };
    ([$($done:expr,)*] $next:tt $($rest:tt)*) => { squares!([$($done,)* $next * $next,] $($rest)*) };
}
"""
_VALUES = ("7", '"text"', "true", "null", "[1, 2.5]", '{ "id": 1 + 2 }')


class LongCall(NamedTuple):
    name: str
    unit: str
    sizes: tuple[int, int]  # small and large; the check of growth adds ten times the large one
    opening: str
    part: Callable[[int], str]
    closing: str
    edit: str
    definitions: str = ""

    def describe(self, size: int) -> str:
        return f"`{self.name}!`, {size:,} {self.unit}"

    def file(self, size: int) -> str:
        return f"src/bin/{self.name}_{size}.rs"

    def source(self, size: int) -> str:
        parts = "".join(f"        {self.part(number)}\n" for number in range(size))
        body = f"fn main() {{\n    let _ = {self.opening}\n{parts}    {self.closing};\n}}\n"
        return f'#![recursion_limit = "{10 * size + 128}"]\n{self.definitions}\n{body}'

    def project(self, size: int) -> MeasuredProject:
        edit = Edit("in the call", self.file(size), self.opening, f"\n        {self.edit}")
        return MeasuredProject("long-calls", _FILES, (f"--bin={self.name}_{size}",), self.file(size), (edit,))


JSON = LongCall(
    "json",
    "keys",
    (200, 2000),
    "serde_json::json!({",
    lambda number: f'"key{number}": {_VALUES[number % len(_VALUES)]},',
    "})",
    '"MARK": 1,',
)
QUOTE = LongCall(
    "quote",
    "statements",
    (20, 200),
    "|name: u8, list: &[u8]| quote::quote! {",
    lambda number: f"let v{number} = f(#name, [#(#list),*]);" if number % 5 else f"x{number} += y.z() * 2;",
    "}",
    "MARK;",
)
SQUARES = LongCall("squares", "tokens", (100, 1000), "squares!([]", str, ")", '"MARK"', _MUNCHER)
LONG_CALLS = (JSON, QUOTE, SQUARES)

_FILES = {
    "Cargo.toml": manifest("long-calls", {"quote": "1", "serde_json": "1"}),
    **{
        call.file(size): call.source(size)
        for call in LONG_CALLS
        for size in (*call.sizes, 10 * call.sizes[1])
    },
}
