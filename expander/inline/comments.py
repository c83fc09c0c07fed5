"""Prints a replacement with the comments of the macro's rules and of the call's arguments.

Comments are no tokens, so they are found again between the offsets of tokens, and each is tied to a token
next to it. In

    ($e:expr) => { match $e {
        // the hot path
        Some(v) => v,

that is `Some`. The tree is then printed as usual, its tokens are paired with those of the text, and the
comment goes above the line that `Some` has landed on.
"""

from __future__ import annotations

from bisect import bisect_left
from typing import NamedTuple

from expander.expand.journal import Record
from expander.inline.comment_layout import CommentLayout, Leaf, Placed, Side, paired
from expander.rules.dollar_syntax import Element, Nested, Repetition, Variable, elements
from expander.rules.macros import macro_of, matched_rule
from grammar import syntax
from grammar.edits import Edits
from grammar.kinds import Kind
from grammar.lexer import WrittenGroup, comment_end, lex
from grammar.printer.formatting import Printer
from grammar.printer.layout import Box, Doc
from grammar.source import Source
from grammar.tokens import CLOSERS, DocComment, Fragment, Group, Token
from grammar.tree import Body, Delimited, MacroCall, Node, first_token, last_token


class _Comment(NamedTuple):
    text: str  # empty for an empty line
    offset: int
    previous: int  # the offset of the token before it
    following: int
    side: Side


class _Region:
    """The text of a call, or the body of the rule that one step took."""

    def __init__(self, source: Source, tokens: list[Token], first_leaf: int, is_rule: bool) -> None:
        self.source = source
        self.tokens = tokens
        self.start = tokens[0].pos
        self.stop = tokens[-1].end
        self.first_leaf = first_leaf
        self.is_rule = is_rule
        self.leaves: dict[int, list[int]] = {}  # by their offset


class CommentingPrinter(Printer):
    def __init__(self, edition: int, edits: Edits, replaced: dict[Node, Record]) -> None:
        super().__init__(edition, edits)
        self.replaced = replaced
        self.tall: set[Node] = set()  # each gets a line of its own
        self.above: list[str] | None = None  # collects what belongs above the line that the text starts in

    def doc(self, node: Node) -> Doc:
        doc = super().doc(node)
        return Box([doc], None, False) if node in self.tall else doc

    def replacement(self, node: Node, indent: str, column: int) -> str:
        above, self.above = self.above, None  # not for the calls in a block that is copied
        survey = _Survey(self)
        survey.node(node, None)
        placed = [each for region in survey.regions for each in _placed(region, survey)]
        leaves = survey.leaves
        for each in placed:
            if each.text and each.side in (Side.ABOVE, Side.LINE_END) and 0 < each.leaf < len(leaves):
                is_separator = leaves[each.leaf].text in (",", ";", "}", ")", "]")
                element = leaves[each.leaf - is_separator].element
                self.tall.update([] if element is None else [element])
        text = super().replacement(node, indent, column)
        if not placed:
            return text
        printed: list[Leaf] = []
        for token in lex(text, self.edition):
            _add_leaves(token, None, printed)
        end = last_token(node)
        source = end.origin.source
        ends_line = not source.line_at(end.end)[end.end - source.line_start(end.end) :].strip()
        layout = CommentLayout(text, indent, ends_line, above)
        pairs = paired(leaves, printed)
        for each in placed:
            layout.add(each, printed[pairs[min(each.leaf, len(pairs) - 1)]] if pairs and printed else None)
        return layout.finished()


class _Survey:
    """The tokens of a replacement in the order of printing, and where they come from."""

    def __init__(self, printer: CommentingPrinter) -> None:
        self.printer = printer
        self.leaves: list[Leaf] = []
        self.regions: list[_Region] = []
        self.open: list[_Region] = []
        self.copied: list[Group] = []  # these keep their comments by themselves
        self.is_copying = False

    def node(self, node: Node, element: Node | None) -> None:
        edits, depth = self.printer.edits, len(self.open)
        while node in edits.table or node.kind is Kind.INSERTED:
            if node in self.printer.replaced and not self.is_copying:
                self._enter(self.printer.replaced[node])
            node = edits.table.get(node) or syntax.inner(node)
        was_copying = self.is_copying
        group = node.group if isinstance(node, Delimited) else None
        if isinstance(group, WrittenGroup) and (isinstance(node, Body) or node.kind is Kind.TOKENS):
            self.copied.append(group)
            self.is_copying = True
        if isinstance(node, Body) and not node.is_open:
            self._token(node.group, element)
        else:
            self._add([] if group is None else [_opener(group, element)])
            for part in node.parts:
                if isinstance(part, Node):
                    self.node(part, element if group is None else part)
                else:
                    self._token(part, element)
            self._add([] if group is None else [_closer(group, element)])
        self.is_copying = was_copying
        del self.open[depth:]

    def _enter(self, record: Record) -> None:
        step = record.outcome.step if record.outcome is not None else None
        if step is None:
            return
        entered: list[_Region] = []
        if not self.regions:
            tokens = _written_tokens(record.call)
            entered.append(_Region(tokens[0].origin.source, tokens, 0, False))
        rule = matched_rule(step)
        if isinstance(rule.body, WrittenGroup):
            macro = macro_of(step)
            lead = macro.rules()[rule.number - 1].body if rule.number else macro.token
            tokens = [Token(0, " ", lead.end - 1, lead.origin, 0), rule.body]
            entered.append(_Region(rule.body.origin.source, tokens, len(self.leaves), True))
        self.regions += entered
        self.open += entered

    def _token(self, token: Token, element: Node | None) -> None:
        if isinstance(token, WrittenGroup):
            self.copied.append(token)
        leaves: list[Leaf] = []
        _add_leaves(token, element, leaves)
        self._add(leaves)

    def _add(self, leaves: list[Leaf]) -> None:
        for leaf in leaves:
            for region in reversed(self.open):
                start = region.tokens[-1].pos if region.is_rule else region.start
                if leaf.source is region.source and start <= leaf.start < region.stop:
                    region.leaves.setdefault(leaf.start, []).append(len(self.leaves))
                    break
            self.leaves.append(leaf)


def _written_tokens(call: MacroCall) -> list[Token]:
    first, last = first_token(call), last_token(call)
    has_own_end = last is not call.arguments and is_right_after(call.arguments, last)
    return [first, call.arguments, last] if has_own_end else [first, call.arguments]


def is_right_after(first: Token, second: Token) -> bool:
    source = first.origin.source
    if second.origin.source is not source or second.pos < first.end:
        return False
    gap = source.text[first.end : second.pos]
    return not gap.strip() or gap.lstrip().startswith(("//", "/*"))


def _opener(group: Group, element: Node | None) -> Leaf:
    return Leaf(group.text, group.origin.source, group.pos, group.pos + 1, element)


def _closer(group: Group, element: Node | None) -> Leaf:
    return Leaf(CLOSERS[group.text], group.origin.source, group.close, group.end, element)


def _add_leaves(token: Token, element: Node | None, leaves: list[Leaf]) -> None:
    if isinstance(token, DocComment) or not isinstance(token, (Group, Fragment)):
        leaves.append(Leaf(token.text, token.origin.source, token.pos, token.end, element))
        return
    leaves += [_opener(token, element)] if isinstance(token, Group) else []
    for inner in token.tokens:
        _add_leaves(inner, element, leaves)
    leaves += [_closer(token, element)] if isinstance(token, Group) else []


def comments_between(tokens: list[Token], start: int = 0, stop: int = 0) -> list[str]:
    """The comments among the tokens, at any depth, except those from `start` to `stop`."""
    found = _comments(_Region(tokens[0].origin.source, tokens, 0, False))
    return [each.text for each in found if each.text and not start <= each.offset < stop]


def _comments(region: _Region) -> list[_Comment]:
    source = region.source
    text = source.text
    leaves: list[Leaf] = []
    for token in region.tokens:
        _add_leaves(token, None, leaves)
    found: list[_Comment] = []
    for index in range(1, len(leaves)):
        previous, following = leaves[index - 1], leaves[index]
        position, stop = previous.stop, following.start
        while position < stop:
            start = text.find("/", position, stop)
            is_between_statements = region.is_rule or previous.text in (";", "}")
            if is_between_statements and text.count("\n", position, start if start >= 0 else stop) > 1:
                found.append(_Comment("", position, previous.start, stop, Side.ABOVE))
            if start < 0:
                break
            is_block = text.startswith("/*", start)
            position = comment_end(source, start) if is_block else text.find("\n", start)
            starts_line = "\n" in text[previous.stop : start]
            if is_block and "\n" not in text[start:stop]:
                side = Side.AFTER if following.text in (",", ";", ")", "]", "}") else Side.BEFORE
            else:
                side = Side.ABOVE if starts_line else Side.LINE_END
            words = text[start:position].rstrip().replace("\r\n", "\n")
            words = words.replace("\n" + source.indent_at(start), "\n")
            found.append(_Comment(words, start, previous.start, stop, side))
    return found


def _placed(region: _Region, survey: _Survey) -> list[Placed]:
    comments = _comments(region)
    if not comments:
        return []
    offsets = sorted(region.leaves)
    left_out = [(group.pos, group.close) for group in survey.copied if group.origin.source is region.source]
    body = region.tokens[-1]
    if region.is_rule and isinstance(body, Group):
        _add_unused_repetitions(elements(body.tokens, False), offsets, left_out)
        if not any("SAFETY" in each.text for each in comments if each.offset < body.pos):
            left_out.append((region.start, body.pos))  # these are about the rule, which is gone
    placed: list[Placed] = []
    for comment in comments:
        if not any(start < comment.offset < stop for start, stop in left_out):
            places = _places(comment, region, offsets)
            placed += places if region.is_rule or "SAFETY" in comment.text else places[:1]
    return placed


def _add_unused_repetitions(body: list[Element], offsets: list[int], spans: list[tuple[int, int]]) -> None:
    for element in body:
        if isinstance(element, (Nested, Repetition)):
            group = element.group
            is_unused = bisect_left(offsets, group.pos) == bisect_left(offsets, group.close)
            has_words = any(not isinstance(each, (Variable, Repetition)) for each in element.body)
            if isinstance(element, Repetition) and is_unused and has_words:
                spans.append((group.pos, group.close))
            else:
                _add_unused_repetitions(element.body, offsets, spans)


def _places(comment: _Comment, region: _Region, offsets: list[int]) -> list[Placed]:
    """A token next to the comment may not be printed: a `$name`, or a comma among the arguments."""
    text, side, leaves = comment.text, comment.side, region.leaves
    looks_back = side is Side.AFTER or side is Side.LINE_END
    own = leaves.get(comment.previous if looks_back else comment.following)
    if own is not None:
        return [Placed(leaf, side, text) for leaf in own]
    index = bisect_left(offsets, comment.offset)
    if region.is_rule:
        if comment.previous <= region.tokens[-1].pos:
            return [Placed(region.first_leaf, Side.ABOVE, text)]
        if comment.previous in leaves and not looks_back:
            return [Placed(leaf + 1, side, text) for leaf in leaves[comment.previous]]
        if comment.following in leaves and side is Side.AFTER:
            return [Placed(leaf - 1, side, text) for leaf in leaves[comment.following]]
    if not text:
        return []
    if index < len(offsets) and not (looks_back and index):
        side = Side.BEFORE if side is Side.BEFORE else Side.ABOVE
        return [Placed(leaf, side, text) for leaf in leaves[offsets[index]]]
    if index:
        side = Side.AFTER if side is Side.AFTER else Side.LINE_END
        return [Placed(leaf, side, text) for leaf in leaves[offsets[index - 1]]]
    return [Placed(region.first_leaf, Side.ABOVE, text)]
