"""The edits that put the macro's output in the place of calls that a person wrote.

Such a call may stand in another macro's input. That macro is then expanded too, so that hygiene and
parentheses see the call where it ends up, but only the call's own text is changed.
"""

from __future__ import annotations

import re
from typing import Final, NamedTuple

from expander.inline.comments import CommentingPrinter, is_right_after
from expander.inline.grouping import ungroup
from expander.inline.texts import Spot, TextEdit, deletion, is_in_file, real_path, spot_of
from expander.inline.walkers import Replacer
from expander.nameres.calls import is_written
from grammar import syntax
from grammar.kinds import Kind, Position
from grammar.lexer import fuses
from grammar.printer.layout import RIGID_NEWLINE
from grammar.printer.parentheses import punctuate
from grammar.source import Source
from grammar.tree import Body, MacroCall, Node, first_token, last_token

_AMONG_ITEMS: Final = (Position.ITEMS, Position.MEMBERS)
# Code on the very next line. An item of several lines gets an empty line before that.
_ANOTHER_LINE: Final = re.compile(r"\r?\n[ \t]*[\w#/]")


class CallEdits(NamedTuple):
    call: Spot | None  # None for what goes with one, such as a renamed variable of the caller's
    edits: list[TextEdit]


def is_spelled_out(call: MacroCall) -> bool:
    """Not one that a macro has put together from a name and arguments that it was given apart."""
    bang = syntax.bang(call)
    return (
        is_written(call)
        and is_in_file(first_token(call))
        and is_right_after(call.name(), bang)
        and is_right_after(bang, call.arguments)
    )


def changes_in(body: Body, walker: Replacer) -> list[CallEdits]:
    """The edits for the calls that the walker has replaced in a file."""
    walker.hand_down(list(walker.replaced.values()))
    ungroup(body, walker, Kind.ITEMS, False, False)
    punctuate(body, walker.edits)
    harvest = _Harvest(walker)
    harvest.visit(body, False)
    return harvest.changes


class _Harvest:
    def __init__(self, walker: Replacer) -> None:
        self.walker = walker
        self.printer = CommentingPrinter(walker.unit.crate.edition, walker.edits, walker.replaced)
        self.changes: list[CallEdits] = []
        self.last_stop = 0

    def visit(self, node: Node, is_fragment: bool) -> None:
        edits = self.walker.edits
        replacement = edits.replacement(node)
        if replacement is None:
            if node.kind is Kind.CAST and edits.current(node) in edits.parenthesized and not is_fragment:
                self._enclose(node)
            for child in [] if node in self.walker.passed else edits.current(node).children():
                self.visit(child, node.kind is Kind.INSERTED)
        elif isinstance(node, MacroCall):
            if node in self.walker.replaced:
                self._call(node, is_fragment)
            else:
                self.visit(replacement, False)
        elif node.kind is not Kind.MACRO_RULES and is_in_file(first_token(node)):
            start, stop = first_token(node).pos, last_token(node).end
            if node.kind is not Kind.ATTRIBUTE or is_in_file(last_token(node)):
                self.changes.append(CallEdits(None, self._edits(node, start, stop, False)))

    def _enclose(self, cast: Node) -> None:
        """`(a as m!()) < b`, where a type would go on with the `<`."""
        first, last = first_token(cast), last_token(cast)
        if syntax.cast_type(cast) in self.walker.replaced and is_in_file(first):
            file = spot_of(first).file
            marks = [TextEdit(file, first.pos, first.pos, "("), TextEdit(file, last.end, last.end, ")")]
            self.changes.append(CallEdits(None, marks))

    def _call(self, call: MacroCall, is_fragment: bool) -> None:
        edits = self.walker.edits
        if is_fragment:  # the macro that captures it keeps it together
            edits.parenthesized.discard(edits.resolved(call))
        last = last_token(call)
        lacks_end = last is not call.arguments and not is_right_after(call.arguments, last)
        stop = call.arguments.end if lacks_end else last.end
        found = self._edits(call, first_token(call).pos, stop, lacks_end)
        self.changes.append(CallEdits(spot_of(call.name()), found))

    def _edits(self, node: Node, start: int, stop: int, lacks_end: bool) -> list[TextEdit]:
        """With `lacks_end`, the `;` after the node is not in this text."""
        source = first_token(node).origin.source
        line_start, indent = source.line_start(start), source.indent_at(start)
        is_free = can_comment_above(source, start) and not line_start < self.last_stop <= start
        above: list[str] = []
        self.printer.above = above
        text = self.printer.replacement(node, indent, min(start - line_start, max(60, len(indent))))
        if isinstance(node, MacroCall) and node.position in _AMONG_ITEMS and "\n" in text:
            text += "\n" * bool(_ANOTHER_LINE.match(source.text, stop))
        if "\n" in source.text[start:stop]:
            self.last_stop = stop
        return text_edits(text.removesuffix(";") if lacks_end else text, above, is_free, source, start, stop)


def can_comment_above(source: Source, offset: int) -> bool:
    """Not if the line begins inside a string or a comment."""
    line_start = source.line_start(offset)
    is_in_literal = any(begin < line_start < end for begin, end in source.rigid)
    return not is_in_literal and "*/" not in source.text[line_start:offset]


def text_edits(
    text: str, above: list[str], is_free: bool, source: Source, start: int, stop: int
) -> list[TextEdit]:
    """The comments go above the line if that `is_free`, or else before the text, whose edit comes last."""
    file, newline, indent = real_path(source.path), source.newline(), source.indent_at(start)
    lines = [line for comment in above for line in comment.split("\n")]
    if not is_free:
        text, lines = "".join([f"{line}\n{indent}" for line in lines]) + text, []
    text = text.replace("\n", newline).replace(RIGID_NEWLINE, newline)
    before, after = source.text[max(start - 2, 0) : start], source.text[stop : stop + 2]
    spaced = " " * fuses(before, text) + text + " " * fuses(text[-2:], after)
    own = TextEdit(file, start, stop, spaced) if text else deletion(source, start, stop)
    line_start, comments = source.line_start(start), "".join([indent + line + newline for line in lines])
    return [TextEdit(file, line_start, line_start, comments), own] if comments else [own]
