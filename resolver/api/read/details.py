"""A read: all that is said about one item."""

import os

from grammar.access import read_file
from grammar.errors import CbhError, InputError
from resolver.api.growing_index import omissions
from resolver.api.index import (
    GENERATED,
    HIDDEN,
    NEEDS_A_PROC_MACRO,
    NONE,
    PRIVATE,
    TYPE_KINDS,
    UNNAMEABLE,
    ItemSpan,
)
from resolver.api.library import NO_STD_SOURCE, ApiCrate, Library
from resolver.api.read import implementations, listing, proc_macro_notes
from resolver.api.read.answer_types import CacheStatus, ItemAnswer, NoAnswer, View
from resolver.api.read.availability import availability, script_notes
from resolver.api.read.item_paths import PathMatch, PathMiss, find, parse_path, split_section
from resolver.api.read.other_platforms import emptiness, on_other_platforms
from resolver.api.read.path_walk import Found, item_id, own_path
from resolver.api.read.type_members import Member
from resolver.api.read.user_paths import is_nameable, named_for_user
from resolver.api.std_items import is_standard
from resolver.cargo import CargoCrate
from resolver.cargo.manifest import PUBLIC_REGISTRY

_VIEWS_OF_ONE_ITEM = ("overview", "signature", "docs", "source")
_KINDS_WITH_PROSE = ("crate", "derive", "attribute")  # which is gathered from all of the crate
_MOST_OVERLOADS = 8


def _reason(crate: ApiCrate) -> str:
    if isinstance(crate.crate, CargoCrate):
        return (
            crate.crate.reason
            or crate.library.workspace.packages.reason(crate.crate.id)
            or ("this workspace's own" if crate.role == "member" else "")
        )
    return "the toolchain's rust-src"


def _gaps(crate: ApiCrate, module: int | None = None) -> list[str]:
    """Why parts of the crate, or of one module, are not in the index."""
    return [
        problem
        for gate, problem, owner in crate.index.gaps
        if module in (None, owner) and (crate.holds(gate) or crate.holds_in_tests(gate))
    ]


def _first_gap(crate: ApiCrate, gaps: list[str]) -> str:
    more = f" (and {len(gaps) - 1} more; see the view `cache`)" if len(gaps) > 1 else ""
    return gaps[0].replace(os.path.join(crate.crate.directory, ""), "") + more


def _notes(match: PathMatch, member: Member) -> list[str]:
    found = member.found
    item, crate = found.item, found.crate
    notes = []
    if item.flags & HIDDEN:
        notes.append("hidden from its crate's docs, so not a stable API")
    elif found.is_hidden:
        notes.append(f"this path is hidden from the docs, which have the item as `{own_path(found)}`")
    if item.kind == "crate" and (empty := emptiness(crate)):
        notes.append(empty)
    if item.kind in ("crate", "module") and (gaps := _gaps(crate, found.number)):
        notes.append(f"items may be missing: {_first_gap(crate, gaps)}")
    if match.clash:
        places = [f"{one.crate.file(one.item.place.file)}:{one.item.place.line}" for one in match.clash]
        notes.append(
            f"ambiguous: glob imports bring in {len(places)} items named `{match.clash[0].item.name}` "
            f"({', '.join(places)}), so rustc rejects this path or warns of it"
        )
    if item.flags & PRIVATE:
        notes.append("private")
    elif match.is_internal:
        notes.append("only its own crate can name it by this path")
    elif item.flags & UNNAMEABLE:
        notes.append("no public path leads to it, so other crates cannot name it")
    if item.unstable:
        notes.append(f"nightly only: #![feature({item.unstable})]")
    if item.kind == "reexport":
        notes.append(NO_STD_SOURCE if is_standard(item.path) else "the crate that defines it cannot be read")
    if crate.layer:
        notes.append(f"from the rustdoc JSON {crate.layer}, which does not say what features it needs")
    if member.source is not None:
        is_lent = member.source.impl.trait_name == "Deref" and item.name not in ("deref", "Target")
        way = "through" if is_lent else "from"
        notes.append(
            ", ".join(filter(None, [f"{way} `{member.source.impl.header}`", listing.doubt(member.source)]))
        )
    elif item.impl != NONE and "<" in (header := crate.index.impl(item.impl).header):
        notes.append(f"in `{header}`")
    notes += proc_macro_notes.may_change(found)
    if match.entry.role == "inactive":
        notes.append(
            "the workspace locks this crate but does not build it for this platform and these features"
        )
    return notes


def _first_attribute(above: list[str]) -> int:
    """Where the attributes that end these lines start. They may span lines, and have comments between."""
    first, depth = len(above), 0
    for number in reversed(range(len(above))):
        line = above[number].strip()
        if line.startswith("//"):
            continue
        if not depth and not (line.endswith("]") or line.startswith("#[")):
            break
        depth += line.count("]") - line.count("[")
        if depth <= 0:
            if not line.startswith("#[") or line.endswith((";", "}")):
                break
            first, depth = number, 0
    return first


def _source(found: Found, member: Member) -> str:
    """With the attributes above it. For a trait's method on a type, the impl if that defines it."""
    item, crate, span = found.item, found.crate, found.item.place
    source = member.source
    if source and (item.name in dict(source.impl.defines) or source.is_familiar or listing.is_required(item)):
        crate, span = source.crate, ItemSpan(*source.impl.span)
    if span.file == NONE:
        raise CbhError(f"the source of {item.name} is not on disk")
    path = crate.file(span.file)
    try:
        lines = read_file(path).decode("utf-8-sig", "replace").replace("\r\n", "\n").split("\n")
    except OSError as error:
        raise CbhError(f"cannot read {path}: {error.strerror}") from None
    first = _first_attribute(lines[: span.line - 1])
    from textwrap import dedent

    return dedent("\n".join(lines[first : span.last_line]))


def _cache(library: Library, crate: ApiCrate) -> CacheStatus:
    layer = crate if crate.layer else library.layer_of(crate)
    folder = "" if crate.layer else crate.crate.directory
    crate.save()
    record = crate.record
    return CacheStatus(
        folder,
        record.path,
        crate.was_built,
        len(record.contents.items),
        layer.layer if layer else "",
        tuple(_gaps(crate)),
    )


def _describe(library: Library, match: PathMatch, view: View) -> ItemAnswer:
    member = match.members[0]
    found, path, entry = member.found, match.path, match.entry
    is_own = member.source is None and found.stand_in is None
    if (
        is_own
        and not is_nameable(entry)
        and entry.role != "outside"
        and not (entry.is_std and entry.name in path)
    ):
        path, found = named_for_user(found) if found.crate is entry else (path, found)
    item, crate = found.item, found.crate
    state = availability(found.gates)
    span = item.place
    reason = _reason(crate)
    if crate.crate is not entry.crate and not crate.is_std and library.crate(crate.crate) in entry.below:
        reason += f"; reached through {entry.package} {entry.version}"
    if crate.role == "outside" and entry.role not in ("outside", "std"):
        reason = f"behind {entry.package} {entry.version}, and not in this workspace's graph"
    # Adding this version would replace the one that the workspace has.
    if locked := [one for one in library.direct if one.package == entry.package and entry.role == "outside"]:
        reason += f", which has {locked[0].version}"
        state = state._replace(command="")
    others = [other.found for other in match.members[1:]]
    identifier = (
        item_id(crate, item)
        if item.kind != "reexport"
        else f"{entry.package}@{entry.version}::{path.partition('::')[2]}"
    )
    twins = [
        listing.in_context(other, entry)
        for other in match.members[1:]
        if other.found.item.kind == item.kind and other.found.is_built
    ]
    notes = _notes(match, member)
    if state.enabled is None:
        rivals = [one for one in others if one.item.kind == item.kind and one.is_built]
        notes += script_notes(found, sum(one.gates != found.gates for one in rivals))
    answer = ItemAnswer(
        id=identifier,
        path=path,
        kind=item.kind,
        crate=crate.package,
        version=crate.version,
        signature=item.signature,
        docs=found.docs,
        file=crate.file(span.file) if span.file != NONE else None,
        line=span.line or None,
        features=state.features,
        features_off=state.missing,
        cfg=state.cfg,
        enabled=None if crate.layer else state.enabled,
        cargo_add=state.command,
        reason=reason,
        in_graph=crate.role != "outside",
        deprecated=item.deprecated,
        use=listing.import_for(found, member.source, entry),
        notes=tuple(notes),
        also=tuple(
            {item_id(o.crate, o.item): None for o in others if o.item.kind not in (item.kind, "reexport")}
        ),
        overloads=tuple(twin for twin in dict.fromkeys(twins) if twin != item.signature)[:_MOST_OVERLOADS],
    )
    if implementations.is_unread_in_std(found) and not item.signature:  # it was asked for by its own path
        answer = answer._replace(
            id=path, kind="unread", crate="std", version="", reason="only what other crates add to it"
        )
    if view == "overview":
        return answer._replace(members=listing.contents(found), methods=listing.method_groups(found, entry))
    if view == "impls":
        return answer._replace(impls=listing.impl_lines(found))
    if view == "changelog":
        from resolver.api.history.changelog import mentions

        name = "" if item.kind == "crate" else item.name
        return answer._replace(changelog=tuple(mentions(entry, name) or mentions(crate, name)))
    if view == "breaking":
        from resolver.api.history.changelog import blind_spots, breaking

        notes += [
            *blind_spots(entry),
            f"to compare two releases' APIs, read `{entry.package}@latest` or give `since`",
        ]
        return answer._replace(changelog=tuple(breaking(entry)), notes=tuple(notes))
    if view == "uses":
        from resolver.api.uses.finder import uses_of

        (uses,), remarks = uses_of(library, [found])
        return answer._replace(uses=tuple(uses), notes=(*answer.notes, *remarks))
    if view == "source":
        notes += ["a macro makes it from this text"] if item.flags & GENERATED else []
        return answer._replace(source=_source(found, member), notes=tuple(notes))
    return answer._replace(cache=_cache(library, crate)) if view == "cache" else answer


def _omissions(found: Found) -> list[str]:
    """What the lists of an answer lack because the crate is indexed only in part."""
    chain = implementations.aliased(found)
    notes = [note for one in chain for note in omissions(one.crate.index, one.number, one is not found)]
    return list(dict.fromkeys(notes))


def _answer(library: Library, match: PathMatch, view: View, section: str) -> ItemAnswer | NoAnswer:
    answer, found = _describe(library, match, "docs" if section else view), match.members[0].found
    if view in ("overview", "impls") and not section and found.stand_in is None:
        answer = answer._replace(notes=(*answer.notes, *_omissions(found)))
    if section or view == "readme" or answer.kind in _KINDS_WITH_PROSE:
        from resolver.api.prose.for_reads import with_prose

        return with_prose(answer, match, view, section)
    return answer


def read(
    library: Library, text: str, view: View = "overview", section: str = "", since: str | None = None
) -> ItemAnswer | NoAnswer:
    """Raises `CbhError` for what is no path, and when the crate's source cannot be had."""
    text, place = split_section(text)
    section = f"{place.partition('#')[0]}#{section}" if section and "." in place else section or place
    if section and view not in ("overview", "docs", "readme"):
        raise InputError(f"a section is a part of the views `overview`, `docs` and `readme`, not of `{view}`")
    library.reads_one_item = view in _VIEWS_OF_ONE_ITEM and not section
    if since is not None and view != "breaking":
        raise InputError(f"`since` is for the view `breaking`, not for `{view}`")
    answer = (view == "breaking" and _upgrade(library, text, since)) or _read(library, text, view, section)
    gaps = proc_macro_notes.advice(library)
    if library.searched:
        from resolver.api.search.coverage import gaps_in_coverage

        gaps += gaps_in_coverage(library)
    if isinstance(answer, NoAnswer):
        return answer._replace(error=". ".join([answer.error, *gaps]))
    return answer._replace(notes=(*answer.notes, *gaps))


def _upgrade(library: Library, text: str, since: str | None) -> ItemAnswer | NoAnswer | None:
    """None if there are no two releases to compare. The item may be in either."""
    from resolver.api.history.upgrade import has_path, releases_to_compare, report

    asked = parse_path(text)
    try:
        root = find(library, asked.crate)
    except PathMiss:
        return None
    plain = library.without_std()
    pair = releases_to_compare(plain, plain.crate(root.entry.crate), since)
    if pair is None or not any(has_path(one, tuple(asked.names)) for one in pair):
        return None
    upgrade, entries, notes = report(plain, *pair, tuple(asked.names))
    answer = _answer(library, root, "signature", "")
    if isinstance(answer, NoAnswer):
        return answer
    return answer._replace(upgrade=upgrade, changelog=tuple(entries), notes=(*answer.notes, *notes))


def _read(library: Library, text: str, view: View, section: str) -> ItemAnswer | NoAnswer:
    try:
        match = find(library, text)
        if match.members[0].found.item.kind in _KINDS_WITH_PROSE and library.give_up_reading_in_part():
            match = find(library, text)
        answer = _answer(library, match, view, section)
        return _read(library, text, view, section) if _has_run_macros(library, match) else answer
    except PathMiss as miss:
        # The nearest paths may be anywhere.
        if library.give_up_reading_in_part() or _has_run_macros(library, miss):
            return _read(library, text, view, section)
        from resolver.api.history.earlier_releases import former
        from resolver.api.read.nearest import changes_behind, nearest, only_meaning

        if meant := only_meaning(library, miss):
            answer = _answer(library, find(library, meant), view, section)
            if isinstance(answer, NoAnswer):
                return answer
            return answer._replace(notes=(f"the only item in reach that `{text}` can mean", *answer.notes))
        changes = changes_behind(miss)
        successors = frozenset[str]().union(*(change.successors for change in changes))
        names = miss.asked.names
        was = former(miss.reached.entry, names) if miss.reached and miss.name and not successors else None
        return NoAnswer(
            text,
            str(miss) + _caveat(miss, is_explained=bool(changes or was)),
            tuple(nearest(library, miss, was.successors if was else successors)),
            tuple(map(str, changes)),
            was.fact if was else "",
        )


def _has_run_macros(library: Library, outcome: PathMatch | PathMiss) -> bool:
    """Runs those of the crates that the path leads through, and of the others that the answer names."""
    if library.runner is None:
        return False
    from resolver.api.proc_macro_runs import around, run_in

    match = outcome.reached if isinstance(outcome, PathMiss) else outcome
    if match is None:  # it may be an item's name alone
        return run_in(library, around(library, []))
    if isinstance(outcome, PathMiss):
        _caveat(outcome, False)  # puts the crates whose macros may make the name in `library.lacking`
    chain = [one.crate for member in match.members for one in implementations.aliased(member.found)]
    return run_in(library, [*chain, *library.lacking])


def _caveat(miss: PathMiss, is_explained: bool) -> str:
    """Why the name might exist all the same."""
    found = miss.reached.members[0].found if miss.reached and miss.name else None
    if found is None or found.stand_in or found.crate.layer:
        return ""
    crate, item, source = found.crate, found.item, found.crate.crate
    if elsewhere := on_other_platforms(found, miss.name, only_if_sure=is_explained):
        return f", but {elsewhere}"
    if not isinstance(source, CargoCrate):
        return ""
    gaps = _gaps(crate)
    if item.kind in TYPE_KINDS:  # its impls may be in a broken file, but hardly in one that a build writes
        gaps = [gap for gap in gaps if "`include!`" not in gap]
    sentences = []
    if gaps and not crate.library.layer_of(crate):
        sentences.append(f"Not in the index: {_first_gap(crate, gaps)}")
        if any(gap.endswith(NEEDS_A_PROC_MACRO) for gap in gaps):
            crate.library.lacking[crate] = None
    if macros := proc_macro_notes.may_make(found, miss.name):
        sentences.append(macros)
    if sentences and source.id.source == PUBLIC_REGISTRY and not crate.library.lacking:
        sentences.append(f"`cbh fetch {crate.package} --from docs.rs` adds what only a build makes")
    return "".join(f". {sentence}" for sentence in sentences)
