"""Random bindings, labels and macros that reuse a few names keep their meaning."""

import itertools
from typing import NamedTuple

from hypothesis import strategies as st

PRELUDE = """
pub mod support {
    #[derive(Debug)]
    pub struct Pair { pub a: i64, pub b: i64 }
    pub fn item() -> i64 { 7 }
}
"""

# The last two are names that a renaming is likely to choose.
_NAMES = ["a", "a", "a", "b", "b", "a_1", "a1"]
_LABELS = ["'l", "'l", "'l_1"]

# N a name, E an expression, S statements, L a label that the form defines.
_EXPRESSIONS = [
    "«N» + «E»",
    "«E» * 3",
    "item()",
    "{ let «N» = «E»; «E» }",
    "(|«N»: i64| «E»)(«E»)",
    "match «E» { «N» if «N» % 2 == 0 => «E», «N» @ _ => «E» }",
    "match (Ok(«E»), 1) { (Ok(a), _) | (Err(a), _) => a + «E» }",
    "(Pair { a, b }).a",
    "(Pair { a: «E», b }).b",
    'format!("{a}{b:?}").len() as i64',
    "{ fn inner(«N»: i64) -> i64 { 1 } inner(«E») }",
]
_STATEMENTS = [
    "let «N» = «E»;",
    "let «N» = «E»;",
    "let mut «N»: i64 = «E»;",
    'print!("{} ", «E»);',
    'print!("{a} {b:>4} ");',
    'print!("{a} {} ", «N», a = «E»);',
    'print!("{:?} ", Pair { a, b });',
    "let Pair { a, b } = Pair { a: «E», b: «E» };",
    "let Pair { mut a, b: «N» } = Pair { a: «E», b: «E» };",
    "let [«N», ..] = [«E», «E»];",
    "let Some(«N») = Some(«E») else { return };",
    "let item = { let «N» = «E»; move || «N» };",
    "{ «S» }",
    "if let Some(«N») = Some(«E») { «S» } else { «S» }",
    "for «N» in [«E», 2] { «S» }",
    "{ let mut once = Some(«E»); while let Some(«N») = once.take() { «S» } }",
    '«L»: for _ in 0..2 { «S» print!("end "); }',
    '«L»: { «S» print!("end "); }',
]


class Scope(NamedTuple):
    macros: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    in_macro: bool = False


class Writer:
    def __init__(self, draw: st.DrawFn) -> None:
        self.draw = draw
        self.numbers = itertools.count(10)

    def pick(self, choices: list[str] | tuple[str, ...]) -> str:
        return self.draw(st.sampled_from(choices))

    def name(self, scope: Scope) -> str:
        return self.pick(_NAMES + (["$name"] * 3 if scope.in_macro else []))

    def expression(self, scope: Scope, depth: int) -> str:
        shape = self.pick(
            ["name", "number", *(["$value"] if scope.in_macro else []), *(["form"] * 2 if depth > 0 else [])]
        )
        if shape == "form":
            return f"({self.fill(self.pick(_EXPRESSIONS), scope, depth - 1)})"
        if shape == "number":
            return f"{next(self.numbers)}i64"
        return self.name(scope) if shape == "name" else shape

    def fill(self, form: str, scope: Scope, depth: int) -> str:
        pieces = form.replace("»", "«").split("«")
        for index in range(1, len(pieces), 2):
            if pieces[index] == "L":
                pieces[index] = self.pick(_LABELS + (["$label"] if scope.in_macro else []))
                scope = scope._replace(labels=(*scope.labels, pieces[index]))
            elif pieces[index] == "S":
                pieces[index] = self.statements(scope, depth - 1)
            else:
                pieces[index] = (
                    self.name(scope) if pieces[index] == "N" else self.expression(scope, min(depth, 1))
                )
        return "".join(pieces)

    def statement(self, scope: Scope, depth: int) -> str:
        calls = ["call"] * 2 if scope.macros and depth > 0 else []
        shape = self.pick(
            [
                "form",
                "form",
                *calls,
                *(["break"] if scope.labels else []),
                *(["$body"] if scope.in_macro else []),
            ]
        )
        if shape == "call":
            arguments = self.fill(f"«N», «E», {self.pick(_LABELS)}, {{ «S» }}", scope, depth)
            return f"{self.pick(scope.macros)}!({arguments});"
        if shape == "break":
            return self.fill(f"if «E» % 3 != 0 {{ break {self.pick(scope.labels)}; }}", scope, 0)
        if shape == "$body":
            return "$body;"
        return self.fill(
            self.pick([form for form in _STATEMENTS if depth > 0 or "«S»" not in form]), scope, depth
        )

    def statements(self, scope: Scope, depth: int) -> str:
        return " ".join(self.statement(scope, depth) for _ in range(self.draw(st.integers(1, 2))))


@st.composite
def cases(draw: st.DrawFn) -> str:
    writer, scope = Writer(draw), Scope()
    # Every name is bound before any macro is defined, so that whatever is drawn resolves.
    lines = ["let (a, b, a_1, a1) = (1i64, 2i64, 3i64, 4i64);"]
    for number in range(draw(st.integers(1, 3))):
        body = writer.statements(scope._replace(in_macro=True), 2)
        matcher = "$name:ident, $value:expr, $label:lifetime, $body:block"
        lines.append(f"macro_rules! step_{number} {{ ({matcher}) => {{ {body} }}; }}")
        scope = scope._replace(macros=(*scope.macros, f"step_{number}"))
        lines.append(writer.statements(scope, 1))
    call = f"{scope.macros[-1]}!(«N», «E», {writer.pick(_LABELS)}, {{ «S» }});"
    lines.append(
        writer.fill(writer.pick([call, f'«L»: for _ in 0..2 {{ {call} print!("end "); }}']), scope, 2)
    )
    lines.append('println!("{} {} {} {} {}", a, b, a_1, a1, item());')
    return "use crate::support::*;\npub fn run() {\n    " + "\n    ".join(lines) + "\n}"
