"""The forms that hints take."""

import re
from collections.abc import Iterator, Sequence

from grammar.cfg import option
from grammar.wording import clipped
from plugin.hints.error_case import ErrorCase
from plugin.hints.index_lookup import ItemAtPath
from plugin.hints.likely_items import Confidence
from plugin.runner.compiler_messages import Hint
from resolver.api.history.changelog import ChangelogEntry
from resolver.api.history.earlier_releases import Former
from resolver.api.index import ALWAYS, Impl
from resolver.api.library import ApiCrate
from resolver.api.read.availability import availability
from resolver.api.read.path_walk import Found, Hop
from resolver.api.words import one_line

_WIDEST = 240
_HEADINGS = {
    Confidence.SURE: "nearest {}:",
    Confidence.ALIKE: "no sure match {}; these are alike in name or docs:",
    Confidence.FIT: "no match {}; these only fit the way it is used:",
}
_WITH_SIGNATURES = ("function", "method", "field", "const", "static", "assoc_const", "variant", "type_alias")


def release(crate: ApiCrate) -> str:
    return f"{crate.package} {crate.version}"


def signature(found: Found, path: str = "") -> str:
    """The signature on one line, with `path` in place of the item's name if it is given."""
    item = found.item
    if item.kind not in _WITH_SIGNATURES:
        kind = {"module": "mod ", "crate": "mod ", "reexport": ""}.get(item.kind, f"{item.kind} ")
        return kind + (path or item.name) + ("!" if item.kind == "macro" else "")
    text = re.sub(r"^pub(\(\w+\))? |\bmut (?=\w+:(?!:))|(?<=\()mut (?=self)", "", one_line(item.signature))
    if path and text.startswith("impl"):  # a method of one of std's traits is listed as its impl
        return f"fn {path}"
    if path:
        text = re.sub(rf"(?<![\w:])(r#)?{re.escape(item.name)}\b", lambda _: path, text, count=1)
    return clipped(text, _WIDEST)


def switch_on(what: str, hops: tuple[Hop, ...]) -> Iterator[Hint]:
    """The hint that says how to enable an item that this build leaves out."""
    found = availability(hops)
    if found.missing:
        yield Hint("feature", f"{what} needs a feature that is off: `{found.command}`")
    elif found.cfg:
        yield Hint("feature", f"{what} exists only under {clipped(found.cfg, _WIDEST)}")


def import_of(case: ErrorCase, named: ItemAtPath) -> str:
    if named.path.partition("::")[0] in case.dependencies or named.found.crate.is_std:
        return f"`use {named.path};`"
    return f"`use {named.path};` after `{availability(((named.found.crate, ALWAYS),)).command}`"


def use_line(case: ErrorCase, named: ItemAtPath, why: str) -> Iterator[Hint]:
    """The hint with a `use` line, unless rustc has suggested that name from that crate."""
    first, *_, last = named.path.split("::")
    if not any(re.search(rf"\b{first}::(\w+::)*{last}\b", text) for text in case.suggested):
        deprecated = named.found.item.deprecated
        warning = "" if deprecated is None else f"  // deprecated: {clipped(deprecated, _WIDEST)}"
        yield Hint("import", f"{why}: {import_of(case, named)}{warning.removesuffix(': ')}")


def annotated(text: str, found: Found, *remarks: str) -> str:
    """Adds a remark if the item needs a feature that is off, or is deprecated."""
    missing = () if found.is_built else availability(found.gates).missing
    if missing:
        remarks += (f"feature {', '.join(missing)} is off",)
    if found.item.deprecated is not None:
        remarks += ("deprecated",)
    return f"{text}  // {', '.join(remarks)}" if remarks else text


def nearest(
    case: ErrorCase, place: str, lines: Sequence[str], others: Sequence[str], grounds: Confidence
) -> Iterator[Hint]:
    """The best guess is listed even if rustc has shown it. Otherwise the second would look like the best."""
    if others or not all(map(case.has_shown, lines)):
        also = [f"also {', '.join(others)}"] if others else []
        yield Hint("nearest", "\n".join([_HEADINGS[grounds].format(place), *lines, *also]))


def changelog(changes: Sequence[ChangelogEntry]) -> Iterator[Hint]:
    for change in changes:
        yield Hint("changelog", f"{change.package}'s changelog, {change}")


def earlier(former: Former | None) -> Iterator[Hint]:
    if former and former.fact:
        yield Hint("earlier", former.fact)


def header(impl: Impl) -> str:
    return clipped(one_line(impl.header), _WIDEST)


def feature_of(crate: ApiCrate, feature: str) -> Iterator[Hint]:
    gates = crate.index.gates
    if (gate := option("feature", feature).pack()) in gates:
        yield from switch_on("this", ((crate, gates.index(gate)),))
