"""Which of a crate's rival definitions its build script will choose, where the features tell.

A script that has not run leaves `#[cfg(version = "1.2")] pub use v1_2::*;` and its rivals all open. When the
script computes that value and reads the features `v1_1` and `v1_2`, the one that is on stands for the value.
That is an inference: it orders what we show, and an answer still says that the script decides.
"""

from typing import NamedTuple

from grammar.cfg import unpack
from resolver.api.index import Index
from resolver.cargo import CargoCrate


class ScriptChoice(NamedTuple):
    feature: str  # that is on
    value: str
    rivals: frozenset[str]  # the values whose features are off


def choice(crate: CargoCrate, index: Index, name: str) -> ScriptChoice | None:
    """For the cfg `name`."""
    script = crate.script
    if script is None or not script.computes(name):
        return None
    features = {value: script.feature_for(value) for value in _exclusive_values(index, name)}
    on = [(feature, value) for value, feature in features.items() if feature and feature in crate.features]
    if len(on) != 1:
        return None
    return ScriptChoice(
        *on[0], frozenset(value for value, one in features.items() if one and one != on[0][0])
    )


def _exclusive_values(index: Index, name: str) -> set[str]:
    """Those that give one name different meanings, so that no two can be set together."""
    values = {
        number: part.value
        for number, gate in enumerate(map(unpack, index.gates))
        for part in (gate.operands if gate.operator == "all" else [gate])
        if part.name == name and part.value is not None
    }
    exclusive: set[str] = set()
    for scope in index.scopes.values():
        for exports in scope.values():
            meanings = {ref: values[gate] for ref, gate, *_ in exports if gate in values}
            if len(set(meanings.values())) > 1:
                exclusive.update(meanings.values())
    return exclusive
