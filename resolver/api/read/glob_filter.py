"""Which of a prelude's globs are worth following for a name, going by the text of the crates behind them.

`bevy::prelude` opens thirty crates, and indexing them all to find one name would make a first read slow.
A name that only a macro declares is not seen here, so a caller that finds nothing has to try every glob.
"""

import os
import re
from contextlib import suppress
from typing import NamedTuple

from expander.incremental.inputs import Inputs
from grammar.errors import CbhError
from resolver.api.keys import api_key
from resolver.api.library import ApiCrate
from resolver.api.std_items import is_standard
from resolver.cargo import CargoCrate
from resolver.store import cached

_WORTH_SKIPPING = 100_000  # bytes of source
_OPENS_A_CRATE = r"pub (?:use|extern crate) ([^;]*\*[^;]*|(?:::)?\w+(?: as \w+)?);"


class _CrateWords(NamedTuple):
    declared: str  # with spaces around each
    opened: list[str]  # the words of its public globs, among them the crates whose names it passes on


def _words_of(crate: ApiCrate) -> _CrateWords:
    source = crate.crate
    inputs = Inputs(lambda path: source.is_immutable)

    def compute() -> tuple[str, list[str]]:
        from resolver.api.indexing import skimming

        files = inputs.rust_files(os.path.dirname(source.root))
        text = b"\n".join(filter(None, map(inputs.text, files))).decode(errors="replace")
        code = skimming.without_comments(text)
        opened = re.findall(r"\w+", " ".join(re.findall(_OPENS_A_CRATE, code)))
        return skimming.declared_names(code), sorted(set(opened))

    key = api_key(crate.package, crate.version, source.root, "names")
    return _CrateWords(*cached(key, inputs, compute, read_only=not crate.library.may_write))


def _may_have(crate: ApiCrate, name: str, seen: set[ApiCrate]) -> bool:
    if not isinstance(crate.crate, CargoCrate) or crate.is_giant:
        return True
    seen.add(crate)
    words = _words_of(crate)
    if f" {name} " in words.declared:
        return True
    behind = [crate.dependency(word) for word in words.opened if word in crate.crate.dependencies]
    return any(other is not None and other not in seen and _may_have(other, name, seen) for other in behind)


def is_worth_following(crate: ApiCrate, glob: str, name: str) -> bool:
    """`glob` is a path that `crate` opens. A crate that is small or indexed already is simply asked."""
    if is_standard(glob):
        return True
    with suppress(CbhError, OSError):  # following it reports what is wrong
        other = crate.dependency(glob.partition("::")[0])
        if other is not None and other.size > _WORTH_SKIPPING and not other.is_indexed:
            return _may_have(other, name, set())
    return True
