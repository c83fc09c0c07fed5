"""Run the expander as a user does, and read its output without trusting what it says about it."""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from corpus.tools import CHECKOUT, run
from grammar import lex
from grammar.errors import CbhError
from grammar.tokens import IDENT, Group, Token
from plugin.runner.process import ending

FAILURES = ("unresolved", "no-match", "invalid", "unnameable", "limit", "unknown-cfg")
_RULE_THAT_NO_CALL_MATCHES = "(@emptied by the judge) => {}"


class Expansion(NamedTuple):
    ok: bool
    text: str
    calls: list[dict[str, Any]]
    counts: dict[str, int]
    kept_macros: list[str]
    diagnostics: list[dict[str, Any]]

    def messages(self) -> list[str]:
        return [
            f"{each['file']}:{each['line']}:{each['column']}: {each['level']}: {each['message']}"
            for each in self.diagnostics
        ]


def expand(arguments: Sequence[str | Path], cwd: Path, env: dict[str, str] | None = None) -> Expansion:
    # -P: a crate's own folders must not shadow our packages.
    command = [sys.executable, "-P", "-m", "expander", "--json", *arguments]
    finished = run(command, cwd, {"PYTHONPATH": str(CHECKOUT), **(env or {})}, timeout=300)
    try:
        fields = json.loads(finished.stdout)
        expansion = Expansion(*(fields[name] for name in Expansion._fields))
    except (ValueError, KeyError):
        said = (finished.stdout[:1000] + finished.stderr[-3000:]).strip()
        raise CbhError(f"the expander {ending(finished.exit_code, finished.stopped)}: {said}") from None
    if expansion.ok != finished.ok:
        raise CbhError(f"the expander says ok={expansion.ok} and exits with {finished.exit_code}")
    return expansion


class Source:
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
            if len(before) >= 2 and before[-1] == "!" and tokens[index - 2].kind == IDENT:
                self.calls[before[-2]] += 1
                if before[-2] == "stringify":
                    continue
            yield group.tokens

    def needed_by(self, names: Iterable[str]) -> set[str]:
        """Those of `names` that are defined here, and every definition that theirs mention."""
        defined = {name for name, _ in self.definitions}
        needed: set[str] = set()
        found = defined.intersection(names)
        while found:
            needed |= found
            mentioned = {word for name, body in self.definitions if name in found for word in _words(body)}
            found = (mentioned & defined) - needed
        return needed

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
