"""The definitions that are written in a file: under any cfg, in functions, and in the arguments of calls."""

from __future__ import annotations

import os
from collections.abc import Iterator

from expander.lint.preamble import Preamble, metas_in
from expander.nameres import declarations
from expander.nameres.configured_attributes import Meta
from expander.nameres.module_files import root_directory
from expander.nameres.module_search import leads_to
from expander.nameres.modules import Module, Site, Unit
from expander.rules.macros import Macro
from grammar.errors import CbhError
from grammar.kinds import Kind
from grammar.lexer import WrittenGroup, lex_file
from grammar.tokens import IDENT, DocComment, Group, Token, name_of
from grammar.tree import Item, MacroCall, Node


class File:
    """`module` is the file's own, or the nearest above it if this configuration leaves the file out."""

    def __init__(self, tokens: Group, module: Module, declared_by: Token | None, is_library: bool) -> None:
        self.tokens = tokens
        self.path = tokens.origin.source.path
        self.module = module
        self.declared_by = declared_by  # a `mod` in `module`, if the file is left out
        self.is_library = is_library  # other crates can call what it exports

    def site_at(self, position: int) -> Site:
        module = self.module
        while inner := [child for child in module.children if self._holds(child, position)]:
            module = declarations.load(inner[0])
        return Site(module, module.end, module.directory or root_directory(self.path))

    def _holds(self, module: Module, position: int) -> bool:
        if module.file or module.body is None:
            return False
        group = module.body.group
        return group.origin.source is self.tokens.origin.source and group.pos < position < group.close

    def preamble_at(self, position: int) -> Preamble:
        """The attributes and comments that apply there, including those on the `mod` items above."""
        declarations_above = [] if self.declared_by is None else [(self.module, self.declared_by)]
        module = self.module
        while module.parent is not None:
            if module.file and module.entry is not None and isinstance(module.entry.node, Item):
                assert module.entry.node.name is not None
                declarations_above.append((module.parent, module.entry.node.name))
            module = module.parent
        preamble = Preamble()
        for owner, name in reversed(declarations_above):
            while not owner.file and owner.parent is not None:
                owner = owner.parent
            if owner.body is not None and owner.body.group.origin.source is name.origin.source:
                preamble.add_place(owner.body.group, name.pos)
        preamble.add_place(self.tokens, position)
        return preamble


def file_in(unit: Unit, path: str, is_library: bool, is_declared: bool) -> File | None:
    """None if no `mod` leads to the file under any cfg, unless it `is_declared` in some other way."""
    module = declarations.load(unit.root)
    while not module.file or os.path.normpath(module.file) != path:
        name = _next_name(module, path)
        inner = _child_toward(module, path, name)
        if inner is None:
            declared_by = _declaration(module, name)
            if declared_by is None and not is_declared:
                return None
            return File(lex_file(unit.read(path)), module, declared_by, is_library)
        module = declarations.load(inner)
    if module.error is not None or module.body is None:
        raise module.error or CbhError(f"cannot read {path}")
    return File(module.body.group, module, None, is_library)


def _next_name(module: Module, path: str) -> str:
    folder = (
        os.path.join(os.path.normpath(module.directory.modules()), "")
        if module.directory is not None
        else path
    )
    return path.removeprefix(folder).split(os.sep)[0].removesuffix(".rs")


def _child_toward(module: Module, path: str, name: str) -> Module | None:
    """Of the module's calls, only those that spell the declaration are expanded."""
    tried = 0
    while not (children := [child for child in module.children if leads_to(child, [path])]):
        if tried == len(module.calls):
            return None
        entry = module.calls[tried]
        tried += 1
        if entry.site.step is not None or _declares(entry.node, name):
            declarations.expand_entry(entry)
    own = [child for child in children if child.file and os.path.normpath(child.file) == path]
    return (own or [child for child in children if child.name == name] or children)[0]


def _declares(call: Node, name: str) -> bool:
    arguments = call.arguments if isinstance(call, MacroCall) else None
    return not isinstance(arguments, WrittenGroup) or f"mod {name}" in arguments.written()


def _declaration(module: Module, name: str) -> Token | None:
    found = occurrences(module.body.group, "mod") if module.body is not None else iter([])
    names = (tokens[index + 1] for tokens, index in found if index + 1 < len(tokens))
    return next((each for each in names if name_of(each) == name), None)


class WrittenMacro:
    def __init__(self, file: File, tokens: list[Token], export: Meta | None) -> None:
        """`tokens` are `macro_rules`, `!`, the name and the rules."""
        rules = tokens[3]
        assert isinstance(rules, WrittenGroup)
        self.file = file
        self.rules = rules
        self.is_exported = export is not None
        has_local_inner_macros = export is not None and "local_inner_macros" in export.words()
        self.macro = Macro(
            Item(Kind.MACRO_RULES, tokens, tokens[2]), file.module.unit, has_local_inner_macros
        )
        self.name = self.macro.name

    def holds(self, token: Token) -> bool:
        return self.rules.pos < token.pos < self.rules.close and token.origin.source.path == self.file.path

    def site(self) -> Site:
        return self.file.site_at(self.rules.pos)

    def has_outside_callers(self) -> bool:
        return (
            self.is_exported
            and self.file.is_library
            and not self.file.preamble_at(self.rules.pos).is_for_tests()
        )


def written_macros(file: File) -> list[WrittenMacro]:
    return [
        WrittenMacro(file, tokens[index : index + 4], export_before(tokens, index))
        for tokens, index in occurrences(file.tokens, "macro_rules")
        if _is_definition(tokens, index)
    ]


def _is_definition(tokens: list[Token], index: int) -> bool:
    return (
        index + 3 < len(tokens)
        and tokens[index].text == "macro_rules"
        and tokens[index + 1].text == "!"
        and tokens[index + 2].kind == IDENT
        and isinstance(tokens[index + 3], WrittenGroup)
    )


def export_before(tokens: list[Token], index: int) -> Meta | None:
    """The `macro_export` among the attributes that end at an index."""
    while index > 1 and tokens[index - 1].text == "[" and tokens[index - 2].text == "#":
        for meta in metas_in(tokens[index - 1]):
            if meta.name == "macro_export":
                return meta
        index -= 2
    return None


def occurrences(group: Group, word: str) -> Iterator[tuple[list[Token], int]]:
    """Each token that is this word, as its list and its index. Rules and quoted code are passed over."""
    tokens, text = group.tokens, group.origin.source.text
    for index, token in enumerate(tokens):
        if token.text == word:
            yield tokens, index
        elif (
            isinstance(token, Group)
            and not isinstance(token, DocComment)
            and text.find(word, token.pos, token.close) >= 0
            and not (index > 2 and _is_definition(tokens, index - 3))
            and not is_quoted(tokens, index)
        ):
            yield from occurrences(token, word)


def is_quoted(tokens: list[Token], index: int) -> bool:
    """Whether the group at an index is the input of `stringify!` or of `quote!` and its kin."""
    if index < 2 or tokens[index - 1].text != "!":
        return False
    return tokens[index - 2].text == "stringify" or "quote" in tokens[index - 2].text.split("_")
