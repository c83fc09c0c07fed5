"""Lays out a tree in rustfmt's style."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from grammar.edits import Edits
from grammar.keywords import LATE_KEYWORDS, spelled_lifetime
from grammar.kinds import BlockRole, Kind
from grammar.lexer import WrittenGroup
from grammar.parser.entry import open_body
from grammar.parser.token_stream import parse_stream
from grammar.precedence import precedence
from grammar.printer.copying import Copying
from grammar.printer.inline_modules import InlinedFile, mark_for
from grammar.printer.layout import (
    BEFORE_BRACE,
    COMMA_OUT,
    COMMA_SPACE_OUT,
    EMPTY_LINE,
    FILL_IN,
    IN,
    LINE,
    LINE_IN,
    OUT,
    RIGID_NEWLINE,
    SPACE_IN,
    SPACE_OUT,
    Box,
    Doc,
    Pieces,
    box,
    flat_text,
    lines,
    render,
)
from grammar.printer.spacing import stream_doc
from grammar.tokens import CLOSERS, IDENT, LIFETIME, LITERAL, DocComment, DocText, Fragment, Group, Token
from grammar.tokens import without_fragments as unwrapped
from grammar.tree import (
    Body,
    Delimited,
    Included,
    Item,
    MacroCall,
    Node,
    first_token,
    last_token,
    split_attributes,
    without_attributes,
)

_TIGHT: Final = frozenset(
    {
        Kind.PATH,
        Kind.TYPE_PATH,
        Kind.INDEX,
        Kind.CALL,
        Kind.RANGE,
        Kind.RANGE_PATTERN,
        Kind.NEGATIVE,
        Kind.BASE,
        Kind.VISIBILITY,
        Kind.TUPLE_STRUCT_PATTERN,
        Kind.LABEL,
        Kind.LITERAL,
        Kind.WORD,
        Kind.FORMAT_STRING,
        Kind.SHORTHAND,
        Kind.CONSTANT_PATTERN,
    }
)
_PREFIXED: Final = frozenset({Kind.UNARY, Kind.POINTER_TYPE, Kind.REF_PATTERN, Kind.SELF_PARAMETER})
_CHAINED: Final = frozenset({Kind.METHOD, Kind.MEMBER, Kind.AWAIT, Kind.TRY})
_LISTS: Final = frozenset(
    {
        Kind.ARGUMENTS,
        Kind.PARAMETERS,
        Kind.TUPLE,
        Kind.PAREN,
        Kind.ARRAY,
        Kind.TUPLE_TYPE,
        Kind.TUPLE_PATTERN,
        Kind.SLICE_PATTERN,
        Kind.TUPLE_FIELDS,
        Kind.USE_GROUP,
        Kind.FIELD_LIST,
        Kind.SUBSCRIPT,
        Kind.ARRAY_TYPE,
        Kind.MACRO_ARGUMENTS,
        Kind.FORMAT_ARGUMENTS,
    }
)
_TAKES_NO_TRAILING_COMMA: Final = frozenset(
    {Kind.PAREN, Kind.SUBSCRIPT, Kind.ARRAY_TYPE, Kind.MACRO_ARGUMENTS, Kind.FORMAT_ARGUMENTS}
)
_ATTACHED: Final = frozenset(
    {Kind.GENERICS, Kind.GENERIC_ARGUMENTS, Kind.PARAMETERS, Kind.ARGUMENTS, Kind.TUPLE_FIELDS}
)
_HUGGED: Final = frozenset({Kind.CLOSURE, Kind.BLOCK, Kind.KEYWORD_BLOCK, Kind.ASYNC_BLOCK})
_HUGGED_ALONE: Final = _HUGGED | frozenset(
    {
        Kind.MATCH,
        Kind.STRUCT_LITERAL,
        Kind.CALL,
        Kind.MACRO_CALL,
        Kind.ARRAY,
        Kind.TUPLE,
        Kind.UNARY,
        Kind.IF,
        Kind.LOOP,
    }
)
_ONE_PER_LINE: Final = frozenset(
    {Kind.BLOCK, Kind.ITEMS, Kind.MEMBERS, Kind.ARMS, Kind.FIELDS, Kind.VARIANTS, Kind.STATICS}
)


class Printer(Copying):
    """Prints for code of one edition. Call `punctuate` on an edited tree first."""

    def __init__(self, edition: int, edits: Edits | None = None) -> None:
        super().__init__(edits or Edits())
        self.edition = edition
        self.attributes: dict[Node, Doc] = {}  # by their brackets, which many may share
        self.replacements: dict[Node, str] = {}  # what was put into copied source
        self.item_docs: dict[Node, Doc] | None = None  # kept if items will be printed a second time

    def replacement(self, node: Node, indent: str, column: int) -> str:
        text = self.replacements[node] = render(self.doc(node), indent, column)
        return text

    def excerpt(self, node: Node, is_written: bool) -> str:
        """One item on its own."""
        if not is_written:
            return self.text(node)
        return self.finished(self.copy(node, first_token(node).pos, last_token(node).end))

    def text(self, node: Node) -> str:
        return self.finished(self.marked_text(node))

    def marked_text(self, node: Node) -> str:
        """Not yet `finished`, so that its line numbers can still be moved."""
        return render(self.doc(node))

    def one_line(self, node: Node) -> str:
        """As far as the node allows: blocks of several statements still break."""
        return self.finished(render(self.doc(node), width=1_000_000))

    def part(self, part: Node | Token) -> Doc:
        if isinstance(part, Node):
            return self.doc(part)
        text = part.text
        if part.kind == IDENT:
            if text in LATE_KEYWORDS and part.origin.edition < LATE_KEYWORDS[text] <= self.edition:
                return "r#" + text
        elif part.kind == LITERAL:
            if "\n" in text:
                return text.replace("\r\n", "\n").replace("\n", RIGID_NEWLINE)
        elif part.kind == LIFETIME:
            return text if part.origin.edition == self.edition else spelled_lifetime(text, self.edition)
        elif isinstance(part, DocComment):
            return part.comment().replace("\r\n", "\n").replace("\n", RIGID_NEWLINE)
        elif isinstance(part, WrittenGroup):
            return self.written(Delimited(Kind.TOKENS, [], part))
        elif isinstance(part, Group):
            return self.doc(parse_stream(part))
        elif isinstance(part, Fragment):
            return self.spaced(list(part.tokens))
        return text

    def doc(self, node: Node) -> Doc:
        if not node.may_be_edited and node.kind is not Kind.INSERTED:
            return self.bare(node)
        note = ""
        edits = self.edits
        while (new := edits.table.get(node)) is not None or node.kind is Kind.INSERTED:
            note = note or edits.comments.get(node, "")
            node = new or node.node(0)
        note = note or edits.comments.get(node, "")
        doc = self.bare(node)
        if node in edits.parenthesized:
            doc = box(["(", doc, ")"])
        return box([doc, " " if doc else "", note]) if note else doc

    def bare(self, node: Node) -> Doc:
        kind = node.kind
        parts = node.parts
        if kind in _TIGHT:
            return self.part(parts[0]) if len(parts) == 1 else self.tight(parts)
        if isinstance(node, Delimited):
            if isinstance(node, InlinedFile):
                return self.inlined_file(node)
            if isinstance(node.group, WrittenGroup) and (isinstance(node, Body) or kind is Kind.TOKENS):
                return self.written(node)
            if kind in _LISTS:
                return self.listed(node, node.group.text, CLOSERS[node.group.text])
            if kind in _ONE_PER_LINE:
                return self.braced(node, False)
        if kind in _CHAINED:
            return self.chain(node)
        if kind in _PREFIXED:
            return self.prefixed(parts)
        if kind is Kind.BINARY or kind is Kind.OR_PATTERN or kind is Kind.BOUNDS:
            return self.operators(node)
        if kind is Kind.GENERICS or kind is Kind.GENERIC_ARGUMENTS:
            return self.listed(Node(kind, parts[1:-1]), "<", ">")
        if kind is Kind.ATTRIBUTED:
            return self.attributed(node)
        if kind is Kind.ATTRIBUTE or kind is Kind.INNER_ATTRIBUTE:
            return self.attribute(node)
        if kind is Kind.SEQUENCE:
            return box(self.elements(node, False)[1:])
        if kind is Kind.TOKENS:
            return stream_doc(node, self.part)
        return self.other(node)

    def other(self, node: Node) -> Doc:
        kind = node.kind
        parts = node.parts
        if isinstance(node, MacroCall):
            gap = " " if node.arguments.text == "{" else ""
            return box([self.tight(parts[:2]), gap, self.tight(parts[2:])])
        if kind is Kind.PARENTHESIZED:
            return box(["(", self.part(parts[0]), ")"])
        if kind is Kind.COPIED:
            return lines(self.copy(node, first_token(node).pos, last_token(node).end))
        if kind is Kind.MACRO_RULES:
            return box(["macro_rules! ", self.spaced(parts[2:])])
        if kind is Kind.USE_TREE:
            alias = node.find("as")
            return (
                self.tight(parts)
                if alias < 0
                else box([self.tight(parts[:alias]), " ", self.spaced(parts[alias:])])
            )
        if kind is Kind.QUALIFIER or (kind is Kind.CLOSURE_PARAMETERS and len(parts) > 1):
            return box([self.part(parts[0]), self.spaced(parts[1:-1]), self.part(parts[-1])])
        if kind is Kind.META and not node.has("="):
            return self.tight(parts)
        if kind is Kind.CONST_ARGUMENT:
            return box(["{ ", self.part(parts[0]), " }"])
        if kind is Kind.WHERE:
            clause = [piece for each in node.children() for piece in (",", LINE_IN, self.doc(each))]
            return box(["where", *clause[1:]])
        if kind is Kind.IF:
            one_line = flat_text(doc := self.spaced(parts))
            if one_line is not None and len(one_line) <= 60 and node.has("else"):
                return doc
            return _with_blocks_broken(doc)
        return self.spaced(parts, kind in (Kind.FUNCTION, Kind.WHILE, Kind.FOR, Kind.LOOP))

    def tight(self, parts: Sequence[Node | Token]) -> Doc:
        pieces: Pieces = []
        for part in parts:
            doc = self.part(part)
            if isinstance(part, Token) and part.text[0] == "." and pieces:
                before = pieces[-1]
                if isinstance(before, str) and before.endswith("."):  # `2. ..3.`
                    pieces.append(" ")
            pieces.append(doc)
        return box(pieces)

    def prefixed(self, parts: Sequence[Node | Token]) -> Doc:
        pieces: Pieces = []
        for part in parts:
            pieces.append(self.part(part))
            if isinstance(part, Token) and (
                part.kind == LIFETIME
                or part.text in ("mut", "const", "raw", "box", ":", "pin mut", "pin const")
            ):
                pieces.append(" ")
        return box(pieces)

    def spaced(self, parts: Sequence[Node | Token], break_blocks: bool = False) -> Doc:
        pieces: Pieces = []
        previous: Node | Token | None = None
        for part in parts:
            text = part.text if isinstance(part, Token) else ""
            kind = part.kind if isinstance(part, Node) else None
            if isinstance(part, Node) and kind is Kind.WHERE:
                if len(part.parts) == 1:
                    continue
                pieces.append(LINE)
            elif isinstance(previous, Node) and previous.kind is Kind.WHERE and text != ";":
                pieces += [",", LINE]
            elif isinstance(previous, Node) and (kind is Kind.BLOCK or kind is Kind.ARMS):
                pieces.append(BEFORE_BRACE)
            elif (
                pieces
                and not (isinstance(previous, Token) and previous.text in ("?", "~", "!"))
                and text not in (",", ";", ":")
                and kind not in _ATTACHED
            ):
                pieces.append(" ")
            body = self.edits.resolved(part) if break_blocks and isinstance(part, Body) else None
            if isinstance(body, Body) and _is_made_body(body):
                pieces.append(self.braced(body, True))
            elif text == "dyn" and previous is None and len(parts) == 2 and _is_bounds(parts[1]):
                pieces.append("dyn")  # a keyword even where 2015 code wrote it
            else:
                pieces.append(self.part(part))
            previous = part
        return box(pieces)

    def operators(self, node: Node) -> Doc:
        """Operands of one precedence break together, each operator starting a line."""
        if node.kind is not Kind.BINARY:
            operands = [self.doc(child) for child in node.children()]
            mark = "| " if node.kind is Kind.OR_PATTERN else "+ "
            pieces: Pieces = list(operands[:1])
            for operand in operands[1:]:
                pieces += [SPACE_IN, mark, operand]
            return box(pieces)
        level = precedence(node)
        if level <= 1:
            return self.spaced(node.parts)
        pieces = []
        while True:
            pieces += [self.part(node.parts[2]), node.token(1).text + " ", SPACE_IN]
            left = node.node(0)
            if left.kind is not Kind.BINARY or self.is_edited(left) or precedence(left) != level:
                break
            node = left
        pieces.append(self.doc(left))
        pieces.reverse()
        return box(pieces, hugs=len(pieces) == 4 and self.edits.resolved(node.node(2)).kind in _HUGGED_ALONE)

    def is_edited(self, node: Node) -> bool:
        return node.may_be_edited and (node in self.edits.table or node in self.edits.parenthesized)

    def is_plain_block(self, value: Node) -> bool:
        inner = self.edits.resolved(value)
        return inner.kind is Kind.BLOCK and inner not in self.edits.parenthesized

    def chain(self, node: Node) -> Doc:
        """`a.b().c()` breaks before each call, unless only the last one needs more lines."""
        links: list[Node] = []
        while node.kind in _CHAINED and not (links and self.is_edited(node)):
            links.append(node)
            node = node.node(0)
        pieces: Pieces = [self.doc(node)]
        calls = sum([link.kind is Kind.METHOD for link in links])
        for link in reversed(links):
            is_stub = (
                len(pieces) == 1 and isinstance(pieces[0], str) and len(pieces[0]) <= 4
            )  # `self.first()`
            if calls > 1 and link.kind in (Kind.METHOD, Kind.AWAIT) and not is_stub:
                pieces.append(IN)
            pieces.append(self.tight(link.parts[1:]))
        last = pieces[-1]
        return box(pieces, hugs=isinstance(last, Box) and last.flat is None)

    def listed(self, node: Node, opener: str, closer: str) -> Doc:
        kind = node.kind
        if node.has(";"):
            return box([opener, self.spaced(node.parts), closer])
        elements = node.children()
        if not elements:
            return opener + closer
        docs = [self.doc(element) for element in elements]
        is_alone = len(elements) == 1
        is_tuple = kind in (Kind.TUPLE, Kind.TUPLE_TYPE, Kind.TUPLE_PATTERN)
        if is_alone and is_tuple and node.has(","):
            return box([opener, IN, docs[0], ",", OUT, closer])
        last = self.edits.resolved(without_attributes(elements[-1]))
        is_open_ended = last.kind is Kind.BASE or (last.kind is Kind.WORD and kind is Kind.FIELD_LIST)
        comma = not (kind in _TAKES_NO_TRAILING_COMMA or (is_alone and is_tuple) or is_open_ended)
        is_packed = len(docs) > 4 and all(isinstance(doc, str) and len(doc) <= 10 for doc in docs)
        padded = kind is Kind.FIELD_LIST or (opener == "{" and kind is not Kind.USE_GROUP)
        pieces: Pieces = [opener, SPACE_IN if padded else IN]
        for doc in docs:
            pieces += [doc, ",", FILL_IN if is_packed else SPACE_IN]
        if padded:
            pieces[-2:] = [COMMA_SPACE_OUT if comma else SPACE_OUT, closer]
            return box(pieces, widest=60)
        pieces[-2:] = [COMMA_OUT if comma else OUT, closer]
        return box(pieces, hugs=last.kind in (_HUGGED_ALONE if is_alone else _HUGGED), widest=80)

    def braced(self, node: Delimited, force: bool) -> Doc:
        if isinstance(node, Body):
            open_body(node)
        pieces = self.elements(node, True)
        if not pieces:
            return "{}"
        only = node.parts[0]
        is_value = (
            isinstance(only, Node)
            and only.kind is Kind.EXPRESSION_STATEMENT
            and not self.edits.current(only).has(";")
        )
        if node.group.text != "{":
            return box([node.group.text, *pieces, LINE, CLOSERS[node.group.text]])
        if len(pieces) == 2 and is_value and not force:
            return _Block(["{", SPACE_IN, pieces[1], SPACE_OUT, "}"])
        return box(["{", *pieces, LINE, "}"])

    def elements(self, node: Node, indent: bool) -> Pieces:
        """Each element after a line break, with empty lines around items of several lines."""
        docs: list[tuple[Node, Doc]] = []
        self.flatten(node, docs)
        pieces: Pieces = []
        was_tall = False
        for element, doc in docs:
            core = without_attributes(element)
            is_tall = (
                isinstance(core, Item)
                and core.kind not in (Kind.FIELD, Kind.VARIANT)
                and flat_text(doc) is None
            )
            if pieces and (is_tall or was_tall):
                pieces.append(EMPTY_LINE)
            if core.kind in (Kind.FIELD, Kind.VARIANT) or (
                core.kind is Kind.ARM and not self.is_plain_block(core.node(-1))
            ):
                doc = box([doc, ","])
            pieces += [LINE_IN if indent else LINE, doc]
            was_tall = is_tall
        return pieces

    def flatten(self, node: Node, docs: list[tuple[Node, Doc]]) -> None:
        if isinstance(node, Included):
            text = self.copy(node, node.group.pos + 1, node.group.close, "").strip()
            may_end_in_a_comment = "//" in text[text.rfind("\n") + 1 :]
            docs.append((node, box([lines(text), LINE]) if may_end_in_a_comment else lines(text)))
            return
        for element in node.children():
            attributes, core = self.edits.split_attributes(element)
            sequence = self.edits.sequence(core)
            if sequence is not None:
                note = self.edits.comments.get(core, "")
                docs += [(attribute, doc) for attribute in attributes if (doc := self.doc(attribute))]
                count = len(docs)
                self.flatten(sequence, docs)
                if note and len(docs) > count:
                    docs[-1] = (docs[-1][0], box([docs[-1][1], " ", note]))
                elif note:
                    docs.append((core, note))
            elif element.kind is not Kind.EMPTY:
                docs.append((element, self.element(element)))

    def element(self, element: Node) -> Doc:
        known = self.item_docs
        if known is None or not isinstance(without_attributes(element), Item):
            return self.doc(element)
        if element not in known:
            known[element] = self.doc(element)
        return known[element]

    def attributed(self, node: Node) -> Doc:
        attributes, core = split_attributes(node)
        is_inline = core.kind in (Kind.PARAMETER, Kind.GENERIC_PARAMETER) or (
            isinstance(core, Item) and core.kind is Kind.FIELD and core.name is None
        )
        pieces: Pieces = []
        for attribute in attributes:
            doc = self.doc(attribute)
            if doc:
                is_comment = isinstance(doc, str) and doc.startswith("//")
                pieces += [doc, " " if is_inline and not is_comment else LINE]
        return box([*pieces, self.doc(core)])

    def attribute(self, node: Node) -> Doc:
        brackets = node.parts[-1]
        opener = "//!" if node.kind is Kind.INNER_ATTRIBUTE else "///"
        group = brackets.group if isinstance(brackets, Delimited) else brackets
        if isinstance(group, Group) and (
            isinstance(group, DocComment) or not isinstance(group, WrittenGroup)
        ):
            tokens = unwrapped(group.tokens)
            if len(tokens) == 3 and isinstance(tokens[2], DocText) and tokens[0].text == "doc":
                text = tokens[2].text
                content = text[text.index('"') + 1 : text.rindex('"')]
                if "\n" not in content and not content.startswith("/"):
                    return opener + content
                brackets = group.holding(tokens)
        if not isinstance(brackets, Delimited) or node.kind is Kind.INNER_ATTRIBUTE:
            return self.tight([*node.parts[:-1], brackets])
        if brackets not in self.attributes:
            self.attributes[brackets] = self.tight(node.parts)
        return self.attributes[brackets]

    def written(self, node: Delimited) -> Doc:
        return lines(self.copy(node, node.group.pos, node.group.end))

    def inlined_file(self, node: InlinedFile) -> Doc:
        if node.parts:
            self.files[node.key] = self.copy(node.node(0), node.group.pos + 1, node.group.close, "").strip(
                "\n"
            )
        return Box([mark_for(node)], None, False)


class _Block(Box):
    """`{ value }`, which may stay on one line."""

    __slots__ = ()

    def __init__(self, parts: Pieces) -> None:
        super().__init__(parts, flat_text(box(parts)), False)


def _with_blocks_broken(doc: Doc) -> Doc:
    if isinstance(doc, str):
        return doc
    parts = [Box(part.parts, None, False) if isinstance(part, _Block) else part for part in doc.parts]
    last = parts[-1]
    if isinstance(last, Box) and last.parts[0] == "if":
        parts[-1] = _with_blocks_broken(last)
    return box(parts)


def _is_made_body(block: Body) -> bool:
    return block.role is BlockRole.BODY and not isinstance(block.group, WrittenGroup)


def _is_bounds(part: Node | Token) -> bool:
    return isinstance(part, Node) and part.kind is Kind.BOUNDS
