"""The views `uses` and `breaking` as lines of text."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from grammar.wording import clipped, counted
from plugin.lookup.markdown import readable
from resolver.api.history.records import ApiChange, Effect, Upgrade
from resolver.api.uses.records import Use
from resolver.api.words import SUMMARY_WIDTH

_EFFECTS = {
    Effect.BREAKS: "breaks",
    Effect.FOLLOWS: "used through that import",
    Effect.MAY_BREAK: "may break (only types could tell)",
    Effect.WARNS: "warns",
}
_GROUNDS = {"guess": "a guess", "same item": "the same item"}


def use_lines(uses: Sequence[Use]) -> list[str]:
    sure, unsure = [use for use in uses if not use.doubt], [use for use in uses if use.doubt]
    lines = [
        f"{counted(len(sure), 'use')} in this workspace"
        + (f", and {len(unsure)} possible" if unsure else "")
        + "."
    ]
    for listed in (sure, unsure):
        for (within, file), together in groupby(listed, key=lambda use: (use.within, use.file)):
            lines.append(f"{within} ({file})")
            for use in together:
                remarks = ", ".join(filter(None, [use.macro and f"by {use.macro}", use.doubt]))
                lines.append(
                    f"  {use.line}: {clipped(use.text, SUMMARY_WIDTH)}"
                    + (f"  [{remarks}]" if remarks else "")
                )
    return lines


def _headline(change: ApiChange) -> str:
    line = f"{change.path} ({change.kind.replace('_', ' ')}): {'; '.join(change.changes)}"
    if not change.successors:
        return line
    grounds = _GROUNDS.get(change.grounds) or f"by its {change.grounds}"
    return f"{line} -> {' or '.join(change.successors)} ({grounds})"


def _in_full(change: ApiChange) -> Iterator[str]:
    yield _headline(change)
    for label, text in (("", change.quote), ("was: ", change.was), ("now: ", change.now)):
        if text:
            yield f"  {label}{text}"
    for effect, title in _EFFECTS.items():
        files = groupby((line for line in change.lines if line.effect is effect), key=lambda line: line.file)
        if places := [f"{file}:{', '.join(str(line.line) for line in lines)}" for file, lines in files]:
            yield f"  {title}: {'; '.join(places)}"


def upgrade_lines(upgrade: Upgrade, changelog: Sequence[str]) -> list[str]:
    rest = len(upgrade.unharmed) + len(upgrade.others)
    places = {line[:2] for change in upgrade.used for line in change.lines}
    lines = [
        f"From {upgrade.since} to {upgrade.until}: {counted(len(upgrade.used), 'change')} for this workspace "
        f"to mind, on {counted(len(places), 'line')}, and {rest} more. "
        f"{counted(upgrade.removed_paths, 'public path')} removed, {upgrade.added_paths} added."
    ]
    for change in upgrade.used:
        lines += ["", *_in_full(change)]
    if upgrade.unharmed:
        lines += ["", "Changed and used here, though no line is seen to break:", *_in_brief(upgrade.unharmed)]
    if changelog:
        lines += ["", "Its changelog, between the two:", *changelog]
    for section in upgrade.guides:
        lines += [
            "",
            f"{section.page}, {section.title}:".replace(", :", ":"),
            *readable(section.text).split("\n"),
        ]
    if upgrade.others:
        lines += ["", "The other changes:", *_in_brief(upgrade.others)]
    return lines


def _in_brief(changes: Sequence[ApiChange]) -> Iterator[str]:
    for change in changes:
        yield _headline(change)
        if change.now:
            yield f"  now: {change.now}"
