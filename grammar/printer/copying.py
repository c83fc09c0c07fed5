"""Written code, copied byte for byte around the nodes that were replaced."""

from bisect import bisect_left

from grammar.edits import Edits
from grammar.lexer import fuses
from grammar.printer.inline_modules import spliced
from grammar.printer.layout import RIGID_NEWLINE
from grammar.source import Source, indent_of
from grammar.tree import Delimited, Node, first_token, last_token


class Copying:
    """The half of a printer that copies. It can be `given` a node's text, and asked for one to be `kept`."""

    def __init__(self, edits: Edits) -> None:
        self.edits = edits
        self.given: dict[Node, str] = {}
        self.kept: dict[Node, str] = {}
        self.files: dict[str, str] = {}  # the text of each inlined file, by its key

    def replacement(self, node: Node, indent: str, column: int) -> str:
        raise NotImplementedError

    def file(self, body: Delimited) -> str:
        """A whole file, with its own line ends and byte order mark."""
        source = body.group.origin.source
        text = _Copier(source, 0, self, source.newline()).through(body, len(source.text))
        return spliced(source.bom + text, self.files, source.newline())

    def finished(self, text: str) -> str:
        """A part of the output, without the marks that stand in it while printing."""
        return spliced(text, self.files).replace(RIGID_NEWLINE, "\n")

    def copy(self, node: Node, start: int, stop: int, indent: str | None = None) -> str:
        """Part of a file for use elsewhere, less the indentation that its last line had."""
        source = first_token(node).origin.source
        text = _Copier(source, start, self, None).through(node, stop)
        if indent is None and "\n" in text:
            indent = source.indent_at(stop)
        return text.replace("\n" + indent, "\n") if indent else text


class _Copier:
    """With no `newline`, the copy will be indented: line ends become `\\n`, and rigid inside literals."""

    def __init__(self, source: Source, position: int, printer: Copying, newline: str | None) -> None:
        self.source = source
        self.position = position
        self.printer = printer
        self.edits = printer.edits
        self.is_watched = bool(printer.given or printer.kept)
        self.newline = newline
        self.out: list[str] = []
        self.after_edit = False

    def through(self, node: Node, stop: int) -> str:
        self.visit_parts(self.edits.current(node))
        self.copy_to(stop)
        return "".join(self.out)

    def visit_parts(self, node: Node) -> None:
        for part in node.parts:
            if not isinstance(part, Node):
                continue
            if not self.is_watched or (part not in self.printer.given and part not in self.printer.kept):
                self.visit(part)
                continue
            self.copy_to(first_token(part).pos)
            if part in self.printer.given:
                self.append(self.printer.given[part])
                self.position = last_token(part).end
            else:
                mark = len(self.out)
                self.visit(part)
                if self.position <= last_token(part).end:
                    self.copy_to(last_token(part).end)
                    self.printer.kept[part] = "".join(self.out[mark:])

    def visit(self, node: Node) -> None:
        current = self.edits.current(node)
        if not current.may_be_edited:
            self.visit_parts(current)
        elif current in self.edits.table:
            self.replace(node)
        elif current in self.edits.parenthesized:
            self.copy_to(first_token(node).pos)
            self.out.append("(")
            self.visit_parts(current)
            self.copy_to(last_token(node).end)
            self.out.append(")")
        else:
            self.visit_parts(current)

    def replace(self, node: Node) -> None:
        start = first_token(node).pos
        self.copy_to(start)
        line_start = self.source.text.rfind("\n", max(0, start - 400), start) + 1 or max(0, start - 400)
        line = self.source.text[line_start:start]
        text = self.printer.replacement(node, indent_of(line), min(len(line), 60))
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
            if self.after_edit and self.out and fuses(self.out[-1][-2:], text):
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
