"""From what a user typed, a path or an ID, to the items that it means; or to the nearest real ones."""

import re
from contextlib import suppress
from typing import NamedTuple

from expander.prelude import PRIMITIVES
from grammar.errors import CbhError, InputError
from resolver.api.index import (
    ITEM_KINDS,
    MACRO_KINDS,
    PRIVATE,
    ROOT,
    TYPE_KINDS,
    UNNAMEABLE,
    namespace,
)
from resolver.api.library import NO_STD_SOURCE, ApiCrate, Library
from resolver.api.read import implementations, type_members
from resolver.api.read.path_walk import Found, Walk, preferred_first
from resolver.api.read.type_members import Member
from resolver.api.std_items import NAMELESS_PRIMITIVES, PRELUDE, SYSROOT, is_standard
from resolver.api.stored_index import Extent
from resolver.cargo import CargoCrate
from resolver.cargo.download_errors import DownloadFailed
from resolver.cargo.manifest import PUBLIC_REGISTRY

_LONGEST_PATH = 1000
_KINDS = "|".join(sorted(ITEM_KINDS))
_OWNERS = TYPE_KINDS | {"trait"}


class Asked(NamedTuple):
    crate: str  # NAME[@VERSION]
    names: list[str]
    kinds: frozenset[str]  # empty for any


class PathMatch(NamedTuple):
    path: str  # as the workspace would write what was asked
    members: list[Member]  # the best first
    entry: ApiCrate  # where the path starts
    is_internal: bool = False  # only that crate's own code can write the path
    clash: tuple[Found, ...] = ()  # the items that globs bring in under one name of the path


class PathMiss(CbhError):
    """`reached` is the longest part of the path that exists, and `name` what it lacks."""

    def __init__(self, message: str, asked: Asked, reached: PathMatch | None = None, name: str = "") -> None:
        super().__init__(message)
        self.asked = asked
        self.reached = reached
        self.name = name


def split_section(text: str) -> tuple[str, str]:
    """An item, and the part of it that an ID goes on to name: `NAME/FILE#HEADING`, `PATH[#KIND]#HEADING`."""
    if found := re.fullmatch(r"\s*([\w-]+(?:@[^:/\s]+)?)/(.+)", text):
        return found[1], found[2].strip()
    if "#" not in text:
        return text, ""
    found = re.fullmatch(rf"(.+?(?:#(?:{_KINDS}))?)(?<!::r)#(.+)", text.strip(" `"))
    is_kind = found and "#" not in found[1].replace("::r#", "") and re.fullmatch(_KINDS, found[2])
    return (found[1], found[2]) if found and not is_kind and len(text) <= _LONGEST_PATH else (text, "")


def parse_path(text: str) -> Asked:
    """Takes a path as code has it, too: `use a::B;`, `Vec<u8>::new()`, `<A as B>::c`, `a::b!`."""
    if len(text) > _LONGEST_PATH:
        raise InputError(f"a path has at most {_LONGEST_PATH} characters, not {len(text)}")
    path = text.strip().strip("`").removeprefix("use ").removesuffix(";")
    path, _, kind = re.sub(r"(?<=::)r#(?!(?:function|method|field|module|variant)$)", "", path).partition("#")
    kinds = MACRO_KINDS if path.endswith(("!", "!()")) else frozenset([kind] if kind else [])
    kinds = frozenset({"function", "method", "variant"}) if path.endswith("()") and not kinds else kinds
    path = re.sub(r"^<(.*?)(?: as .*)?>(?=::)", r"\1", path.removesuffix("()").removesuffix("!"))
    path = re.sub(r"^\[\w*\]", "slice", path)
    while (bare := re.sub(r"(?:::)?<[^<>]*>", "", path)) != path:
        path = bare
    crate, *names = [name.strip() for name in path.strip().removeprefix("::").split("::")]
    if not re.fullmatch(r"\w[\w-]*(@[^:\s]+)?", crate) or not all(
        re.fullmatch(r"\w+", name) for name in names
    ):
        raise InputError(
            f"{text!r} is not a path such as tokio::net::TcpListener, nor an ID from a search; "
            "search takes plain words"
        )
    if not crate.isascii() or not all(map(str.isascii, names)):
        from unicodedata import normalize

        crate, names = normalize("NFC", crate), [normalize("NFC", name) for name in names]
    if crate in PRELUDE:
        crate, *names = PRELUDE[crate].split("::") + names
    return Asked(crate, names, kinds)


def _is_primitive(name: str) -> bool:
    return name in PRIMITIVES or name in NAMELESS_PRIMITIVES


def find(library: Library, text: str) -> PathMatch:
    """Raises `PathMiss`, or another `CbhError` when the crate cannot be had."""
    asked = parse_path(text)
    if match := _without_std(library, asked):
        return match
    if _is_primitive(asked.crate):
        return _from_primitive(library, asked, asked.crate, asked.names)
    is_like_a_crate = "@" in asked.crate or not asked.crate[0].isupper()
    try:
        crates = library.all_named(asked.crate, download=is_like_a_crate)
    except CbhError as error:
        if (
            library.hooks.cancelled()
            or asked.crate.partition("@")[0] in SYSROOT
            or isinstance(error, InputError | DownloadFailed)
        ):
            raise
        raise PathMiss(str(error) if is_like_a_crate else f"`{asked.crate}` is not a crate", asked) from None
    misses: list[PathMiss] = []
    for crate in crates:
        try:
            return _in_crate(crate, asked)
        except PathMiss as miss:
            misses.append(miss)
    if asked.names and crates and crates[0].is_std:
        names = asked.names[1:] if asked.names[0] == "primitive" else asked.names
        if names and _is_primitive(names[0]):
            return _from_primitive(library, asked, names[0], names[1:])
    if not misses:
        raise CbhError(f"{asked.crate} has neither a library nor a program")
    raise max(misses, key=lambda miss: len(miss.reached.path) if miss.reached else 0)


def _without_std(library: Library, asked: Asked) -> PathMatch | None:
    """What the workspace's crates add to a type or trait of std is known even if std's source is absent."""
    is_primitive = _is_primitive(asked.crate)
    if not (is_primitive or asked.crate in SYSROOT) or library.workspace.sysroot or not library.members:
        return None
    length = (
        0 if is_primitive else next((n + 1 for n, name in enumerate(asked.names) if name[0].isupper()), 0)
    )
    if not (is_primitive or length):
        return None
    path = "::".join([asked.crate, *asked.names[:length]])
    found = implementations.unread_in_std(library.members[0], f"!{path}" if is_primitive else path)
    if not implementations.impls_of(
        found, implementations.Reach.EXTENSIONS
    ) and not implementations.implementors(found, implementations.Reach.WORKSPACE):
        return None
    try:
        return _descend(PathMatch(path, [Member(found)], found.crate), asked.names[length:], asked)
    except PathMiss:
        return None


def _from_primitive(library: Library, asked: Asked, name: str, rest: list[str]) -> PathMatch:
    core = library.named("core")
    found = [Member(Found(core, number)) for number in core.index.unexported.get(f"!{name}", ())]
    if not found:
        raise PathMiss(f"core {core.version} does not describe `{name}`", asked)
    return _descend(PathMatch(name, found, core), rest, asked)


def _readable(crate: ApiCrate) -> ApiCrate:
    """The crate or, when its source cannot be had, its rustdoc JSON, downloaded as the last resort."""
    library, source = crate.library, crate.crate
    try:
        source.root  # noqa: B018  # gets the source
    except CbhError as error:
        assert isinstance(source, CargoCrate)
        sources = library.workspace.sources
        if not library.layer_of(crate) and not sources.download_ban() and source.id.source == PUBLIC_REGISTRY:
            try:
                sources.downloader.rustdoc_json(source.id)
            except CbhError:
                raise error from None
        layer = library.layer_of(crate)
        if layer is None:
            raise
        return layer
    return crate


def _in_crate(crate: ApiCrate, asked: Asked) -> PathMatch:
    crate = _readable(crate)
    if crate.extent is Extent.PARTIAL and crate.has_stored_outputs:
        return _in_giant(crate, asked)
    try:
        return _from_root(crate, asked)
    except PathMiss as miss:
        # What a proc macro made is known only to rustdoc.
        if layer := crate.library.layer_of(crate):
            with suppress(PathMiss):
                return _from_root(layer, asked)
        raise miss from None


def _in_giant(crate: ApiCrate, asked: Asked) -> PathMatch:
    """Only the index of what is built has the output of proc macros, and only the partial one what is off."""
    try:
        return _from_root(crate.library.with_extent(crate, Extent.BUILT), asked)
    except PathMiss as miss:
        with suppress(PathMiss):
            return _from_root(crate, asked)
        raise miss from None


def _from_root(crate: ApiCrate, asked: Asked) -> PathMatch:
    names = asked.names
    try:
        return _descend(PathMatch(crate.name, [Member(Found(crate, ROOT))], crate), names, asked)
    except PathMiss as miss:
        index = crate.index
        for length in range(len(names), 0, -1):
            path = "::".join(names[:length])
            numbers = [n for n in index.unexported_at(path) if index.item(n).flags & (PRIVATE | UNNAMEABLE)]
            if numbers:
                found = [Member(one) for one in preferred_first([Found(crate, number) for number in numbers])]
                return _descend(PathMatch(f"{crate.name}::{path}", found, crate), names[length:], asked)
        raise miss from None


def _descend(start: PathMatch, names: list[str], asked: Asked, every_meaning: bool = False) -> PathMatch:
    match, walk = start, Walk(thorough=True, every_meaning=every_meaning)
    for name in names:
        outers = [member.found for member in match.members]
        inner = [one for outer in outers if outer.item.kind not in _OWNERS for one in walk.child(outer, name)]
        is_internal = match.is_internal
        if match.entry.role == "member" and not any(one.is_built for one in inner):
            own = [outer for outer in outers if outer.crate is match.entry]
            internal = [one for outer in own for one in walk.in_module(outer, name, internal=True)]
            if internal and (not inner or any(one.is_built for one in internal)):
                inner, is_internal = internal, True
        found = [Member(one) for one in preferred_first(inner)]
        for outer in outers:
            if implementations.has_members(outer) and not any(
                member.found.is_surely_built for member in found
            ):
                found += type_members.members_named(outer, name, implementations.Reach.EXTENSIONS)
                found.sort(key=lambda member: not member.found.is_built)
        if not found and _open_what_is_off(outers, name):
            found = [
                one
                for outer in outers
                for one in type_members.members_named(outer, name, implementations.Reach.EXTENSIONS)
            ]
        if not found:
            raise PathMiss(_why_not(match, name, walk), asked, match, name)
        clash = match.clash or _clash(outers[0], name, found[0].found)
        match = PathMatch(f"{match.path}::{name}", found, match.entry, is_internal, clash)
    chosen = [member for member in match.members if member.found.item.kind in asked.kinds]
    if asked.kinds and not chosen:
        if not every_meaning:  # a trait's derive may be behind a feature that is off
            return _descend(start, names, asked, every_meaning=True)
        kinds = " and a ".join(dict.fromkeys(member.found.item.kind for member in match.members))
        raise PathMiss(f"{match.path} is a {kinds}, not a {' or '.join(sorted(asked.kinds))}", asked, match)
    return match._replace(members=chosen or match.members)


def _open_what_is_off(outers: list[Found], name: str) -> bool:
    """In a huge crate, a type may have the member in a module that the search for its impls passed over."""
    owners = [
        one for outer in outers if outer.item.kind in TYPE_KINDS for one in implementations.aliased(outer)
    ]
    added = [one.crate.index.add_member_that_is_off(one.number, name) for one in owners]
    return any(added)


def _clash(module: Found, name: str, chosen: Found) -> tuple[Found, ...]:
    index = module.crate.index
    if not index.globs_of(module.number) and name not in index.globbed.get(module.number, ()):
        return ()
    rivals = [
        one
        for one in preferred_first(Walk().through_globs(module, name))
        if one.stand_in is None and namespace(one.item.kind) == namespace(chosen.item.kind)
    ]
    return tuple(rivals) if len(rivals) > 1 else ()


def _why_not(match: PathMatch, name: str, walk: Walk) -> str:
    outer = match.members[0].found
    item, entry = outer.item, match.entry
    if item.kind == "reexport":
        cause = (
            NO_STD_SOURCE if is_standard(item.path) else "; ".join(walk.obstacles) or "which cannot be read"
        )
        return f"{match.path} is {item.path.removeprefix('$')}: {cause}"
    message = f"{match.path} has no public `{name}` in {entry.package} {entry.version}"
    if entry.role == "member":
        message = f"{match.path} has no `{name}`"
    return "; ".join([message, *dict.fromkeys(walk.obstacles)])
