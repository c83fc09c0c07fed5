"""Finds the blocks inside functions and values that may hold an impl, and opens no others."""

import re
from contextlib import suppress
from typing import Final

from expander.nameres import calls, names
from expander.nameres.modules import MACROS, Definition, DefKind, Site, Unit
from expander.std_names import is_std_macro
from grammar.kinds import Kind, Position
from grammar.lexer import WrittenGroup, spelling
from grammar.parser.cursor import ParseError
from grammar.parser.entry import parse
from grammar.tokens import IDENT, Fragment, Group, Token, made
from grammar.tree import Body, MacroCall, Node, tokens_of
from resolver.api.indexing import skimming
from resolver.api.indexing.generated_items import other_crates_shown

# Where a statement may start; so not `-> impl Trait`, nor `x: impl Trait`.
_IMPL: Final = re.compile(r"(?:[;{}\]\n]|\$ ?\()[ \t]*+(?:unsafe\s+)?impl\b")
_CALLED: Final = re.compile(r"(?<![\w$])((?:\$?\w+\s*::\s*|(?!))*+\w+)\s*!\s*[({\[]")
_OF_STD: Final = Definition(DefKind.STD, "std", None)


class Bodies:
    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._macros_seen = 0
        self._makers: set[str] = set()  # the crate's macros that may write an impl
        self._verdicts: dict[Definition, bool] = {}  # the same, of any crate's

    def _learn_makers(self) -> None:
        for definition in self._unit.macros[self._macros_seen :]:
            if self._has_impl(_rules(definition)):
                self._makers.add(definition.name)
        self._macros_seen = len(self._unit.macros)

    def _has_impl(self, text: str) -> bool:
        if "impl" in text and _IMPL.search(text):
            return True
        return "!" in text and any(f"{name}!" in text for name in self._makers)

    def may_hold_an_impl(self, token: Token, site: Site) -> bool:
        if self._macros_seen < len(self._unit.macros):
            self._learn_makers()
        if isinstance(token, WrittenGroup):
            text = token.written()
            if self._has_impl(text):
                return True
            if "!" not in text or not skimming.may_give_a_macro_a_type(text):
                return False
        if isinstance(token, (Group, Fragment)):
            return self._may_have_an_impl(token.tokens, site)
        return token.text == "impl" or token.text in self._makers

    def _may_have_an_impl(self, tokens: list[Token], site: Site) -> bool:
        for index, token in enumerate(tokens):
            if self.may_hold_an_impl(token, site):
                return True
            is_call = index > 1 and tokens[index - 1].text == "!" and isinstance(token, Group)
            if is_call and self._may_be_written(_path_before(tokens, index - 1), token, site):
                return True
        return False

    def _may_be_written(self, path: list[Token], arguments: Token, site: Site) -> bool:
        """Whether the call may write an impl. The cheap tests come first: finding a macro reads its crate."""
        if not path or is_std_macro(path[-1].text) or not skimming.may_name_a_type(spelling([arguments])):
            return False
        with other_crates_shown(self._unit.session):
            return self._writes_an_impl(_macros(path, site))

    def _writes_an_impl(self, macros: list[Definition]) -> bool:
        """Whether these macros, or any that they call, may write an impl. An unknown or proc macro may."""
        waiting = [macro for macro in macros if self._verdicts.get(macro) is not False]
        verdict = not macros
        for macro in waiting:
            if macro.kind is not DefKind.STD and not verdict:
                text = skimming.without_comments(_rules(macro))
                called = [_called_by(macro, path) for path in dict.fromkeys(_CALLED.findall(text))]
                verdict = macro.macro is None or _IMPL.search(text) is not None or not all(called)
                verdict = verdict or self._verdicts.get(macro, False)
                waiting += [one for found in called for one in found if one not in waiting]
        self._verdicts.update(dict.fromkeys(macros if verdict else waiting, verdict))
        return verdict

    def blocks(self, node: Node, site: Site) -> list[tuple[Body, Site]]:
        """The outermost ones in a function, a value or a statement, and in what its expressions call."""
        if isinstance(node, Body):
            return (
                [(node, site)] if node.kind is Kind.BLOCK and self.may_hold_an_impl(node.group, site) else []
            )
        if node.kind is Kind.SKIPPED:  # a value that was not parsed
            tokens = tokens_of(node)
            with suppress(ParseError):
                if self._may_have_an_impl(tokens, site):
                    return self.blocks(parse("expr", tokens, tokens[-1]), site)
            return []
        if isinstance(node, MacroCall):
            return self._blocks_made_by(node, site)
        return [block for child in node.children() for block in self.blocks(child, site)]

    def _blocks_made_by(self, call: MacroCall, site: Site) -> list[tuple[Body, Site]]:
        """Proc macros that make expressions, such as queries and templates, are not run for a look-up."""
        if call.position is not Position.EXPRESSION or not self._may_have_an_impl(tokens_of(call), site):
            return []
        with other_crates_shown(self._unit.session):
            if not any(macro.macro is not None for macro in _macros(calls.call_path(call), site)):
                return []
            outcome = calls.expand_call(call, site)
        return [] if outcome.result is None else self.blocks(outcome.result, outcome.site)


def _rules(macro: Definition) -> str:
    parts = macro.entry.node.parts if macro.entry is not None and macro.macro is not None else []
    return spelling([part for part in parts if isinstance(part, Group)])


def _path_before(tokens: list[Token], end: int) -> list[Token]:
    """Empty if the `!` there is an operator."""
    path: list[Token] = []
    while end > 0 and (tokens[end - 1].kind == IDENT or tokens[end - 1].text == "$crate"):
        path.insert(0, tokens[end - 1])
        if end < 2 or tokens[end - 2].text != "::":
            break
        end -= 2
    return [] if path and path[-1].text in skimming.KEYWORDS else path


def _macros(path: list[Token], site: Site) -> list[Definition]:
    found = names.resolve(path, site, MACROS, names.WRITTEN) or names.resolve(path, site, MACROS)
    return [named.definition for named in found]


def _called_by(macro: Definition, spelled: str) -> list[Definition]:
    """A plain name means what it does where the macro is called, which is mostly one of the same crate."""
    assert macro.entry is not None and macro.home is not None
    path = ["crate" if word == "$crate" else word for word in "".join(spelled.split()).split("::")]
    if is_std_macro(path[-1]) or path[-1] in skimming.KEYWORDS:
        return [_OF_STD]
    site = macro.entry.site
    found = _macros([made(word) for word in path], site) or _macros([made("crate"), made(path[-1])], site)
    return found or [other for other in macro.home.macros if other.name == path[-1]]
