"""What an upgrade of a crate will break: first in this workspace, then for anyone."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from expander.stack import with_deep_stack
from grammar.access import read_file
from grammar.errors import InputError
from grammar.wording import clipped, listing
from resolver.api.gates import implied_features
from resolver.api.history import changelog, releases
from resolver.api.history.comparison import Comparison, Fate
from resolver.api.history.differences import Aspect
from resolver.api.history.impact import Impact
from resolver.api.history.public_names import ANY, Path, at_path
from resolver.api.history.records import AffectedLine, ApiChange, Effect, Upgrade
from resolver.api.index import joined
from resolver.api.library import ApiCrate, Library
from resolver.api.read.availability import why_off
from resolver.api.read.path_walk import Found
from resolver.api.read.user_paths import with_relatives
from resolver.api.words import one_line
from resolver.cargo.semver import are_compatible, is_version, matches, parse_version

_WIDEST = 300
# After a dependency's name: its inline table, its own table, or a dotted key.
_UP_TO_A_FEATURE = r"""(?:\s*=\s*\{[^}]*?|["']?\](?:(?!\n\s*\[).)*?|\.features\s*=[^\]]*?)"""
_SHOW_A_SIGNATURE = frozenset(
    {
        Aspect.KIND,
        Aspect.QUALIFIER,
        Aspect.RECEIVER,
        Aspect.PARAMETERS,
        Aspect.RESULT,
        Aspect.GENERICS,
        Aspect.BOUNDS,
        Aspect.FIELDS,
    }
)


class Report(NamedTuple):
    upgrade: Upgrade
    changelog: list[str]
    notes: list[str]


def releases_to_compare(
    library: Library, asked: ApiCrate, since: str | None
) -> tuple[ApiCrate, ApiCrate] | None:
    """None if the release that was asked for is the workspace's own choice, and no other is named."""
    if since is None and (asked.role != "outside" or asked.is_std):
        return None
    if since is None:
        locked = [one.id for one in library.packages.values() if one.id.name == asked.package]
        if not locked:
            return None
        first = library.workspace.packages.choose(asked.package, download=False)
    else:
        first = releases.published(library, asked, since)
    last = releases.package_of(asked).id
    if first == last:
        raise InputError(f"both releases are {first}; name the newer one, as in {asked.package}@latest")
    old, new = (releases.as_it_would_be(library, one) for one in (first, last))
    return old.library.with_extent(old, old.extent_to_search), new.library.with_extent(
        new, new.extent_to_search
    )


def has_path(crate: ApiCrate, path: Path) -> bool:
    return at_path(crate, path, ANY) is not None


def report(library: Library, old: ApiCrate, new: ApiCrate, within: Path = ()) -> Report:
    """What an upgrade changes and breaks. `within` narrows that to one path and what is inside it."""
    comparison = Comparison(old, new, lambda: releases.between(library, old, new))
    is_used = any(one.id.name == old.package and one.role != "member" for one in library.packages.values())
    impact = Impact(library, comparison) if is_used else None
    touched = {
        key: fate
        for key, fate in (impact.fates if impact else {}).items()
        if fate.path[: len(within)] == within
    }
    used = [
        _change(old, fate, tuple(sorted(impact.lines[key].values())))
        for key, fate in touched.items()
        if impact
    ]
    unharmed, used = [one for one in used if not one.lines], [one for one in used if one.lines]
    used.sort(key=lambda change: min(list(Effect).index(line.effect) for line in change.lines))
    comparison.successors.is_thorough = False
    changed = with_deep_stack(
        lambda: [fate for fate in comparison.changed() if fate.path[: len(within)] == within]
    )
    others = [_change(old, fate) for fate in changed if (*fate.path, fate.old.item.kind) not in touched]
    features = [] if within else list(_of_features(library, old, new))
    removed, added = comparison.pairing.removed_and_added(within)
    upgrade = Upgrade(
        old.version,
        new.version,
        (*(one for one in features if one.lines), *used),
        tuple(unharmed),
        (*(one for one in features if not one.lines), *others),
        len(removed),
        len(added),
        tuple(comparison.successors.guides),
    )
    notes = list(_notes(library, comparison))
    if impact:
        gone = {
            fate.path[-1]
            for fate in (*changed, *touched.values())
            if fate.new is None and len(fate.path) <= 2
        }
        notes += impact.reader.notes({old.name} if gone else set())
    return Report(upgrade, changelog.breaking(new, old.version), notes)


def _signature(found: Found) -> str:
    return clipped(one_line(found.item.signature).removeprefix("pub "), _WIDEST)


def _change(old: ApiCrate, fate: Fate, lines: tuple[AffectedLine, ...] = ()) -> ApiChange:
    aspects = {one.aspect for one in fate.differences}
    successor, heir = fate.successor, fate.heir
    words = [": ".join(filter(None, [one.aspect.value, one.detail])) for one in fate.differences]
    change = ApiChange(joined(old.name, *fate.path), fate.old.item.kind, tuple(words), lines=lines)
    if successor is not None:
        heir = successor.found or heir
        paths = (successor.path, *successor.others) if successor.found else ()
        change = change._replace(
            successors=tuple([joined(old.name, *path) for path in paths]),
            grounds=successor.grounds.value if paths else "",
            quote=successor.quote,
        )
        if successor.found and (off := why_off(successor.found.gates)):
            change = change._replace(changes=(*words, f"its successor: {off}"))
    is_callable = fate.old.item.kind in ("function", "method")
    if heir is not None and (aspects & _SHOW_A_SIGNATURE or (is_callable and successor and successor.found)):
        was, now = _signature(fate.old), _signature(heir)
        return change._replace(was=was, now=now) if was != now else change
    return change


def _of_features(library: Library, old: ApiCrate, new: ApiCrate) -> Iterator[ApiChange]:
    was, now = (releases.package_of(one).manifest.features for one in (old, new))
    asked = releases.asked_features(library, old.package, only_on=False)
    no_longer_default = {*implied_features(was, "default")} - {*implied_features(now, "default")}
    for name in was:
        if name not in now and name != "default":
            lines = tuple(_in_manifests(library, old.package, name)) if name in asked else ()
            alike = [other for other in now if _stem(other) == _stem(name)]
            yield ApiChange(
                f"{old.package}/{name}",
                "feature",
                ("removed",),
                "",
                "",
                tuple(alike),
                "guess" if alike else "",
                lines=lines,
            )
        elif name in no_longer_default:
            yield ApiChange(f"{old.package}/{name}", "feature", ("no longer on by default",))


def _stem(feature: str) -> str:
    """`serde1`, `with-serde` and `serde` are one."""
    return re.sub(r"^(?:use|with)[-_]|[-_\d]", "", feature)


def _in_manifests(library: Library, package: str, feature: str) -> Iterator[AffectedLine]:
    workspace = library.workspace
    declared = releases.declarations(library, package)
    keys = "|".join([re.escape(one.name) for _, one in declared])
    folders = {workspace.root, *(member.source.removeprefix("path+") for member, _ in declared)}
    for folder in sorted(folders):
        path = os.path.join(folder, "Cargo.toml")
        text = read_file(path).decode("utf-8-sig", "replace")
        name = re.escape(feature)
        beside = rf"\b(?:{keys})\b{_UP_TO_A_FEATURE}[\"']{name}[\"']"
        for found in re.finditer(rf"(?s){beside}|[\"'](?:{keys})\??/{name}[\"']", text):
            file = os.path.relpath(path, workspace.root).replace(os.sep, "/")
            yield AffectedLine(file, text.count("\n", 0, found.end()) + 1, Effect.BREAKS)


def _notes(library: Library, comparison: Comparison) -> Iterator[str]:
    old, new = comparison.old, comparison.new
    yield "behaviour can change where no signature does, so read the changelog and run the tests"
    yield "trait bounds are not solved and proc macros' output is not compared, so check after upgrading"
    if all(map(is_version, (old.version, new.version))) and parse_version(new.version) < parse_version(
        old.version
    ):
        yield f"{new.version} is older than {old.version}, so this is what going back would break"
    yield from changelog.blind_spots(new, is_compared=True)
    was, now = (releases.package_of(one).manifest.about.get("rust-version") for one in (old, new))
    if now and now != was:
        yield f"{new.version} needs Rust {now}"
    parts = {one.package: one.version for one in with_relatives(new)}
    left = {
        one.package: one.version
        for one in with_relatives(old)
        if not are_compatible(one.version, parts.get(one.package, one.version))
    }
    behind = [
        one.package
        for one in library.direct
        if one.package != old.package
        and any(left.get(each.package) == each.version for each in (one, *one.below))
    ]
    if behind:
        yield (
            f"{listing(behind)} will stay with the old series, whose types and traits do not mix with the "
            "new ones: upgrade that too if your code passes values between them"
        )
    wanted = [
        {
            one.package: one.requirement
            for one in releases.package_of(each).manifest.dependencies
            if one.kind == "normal"
        }
        for each in (old, new)
    ]
    for one in library.direct:
        needs = [each.get(one.package) for each in wanted]
        if (
            needs[0]
            and needs[1]
            and is_version(one.version)
            and matches(needs[0], one.version)
            and not matches(needs[1], one.version)
        ):
            yield f"{new.version} needs {one.package} {needs[1]}, and this workspace has {one.version}"
    for crate in (old, new):
        if crate.is_giant:
            yield f"{crate.version} is so large that only what its features turn on was compared"
        if unread := [problem for gate, problem, _ in crate.index.gaps if crate.holds(gate)]:
            yield f"a part of {crate.version} could not be read, so its items are not compared: {unread[0]}"
    if comparison.successors.unread:
        yield f"the deprecation notes of {listing(list(comparison.successors.unread))} could not be fetched"
