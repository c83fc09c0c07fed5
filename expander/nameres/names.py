"""The one name resolver, for macro calls and API paths alike.

It works on demand. Loading a module declares its written items and expands nothing; a call is expanded only
when a look-up needs its names. Take the three calls in `main`:

    macro_rules! define { () => { macro_rules! late { () => {} } } }
    define!();
    macro_rules! early { () => {} }
    use log::info;
    fn main() { early!(); info!("…"); late!(); }

Textual scope is a chain of links that runs back up the file: early -> define!() -> define. The link for the
call is unsettled, since nobody knows yet what it holds. `lexical` tries that chain, then the blocks and the
module around the call, then the preludes. It is asked with `Effort.WRITTEN` first.

    early!  The first link has it.
    info!   The chain lacks it, and the unsettled link is passed over. The module imports the name, so
            `resolve_import` follows `log::info`. That loads the root of `log`, and then only the modules
            on the way to a file whose text may export an `info` (`module_search.py`).
    late!   Nothing has it, so it is asked again with `Effort.EXPANDED`. Now `define!()` is expanded, which
            looks `define` up in turn. The chain becomes early -> late -> define, and has the name.

Could `define!()` have made another `info`? Then rustc would reject the call as ambiguous, as it does any
macro name whose meaning depends on the order of expansion. So a look-up that succeeds without expanding
anything is right, and a higher effort is only spent after a lower one found nothing.

A look-up gives a list. If a build script decides `x`, then `#[cfg(x)] use a::m;` and
`#[cfg(not(x))] use b::m;` both count, each under its conditions.
"""

from __future__ import annotations

from typing import Final, NamedTuple

from expander.failures import Unbuilt
from expander.nameres import cached_queries, declarations, item_macros, module_search
from expander.nameres.modules import (
    MACROS,
    TYPES,
    Definition,
    DefKind,
    Effort,
    Entry,
    Import,
    Link,
    Module,
    Named,
    Namespace,
    Site,
    Unit,
    unit_of,
)
from expander.rules.marks import CrateToken
from expander.std_names import (
    CORE_PRELUDE_MACROS,
    MODULES_WITH_MACROS,
    ONLY_AT_THE_ROOT,
    STD_CRATES,
    STD_PRELUDE_MACROS,
    is_std_macro,
)
from grammar.cfg import CERTAIN, Conditions, constant
from grammar.kinds import Kind
from grammar.tokens import Token, name_of

WRITTEN: Final = Effort.WRITTEN
EXPANDED: Final = Effort.EXPANDED
EVERYWHERE: Final = Effort.EVERYWHERE

GUESSED: Final = constant(True, "?")  # the condition that a glob over a hidden crate has the name

_NOT_CALLABLE: Final = (DefKind.ATTRIBUTE_MACRO, DefKind.DERIVE_MACRO)


class _Search:
    """One name's way through the globs of a module, and through theirs."""

    def __init__(self, start: Module) -> None:
        self.start = start
        self.seen: dict[Module, list[Named]] = {}  # each module's answer; empty while its globs are tried


class Shadowed(NamedTuple):
    macro: Named
    importer: Module | None  # the scope that imports it, if it is imported


def resolve(
    path: list[Token], site: Site, namespace: Namespace, effort: Effort = EXPANDED, in_use: bool = False
) -> list[Named]:
    """`path` is the segments, after a `::` if it starts with one."""
    first = path[0]
    unit = site.module.unit
    rest = path[1:]
    inner = TYPES if len(path) > (2 if first.text == "::" else 1) else namespace
    if first.text == "::":
        if not rest:
            return []
        found = _from_root(name_of(rest[0]), unit, inner, effort, first.origin.edition)
        rest = rest[1:]
    elif isinstance(first, CrateToken):
        is_hidden = unit.session.hides_other_crates and first.unit is not unit
        found = _public(
            Definition(DefKind.STD, "$" + first.unit.crate.package, None)
            if is_hidden
            else unit_of(first.unit).root
        )
    elif first.text == "crate":
        found = _public(unit.root)
    elif first.text == "self" or first.text == "super":
        found = _public(site.module.named_ancestor())
        rest = rest if first.text == "self" else path
    elif in_use and first.origin.edition == 2015:
        found = _from_root(name_of(first), unit, inner, effort, 2015)
    else:
        # rustc rejects an import whose start a glob or a call shadows, so neither has to be tried first.
        is_import = in_use and inner is TYPES and effort > WRITTEN
        found = lexical(name_of(first), site, inner, WRITTEN) if is_import else []
        if not _is_conclusive(found, site):
            found = lexical(name_of(first), site, inner, effort)
    if not rest and inner is not TYPES and first.text in ("crate", "$crate", "self"):
        return []
    segments = [name_of(segment) for segment in rest]
    return (
        macro_in(found, segments, unit, effort)
        if namespace is MACROS
        else _follow(found, segments, namespace, effort)
    )


def _follow(found: list[Named], segments: list[str], namespace: Namespace, effort: Effort) -> list[Named]:
    for index, segment in enumerate(segments):
        found = step_into(found, segment, namespace if index == len(segments) - 1 else TYPES, effort)
    return found


def macro_in(start: list[Named], segments: list[str], asker: Unit, effort: Effort = EXPANDED) -> list[Named]:
    root = start[0].definition if len(start) == 1 and segments and not start[0].conditions else None
    if not isinstance(root, Module) or root.parent is not None:
        return _follow(start, segments, MACROS, effort)
    return cached_queries.exported_macro(
        asker,
        root.unit,
        "::".join(segments),
        effort is WRITTEN,
        lambda: _follow(start, segments, MACROS, effort),
    )


def step_into(outer: list[Named], name: str, namespace: Namespace, effort: Effort = EXPANDED) -> list[Named]:
    found: list[Named] = []
    for named in outer:
        found += _with_conditions(member(named.definition, name, namespace, effort), named.conditions)
    return found


def member(owner: Definition, name: str, namespace: Namespace, effort: Effort = EXPANDED) -> list[Named]:
    """What `owner::name` is, whatever its visibility."""
    if owner.kind is DefKind.STD:
        is_inner = owner.name.startswith(("std::", "core::")) and "prelude" not in owner.name
        if namespace is MACROS and is_inner and name in ONLY_AT_THE_ROOT:
            return []
        return [] if name == "super" else _public(_std_child(owner, name))
    module = declarations.variants(owner) if owner.kind is DefKind.ENUM else owner.members
    if module is None:
        return []
    if name == "super":
        return (
            _public(module.parent.named_ancestor())
            if module.parent is not None and namespace is TYPES
            else []
        )
    return _in_module(module, name, namespace, effort, _Search(module))


def all_names(module: Module, seen: set[Module] | None = None) -> set[str]:
    """Every name that `member` may find in a module. Exported macros count once their modules are loaded."""
    seen = seen if seen is not None else set()
    seen.add(declarations.expand_calls(module))
    names = {name for table in module.names for name in table} | set(module.imports)
    for glob in module.imports.get("*", []):
        for source in resolve_import(glob, TYPES):
            owner = source.definition
            inner = declarations.variants(owner) if owner.kind is DefKind.ENUM else owner.members
            if inner is not None and inner not in seen:
                names |= all_names(inner, seen)
    return names - {"*", "_"}


def lexical(name: str, site: Site, namespace: Namespace, effort: Effort = EXPANDED) -> list[Named]:
    """What a name means on its own: in textual scope, the blocks and module around it, or a prelude."""
    found = _textual(name, site, effort) if namespace is MACROS else []
    if _is_conclusive(found, site):
        return found
    scopes = [site.module]
    while scopes[-1].kind is DefKind.BLOCK and scopes[-1].parent is not None:
        scopes.append(scopes[-1].parent)
    for scope in scopes:
        declared = _declared(scope, name, namespace, effort)
        if not declared and effort > WRITTEN:
            declared = _in_module(scope, name, namespace, effort, _Search(scope))
        if namespace is MACROS:
            declared = [named for named in declared if named.definition.kind not in _NOT_CALLABLE]
        found += declared
        if _is_conclusive(found, site):
            return found
    unit = site.module.unit
    if namespace is MACROS:
        return found + _macro_prelude(name, unit, effort)
    return found + (extern_prelude(name, unit, effort) if namespace is TYPES else [])


def is_in_textual_scope(definition: Definition, site: Site) -> bool:
    return any(named.definition is definition for named in _textual(definition.name, site, WRITTEN))


def own_source(glob: Import) -> Module | None:
    """The module that a glob opens, if that is of the same crate."""
    unit = glob.entry.site.module.unit
    if any(name_of(token) in unit.crate.dependencies for token in glob.path[:2]):
        return None
    found = resolve_import(glob, TYPES, WRITTEN)
    module = found[0].definition if len(found) == 1 and not found[0].conditions else None
    return module if isinstance(module, Module) and module.unit is unit else None


def _macros_by_name(module: Module, name: str) -> list[Named]:
    is_named = name in declarations.load(module).imports or name in module.names[MACROS]
    return _declared(module, name, MACROS, WRITTEN) if is_named else []


def macros_through_own_globs(scope: Module, name: str) -> list[Named]:
    """The macros of this name that the scope's globs import, unless it has one by name.

    Globs are followed one level deep and within the crate, so that no other crate is read.
    """
    found: list[Named] = []
    for glob in scope.imports.get("*", []):
        source = own_source(glob)
        if source is not None:
            found += [named for named in _macros_by_name(source, name) if scope.is_within(named.visibility)]
    if found and _macros_by_name(scope, name):
        return []
    return [named for named in found if named.definition.kind not in _NOT_CALLABLE and not named.conditions]


def shadowed_macros(name: str, inner: Entry, site: Site, is_late: bool) -> list[Shadowed]:
    """What a name would mean without the `macro_rules!` at `inner`. `is_late` if a macro produced that."""
    found: list[Shadowed] = []
    scope: Module | None = site.module
    while scope is not None:
        imported = _macros_by_name(scope, name) or macros_through_own_globs(scope, name)
        found += [Shadowed(named, scope) for named in imported]
        scope = scope.parent if scope.kind is DefKind.BLOCK else None
    if is_late:
        outer = _textual(name, inner.site, WRITTEN) + _macro_prelude(name, site.module.unit, WRITTEN)
        found += [Shadowed(named, None) for named in outer]
    return [
        each
        for each in found
        if each.macro.definition.kind not in _NOT_CALLABLE
        and (each.importer is None or each.macro.definition.kind is not DefKind.STD)
    ]


def extern_prelude(name: str, unit: Unit, effort: Effort = WRITTEN) -> list[Named]:
    is_known = name in unit.crate.dependencies or name in ("core", "std", "proc_macro")
    if effort > WRITTEN and not is_known and name not in unit.extern_crates:
        declarations.expand_calls(unit.root)  # one of them may make the `extern crate`
    declared = unit.extern_crates.get(name)
    found = resolve_import(declared, TYPES) if declared is not None else []
    if declared is not None and not declared.entry.site.conditions:
        return found
    return (_extern_crate(name, unit) if is_known else []) or found


def resolve_import(declared: Import, namespace: Namespace, effort: Effort = EXPANDED) -> list[Named]:
    """What an import names; for a glob, in TYPES, the module or enum that it opens."""
    site = declared.entry.site
    session = site.module.unit.session
    slot = namespace + (3 if session.hides_other_crates else 0)
    found = declared.found[slot]
    if found or (declared.types_only and namespace is not TYPES):
        return found
    if declared.is_busy[slot] or (declared, slot, effort) in session.failed_imports:
        session.blocked_imports += 1
        return found
    is_plain_glob = effort is WRITTEN and slot == TYPES and declared.name == "*"
    if is_plain_glob and declared.missed_at == session.scopes:
        return found
    declared.is_busy[slot] = True
    session.busy_imports += 1
    try:
        if declared.entry.node.kind is Kind.EXTERN_CRATE:
            targets = _extern_crate(name_of(declared.path[0]), site.module.unit)
        else:
            # Globs are consulted for many names, so they must not expand their module just to find `std`.
            targets = resolve(declared.path, site, namespace, WRITTEN, True) if declared.name == "*" else []
            targets = targets or resolve(declared.path, site, namespace, effort, True)
    finally:
        declared.is_busy[slot] = False
        session.busy_imports -= 1
    found = declared.found[slot] = [
        Named(
            target.definition,
            declared.visibility or (None if _is_extern_crate(target) else target.visibility),
            target.conditions | site.conditions,
            declared.entry,
        )
        for target in (without_guesses(targets) if session.hides_other_crates else targets)
        if _can_import(target, namespace, site.module)
    ]
    # Every look-up passes through the globs, so one that leads nowhere is remembered for longer.
    if found or (not session.busy_imports and declared.name != "*"):
        session.failed_imports.clear()
    else:
        session.failed_imports.add((declared, slot, effort))
        if is_plain_glob and not session.busy_imports:
            declared.missed_at = session.scopes
    return found


def without_guesses(found: list[Named]) -> list[Named]:
    """Guesses stay only if there is nothing else."""
    return [named for named in found if GUESSED not in named.conditions] or found


def _can_import(target: Named, namespace: Namespace, into: Module) -> bool:
    definition = target.definition
    if definition.kind is DefKind.STD and namespace is MACROS:
        return is_std_macro(definition.name.rpartition("::")[2])
    return into.is_within(target.visibility)


def _is_extern_crate(named: Named) -> bool:
    return named.entry is not None and named.entry.node.kind is Kind.EXTERN_CRATE


def _public(definition: Definition) -> list[Named]:
    return [Named(definition, None, CERTAIN, None)]


def _with_conditions(found: list[Named], conditions: Conditions) -> list[Named]:
    if not conditions:
        return found
    return [
        Named(named.definition, named.visibility, named.conditions | conditions, named.entry)
        for named in found
    ]


def _is_conclusive(found: list[Named], site: Site) -> bool:
    """Whether one of them exists wherever the site does, so that no outer scope matters."""
    return bool(found) and any(named.conditions <= site.conditions for named in found)


def _std_child(owner: Definition, name: str) -> Definition:
    return Definition(DefKind.STD, f"{owner.name}::{name}", None)


def _extern_crate(name: str, unit: Unit) -> list[Named]:
    session = unit.session
    if name == "self":
        return _public(unit.root)
    crate = unit.crate.dependencies.get(name) or session.std_crates.get(name)
    if crate is not None and session.hides_other_crates:
        return _public(Definition(DefKind.STD, name, None))
    if crate is not None:
        unit.reaches.add(session.unit(crate))
        return _public(session.unit(crate).root)
    return _public(Definition(DefKind.STD, name, None)) if name in STD_CRATES else []


def _from_root(name: str, unit: Unit, namespace: Namespace, effort: Effort, edition: int) -> list[Named]:
    """`::name` is another crate; in 2015 it is first an item of this crate's root."""
    found = member(unit.root, name, namespace, effort) if edition == 2015 else []
    return found or (extern_prelude(name, unit, effort) if namespace is TYPES else [])


def _textual(name: str, site: Site, effort: Effort) -> list[Named]:
    found: list[Named] = []
    link, unit = site.macros, site.module.unit
    state = unit.session.state()
    passed: list[Link] = []
    while link is not None:
        if name not in unit.macro_names:  # so the walk only serves to settle links
            if link.walked_in == state and link.walked_with >= effort and unit.session.state() == state:
                break
            passed.append(link)
        definition = link.definition
        if definition is None:
            link = _next_link(link, effort)
            continue
        if definition.name == name and definition.entry is not None:
            conditions = definition.entry.site.conditions
            found.append(Named(definition, None, conditions, definition.entry))
            if conditions <= site.conditions:
                break
        link = link.next
    if name not in unit.macro_names:
        for link in passed:
            link.walked_in, link.walked_with = state, effort
    return found


def _next_link(link: Link, effort: Effort) -> Link | None:
    """The link after a call or module, which is settled first if the effort allows."""
    entry = link.unsettled
    if entry is not None:
        if link is entry.attribute_link:
            if effort == EVERYWHERE:
                item_macros.expand_all(entry)
        elif isinstance(entry.definition, Module):
            declarations.settle_module(link, entry.definition)
        elif effort > WRITTEN:
            declarations.expand_entry(entry)
    following = link.next
    # Settled links only pass on, so they are cut out of the chain.
    while following is not None and following.definition is None and following.unsettled is None:
        following = following.next
    if link.unsettled is None:
        link.next = following
    return following


def _declared(module: Module, name: str, namespace: Namespace, effort: Effort) -> list[Named]:
    """Items and named imports, without expanding the module's calls."""
    if not module.is_loaded:
        declarations.load(module)
    if module.error is not None:
        module.unit.session.obstacles.append(module.error)
    module.unit.asked.add(name)
    found = module.names[namespace].get(name, [])
    if namespace is MACROS and module.parent is None and (not found or found[0].conditions):
        module_search.find_export(module.unit, name, effort is EVERYWHERE)
        found = module.names[namespace].get(name, [])
        if not found and module.unit.lacks_build:
            module.unit.session.obstacles.append(Unbuilt(module.name))
    if name in module.imports and (not found or found[0].conditions):
        for declared in module.imports[name]:
            found = found + resolve_import(declared, namespace, effort)
    unit = module.unit
    is_implicit = namespace is TYPES and module.parent is None and unit.crate.edition == 2015
    if is_implicit and not found and name == ("std" if unit.has_std else "core"):
        # rustc puts this `extern crate` into the root of a 2015 crate.
        return [Named(named.definition, module, CERTAIN, None) for named in _extern_crate(name, unit)]
    return found


def _in_module(
    module: Module, name: str, namespace: Namespace, effort: Effort, search: _Search
) -> list[Named]:
    found = _declared(module, name, namespace, effort)
    if effort > WRITTEN and (not found or found[0].conditions) and not module.is_complete():
        found = _declared(declarations.expand_calls(module), name, namespace, effort)
    if effort == EVERYWHERE and not found and module.attributed:
        for entry in module.attributed:
            item_macros.expand_all(entry)
        found = _declared(declarations.expand_calls(module), name, namespace, effort)
    if found and not found[0].conditions:
        return found
    search.seen[module] = []
    wants_public = module.unit.session.hides_other_crates  # a later glob may export what this one imports
    for glob in module.unit.session.globs_for(module, name):
        if not search.start.is_within(glob.visibility):
            continue
        for source in resolve_import(glob, TYPES, effort):
            for named in _through_glob(glob, source, name, namespace, effort, search):
                if not any(_covers(earlier, named) for earlier in found):
                    found = [*found, named]
        if found and not found[-1].conditions and not (wants_public and found[-1].visibility):
            break
    search.seen[module] = found
    return found


def _covers(first: Named, second: Named) -> bool:
    """Whether `second` is the same definition, no more visible, under no fewer conditions."""
    is_as_visible = first.visibility is None or first.visibility is second.visibility
    one, other = first.definition, second.definition
    is_same = one is other or (one.kind == other.kind is DefKind.STD and one.name == other.name)
    return is_same and is_as_visible and first.conditions <= second.conditions


def _through_glob(
    glob: Import, source: Named, name: str, namespace: Namespace, effort: Effort, search: _Search
) -> list[Named]:
    owner = source.definition
    if owner.kind is DefKind.STD:  # its names are not known, except for its macros and their modules
        if namespace is not MACROS and glob.entry.site.module.unit.session.hides_other_crates:
            return [
                Named(_std_child(owner, name), glob.visibility, source.conditions | {GUESSED}, glob.entry)
            ]
        is_known = (
            namespace is MACROS and is_std_macro(name) and ("::" not in owner.name or "prelude" in owner.name)
        ) or (namespace is TYPES and owner.name in ("core", "std") and name in MODULES_WITH_MACROS)
        return (
            [Named(_std_child(owner, name), glob.visibility, source.conditions, glob.entry)]
            if is_known
            else []
        )
    module = declarations.variants(owner) if owner.kind is DefKind.ENUM else owner.members
    if module is None:
        return []
    home = glob.entry.site.module
    found: list[Named] = []
    known = search.seen.get(module)
    for named in known if known is not None else _in_module(module, name, namespace, effort, search):
        if home.is_within(named.visibility):
            is_narrower = glob.visibility is not None and glob.visibility.is_within(named.visibility)
            visibility = glob.visibility if is_narrower else named.visibility
            found.append(
                Named(named.definition, visibility, named.conditions | source.conditions, glob.entry)
            )
    return found


def _macro_prelude(name: str, unit: Unit, effort: Effort) -> list[Named]:
    found: list[Named] = []
    if effort > WRITTEN:
        declarations.expand_calls(unit.root)
    has_std_macros = unit.has_std
    for declared in reversed(unit.macro_use):
        metas = [meta for meta in declared.entry.attributes.metas if meta.name == "macro_use"]
        if not any(not meta.has_list or name in meta.words() for meta in metas):
            continue
        for named in macro_in(resolve_import(declared, TYPES), [name], unit, effort):
            if named.definition.kind is DefKind.STD:
                has_std_macros = True
            elif named.visibility is None and named.definition.kind not in _NOT_CALLABLE:
                found.append(named)
        if found and not found[-1].conditions:
            return found
    if name in (STD_PRELUDE_MACROS if has_std_macros else CORE_PRELUDE_MACROS):
        home = _extern_crate("core" if name in CORE_PRELUDE_MACROS else "std", unit)
        found += step_into(home, name, MACROS, EXPANDED) or _public(
            Definition(DefKind.STD, "std::" + name, None)
        )
    return found
