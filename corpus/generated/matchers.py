"""Random rules and inputs: the expander picks rustc's rule with rustc's captures, or fails where it fails."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from hypothesis import strategies as st

# Spacing is tested by `spelling.py`, not here.
PRELUDE = 'pub fn show(parts: &[&str]) { println!("{}", parts.join("|").replace(char::is_whitespace, "")) }'

_EXPRESSIONS = [
    "1", "a", "-1", "a + b", "a < b", "f(1, 2)", "|a, b| a", "a as u8", "a.b.0", "a..", "..", "&mut a", "_",
    "{ 1 }", "const { 1 }", "if a { 1 } else { 2 }", "S { a: 1 }", "a::<u8, u8>()", "<a>::b", "a = 1", "a?",
    "'l: loop {}", "return", "break 'l", "[1; 2]", "a | b", "match a {}", "unsafe { a }", "move || 1", "1.0",
]  # fmt: skip
_PATTERNS = [
    "a", "_", "1", "-1", "a | b", "| a", "1..=2", "1..", "&a", "ref mut a", "a @ 1", "S { .. }", "[a, ..]",
]  # fmt: skip
_TYPES = [
    "a", "a::b", "a<b>", "a<b<u8>>", "&'l mut a", "&&a", "[a; 1]", "(a, b)", "fn(a) -> b", "!", "_",
    "*const a", "dyn a + b", "impl a", "<a as b>::a", "for<'l> fn()", "a(b) -> a",
]  # fmt: skip
_SAMPLES = {
    "tt": ["a", "1", "+", "=>", "::", "'l", "(a b)", "[]", "<<=", ",", ";", "_"],
    "ident": ["a", "b", "fn", "r#fn", "self", "_", "dyn"],
    "expr": _EXPRESSIONS,
    "expr_2021": _EXPRESSIONS,
    "ty": _TYPES,
    "pat": _PATTERNS,
    "pat_param": _PATTERNS,
    "literal": ["1", "-1", '"a"', "'a'", "true", "1.5e3", "b'a'", "- 2"],
    "lifetime": ["'l", "'static", "'_"],
    "path": ["a", "a::b", "::a", "a<b>", "a::<b>", "self::a", "a(b) -> a"],
    "block": ["{}", "{ a; b }", "{ let a = 1; }"],
    "stmt": [
        "let a = 1", "let a: u8", "a + 1", "{ a }", "struct S;", "fn f() {}", "if a {}", "let a = b else {}",
    ],
    "item": [
        "struct S;", "fn f() {}", "pub use a::*;", "#[a] enum E {}", "const A: u8 = 1;", "impl a for b {}",
    ],
    "meta": ["a", "a::b", "a(b, 1)", 'a = "b"', "a = 1 + 2", "a[b]", "unsafe(a)"],
    "vis": ["", "pub", "pub(crate)", "pub(in a::b)", "pub(self)"],
}  # fmt: skip
_FOLLOWERS = {
    **{kind: [",", ";", "=>"] for kind in ("expr", "expr_2021", "stmt")},
    **{kind: [",", "=>", "=", "if", "in"] for kind in ("pat", "pat_param")},
    **{kind: [",", ";", "=", ">", ":", "|", "as"] for kind in ("ty", "path")},
    "vis": [",", "a", "struct"],
}
_TOKENS = [
    "a", "b", ",", ";", "1", "+", "=>", "::", "<", ">", "=", "|", "-", "@", "..", "&&", "fn", "'l", '"a"',
]  # fmt: skip


class Fragment(NamedTuple):
    name: str
    kind: str


class Delimited(NamedTuple):
    delimiters: str
    parts: list["Part"]


class Repetition(NamedTuple):
    parts: list["Part"]
    separator: str
    operator: str


Part = str | Fragment | Delimited | Repetition


def _parts(draw: st.DrawFn, names: Iterator[int], depth: int, least: int = 0) -> list[Part]:
    parts: list[Part] = []
    shapes = ["fragment", "fragment", "token", *(["repetition", "repetition", "group"] if depth else [])]
    for _ in range(draw(st.integers(least, 3))):
        shape = draw(st.sampled_from(shapes))
        if shape == "token":
            parts.append(draw(st.sampled_from(_TOKENS)))
        elif shape == "group":
            parts.append(Delimited(draw(st.sampled_from(["()", "[]", "{}"])), _parts(draw, names, depth - 1)))
        elif shape == "repetition":
            body = _parts(draw, names, depth - 1, least=1)
            if all(map(_may_be_empty, body)):  # on some of these rustc never ends
                body.insert(0, draw(st.sampled_from(_TOKENS)))
            operator = draw(st.sampled_from("*+?"))
            separator = "" if operator == "?" else draw(st.sampled_from(["", ",", ",", ";", "=>", "a"]))
            parts.append(Repetition(body, separator, operator))
        else:
            kind = draw(st.sampled_from(list(_SAMPLES)))
            parts.append(Fragment(f"v{next(names)}", kind))
            if kind in _FOLLOWERS and draw(st.sampled_from([True] * 7 + [False])):
                parts.append(draw(st.sampled_from(_FOLLOWERS[kind])))
    return parts


def _may_be_empty(part: Part) -> bool:
    return isinstance(part, Repetition) or (isinstance(part, Fragment) and part.kind == "vis")


def _spelled(parts: list[Part], forwarding: bool = False) -> str:
    """As a matcher, or as the transcriber that writes the input again, with its fragments now opaque."""

    def spell(part: Part) -> str:
        if isinstance(part, str):
            return part
        if isinstance(part, Fragment):
            return f"${part.name}" if forwarding else f"${part.name}:{part.kind}"
        inner = _spelled(part.parts, forwarding)
        if isinstance(part, Delimited):
            return inner.join(part.delimiters)
        # A transcriber cannot repeat what has no variable.
        return "" if forwarding and not _captures(part) else f"$({inner}){part.separator} {part.operator}"

    return " ".join(map(spell, parts))


def _captures(part: Part) -> str:
    """The part of a transcriber that shows what `part` captured."""
    if isinstance(part, str):
        return ""
    if isinstance(part, Fragment):
        return f"stringify!(${part.name}), "
    inner = "".join(map(_captures, part.parts))
    return f'$("<", {inner}">", )* ' if inner and isinstance(part, Repetition) else inner


def _input(draw: st.DrawFn, parts: list[Part]) -> list[str]:
    pieces: list[str] = []
    for part in parts:
        if isinstance(part, str):
            pieces.append(part)
        elif isinstance(part, Fragment):
            pieces.append(draw(st.sampled_from(_SAMPLES[part.kind])))
        elif isinstance(part, Delimited):
            pieces.append(" ".join(_input(draw, part.parts)).join(part.delimiters))
        else:
            for turn in range(
                draw(st.sampled_from({"*": [2, 0, 1, 3], "+": [2, 1], "?": [1, 0]}[part.operator]))
            ):
                pieces += ([part.separator] if turn > 0 else []) + _input(draw, part.parts)
    return pieces


def _with_other_kinds(draw: st.DrawFn, part: Part) -> Part:
    """A near miss: the same shape, so that the fragments decide between the rules."""
    if isinstance(part, str):
        return part
    if isinstance(part, Fragment):
        others = [
            kind
            for kind in _SAMPLES
            if kind != "vis" and _FOLLOWERS.get(kind) in (None, _FOLLOWERS.get(part.kind))
        ]
        return part._replace(kind=draw(st.sampled_from(others))) if draw(st.booleans()) else part
    return part._replace(parts=[_with_other_kinds(draw, inner) for inner in part.parts])


@st.composite
def cases(draw: st.DrawFn) -> str:
    names = itertools.count()
    intended = _parts(draw, names, depth=2, least=1)
    rules = [intended]
    for _ in range(draw(st.integers(0, 2))):
        near = draw(st.booleans())
        rules.insert(
            0, [_with_other_kinds(draw, part) for part in intended] if near else _parts(draw, names, 1)
        )
    if draw(st.booleans()):
        rules.append([Repetition([Fragment("rest", "tt")], "", "*")])

    pieces = _input(draw, intended)
    forward = draw(st.sampled_from([False, False, True]))
    if not forward and draw(st.sampled_from([False, False, True])):
        position = draw(st.integers(0, len(pieces)))
        pieces[position : position + draw(st.integers(0, 1))] = draw(
            st.lists(st.sampled_from(_TOKENS), max_size=1)
        )

    lines = ["macro_rules! pick {"]
    for number, rule in enumerate(rules):
        shown = "".join(map(_captures, rule))
        lines.append(f'    ({_spelled(rule)}) => {{ crate::show(&["rule {number}", {shown}]) }};')
    lines.append("}")
    if forward:
        matcher, again = _spelled(intended), _spelled(intended, forwarding=True)
        lines.append(f"macro_rules! forward {{ ({matcher}) => {{ pick!({again}) }}; }}")
    lines.append(f"pub fn run() {{ {'forward' if forward else 'pick'}!({' '.join(pieces)}); }}")
    return "\n".join(lines)
