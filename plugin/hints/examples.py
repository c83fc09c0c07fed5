"""For a name that is not where the code looks for it: how the crate's own examples reach it."""

import re
from collections.abc import Iterable, Iterator

from grammar.wording import clipped
from plugin.hints.index_lookup import ItemAtPath
from plugin.runner.compiler_messages import Hint
from resolver.api.index import last_segment
from resolver.api.read.path_walk import Found
from resolver.api.std_items import SYSROOT
from resolver.api.words import SUMMARY_WIDTH, words


def hints(name: str, place: ItemAtPath, near: Iterable[Found] = ()) -> Iterator[Hint]:
    """From the docs of `place`, a type or module, and of the items `near` it."""
    if len(words(name)) < 2:  # a one-word name matches the methods of too many other types
        return
    used = re.compile(rf"(?m)^[^/\n]*[)?]\.{re.escape(name)}\b.*")  # on the result of another call
    for found in (place.found, *near):
        for code in found.item.docs.split("```")[1::2] if name in found.item.docs else ():
            if line := used.search(code):
                own = (*SYSROOT, place.path.partition("::")[0], found.crate.name)
                imports = [
                    use[1]
                    for use in re.finditer(r"(?m)^[# ]*(use (\w+)::.*\b[A-Z].*;)", code)
                    if use[2] not in own
                ]
                lines = [clipped(text.strip("# "), SUMMARY_WIDTH) for text in (*imports[:2], line[0])]
                yield Hint("example", "\n".join([f"the docs of `{last_segment(place.path)}` write:", *lines]))
                return
