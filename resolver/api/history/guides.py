"""What a crate's migration guides say of one upgrade."""

import os
import re
from collections.abc import Collection, Iterator

from resolver.api.history.records import GuideSection
from resolver.api.history.replacement_phrases import is_named_by, names_in, successors_in
from resolver.api.index import ApiItem
from resolver.api.library import ApiCrate
from resolver.api.prose import pages
from resolver.api.prose.records import PageKind
from resolver.api.prose.sections import blocks, sections, without_links
from resolver.cargo.semver import is_version, parse_version

_OF_UPGRADES = r"(?i)migrat|upgrad|breaking|updating"
_LINKED_NAME = r"(?<!`)\[([A-Z]\w*|\w+(?:(?:::|_)\w+)+)\]\([^)\s]*\)"
_VERSION = r"(?<![\w.])v?(\d{1,3}(?:\.\d+){0,2})(?:\.x)?(?![\w)]|\.\s)"


def _texts(crate: ApiCrate) -> Iterator[tuple[str, str]]:
    inputs = pages.inputs_for(crate)
    for page in pages.shipped_pages(crate, inputs):
        if page.kind is PageKind.README or (
            page.kind is PageKind.GUIDE and re.search(_OF_UPGRADES, page.name)
        ):
            yield page.name, pages.text_of(pages.file_of(crate, page), inputs)
    for item in map(ApiItem._make, crate.index.items):
        if item.kind == "module" and re.search(_OF_UPGRADES, item.name):
            yield f"{crate.name}::{item.path}", item.docs


def _is_about(title: str, old: str, new: str) -> bool | None:
    """By the last version in a title, as in "From 1 to 2". None if it has none."""
    versions = re.findall(_VERSION, title)
    if not versions or not is_version(old) or not is_version(new):
        return None
    numbers = tuple(map(int, versions[-1].split(".")))
    first, last = (parse_version(one).numbers[: len(numbers)] for one in (old, new))
    is_start = len(versions) == 1 and re.search(r"(?i)\bfrom\b", title)
    return first <= numbers < last if is_start else first < numbers <= last


def guide_sections(old: ApiCrate | None, new: ApiCrate) -> list[GuideSection]:
    """Those under a heading that names a version in between, or else those that the old release lacks."""
    known = "\n".join([text for _, text in _texts(old)]) if old else ""
    since = old.version if old else "0.0.0"
    found = []
    for page, text in _texts(new):
        # For each enclosing section: its end, whether it is about these versions, and whether about upgrades.
        around: list[tuple[int, bool | None, bool]] = []
        is_guide = bool(re.search(_OF_UPGRADES, page))
        for section in sections(text):
            around = [one for one in around if one[0] > section.start]
            _, verdict, is_of_upgrades = (
                around[-1] if around else (0, _is_about(os.path.basename(page), since, new.version), is_guide)
            )
            own = _is_about(section.title, since, new.version)
            is_of_upgrades = is_of_upgrades or bool(re.search(_OF_UPGRADES, section.title))
            verdict = verdict if own is None else own
            around.append((section.end, verdict, is_of_upgrades))
            body = text[section.body : section.next].strip()
            if is_of_upgrades and body and (body not in known if verdict is None else verdict):
                found.append(GuideSection(page, section.title, body))
    return found


def advice(guides: list[GuideSection], name: str, owners: Collection[str]) -> Iterator[tuple[str, list[str]]]:
    """The rows and sentences that replace a name, each with what they give for it."""
    for guide in guides:
        lead = ""  # the paragraph above a table, which may say what holds for each row
        for block in blocks(guide.text) if name in guide.text else ():
            if block.language is not None:
                continue
            text = without_links(re.sub(_LINKED_NAME, r"`\1`", re.sub(r"<br ?/?>", " or ", block.text)))
            cells = [cell.strip() for cell in text.split("|") if cell.strip()]
            if block.is_entry and len(cells) == 2:
                code = re.fullmatch(r"`([^`]+)`", cells[0])
                given = names_in(cells[1]) if code and is_named_by(code[1], name, owners) else frozenset()
                text = f"{lead} {cells[0]} -> {cells[1]}".lstrip()
            else:
                given, lead = successors_in(text, name, owners), lead if block.is_entry else text
            if given:
                yield f"{guide.page}: {text}", [in_full(one, cells[-1]) for one in in_order(given, cells[-1])]


def in_full(name: str, quote: str) -> str:
    """With the module that the authors wrote before it, since `Error` alone is many things."""
    written = re.findall(rf"(?:(\w+)::)?\b{re.escape(name)}\b", quote)
    return f"{written[-1]}::{name}" if written and written[-1] and "::" not in name else name


def in_order(names: Collection[str], text: str) -> list[str]:
    return sorted(names, key=lambda name: (text.find(name.rpartition("::")[2]), name))
