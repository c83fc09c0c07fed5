"""Reads what an exported macro writes as another crate would, which has only the prelude and `$crate`.

A name that the macro's own crate does not have either is taken to be the caller's on purpose.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from expander.lint.definitions import WrittenMacro
from expander.lint.findings import Finding, LintCode
from expander.lint.spelled_paths import OwnNames
from expander.lint.unfolding import Unfolded
from expander.nameres import declarations, names
from expander.nameres.modules import MACROS, TYPES, VALUES, DefKind, Named, Namespace, Site
from expander.prelude import FIRST_EDITIONS, PRELUDE_TYPES, PRELUDE_VALUES, PRIMITIVES
from expander.rules.marks import CrateToken, Marked
from expander.std_names import CORE_PRELUDE_MACROS, STD_CRATES, STD_PRELUDE_MACROS
from grammar import syntax
from grammar.keywords import is_name
from grammar.kinds import Kind
from grammar.tokens import Token, name_of
from grammar.tree import Node, first_token, last_token

_PRELUDE: Final = PRELUDE_TYPES | PRELUDE_VALUES


class WrittenNames:
    """The names in a tree: the paths, the methods, and what the tree itself binds."""

    def __init__(self, tree: Node) -> None:
        self.paths: list[tuple[list[Token], Namespace]] = []
        self.methods: list[Token] = []
        self.bound: set[str] = set()
        self.writes: list[Token] = []  # each `write!` into a variable that the tree declares with `let`
        self.variables: set[str] = set()
        self.is_in_impl = False
        self._visit(tree)

    def _visit(self, node: Node) -> None:
        kind = node.kind
        if kind is Kind.TOKENS or kind is Kind.META:
            return
        if isinstance(node, Unfolded) and node.std_name in ("write", "writeln"):
            self._add_write(node)
        elif kind is Kind.LET:
            self.variables.add(name_of(last_token(syntax.pattern(node))))
        if isinstance(node, Unfolded) and len(node.path.parts) > 1:
            self._add(node.path, MACROS)
        elif kind is Kind.PATH or kind is Kind.TYPE_PATH:
            self._add(node, VALUES if kind is Kind.PATH else TYPES)
        elif kind is Kind.USE:
            leaves = declarations.use_leaves(syntax.use_tree(node), [])
            self.paths += [(leaf.path, TYPES) for leaf in leaves]
        elif kind is Kind.METHOD:
            # Outside an `impl` of the macro's own, `self` may be in the caller's `impl` of that very trait.
            if self.is_in_impl or first_token(syntax.receiver(node)).text != "self":
                self.methods.append(syntax.method_name(node))
        elif kind is Kind.GENERIC_PARAMETER:
            self.bound.add(name_of(syntax.parameter_name(node)))
        elif kind is Kind.BINDING:
            for name in [part for part in node.parts if isinstance(part, Token) and is_name(part)]:
                if name.text[0].isupper() and len(node.parts) == 1:
                    self.paths.append(([name], VALUES))
                else:
                    self.bound.add(name_of(name))
        children, was_in_impl = node.children(), self.is_in_impl
        self.is_in_impl = was_in_impl or kind is Kind.IMPL
        for child in children[1:] if kind is Kind.CONSTRAINT else children:  # the `Item` of `Item = u8`
            self._visit(child)
        self.is_in_impl = was_in_impl

    def _add_write(self, call: Unfolded) -> None:
        """A parameter may be a `Formatter`, which needs no trait."""
        arguments = syntax.inner(call).children()
        if arguments and arguments[0].kind in (Kind.PATH, Kind.UNARY):
            destination = last_token(arguments[0])
            if isinstance(destination.origin, Marked) and name_of(destination) in self.variables:
                self.writes.append(last_token(call.path))

    def _add(self, path: Node, namespace: Namespace) -> None:
        tokens = [part for part in path.parts if isinstance(part, Token)]
        segments = [token for index, token in enumerate(tokens) if token.text != "::" or not index]
        if isinstance(syntax.path_start(path), Token):
            self.paths.append((segments, namespace))
        if namespace is VALUES and len(segments) > 1 and not segments[-2].text.islower():
            self.methods.append(segments[-1])


class CallerNames:
    """`sites` are places in the macro's own crate where its names resolve: its definition, and its calls."""

    def __init__(self, macro: WrittenMacro, declared: OwnNames, sites: Callable[[], list[Site]]) -> None:
        self.macro = macro
        self.unit = macro.file.module.unit
        self.declared = declared
        self.sites = sites

    def check_path(self, path: list[Token], namespace: Namespace, bound: set[str]) -> Finding | None:
        first = path[0]
        if isinstance(first, CrateToken):
            return (
                self._private_part(path, namespace) if first.unit.crate.root == self.unit.crate.root else None
            )
        if first.text == "self" and len(path) > 1 and isinstance(path[1].origin, Marked):
            return self.check_path(path[1:], namespace, set())
        if first.text == "::":
            return self._other_crate(path[1]) if len(path) > 1 else None
        name = name_of(first)
        if not is_name(first) or name in bound or name in self.declared.names or name in PRIMITIVES:
            return None
        if name in _PRELUDE and FIRST_EDITIONS.get(name, 0) <= first.origin.edition:
            return self._shadowable(first, f"::{_PRELUDE[name]}::{name}")
        if name in ("std", "core") and len(path) > 1:
            return self._shadowable(first, f"::{name}")
        if self.declared.has_glob or name == self.unit.crate.name:
            return None
        if len(path) > 1 and (finding := self._other_crate(first)) is not None:
            return finding
        for site in self.sites():
            named = self.look_up(name, site, TYPES if len(path) > 1 else namespace)
            if named is not None:
                message = (
                    f"`{self.macro.name}!` names `{name}`, which a caller in another crate will not have"
                )
                return Finding(
                    LintCode.CALLER_LACKS_NAME, first, message, _how_to_name(named), "looked up at the caller"
                )
        return None

    def look_up(self, name: str, site: Site, namespace: Namespace) -> Named | None:
        """Reads no other crate. A tuple struct is spelled as a type in a pattern, so both kinds count."""
        session = self.unit.session
        was_hiding, session.hides_other_crates = session.hides_other_crates, True
        try:
            for each in (namespace, VALUES) if namespace is TYPES and name[0].isupper() else (namespace,):
                for named in names.lexical(name, site, each, names.WRITTEN) or names.member(
                    site.module, name, each, names.WRITTEN
                ):
                    if names.GUESSED not in named.conditions:
                        return named
            return None
        finally:
            session.hides_other_crates = was_hiding

    def check_call(self, path: list[Token], own: list[WrittenMacro]) -> Finding | None:
        """`own` are the package's macros of the name that is called."""
        at, name, outer = path[-1], name_of(path[-1]), self.macro.name
        is_exported = any(each.is_exported for each in own)
        if len(path) > 1 or self.macro.macro.has_local_inner_macros:
            if is_exported or self._is_public_macro(name) or not (own or name in STD_PRELUDE_MACROS):
                return None
            message = f"`{outer}!` calls `$crate::{name}!`, which is not exported"
            help = f"add `#[macro_export]` to `{name}!`" if own else f"write `::{_home(name)}::{name}!`"
            label = "`local_inner_macros` looks for it in this crate" if len(path) == 1 else ""
            return Finding(LintCode.CALLER_LACKS_NAME, at, message, help, label)
        if name + "!" in self.declared.names or name in self.declared.names:
            return None
        if name in STD_PRELUDE_MACROS:
            return self._shadowable(at, f"::{_home(name)}::{name}!")
        found = own or any(self.look_up(name, site, MACROS) for site in self.sites()) or self.unit.macro_use
        if not found or self.declared.has_glob:
            return None
        message = f"`{outer}!` calls `{name}!` by a bare name, which its caller may not have imported"
        help = f"write `$crate::{name}!`"
        if not is_exported:
            help = f"add `#[macro_export]` to `{name}!` and {help}" if own else f"re-export it, and {help}"
        return Finding(LintCode.CALLER_LACKS_NAME, at, message, help, "looked up at the caller")

    def _is_public_macro(self, name: str) -> bool:
        return any(named.visibility is None for named in names.member(self.unit.root, name, MACROS))

    def _shadowable(self, at: Token, full: str) -> Finding:
        message = f"a caller's own `{name_of(at)}` would take the place of this one in `{self.macro.name}!`"
        return Finding(LintCode.SHADOWABLE_NAME, at, message, f"write `{full}`")

    def _other_crate(self, at: Token) -> Finding | None:
        name = name_of(at)
        if name in self.declared.names or name in ("std", "core") or name == self.unit.crate.name:
            return None
        if name not in STD_CRATES and name not in self.unit.crate.dependencies:
            return None
        message = f"`{self.macro.name}!` names the crate `{name}`, which a caller may not have"
        help = f"add `#[doc(hidden)] pub use {name};` to the crate root, and write `$crate::{name}`"
        if name in STD_CRATES:
            help = help.replace("pub use", "pub extern crate")
        return Finding(LintCode.CALLER_LACKS_NAME, at, message, help, "looked up at the caller")

    def _private_part(self, path: list[Token], namespace: Namespace) -> Finding | None:
        session, owner = self.unit.session, self.unit.root
        was_hiding, session.hides_other_crates = session.hides_other_crates, True
        try:
            for segment in path[1:]:
                name = name_of(segment)
                spaces = [TYPES] if segment is not path[-1] else [namespace, TYPES, VALUES]
                found = [named for each in spaces for named in names.member(owner, name, each, names.WRITTEN)]
                if found and all(named.visibility is not None for named in found):
                    if not isinstance(segment.origin, Marked) or "*" in owner.imports:
                        return None  # the caller's word, or a glob may export another
                    message = f"`{self.macro.name}!` names `{name}`, which is private to this crate"
                    help = "make it `pub`, with `#[doc(hidden)]` if it is not for callers"
                    return Finding(LintCode.CALLER_LACKS_NAME, segment, message, help, "private")
                if len(found) != 1 or found[0].definition.kind is not DefKind.MODULE:
                    return None
                assert found[0].definition.members is not None
                owner = found[0].definition.members
            return None
        finally:
            session.hides_other_crates = was_hiding


def _home(macro: str) -> str:
    return "core" if macro in CORE_PRELUDE_MACROS else "std"


def full_path(named: Named) -> str | None:
    """The item's path from `$crate` or from std. None for an item of a dependency."""
    definition = named.definition
    if definition.kind is DefKind.STD and definition.name.partition("::")[0] in ("std", "core"):
        return "::" + definition.name
    if definition.entry is None:
        return None
    return "::".join(["$crate", *definition.entry.site.module.path()[1:], definition.name])


def _how_to_name(named: Named) -> str:
    path = full_path(named) if named.definition.kind is not DefKind.VARIANT else None
    if path is None:
        return "write its path from `$crate`, with a public re-export if it is another crate's"
    return f"write `{path}`" + ("" if path.startswith("::") else ", which has to be public")
