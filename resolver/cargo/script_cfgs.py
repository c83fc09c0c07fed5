"""What a build script that has not run could set, judged by its text."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from expander.incremental.inputs import Inputs

# By convention these are passed by hand or by a tool. A script is taken to set one only if it names it.
_SET_BY_TOOLS = re.compile(
    r"docs?_?rs|doc_cfg|loom|shuttle|kani|fuzzing|coverage.*|tarpaulin.*|rust_analyzer|\w+_unstable"
)
_ALL_FEATURES = ("CARGO_CFG_FEATURE", "vars", "vars_os")
_COMMENT = re.compile(r"^\s*//.*", re.MULTILINE)
_DECLARATION = re.compile(r"rustc-check-cfg=cfg\([\w, ]*")
_DIRECTIVE = re.compile(r'rustc-cfg=?(\w*)(?:=\\?"([\w+.-]*)\\?")?(.?)')
_MODULE = re.compile(r'\bmod\s+(?:r#)?(\w+)\s*;|(?:\bpath\s*=|\binclude!\s*\()\s*"([^"]+\.rs)"')


class Possible(NamedTuple):
    """The cfgs that a script may print, and the words of its text."""

    exact: set[tuple[str, str | None]]
    prefixes: set[str]  # of names, or of `name=`, that are completed as it runs; "" allows anything
    words: set[str]

    def includes(self, name: str, value: str | None) -> bool:
        if (name, value) in self.exact:
            return True
        if any(prefix and f"{name}=".startswith(prefix) for prefix in self.prefixes):
            return True
        if "" not in self.prefixes or name == "feature":
            return False
        return name in self.words or not _SET_BY_TOOLS.fullmatch(name)

    def may_read_feature(self, feature: str) -> bool:
        """A script may complete the variable's name as it runs: `format!("CARGO_FEATURE_V1_{minor}")`."""
        variable = f"CARGO_FEATURE_{feature.upper().replace('-', '_')}"
        starts = (variable[:end] for end in range(len("CARGO_FEATURE"), len(variable) + 1))
        names = {*starts, *_ALL_FEATURES}
        return bool(names & self.words) or self.words >= {"feature", *re.findall(r"\w+", feature)}


def _texts(root: str, inputs: Inputs) -> Iterator[str]:
    """The root file and every module or included file that it may reach."""
    queue = [root]
    for path in queue:
        if (data := inputs.read(path)) is None:
            continue
        text = _COMMENT.sub("", data.decode(errors="replace"))
        yield text
        folder = os.path.dirname(path)
        for module, file in _MODULE.findall(text):
            places = [file] if file else [f"{module}.rs", os.path.join(module, "mod.rs")]
            reached = (
                os.path.normpath(os.path.join(base, place))
                for base in (folder, path[:-3])
                for place in places
            )
            queue += [other for other in reached if other not in queue]


def scan_script(root: str, inputs: Inputs) -> Possible:
    possible = Possible(set(), set(), set())
    for text in _texts(root, inputs):
        text = _DECLARATION.sub("", text)
        possible.words.update(re.findall(r"\w+", text))
        for name, value, following in _DIRECTIVE.findall(text):
            if name and following in ('"', "\\", ""):
                possible.exact.add((name, value or None))
            else:
                possible.prefixes.add(f"{name}=" if following == "=" else name)
    return possible


def prints_cfgs(root: str, inputs: Inputs) -> bool:
    """Whether a library can print cfgs for the script that uses it, as autocfg and cfg_aliases do."""
    queue = [os.path.dirname(root)]
    for folder in queue:
        for name in inputs.names(folder):
            path = os.path.join(folder, name)
            if name.endswith(".rs"):
                data = inputs.read(path) or b""
                if b"rustc-cfg" in data and "rustc-cfg" in _COMMENT.sub("", data.decode(errors="replace")):
                    return True
            elif name[0] != "." and name != "target" and os.path.isdir(path) and not os.path.islink(path):
                queue.append(path)
    return False
