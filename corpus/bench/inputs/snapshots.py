"""A library of macros with 50 snapshot tests, once for us and once for macrotest."""

from collections.abc import Iterator
from pathlib import Path

from corpus.bench.projects import MeasuredProject, manifest
from corpus.processes import read

COUNT = 50


def _programs() -> Iterator[str]:
    """Each of five macros, with 2 to 11 elements."""
    for size in range(2, 2 + COUNT // 5):
        numbers = range(size)
        pairs = ", ".join(f'"key{n}" => {n} + 1' for n in numbers)
        variants = ", ".join(f"Variant{n}" for n in numbers)
        fields = ", ".join(f"field{n}: Option<u32> = Some({n})" for n in numbers)
        terms = " ".join(f"{n} {'+*'[n % 2]}" for n in numbers)
        steps = " ".join(f"let x{n + 1} = x{n}.checked_add({n});" for n in numbers)
        yield f"fn main() {{ let map = shapes::table! {{ {pairs} }}; }}"
        yield f"shapes::named! {{ #[derive(Clone, Copy)] pub enum Kind {{ {variants} }} }}\nfn main() {{}}"
        yield f"shapes::settings! {{ pub struct Options {{ {fields} }} }}\nfn main() {{}}"
        yield f"fn main() {{ let value = shapes::postfix!([] 1 {terms}); }}"
        yield f"fn main() {{ let x0 = 1u8; let last = shapes::chain! {{ {steps} x{size} }}; }}"


SNAPSHOTS = MeasuredProject(
    "snapshots",
    {
        "Cargo.toml": manifest("shapes", {}) + '\n[dev-dependencies]\nmacrotest = "1"\n',
        "src/lib.rs": read(Path(__file__).with_name("snapshot_macros.rs")),
        "tests/theirs.rs": '#[test]\nfn expand() { macrotest::expand("tests/macrotest/*.rs"); }\n',
        **{
            f"tests/{folder}/case{number}.rs": program + "\n"
            for number, program in enumerate(_programs())
            for folder in ("expand", "macrotest")
        },
    },
)
