"""What a read gives, as plain data."""

from typing import Literal, NamedTuple

from resolver.api.history.records import Upgrade
from resolver.api.prose.records import About, AttributeKey, Page
from resolver.api.read.listing import ImplLine, Listed, MethodGroup
from resolver.api.uses.records import Use

View = Literal[
    "overview", "signature", "docs", "readme", "source", "impls", "changelog", "breaking", "uses", "cache"
]


class CacheStatus(NamedTuple):
    source: str  # the folder
    index_file: str  # the file; empty if it is only in memory
    built_now: bool
    items: int
    rustdoc_json: str
    unread: tuple[str, ...]  # the parts of the crate that are not in the index


class ItemAnswer(NamedTuple):
    id: str
    path: str
    kind: str
    crate: str
    version: str
    signature: str
    docs: str
    file: str | None
    line: int | None
    features: tuple[str, ...]  # that gate it
    features_off: tuple[str, ...]  # those that this workspace would have to turn on
    cfg: str
    enabled: bool | None
    cargo_add: str
    reason: str  # why this version
    deprecated: str | None
    use: str  # the import that a trait's method needs
    notes: tuple[str, ...]
    also: tuple[str, ...]  # the IDs of other items with this path
    overloads: tuple[str, ...] = ()  # the same name in other impls, or under other cfgs
    members: tuple[Listed, ...] = ()
    methods: tuple[MethodGroup, ...] = ()
    impls: tuple[ImplLine, ...] = ()
    source: str | None = None
    changelog: tuple[str, ...] = ()
    cache: CacheStatus | None = None
    in_graph: bool = True  # if not, its features are the crate's default ones
    about: About | None = None  # these two of a crate
    pages: tuple[Page, ...] = ()
    keys: tuple[AttributeKey, ...] = ()  # of a derive or an attribute macro
    section: str = ""  # what was asked for, when `docs` and `keys` are only that
    uses: tuple[Use, ...] = ()
    upgrade: Upgrade | None = None


class NoAnswer(NamedTuple):
    item: str
    error: str
    suggestions: tuple[str, ...] = ()
    changelog: tuple[str, ...] = ()  # the entries that took the name away
    earlier: str = ""  # what an earlier release said of it
    is_unavailable: bool = False  # a download failed, so the item may well exist
