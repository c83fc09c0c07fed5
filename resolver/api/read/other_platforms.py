"""What a crate has only on other platforms, which its index for this one leaves out."""

import os
import re
from contextlib import suppress

from expander.incremental.inputs import Inputs
from expander.nameres.module_files import bytes_of
from grammar.cfg import Cfg
from grammar.errors import CbhError
from grammar.wording import clipped
from resolver.api.index import ANY_NAME, NONE, UNNAMEABLE, WHOLE_CRATE
from resolver.api.library import ApiCrate
from resolver.api.read.path_walk import Found, Walk
from resolver.api.words import SUMMARY_WIDTH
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
# What stands before a declared name: `pub` and keywords, or the start of a macro's call.
_IN_A_MODULE = r'^[^/\n]*(?:\bpub (?:[a-z]+ |"\w+" )+|(?<!assert)(?<!_eq)(?<!_ne)! ?[({](?:\w+ |"[\w.-]+" )*)'
# A trait's method has no `pub`, so there the name has to be a rare one, of several words.
_IN_AN_IMPL = r"^[^/(\n]*\b(?:pub (?:[a-z]+ )*(?:fn|const) |fn (?=\w+_))"


def emptiness(crate: ApiCrate) -> str:
    """Empty unless all of the crate is for other platforms."""
    cfg = crate.index.cfg_elsewhere(WHOLE_CRATE)
    if cfg is None:
        return ""
    return f"{crate.package} is empty on this platform: all of it is under {_with_target(cfg)}"


def on_other_platforms(outer: Found, name: str, only_if_sure: bool = False) -> str:
    """Empty unless another platform may have the name that a module or a type lacks on this one."""
    if outer.stand_in or outer.crate.layer:
        return ""
    globs = outer.crate.index.globs_of(outer.number)
    sources = [source for glob in globs for source in Walk().export(outer, glob) if not source.stand_in]
    return next(filter(None, (_in(one, name, only_if_sure) for one in (outer, *sources))), "")


def _in(outer: Found, name: str, only_if_sure: bool) -> str:
    crate, index = outer.crate, outer.crate.index
    if empty := emptiness(crate):
        return empty
    if crate.is_giant:
        index.items_named(name)  # which opens the files that declare it
    elsewhere = index.elsewhere
    if cfg := index.cfg_elsewhere(f"{outer.item.name}::{name}") or index.cfg_elsewhere(name):
        return f"{crate.package} has a `{name}` under {_with_target(cfg)}"
    if only_if_sure:
        return ""
    has_glob = f"{outer.item.name}::{ANY_NAME}" in elsewhere
    if has_glob or (ANY_NAME in elsewhere and _is_declared_unseen(outer, name)):
        return (
            f"parts of {crate.package} are only for other platforms, and `{name}` may be in those; "
            "`--target TRIPLE` answers for another"
        )
    return ""


def _with_target(cfg: Cfg) -> str:
    target = next((one for one in _USUAL_TARGETS if _holds_on(one, cfg)), "TRIPLE")
    return f"cfg({clipped(cfg.text, SUMMARY_WIDTH)}); use `--target {target}`"


def _holds_on(target: str, cfg: Cfg) -> bool:
    """With every feature on, since features are no matter of the platform."""
    options = platform(target).cfgs
    return bool(cfg.holds(lambda name, value: name == "feature" or (name, value) in options))


def _is_declared_unseen(outer: Found, name: str) -> bool:
    """What is left out was not read, so only the text tells: it has a declaration that the index lacks."""
    crate = outer.crate
    seen = {
        (os.path.normpath(crate.file(item.place.file)), line)
        for item in map(crate.index.item, crate.index.items_named(name))
        if item.place.file != NONE and not item.flags & UNNAMEABLE
        for line in range(item.place.line, item.place.last_line + 1)
    }
    is_module = outer.item.kind in ("crate", "module")
    declaration = re.compile(rf"(?m)(?:{_IN_A_MODULE if is_module else _IN_AN_IMPL}){re.escape(name)}\b")
    with suppress(CbhError):
        for path in Inputs().rust_files(os.path.dirname(crate.crate.root)):
            text = bytes_of(path).decode(errors="replace")
            if name in text and (is_module or outer.item.name in text):
                lines = (text.count("\n", 0, found.end()) + 1 for found in declaration.finditer(text))
                if any((os.path.normpath(path), line) not in seen for line in lines):
                    return True
    return False
