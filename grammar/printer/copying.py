"""Written code, copied byte for byte around the nodes that were replaced."""

from bisect import bisect_left
from collections.abc import Callable

from grammar.lexer import fuses
from grammar.printer.layout import RIGID_NEWLINE, Doc, lines
from grammar.source import Source
from grammar.tree import Delimited, Node, first_token, last_token

Formatter = Callable[[Node, str, int], str]  # a node, its line's indentation and its column -> its text


def copy_file(body: Delimited, formatter: Formatter) -> str:
    """A whole file, with its own line ends and byte order mark."""
    source = body.group.origin.source
    newline = source.newline()
    return source.bom + _Copier(source, 0, formatter, newline).through(body, len(source.text))


def copy_span(node: Node, start: int, stop: int, formatter: Formatter, indent: str | None = None) -> Doc:
    """Part of a file for use elsewhere, less the indentation that its last line had."""
    source = first_token(node).origin.source
    text = _Copier(source, start, formatter, None).through(node, stop)
    if indent is None and "\n" in text:
        indent = _indent_of(source.text[source.line_start(stop) : stop])
    return lines(text.replace("\n" + indent, "\n") if indent else text)


def _indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


class _Copier:
    """With no `newline`, the copy will be indented: line ends become `\\n`, and rigid inside literals."""

    def __init__(self, source: Source, position: int, formatter: Formatter, newline: str | None) -> None:
        self.source = source
        self.position = position
        self.formatter = formatter
        self.newline = newline
        self.out: list[str] = []
        self.after_edit = False

    def through(self, node: Node, stop: int) -> str:
        self.visit_parts(node)
        self.copy_to(stop)
        return "".join(self.out)

    def visit_parts(self, node: Node) -> None:
        for part in node.parts:
            if not isinstance(part, Node):
                continue
            if part.replacement is not None:
                self.replace(part)
            elif part.parenthesized:
                self.copy_to(first_token(part).pos)
                self.out.append("(")
                self.visit_parts(part)
                self.copy_to(last_token(part).end)
                self.out.append(")")
            else:
                self.visit_parts(part)

    def replace(self, node: Node) -> None:
        start = first_token(node).pos
        self.copy_to(start)
        line_start = self.source.text.rfind("\n", max(0, start - 400), start) + 1 or max(0, start - 400)
        line = self.source.text[line_start:start]
        text = self.formatter(node, _indent_of(line), min(len(line), 60))
        if self.newline is not None:
            text = text.replace("\n", self.newline).replace(RIGID_NEWLINE, self.newline)
        self.after_edit = True
        self.append(text)
        self.after_edit = True
        self.position = last_token(node).end
        while not text and self.source.text[self.position : self.position + 1].isspace():
            self.position += 1  # what was removed takes its line with it

    def append(self, text: str) -> None:
        if text:
            if self.after_edit and self.out and fuses(self.out[-1][-1], text):
                self.out.append(" ")
            self.out.append(text)
            self.after_edit = False

    def copy_to(self, stop: int) -> None:
        text, start = self.source.text, self.position
        self.position = stop
        if self.newline is not None:
            self.append(text[start:stop])
            return
        rigid = self.source.rigid
        for index in range(bisect_left(rigid, (start, 0)), len(rigid)):
            begin, end = rigid[index]
            if begin >= stop:
                break
            self.append(text[start:begin].replace("\r\n", "\n"))
            self.append(text[begin:end].replace("\r\n", "\n").replace("\n", RIGID_NEWLINE))
            start = end
        self.append(text[start:stop].replace("\r\n", "\n"))
