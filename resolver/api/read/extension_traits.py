"""Which of the crates that a workspace can name add methods to another's types, as itertools does.

Indexing them all would make a first read slow. So their text is skimmed for impls of their own traits, and
only those that come into question are indexed. The skim may name too much; the index then decides.
"""

import os
import re
from contextlib import suppress
from typing import NamedTuple

from expander.incremental.inputs import Inputs
from grammar.errors import CbhError
from resolver.api.growing_index import GrowingIndex
from resolver.api.keys import api_key
from resolver.api.library import ApiCrate, Library
from resolver.api.read.user_paths import family, family_of, is_nameable, reexports
from resolver.cargo import CargoCrate
from resolver.store import cached

# What stands before `for`, and what after it.
_IMPL = rb"impl\b([^{};]{0,600})\sfor\s([^{}]{1,1000}+)\{"
_TYPE = rb"\s*(?:&(?:'\w+ )?(?:mut )?|dyn )*((?:[\w$]*::)*)([\w$]*)"
_OWN_PATHS = (b"crate::", b"super::", b"self::")
_NAMELESS = {b"slice", b"array", b"tuple", b"unit", b"pointer"}
_ANY_TYPE = "*"
_PARAGRAPH = rb"(?:.+\n){0,60}"


class Extended(NamedTuple):
    types: frozenset[str]  # of other crates, for which it implements a trait of its own
    bounds: frozenset[str]  # of its traits' blanket impls


def _words(text: bytes) -> set[bytes]:
    return set(re.findall(rb"\w+", text))


def _skim(text: bytes, with_private: bool) -> Extended:
    text = re.sub(rb"//.*+(?:\n\s*+//.*+|(?!))*+", b"", text)
    traits = set(re.findall(rb"trait (\w+)" if with_private else rb"pub (?:unsafe )?trait (\w+)", text))
    if not traits:
        return Extended(frozenset(), frozenset())
    own = traits.union(re.findall(rb"struct (\w+)", text), re.findall(rb"enum (\w+)", text))
    types: set[bytes] = set()
    bounds: set[bytes] = set()
    has_templates = False
    for start, subject in re.findall(_IMPL, text):
        generics, trait = _before_and_name(start)
        found = re.match(_TYPE, subject)
        if found is None or not (trait in traits or trait.startswith(b"$")):
            continue
        path, name = found.groups()
        if name.startswith(b"$"):
            has_templates = True
        elif not name:
            types |= _NAMELESS
        elif re.search(rb"[<,]\s*%s\b" % name, generics):
            bounds |= _words(generics + b" " + subject)
        elif name not in own or (not path.removeprefix(b"$").startswith(_OWN_PATHS) and path):
            types.add(name)
    types |= _given_to_macros(text) if has_templates else set()
    types |= _beside_traits(text, traits)
    for alias, target in reversed(re.findall(rb"type (\w+)[^=;{]{0,200}=([^;]{1,300});", text)):
        if alias in types:
            types |= _words(target) | (_NAMELESS if re.match(rb"\s*[\[(*]", target) else set())
    for renaming in re.finditer(rb" as ([A-Z]\w*)[,;}]", text):
        for names in (types, bounds):
            if renaming[1] in names:
                names.add(re.split(rb"\W", text[max(renaming.start() - 60, 0) : renaming.start()])[-1])
    return Extended(*(frozenset(name.decode() for name in names) for names in (types, bounds)))


def _given_to_macros(text: bytes) -> set[bytes]:
    """The words in the calls of those of its macros that write an impl, or call another that may."""
    found: set[bytes] = set()
    for definition in text.split(b"macro_rules! ")[1:]:
        name, rules = definition.partition(b" ")[0], definition.partition(b"\n}")[0]
        if b"impl" in rules or re.search(rb"\w! ?[({]", rules):
            found = found.union(*map(_words, re.findall(re.escape(name) + b"!" + _PARAGRAPH, text)))
            if b"impl" in rules and re.search(rb"! ?[({]\s*%s\s*[,)}]" % re.escape(name), text):
                found.add(_ANY_TYPE.encode())  # another macro calls it, with types of its own choice
    return found


def _beside_traits(text: bytes, traits: set[bytes]) -> set[bytes]:
    """The words of the calls that are given one of its traits: another crate's macro may write the impl."""
    calls = map(_words, re.findall(rb"!(?<=\w!) ?[({][^;{}]{1,1000}+", text))
    return set[bytes]().union(*(words for words in calls if not traits.isdisjoint(words)))


def _before_and_name(start: bytes) -> tuple[bytes, bytes]:
    """`<T: A> b::C<u8>` as `<T: A> b::`, and `C`."""
    text, depth = start.replace(b"->", b"").rstrip(), 0
    while text and (depth or text.endswith(b">")):
        depth += (text[-1:] == b">") - (text[-1:] == b"<")
        text = text[:-1]
    name = re.split(rb"[^\w$]", text)[-1]
    return text.removesuffix(name), name


def _skimmed(crate: ApiCrate) -> Extended:
    source, is_member = crate.crate, crate.role == "member"
    inputs = Inputs(lambda path: source.is_immutable)

    def compute() -> tuple[frozenset[str], frozenset[str]]:
        files = inputs.rust_files(os.path.dirname(source.root))
        if crate.is_giant and isinstance(index := crate.index, GrowingIndex):
            files = index.files_around_traits()
        if not inputs.is_file(source.root):
            inputs.missing(source.root)
        return _skim(b"\n".join(filter(None, map(inputs.text, files))), is_member)[:]

    with suppress(CbhError):  # a source that is not on disk
        features = sorted(source.features) if isinstance(source, CargoCrate) and crate.is_giant else None
        key = api_key(crate.package, crate.version, (source.root, is_member, features), "skim")
        return Extended(*cached(key, inputs, compute, read_only=not crate.library.may_write))
    return Extended(frozenset(), frozenset())


def _is_worth_skimming(crate: ApiCrate) -> bool:
    """Not what would have to be downloaded, nor what only a dependency's macros or build script use."""
    source = crate.crate
    assert isinstance(source, CargoCrate)
    return bool(source.build.facts(source.id).directory) and (crate.role == "direct" or not source.for_host)


def _candidates(library: Library) -> list[ApiCrate]:
    """The members, their dependencies, and what those may re-export, as futures does futures-util."""
    if "extending" not in library.memo:
        families = set(map(family, library.direct))
        others = [one.id for one in library.packages.values() if one.role in ("direct", "indirect")]
        related = [library.of_package(package) for package in others if family_of(package.name) in families]
        library.memo["extending"] = library.members + list(filter(_is_worth_skimming, related))
    crates: list[ApiCrate] = library.memo["extending"]
    return crates


def _is_in_reach(crate: ApiCrate) -> bool:
    facades = (other for other in crate.library.direct if family(other) == family(crate))
    return is_nameable(crate) or any(crate in one.below and reexports(one, crate) for one in facades)


def extending(library: Library, home: ApiCrate | None, name: str, as_bound: bool) -> list[ApiCrate]:
    """The crates that may extend a type, or all that meets a bound. `home` defines it; None is std."""
    crates = []
    for crate in _candidates(library):
        if home is None or home.is_std or library.crate(home.crate) in crate.below:
            if ("skim", crate) not in library.memo:
                library.memo["skim", crate] = _skimmed(crate)
            skim: Extended = library.memo["skim", crate]
            with suppress(CbhError):  # one that cannot be read adds nothing
                is_named = name in skim.bounds if as_bound else bool({name, _ANY_TYPE} & skim.types)
                if is_named and _is_in_reach(crate) and crate.index:
                    crates.append(crate)
    return crates
