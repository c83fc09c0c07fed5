"""The keys that a derive or an attribute macro accepts, such as `flatten` in `#[serde(flatten)]`.

Nothing declares them. A word counts when two things agree: the authors write it in the attribute or list it
in the docs, and the macro's source looks for it. `macro_source` adds the words that stand beside those.
"""

import os
import re
from collections import Counter
from collections.abc import Container, Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from expander.incremental.inputs import Inputs
from expander.prelude import PRIMITIVES
from expander.std_names import BUILTIN_ATTRIBUTES
from grammar.errors import CbhError
from grammar.wording import clipped
from resolver.api.index import ROOT, ApiItem
from resolver.api.library import ApiCrate
from resolver.api.prose.attribute_uses import AttributeUse, uses
from resolver.api.prose.macro_reach import MacroReach, SourceItem
from resolver.api.prose.macro_source import Choice, MacroSource
from resolver.api.prose.pages import file_of, inputs_for, page_text, shipped_pages, text_of
from resolver.api.prose.records import AttributeKey, PageKind
from resolver.api.prose.sections import Block, blocks, sections, without_links
from resolver.api.read.path_walk import Found, Walk
from resolver.api.read.user_paths import family
from resolver.api.words import words
from resolver.cargo import CargoCrate

# These show what is wrong, or what once was right.
_MISLEADING = r"(?i)(?:^|/)(?:ui|[\w-]*fail\w*)/|migrat|upgrad|changelog"
_MOST_SEARCHED = 6 << 20  # bytes of other crates, for uses
_LONGEST_PARAGRAPH = 900
_LONGEST_USE = 140
_MOST_REPEATS = 5
_SUBJECT = r"\n(?:[ \t/!]*#\[.*\n)*[ \t]*(?://[/!] *)?(\w.*)"  # what the attribute is on
_Key = tuple[str, ...]


class _Sighting(NamedTuple):
    use: AttributeUse
    file: str
    text: str

    @property
    def merit(self) -> tuple[bool, bool]:
        """Code is better than a message or a comment, and a real value than a placeholder."""
        before = self.text[self.text.rfind("\n", 0, self.use.offset) + 1 : self.use.offset]
        is_code = bool(re.fullmatch(r"\s*(?://[/!]\s*)?(?:\w+[({] ?)?", before))
        return is_code and not re.search(
            r"\.\.\.|…|<\w+>$|^\{\w*\}$", self.use.written
        ), '"foo"' not in self.use.written


class _Passage(NamedTuple):
    title: str
    text: str  # of the section
    blocks: list[Block]

    @property
    def subject(self) -> str:
        """The attribute that it shows most."""
        shown = Counter(re.findall(r"#\[(?:\w+::)*(?!derive|cfg|allow)(\w+)\(", f"{self.title} {self.text}"))
        return max(shown, key=shown.__getitem__, default="")


def _rust_texts(crate: ApiCrate, inputs: Inputs) -> dict[str, str]:
    own = inputs_for(crate)
    texts = {}
    with suppress(CbhError):  # its source is not on disk
        top = crate.crate.directory
        for file in own.rust_files(top):
            if not re.search(_MISLEADING, file[len(top) :].replace(os.sep, "/")):
                texts[file] = text_of(file, own)
    inputs.include(own.seen)
    return texts


def _is_on_disk(crate: ApiCrate) -> bool:
    return isinstance(crate.crate, CargoCrate) and bool(crate.crate.build.facts(crate.crate.id).directory)


class MacroCrate:
    """A crate of proc macros, with the crates through which a user reaches it, since those have its docs."""

    def __init__(self, found: Found, inputs: Inputs) -> None:
        self._crate, self._inputs = found.crate, inputs
        self._sighted: dict[str, dict[_Key, list[_Sighting]]] = {}
        hops = [crate for crate, _ in found.hops]
        self._authors = list(filter(_is_on_disk, dict.fromkeys([found.crate, *hops])))

    def _parts_of(self, crate: ApiCrate) -> list[ApiCrate]:
        parts = map(crate.library.crate, crate.crate.dependencies.values())
        return [part for part in parts if family(part) == family(crate) and _is_on_disk(part)]

    @cached_property
    def _code(self) -> dict[str, str]:
        crates = [self._crate, *self._parts_of(self._crate)]
        return {file: text for crate in crates for file, text in _rust_texts(crate, self._inputs).items()}

    @cached_property
    def source(self) -> MacroSource:
        is_beside = re.compile(r"[\\/](?:tests|examples|benches)[\\/]").search
        start = len(os.path.commonpath([os.path.dirname(self._crate.crate.root), *self._code]))
        return MacroSource({file: text for file, text in self._code.items() if not is_beside(file, start)})

    @cached_property
    def _guides(self) -> dict[str, str]:
        texts = {}
        for crate in self._authors:
            own = inputs_for(crate)
            for page in shipped_pages(crate, own):
                if page.kind is not PageKind.EXAMPLE and not re.search(_MISLEADING, page.name):
                    texts[file_of(crate, page)] = page_text(crate, page, own)
            self._inputs.include(own.seen)
        return texts

    @cached_property
    def _texts(self) -> dict[str, str]:
        """All that the authors wrote."""
        facades = [_rust_texts(crate, self._inputs) for crate in self._authors[1:]]
        return {file: text for part in (*facades, self._guides, self._code) for file, text in part.items()}

    @cached_property
    def _methods(self) -> set[str]:
        """A macro may pass a key that it does not know on to a builder, as a call."""
        parts = [part for crate in self._authors[1:] for part in (crate, *self._parts_of(crate))]
        return {row[1] for part in parts if part.is_indexed for row in part.index.items if row[0] == "method"}

    def _of_users(self) -> Iterator[tuple[str, str]]:
        """The files of the workspace and of its dependencies that depend on the macro."""
        library = self._crate.library
        names = {crate.package for crate in self._authors}
        room = _MOST_SEARCHED
        for package in sorted(library.packages.values(), key=lambda package: package.role != "member"):
            crate = library.of_package(package.id)
            if room < 0 or package.role == "inactive" or crate in self._authors or not _is_on_disk(crate):
                continue
            assert isinstance(crate.crate, CargoCrate)
            if any(one.package in names for one in crate.crate.manifest.dependencies):
                for file in Inputs().rust_files(crate.crate.directory):
                    if room > 0 and not re.search(_MISLEADING, file[len(crate.crate.directory) :]):
                        room -= len(text := text_of(file, Inputs()))
                        yield file, text

    def _passages(self, macro: ApiItem, attribute: str) -> list[_Passage]:
        """The sections of the pages that show the attribute, the macro's own docs first."""
        pages = [macro.docs]
        for crate in self._authors:
            index = crate.index
            pages += [namesake.docs for namesake in Walk().in_module(Found(crate, ROOT), macro.name)]
            pages += [index.item(number).docs for number in list(index.scopes)]
        pages += self._guides.values()
        shows = re.compile(rf"(?:#\[(?:\w+::)*|`){attribute}[(\] ]").search
        return [
            _Passage(one.title, text := page[one.body : one.next], blocks(text))
            for page in dict.fromkeys(pages)
            if page is macro.docs or (attribute in page and shows(page))
            for one in sections(page)
        ]

    def attributes(self, macro: ApiItem) -> list[str]:
        """A derive declares its own. Those that an attribute macro reads inside its item, its docs show."""
        if macro.kind == "derive":
            return re.findall(r"#\[(\w+)\]", macro.signature)
        others = {row[1] for row in self._crate.index.items} | BUILTIN_ATTRIBUTES | {"test", "derive"}
        shown = dict.fromkeys(re.findall(r"#\[(\w+)[(\]]", macro.docs))
        return [macro.name, *(name for name in shown if name in self.source.quoted and name not in others)]

    def keys(
        self, macro: ApiItem, attribute: str, with_users: bool, known: Container[tuple[str, str]] = ()
    ) -> list[AttributeKey]:
        """`with_users` also looks in other crates, for the keys that the authors give no example of.

        `known` has the keys to leave out, each with its attribute.
        """
        sightings = {key: [*seen] for key, seen in self._sightings(attribute).items()}
        is_called_so = macro.kind == "attribute" and attribute == macro.name
        if is_called_so or not any(one.merit[0] for one in sightings.get((), ())):
            sightings.pop((), None)
        passages = self._passages(macro, attribute)
        is_only_one = self.attributes(macro) == [attribute] and len(self._macros) == 1
        no_keys = _no_keys(sightings) | self._values(sightings)
        for word in _listed(passages, attribute, is_only_one):
            if word in self.source.arms and word != attribute and word not in no_keys:
                sightings.setdefault((word,), [])
        for word in set(self._beside(sightings, attribute, is_only_one)) - no_keys:
            sightings.setdefault((word,), [])
        sightings = {
            key: seen for key, seen in sightings.items() if not (key and self.source.refuses(key[-1]))
        }
        left_out = self._left_to_others(macro, attribute, {word for key in sightings for word in key})
        sightings = {key: seen for key, seen in sightings.items() if left_out.isdisjoint(key)}
        for outer in _wrappers(sightings):
            sightings = {
                k: seen for k, seen in sightings.items() if k[:-1] != (outer,) or k[1:] not in sightings
            }
        sightings = {key: seen for key, seen in sightings.items() if (attribute, _spelled(key)) not in known}
        lacking = {key for key, seen in sightings.items() if not any(all(one.merit) for one in seen)}
        for file, text in self._of_users() if with_users and lacking else ():
            for use in uses(text, attribute) if f"{attribute}(" in text else ():
                if use.key in lacking and all((one := _Sighting(use, file, text)).merit):
                    sightings[use.key].append(one)
                    lacking.remove(use.key)
        return [self._described(attribute, key, sightings[key], passages) for key in sorted(sightings)]

    @cached_property
    def _reach(self) -> MacroReach:
        return MacroReach(self.source.files)

    def _run_by(self, macro: ApiItem) -> set[SourceItem]:
        return self._reach.reached_from(self._crate.file(macro.place.file), macro.place.line)

    def _left_to_others(self, macro: ApiItem, attribute: str, candidates: set[str]) -> set[str]:
        """The words that this macro never looks for, and another with the same attribute does."""
        others = [
            item
            for item in map(ApiItem._make, self._crate.index.items)
            if item.kind == "derive" and item.name != macro.name and attribute in self.attributes(item)
        ]
        own = self._run_by(macro) if others and candidates else set()
        theirs = set[SourceItem]().union(*map(self._run_by, others)) - own if own else set()
        return {
            word
            for word in (candidates if theirs else ())
            if own.isdisjoint(places := self._places_of(word)) and not theirs.isdisjoint(places)
        }

    def _places_of(self, word: str) -> list[SourceItem]:
        tested = [
            item for arm in self.source.arms.get(word, ()) for item in self._reach.at(arm.file, arm.line)
        ]
        return tested + self._reach.quoting(word)

    def remarks(self, key: AttributeKey) -> str:
        return self.source.remarks(re.findall(r"\w+", key.name)[-1])

    def _sightings(self, attribute: str) -> dict[_Key, list[_Sighting]]:
        if attribute not in self._sighted:
            sightings = self._sighted[attribute] = {}
            for file, text in self._texts.items():
                for use in uses(text, attribute):
                    if self._is_key(use) and not _is_shown_to_fail(text, use.offset):
                        sightings.setdefault(use.key, []).append(_Sighting(use, file, text))
        return self._sighted[attribute]

    @cached_property
    def _macros(self) -> set[tuple[str, ...]]:
        """Derives that share their attributes count as one."""
        items = map(ApiItem._make, self._crate.index.items)
        found = {tuple(self.attributes(item)) for item in items if item.kind in ("derive", "attribute")}
        return found - {()}

    def _is_key(self, use: AttributeUse) -> bool:
        if not use.key:
            return True
        word = use.key[-1]
        if word in PRIMITIVES or use.key[0].startswith("_") or (len(use.key) > 1 and not word.islower()):
            return False
        if word in self.source.arms:
            return True
        if use.follows_text or len(word) < 2:
            return False
        if len(use.key) > 1:
            is_named = word in self.source.quoted or self.source.has_variant(word)
            return is_named and use.key[0] in self.source.quoted
        has_value = use.written != word
        is_known = word in self.source.quoted or (word in self.source.names and (has_value or "_" in word))
        return is_known or word == "crate" or (has_value and word in self._methods)

    def _values(self, used: dict[_Key, list[_Sighting]]) -> set[str]:
        """The words that the macro tests for only among values, as `kebab_case` beside `snake_case`."""
        shown = _shown_values(used)
        among_values: set[str] = set()
        elsewhere: set[str] = set()
        for choice in self.source.choices:
            tested = {arm.word for arm in choice.arms}
            keys = {key[-1] for key in used if key} & tested
            is_of_values = len((tested & shown) - keys) > len(keys) and not choice.is_of_keys
            (among_values if is_of_values else elsewhere).update(tested)
        return among_values - elsewhere

    def _beside(self, known: dict[_Key, list[_Sighting]], attribute: str, is_only_one: bool) -> Iterator[str]:
        """Where several attributes share one parser, it does not tell which of them takes a word."""
        keys = {key[0] for key in known if len(key) == 1}
        others = _no_keys(known)
        rivals = set() if is_only_one else {name for names in self._macros for name in names} - {attribute}
        for choice in self.source.choices:
            tested = {arm.word for arm in choice.arms}
            vouching = len(tested & keys)
            is_vouched_for = (
                vouching > (0 if choice.is_of_keys else 1)
                and 3 * vouching >= len(tested)
                and len(tested & others) < vouching
                and attribute not in tested
                and not self._is_for_another(choice, attribute, tested)
                and not any((word,) in self._sightings(rival) for rival in rivals for word in tested - keys)
            )
            is_all_there_is = choice.is_of_keys and is_only_one and not keys
            if is_vouched_for or is_all_there_is or attribute in choice.attributes:
                yield from tested - others - BUILTIN_ATTRIBUTES

    def _is_for_another(self, choice: Choice, attribute: str, tested: set[str]) -> bool:
        """A macro may also read another crate's attribute, such as serde's, in a place that it names so."""
        shown = [
            name
            for name in set(words(choice.heading)) - {attribute}
            if any(f"#[{name}(" in text for text in self._texts.values())
        ]
        return any((word,) in self._sightings(name) for name in shown for word in tested)

    def _described(
        self, attribute: str, key: _Key, seen: list[_Sighting], passages: list[_Passage]
    ) -> AttributeKey:
        name = _spelled(key)
        docs = clipped(_paragraph(passages, attribute, key), _LONGEST_PARAGRAPH)
        if not seen:
            arm = self.source.arms[key[0]][0]
            return AttributeKey(attribute, name, docs, "", arm.file, arm.line)
        best = max(seen, key=lambda one: (one.merit, "=" in one.use.written))
        written = best.use.written
        example = f"{attribute} {written}".strip() if written[:1] in "=" else f"{attribute}({written})"
        below = re.match(_SUBJECT, best.text[best.use.end : best.use.end + 400])
        subject = f" {below[1].partition(' //')[0].rstrip(' ,{(')}" if below and best.merit[0] else ""
        line = best.text.count("\n", 0, best.use.offset) + 1
        return AttributeKey(
            attribute, name, docs, clipped(f"#[{example}]{subject}", _LONGEST_USE), best.file, line
        )


def _spelled(key: _Key) -> str:
    return f"{key[0]}({key[1]})" if len(key) > 1 else "".join(key)


def _no_keys(known: dict[_Key, list[_Sighting]]) -> set[str]:
    """The words that are seen only as values, or only inside other keys."""
    inner = {key[1] for key in known if len(key) > 1}
    return {word for word in inner | _shown_values(known) if (word,) not in known}


def _shown_values(known: dict[_Key, list[_Sighting]]) -> set[str]:
    written = " ".join(one.use.written for seen in known.values() for one in seen)
    return set(re.findall(r'= "(\w+)"', written))


def _wrappers(known: dict[_Key, list[_Sighting]]) -> list[str]:
    """The keys that take the attribute's other keys, which need not be listed again inside each."""
    repeats = Counter(key[0] for key in known if len(key) > 1 and key[1:] in known)
    return [outer for outer, count in repeats.items() if count > _MOST_REPEATS]


def _is_shown_to_fail(text: str, offset: int) -> bool:
    fence = text.rfind("```", 0, offset)
    return fence >= 0 and "compile_fail" in text[fence : fence + 30].partition("\n")[0]


def _lead(text: str) -> str:
    """What an entry or a heading is about: the code that it starts with."""
    found = re.match(r"[\s*_\[]*`([^`]+)`", text)
    return found[1] if found else ""


def _listed(passages: list[_Passage], attribute: str, is_only_one: bool) -> Iterator[str]:
    for passage in passages:
        if is_only_one or passage.subject == attribute:
            entries = [passage.title, *(block.text for block in passage.blocks if block.is_entry)]
            yield from (found[0] for entry in entries if (found := re.match(r"\w+(?!\w|::)", _lead(entry))))


def _paragraph(passages: list[_Passage], attribute: str, key: _Key) -> str:
    """The best of: an entry or a section about the key, a paragraph that names it, one before an example."""
    word = key[-1] if key else attribute
    outer = rf"[^`\n]*?\b{key[0]}\(" if len(key) > 1 else ""
    within = rf"(?:#\[)?(?:\w+::)*{attribute}\({outer}(?:[^`\n]*?[(,] ?)?"
    names = re.compile(rf"(?:{within})?{word}\b(?!::|-)" if key else rf'#\[{attribute}(?:[\] ]|\(["…])').match
    best, most = "", 0.0
    for passage in passages:
        if word not in passage.text and word not in passage.title:
            continue
        prose = [block.text for block in passage.blocks if block.language is None]
        offers = (
            [(4.0, " ".join(prose[:2]))] if prose and names(_lead(passage.title) or passage.title) else []
        )
        before = ""
        for block in passage.blocks:
            if block.language is None:
                before = block.text
                is_its_row = re.match(rf" *{word} +\|", block.text)
                if block.is_entry and (is_its_row or names(_lead(block.text))):
                    offers.append((4, block.text))
                elif places := [code.start() for code in re.finditer("`([^`]+)`", before) if names(code[1])]:
                    offers.append((2 + 20 / (40 + places[0]), block.text))
            elif word in block.text:
                shown = {use.key: use.offset for use in uses(block.text, attribute)}
                if key in shown:
                    comment = re.search(r"(?:^ *// .*\n)+ *\Z", block.text[: shown[key]], re.MULTILINE)
                    said = re.sub(r"(?m)^ *// ", "", comment[0]) if comment else ""
                    is_its_own = len({other[:1] for other in shown}) == 1 and len(before) > 30
                    offers.append((1, said or (before if is_its_own and before.endswith(":") else "")))
        for worth, text in offers:
            worth += 0.7 if passage.subject == attribute else 0
            is_about_outer = outer and key[0][:-1] in f"{passage.title} {text}".lower()
            worth += 0.5 if is_about_outer else 0  # `with` may be a key of several others
            if text and worth > most:
                best, most = text, worth
    return _without_columns(without_links(best), attribute, word)


def _without_columns(text: str, attribute: str, word: str) -> str:
    """Of a table's row, the cells that say more than the key's name."""
    if not text.endswith("|"):
        return text
    cells = [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", text)]
    bare = [[], words(word), [*words(attribute), *words(word)]]
    return "; ".join(cell for cell in cells if [one for one in words(cell) if one.isascii()] not in bare)
