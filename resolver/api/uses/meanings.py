"""What a path in the workspace's code stands for: an item of the same crate, or one in an index."""

from collections.abc import Mapping
from typing import Final, NamedTuple

from expander.nameres import names
from expander.nameres.modules import TYPES, VALUES, DefKind, Entry, Named, Namespace, Site
from expander.rules.marks import CrateToken
from grammar.errors import CbhError
from grammar.kinds import Kind
from grammar.tokens import Token, name_of
from resolver.api.index import ALWAYS, MACRO_KINDS, ROOT
from resolver.api.library import ApiCrate, Library
from resolver.api.read.path_walk import Found, Walk
from resolver.api.std_items import SYSROOT
from resolver.api.uses.expanded_crate import ExpandedCrate, reaches
from resolver.cargo import CargoCrate

Target = Found | Entry

_ONLY_VALUES = frozenset({"function", "const", "static"})
_VALUES = _ONLY_VALUES | {"struct", "variant", "reexport"}
# In place of a namespace, for other crates' macros, which the resolver does not see while they are hidden.
MACRO_NAMES: Final = None


class Meaning(NamedTuple):
    target: Target | None
    path: tuple[str, ...] = ()  # from another crate's root, with its name, as imports and globs spell it out
    start: ApiCrate | None = None  # that crate
    is_imported: bool = False  # by name, so rustc reports the import if the path is gone


NOTHING = Meaning(None)


class Meanings:
    """`packages` are those whose items are looked for. `versions` stand in for the locked ones."""

    def __init__(
        self,
        library: Library,
        code: ExpandedCrate,
        packages: frozenset[str],
        versions: Mapping[str, ApiCrate],
    ) -> None:
        self.library = library
        self.code = code
        self._packages = packages
        self._versions = versions
        self._known: dict[object, list[Meaning]] = {}
        self._crates: dict[str, tuple[ApiCrate | None, bool]] = {}

    def crate(self, source: CargoCrate) -> ApiCrate:
        crate = self.library.crate(source)
        stand_in = self._versions.get(source.package)
        is_rival = (
            stand_in is not None and stand_in.role == "direct" and stand_in.crate.version != source.version
        )
        return crate if stand_in is None or is_rival else stand_in

    def _start(self, name: str) -> tuple[ApiCrate | None, bool]:
        """The crate that a path starts at, and whether it can lead to the packages."""
        if name not in self._crates:
            crate, dependencies = None, self.code.crate.dependencies
            if name in dependencies:
                crate = self.crate(dependencies[name])
            elif name[0] == "$":
                packages = [one for one in self.library.packages if one.name == name[1:]]
                crate = self._versions.get(name[1:]) or next(map(self.library.of_package, packages), None)
            elif name in SYSROOT and "std" in self._packages:
                crate = self.library.std(name)
            is_wanted = crate is not None and reaches(crate, self._packages)
            self._crates[name] = crate, is_wanted
        return self._crates[name]

    def of(
        self,
        path: list[Token],
        site: Site,
        namespace: Namespace | None,
        in_use: bool = False,
        anywhere: bool = False,
    ) -> list[Meaning]:
        """Several where cfgs choose. Unless `anywhere`, no crate is read that cannot lead to the packages."""
        first = path[0]
        home = first.unit if isinstance(first, CrateToken) else first.origin.edition
        key = site.module, site.conditions, home, namespace, in_use, anywhere, *[token.text for token in path]
        if key not in self._known:
            found = names.resolve(path, site, TYPES if namespace is MACRO_NAMES else namespace, in_use=in_use)
            meanings = [one for named in found if (one := self._meaning(named, namespace, anywhere))]
            # An import may have hidden the crate of its name, as `use anyhow::anyhow` does.
            if not meanings and len(path) > 1 and found:
                segments = tuple([name_of(token) for token in path])
                meanings = list(filter(None, [self._foreign(segments, namespace, anywhere)]))
            self._known[key] = meanings
        return self._known[key]

    def _meaning(self, named: Named, namespace: Namespace | None, anywhere: bool) -> Meaning | None:
        definition = named.definition
        if definition.kind is not DefKind.STD:
            return Meaning(definition.entry) if namespace is not MACRO_NAMES else None
        segments = tuple(definition.name.split("::"))
        found = self._foreign(segments, namespace, anywhere)
        if found is None and len(segments) > 2 and segments[0] == segments[1]:
            found = self._foreign(segments[1:], namespace, anywhere)
        if found is not None and found.target is None and names.GUESSED in named.conditions:
            return None
        return found and found._replace(is_imported=_is_by_name(named))

    def _foreign(self, path: tuple[str, ...], namespace: Namespace | None, anywhere: bool) -> Meaning | None:
        """None if the crate has no such name. It has no target if the crate is not read."""
        crate, is_wanted = self._start(path[0])
        if crate is None or not (is_wanted or anywhere):
            return Meaning(None, path)
        try:
            found = Walk().descend(Found(crate, ROOT, ((crate, ALWAYS),)), list(path[1:]))
            fitting = [one for one in found if _fits(one.item.kind, namespace)]
        except CbhError:
            self.code.unit.session.check_cancelled()
            return Meaning(None, path)
        return Meaning(fitting[0], path, crate) if fitting else None

    def of_macro(self, source: CargoCrate, name: str) -> Meaning:
        """An exported `macro_rules!` or a proc macro, which is at its crate's root."""
        crate = self.crate(source)
        if not reaches(crate, self._packages):
            return NOTHING
        found = [one for one in Walk().child(Found(crate, ROOT), name) if one.item.kind in MACRO_KINDS]
        return Meaning(found[0], (crate.name, name), crate) if found else NOTHING


def _fits(kind: str, namespace: Namespace | None) -> bool:
    if namespace is MACRO_NAMES:
        return kind in MACRO_KINDS
    return kind in _VALUES if namespace == VALUES else kind not in _ONLY_VALUES and kind not in MACRO_KINDS


def _is_by_name(named: Named) -> bool:
    is_import = named.entry is not None and named.entry.node.kind is Kind.USE
    return is_import and names.GUESSED not in named.conditions
