"""The attributes and comments that apply to a place, and whether they allow a finding there.

They are read from tokens, since a place in a rule's body has no syntax tree. A statement, an item and a rule
all start after a `;` or a pair of braces, and that is enough to tell what stands in front of them.
"""

from __future__ import annotations

import re
from typing import Final

from expander.lint.findings import COMPILER_LINTS, Finding
from expander.nameres.configured_attributes import Meta
from grammar.cfg import CERTAIN
from grammar.tokens import DocComment, Group, Token, split_at

_ALLOWED: Final = r"//[ \t]*cbh:[ \t]*allow\(([^)\n]*)\)"
_ON_ITS_OWN_LINE: Final = re.compile(r"(?m)^[ \t]*" + _ALLOWED)
_AFTER_CODE: Final = re.compile(_ALLOWED)


class Preamble:
    """`metas` are the attributes, outermost first, with every `cfg_attr` taken to hold."""

    def __init__(self) -> None:
        self.metas: list[Meta] = []
        self.allowed: list[str] = []  # the lists in `// cbh: allow(…)`

    def add_place(self, file: Group, position: int) -> None:
        group: Group | None = file
        while group is not None:
            group = self._add_level(group, position)
        source = file.origin.source
        self.allowed += _AFTER_CODE.findall(source.line_at(position))
        if source.line_start(position):
            self.allowed += _ON_ITS_OWN_LINE.findall(source.line_at(source.line_start(position) - 1))

    def _add_level(self, group: Group, position: int) -> Group | None:
        """Gives the group at this level that holds the position, if one does."""
        tokens, text = group.tokens, group.origin.source.text
        stop = next((index for index, token in enumerate(tokens) if token.end > position), len(tokens) - 1)
        if stop < 0:
            return None
        start = element_start(tokens, stop)
        for index in range(2, len(tokens)):
            if tokens[index].text == "[" and tokens[index - 1].text == "!" and tokens[index - 2].text == "#":
                self.metas += metas_in(tokens[index])
        end = tokens[start - 1].end if start else max(group.pos, 0)
        for index in range(start, stop + 1):
            token = tokens[index]
            if index and token.text == "[" and tokens[index - 1].text == "#":
                self.metas += metas_in(token)
            self.allowed += _ON_ITS_OWN_LINE.findall(text, end, token.pos)
            end = token.end
        inner = tokens[stop]
        return inner if isinstance(inner, Group) and inner.pos < position else None

    def allows(self, finding: Finding) -> bool:
        code = finding.code
        if any(code.value in listed.replace("_", "-").replace(",", " ").split() for listed in self.allowed):
            return True
        for meta in reversed(self.metas):
            if meta.name in ("allow", "expect", "warn", "deny", "forbid"):
                lints = ["".join([token.text for token in each]) for each in split_at(meta.arguments, ",")]
                if any(lint in lints for lint in (*COMPILER_LINTS.get(code, ()), finding.also_allowed_by)):
                    return meta.name in ("allow", "expect")
        return False

    def is_for_tests(self) -> bool:
        return any(
            meta.name == "test" or (meta.name == "cfg" and meta.words() == ["test"]) for meta in self.metas
        )


def element_start(tokens: list[Token], index: int) -> int:
    """Where the statement, item or rule that has the token at an index starts."""
    while index and tokens[index - 1].text not in (";", "{"):
        index -= 1
    return index


def metas_in(brackets: Token) -> list[Meta]:
    if not isinstance(brackets, Group) or isinstance(brackets, DocComment):
        return []
    return _metas(brackets.tokens)


def _metas(tokens: list[Token]) -> list[Meta]:
    meta = Meta(tokens, CERTAIN)
    if meta.name != "cfg_attr":
        return [meta]
    return [inner for piece in split_at(meta.arguments, ",")[1:] for inner in _metas(piece)]
