"""For a dependency's struct that is written out wrongly: the fields that it lacks, and its constructors."""

import re
from collections.abc import Iterator

from plugin.hints import ranking, wording
from plugin.hints.case import Case
from plugin.hints.finding import OWNERS, is_visible, resolve
from plugin.hints.members import offered
from plugin.runner.diagnostics import Hint
from resolver.api.read.type_members import takes_self

_FAULT = r"missing fields? |cannot create non-exhaustive struct|cannot construct `.*` with struct literal"
_MOST_FIELDS = 12
_MOST_CONSTRUCTORS = 3


def hints(case: Case) -> Iterator[Hint]:
    if not re.match(_FAULT, case.error.message):
        return
    site = case.site(case.primary)
    path = site.in_full(site.path())
    if not (owner := next((found for found in resolve(case, path) if found.item.kind in OWNERS), None)):
        return
    own = [
        one.found for one in offered(owner, with_traits=False) if is_visible(one.found) and one.found.is_built
    ]
    written = site.fields()
    fields = [found for found in own if found.item.kind == "field" and found.item.name not in written]
    makers = [
        found
        for found in own
        if found.item.kind == "method"
        and found.item.deprecated is None
        and not takes_self(found.item.signature)
        and any(ranking.gives(found, name) for name in ("Self", owner.item.name))
    ]
    makers.sort(key=lambda found: (found.item.name != "new", -ranking.prominence(found, found.item.name)))
    lines = [wording.signature(found) for found in makers[:_MOST_CONSTRUCTORS]]
    if fields and case.code == "E0063":
        lines.insert(0, ", ".join(wording.signature(found) for found in fields[:_MOST_FIELDS]))
    if lines:
        heading = f"`{path[-1]}` in {wording.release(owner.crate)} has:"
        yield Hint("signature", "\n".join([heading, *lines]))
