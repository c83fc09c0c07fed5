"""Keeps locals and labels apart once their marks are gone.

Where a use would mean something else by its spelling than by its marks, one of the two variables is renamed.
"""

from __future__ import annotations

from collections.abc import Iterator

from expander.resolving.modules import Site
from expander.respelling.scopes import Findings, Local, Scopes, name_index
from expander.walking.records import Journal, Renamed
from grammar.format_strings import with_capture_renamed
from grammar.tokens import made
from grammar.tree import Node


def rename_clashes(
    item: Node, marked_names: set[str], site: Site, journal: Journal, recalled: dict[Node, list[str]]
) -> Findings:
    """Only a name that some macro wrote can clash, so only those are followed."""
    scopes = Scopes(marked_names, site, recalled)
    scopes.visit(item)
    renamed = scopes.findings.renamed
    numbers: dict[str, int] = {}
    for meant, seen in _hiding_pairs(scopes.clashes):
        pair = [local for local in (seen, meant) if local is not None and local.token is not None]
        if any(local.new_name or scopes.is_constant(local) for local in pair) or not pair:
            continue
        local = min(pair, key=Local.renaming_cost)
        assert local.token is not None
        local.new_name = _fresh_name(local.name, scopes, numbers)
        renamed.append(Renamed(local.token, local.name, local.new_name))
        for node, shorthand in local.occurrences:
            _rename(node, shorthand, local)
        if local.is_in_soup:
            message = f"`{local.name}` is renamed to `{local.new_name}` inside a call that stays as written"
            journal.remark("warning", message, local.token, "that is right if the call uses it as a variable")
    return scopes.findings


def _hiding_pairs(clashes: list[tuple[Local | None, Local]]) -> Iterator[tuple[Local | None, Local]]:
    """What a use means, with each namesake in front of it. Those renamed meanwhile are passed over."""
    for meant, nearest in clashes:
        seen: Local | None = nearest
        while seen is not None and (meant is None or (seen.order > meant.order and not meant.new_name)):
            yield meant, seen
            seen = seen.next_hidden()


def _rename(node: Node, shorthand: Node | None, local: Local) -> None:
    current = node.replacement or node
    index = name_index(current)
    token = current.token(index)
    is_string = node.kind == "format_string"
    text = with_capture_renamed(token, local.name, local.new_name) if is_string else local.new_name
    renamed = Node(node.kind, list(current.parts))
    renamed.parts[index] = token.respelled(text)
    if shorthand is None:
        node.replacement = renamed
    else:
        shorthand.replacement = Node("named_field", [token, made(":"), renamed])


def _fresh_name(name: str, scopes: Scopes, numbers: dict[str, int]) -> str:
    while True:
        numbers[name] = numbers.get(name, 0) + 1
        fresh = f"{name.rstrip('_') or 'v'}_{numbers[name]}"
        if not scopes.findings.is_spelled(fresh) and not scopes.surroundings.kind_of(fresh):
            scopes.findings.spellings.add(fresh)
            return fresh
