"""Why a macro's name means nothing here, by looking for it everywhere that it is not in scope."""

from __future__ import annotations

import os
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Protocol

from expander.crates import Crate
from expander.diagnose.no_match import Cause
from expander.diagnose.places import Places
from expander.diagnose.token_text import words
from expander.expand.unseen_names import Maker, unseen_makers
from expander.incremental.inputs import Inputs
from expander.nameres import declarations, module_search, names
from expander.nameres.modules import MACROS, TYPES, VALUES, Definition, DefKind, Entry, Module, Site, Unit
from expander.std_names import STD_PRELUDE_MACROS
from grammar.cfg import all_of, option
from grammar.kinds import Kind
from grammar.lexer import WrittenGroup
from grammar.tokens import Token, name_of
from grammar.tree import Item, MacroCall, first_token, tokens_of


class BuildSystem(Protocol):
    """What only the build system knows."""

    def is_at_hand(self, crate: Crate) -> bool:
        """Whether it can be read without a download."""

    def why_absent(self, crate: Crate, dependency: str) -> Cause | None:
        """Why a crate cannot name this other crate, if its manifest has it all the same."""


def why_missing(path: list[Token], site: Site, places: Places, packages: BuildSystem) -> Cause | None:
    search = _MacroSearch(path[-1], site, places, packages)
    prefix = path[:-1]
    return search.by_path(prefix) if prefix and prefix[-1].text != "::" else search.by_name()


class _MacroSearch:
    def __init__(self, token: Token, site: Site, places: Places, packages: BuildSystem) -> None:
        self.token = token
        self.name = name_of(token)
        self.site = site
        self.unit = site.module.unit
        self.places = places
        self.packages = packages

    def by_name(self) -> Cause | None:
        module = self.site.module
        scopes = [module, module.named_ancestor()]
        for declared in [each for scope in scopes for each in scope.imports.get(self.name, [])]:
            if len(declared.path) > 1:
                imported = declared.path[-1]
                cause = _MacroSearch(imported, declared.entry.site, self.places, self.packages).by_path(
                    declared.path[:-1]
                )
                if cause is not None:
                    return cause
        return (
            self.out_of_scope()
            or self.switched_off(self.unit)
            or self.in_a_dependency()
            or self.needs_std()
            or self.not_a_macro()
            or self.guess(
                [module, *self.preludes()],
                {*STD_PRELUDE_MACROS, *module.imports, *[d.name for d in self.unit.macros]},
            )
        )

    def by_path(self, prefix: list[Token]) -> Cause | None:
        found = names.resolve(prefix, self.site, TYPES)
        owner = found[0].definition if found else None
        if owner is None:
            return self.missing_owner(prefix)
        if not isinstance(owner, Module):
            return None
        unit = owner.unit
        local = self.definitions(unit)
        if local and local[0].entry is not None and not local[0].entry.attributes.find("macro_export"):
            text = f"`{self.name}!` at {self.place(local[0])} is not exported, so it has no path"
            fix = (
                f"`pub(crate) use {self.name};` after it" if unit is self.unit else "`#[macro_export]` on it"
            )
            return Cause("not-exported", text, f"put {fix}")
        if local and owner is not unit.root:
            root = "crate" if unit is self.unit else unit.crate.name
            text = "`#[macro_export]` puts a macro in its crate's root, not in its module"
            return Cause("exported-at-root", text, f"write `{root}::{self.name}!`")
        known = {*declarations.load(owner).names[MACROS], *owner.imports}
        text = f"`{'::'.join(owner.path())}` has no macro of this name"
        unknown = Cause("not-in-module", text, f"`cbh search {self.name}` looks for it in every crate")
        return (
            self.switched_off(unit)
            or self.guess([owner], known | set(module_search.export_hints(unit)))
            or unknown
        )

    def preludes(self) -> list[Module]:
        """Where else a bare name can come from: the modules around, and those with `#[macro_use]`."""
        found: list[Module] = []
        scope: Module | None = self.site.module
        while scope is not None:
            found += [scope, *[child for child in scope.children if child.entry and _has_macro_use(child)]]
            scope = scope.parent
        crates = [
            named.definition for each in self.unit.macro_use for named in names.resolve_import(each, TYPES)
        ]
        return found + [crate for crate in crates if isinstance(crate, Module)]

    def guess(self, homes: list[Module], known: set[str]) -> Cause | None:
        """A definition that only a build can show, or else a slip. Derives and attributes seldom make one."""
        seen: set[tuple[Module, str]] = set()
        makers = [each for home in homes for each in unseen_makers(home, self.name, MACROS, seen)]
        slip = self.misspelt(known)
        for maker, name, at in sorted(makers, key=lambda each: each.maker.value):
            if maker is Maker.BUILD_SCRIPT:
                text = f"`{name}` may define it in code that its build script makes, and that has not run"
                cause = Cause("needs-build", text, "run `cargo check` once, and expand again")
            elif at is not None and (maker is Maker.CALL or slip is None):
                text = f"the proc macro `{name}` at {self.places.line(at)} may define it, and was not run"
                help = "expand with `--proc-macros`"
                if maker is Maker.ATTRIBUTE:
                    help = f"define it above the call, or import it with `use`; or else {help}"
                cause = Cause("needs-proc-macro", text, help)
            else:
                continue
            if slip is None:
                return cause
            return Cause(slip.kind, f"{slip.text}; or else {text}", f"{slip.help}; or else {cause.help}")
        return slip

    def missing_owner(self, prefix: list[Token]) -> Cause | None:
        segments = [token for token in prefix if token.text != "::"]
        first = name_of(segments[0])
        if len(segments) > 1 or first in self.unit.crate.dependencies:
            inner = _MacroSearch(segments[-1], self.site, self.places, self.packages)
            found = names.resolve(prefix[:-1], self.site, TYPES) if len(segments) > 1 else []
            owner = found[0].definition if found else None
            if isinstance(owner, Module):
                return inner.switched_off(owner.unit)
            return inner.missing_owner(prefix[:-1]) if len(segments) > 1 else None
        crate = self.unit.crate
        cause = self.packages.why_absent(crate, first)
        cause = cause or _MacroSearch(segments[0], self.site, self.places, self.packages).switched_off(
            self.unit
        )
        if cause is not None:
            return cause
        if not crate.version:
            text = f"`{first}` is not a module here, and a file outside any package has no dependencies"
            return Cause("missing-dependency", text, f"put the file in a package that depends on `{first}`")
        text = f"`{first}` is neither a module in scope nor a dependency of `{crate.package}`"
        return Cause("missing-dependency", text, f"if it is a crate, run `cargo add {first}`")

    def place(self, definition: Definition) -> str:
        assert definition.macro is not None
        return self.places.line(definition.macro.token)

    def definitions(self, unit: Unit) -> list[Definition]:
        module_search.visit_modules(unit.root, None, lambda module: False)
        return [definition for definition in unit.macros if definition.name == self.name]

    def out_of_scope(self) -> Cause | None:
        found = self.definitions(self.unit)
        here = self.site.module
        found.sort(key=lambda each: each.entry is None or not here.is_within(each.entry.site.module))
        if not found or found[0].entry is None:
            return None
        entry, name = found[0].entry, self.name
        home, defined = entry.site.module, f"`{name}!` is defined at {self.place(found[0])}"
        if here.is_within(home):
            help = "a `macro_rules!` is only visible below itself: move it above the call"
            if here.named_ancestor() is not home.named_ancestor():
                help = "a `macro_rules!` is only visible below itself: move it above the `mod` line"
            return Cause("defined-later", f"{defined}, which comes later", help)
        if entry.attributes.find("macro_export"):
            return Cause("missing-use", f"{defined}, but not imported here", f"add `use crate::{name};`")
        if home.kind is DefKind.BLOCK:
            text = f"{defined}, inside a block, and ends with it"
            return Cause("defined-in-block", text, "move it out of that function or block")
        path = "::".join(["crate", *home.path()[1:], name])
        if name in home.imports:
            return Cause("missing-use", f"{defined}, but not imported here", f"add `use {path};`")
        closed: Module | None = home
        outermost = home
        while closed is not None and not here.is_within(closed):
            if closed.entry is not None and not _has_macro_use(closed):
                at = self.places.line(first_token(closed.entry.node))
                text = f"{defined}, in the module `{closed.name}`, which has no `#[macro_use]`"
                help = (
                    f"put `#[macro_use]` on `mod {closed.name}` at {at}, above its users; "
                    f"or add `pub(crate) use {name};` after the macro and `use {path};` here"
                )
                return Cause("missing-macro-use", text, help)
            outermost, closed = closed, closed.parent
        text = f"{defined}, but `#[macro_use] mod {outermost.name}` comes later than this call"
        return Cause("defined-later", text, f"move `mod {outermost.name}` above the code that uses it")

    def switched_off(self, unit: Unit) -> Cause | None:
        module_search.visit_modules(unit.root, None, lambda module: False)
        scope = self.site.module
        entries = [
            *(scope.entries if scope.kind is DefKind.BLOCK and unit is self.unit else []),
            *unit.root.entries,
        ]
        for entry in _inactive(entries):
            if self.would_provide(entry):
                return self.gate(entry)
        return None

    def would_provide(self, entry: Entry) -> bool:
        node = entry.node
        if isinstance(node, Item) and node.name is not None and node.kind in (Kind.MACRO_RULES, Kind.MODULE):
            if name_of(node.name) == self.name:
                return True
            if node.kind is Kind.MODULE and node.body() is None:
                stem = os.path.normpath(os.path.join(entry.site.directory.modules(), name_of(node.name)))
                return _is_defined_under(stem, self.name)
        tokens = [
            each
            for each in tokens_of(node)
            if not isinstance(each, WrittenGroup) or self.name in each.written()
        ]
        texts = [word.text for word in words(tokens)]
        if node.kind is Kind.USE:
            return self.name in texts
        return any(texts[i - 2] == "macro_rules" for i, text in enumerate(texts) if text == self.name)

    def gate(self, entry: Entry) -> Cause:
        crate = entry.site.module.unit.crate
        unmet = [cfg for cfg in entry.attributes.cfgs if cfg.holds(crate.cfg) is False]
        condition = ", ".join([cfg.text for cfg in unmet])
        at = self.places.line(first_token(entry.node))
        text = f"`{self.name}` only exists under `cfg({condition})`, at {at}, which is off"
        features = [
            tested.value
            for tested in all_of(unmet).options()
            if tested.name == "feature" and tested.value is not None and not tested.holds(crate.cfg)
        ]
        if not features:
            flag = "`--tests`" if unmet == [option("test")] else "`--target` or `--cfg`"
            return Cause("cfg-off", text, f"put the call under the same `cfg`, or expand with {flag}")
        listed = ",".join(features[:1] if unmet[0].operator == "any" else features)
        if crate is self.unit.crate:
            help = f"expand with `--features {listed}`, or put the call under the same `cfg`"
        else:
            help = f"turn the feature on: `cargo add {crate.package} --features {listed}`"
        return Cause("feature-off", text, help)

    def in_a_dependency(self) -> Cause | None:
        crate = self.unit.crate
        for name, dependency in crate.dependencies.items():
            if not self.packages.is_at_hand(dependency):
                continue
            unit = self.unit.session.unit(dependency)
            for named in names.member(unit.root, self.name, MACROS, names.WRITTEN):
                if named.visibility is None and named.definition.kind in (
                    DefKind.MACRO_RULES,
                    DefKind.PROC_MACRO,
                ):
                    old = f"put `#[macro_use]` on `extern crate {name};`"
                    help = old if crate.edition == 2015 else f"add `use {name}::{self.name};`"
                    return Cause("missing-use", f"`{name}` has `{self.name}!`, but it is not imported", help)
            if (
                self.name in module_search.export_hints(unit)
                and (cause := self.switched_off(unit)) is not None
            ):
                return cause
        return None

    def needs_std(self) -> Cause | None:
        if self.name not in STD_PRELUDE_MACROS:
            return None
        home = "alloc" if self.name in ("vec", "format") else "std"
        text = f"`{self.name}!` is {home}'s, and this crate is `no_std`"
        return Cause("no-std", text, f"add `extern crate {home};` and `use {home}::{self.name};`")

    def not_a_macro(self) -> Cause | None:
        for named in names.lexical(self.name, self.site, VALUES):
            if named.definition.kind is DefKind.FUNCTION:
                return Cause("not-a-macro", f"`{self.name}` is a function", "remove the `!`")
        return None

    def misspelt(self, known: set[str]) -> Cause | None:
        others = {name.lower(): name for name in sorted(known - {self.name})}
        close = [others[name] for name in get_close_matches(self.name.lower(), others, 1, 0.75)]
        if not close:
            return None
        return Cause(
            "misspelling", f"`{self.name}!` looks like a slip for `{close[0]}!`", f"write `{close[0]}!`"
        )


def _has_macro_use(module: Module) -> bool:
    assert module.entry is not None
    inner = module.inner
    return bool(module.entry.attributes.find("macro_use") or (inner is not None and inner.find("macro_use")))


def _inactive(entries: list[Entry]) -> Iterator[Entry]:
    for entry in entries:
        if not entry.attributes.active:
            yield entry
        elif isinstance(entry.definition, Module):
            yield from _inactive(entry.definition.entries)
        elif isinstance(entry.node, MacroCall):
            yield from _inactive(entry.entries)


def _is_defined_under(stem: str, name: str) -> bool:
    """Among the files of a module that is not read."""
    inputs = Inputs()
    files = [stem + ".rs", *inputs.rust_files(stem)]
    return any(name in inputs.search(path, "macro_rules", module_search.MACRO_DEFINITION) for path in files)
