"""Expansions that are right as far as text can be, and may still behave differently."""

from __future__ import annotations

from expander.failures import UNNAMEABLE, Failure
from expander.resolving import names
from expander.resolving.answers import answered_by
from expander.resolving.modules import VALUES, Definition, Site
from expander.rules.marks import CrateToken
from expander.walking.records import Journal
from grammar.tokens import IDENT, Token, has_fragment, split_at
from grammar.tree import MacroCall, Node, contains, resolved


def check_forwarded_fragments(call: MacroCall, definition: Definition | None, journal: Journal) -> None:
    """Text cannot spell the invisible delimiters around `$e`.

    syn looks through them. A proc macro that splits its own arguments may count on each being one tree.
    """
    home = definition.home if definition is not None else None
    if home is None or not has_fragment(call.arguments.tokens):
        return
    if any(crate.package == "syn" for crate in home.crate.dependencies.values()):
        return
    message = f"the proc macro `{call.name().text}!` gets captured fragments, which text cannot keep grouped"
    arguments = split_at(call.arguments.tokens, ",")
    if len(arguments) > 1 and any([token.text for token in each] == ["$expr"] for each in arguments):
        raise Failure(UNNAMEABLE, message, call.name(), "`--proc-macros` asks the compiler instead")
    journal.remark("note", message, call.name())


def note_caller_location(call: Node, site: Site, journal: Journal) -> None:
    """A macro learns where it was called from `Location::caller()`, or from a bare helper around it."""
    callee = call.node(0)
    if callee.kind != "path" or call.node(1).parts or len(callee.parts) < 3:
        return
    path = [part for part in callee.parts if isinstance(part, Token) and part.kind == IDENT]
    is_location = [token.text for token in path[-2:]] == ["Location", "caller"]
    first = path[0]
    if not is_location and isinstance(first, CrateToken):
        question = ("tracks", *[token.text for token in path])
        is_location = answered_by(first.unit, site.module.unit, question, lambda: _tracks_caller(path, site))
    if is_location:
        journal.remark(
            "note", "this call reads `Location::caller`, which is now its place in the output", path[-1]
        )


def _tracks_caller(path: list[Token], site: Site) -> bool:
    entries = [named.definition.entry for named in names.resolve(path, site, VALUES, names.WRITTEN)]
    return any(entry is not None and entry.attributes.find("track_caller") is not None for entry in entries)


def note_folded_line(call: MacroCall, journal: Journal) -> None:
    text = call.arguments.origin.source.text
    if "track_caller" in text or "Location" in text:
        journal.remark(
            "note", "`line!()` keeps its value, while `Location::caller` moves with the text", call.name()
        )


def note_edition_difference(node: Node, token: Token, target: int, journal: Journal) -> None:
    """For what `token`'s edition and the target's read alike, and types may give another meaning."""
    written = token.origin.edition
    difference = (_across_2021(node) if (written < 2021) != (target < 2021) else "") or (
        _across_2024(node, written) if (written < 2024) != (target < 2024) else ""
    )
    if difference:
        journal.remark("note", f"{difference} in edition {target} than in the macro's {written}", token)


def _across_2021(node: Node) -> str:
    if node.kind == "method" and node.token(2).text == "into_iter":
        return "`into_iter` on an array yields other items"
    if node.kind in ("closure", "async_block") and _uses_a_part(node.node(-1)):
        return "a closure or an async block that uses part of a variable may capture differently"
    return ""


def _uses_a_part(code: Node) -> bool:
    """`a.b`, `let (a, _) = b;` or `let _ = a;`"""
    node = resolved(code)
    if node.kind == "let" and node.has("=") and resolved(node.node(1)).kind != "binding":
        return resolved(node.node(node.find("=") + 1)).kind == "path" or contains(node, {"member"})
    return node.kind == "member" or any(_uses_a_part(child) for child in node.children())


def _across_2024(node: Node, written: int) -> str:
    kind = node.kind
    if kind == "method" and node.token(2).text == "into_iter":
        return "`into_iter` on a boxed slice yields other items"
    if kind.endswith("_pattern") and written < 2024:
        sets_mode = contains(node, {"binding"}, ("ref", "mut")) or contains(node, {"ref_pattern"})
        return "`ref`, `mut` and `&` are allowed in fewer patterns" if sets_mode else ""
    returned = node.child("return_type") if kind == "function" else None
    if returned is not None and contains(returned, {"bounds_type"}, ("impl",)):
        return "a returned `impl Trait` captures other lifetimes"
    if kind == "call" and resolved(node.node(0)).kind == "path":
        callee = resolved(node.node(0)).parts[-1]
        if isinstance(callee, Token) and callee.text in ("set_var", "remove_var"):
            return f"`{callee.text}` may need `unsafe` differently"
    return ""
