"""The edits that put the macro's output in the place of calls that a person wrote.

Such a call may stand in another macro's input. That macro is then expanded too, so that hygiene and
parentheses see the call where it ends up, but only the call's own text is changed.
"""

from __future__ import annotations

from typing import NamedTuple

from expander.inline.comments import CommentingPrinter, is_right_after
from expander.inline.texts import Spot, TextEdit, deletion, is_in_file, real_path, spot_of
from expander.inline.walkers import Replacer
from expander.nameres.calls import is_written
from grammar import syntax
from grammar.kinds import Kind
from grammar.lexer import fuses
from grammar.printer.layout import RIGID_NEWLINE
from grammar.printer.parentheses import punctuate
from grammar.source import Source
from grammar.tree import Body, MacroCall, Node, first_token, last_token


class Change(NamedTuple):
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


def changes_in(body: Body, walker: Replacer) -> list[Change]:
    """After the walk of a file."""
    walker.hand_down(list(walker.replaced.values()))
    punctuate(body, walker.edits)
    harvest = _Harvest(walker)
    harvest.visit(body, False)
    return harvest.changes


class _Harvest:
    def __init__(self, walker: Replacer) -> None:
        self.walker = walker
        self.printer = CommentingPrinter(walker.unit.crate.edition, walker.edits, walker.replaced)
        self.changes: list[Change] = []
        self.last_stop = 0

    def visit(self, node: Node, is_fragment: bool) -> None:
        edits = self.walker.edits
        replacement = edits.replacement(node)
        if replacement is None:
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
                self.changes.append(Change(None, self._edits(node, start, stop, False)))

    def _call(self, call: MacroCall, is_fragment: bool) -> None:
        edits = self.walker.edits
        if is_fragment:  # the macro that captures it keeps it together
            edits.parenthesized.discard(edits.resolved(call))
        last = last_token(call)
        lacks_end = last is not call.arguments and not is_right_after(call.arguments, last)
        stop = call.arguments.end if lacks_end else last.end
        found = self._edits(call, first_token(call).pos, stop, lacks_end)
        self.changes.append(Change(spot_of(call.name()), found))

    def _edits(self, node: Node, start: int, stop: int, lacks_end: bool) -> list[TextEdit]:
        source = first_token(node).origin.source
        has_own_line = not self.last_stop > source.line_start(start) or self.last_stop > start
        found = text_edits(self.printer, node, source, start, stop, has_own_line, lacks_end)
        if "\n" in source.text[start:stop]:
            self.last_stop = stop
        return found


def text_edits(
    printer: CommentingPrinter,
    node: Node,
    source: Source,
    start: int,
    stop: int,
    has_own_line: bool = True,
    lacks_end: bool = False,
) -> list[TextEdit]:
    """With `lacks_end`, the `;` after the node is not in this text. The last edit is the node's own."""
    line_start, file, newline = source.line_start(start), real_path(source.path), source.newline()
    before, indent = source.text[line_start:start], source.indent_at(start)
    is_in_literal = any(begin < line_start < end for begin, end in source.rigid)
    above: list[str] = []
    printer.above = above if has_own_line and not is_in_literal and "*/" not in before else None
    text = printer.replacement(node, indent, min(len(before), max(60, len(indent))))
    text = text.removesuffix(";") if lacks_end else text
    if not text and not above:
        return [deletion(source, start, stop)]
    text = text.rstrip().replace("\n", newline).replace(RIGID_NEWLINE, newline)
    text = " " * fuses(before[-2:], text) + text + " " * fuses(text[-2:], source.text[stop : stop + 2])
    if "//" in text[text.rfind("\n") + 1 :] and not printer.edits.resolved(node).parts:
        text += newline + indent if source.line_at(stop)[stop - source.line_start(stop) :].strip() else ""
    lines = "".join([indent + line + newline for comment in above for line in comment.split("\n")])
    own = TextEdit(file, start, stop, text)
    return [TextEdit(file, line_start, line_start, lines), own] if lines else [own]
