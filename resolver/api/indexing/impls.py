"""Adds a crate's impls, written and derived, to its index."""

from expander.nameres import declarations, names
from expander.nameres.modules import TYPES, Definition, DefKind, Entry, Site
from grammar import syntax
from grammar.kinds import Kind
from grammar.lexer import WrittenGroup
from grammar.tokens import Token, name_of
from grammar.tree import Item as ItemNode
from grammar.tree import Node, resolved, split_attributes, tokens_of
from resolver.api.impl_headers import bare_type, impl_types
from resolver.api.index import (
    BLANKET,
    BY_REFERENCE,
    CONDITIONAL,
    DERIVED,
    GENERATED,
    HIDDEN,
    NEGATIVE,
    NONE,
    OF_REFERENCE,
    PRIVATE,
    ApiItem,
    Impl,
    flag_if,
    joined,
    last_segment,
)
from resolver.api.indexing import extern_blocks, item_text
from resolver.api.indexing.builder import Builder
from resolver.api.indexing.extern_blocks import Binding
from resolver.api.indexing.generated_items import other_crates_shown
from resolver.api.indexing.macro_attributes import unrun_derives
from resolver.api.indexing.type_references import TypeReference, bounds, parameter_names, parameters
from resolver.api.std_items import DERIVES, FAMILIAR_TRAITS, NAMED_BY_DERIVES, PRELUDE, is_standard
from resolver.api.words import one_line


def add_impls(builder: Builder) -> None:
    for definition in builder.survey.definitions:
        add_implied_impls(builder, definition)
    for entry in builder.survey.impls:
        add_impl(builder, entry)
    for number, bindings in bindings_by_owner(builder, builder.survey.bindings).items():
        add_bindings(builder, number, bindings)


def add_implied_impls(builder: Builder, definition: Definition) -> None:
    """Adds the impls that a type's attributes stand for, such as its derives."""
    number = builder.number_of(definition)
    if number == NONE or definition.entry is None:
        return
    is_imported = definition in builder.survey.imported_types
    if is_imported or definition.kind in (DefKind.STRUCT, DefKind.ENUM, DefKind.UNION):
        _add_derives(builder, definition.entry, number)
    if is_imported:
        _add_parents(builder, definition.entry, number)


def _add_derives(builder: Builder, entry: Entry, number: int) -> None:
    item = builder.index.item(number)
    for meta in entry.attributes.metas:
        for path in unrun_derives(entry, meta):
            gate = builder.gates.number(entry.site.conditions | meta.conditions)
            if gate == NONE:
                continue
            name = name_of(path[-1])
            # A derive has no name among types; but `use serde::Serialize` brings in the trait as well.
            trait = builder.references.of_path(path, entry.site, DERIVES).refs
            if len(path) == 1 and name not in DERIVES:
                imported = [f"{one.path[0].text}::{name}" for one in builder.unit.macro_use]
                trait += tuple([ref for ref in imported if not is_standard(ref)])
            header = f"impl {name} for {item.name}{_arguments(entry.node)}"
            builder.index.add_impl(Impl(header, name, trait, item.name, (number,), DERIVED, gate, item.span))


def _add_parents(builder: Builder, entry: Entry, number: int) -> None:
    """An imported type derefs to the first type that it extends, or else to `JsValue`."""
    item = builder.index.item(number)
    parents = [builder.references.of_path(path, entry.site) for path in extern_blocks.parents(entry)]
    parents.append(TypeReference("JsValue", ("$wasm-bindgen::JsValue",)))
    subject = f"{item.name}{_arguments(entry.node)}"
    impl = Impl("", "AsRef", (PRELUDE["AsRef"],), item.name, (number,), GENERATED, item.gate, item.span)
    for parent in parents:
        builder.index.add_impl(impl._replace(header=f"impl AsRef<{parent.name}> for {subject}"))
    if extern_blocks.derefs(entry):
        builder.index.add_impl(
            impl._replace(
                header=f"impl Deref for {subject}",
                trait_name="Deref",
                trait=("std::ops::Deref",),
                defines=(("Target", f"type Target = {parents[0].name}"),),
                target=parents[0].refs,
            )
        )


def bindings_by_owner(builder: Builder, bindings: list[Binding]) -> dict[int, list[Binding]]:
    by_owner: dict[int, list[Binding]] = {}
    for bound in bindings:
        for ref in builder.references.of_path(bound.owner, bound.entry.site).refs if bound.owner else ():
            if isinstance(ref, int):
                by_owner.setdefault(ref, []).append(bound)
    return by_owner


def add_bindings(builder: Builder, number: int, bindings: list[Binding]) -> None:
    """The one inherent impl of an imported type."""
    index = builder.index
    owner = index.item(number)
    members: list[int] = []
    for entry, _, takes_self in bindings:
        node = entry.node
        assert isinstance(node, ItemNode) and node.name is not None
        is_public = declarations.visibility_of(node, entry.site.module) is None
        row = builder.described(entry, "method", joined(owner.path, name_of(node.name)), owner)
        if row.gate != NONE and (is_public or builder.with_private):
            row = row._replace(
                flags=row.flags if is_public else row.flags | PRIVATE,
                signature=extern_blocks.with_self(row.signature) if takes_self else row.signature,
                owner=number,
                impl=len(index.impls),
            )
            members.append(index.add_item(row))
    impl = Impl(f"impl {owner.name}", "", (), owner.name, (number,), GENERATED, owner.gate, owner.span)
    index.add_impl(impl._replace(members=tuple(members)))


def _arguments(item: Node) -> str:
    generics = item.child(Kind.GENERICS)
    listed = [split_attributes(parameter)[1] for parameter in generics.children()] if generics else []
    names = [syntax.parameter_name(parameter).text for parameter in listed]
    return f"<{', '.join(names)}>" if names else ""


def add_impl(builder: Builder, entry: Entry) -> None:
    node, site = entry.node, entry.site
    assert isinstance(node, ItemNode)
    gate = builder.gates.number(site.conditions)
    generics = parameters(node)
    types = impl_types(node)
    subject = builder.references.of_type(types[-1], site, generics)
    if subject.is_private or gate == NONE:
        return
    trait = builder.references.of_type(types[0], site, {}) if len(types) > 1 else TypeReference("")
    if trait.is_private:
        return
    named = builder.references.in_arguments(types[0], site, generics) if trait.name else []
    if any(one.is_private for one in named):
        return
    named += builder.references.in_arguments(types[-1], site, generics) if trait.name else []
    span, is_generated = builder.span(entry)
    flags = (
        flag_if(GENERATED, is_generated)
        | flag_if(HIDDEN, item_text.has_doc_word(entry.attributes.metas, "hidden"))
        | flag_if(NEGATIVE, node.has("!"))
        | flag_if(BLANKET, subject.is_parameter)
        | flag_if(BY_REFERENCE, subject.is_reference)
    )
    header = " ".join(one_line(builder.signature(entry)).split()).removesuffix(",")
    made = builder.provenance.of(entry) if is_generated else None
    if made is not None and (standard := _trait_of_std(types[0], trait, site)):
        header = header.replace(f" {trait.refs[0]}", f" {standard}", 1)
        trait = TypeReference(last_segment(standard), (standard,))
    impl = Impl(header, trait.name, trait.refs, subject.name, subject.refs, flags, gate, span)
    impl = impl._replace(made_by=made.macro) if made else impl
    # Nearly every crate names std's types, which would make a list of no use.
    mentions = [
        ref
        for one in named
        for ref in one.refs
        if ref not in subject.refs and (isinstance(ref, int) or not is_standard(ref))
    ]
    impl = impl._replace(
        shape=builder.references.shape(bare_type(types[-1]), site, parameter_names(node)),
        mentions=tuple(mentions),
    )
    if not trait.name:
        impl = impl._replace(members=_inherent_members(builder, entry, impl))
    elif _has_more_to_tell(node, trait):
        impl = _with_definitions(builder, entry, impl, generics)
    if subject.is_parameter:
        impl = _with_bounds(builder, entry, impl, generics)
    types_meant = list(impl.type)
    for ref in types_meant:  # an alias's impl is that of what it stands for
        if isinstance(ref, int):
            types_meant += [inner for inner in builder.index.item(ref).target if inner not in types_meant]
    impl = impl._replace(type=tuple(types_meant)) if len(types_meant) > len(impl.type) else impl
    builder.index.add_impl(impl)


def _trait_of_std(node: Node, trait: TypeReference, site: Site) -> str:
    """A proc macro names std's traits by way of its own crate, as `thiserror::__private::Error`.

    A build script may have yet to write that hidden module, and then the name has to tell.
    """
    ref, path = trait.refs[0] if trait.refs else NONE, resolved(node)
    if isinstance(ref, int) or is_standard(ref) or path.kind is not Kind.TYPE_PATH:
        return ""
    with other_crates_shown(site.module.unit.session):
        found = [named.definition for named in names.resolve(syntax.segments(path), site, TYPES)]
    if found:
        return found[0].name if found[0].kind is DefKind.STD else ""
    is_hidden = ref.rpartition("::")[0].rpartition("::")[2].startswith("_")
    return (PRELUDE | DERIVES | NAMED_BY_DERIVES).get(trait.name, "") if is_hidden else ""


def _with_bounds(builder: Builder, entry: Entry, impl: Impl, generics: dict[str, list[Node]]) -> Impl:
    """What a blanket impl asks of its type."""
    name, flags = impl.type_name, impl.flags
    asked = generics[name]
    clause = entry.node.child(Kind.WHERE)
    predicates = [one for one in (clause.children() if clause else ()) if isinstance(one.parts[0], Node)]
    subjects = {one: [token.text for token in tokens_of(syntax.subject(one))] for one in predicates}
    others = [one for one, subject in subjects.items() if subject != [name]]
    if not asked and len(others) == 1 and (subjects[others[0]][0], subjects[others[0]][-1]) == ("&", name):
        asked, others, flags = list(bounds(others[0])), [], flags | OF_REFERENCE
    has_more = others or any(listed for other, listed in generics.items() if other != name)
    flags |= flag_if(CONDITIONAL, has_more or any(bound.children() for bound in asked))
    return impl._replace(bounds=builder.traits(asked, entry), flags=flags)


def _inherent_members(builder: Builder, entry: Entry, impl: Impl) -> tuple[int, ...]:
    index = builder.index
    local = [ref for ref in impl.type if isinstance(ref, int)]
    # Of a type with several definitions, the one under the same conditions.
    number = next((ref for ref in local if index.item(ref).gate == impl.gate), local[0] if local else NONE)
    owner = index.item(number) if local else ApiItem("primitive", impl.type_name, impl.type_name)
    owner = owner._replace(
        flags=owner.flags | impl.flags & HIDDEN,
        unstable=item_text.instability(entry.attributes.metas, owner.unstable, builder.unit),
    )
    return tuple(builder.members(entry, owner, number, len(index.impls)))


def _has_more_to_tell(node: ItemNode, trait: TypeReference) -> bool:
    """Whether the body says more than the trait does: associated types, or the methods of an unread trait."""
    first = trait.refs[0] if trait.refs else ""
    if trait.name in FAMILIAR_TRAITS and (isinstance(first, int) or is_standard(first)):
        return False
    body = node.body()
    if isinstance(first, int) and body is not None and isinstance(body.group, WrittenGroup):
        return "type " in body.group.written()
    return True


def _with_definitions(builder: Builder, entry: Entry, impl: Impl, generics: dict[str, list[Node]]) -> Impl:
    is_local = bool(impl.trait) and isinstance(impl.trait[0], int)
    defines = []
    for member in list(builder.survey.items(declarations.members(entry))):
        item = member.node
        assert isinstance(item, ItemNode)
        name: Token | None = item.name
        if name is None or (is_local and item.kind is not Kind.TYPE_ALIAS):
            continue
        defines.append((name_of(name), builder.signature(member)))
        if impl.trait_name == "Deref" and name.text == "Target" and item.has("="):
            target = syntax.initializer(item)
            impl = impl._replace(
                target=builder.references.of_type(target, member.site, generics).refs,
                target_shape=builder.references.shape(target, member.site, parameter_names(entry.node)),
            )
    return impl._replace(defines=tuple(defines))
