"""What a crate has only on other platforms, which its index for this one leaves out."""

import os
import re
from contextlib import suppress

from grammar.errors import CbhError
from resolver.api.library import ApiCrate
from resolver.api.lookup import Found, Walk
from resolver.api.model import ANY_NAME, WHOLE_CRATE
from resolver.api.store import source_files
from resolver.api.words import shortened
from resolver.cargo.platforms import platform

_USUAL_TARGETS = (
    "x86_64-unknown-linux-gnu",
    "x86_64-pc-windows-msvc",
    "aarch64-apple-darwin",
    "wasm32-unknown-unknown",
    "aarch64-linux-android",
    "aarch64-apple-ios",
    "x86_64-unknown-freebsd",
    "wasm32-wasip1",
    "thumbv7em-none-eabihf",
)


def emptiness(crate: ApiCrate) -> str:
    """Empty unless all of the crate is for other platforms."""
    cfg = crate.index.elsewhere.get(WHOLE_CRATE)
    if cfg is None:
        return ""
    return f"{crate.package} is empty on this platform: all of it is under {_with_target(cfg)}"


def on_other_platforms(outer: Found, name: str) -> str:
    """Empty unless another platform may have the name that a module or a type lacks on this one."""
    if outer.stand_in or outer.crate.layer:
        return ""
    globs = outer.crate.index.globs.get(outer.number, ())
    sources = [source for glob in globs for source in Walk().export(outer, glob) if not source.stand_in]
    return next(filter(None, (_in(one, name) for one in (outer, *sources))), "")


def _in(outer: Found, name: str) -> str:
    crate, index = outer.crate, outer.crate.index
    if empty := emptiness(crate):
        return empty
    elsewhere = index.elsewhere
    if cfg := elsewhere.get(f"{outer.item.name}::{name}") or elsewhere.get(name):
        return f"{crate.package} has a `{name}` under {_with_target(cfg)}"
    # What is left out was not read, so only the text can tell whether the name may be in it.
    may_have_it = f"{outer.item.name}::{ANY_NAME}" in elsewhere or (
        ANY_NAME in elsewhere and all(row[1] != name for row in index.items)
    )
    if may_have_it and _is_in_code(crate, name):
        return (
            f"parts of {crate.package} are only for other platforms, and `{name}` may be in those; "
            "`--target TRIPLE` answers for another"
        )
    return ""


def _with_target(cfg: str) -> str:
    # Features are no matter of the platform.
    condition = re.sub(r'\bfeature = "[^"]*"', "true", f"cfg({cfg})")
    target = "TRIPLE"
    with suppress(CbhError):  # the crate's own cfg may be malformed
        target = next((one for one in _USUAL_TARGETS if platform(one).selects(condition)), target)
    return f"cfg({shortened(cfg)}); use `--target {target}`"


def _is_in_code(crate: ApiCrate, name: str) -> bool:
    word = re.compile(rb"(?m)^[^/\n]*\b%b\b" % re.escape(name.encode()))
    with suppress(CbhError, OSError):
        for path in source_files(os.path.dirname(crate.crate.root)):
            with open(path, "rb") as file:
                if name.encode() in (text := file.read()) and word.search(text):
                    return True
    return False
