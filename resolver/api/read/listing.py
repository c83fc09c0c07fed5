"""What an item holds: a module's names, a type's methods by where they come from, and impls."""

from typing import Literal, NamedTuple

from grammar.wording import clipped
from resolver.api.index import (
    BLANKET,
    DERIVED,
    HIDDEN,
    NEGATIVE,
    NONE,
    PRIVATE,
    REQUIRED,
    UNNAMEABLE,
    ApiItem,
    Export,
    ItemSpan,
)
from resolver.api.library import ApiCrate
from resolver.api.read import implementations, type_members
from resolver.api.read.availability import NOT_BUILT, ONLY_IN_TESTS, UNDECIDED, is_undecided, why_off
from resolver.api.read.implementations import Implementation
from resolver.api.read.path_walk import Found, Hop, Walk, preferred_first
from resolver.api.read.user_paths import named_for_user
from resolver.api.std_items import PRELUDE, is_standard
from resolver.api.words import one_line

# In scope without an import in every edition.
_ALWAYS_IN_SCOPE = set(PRELUDE.values()) - {
    PRELUDE[name] for name in ("TryFrom", "TryInto", "FromIterator", "Future", "IntoFuture")
}
_OPERATORS = {f"std::ops::{name}" for name in ("Deref", "DerefMut", "Index", "IndexMut")}


# `common` is a trait of std whose name says all, and `argument` another type's impl that names this one.
Origin = Literal["inherent", "trait", "common", "deref", "derive", "argument"]


class Listed(NamedTuple):
    name: str
    kind: str
    signature: str
    remark: str = ""
    needs_feature: bool = False  # that is off
    is_discouraged: bool = False  # deprecated, or nightly only
    impl: str = ""  # the header of its inherent impl, if that has generics


class MethodGroup(NamedTuple):
    origin: Origin
    name: str  # of the trait, the target of `Deref` or the derive; or another type's impl that names this one
    use: str  # the import that its methods need, if any
    methods: tuple[Listed, ...]
    remark: str = ""
    arguments: tuple[str, ...] = ()  # the trait's, in each of its impls


class ImplLine(NamedTuple):
    header: str
    crate: str
    version: str
    file: str | None
    line: int | None
    remark: str = ""


def is_required(item: ApiItem) -> bool:
    return bool(item.flags & REQUIRED)


def _why_also_off(gates: tuple[Hop, ...], outer: tuple[Hop, ...]) -> str:
    """Why a member is not built. Empty if the reason is the same as for its owner."""
    off, whole = why_off(gates), why_off(outer)
    if not whole or not off:
        return off
    return "" if off in (whole, NOT_BUILT) or why_off((*outer, *gates)) == whole else off


def _listed(found: list[Found], outer: tuple[Hop, ...], name: str = "") -> list[Listed]:
    """Leaves out what is hidden, and what no feature would turn on."""
    listed = []
    built = {one.item.name for one in found if one.is_built}
    for one in found:
        item = one.item
        off = _why_also_off(one.gates, outer)
        if (item.flags & HIDDEN and not one.is_hidden) or (off and (item.name in built or off == NOT_BUILT)):
            continue
        undecided = UNDECIDED if is_undecided(one.gates[-1:]) else ""
        remarks = [off or undecided, "required" if is_required(item) else ""]
        remarks += [] if item.deprecated is None else [clipped(f"deprecated {item.deprecated}".strip(), 100)]
        remarks += ["nightly only" if item.unstable else "", "private" if item.flags & PRIVATE else ""]
        signature = one_line(item.signature)
        signature = f"{item.name}: {signature.removeprefix('pub ')}" if item.name.isdecimal() else signature
        remark = ", ".join(filter(None, remarks))
        needs_feature = off not in ("", ONLY_IN_TESTS, NOT_BUILT)
        is_discouraged = item.deprecated is not None or bool(item.unstable)
        header = "" if item.impl == NONE else one.crate.index.impl(item.impl).header
        impl = header if "<" in header else ""
        listed.append(
            Listed(name or item.name, item.kind, signature, remark, needs_feature, is_discouraged, impl)
        )
    return list(dict.fromkeys(listed))


def in_context(member: type_members.Member, through: ApiCrate) -> str:
    """Its signature, with the impl that tells it from others of its name."""
    found, item, source = member.found, member.found.item, member.source
    if source:
        context = "; ".join(filter(None, [source.impl.header, import_for(found, source, through)]))
    else:
        context = "" if item.impl == NONE else found.crate.index.impl(item.impl).header
    return f"{one_line(item.signature)} // {context}" if context else one_line(item.signature)


def contents(found: Found) -> tuple[Listed, ...]:
    """A module's names, or the fields, variants or items of a type or trait."""
    if found.stand_in is not None:
        return ()
    crate, index = found.crate, found.crate.index
    if found.item.kind not in ("crate", "module"):
        holder = implementations.aliased(found)[-1]
        inner = [holder.inner(holder.crate, n) for n in holder.crate.index.members.get(holder.number, ())]
        return tuple(_listed(inner, found.gates))
    walk, listed = Walk(), []
    scope = index.scope(found.number)
    for name in sorted(set(walk.names(found))):
        exports = list(map(Export._make, scope.get(name, ())))
        if (
            exports
            and all(isinstance(ref, str) and is_standard(ref) for ref, *_ in exports)
            and not crate.is_std
        ):
            if not exports[0].is_hidden:
                listed.append(Listed(name, "reexport", f"pub use {exports[0].ref}"))
        else:
            named = [
                one for one in preferred_first(walk.child(found, name)) if one.is_hidden <= found.is_hidden
            ]
            listed += _listed(named, found.gates, name)
    public = {(one.name, one.kind) for one in listed}
    for name in index.internal_scopes.get(found.number, ()):
        exports = index.internal_exports(found.number, name)
        named = [one for export in exports if not export.is_hidden for one in walk.export(found, export)]
        listed += _listed(
            [one for one in preferred_first(named) if (name, one.item.kind) not in public], found.gates, name
        )
    for path, numbers in index.unexported.items() if crate.role == "member" else ():
        if path.rpartition("::")[0] == found.item.path:  # a `macro_rules!` is in no module's scope
            listed += _listed(
                [Found(crate, n) for n in numbers if index.item(n).kind == "macro"], found.gates
            )
    return tuple(dict.fromkeys(listed))


def _import(one: Implementation, through: ApiCrate) -> tuple[str, str]:
    """The trait's path, and the line that brings its methods in scope."""
    if path := one.std_path:
        return path, "" if path in _ALWAYS_IN_SCOPE else f"use {path};"
    trait = one.trait()
    if trait is None:
        written = [ref.removeprefix("$") for ref in one.impl.trait if isinstance(ref, str)]
        return (
            (written[0], f"use {written[0]};")
            if len(written) == 1 and one.impl.defines
            else (one.impl.trait_name, "")
        )
    return _trait_import(trait, through)


def _trait_import(trait: Found, through: ApiCrate) -> tuple[str, str]:
    path = named_for_user(trait, through)[0]
    is_own = trait.crate.role == "member"
    if path in _ALWAYS_IN_SCOPE or (trait.item.flags & UNNAMEABLE and not is_own):
        return path, ""
    is_current = is_own and trait.crate.crate.directory == trait.crate.library.workspace.layout.current
    return path, f"use crate::{trait.item.path};" if is_current and trait.item.flags & (
        PRIVATE | UNNAMEABLE
    ) else f"use {path};"


def import_for(found: Found, source: Implementation | None, through: ApiCrate) -> str:
    """The `use` that a member of a trait needs."""
    item = found.item
    if item.owner != NONE and item.impl == NONE and found.crate.index.item(item.owner).kind == "trait":
        return _trait_import(Found(found.crate, item.owner), through)[1]
    return _import(source, through)[1] if source and found.stand_in else ""


def _is_worth_listing(one: Implementation) -> bool:
    if not one.impl.trait_name or one.impl.flags & (NEGATIVE | HIDDEN):
        return False
    trait = None if one.std_path and not one.crate.is_std else one.trait()
    if trait is None or trait.crate.role == "member":
        return True
    return not (trait.item.flags & (HIDDEN | UNNAMEABLE) or trait.item.unstable)


def _trait_groups(found: Found, impls: list[Implementation], through: ApiCrate) -> list[MethodGroup]:
    """One for each trait, however many impls of it the type has."""
    groups: dict[str, MethodGroup] = {}
    for one in sorted(impls, key=lambda one: (not one.is_built, one.is_conditional)):
        gate = one.crate, one.impl.gate
        off = _why_also_off((gate,), found.gates)
        if off == NOT_BUILT or not _is_worth_listing(one):
            continue
        path, use = _import(one, through)
        remark = off or doubt(one)
        if path not in groups:
            own = dict(one.impl.defines)
            methods = [
                method._replace(
                    signature=one_line(own.get(method.name, method.signature)),
                    remark=method.remark.removeprefix("required").removeprefix(", "),
                )
                for method in _listed(type_members.trait_items(found, one, brief=True), (*found.gates, gate))
            ]
            is_common = one.is_familiar or path in _OPERATORS
            groups[path] = MethodGroup("common" if is_common else "trait", path, use, tuple(methods), remark)
        group = groups[path]
        if one.impl.arguments and remark == group.remark and one.impl.arguments not in group.arguments:
            groups[path] = group._replace(arguments=(*group.arguments, one.impl.arguments))
    return list(groups.values())


def doubt(one: Implementation) -> str:
    """Why the type may lack the trait after all."""
    if one.is_presumed:
        return "by the name of its derive"
    return "if its bounds hold" if one.is_conditional else ""


def method_groups(found: Found, through: ApiCrate) -> tuple[MethodGroup, ...]:
    kind = found.item.kind
    if not implementations.has_members(found):
        return ()
    impls = implementations.impls_of(found, implementations.Reach.EXTENSIONS)
    inherent = tuple(_listed(type_members.inherent(found, impls), found.gates))
    groups = [MethodGroup("inherent", "", "", inherent)] if inherent else []
    if kind == "trait":
        return (*groups, *_trait_groups(found, [one for one in impls if one.impl.flags & BLANKET], through))
    groups += _trait_groups(found, impls, through)
    for deref, target in type_members.deref_targets(found, impls):
        name = dict(deref.impl.defines).get("Target", "").partition("= ")[2]
        if target and isinstance(deref.impl.target_shape, int):
            name = named_for_user(target._replace(hops=()), through)[0]
        reached = tuple(_listed(type_members.inherent_through(target), found.gates)) if target else ()
        is_std = any(isinstance(ref, str) and is_standard(ref) for ref in deref.impl.target)
        remark = "rust-src is not installed" if is_std and not target else ""
        groups.append(MethodGroup("deref", name, "", reached, remark))
        known = {group.name for group in groups}
        added = (
            _trait_groups(
                target, type_members.extensions_through(target, implementations.Reach.EXTENSIONS), through
            )
            if target
            else []
        )
        groups += [
            group._replace(remark=", ".join(filter(None, ["through Deref", group.remark])))
            for group in added
            if group.name not in known
            and any(type_members.takes_self(method.signature) for method in group.methods)
        ]
    derives = implementations.unrun_derives(found)
    others: dict[Origin, list[Implementation]] = {
        "derive": derives,
        "argument": implementations.naming(found),
    }
    for origin, listed in others.items():
        for one in listed:
            off = _why_also_off(((one.crate, one.impl.gate),), found.gates)
            if off != NOT_BUILT and (origin == "derive" or _is_worth_listing(one)):
                name = one.impl.trait_name if origin == "derive" else one.impl.header
                groups.append(MethodGroup(origin, name, "", (), off))
    return tuple(groups)


def impl_lines(found: Found) -> tuple[ImplLine, ...]:
    """A trait's implementors, or a type's impls, in the whole workspace."""
    kind = found.item.kind
    impls, naming = [], []
    derives = implementations.unrun_derives(found)
    if kind == "trait" or implementations.is_unread_in_std(found):
        impls = implementations.implementors(found, implementations.Reach.WORKSPACE)
    if kind != "trait" and implementations.has_members(found):
        impls, naming = (
            impls + implementations.impls_of(found, implementations.Reach.WORKSPACE),
            implementations.naming(found),
        )
    lines = []
    impls.sort(key=lambda one: (not one.is_built, one.crate.role != "member", one.crate is not found.crate))
    for one, is_call in [*((one, False) for one in (*impls, *naming)), *((one, True) for one in derives)]:
        crate, impl, span = one.crate, one.impl, ItemSpan(*one.impl.span)
        off = why_off(((crate, impl.gate),))
        remarks = [
            "derived" if impl.flags & DERIVED else impl.made_by and f"by {impl.made_by}",
            off,
            doubt(one),
        ]
        remarks.append("from rustdoc JSON" if crate.layer else "")
        types = [one_line(signature) for _, signature in impl.defines if signature.startswith("type ")]
        header = f"{impl.header} {{ {'; '.join(types)}; }}" if types else impl.header
        if is_call:
            header, remarks = (
                f"#[derive({impl.trait_name})]",
                [off, "not run, so what else it adds is not known"],
            )
        file = crate.file(span.file) if span.file != NONE else None
        lines.append(
            ImplLine(
                header,
                crate.package,
                crate.version,
                file,
                span.line or None,
                ", ".join(filter(None, remarks)),
            )
        )
    return tuple(dict.fromkeys(lines))
