"""Every public path of a crate according to rustdoc, through its re-exports of other crates too."""

from collections import deque
from typing import Any, NamedTuple

from corpus.api.rustdoc_reference import RustdocReferences
from resolver.api.index import namespace
from resolver.api.library import ApiCrate
from resolver.api.rustdoc_index import is_hidden, kind_of, member_ids

UNDESCRIBED = "undescribed"
_SUMMARY_KINDS = {"proc_derive": "derive", "proc_attribute": "attribute", "constant": "const"}


class Described(NamedTuple):
    """An item in a crate's rustdoc JSON. For an item of std, only the kind is known."""

    crate: ApiCrate | None
    item: Any
    kind: str


class ExpectedItem(NamedTuple):
    described: Described
    is_hidden: bool


class Expected:
    def __init__(self, references: RustdocReferences) -> None:
        self._references = references
        self._by_path: dict[ApiCrate, dict[tuple[tuple[str, ...], str], str]] = {}

    def root(self, crate: ApiCrate) -> Described:
        document = self._references.of(crate)
        return Described(crate, document["index"][str(document["root"])], "module")

    def _described(self, crate: ApiCrate, identifier: object, is_member: bool = False) -> Described | None:
        document = self._references.of(crate)
        item, summary = document["index"].get(str(identifier)), document["paths"].get(str(identifier))
        if item is not None and item["crate_id"] == 0:
            return Described(crate, item, kind_of(item, is_member))
        if summary is None or summary["crate_id"] == 0:
            return None
        name = summary["path"][0]
        other = next((one for one in crate.below if one.crate.name == name), None)
        if other is not None and len(summary["path"]) == 1:
            return self.root(other)
        if other is not None:
            if other not in self._by_path:
                paths = self._references.of(other)["paths"].items()
                self._by_path[other] = {(tuple(one["path"]), one["kind"]): key for key, one in paths}
            key = self._by_path[other].get((tuple(summary["path"]), summary["kind"]))
            if described := key and self._described(other, key):
                return described
        return Described(None, None, _SUMMARY_KINDS.get(summary["kind"], summary["kind"]))

    def names(
        self, module: Described, seen: frozenset[int] = frozenset()
    ) -> dict[tuple[str, str], ExpectedItem]:
        """A module's public names with their kinds. Its own shadow those of its globs."""
        crate, content = module.crate, next(iter(module.item["inner"].values()))
        assert crate is not None
        own: dict[tuple[str, str], ExpectedItem] = {}
        globbed: dict[tuple[str, str], ExpectedItem] = {}
        for identifier in content.get("items") or content.get("variants") or ():
            child = self._described(crate, identifier)
            if child is None or child.item is None or child.kind == "impl":
                continue
            hidden, name, inner = is_hidden(child.item), child.item["name"], child.item["inner"]
            target: Described | None = child
            if child.kind == "extern_crate":
                other = crate.dependency(inner["extern_crate"]["name"]) or crate.dependency(name)
                name = inner["extern_crate"]["rename"] or name
                name = name if other is None or name != other.crate.name else child.item["name"]
                target = self.root(other) if other and not other.is_std else Described(None, None, "module")
            elif child.kind == "use":
                name, target = inner["use"]["name"], self._described(crate, inner["use"]["id"])
                if inner["use"]["is_glob"]:
                    if target and target.item and id(target.item) not in seen:
                        for key, entry in self.names(target, seen | {id(module.item)}).items():
                            if key not in globbed or globbed[key].is_hidden:
                                globbed[key] = entry._replace(is_hidden=hidden or entry.is_hidden)
                    continue
                if target is None:  # rustdoc names it, but leaves it out even with hidden items
                    target, hidden = Described(None, None, UNDESCRIBED), True
            if target is not None and name != "_":
                own[name, target.kind] = ExpectedItem(
                    target, hidden or bool(target.item and is_hidden(target.item))
                )
        shadowing = {(name, namespace(kind)) for name, kind in own if kind != UNDESCRIBED}
        return {
            key: entry for key, entry in globbed.items() if (key[0], namespace(key[1])) not in shadowing
        } | own

    def members(self, owner: Described) -> dict[tuple[str, str], ExpectedItem]:
        """Fields, variants, a trait's items, and the items of inherent impls."""
        crate, content = owner.crate, next(iter(owner.item["inner"].values()))
        assert crate is not None
        listed = [(identifier, False) for identifier in member_ids(owner.item)]
        for identifier in content.get("impls", ()) if isinstance(content, dict) else ():
            impl = self._references.of(crate)["index"].get(str(identifier))
            if impl is not None and impl["inner"]["impl"]["trait"] is None:
                listed += [(member, is_hidden(impl)) for member in member_ids(impl)]
        found: dict[tuple[str, str], ExpectedItem] = {}
        for identifier, in_hidden_impl in listed:
            if (member := self._described(crate, identifier, is_member=True)) and member.item:
                found[member.item["name"], member.kind] = ExpectedItem(
                    member, in_hidden_impl or is_hidden(member.item)
                )
        return found

    def traits(self, owner: Described) -> set[str]:
        """Those that its crate implements for a type or a reference to it, without auto and blanket impls."""
        assert owner.crate is not None
        document, names = self._references.of(owner.crate), set()
        for identifier in next(iter(owner.item["inner"].values()))["impls"]:
            impl = document["index"].get(str(identifier), {}).get("inner", {}).get("impl")
            if impl and impl["trait"] and not impl["is_synthetic"] and impl["blanket_impl"] is None:
                subject = impl["for"]
                while "borrowed_ref" in subject:
                    subject = subject["borrowed_ref"]["type"]
                trait = document["paths"].get(str(impl["trait"]["id"]))
                if trait and subject.get("resolved_path", {}).get("id") == owner.item["id"]:
                    names.add(trait["path"][-1])
        return names - {"StructuralPartialEq", "TrivialClone"}  # which std's derives add for the compiler

    def paths(self, crate: ApiCrate) -> dict[tuple[str, str], ExpectedItem]:
        """Each module and type is opened once, by its shortest path that is not hidden."""
        found: dict[tuple[str, str], ExpectedItem] = {}
        start = crate.name, ExpectedItem(self.root(crate), False)
        visible, hidden = deque([start]), deque[tuple[str, ExpectedItem]]()
        opened: set[int] = set()
        while visible or hidden:
            path, (outer, outer_is_hidden) = (visible or hidden).popleft()
            if outer.item is None or id(outer.item) in opened:
                continue
            opened.add(id(outer.item))
            inside = self.names(outer) if outer.kind == "module" else self.members(outer)
            for (name, kind), entry in inside.items():
                entry = found[f"{path}::{name}", kind] = entry._replace(
                    is_hidden=outer_is_hidden or entry.is_hidden
                )
                (hidden if entry.is_hidden else visible).append((f"{path}::{name}", entry))
        return found
