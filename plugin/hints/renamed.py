"""For a name that a crate does not have: the items that may have taken its place."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from plugin.hints import hint_text, likely_items
from plugin.hints.error_case import ErrorCase
from plugin.hints.index_lookup import ItemAtPath, is_visible
from plugin.hints.likely_items import Confidence, Guess, Wanted
from plugin.hints.missing_members import offered
from plugin.hints.written_code import UNWRAPPING, WrittenCode
from plugin.runner.compiler_messages import Hint
from resolver.api.history.changelog import history, is_among
from resolver.api.index import MACRO_KINDS, TYPE_KINDS, last_segment
from resolver.api.library import ApiCrate
from resolver.api.likeness import ALIKE
from resolver.api.read.path_walk import Found
from resolver.api.read.user_paths import family

_USES_READ = 10
_MOST_MEMBERS = 4


class MissingName(NamedTuple):
    """`module::name::after…` was written, and there is no such `name`."""

    site: WrittenCode
    module: str
    name: str
    after: list[str]
    is_macro: bool

    def admits(self, found: Found) -> bool:
        kind = found.item.kind
        return kind == "reexport" or self.site.is_in_use or (kind in MACRO_KINDS) == self.is_macro


def hints(
    case: ErrorCase, missing: MissingName, pool: list[ItemAtPath], crate: ApiCrate, lost_module: str = ""
) -> Iterator[Hint]:
    """`lost_module` is the first module on the way to the name that does not exist either."""
    changes = history(crate, missing.name) or (history(crate, lost_module) if lost_module else [])
    yield from hint_text.changelog(changes)
    successors = changes[-1].successors if changes else frozenset()
    path = [*missing.module.split("::")[1:], missing.name]
    was = None if successors else case.former(crate, path)
    if not (changes and was and was.home):  # the changelog knows whether that crate still serves
        yield from hint_text.earlier(was)
    uses = _uses(missing)
    calls = [site for site in uses if site.arguments() is not None and site.path()[-1:] == [missing.name]]
    wanted = (
        Wanted(missing.name, calls[0].arguments(), result=calls[0].expected_type())
        if calls
        else Wanted(missing.name)
    )
    asked = _members_asked(missing, uses)
    if was:
        wanted, successors = wanted._replace(was=was), was.successors
        if not was.fact:  # a type may have been taken apart, member by member
            facts = [
                hint
                for name in sorted(asked)
                for hint in hint_text.earlier(case.former(crate, [*path, name]))
            ]
            yield from facts[:_MOST_MEMBERS]
            if facts:
                return
    guesses: dict[object, Guess[ItemAtPath]] = {}
    for one, bonus, has_members in _candidates(missing, wanted, asked, pool, crate):
        guess = likely_items.guess(wanted, last_segment(one.path), one.found, one, bonus, has_members)
        key = one.found.crate, one.found.number, one.found.stand_in
        if key not in guesses or guess.points > guesses[key].points:
            guesses[key] = guess
    best, others, grounds = likely_items.chosen(wanted, guesses.values())
    # Where the authors have said where it went, no guess is needed.
    if successors or (was and was.home):
        best = [one for one in _successors(successors, pool) if last_segment(one.path) != missing.name]
        others, grounds = [], Confidence.SURE
    lines = [hint_text.annotated(hint_text.signature(one.found, one.path), one.found) for one in best]
    names = [one.path.removeprefix(f"{missing.module}::") for one in others]
    yield from hint_text.nearest(
        case, f"to `{missing.name}` in {hint_text.release(crate)}", lines, names, grounds
    )


def _successors(successors: frozenset[str], pool: list[ItemAtPath]) -> list[ItemAtPath]:
    owners = {successor.rpartition("::")[0] for successor in successors}
    members = [
        ItemAtPath(f"{one.path}::{member.found.item.name}", member.found)
        for one in pool
        if last_segment(one.path) in owners and one.found.item.kind in TYPE_KINDS
        for member in offered(one.found)
    ]
    named: dict[str, ItemAtPath] = {}
    for one in sorted((*pool, *members), key=lambda one: one.found.item.kind == "module"):
        if is_among(one.path, successors) and is_visible(one.found):
            named.setdefault(last_segment(one.path), one)
    return list(named.values())


def _uses(missing: MissingName) -> list[WrittenCode]:
    """rustc reports a failed import once, and says nothing of the code that depends on it."""
    if not missing.site.is_in_use:
        return [missing.site]
    file = missing.site.file
    mentions = list(re.finditer(rf"\b{re.escape(missing.name)}(?=\(|::)", file.group.origin.source.text))
    return [
        site
        for mention in mentions[:_USES_READ]
        if not (site := WrittenCode(file, mention.start())).is_in_use
    ]


def _members_asked(missing: MissingName, uses: list[WrittenCode]) -> set[str]:
    """The members that the code calls on the missing type.

    The type that has most of them is the likeliest.
    """
    if not missing.name[:1].isupper():
        return set()
    names = {name for site in uses for name in (*site.path()[-1:], *site.chained())}
    return names - {missing.name, *UNWRAPPING}


class _Candidate(NamedTuple):
    item: ItemAtPath
    bonus: float  # the points that its place and its members earn
    has_members: bool  # it has the members that the code calls


def _candidates(
    missing: MissingName, wanted: Wanted, asked: set[str], pool: list[ItemAtPath], crate: ApiCrate
) -> Iterator[_Candidate]:
    is_called = wanted.arguments is not None
    imported = {binding for binding, _ in missing.site.imports()}
    for one in pool:
        outer, _, name = one.path.rpartition("::")
        kind, is_near = one.found.item.kind, outer == missing.module
        if (
            name == missing.name
            or not missing.admits(one.found)
            or (kind in ("module", "crate") and (asked or is_called))
        ):
            continue
        # An unlike name counts only in the same module, and if the code shows how it is used.
        least = 0 if is_near and (asked or is_called) else ALIKE + 0.15 * (not missing.module)
        is_unlike = likely_items.likeness_of(missing.name, name, one.found) < least - 0.1 * is_near
        if is_unlike and not likely_items.as_heir(wanted, name):
            continue
        # The successor is unlikely to be in a crate that is only re-exported.
        if family(one.found.crate) != family(crate) and not is_near:
            continue
        if kind in TYPE_KINDS and name in imported:  # the code imports this type already, so it meant another
            continue
        bonus = 0 if is_near or not missing.module else -0.2 - 0.05 * outer.count("::")
        has_members = False
        if is_near and kind in TYPE_KINDS and (asked or is_called):
            members = [each.found for each in offered(one.found, with_traits=False) if is_visible(each.found)]
            shared = asked & {found.item.name for found in members}
            bonus += 0.6 * len(shared) / (len(asked) or 1)
            has_members = shared == asked and len(asked) > 1  # one shared name, such as `new`, proves nothing
            # A function may have become a constructor, though hardly of another crate's type.
            if is_called and "::" in missing.module and family(one.found.crate) == family(crate):
                yield from (
                    _Candidate(ItemAtPath(f"{one.path}::{found.item.name}", found), -0.2, False)
                    for found in members
                )
        elif kind == "trait" and asked and asked.isdisjoint(m.found.item.name for m in offered(one.found)):
            continue
        # A type's method may have become a function.
        yield _Candidate(one, bonus + (0.7 if name in asked else 0), has_members or name in asked)
