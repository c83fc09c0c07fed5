"""Turns a surveyed crate's definitions into rows of the index."""

import os

from expander.nameres import declarations
from expander.nameres.configured_attributes import Meta
from expander.nameres.modules import Definition, DefKind, Entry, Module, Named, Unit
from grammar import syntax
from grammar.cfg import CERTAIN, option
from grammar.kinds import Kind
from grammar.literals import only_string
from grammar.parser.entry import open_body
from grammar.tokens import Token, name_of
from grammar.tree import Body, MacroCall, Node, first_token, last_token, without_attributes
from grammar.tree import Item as ItemNode
from resolver.api.index import (
    ALWAYS,
    GENERATED,
    HIDDEN,
    NONE,
    OPEN_ENDED,
    PRIVATE,
    REQUIRED,
    SOMETIMES_DEPRECATED,
    UNNAMEABLE,
    ApiItem,
    ExportRow,
    Index,
    ItemKind,
    Refs,
    flag_if,
    joined,
)
from resolver.api.indexing import item_text
from resolver.api.indexing.exports import (
    NO_NAME,
    Exports,
    Route,
    best_routes,
    imports_behind,
    internal_names,
    is_hidden,
)
from resolver.api.indexing.gate_table import Gates
from resolver.api.indexing.macro_attributes import attribute_macros
from resolver.api.indexing.private_aliases import PrivateAliases
from resolver.api.indexing.provenance import Provenance
from resolver.api.indexing.survey import Survey
from resolver.api.indexing.type_references import TypeReferences, bounds, parameter_names, parameters

_KINDS: dict[DefKind, ItemKind] = {
    DefKind.MODULE: "module",
    DefKind.STRUCT: "struct",
    DefKind.ENUM: "enum",
    DefKind.UNION: "union",
    DefKind.TRAIT: "trait",
    DefKind.TYPE_ALIAS: "type_alias",
    DefKind.FUNCTION: "function",
    DefKind.CONST: "const",
    DefKind.STATIC: "static",
    DefKind.MACRO: "macro",
    DefKind.MACRO_RULES: "macro",
    DefKind.PROC_MACRO: "macro",
    DefKind.ATTRIBUTE_MACRO: "attribute",
    DefKind.DERIVE_MACRO: "derive",
}
_MEMBER_KINDS: dict[Kind, ItemKind] = {
    Kind.FUNCTION: "method",
    Kind.CONST: "assoc_const",
    Kind.TYPE_ALIAS: "assoc_type",
    Kind.FIELD: "field",
    Kind.VARIANT: "variant",
}
_HAS_IMPLS = ("struct", "enum", "union", "trait", "type_alias")
_WITHOUT_TYPES = (Kind.MODULE, Kind.MACRO_RULES, Kind.MACRO)
_INHERITED = HIDDEN | PRIVATE | UNNAMEABLE | SOMETIMES_DEPRECATED


class Builder:
    def __init__(self, survey: Survey, unit: Unit, directory: str, with_private: bool, index: Index) -> None:
        self.index = index
        self.unit = unit
        self.survey = survey
        self.with_private = with_private
        self.gates = Gates(unit.crate, self.index.gates)
        self.exports = Exports(self.gates)
        self.provenance = Provenance()
        self._private_aliases = PrivateAliases(self.may_be_alias, self.route_to)
        self.unrun_gates: set[int] = set()  # of the attribute macros on its items
        self.references = TypeReferences(self.number_of)
        self.numbers: dict[Definition, int] = {}
        self._directory = os.path.join(directory, "")
        self._files = {os.path.join(directory, file): number for number, file in enumerate(index.files)}
        self._macros: dict[Entry, tuple[tuple[str, int], ...]] = {}
        self._routes: dict[Definition, Route] = {}

    def route_to(self, definition: Definition) -> Route | None:
        return self._routes.get(definition)

    def may_be_alias(self, name: str) -> bool:
        return name in self.survey.alias_names

    def may_document_imports(self) -> bool:
        return self.survey.has_documented_imports

    def signature(self, entry: Entry) -> str:
        """A member's own code can look its private aliases up, so there they stay."""
        node = entry.node
        assert isinstance(node, ItemNode)
        text = item_text.signature(node, entry.site)
        is_kept = self.with_private or node.kind in _WITHOUT_TYPES
        return text if is_kept else self._private_aliases.spelled_out(text, entry)

    def add_definitions(self) -> None:
        """All of them, after a survey of the whole crate."""
        self._routes = best_routes(self.unit.root, self.exports.scope, self.gates)
        for definition in self._routes:
            self.number_of(definition)
        for definition in self.survey.definitions:
            self.number_of(definition)
        for module, scope in self.exports.scopes.items():
            number = self.numbers[module]
            if number == NONE:
                continue
            self.index.scopes[number] = self._scope(scope)
            if globs := self.glob_rows(self.exports.foreign_globs(module)):
                self.index.globs[number] = globs
            if globbed := self.exports.globbed.get(module):
                self.index.globbed[number] = globbed
        for module, number in self.modules() if self.with_private else []:
            scope, foreign = internal_names(module)
            self.index.internal_scopes[number] = self._scope(scope, module)
            self.index.internal_globs[number] = self.glob_rows(foreign)

    def add_gaps(self) -> None:
        """What the survey could not read, and what it saw of other platforms."""
        index = self.index
        modules = {(gate, problem): module for gate, problem, module in index.gaps}
        for conditions, problem, lacking in self.survey.gaps:
            key = self.gates.number(conditions), problem
            if key[0] != NONE and modules.get(key, NONE) == NONE:
                modules[key] = self.numbers.get(lacking, NONE) if lacking else NONE
        index.gaps = [(gate, problem, module) for (gate, problem), module in modules.items()]
        packed = {cfg: cfg.pack() for cfg in set(self.survey.elsewhere.values())}
        index.elsewhere.update({key: packed[cfg] for key, cfg in self.survey.elsewhere.items()})

    def modules(self) -> list[tuple[Module, int]]:
        """The modules in the index, with their numbers."""
        return [(one, n) for one, n in self.numbers.items() if isinstance(one, Module) and n != NONE]

    def _scope(
        self, scope: dict[str, list[Named]], inside: Module | None = None
    ) -> dict[str, list[ExportRow]]:
        exported = {name: self.export_rows(name, found, inside) for name, found in scope.items()}
        return {name: exports for name, exports in exported.items() if exports}

    def glob_rows(self, found: list[Named]) -> list[ExportRow]:
        rows = self.export_rows(NO_NAME, found)
        return [(str(path).removesuffix(f"::{NO_NAME}"), gate, hidden, "") for path, gate, hidden, _ in rows]

    def export_rows(self, name: str, found: list[Named], inside: Module | None = None) -> list[ExportRow]:
        exports: dict[ExportRow, None] = {}
        for named in found:
            definition = named.definition
            ref = definition.name if definition.kind is DefKind.STD else self.number_of(definition)
            gate = self.gates.number(named.conditions)
            if NONE not in (ref, gate):
                hidden = is_hidden(named) if inside is None else _is_private_import(named)
                exports[ref, gate, hidden, self._docs_on_use(named, name)] = None
        return list(exports)

    def _docs_on_use(self, named: Named, name: str) -> str:
        imports = imports_behind(named, name) if self.may_document_imports() else []
        return "\n\n".join(filter(None, [item_text.docs(one.attribute_nodes, one.site) for one in imports]))

    def number_of(self, definition: Definition) -> int:
        """Adds the definition when it is first asked for. NONE for what the index leaves out."""
        if definition not in self.numbers:
            entry = definition.entry
            self.numbers[definition] = NONE
            if entry is None:
                self._add_root()
            elif definition.kind is not DefKind.VARIANT:
                self._add(definition, entry)
            elif entry.parent is not None and entry.parent.definition is not None:
                self.number_of(entry.parent.definition)
        return self.numbers[definition]

    def _add_root(self) -> None:
        root = self.unit.root
        name = self.unit.crate.name
        span = self.span_of_file(root.file, root.body.group.origin.source.text if root.body else "")
        item = ApiItem(
            "crate", name, "", signature=f"extern crate {name}", docs=self._inner_docs(root), span=span
        )
        self.numbers[root] = self.index.add_item(item)

    def _inner_docs(self, module: Module) -> str:
        nodes = [
            part
            for part in (module.body.children() if module.body else ())
            if part.kind is Kind.INNER_ATTRIBUTE
        ]
        return item_text.docs(nodes, module.entries[0].site) if module.entries else ""

    def _add(self, definition: Definition, entry: Entry) -> None:
        node, module = entry.node, entry.site.module
        assert isinstance(node, ItemNode)
        is_imported = definition in self.survey.imported_types
        kind: ItemKind = "struct" if is_imported else _KINDS[definition.kind]
        name = definition.name
        route = self.route_to(definition)
        primitive = entry.attributes.find("rustc_doc_primitive")
        if route is not None:
            path, flags = route.path, flag_if(HIDDEN, route.is_hidden)
        elif primitive is not None:
            kind, name = "primitive", only_string(primitive.value) or name
            path, flags = name, 0
        else:
            is_public = kind in _HAS_IMPLS and declarations.visibility_of(node, module) is None
            if not (is_public or self.with_private) or _is_in_a_block(module):
                return
            path, flags = joined(*module.path()[1:], name), UNNAMEABLE if is_public else PRIVATE
        path_gate = ALWAYS if route is None else self.gates.any_of(route.conditions)
        outer = ApiItem("module", "", "", flags, unstable=self._instability(module), path_gate=path_gate)
        item = self.described(entry, kind, path, outer)
        if isinstance(definition, Module):
            item = self.as_module(item, definition)
        if item.gate == NONE or (
            isinstance(definition, Module) and definition.inner and not definition.inner.active
        ):
            return
        if kind == "primitive":
            item = item._replace(signature=name)
        elif is_imported:
            item = item._replace(signature=item.signature.replace("type ", "struct ", 1))
        elif kind in ("derive", "attribute") or definition.kind == DefKind.PROC_MACRO:
            item = item._replace(signature=_proc_macro_usage(kind, name, entry.attributes.metas))
        elif kind == "macro" and node.kind is Kind.MACRO and name[:1].isupper():  # std's own derives
            item = item._replace(kind="derive", signature=f"#[derive({name})]")
        number = self.numbers[definition] = self.index.add_item(item)
        if route is None:
            self.index.unexported.setdefault(f"!{name}" if kind == "primitive" else path, []).append(number)
        if kind == "type_alias" and node.has("="):
            target = syntax.initializer(node)
            item = item._replace(
                target=self.references.of_type(target, entry.site, parameters(node)).refs,
                shape=self.references.shape(target, entry.site, parameter_names(node)),
            )
        elif kind == "trait":
            item = item._replace(supertraits=self.traits(list(bounds(node)), entry))
        if kind in _HAS_IMPLS:
            item = item._replace(defaults=self.references.defaults(node, entry.site))
            self.index.items[number] = tuple(item)
            self._add_members(definition, entry, number, item)

    def traits(self, paths: list[Node], entry: Entry) -> tuple[Refs, ...]:
        return tuple([self.references.of_type(path, entry.site, {}).refs for path in paths])

    def as_module(self, item: ApiItem, module: Module) -> ApiItem:
        docs = "\n\n".join(filter(None, [item.docs, self._inner_docs(module)]))
        metas = module.inner.metas if module.inner else []
        item = item._replace(docs=docs, unstable=item_text.instability(metas, item.unstable, self.unit))
        if module.inner and module.inner.conditions and module.entry:
            gate = self.gates.number(module.entry.site.conditions | module.inner.conditions)
            item = item._replace(gate=item.gate if gate == NONE else gate)
        if item.deprecated is None:
            item = item._replace(deprecated=item_text.deprecation(metas))
        if module.file and module.body:
            item = item._replace(span=self.span_of_file(module.file, module.body.group.origin.source.text))
        return item

    def _instability(self, module: Module) -> str:
        if self.unit.crate.package not in ("core", "alloc", "std", "proc_macro") or module.parent is None:
            return ""
        metas = [
            *(module.inner.metas if module.inner else ()),
            *(module.entry.attributes.metas if module.entry else ()),
        ]
        return item_text.instability(metas, self._instability(module.parent), self.unit)

    def _add_members(self, definition: Definition, entry: Entry, number: int, owner: ApiItem) -> None:
        if definition.kind is DefKind.ENUM:
            declarations.variants(definition)
        self.index.members[number] = self.members(entry, owner, number)

    def members(self, entry: Entry, owner: ApiItem, number: int, impl: int = NONE) -> list[int]:
        """Adds the fields, variants or associated items of `entry` that a user can reach."""
        node = entry.node
        fields = node.child(Kind.TUPLE_FIELDS) if node.kind is Kind.STRUCT else node.child(Kind.FIELD_LIST)
        entries = (
            declarations.declare(fields, entry.site, entry).entries if fields else declarations.members(entry)
        )
        all_are_public = node.kind in (Kind.TRAIT, Kind.ENUM, Kind.VARIANT)
        numbers = []
        for position, member in enumerate(list(self.survey.items(entries))):
            item = member.node
            assert isinstance(item, ItemNode)
            is_public = all_are_public or declarations.visibility_of(item, member.site.module) is None
            if item.kind not in _MEMBER_KINDS or not (is_public or self.with_private):
                continue
            name = name_of(item.name) if item.name else str(position)
            row = self.described(member, _MEMBER_KINDS[item.kind], joined(owner.path, name), owner)
            if row.gate == NONE:
                continue
            flags = row.flags | flag_if(PRIVATE, not is_public)
            if node.kind is Kind.TRAIT and item.body() is None and not item.has("="):
                flags |= REQUIRED
            row = row._replace(flags=flags, owner=number, impl=impl)
            numbers.append(self.index.add_item(row))
            if member.definition is not None:
                self.numbers[member.definition] = numbers[-1]
            if item.kind is Kind.VARIANT and item.child(Kind.FIELD_LIST):
                self.index.members[numbers[-1]] = self.members(member, row, numbers[-1])
        return numbers

    def described(self, entry: Entry, kind: ItemKind, path: str, outer: ApiItem) -> ApiItem:
        node, metas = entry.node, entry.attributes.metas
        assert isinstance(node, ItemNode)
        flags = outer.flags & _INHERITED
        deprecated, unstable = outer.deprecated, outer.unstable
        if metas:
            flags |= flag_if(HIDDEN, outer.kind != "module" and item_text.has_doc_word(metas, "hidden"))
            own = item_text.deprecation(metas)
            deprecated, unstable = (
                deprecated if own is None else own,
                item_text.instability(metas, unstable, self.unit),
            )
            if own is not None and not any(meta.name == "deprecated" and meta.is_certain for meta in metas):
                flags |= SOMETIMES_DEPRECATED
        flags |= OPEN_ENDED if _is_open_ended(entry) else 0
        span, is_generated = self.span(entry)
        made = self.provenance.of(entry)
        conditions = entry.site.conditions
        if any(meta.name == "test" and meta.is_certain for meta in metas):
            conditions |= {option("test")}
        return ApiItem(
            kind,
            path.rpartition("::")[2],
            path,
            flags | flag_if(GENERATED, is_generated),
            self.gates.number(conditions),
            self.signature(entry),
            item_text.docs(entry.attribute_nodes, entry.site),
            span,
            deprecated,
            unstable,
            aliases=item_text.aliases(metas) if metas else "",
            path_gate=outer.path_gate,
            macros=self._macros_around(entry),
            made_by=made.macro if made else "",
            as_written=made.as_written if made else "",
        )

    def _macros_around(self, entry: Entry) -> tuple[tuple[str, int], ...]:
        """The outermost attribute macros: an attribute inside their input may be only a word of theirs."""
        outer = entry.parent or entry.site.module.entry
        if outer is not None and outer not in self._macros:
            self._macros[outer] = self._macros_around(outer)
        around = () if outer is None else self._macros[outer]
        if around or not entry.attributes.metas:
            return around
        gated = [(meta.name, self.gates.number(meta.conditions)) for meta in attribute_macros(entry)]
        self.unrun_gates.update([gate for _, gate in gated])
        return tuple(dict.fromkeys([one for one in gated if one[1] != NONE]))

    def span(self, entry: Entry) -> tuple[tuple[int, int, int], bool]:
        """Where an item's text is, and whether a macro put it together.

        That is then the macro's template for it or, when that is in another crate, the call. For a derive or
        an attribute macro, it is the input.
        """
        node = entry.node
        first, last = first_token(node), last_token(node)
        if not item_text.is_in_a_call(entry.site):
            return self._lines(first, last), False
        if made := self.provenance.of(entry):
            model = made.model
            lines = self._lines(first_token(model), last_token(model)) if model else self.span(made.target)[0]
            return lines, not made.is_passed_on
        keyword = next((part for part in node.parts if isinstance(part, Token)), first)
        source = keyword.origin.source
        call = _written_call(entry)
        is_generated = call is not None and not (
            keyword.origin is call.arguments.origin
            and call.arguments.pos < keyword.pos < call.arguments.close
        )
        is_whole = last.origin.source is source and keyword.pos < last.end
        if is_whole and (not is_generated or source.path in self.unit.sources):
            return self._lines(keyword, last), is_generated
        return self._lines(first_token(call), call.arguments) if call else self._lines(keyword, keyword), True

    def _lines(self, first: Token, last: Token) -> tuple[int, int, int]:
        source = first.origin.source
        line = source.place(first.pos).line
        return self.file_number(source.path), line, line + source.text.count("\n", first.pos, last.end)

    def span_of_file(self, path: str, text: str) -> tuple[int, int, int]:
        return self.file_number(path), 1, text.count("\n") + (not text.endswith("\n"))

    def file_number(self, path: str) -> int:
        number = self._files.get(path)
        if number is None:
            plain = os.path.normpath(path)
            number = self._files[path] = self._files.setdefault(plain, len(self.index.files))
            if number == len(self.index.files):
                self.index.files.append(plain.removeprefix(self._directory))
        return number


def _is_in_a_block(module: Module) -> bool:
    return module.kind is DefKind.BLOCK or (module.parent is not None and _is_in_a_block(module.parent))


def _is_open_ended(entry: Entry) -> bool:
    """Other crates cannot name all of its variants or fields."""
    node = entry.node
    if entry.attributes.find("non_exhaustive") is not None:
        return True
    if node.kind is not Kind.STRUCT:
        return False
    body = node.parts[-1]
    listed = open_body(body) if isinstance(body, Body) else node.child(Kind.TUPLE_FIELDS)
    visibilities = [
        without_attributes(one).child(Kind.VISIBILITY) for one in (listed.children() if listed else [])
    ]
    return any(one is None or len(one.parts) > 1 for one in visibilities)


def _is_private_import(named: Named) -> bool:
    node = named.entry.node if named.entry is not None else None
    return (
        node is not None
        and node.kind in (Kind.USE, Kind.EXTERN_CRATE)
        and node.child(Kind.VISIBILITY) is None
    )


def _written_call(entry: Entry) -> MacroCall | None:
    """The nearest call around an item that a person wrote."""
    outer = entry.parent
    while outer is not None:
        call = outer.node
        if (
            isinstance(call, MacroCall)
            and call.name().origin is call.name().origin.source is call.arguments.origin
        ):
            return call
        outer = outer.parent or (outer.site.module.entry if outer.site.step is not None else None)
    return None


def _proc_macro_usage(kind: str, name: str, metas: list[Meta]) -> str:
    if kind != "derive":
        return f"#[{name}]" if kind == "attribute" else f"{name}!(…)"
    derive = next(meta for meta in metas if meta.name == "proc_macro_derive")
    helpers = Meta(derive.arguments, CERTAIN).words()
    return f"#[derive({name})]" + (
        f" // with {', '.join(f'#[{word}]' for word in helpers)}" if helpers else ""
    )
