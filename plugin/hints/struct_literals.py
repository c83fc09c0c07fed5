"""For a dependency's struct that is written out wrongly: the fields that it lacks, and its constructors."""

import re
from collections.abc import Iterator

from plugin.hints import hint_text, likely_items
from plugin.hints.error_case import ErrorCase
from plugin.hints.index_lookup import OWNERS, is_visible, resolve
from plugin.hints.missing_members import offered
from plugin.runner.compiler_messages import Hint
from resolver.api.read.type_members import takes_self

_FAULT = r"missing fields? |cannot create non-exhaustive struct|cannot construct `.*` with struct literal"
_MOST_FIELDS = 12
_MOST_CONSTRUCTORS = 3


def hints(case: ErrorCase) -> Iterator[Hint]:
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
        and any(likely_items.gives(found, name) for name in ("Self", owner.item.name))
    ]
    makers.sort(
        key=lambda found: (found.item.name != "new", -likely_items.prominence(found, found.item.name))
    )
    lines = [hint_text.signature(found) for found in makers[:_MOST_CONSTRUCTORS]]
    if fields and case.code == "E0063":
        lines.insert(0, ", ".join(hint_text.signature(found) for found in fields[:_MOST_FIELDS]))
    if lines:
        heading = f"`{path[-1]}` in {hint_text.release(owner.crate)} has:"
        yield Hint("signature", "\n".join([heading, *lines]))
