"""Cuts one file's or one item's share out of the text of a whole crate."""

from __future__ import annotations

from difflib import SequenceMatcher

from expander.diagnose.token_text import words
from expander.nameres import declarations
from expander.nameres.modules import Entry, Module
from expander.nameres.selected_items import find_items, item_name
from grammar.edits import Edits
from grammar.errors import CbhError
from grammar.kinds import Kind, Position
from grammar.lexer import WrittenGroup, lex_file
from grammar.parser.entry import parse_at
from grammar.printer.formatting import Printer
from grammar.source import Source
from grammar.tokens import IDENT, Token
from grammar.tree import Item, MacroCall, first_token, last_token, tokens_of


def item_on_line(module: Module, line: int) -> str | None:
    """The path, from this module, of the item around a line. None for one without a name, such as a call."""
    for entry in module.entries:
        start, stop = _span(entry)
        source = first_token(entry.node).origin.source
        if isinstance(entry.node, Item) and source.place(start).line <= line <= source.place(stop).line:
            inner = entry.definition
            is_inline = isinstance(inner, Module) and not inner.file
            rest = (
                item_on_line(declarations.load(inner), line)
                if isinstance(inner, Module) and is_inline
                else None
            )
            return "::".join(filter(None, [item_name(entry), rest])) or None
    return None


def call_on_line(module: Module, line: int) -> Entry | None:
    """The call among the items of this module, or of one inside its text, that is around a line."""
    for entry in module.entries:
        start, stop = _span(entry)
        source, inner = first_token(entry.node).origin.source, entry.definition
        if entry.attributes.active and source.place(start).line <= line <= source.place(stop).line:
            if isinstance(inner, Module) and not inner.file:
                return call_on_line(declarations.load(inner), line)
            return entry if isinstance(entry.node, MacroCall) else None
    return None


def laid_out(text: str, edition: int) -> str:
    """By our printer. The compiler's text may have syntax that no one can write, and then stays as it is."""
    try:
        file = lex_file(Source("", text, edition))
        items, edits = parse_at(Position.ITEMS, _uncopied(file.tokens), file), Edits()
        return Printer(edition, edits).text(items) + "\n"
    except CbhError:
        return text


def _uncopied(tokens: list[Token]) -> list[Token]:
    """The printer copies a written group, and lays out any other."""
    return [
        token.holding(_uncopied(token.tokens)) if isinstance(token, WrittenGroup) else token
        for token in tokens
    ]


def narrowed(whole: Module, original: Module | None, item: str | None, call: Entry | None = None) -> str:
    """`whole` is the compiler's text, and `original` the file's module in the crate as it is written."""
    if declarations.load(whole).error is not None:
        raise CbhError(f"the compiler's text cannot be read: {whole.error}")
    assert whole.body is not None
    source = whole.body.group.origin.source
    module = whole
    original = call.site.module if call is not None else original
    for name in original.path()[1:] if original is not None else []:
        inner = next((child for child in module.children if child.name == name), None)
        if inner is None:
            raise CbhError(f"the compiler's text has no module `{name}`; a `cfg` or an attribute removed it")
        module = declarations.load(inner)
    if call is not None:
        return "".join([_cut(source, [_span(entry)]) for entry in _made_by(call, module.entries)])
    if item is not None:
        found = find_items(module.entries, item, "the compiler's text")
        return "".join([_cut(source, [_span(entry)]) for entry in _with_derived(found)])
    if original is None:
        return source.text
    assert module.body is not None
    spans = [(max(0, module.body.group.pos + 1), module.body.group.close)]
    for body in _in_other_files(module, original):
        spans[-1:] = [(spans[-1][0], body[0]), (body[1], spans[-1][1])]
    return _cut(source, spans)


def _made_by(call: Entry, compiled: list[Entry]) -> list[Entry]:
    """The compiler's items between those that the call's neighbours are known to stand for."""
    written = [entry for entry in call.site.module.entries if entry.node.kind is not Kind.INNER_ATTRIBUTE]
    place = written.index(call)
    before, after = (
        [item for entry in entries for item in _known_items(entry)]
        for entries in (written[:place], written[place + 1 :])
    )
    items = [entry for entry in compiled if isinstance(entry.node, Item)]
    known = [*before, *_known_items(call), *after]
    matcher = SequenceMatcher(None, list(map(_heading, known)), list(map(_heading, items)), autojunk=False)
    start, stop = 0, len(items)
    for ours, theirs, size in matcher.get_matching_blocks():
        for step in range(size):
            if ours + step < len(before):
                start = theirs + step + 1
            elif ours + step >= len(known) - len(after):
                stop = min(stop, theirs + step)
    previous = items[start - 1 : start] if start else []
    has_derives = bool(before) and before[-1].attributes.find("derive") is not None
    own = set(map(_heading, _known_items(call)))
    derived = _with_derived(previous) if has_derives else []
    return [
        entry
        for entry in items[start:stop]
        if (entry not in derived or _heading(entry) in own)
        and (start or not (entry.attributes.find("prelude_import") or entry.node.kind is Kind.EXTERN_CRATE))
    ]


def _known_items(entry: Entry) -> list[Entry]:
    if isinstance(entry.node, MacroCall) and entry.attributes.active:
        declarations.expand_entry(entry)
        return [item for made in entry.entries for item in _known_items(made)]
    return [entry] if isinstance(entry.node, Item) and entry.attributes.active else []


def _heading(entry: Entry) -> tuple[Kind, str]:
    """What tells an item from its neighbours in both texts."""
    node = entry.node
    if node.kind is not Kind.IMPL:
        return node.kind, item_name(entry)
    return node.kind, " ".join([token.text for token in tokens_of(node) if token.kind == IDENT])


def _in_other_files(module: Module, original: Module) -> list[tuple[int, int]]:
    """The bodies of the modules that have files of their own."""
    written = {child.name: child for child in declarations.expand_calls(original).children}
    bodies: list[tuple[int, int]] = []
    for child in module.children:
        if child.name in written and child.body is not None:
            if written[child.name].file:
                bodies.append((child.body.group.pos, child.body.group.end))
            else:
                bodies += _in_other_files(declarations.load(child), written[child.name])
    return bodies


def _with_derived(found: list[Entry]) -> list[Entry]:
    """Derives often wrap their impls in a `const _`, or make items that only mention the type."""
    chosen = set(found)
    for entry in found:
        if entry.node.kind in (Kind.STRUCT, Kind.ENUM, Kind.UNION):
            name, siblings = item_name(entry), entry.site.module.entries
            for other in siblings[siblings.index(entry) + 1 :] if entry in siblings else []:
                if other.node.kind is not Kind.IMPL and item_name(other) != "_":
                    break
                if any(word.text.removeprefix("r#") == name for word in words(tokens_of(other.node))):
                    chosen.add(other)
    outermost: list[Entry] = []
    for entry in sorted(chosen, key=_span):
        if not outermost or _span(entry)[0] >= _span(outermost[-1])[1]:
            outermost.append(entry)
    return outermost


def _span(entry: Entry) -> tuple[int, int]:
    return first_token([*entry.attribute_nodes, entry.node][0]).pos, last_token(entry.node).end


def _cut(source: Source, spans: list[tuple[int, int]]) -> str:
    """The spans with a `;` for each gap, less the indentation of their first line."""
    text = source.text
    joined = ";".join([text[start:stop].rstrip() for start, stop in spans])
    start = spans[0][0] + len(joined) - len(joined.lstrip())
    return joined.lstrip().replace("\n" + source.indent_at(start), "\n") + "\n"
