"""For a member that a type lacks: its feature, its trait's `use` line, or the nearest real ones."""

import re
from collections.abc import Iterator
from functools import cache

from grammar.kinds import Kind
from plugin.hints import examples, generic_types, hint_text, likely_items, traits
from plugin.hints.error_case import ErrorCase
from plugin.hints.index_lookup import OWNERS, ItemAtPath, bare_path, is_visible, public, resolve, type_spelled
from plugin.hints.likely_items import Confidence, Guess, Shortlist, Wanted
from plugin.hints.written_code import WrittenCode
from plugin.runner.compiler_messages import Hint
from resolver.api.history.changelog import history, is_among
from resolver.api.index import NONE, last_segment
from resolver.api.likeness import ALIKE
from resolver.api.read import implementations, type_members
from resolver.api.read.other_platforms import on_other_platforms
from resolver.api.read.path_walk import Found, Walk
from resolver.api.read.type_members import Member

# rustc has no field for the type or the name, so they are read from its message.
_MESSAGES = {
    "E0599": r"(?:no .*? named|the .*?) `(?P<name>[^`]+)` (?:found|exists) for [\w ]+ `(?P<owner>[^`]+)`",
    "E0609": r"no field `(?P<name>[^`]+)` on type `(?P<owner>[^`]+)`",
    "E0560": r"\w+ `(?P<owner>[^`]+)` has no field named `(?P<name>[^`]+)`",
    "E0026": r"struct `(?P<owner>[^`]+)` does not have (?:a field|fields) named `(?P<name>[^`]+)`",
    "E0616": r"field `(?P<name>[^`]+)` of \w+ `(?P<owner>[^`]+)` is private",
    "E0407": r"method `(?P<name>[^`]+)` is not a member of trait `(?P<owner>[^`]+)`",
    "E0576": r"cannot find .*? `(?P<name>[^`]+)` in trait `(?P<owner>[^`]+)`",
    "E0618": r"expected function, found (?:\w+ )?`(?P<owner>[^`]+)`(?P<name>)",
}
_MOST_VARIANTS = 40  # with so few members, listing them all is better than guessing
_OF_FIELDS = ("E0609", "E0560", "E0026", "E0616")
_POINTERS = r"(?:&(?:'\w+ )?(?:mut )?)*(?:(?:std|alloc)::\w+::)?(?:Box|Arc|Rc|Pin|MutexGuard)<(?:'\w+, )?"


def hints(case: ErrorCase) -> Iterator[Hint]:
    asked = re.match(_MESSAGES.get(case.code or "", "(?!)"), case.error.message)
    if not asked:
        return
    name, spelled = asked["name"].removeprefix("r#"), re.sub(f"^(?:{_POINTERS})+", "", asked["owner"])
    site = case.site(case.primary)
    owners = _made_type(case, spelled) if case.is_about_own_type else _owners(case, site, spelled)
    owner = owners[0] if owners else None
    available = [member for one in owners for member in offered(one.found)]
    if (
        case.code == "E0599"
        and not case.is_about_own_type
        and (not owner or owner.found.item.kind == "trait")
    ):
        available = available + traits.extending(traits.crates_in_use(case, site, owner), spelled, owner)
    is_field = case.code in _OF_FIELDS
    same = [one for one in available if one.found.item.name == name]
    same = [one for one in same if (one.found.item.kind == "field") == is_field]
    if owner and not same and len(owners) == 1 and "<" in spelled and owner.found.item.kind != "trait":
        instances = generic_types.instances(case, owner.found, spelled)
        available = [member for one in instances for member in offered(one)]
    if owner and same and (case.code == "E0599" or not any(one.found.is_built for one in same)):
        yield from _unusable(case, owner, min(same, key=_obstacles))
    elif "exists for" not in case.error.message:
        if not same and "not in scope" not in case.words:
            if elsewhere := owner and name and on_other_platforms(owner.found, name, only_if_sure=True):
                yield Hint("feature", elsewhere)
            else:
                yield from _replacements(case, site, name, owners, available)
        if case.code == "E0599":
            yield from traits.out_of_scope(case, name, spelled, owner)


def _obstacles(member: Member) -> tuple[bool, bool]:
    return not member.found.is_built, bool(member.source and member.source.is_conditional)


def _made_type(case: ErrorCase, spelled: str) -> list[ItemAtPath]:
    """Of the user's own types, only one that a macro writes has members that the source does not show."""
    crate, name = case.home_of_made_type, "".join(bare_path(spelled)[-1:])
    found = [Found(crate, number) for number in crate.index.items_named(name)] if crate else []
    types = [one for one in found if one.item.kind in OWNERS and one.is_built]
    return [ItemAtPath(name, types[0])] if len(types) == 1 else []


def _owners(case: ErrorCase, site: WrittenCode, spelled: str) -> list[ItemAtPath]:
    """The type, or a type parameter's bounds. The source's path is surer than rustc's, which may be cut."""
    written = site.path()[:-1] if case.code == "E0599" else []
    for paths in ([written], site.bounds_of(bare_path(spelled)), [bare_path(spelled)]):
        if owners := [
            ItemAtPath("::".join(path), found)
            for path in map(site.in_full, paths)
            for found in [one for one in resolve(case, path) if one.item.kind in OWNERS][:1]
        ]:
            return owners
    return [owner] if (owner := type_spelled(case, spelled)) else []


@cache
def offered(owner: Found, with_traits: bool = True) -> list[Member]:
    """Every member of a type or trait, including those that this build leaves out."""
    chain = implementations.aliased(owner)
    found = [
        Member(one) for outer in chain for name in Walk().names(outer) for one in Walk().child(outer, name)
    ]
    if owner.item.kind == "trait":
        return found + [member for parent in implementations.supertraits(owner) for member in offered(parent)]
    impls = (
        implementations.impls_of(owner)
        if with_traits
        else [one for outer in chain for one in implementations.own_impls(outer)]
    )
    found += map(Member, type_members.inherent(owner, impls))
    for impl in impls if with_traits else ():
        if impl.impl.trait_name:
            found += [Member(item, impl) for item in type_members.trait_items(owner, impl, brief=True)]
    for _, target in type_members.deref_targets(owner, impls):
        found += map(Member, type_members.inherent_through(target)) if target else ()
    return found


def _trait_of(case: ErrorCase, member: Member) -> ItemAtPath | None:
    trait = member.source.trait() if member.source and not member.source.std_path else None
    return public(case, trait) if trait else None


def _unusable(case: ErrorCase, owner: ItemAtPath, member: Member) -> Iterator[Hint]:
    """Hints for a member that exists but cannot be used in this call."""
    found, trait = member.found, _trait_of(case, member)
    if found.is_built and case.offers_import:
        return
    path = f"{last_segment(owner.path)}::{found.item.name}"
    if not found.is_built:
        gates = trait.found.gates if trait and not trait.found.is_built else found.gates
        yield from hint_text.switch_on(f"`{path}`", gates)
    if trait and "exists for" not in case.error.message and not traits.is_imported(case, trait):
        yield from hint_text.use_line(case, trait, f"`{found.item.name}` comes from a trait")
    elif found.is_built and not trait and not case.suggested:
        inherent = None if found.item.impl == NONE else found.crate.index.impl(found.item.impl)
        impl = member.source.impl if member.source else inherent
        where = f" in `{hint_text.header(impl)}`" if impl else ""
        yield Hint("signature", f"it is `{hint_text.signature(found)}`{where}")


def _replacements(
    case: ErrorCase, site: WrittenCode, name: str, owners: list[ItemAtPath], available: list[Member]
) -> Iterator[Hint]:
    """What the changelog and earlier releases say of the name.

    Guesses follow unless they name a successor.
    """
    was = None
    if owners and name:
        owner = owners[0].found
        names = {owner.item.name, *(one.source.impl.trait_name for one in available if one.source)}
        changes = history(owner.crate, name, names)
        yield from hint_text.changelog(changes)
        successors = changes[-1].successors if changes else frozenset()
        first, *path = owners[0].path.split("::")
        if not successors and first in case.dependencies:
            was = case.former(case.dependencies[first], [*path, name])
            yield from hint_text.earlier(was)
            successors = was.successors if was else successors
        if successors:
            yield from _successors(case, owners, available, successors)
            return
        if shown := list(examples.hints(name, owners[0], (one.found for one in available if not one.source))):
            yield from shown
            return
    arguments = site.arguments() if case.code in ("E0599", "E0618") else None
    has_receiver = site.nodes[-1].kind is Kind.METHOD or case.code in ("E0618", "E0609", "E0616")
    wanted = Wanted(name, arguments, has_receiver, site.expected_type(), was)
    yield from _nearest(case, owners, wanted, available)


def _successors(
    case: ErrorCase, owners: list[ItemAtPath], available: list[Member], successors: frozenset[str]
) -> Iterator[Hint]:
    """The named successors that are members of this type. `Other::new` does not mean this type's `new`."""
    holders = {last_segment(one.path) for one in owners}
    holders |= {one.item.name for owner in owners for one in implementations.aliased(owner.found)}
    named: dict[str, Member] = {}
    for member in sorted(available, key=_obstacles):
        item = member.found.item
        paths = [item.path, *(f"{holder}::{item.name}" for holder in holders)]
        if is_visible(member.found) and any(is_among(path, successors) for path in paths):
            named.setdefault(item.name, member)
    if named:
        yield from _worded(case, owners, Shortlist(list(named.values()), [], Confidence.SURE))


def _nearest(
    case: ErrorCase, owners: list[ItemAtPath], wanted: Wanted, available: list[Member]
) -> Iterator[Hint]:
    is_field = case.code in _OF_FIELDS
    scored: dict[str, Guess[Member]] = {}
    for member in available:
        item = member.found.item
        if not is_visible(member.found) or item.kind == "assoc_type":
            continue
        if (item.kind == "field" and not is_field) or (is_field and item.kind not in ("field", "method")):
            continue
        # A field that was asked for may have become a getter.
        use = Wanted(wanted.name, [], True) if is_field and item.kind == "method" else wanted
        bonus = 0.3 * (item.kind == "field") - 0.35 * bool(member.source and member.source.std_path)
        guess = likely_items.guess(use, item.name, member.found, member, bonus)
        if item.name not in scored or guess.points > scored[item.name].points:
            scored[item.name] = guess
    # Without the type's own methods to compare with, only a like name is evidence.
    choice = likely_items.chosen(wanted, (one for one in scored.values() if owners or one.likeness >= ALIKE))
    first = choice.best[0].found.item if choice.best else None
    variants = [one.found for one in available if one.found.item.kind == "variant" and is_visible(one.found)]
    is_guess = not first or (not wanted.arguments and scored[first.name].likeness < ALIKE)
    if is_guess and wanted.name[:1].isupper() and 0 < len(variants) <= _MOST_VARIANTS:
        listed = ", ".join(hint_text.signature(found) for found in variants if found.is_built)
        yield Hint("nearest", f"`{_names(owners)}` in {hint_text.release(variants[0].crate)} has {listed}")
        return
    if first and first.name in case.suggested:
        choice = choice._replace(others=[])
    if first and (first.kind == "method" or f"`{first.name}`" not in case.words):
        yield from _worded(case, owners, choice)


def _names(owners: list[ItemAtPath]) -> str:
    return " + ".join(last_segment(one.path) for one in owners)


def _worded(case: ErrorCase, owners: list[ItemAtPath], choice: Shortlist[Member]) -> Iterator[Hint]:
    lines = []
    for member in choice.best:
        trait = _trait_of(case, member)
        imports = [hint_text.import_of(case, trait)] if trait and not traits.is_imported(case, trait) else []
        lines.append(hint_text.annotated(hint_text.signature(member.found), member.found, *imports))
    place = f"in {hint_text.release((owners or choice.best)[0].found.crate)}"
    place = f"on `{_names(owners)}` {place}" if owners else place
    others = [member.found.item.name for member in choice.others]
    yield from hint_text.nearest(case, place, lines, others, choice.grounds)
