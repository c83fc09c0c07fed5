"""An item's signature, docs and notes as text."""

import re
from collections.abc import Iterator, Sequence

from expander.nameres import calls, eager
from expander.nameres.configured_attributes import Attributes, Meta
from expander.nameres.modules import Site, Unit
from expander.rules.marks import CrateToken
from grammar.access import OutsideError
from grammar.cfg import sorted_texts
from grammar.edits import Edits
from grammar.errors import CbhError
from grammar.kinds import Kind
from grammar.lexer import WrittenGroup
from grammar.literals import only_string
from grammar.parser.cursor import ParseError
from grammar.parser.entry import parse
from grammar.printer.formatting import Printer
from grammar.printer.parentheses import punctuate
from grammar.printer.stringify import quote_arguments
from grammar.tokens import DocComment, DocText, Group, Token, split_at, without_fragments
from grammar.tree import Body, Item, MacroCall, Node, brackets, first_token, last_token, resolved, tokens_of
from grammar.wording import clipped
from resolver.api.std_items import PRELUDE, SYSROOT, without_detour

Parts = list[Node | Token]

_LONGEST_VALUE = 160
_MOST_RULES = 12
_LONGEST_RULE = 400
_PATH = re.compile(r"(?<![\w>:])(?:::)?(\w+(?:::\w+)+)")
_DETOUR = re.compile(r"_\w+|export")
_LINE_MARK = re.compile(r"\n[ \t]*+//[/!] ?")


def is_in_a_call(site: Site) -> bool:
    """Whether the site is in a macro's output. Only such a site has a budget of expansion steps."""
    return site.budget is not None


def is_as_written(parts: Sequence[Node | Token]) -> bool:
    """Whether tokens that came out of a macro still stand side by side in one file."""
    tokens = tokens_of(Node(Kind.TOKENS, parts))
    source = tokens[0].origin.source
    text = source.text
    end = tokens[0].pos
    for token in tokens:
        if token.origin.source is not source or token.pos < end or not text.startswith(token.text, token.pos):
            return False
        if token.pos > end and not text[end : token.pos].isspace():
            return False
        if isinstance(token, Group) and not isinstance(token, WrittenGroup):
            return False
        end = token.end
    return True


def _copied(first: Token, last: Token) -> str:
    source = first.origin.source
    text = source.text[first.pos : last.end]
    if "\n" not in text:
        return text
    before = source.text[source.line_start(first.pos) : first.pos]
    indent = before[: len(before) - len(before.lstrip())]
    lines = [line.removeprefix(indent).rstrip() for line in text.split("\n")]
    return "\n".join([line for line in lines if line and not line.lstrip().startswith("//")])


def text_of(parts: Sequence[Node | Token], kind: Kind, site: Site) -> str:
    """As the source has it, or printed where a macro put it together."""
    is_skipped = isinstance(parts[-1], Node) and parts[-1].kind is Kind.SKIPPED
    if not is_in_a_call(site) or is_skipped or is_as_written(parts):
        return _copied(first_token(parts[0]), last_token(parts[-1]))
    node = Node(kind, parts)
    edits = Edits()
    punctuate(node, edits)
    unit = site.module.unit
    text = Printer(unit.crate.edition, edits).text(node)
    for home in _homes(node) if "$crate" in text else ():
        text = text.replace("$crate", home, 1)
    text = without_detour(text)
    if site.step is not None and site.step.macro.unit.crate.is_proc_macro:
        text = _as_people_write(text, unit)
    return re.sub(r"\n\s*///.*", "", text) if "///" in text else text


def _as_people_write(text: str, unit: Unit) -> str:
    """A proc macro spells each path in full, and by private ways: `_serde::__private::Result`."""

    def plain(found: re.Match[str]) -> str:
        first, *rest = found[1].split("::")
        path = [first[1:] if first[0] == "_" and first[1:] in unit.crate.dependencies else first, *rest]
        hidden = [index for index, word in enumerate(path[:-1]) if index and _DETOUR.fullmatch(word)]
        direct = path[hidden[-1] + 1 :] if hidden else path
        if direct[0] in SYSROOT and len(direct) > 1:
            in_std = "::".join(["std", *direct[1:]])
            is_at_hand = direct[1] in ("prelude", "primitive") or PRELUDE.get(direct[-1]) == in_std
            return direct[-1] if is_at_hand else "::".join(direct)
        return direct[0] if hidden and len(direct) == 1 and direct[0] in PRELUDE else "::".join(path)

    return _PATH.sub(plain, text)


def _homes(node: Node) -> Iterator[str]:
    """What each `$crate` stands for."""
    for part in node.parts:
        if isinstance(part, Node):
            yield from _homes(part)
        elif isinstance(part, CrateToken):
            yield part.unit.crate.name


def signature(item: Item, site: Site) -> str:
    """The item's text without its body or a long value."""
    parts = item.parts
    if item.kind is Kind.MACRO_RULES:
        return _rules(item)
    last = parts[-1]
    has_body = item.kind in (Kind.FUNCTION, Kind.MACRO) or (
        isinstance(last, Body) and item.kind is not Kind.VARIANT
    )
    if has_body or (isinstance(last, Token) and last.text == ";"):
        parts = parts[:-1]
    if item.kind in (Kind.CONST, Kind.STATIC) and item.has("="):
        value = parts[-1]
        length = last_token(value).end - first_token(value).pos
        is_short = length <= _LONGEST_VALUE or first_token(value).origin is not last_token(value).origin
        text = text_of(parts, item.kind, site) if is_short else "\n"
        if "\n" not in text and len(text) <= 2 * _LONGEST_VALUE:
            return text
        parts = parts[: item.find("=")]
    return _as_documented(text_of(parts, item.kind, site))


def _as_documented(text: str) -> str:
    """std's `[const]` bounds and its marks on parameters say nothing to a caller; its docs omit them too."""
    text = re.sub(r"#\[(?:un)?stable\(.*?\)\]\s*", "", text) if "stable(" in text else text
    if "[const]" not in text:
        return text
    text = re.sub(r" \+ \[const\] Destruct\b|\[const\] Destruct \+ ", "", text)
    before, keyword, clause = text.rpartition("where")
    if keyword:
        clause = re.sub(r"\s*[\w:]+: \[const\] Destruct\b,?", "", clause)
        text = before + keyword + clause if clause.strip() else before.rstrip()
    return text.replace(": [const] Destruct", "").replace("[const] ", "")


def _rules(item: Item) -> str:
    """The matchers, less those that by convention start with `@` and are for the macro's own use."""
    body = next(part for part in item.parts if isinstance(part, Group))
    matchers = [
        token
        for token in body.tokens[::4]
        if isinstance(token, Group) and [t.text for t in token.tokens[:1]] != ["@"]
    ]
    lines = [f"macro_rules! {item.name.text if item.name else ''} {{"]
    for matcher in matchers[:_MOST_RULES]:
        text = _copied(matcher, matcher) if isinstance(matcher, WrittenGroup) else quote_arguments(matcher)
        text = clipped(text, _LONGEST_RULE, " …)")
        lines.append("    " + text.replace("\n", "\n    ") + " => { … };")
    if len(matchers) > _MOST_RULES:
        lines.append(f"    // and {len(matchers) - _MOST_RULES} more rules")
    return "\n".join([*lines, "}"])


def docs(attributes: list[Node], site: Site) -> str:
    """From doc comments and `#[doc = …]`."""
    lines: list[str] = []
    for node in attributes:
        group = brackets(node)
        if isinstance(group, DocComment):
            comment = group.comment()
            if comment[1] == "/":
                lines.append(_LINE_MARK.sub("\n", "\n" + comment)[1:])
            else:
                lines.append(_unindented(re.sub(r"(?m)^[ \t]*\* ?", "", comment[3:-2])))
        elif group.tokens and group.tokens[0].text in ("doc", "cfg_attr", "$meta"):
            for meta in Attributes([node], site.module.unit.crate).metas:
                if meta.name == "doc" and meta.value:
                    lines.append(_doc_value(meta.value, site))
    return "\n".join(lines).replace("\r", "").strip()


def _doc_value(value: list[Token], site: Site) -> str:
    text = only_string(value)
    if text is None:
        return _computed_doc(value, site)
    if isinstance(without_fragments(value)[0], DocText):  # comments that went through a macro
        return text.removeprefix(" ").replace("\n ", "\n")
    return _unindented(text)


def _computed_doc(value: list[Token], site: Site) -> str:
    try:
        call = resolved(parse("expr", value, value[0]))
        if isinstance(call, MacroCall) and calls.call_path(call)[-1].text == "include_str":
            path = eager.included_path(call, site)
            if path is None:
                return ""
            return site.module.unit.session.read(path, site.module.unit).text
    except OutsideError as error:
        return f"[{error}]"
    except (ParseError, CbhError):
        return ""  # an item is worth having without that part of its docs
    return (eager.text_of(value, value[0], site) or "").removeprefix(" ")


def _unindented(text: str) -> str:
    """The first line starts at the quote or the `/**`, and the others at the margin of the code."""
    first, _, rest = text.removeprefix(" ").partition("\n")
    if not rest:
        return first
    from textwrap import dedent

    return f"{first}\n{dedent(rest)}"


def has_doc_word(metas: list[Meta], word: str) -> bool:
    return any(meta.name == "doc" and meta.is_certain and word in meta.words() for meta in metas)


def aliases(metas: list[Meta]) -> str:
    """`#[doc(alias = "a")]` and `#[doc(alias("a", "b"))]`."""
    tokens = [
        inner
        for meta in metas
        if meta.name == "doc"
        for piece in split_at(without_fragments(meta.arguments), ",")
        if piece and piece[0].text == "alias"
        for token in piece
        for inner in (token.tokens if isinstance(token, Group) else [token])
    ]
    return " ".join([text.replace(" ", "_") for token in tokens if (text := only_string([token]))])


def _settings(meta: Meta) -> dict[str, str]:
    pieces = split_at(without_fragments(meta.arguments), ",")
    return {piece[0].text: only_string(piece[2:]) or "" for piece in pieces if piece}


def deprecation(metas: list[Meta]) -> str | None:
    for meta in metas:
        if meta.name == "deprecated":
            settings = _settings(meta)
            since = settings.get("since", "")
            if since != "TBD":  # std's mark for what it may deprecate one day
                note = " ".join((only_string(meta.value) or settings.get("note", "")).split())
                when = [f"with cfg({text})" for text in sorted_texts(meta.conditions)]
                if since:
                    when.append(f"since {since}")
                return ": ".join(filter(None, [" ".join(when), note]))
    return None


def instability(metas: list[Meta], inherited: str, unit: Unit) -> str:
    """Outside std, these attributes are a proc macro's, or wait for the crate to be built into std."""
    for meta in metas if unit.crate.package in SYSROOT else []:
        if meta.name in ("stable", "unstable"):
            return _settings(meta).get("feature", "") if meta.name == "unstable" else ""
    return inherited
