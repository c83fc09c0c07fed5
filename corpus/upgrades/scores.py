"""The report on an upgrade and the list of uses, against what rustc says."""

import re
from collections import Counter
from typing import NamedTuple

from corpus.processes import read
from corpus.upgrades.cases import Case
from corpus.upgrades.renaming import folder_of, renamed_items
from grammar.errors import CbhError
from resolver.api.history.records import ApiChange, Upgrade
from resolver.api.index import MEMBER_KINDS
from resolver.api.library import Library
from resolver.api.read import details
from resolver.api.read.answer_types import ItemAnswer
from resolver.api.read.path_walk import Found
from resolver.api.uses.finder import uses_of
from resolver.cargo import BuildOptions, Workspace


class Score(NamedTuple):
    counts: Counter[str]
    faults: list[str]


def library_of(folder: object) -> Library:
    return Library(Workspace.around(str(folder), BuildOptions()))


def _report(case: Case) -> Upgrade:
    answer = details.read(library_of(case.before), case.upgrade, "breaking")
    if not isinstance(answer, ItemAnswer) or answer.upgrade is None:
        raise CbhError(f"there is no report on {case.upgrade}: {answer}")
    return answer.upgrade


def of_upgrade(case: Case) -> Score:
    """A line is predicted if the report lists it, or another line that the same message points at."""
    said = case.verdict()
    listed: dict[tuple[str, int], list[ApiChange]] = {}
    for change in _report(case).used:
        for spot in change.lines:
            if not spot.in_tests and spot.file != "Cargo.toml":  # rustc reads neither in this check
                listed.setdefault((spot.file, spot.line), []).append(change)
    rejected: dict[tuple[str, int], list[ApiChange]] = {}
    for one in said:
        if one.level == "error":
            changes = [change for line in one.lines for change in listed.get((one.file, line), ())]
            rejected.setdefault((one.file, one.line), []).extend(changes)
    pointed = {(one.file, line) for one in said for line in one.lines}
    counts = Counter(rejected=len(rejected), listed=len(listed), right=len(pointed & listed.keys()))
    faults = []
    for (file, line), changes in sorted((listed | rejected).items()):
        text = read(case.before / file).split("\n")[line - 1].strip()
        place = f"{file}:{line}: {text[:90]}"
        if (file, line) not in pointed:
            faults.append(f"false {place}  [{changes[0].path} {changes[0].changes}]")
        elif (file, line) in rejected and not changes:
            faults.append(f"missed {place}")
        elif (file, line) in rejected:
            counts["predicted"] += 1
            gone = [name for name in case.successors if re.search(rf"\b{name}\b", text)]
            wanted = [successor for name in gone for successor in case.successors[name]]
            if gone and not wanted:
                continue  # nothing replaces it
            is_named = any(_names(change, wanted) for change in changes)
            counts.update(
                {
                    "replaceable": 1,
                    "named": is_named,
                    "gone": bool(gone),
                    "gone and named": bool(gone) and is_named,
                }
            )
            if not is_named:
                faults.append(f"unnamed {place}  {[one for change in changes for one in change.successors]}")
    return Score(counts, faults)


def _names(change: ApiChange, wanted: list[str]) -> bool:
    """What is still there is its own successor, if the report gives its new form."""
    if wanted:
        return any(path.endswith(f"::{one}") for path in change.successors for one in wanted)
    return bool(change.successors or change.now or any(": " in words for words in change.changes))


def of_uses(application: str) -> Score:
    renamed, library = renamed_items(application), library_of(folder_of(application))
    defined = {
        (crate.index.files[item.span[0]], item.name, line): Found(crate, number)
        for crate in library.members
        for number, item in enumerate(map(crate.index.item, range(len(crate.index.items))))
        if item.kind not in (*MEMBER_KINDS, "crate", "module")
        for line in range(item.span[1], item.span[2] + 1)
    }
    known = [one for one in renamed if (one.file, one.name, one.line) in defined]
    listed = uses_of(library, [defined[one.file, one.name, one.line] for one in known])[0]
    ours = {one.name: uses for one, uses in zip(known, listed, strict=True)}
    counts, faults = Counter(items=len(renamed)), []
    for one in renamed:
        expected = {(str(file), int(line)) for file, line in one.uses}
        uses = [use for use in ours.get(one.name, ()) if not use.in_tests]
        found = {use[:2] for use in uses}
        # A use by another name survives the renaming, so rustc says nothing of it.
        false = [use for use in uses if use[:2] not in expected and one.name in re.findall(r"\w+", use.text)]
        counts.update(
            rejected=len(expected),
            found=len(expected & found),
            false=sum(not use.doubt for use in false),
            doubtful=sum(bool(use.doubt) for use in false),
        )
        faults += [f"missed {one.name} at {file}:{line}" for file, line in sorted(expected - found)]
        faults += [f"false {one.name} at {use.file}:{use.line} {use.doubt or ''}" for use in false]
    return Score(counts, faults)
