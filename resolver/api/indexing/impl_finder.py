"""Finds the impls that a question about one name needs, and adds only those to a partial index.

An impl for `Socket` may be written for any of its aliases, so the search goes in rounds: the files that
name `Socket` give `type Stream = Socket`, and then the files that name `Stream` are opened too.
"""

from collections.abc import Callable
from typing import Final

from expander.nameres import names
from expander.nameres.calls import expand_call
from expander.nameres.modules import TYPES, Definition, DefKind, Entry, Module, Named, Site
from grammar import syntax
from grammar.cfg import CERTAIN
from grammar.kinds import Kind
from grammar.lexer import WrittenGroup
from grammar.tokens import IDENT, Fragment, Group, Token, name_of
from grammar.tree import Item, MacroCall, Node, resolved, tokens_of
from resolver.api.impl_headers import bare_type, impl_types, type_name
from resolver.api.index import BLANKET, BY_REFERENCE, ProcMacroCall, Ref, Refs, table_key
from resolver.api.indexing import impls
from resolver.api.indexing.exports import sources
from resolver.api.indexing.macro_attributes import derives
from resolver.api.indexing.opened_files import OpenedFile, SearchArea
from resolver.api.indexing.partial_builder import PartialBuilder
from resolver.api.indexing.proc_macro_calls import calls_on
from resolver.api.indexing.skimming import ANY_WORD, BLANKET_IMPL, NAMELESS_TYPE, Skim, blanket_mark, declares
from resolver.api.indexing.type_references import bounds, parameters
from resolver.api.partial_index import FoundImpls, ImplOrigin
from resolver.api.std_items import NAMELESS_PRIMITIVES

# A register's reader has thousands of aliases. Each has its own impls, which a read of that alias finds.
_MOST_ALIASES: Final = 40
_MOST_FILES_THAT_ARE_OFF: Final = 6


class _Headers:
    """The impls and the aliases of a file, by the words in them."""

    def __init__(self, file: OpenedFile) -> None:
        self.types: dict[str, list[Entry]] = {}
        self.traits: dict[str, list[Entry]] = {}
        self.aliases: dict[str, list[Entry]] = {}
        for entry in file.entries:
            node = entry.node
            if node.kind == Kind.IMPL:
                self._add_impl(entry)
            elif node.kind == Kind.TYPE_ALIAS and node.has("="):
                self.aliases.setdefault(_head(_target(entry)[0]), []).append(entry)
            for meta in entry.attributes.metas:
                for path in derives(meta):
                    self.traits.setdefault(name_of(path[-1]), []).append(entry)

    def _add_impl(self, entry: Entry) -> None:
        node = entry.node
        assert isinstance(node, Item)
        types = impl_types(node)
        head = _head(types[-1])
        words = {head, *[word for one in types for word in _words(tokens_of(one))]}
        generics = parameters(node)
        if head in generics and resolved(types[-1]).kind is Kind.TYPE_PATH:
            bound = _head(generics[head][0]) if generics[head] else ""
            is_renamed = any(
                name_of(one.path[-1]) != bound for one in entry.site.module.imports.get(bound, [])
            )
            words.add(BLANKET_IMPL if is_renamed or bound == ANY_WORD else blanket_mark(bound))
        if len(types) > 1:
            self.traits.setdefault(_head(types[0]), []).append(entry)
        for word in words:
            self.types.setdefault(word, []).append(entry)


def _words(tokens: list[Token]) -> list[str]:
    found: list[str] = []
    for token in tokens:
        if isinstance(token, (Group, Fragment)):
            found += _words(token.tokens)
        elif token.kind == IDENT:
            found.append(name_of(token))
    return found


def _target(alias: Entry) -> tuple[Node, Site]:
    """The type that an alias stands for, or that its macro call makes, and where its names are resolved."""
    node, site = bare_type(syntax.initializer(alias.node)), alias.site
    while isinstance(node, MacroCall):
        outcome = expand_call(node, site)
        if outcome.result is None:
            break
        node, site = bare_type(outcome.result), outcome.site
    return node, site


def _head(node: Node) -> str:
    """The word under which a skim lists a type."""
    node = bare_type(node)
    if node.kind is Kind.BOUNDS_TYPE and (principal := next(bounds(node), None)):
        return _head(principal)
    is_nameless = node.kind in (Kind.POINTER_TYPE, Kind.ARRAY_TYPE, Kind.TUPLE_TYPE, Kind.FN_TYPE)
    return NAMELESS_TYPE if is_nameless else type_name(node) or ANY_WORD


def _may_have_member(node: Node, name: str) -> bool:
    body = node.body() if isinstance(node, Item) and node.kind in (Kind.IMPL, Kind.TRAIT) else None
    if body is None or not isinstance(body.group, WrittenGroup):
        return False
    is_of_a_trait = node.kind == Kind.IMPL and len(impl_types(node)) > 1
    return not is_of_a_trait and declares(body.group.written(), name)


def _has(refs: Refs, key: Ref) -> bool:
    return any(table_key(ref) == key for ref in refs)


class _Spellings:
    """The words by which an impl may name something, and the files to look in."""

    def __init__(self, region: SearchArea) -> None:
        self.region = region
        self.words: list[str] = []
        self.files: list[OpenedFile] = list(region.opened)
        self.has_too_many_aliases = False

    def entries(self, tables: list[dict[str, list[Entry]]]) -> list[Entry]:
        words = [*self.words, ANY_WORD]
        return [entry for table in tables for word in words for entry in table.get(word, [])]


class ImplFinder:
    def __init__(self, builder: PartialBuilder) -> None:
        self.builder = builder
        self._headers: dict[OpenedFile, _Headers] = {}

    def _of(self, file: OpenedFile) -> _Headers:
        if file not in self._headers:
            self._headers[file] = _Headers(file)
        return self._headers[file]

    def _spellings(self, key: Ref, words_of: Callable[[Skim], str]) -> _Spellings:
        """`key` is one of the crate's items, or the name of another crate's."""
        builder, files = self.builder, self.builder.files
        meant: set[Definition] = set()
        if isinstance(key, int):
            definition = builder.definition(key)
            assert definition.entry is not None
            found = _Spellings(builder.region_of(definition.entry.site.conditions))
            found.files.append(files.of(definition.entry.site.module))
            meant.add(definition)
            fresh = [definition.name]
        else:
            found = _Spellings(builder.region_of(CERTAIN))
            fresh = [NAMELESS_TYPE if key in NAMELESS_PRIMITIVES else key]
        region = found.region
        while fresh:
            found.words += fresh
            aliasing = [file for word in fresh for file in region.having(word, lambda skim: skim.aliased)]
            opened = files.open_in(region, aliasing) if len(aliasing) <= _MOST_ALIASES else []
            others = self._other_names(list(dict.fromkeys(found.files + opened)), fresh, meant, key)
            if len(aliasing) > _MOST_ALIASES or len(others) > _MOST_ALIASES:
                found.has_too_many_aliases = True
                break
            found.files += [files.of(module) for module, _ in others]
            fresh = [name for name in dict.fromkeys([name for _, name in others]) if name not in found.words]
        for word in found.words:
            found.files += files.open_in(region, region.having(word, words_of))
        found.files = list(dict.fromkeys(found.files))
        return found

    def _other_names(
        self, files: list[OpenedFile], words: list[str], meant: set[Definition], key: Ref
    ) -> list[tuple[Module, str]]:
        """The aliases and renaming imports of the definitions in `meant`, to which it adds those aliases."""

        def is_meant(found: list[Named]) -> bool:
            if isinstance(key, str) and all(one.definition.kind == DefKind.STD for one in found):
                return True
            return any(one.definition in meant for one in found)

        others: list[tuple[Module, str]] = []
        for file in files:
            for entry in [entry for word in words for entry in self._of(file).aliases.get(word, [])]:
                (target, site), alias = _target(entry), entry.definition
                is_path = target.kind == Kind.TYPE_PATH
                if (
                    alias is not None
                    and alias not in meant
                    and (not is_path or is_meant(names.resolve(syntax.segments(target), site, TYPES)))
                ):
                    meant.add(alias)
                    others.append((entry.site.module, alias.name))
                    if alias.name in words:  # as in `type R = crate::R<Spec>`, whose aliases also say `R`
                        others += self._other_names(files, [alias.name], meant, key)
                if len(others) > _MOST_ALIASES:
                    return others
            for one in file.imports():
                taken = name_of(one.path[-1])
                if (
                    taken in words
                    and one.name not in (taken, "*", "_")
                    and is_meant(names.resolve_import(one, TYPES))
                ):
                    others.append((one.entry.site.module, one.name))
        return others

    def _rows(self, origin: ImplOrigin, entry: Entry, add: Callable[[], None]) -> list[int]:
        """The numbers of an entry's impls. `add` indexes them if no question has needed them yet."""
        index = self.builder.partial
        key = origin.value, self.builder.files.positions[entry]
        if key not in index.impls_from:
            before = len(index.impls)
            add()
            index.impls_from[key] = list(range(before, len(index.impls)))
        return index.impls_from[key]

    def _added(self, entries: list[Entry]) -> list[int]:
        """Indexes the entries' impls, in the order of a whole index: derives, then written impls."""
        positions = self.builder.files.positions
        ordered = sorted(set(entries), key=lambda entry: (entry.node.kind == Kind.IMPL, positions[entry]))
        return [number for entry in ordered for number in self._added_for(entry)]

    def _added_for(self, entry: Entry) -> list[int]:
        builder, definition = self.builder, entry.definition
        if definition is None:
            return self._rows(ImplOrigin.WRITTEN, entry, lambda: impls.add_impl(builder, entry))
        return self._rows(ImplOrigin.ATTRIBUTES, entry, lambda: impls.add_implied_impls(builder, definition))

    def around_type(self, key: Ref) -> FoundImpls:
        builder, index = self.builder, self.builder.index
        found = self._spellings(key, lambda skim: skim.types)
        entries = found.entries([self._of(file).types for file in found.files])
        own = builder.definition(key).entry if isinstance(key, int) else None
        numbers = self._added(entries if own is None else [own, *entries])
        calls: list[ProcMacroCall] = []
        if own is not None and isinstance(key, int):
            bindings = [
                one
                for file in found.files
                for one in file.bindings
                if one.owner and name_of(one.owner[-1]) in found.words
            ]
            if bound := impls.bindings_by_owner(builder, bindings).get(key):
                numbers += self._rows(
                    ImplOrigin.BINDINGS, own, lambda: impls.add_bindings(builder, key, bound)
                )
            blocks = [block for file in found.files for block in file.foreign_blocks]
            calls = [
                call for entry in dict.fromkeys([own, *entries, *blocks]) for call in calls_on(builder, entry)
            ]
        return FoundImpls(
            [number for number in numbers if _has(index.impl(number).type, key)],
            [number for number in numbers if _has(index.impl(number).mentions, key)],
            [tuple(call) for call in calls],
            found.region.is_whole,
            found.has_too_many_aliases,
        )

    def with_member(self, number: int, name: str) -> list[int]:
        """The impls for a type in the files that declare a name, though their features are off."""
        builder = self.builder
        words = self._spellings(number, lambda skim: skim.types).words
        files = [
            file
            for file in builder.text.declaring(name, builder.text.files)
            if any(f" {word} " in builder.text.skim(file).types for word in words)
        ]
        opened = [
            one for file in files[:_MOST_FILES_THAT_ARE_OFF] for one in builder.files.open_anywhere(file)
        ]
        entries = [entry for file in opened for word in words for entry in self._of(file).types.get(word, [])]
        return [one for one in self._added(entries) if number in builder.index.impl(one).type]

    def of_trait(self, key: Ref) -> FoundImpls:
        found = self._spellings(key, lambda skim: skim.traits)
        entries = found.entries([self._of(file).traits for file in found.files])
        numbers = [
            number for number in self._added(entries) if _has(self.builder.index.impl(number).trait, key)
        ]
        return FoundImpls(numbers, [], [], found.region.is_whole, found.has_too_many_aliases)

    def blankets(self, traits: list[str]) -> list[int]:
        """The blanket impls whose bounds are among `traits`, and perhaps more."""
        builder = self.builder
        region = builder.region_of(CERTAIN)
        marks = [BLANKET_IMPL, *[blanket_mark(name) for name in traits]]
        named = [file for mark in marks for file in region.having(mark, lambda skim: skim.types)]
        files = region.opened + builder.files.open_in(region, list(dict.fromkeys(named)))
        numbers = self._added(
            [entry for file in files for mark in marks for entry in self._of(file).types.get(mark, [])]
        )
        return [n for n in numbers if builder.index.impl(n).flags & (BLANKET | BY_REFERENCE) == BLANKET]

    def calls_in(self, number: int) -> list[ProcMacroCall]:
        """The proc macros that may add names to a module."""
        builder = self.builder
        skipped: set[Definition] = set()

        def is_wanted(module: Module) -> bool:
            if module in skipped:
                return False
            builder.files.of(module)
            for glob in builder.globs_left_out(module):
                skipped.update([source.definition for source in names.resolve_import(glob, TYPES)])
            return True

        start = builder.module(number)
        is_wanted(start)
        calls: list[ProcMacroCall] = []
        for module in sources(start, is_wanted):
            file = builder.files.of(module)
            inside = [entry for entry in file.entries + file.foreign_blocks if entry.site.module is module]
            inside.sort(key=lambda entry: (entry.definition is None, entry.node.kind != Kind.IMPL))
            own = [] if module.entry is None else [module.entry]
            calls += [call for entry in own + inside for call in calls_on(builder, entry)]
        return calls

    def add_declared(self, name: str) -> None:
        """The items of a name wherever they are, with the types and traits that have a member of it."""
        builder = self.builder
        for file in builder.files_declaring(name):
            owners = [
                one.entry
                for one in file.bindings
                if one.entry.definition and one.entry.definition.name == name
            ]
            for entry in file.entries:
                if entry.definition is not None and entry.definition.name == name:
                    builder.number_of(entry.definition)
                elif _may_have_member(entry.node, name):
                    if entry.definition is None:
                        self._added_for(entry)
                    else:
                        builder.number_of(entry.definition)
            bound = [one for one in file.bindings if one.entry in owners]
            for number in impls.bindings_by_owner(builder, bound):
                self.around_type(number)

    def files_around_traits(self) -> list[str]:
        """The files of the built part that declare traits, or implement those."""
        builder = self.builder
        region = builder.region_of(CERTAIN)
        files = [one.module.file for one in region.opened]
        for file in region.closed:
            if traits := builder.text.public_traits(file):
                files.append(file)
                for name in traits:
                    files += region.having(name, lambda skim: skim.traits)
        return list(dict.fromkeys(files))
