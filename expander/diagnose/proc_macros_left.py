"""The proc macros that an expansion leaves as they are: calls, derives and attributes."""

from typing import NamedTuple

from expander.diagnose.places import DefinedAt, Places
from expander.expand.journal import Journal


class UnexpandedProcMacro(NamedTuple):
    name: str
    kind: str  # derive, attribute or function-like
    definition: DefinedAt | None  # None if it cannot be found
    uses: tuple[str, ...]

    def text(self) -> str:
        name = {"derive": "#[derive({})]", "attribute": "#[{}]"}.get(self.kind, "{}!").format(self.name)
        more = f" and {len(self.uses) - 1:,} more" if len(self.uses) > 1 else ""
        at = self.definition
        source = f"{at.crate} {at.version}, {at.file}:{at.line}" if at else "its source was not found"
        return f"{name} at {self.uses[0]}{more}: {source}"


def proc_macros_left(journal: Journal, places: Places) -> list[UnexpandedProcMacro]:
    uses: dict[tuple[str, str, DefinedAt | None], dict[str, None]] = {}
    for remark in journal.printed_remarks():
        if remark.details is not None:
            kind, location = remark.details
            source = location and DefinedAt(location[0], location[1], places.file(location[2]), location[3])
            uses.setdefault((remark.message, kind, source), {})[places.line(remark.at)] = None
    return [UnexpandedProcMacro(*key, tuple(lines)) for key, lines in uses.items()]
