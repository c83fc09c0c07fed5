"""Reads a module's items into names, imports and textual macro scope, and expands its calls when asked."""

from __future__ import annotations

from typing import Final

from expander.failures import Status
from expander.nameres import calls, item_macros
from expander.nameres.attribute_call import AttributeCall
from expander.nameres.configured_attributes import Attributes, read_attributes
from expander.nameres.module_files import root_directory
from expander.nameres.modules import (
    MACROS,
    TYPES,
    VALUES,
    Definition,
    DefKind,
    Entry,
    Import,
    Link,
    Module,
    Named,
    Namespace,
    Site,
    Unit,
)
from expander.nameres.session import Cancelled, MissContext
from expander.rules.macros import Macro
from grammar import syntax
from grammar.errors import CbhError
from grammar.kinds import Kind, Position
from grammar.lexer import WrittenGroup
from grammar.literals import only_string
from grammar.parser.entry import open_body, parse_file
from grammar.tokens import Group, Token, name_of
from grammar.tree import Body, Delimited, Item, MacroCall, Node, split_attributes

_DEFINED: Final = {
    Kind.STRUCT: (DefKind.STRUCT, TYPES),
    Kind.ENUM: (DefKind.ENUM, TYPES),
    Kind.UNION: (DefKind.UNION, TYPES),
    Kind.TRAIT: (DefKind.TRAIT, TYPES),
    Kind.TYPE_ALIAS: (DefKind.TYPE_ALIAS, TYPES),
    Kind.MODULE: (DefKind.MODULE, TYPES),
    Kind.VARIANT: (DefKind.VARIANT, TYPES),
    Kind.FUNCTION: (DefKind.FUNCTION, VALUES),
    Kind.CONST: (DefKind.CONST, VALUES),
    Kind.STATIC: (DefKind.STATIC, VALUES),
    Kind.MACRO: (DefKind.MACRO, MACROS),
}
_PROC_MACRO_KINDS: Final = {
    "proc_macro": DefKind.PROC_MACRO,
    "proc_macro_attribute": DefKind.ATTRIBUTE_MACRO,
    "proc_macro_derive": DefKind.DERIVE_MACRO,
}


class Declared:
    def __init__(self, entries: list[Entry], end: Link | None) -> None:
        self.entries: Final = entries
        self.end: Final = end  # the macros in textual scope after the last entry


class UseLeaf:
    """One name that a `use` tree makes."""

    def __init__(self, name: str, path: list[Token], is_self: bool) -> None:
        self.name: Final = name  # `*` for a glob
        self.path: Final = path
        self.is_self: Final = is_self  # it was written as `path::{self}`


def load(module: Module) -> Module:
    """Declares a module's own items, without expanding any. What goes wrong is kept in `module.error`."""
    if not module.is_loaded and module.error is None:
        module.is_loaded = True
        try:
            _load(module)
        except Cancelled:
            module.is_loaded = False
            raise
        except CbhError as error:
            module.error = error
            module.unit.has_failed = True
    return module


def _load(module: Module) -> None:
    unit, entry = module.unit, module.entry
    if entry is None:
        module.file = unit.crate.root
        module.directory = root_directory(module.file)
    assert module.directory is not None
    if module.body is None:
        module.body = parse_file(unit.read(module.file), Kind.ITEMS, unit.session.skips_values)
    body = open_body(module.body, unit.session.skips_values)
    inner = module.inner = inner_attributes(body, module)
    if entry is None:
        site = Site(module, None, module.directory)
        configure_crate(inner, unit)
    else:
        site = entry.site.copy()
        site.module, site.directory = module, module.directory
        if module.file:
            site.budget = site.step = None  # a file is written text, even if a macro declared its module
    module.end = site.macros
    if inner.active:
        declared = declare(body, site.under(inner.conditions), None)
        module.entries, module.end = declared.entries, declared.end


def configure_crate(attributes: Attributes, unit: Unit) -> None:
    no_std = attributes.find("no_std")
    unit.has_std &= no_std is None or not no_std.is_certain
    unit.is_nightly |= attributes.find("feature") is not None
    limit = attributes.find("recursion_limit")
    value = (only_string(limit.value) or "") if limit is not None else ""
    if value.isdecimal():
        unit.recursion_limit = int(value)


def inner_attributes(body: Node, module: Module) -> Attributes:
    nodes: list[Node] = []
    for part in body.parts:
        if not isinstance(part, Node) or part.kind is not Kind.INNER_ATTRIBUTE:
            break
        nodes.append(part)
    return read_attributes(nodes, module.unit.crate)


def declare(listing: Node, site: Site, parent: Entry | None) -> Declared:
    """Makes an entry for each element of a list, and adds its names to the module."""
    entries: list[Entry] = []
    crate = site.module.unit.crate
    for part in listing.parts:
        if not isinstance(part, Node):
            continue
        nodes, node = split_attributes(part)
        attributes = read_attributes(nodes, crate)
        entry = Entry(node, nodes, attributes, site.under(attributes.conditions), parent)
        entries.append(entry)
        if not attributes.active:
            continue
        if isinstance(node, MacroCall):
            if node.position is not Position.MEMBERS or _is_foreign(parent):
                site.module.calls.append(entry)
                entry.link = Link(site.macros, None, entry)
        elif isinstance(node, Item) and (_is_foreign(parent) or not is_member(parent)):
            if node.kind is Kind.MODULE and site.module.unit.session.follows_rivals:
                entries.pop()
                for rival in attributes.per_path():
                    entry = Entry(node, nodes, rival, site.under(rival.conditions), parent)
                    entries.append(entry)
                    _declare_item(node, entry)
            else:
                _declare_item(node, entry)
        if entry.link is not None:
            site = site.copy()
            site.macros = entry.link
        if site.module.unit.proc_macros is not None and _may_have_proc_macros(entry):
            site = site.copy()
            site.macros = entry.attribute_link = Link(site.macros, None, entry)
            site.module.attributed.append(entry)
            entry.element = part
            entry.is_copied = isinstance(listing, Delimited) and isinstance(listing.group, WrittenGroup)
    return Declared(entries, site.macros)


def _may_have_proc_macros(entry: Entry) -> bool:
    if not isinstance(entry.node, (Item, MacroCall)) or entry.node.kind in (Kind.FIELD, Kind.VARIANT):
        return False
    return item_macros.may_have_calls(entry.attributes) or bool(item_macros.inherited_helpers(entry))


def _container(entry: Entry | None) -> Kind | None:
    """The kind of the item whose members these are, looking through the calls that produced them."""
    while entry is not None and isinstance(entry.node, MacroCall):
        if entry.node.position is not Position.MEMBERS:
            return None
        entry = entry.parent
    return entry.node.kind if entry is not None else None


def _is_foreign(parent: Entry | None) -> bool:
    return _container(parent) is Kind.FOREIGN_BLOCK


def is_member(parent: Entry | None) -> bool:
    return _container(parent) is not None


def _declare_item(item: Item, entry: Entry) -> None:
    module = entry.site.module
    kind = item.kind
    if kind in (Kind.USE, Kind.MODULE, Kind.ENUM, Kind.EXTERN_CRATE):
        module.unit.session.scopes += 1
    if kind is Kind.USE:
        visibility = visibility_of(item, module)
        for leaf in use_leaves(syntax.use_tree(item), []):
            declared = Import(leaf.name, leaf.path, entry, visibility)
            declared.types_only = leaf.is_self
            module.imports.setdefault(leaf.name, []).append(declared)
    elif kind is Kind.FOREIGN_BLOCK:
        module.foreign_blocks.append(entry)
    elif item.name is None:
        return
    elif kind is Kind.EXTERN_CRATE:
        _declare_extern_crate(item, name_of(item.name), entry)
    elif kind is Kind.MACRO_RULES:
        _declare_macro(item, entry)
    else:
        name = name_of(item.name)
        defined, namespace = _DEFINED[kind]
        definition = entry.definition = (
            _new_module(item, name, entry) if kind is Kind.MODULE else Definition(defined, name, entry)
        )
        named = Named(definition, visibility_of(item, module), entry.site.conditions, entry)
        _add_name(module, namespace, name, named)
        if kind is Kind.STRUCT and item.body() is None:
            _add_name(module, VALUES, name, named)
        elif kind is Kind.FUNCTION and module.unit.crate.is_proc_macro:
            _declare_proc_macro(name, entry)


def _add_name(module: Module, namespace: Namespace, name: str, named: Named) -> None:
    module.names[namespace].setdefault(name, []).append(named)


def visibility_of(item: Item, module: Module) -> Module | None:
    home = module.named_ancestor()
    visibility = syntax.visibility(item)
    if visibility is None:
        return home
    scope = syntax.restriction(visibility)
    if not isinstance(scope, Group):
        return None
    word = scope.tokens[-1].text if len(scope.tokens) <= 2 else "crate"
    if word == "super" and home.parent is not None:
        return home.parent.named_ancestor()
    return home if word == "self" else module.unit.root


def _new_module(item: Item, name: str, entry: Entry) -> Module:
    site = entry.site
    module = Module(name, site.module, site.module.unit, entry)
    site.module.children.append(module)
    entry.link = Link(site.macros, None, entry)
    module.body = item.body()
    attribute = entry.attributes.find("path")
    path = only_string(attribute.value) if attribute is not None else None
    try:
        if attribute is not None and not attribute.is_certain:
            raise CbhError(f"the file of the module `{name}` depends on a cfg that a build script sets")
        if module.body is not None:
            module.directory = site.directory.of_inline_module(name, path)
        else:
            module.file, module.directory = site.directory.find_module(name, path, module.unit.inputs)
    except CbhError as error:
        module.error = error
    return module


def _declare_macro(item: Item, entry: Entry) -> None:
    unit = entry.site.module.unit
    export = entry.attributes.find("macro_export")
    macro = Macro(item, unit, export is not None and "local_inner_macros" in export.words())
    if export is None:  # other crates read an exported one in the edition of this crate
        macro.edition = syntax.word(item).origin.edition
    definition = entry.definition = Definition(DefKind.MACRO_RULES, macro.name, entry)
    definition.macro = macro
    unit.macros.append(definition)
    unit.macro_names.add(definition.name)
    entry.link = Link(entry.site.macros, definition, None)
    if export is not None:
        conditions = entry.site.conditions | export.conditions
        _add_name(unit.root, MACROS, macro.name, Named(definition, None, conditions, entry))


def _declare_proc_macro(function: str, entry: Entry) -> None:
    for meta in entry.attributes.metas:
        if meta.name in _PROC_MACRO_KINDS:
            name = meta.words()[0] if meta.words() else function
            named = Named(
                Definition(_PROC_MACRO_KINDS[meta.name], name, entry), None, entry.site.conditions, entry
            )
            _add_name(entry.site.module, MACROS, name, named)


def _declare_extern_crate(item: Item, name: str, entry: Entry) -> None:
    module = entry.site.module
    declared = Import(name, [syntax.crate_name(item)], entry, visibility_of(item, module))
    declared.types_only = True
    module.imports.setdefault(name, []).append(declared)
    if module.parent is None:
        module.unit.extern_crates[name] = declared
    if entry.attributes.find("macro_use") is not None:
        module.unit.macro_use.append(declared)


def use_leaves(tree: Node, prefix: list[Token]) -> list[UseLeaf]:
    path = list(prefix)
    name = ""
    for index, part in enumerate(tree.parts):
        if isinstance(part, Node):
            return [leaf for branch in part.children() for leaf in use_leaves(branch, path)]
        if part.text == "as" or part.text == "*":
            name = name_of(syntax.alias(tree))
            break
        if part.text != "::" or (index == 0 and not prefix):
            path.append(part)
    is_self = len(path) > 1 and path[-1].text == "self" and name != "*"
    if is_self:
        path.pop()
    return [UseLeaf(name or name_of(path[-1]), path, is_self)] if path else []


def members(entry: Entry) -> list[Entry]:
    """The members of a trait, impl or `extern` block. Calls among them are left for `expand_entry`."""
    body = syntax.braces(entry.node)
    if not entry.entries and isinstance(body, Body):
        entry.entries = declare(open_body(body), entry.site, entry).entries
    return entry.entries


def variants(enum: Definition) -> Module:
    if enum.members is None:
        entry = enum.entry
        assert entry is not None
        site = entry.site
        scope = enum.members = Module(enum.name, site.module, site.module.unit, entry)
        scope.is_loaded = True
        scope.entries = members(entry)
        for member in scope.entries:
            item = member.node
            if member.attributes.active and isinstance(item, Item) and item.name is not None:
                member.definition = Definition(DefKind.VARIANT, name_of(item.name), member)
                named = Named(member.definition, None, member.site.conditions, member)
                _add_name(scope, TYPES, member.definition.name, named)
                _add_name(scope, VALUES, member.definition.name, named)
    return enum.members


def expand_entry(entry: Entry) -> calls.Outcome | None:
    """Expands a call among items or statements, once, and declares what it produced.

    None while it is under way, and for a name that a call or an import under way may yet define.
    """
    if entry.outcome is not None or entry.is_busy:
        return entry.outcome
    call = entry.node
    assert isinstance(call, MacroCall)
    session = entry.site.module.unit.session
    miss = session.missed_calls.get(entry) if session.busy_calls else None
    if miss is not None and (miss is MissContext.IN_CALL or session.busy_imports):
        return None  # it would fail again, and n unknown names would try each other in all n! orders
    link = call.target.attribute_link if isinstance(call, AttributeCall) else None
    if link is not None:
        entry.site.macros = link.next
    entry.is_busy = True
    session.busy_calls += 1
    blocked_imports = session.blocked_imports
    was_hiding, session.hides_other_crates = session.hides_other_crates, False  # the macro may be in one
    try:
        outcome = calls.expand_call(call, entry.site, entry.attributes)
    finally:
        session.hides_other_crates = was_hiding
        entry.is_busy = False
        session.busy_calls -= 1
    if outcome.status is Status.UNRESOLVED and link is None:
        if session.busy_calls:
            context = MissContext.IN_IMPORT if session.busy_imports else MissContext.IN_CALL
            session.missed_calls[entry] = context
            return None
        if session.busy_imports and session.blocked_imports != blocked_imports:
            return None
    entry.outcome = outcome
    end = entry.site.macros
    if outcome.result is not None:
        if isinstance(call, AttributeCall) and not call.is_derive:
            item_macros.retract(call.target)
        declared = declare(outcome.result, outcome.site, entry)
        entry.entries, end = declared.entries, declared.end
        if link is not None:
            link.next = end
    elif outcome.status is Status.UNKNOWN_CFG and session.follows_rivals:
        for rival in calls.expand_rivals(call, entry.site):
            if rival.result is not None:
                rival.site.macros = end
                declared = declare(rival.result, rival.site, entry)
                entry.entries += declared.entries
                end = declared.end
    if any(isinstance(made.node, (Item, MacroCall)) for made in entry.entries):
        session.note_progress()
    if entry.link is not None:
        entry.link.next, entry.link.unsettled = end, None
    return outcome


def expand_calls(module: Module) -> Module:
    """Declares all of a module's names: its written items, what its calls produce and its `extern` blocks."""
    session = load(module).unit.session
    while not module.is_complete():
        progress, in_import = session.progress, session.busy_imports > 0
        is_unchanged = module.tried_at == progress and module.tried_in_import == in_import
        # There is nothing new to try if one of its own calls asks, or if nothing is declared since last time.
        if session.busy_calls and (module.is_expanding or is_unchanged):
            break
        was_expanding, module.is_expanding = module.is_expanding, session.busy_calls > 0
        try:
            _expand_each(module)
        finally:
            module.is_expanding = was_expanding
        module.tried_at, module.tried_in_import = progress, in_import
        if session.progress == progress:
            break
    return module


def _expand_each(module: Module) -> None:
    index = module.expanded_calls
    while module.foreign_blocks or index < len(module.calls):
        if module.foreign_blocks:
            members(module.foreign_blocks.pop(0))
            continue
        if expand_entry(module.calls[index]) is not None and index == module.expanded_calls:
            module.expanded_calls += 1
        index += 1


def settle_module(link: Link, module: Module) -> None:
    """Leads the textual scope through a module if that has `macro_use`, outside or inside."""
    assert module.entry is not None
    link.unsettled = None
    has_macro_use = module.entry.attributes.find("macro_use") is not None
    if has_macro_use or _may_have_inner_macro_use(module):
        inner = load(module).inner
        if inner is not None and (has_macro_use or inner.find("macro_use") is not None):
            link.next = module.end


def _may_have_inner_macro_use(module: Module) -> bool:
    if module.body is not None or module.error is not None:
        group = module.body.group if module.body is not None else None
        return not isinstance(group, WrittenGroup) or "macro_use" in group.written()
    return bool(module.unit.inputs.search(module.file, "macro_use", r"#\s*!\s*\[[^\]]*macro_use"))
