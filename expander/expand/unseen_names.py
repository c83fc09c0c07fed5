"""What may put a name into a module without our seeing it."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from expander.expand.proc_macro_uses import proc_macro_on
from expander.failures import Status
from expander.nameres import declarations, names
from expander.nameres.modules import MACROS, TYPES, DefKind, Entry, Import, Module, Namespace
from expander.std_names import may_have_value
from grammar.tokens import Token, leaves
from grammar.tree import MacroCall, first_token


class Maker(Enum):
    BUILD_SCRIPT = 0
    CALL = 1  # of a proc macro
    ATTRIBUTE = 2  # or a derive
    UNREAD = 3  # a part of std, or code with an error


class Unseen(NamedTuple):
    maker: Maker
    name: str  # of the package, or of the proc macro as it is written
    at: Token | None = None


def unseen_makers(
    module: Module, name: str, namespace: Namespace, seen: set[tuple[Module, str]]
) -> Iterator[Unseen]:
    """In the module, in the blocks around it if it is one, and in whatever those import the name from."""
    if (module, name) in seen:
        return
    seen.add((declarations.expand_calls(module), name))
    unit = module.unit
    if namespace == MACROS and module.parent is None and unit.lacks_build:
        yield Unseen(Maker.BUILD_SCRIPT, unit.crate.package)
    if module.error is not None:
        yield Unseen(Maker.UNREAD, module.name)
    yield from _among(module.entries, name)
    for declared in [*module.imports.get(name, []), *module.imports.get("*", [])]:
        yield from _through(declared, name, namespace, seen)
    if module.kind is DefKind.BLOCK and module.parent is not None:
        yield from unseen_makers(module.parent, name, namespace, seen)


def _through(
    declared: Import, name: str, namespace: Namespace, seen: set[tuple[Module, str]]
) -> Iterator[Unseen]:
    if declared.name == "*":
        sources = names.resolve_import(declared, TYPES)
    else:
        name, prefix = declared.path[-1].text, declared.path[:-1]
        sources = names.resolve(prefix, declared.entry.site, TYPES, in_use=True) if prefix else []
    if not sources:
        yield Unseen(Maker.UNREAD, name)
    for source in [named.definition for named in sources]:
        if isinstance(source, Module):
            yield from unseen_makers(source, name, namespace, seen)
        elif source.kind is DefKind.TYPE_ALIAS or (
            source.kind is DefKind.STD and may_have_value(source.name, name)
        ):
            yield Unseen(Maker.UNREAD, source.name)


def _among(entries: list[Entry], name: str) -> Iterator[Unseen]:
    for entry in entries:
        node, outcome = entry.node, entry.outcome
        if not entry.attributes.active:
            continue
        attribute = proc_macro_on(entry)
        if attribute:
            yield Unseen(Maker.ATTRIBUTE, attribute, first_token(node))
        if isinstance(node, MacroCall) and outcome is not None and outcome.result is None:
            called = node.name()
            if outcome.status == Status.PROC_MACRO:
                yield Unseen(Maker.CALL, f"{called.text}!", called)
            elif outcome.status == Status.STD:
                if called.text == "thread_local" and name in [t.text for t in leaves([node.arguments])]:
                    yield Unseen(Maker.UNREAD, called.text)
            elif called.text == "include" and entry.site.module.unit.lacks_build:
                yield Unseen(Maker.BUILD_SCRIPT, entry.site.module.unit.crate.package)
            elif outcome.status not in (Status.EXPANDED, Status.IN_PROC_MACRO):
                yield Unseen(Maker.UNREAD, called.text)
        yield from _among(entry.entries, name)
