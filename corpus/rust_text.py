"""What the judges read from Rust text and from rustc's errors. None of it relies on the expander."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from grammar.lexer import lex
from grammar.tokens import IDENT, Group, Token

STD_MACROS = frozenset(
    """
    addr_of addr_of_mut asm assert assert_eq assert_ne cfg cfg_select column compile_error concat dbg
    debug_assert debug_assert_eq debug_assert_ne env eprint eprintln file format format_args global_asm
    include include_bytes include_str is_x86_feature_detected line matches module_path offset_of option_env
    panic pin print println ready stringify thread_local todo try unimplemented unreachable vec write writeln
    """.split()  # noqa: SIM905
)
_RULE_THAT_NO_CALL_MATCHES = "(@emptied by the judge) => {}"


def is_std_macro(path: str) -> bool:
    first, *rest = path.removeprefix("::").split("::")
    return (bool(rest) and first in ("std", "core", "alloc", "std_detect")) or last_segment(
        path
    ) in STD_MACROS


def last_segment(path: str) -> str:
    return path.rpartition("::")[2].removeprefix("r#")


def errors_by_line(diagnostics: str, file: str) -> dict[int, str]:
    """rustc's JSON errors, by the line of `file` that they come from, through any macro calls."""
    errors: dict[int, str] = {}
    for line in diagnostics.split("\n"):
        message = json.loads(line) if line.startswith("{") else {}
        for span in message["spans"] if message.get("level") == "error" else ():
            primary = span["is_primary"]
            while span["expansion"]:
                span = span["expansion"]["span"]
            if primary and span["file_name"] == file:
                errors.setdefault(span["line_start"], message["rendered"])
    return errors


class MacrosInText:
    """The macro definitions and calls that stand in a text, found from its tokens alone."""

    def __init__(self, text: str, edition: int) -> None:
        self.text = text
        self.definitions: list[tuple[str, Group]] = []
        self.calls: Counter[str] = Counter()
        pending: list[Sequence[Token]] = [lex(text, edition=edition)]
        while pending:
            pending += self._scan(pending.pop())
        self.definitions.sort(key=lambda definition: definition[1].pos)

    def _scan(self, tokens: Sequence[Token]) -> Iterator[Sequence[Token]]:
        for index, group in enumerate(tokens):
            if not isinstance(group, Group):
                continue
            before = [_name(token) for token in tokens[max(0, index - 3) : index]]
            if before[:2] == ["macro_rules", "!"] and len(before) == 3:
                self.definitions.append((before[2], group))
                continue
            if len(before) >= 2 and before[-1] == "!" and _can_name_a_macro(tokens[index - 2]):
                self.calls[before[-2]] += 1
                if before[-2] == "stringify":
                    continue
            yield group.tokens

    def calls_outside_std(self) -> set[str]:
        return {name for name in self.calls if not is_std_macro(name)}

    def needed_by(self, names: Iterable[str]) -> set[str]:
        """Those of `names` that are defined here, and every definition that theirs mention."""
        return _reached(self.definitions, names)

    def emptied(self, keep: Iterable[str] = ()) -> str:
        """The text with no other definition usable. Line numbers stay."""
        kept = {name.removeprefix("r#") for name in keep}
        pieces, position = [], 0
        for name, body in self.definitions:
            if name not in kept:
                lines = "\n" * self.text.count("\n", body.pos, body.end)
                pieces += [self.text[position : body.pos + 1], _RULE_THAT_NO_CALL_MATCHES, lines]
                position = body.end - 1
        return "".join(pieces) + self.text[position:]


def lines_of(text: str, group: Group) -> range:
    first = text.count("\n", 0, group.pos) + 1
    return range(first, first + text.count("\n", group.pos, group.end) + 1)


def _reached(bodies: list[tuple[str, Group]], names: Iterable[str]) -> set[str]:
    defined = {name for name, _ in bodies}
    reached: set[str] = set()
    found = defined.intersection(names)
    while found:
        reached |= found
        mentioned = {word for name, body in bodies if name in found for word in _words(body)}
        found = (mentioned & defined) - reached
    return reached


def _can_name_a_macro(token: Token) -> bool:
    return token.kind == IDENT and token.text not in ("break", "if", "in", "match", "mut", "return", "while")


def _name(token: Token) -> str:
    return token.text.removeprefix("r#") if token.kind == IDENT else token.text


def _words(group: Group) -> Iterator[str]:
    pending = list(group.tokens)
    while pending:
        token = pending.pop()
        if isinstance(token, Group):
            pending += token.tokens
        elif token.kind == IDENT:
            yield _name(token)
