"""Every use of one item in the workspace."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence

from expander.failures import Level
from expander.nameres import names
from expander.nameres.module_files import bytes_of
from expander.nameres.modules import TYPES, VALUES, Definition, Entry
from expander.stack import with_deep_stack
from grammar.errors import CbhError
from grammar.kinds import Kind
from grammar.tokens import Token
from grammar.wording import listing
from resolver.api.index import MACRO_KINDS, MEMBER_KINDS, NONE
from resolver.api.library import ApiCrate, Library
from resolver.api.read.path_walk import Found
from resolver.api.read.signatures import UNKNOWN, signature_of
from resolver.api.uses.expanded_crate import own_code
from resolver.api.uses.meanings import Meanings
from resolver.api.uses.members import Members, name_of_entry
from resolver.api.uses.mentions import Mention, Mentions, Role, SourceLine, spot_of
from resolver.api.uses.receivers import Receivers
from resolver.api.uses.records import Doubt, Use

_MOST_NOTED = 6


class UseFinder:
    """Goes through the members' targets, and keeps what it could not read."""

    def __init__(self, library: Library, packages: frozenset[str], versions: Mapping[str, ApiCrate]) -> None:
        self.library = library
        self._packages = packages
        self._versions = versions
        self._problems: list[str] = []
        self._unexpanded: dict[str, None] = {}
        self._files: dict[str, bool] = {}  # whether some target has the file
        self._left_out: set[tuple[str, int, int]] = set()  # files, with first and last lines
        self._root = os.path.join(library.workspace.root, "")

    def crates(self) -> Iterator[Receivers]:
        for code in own_code(self.library, self._packages, self._problems):
            self._files = dict.fromkeys(code.unit.rust_files(), False) | self._files
            self._files |= dict.fromkeys(code.unit.sources, True)
            for first, last in code.left_out:
                if first.origin is last.origin is first.origin.source:
                    self._left_out.add(
                        (
                            first.origin.source.path,
                            first.place().line,
                            last.origin.source.place(last.end).line,
                        )
                    )
            failed = [one.call.name() for one in code.journal.records if one.failure is not None]
            failed += [one.at for one in code.journal.remarks if one.level is Level.ERROR]
            self._unexpanded |= {f"{spot.file}:{spot.line}": None for spot in map(self.spot, failed)}
            yield Receivers(Members(Meanings(self.library, code, self._packages, self._versions)))

    def spot(self, token: Token) -> SourceLine:
        return spot_of(token, self._root, self._files.__contains__)

    def notes(self, words: set[str]) -> list[str]:
        """`words` are looked for in the text that this build leaves out."""
        notes = list(self._problems)
        if self._unexpanded:
            places = listing(list(self._unexpanded), _MOST_NOTED)
            notes.append(f"some code could not be expanded, so what it would name is unknown: {places}")
        if spelled := list(self._left_out_with(words)) if words else []:
            notes.append(
                "code that this build leaves out was not resolved, and has the name at "
                f"{listing(spelled, _MOST_NOTED)}; `--all-features` or `--target` chooses another build"
            )
        return notes

    def _left_out_with(self, words: set[str]) -> Iterator[str]:
        pattern = re.compile(rb"\b(?:%b)\b" % "|".join(map(re.escape, sorted(words))).encode())
        for file, is_read in sorted(self._files.items()):
            ranges = [(first, last) for path, first, last in self._left_out if path == file]
            for number, line in enumerate(bytes_of(file).split(b"\n") if ranges or not is_read else (), 1):
                is_out = not is_read or any(first <= number <= last for first, last in ranges)
                if is_out and pattern.search(line.partition(b"//")[0]):
                    yield f"{file.removeprefix(self._root).replace(os.sep, '/')}:{number}"


def _entries(found: Found, members: Members) -> set[Entry]:
    code, item = members.code, found.item
    is_its_target = found.crate.crate.root == code.unit.crate.root
    if not item.path or not (is_its_target or found.crate.role == "member"):
        return set()
    if item.kind in MEMBER_KINDS and item.owner != NONE:
        owners = _entries(Found(found.crate, item.owner), members)
        impls = [
            impl for one in owners for impl, trait in members.impls_for(members.of_target(one)) if not trait
        ]
        return {
            one
            for holder in (*owners, *impls)
            for one in members.inside(holder, item.name)
            if (one.node.kind is Kind.FIELD) == (item.kind == "field")
        }
    if not is_its_target:  # two targets may share a file, as `build.rs` does with `#[path]`
        return {
            one for one in code.entries.values() if name_of_entry(one) == item.name and _is_at(one, found)
        }
    if item.kind in MACRO_KINDS:  # no path need lead to it
        defined = {one.entry for one in code.unit.macros if one.name == item.name and one.entry}
        return {one for one in defined if _is_at(one, found)} or defined
    *modules, name = item.path.split("::")
    space = VALUES if item.kind in ("function", "const", "static") else TYPES
    outer: list[Definition] = [code.unit.root]
    for segment in modules:
        outer = [named.definition for one in outer for named in names.member(one, segment, TYPES)]
    return {
        entry
        for one in outer
        for named in names.member(one, name, space)
        if (entry := named.definition.entry)
    }


def _is_at(entry: Entry, found: Found) -> bool:
    place = entry.definition.location() if entry.definition else None
    file, first, last = found.item.span
    return place is not None and place[2] == found.crate.file(file) and first <= place[3] <= last


def may_mean(mention: Mention, member: Found, receivers: Receivers) -> bool:
    """For a member that was not resolved: whether its name, its arguments and its receiver allow this one."""
    item, receiver, declared = member.item, mention.receiver or UNKNOWN, signature_of(member)
    if mention.name != item.name or (mention.role is Role.FIELD) != (item.kind == "field"):
        return False
    if mention.role is Role.METHOD and declared:
        given = receivers.code.children(mention.node)[-1:] if mention.node.kind is Kind.METHOD else []
        if not declared.receiver or any(len(one.children()) != len(declared.inputs) for one in given):
            return False
    if item.owner != NONE and member.crate.index.item(item.owner).kind == "trait":
        return True  # a blanket impl, or one for a type of std, may give it to any receiver
    if member.crate.is_std:
        return receiver.item is None and receiver.name in (
            UNKNOWN.name,
            *item.path.split("::")[-2:-1],
            "String",
            "Vec",
            "[]",
            "[;]",
        )
    return receiver.name[0] in "_:"


def uses_of(library: Library, items: Sequence[Found]) -> tuple[list[list[Use]], list[str]]:
    """Those of each item in the order of the text, and notes on what was not read."""
    if not library.workspace.members:
        raise CbhError("there is no Cargo workspace here, so there is no code to look for uses in")
    reader = UseFinder(
        library, frozenset(["std" if one.crate.is_std else one.crate.package for one in items]), {}
    )
    listed: list[dict[object, Use]] = [{} for _ in items]
    for number, use in with_deep_stack(lambda: list(_uses(reader, items))):
        if not use.doubt or use[:3] not in listed[number]:
            listed[number][use[:3]] = use
    return [sorted(uses.values()) for uses in listed], reader.notes({one.item.name for one in items})


def _key(found: Found) -> object:
    """The same for every path to an item, and for its definitions under rival cfgs."""
    return found.crate.package, found.crate.version, found.item.path, found.item.kind


def _uses(reader: UseFinder, items: Sequence[Found]) -> Iterator[tuple[int, Use]]:
    members: dict[str, list[int]] = {}
    for number, found in enumerate(items):
        if found.item.kind in MEMBER_KINDS:
            members.setdefault(found.item.name, []).append(number)
    for receivers in reader.crates():
        numbers: dict[object, int] = {}
        for number, found in enumerate(items):
            numbers |= dict.fromkeys([_key(found), *_entries(found, receivers.members)], number)
        for mention in Mentions(receivers, members.__contains__):
            target = mention.meaning.target
            doubt = Doubt.TYPES if target is None else Doubt.INPUT if mention.scope.is_input else None
            if target is None:
                meant = [
                    one for one in members.get(mention.name, ()) if may_mean(mention, items[one], receivers)
                ]
            else:
                key = _key(target) if isinstance(target, Found) else target
                meant = [numbers[key]] if key in numbers else []
            for number in meant:
                file, line, text, macro = reader.spot(mention.token)
                within = "::".join([receivers.code.unit.crate.name, *mention.scope.label])
                role, crate = mention.role.value, receivers.code.crate
                yield (
                    number,
                    Use(
                        file,
                        line,
                        within,
                        role,
                        text,
                        macro,
                        doubt,
                        mention.scope.is_test,
                        crate.package,
                        crate.version,
                    ),
                )
