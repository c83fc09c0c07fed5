"""What the index holds about one crate. It names other crates only by path, so it outlives their updates."""

import marshal
from typing import TYPE_CHECKING, Any, Final, Literal, NamedTuple, Self

from grammar import cfg
from resolver.api.words import generic_arguments

# An item of this crate by its number, or else a path as this crate would write it: `serde::Serialize`.
# `$bitflags::Flags` starts at the package whose macro wrote it, and `!str` is a primitive type.
Ref = int | str
Refs = tuple[Ref, ...]  # the alternatives that cfgs or another crate's globs choose between
ExportRow = tuple[Ref, int, bool, str]  # an `Export` as it is stored
Scope = dict[str, list[ExportRow]]
# A type with its generic arguments: (refs, shapes). A parameter is its position, a constant has the ref `=3`,
# and None is what only the compiler can work out.
Shape = tuple[Refs, tuple[Any, ...]] | int | None

# Rows are stored and shown as they are, so a kind is a closed set of words.
ItemKind = Literal[
    "crate", "module", "struct", "enum", "union", "trait", "type_alias", "primitive", "function", "const",
    "static", "macro", "derive", "attribute", "method", "assoc_const", "assoc_type", "field", "variant",
    "reexport",
]  # fmt: skip

ROOT: Final = 0
NONE: Final = -1
ALWAYS: Final = 0  # the gate of what has no conditions

# Keys of `Index.elsewhere`. `ANY_NAME` is for code that was not read or, after a module's name, a glob.
WHOLE_CRATE: Final = ""
ANY_NAME: Final = "*"

NEEDS_A_PROC_MACRO: Final = "needs a proc macro"  # ends the text of such a gap

HIDDEN: Final = 1  # `#[doc(hidden)]`
PRIVATE: Final = 2
UNNAMEABLE: Final = 4  # `pub`, but no public path leads to it
GENERATED: Final = 8  # by a macro
REQUIRED: Final = 16  # a trait's item with no default
DERIVED: Final = 32
NEGATIVE: Final = 64
BLANKET: Final = 128  # for every type that meets the bounds
BY_REFERENCE: Final = 256  # for `&T` or `&mut T`
CONDITIONAL: Final = 512  # a blanket impl that asks for more than a list of traits
FROM_RUSTDOC: Final = 1024
OF_REFERENCE: Final = 2048  # a blanket impl whose bounds are on `&T`, as that of rayon's `par_iter`
PRESUMED: Final = 4096  # only the name of a derive says which trait it implements
SOMETIMES_DEPRECATED: Final = 8192  # by a `cfg_attr`
OPEN_ENDED: Final = 1 << 16  # `#[non_exhaustive]`, or with a private field

TYPE_KINDS: Final = frozenset({"struct", "enum", "union", "type_alias", "primitive"})
MACRO_KINDS: Final = frozenset({"macro", "derive", "attribute"})
MEMBER_KINDS: Final = frozenset({"method", "assoc_const", "assoc_type", "field", "variant"})
ITEM_KINDS: Final = frozenset(
    {"crate", "module", "trait", "function", "const", "static", "reexport"}
    | TYPE_KINDS
    | MACRO_KINDS
    | MEMBER_KINDS
)

_ROW_TABLES: Final = ("items", "impls")
_BLOCK_ROWS: Final = 32


class Export(NamedTuple):
    """What a public name, or a glob, stands for."""

    ref: Ref
    gate: int
    is_hidden: bool
    docs: str  # written on the `use`


class ItemSpan(NamedTuple):
    file: int
    line: int
    last_line: int


class ApiItem(NamedTuple):
    kind: ItemKind
    name: str
    path: str  # the best public one, without the crate; where it is defined, if there is none
    flags: int = 0
    gate: int = ALWAYS
    signature: str = ""
    docs: str = ""
    span: tuple[int, int, int] = (NONE, 0, 0)
    deprecated: str | None = None
    unstable: str = ""  # the nightly feature, in the standard library
    owner: int = NONE  # the type or trait that it is a member of, if that is in this crate
    impl: int = NONE
    target: Refs = ()  # what an alias stands for
    supertraits: tuple[Refs, ...] = ()
    aliases: str = ""  # from `#[doc(alias)]`, with spaces between
    path_gate: int = ALWAYS  # what `path` needs besides `gate`; another path to the item may need less
    shape: Shape = None  # of `target`
    defaults: tuple[Shape, ...] = ()  # of its generic parameters, if any has one
    macros: tuple[tuple[str, int], ...] = ()  # the attribute macros on or around it, each with its gate
    made_by: str = ""  # the derive or attribute macro that made or changed it
    as_written: str = ""  # its signature before that

    @property
    def place(self) -> ItemSpan:
        return ItemSpan(*self.span)


class ProcMacroCall(NamedTuple):
    """A call of a proc macro, which may add names to a module and members to a type."""

    macro: str  # as `#[derive(Builder)]`
    subject: str  # the name of what it is on
    gate: int
    withheld: tuple[str, ...] = ()  # the names in its input that are not declared as they are written


class Impl(NamedTuple):
    header: str
    trait_name: str  # empty for an inherent impl
    trait: Refs
    type_name: str
    type: Refs
    flags: int
    gate: int
    span: tuple[int, int, int]
    members: tuple[int, ...] = ()  # of an inherent impl
    defines: tuple[tuple[str, str], ...] = ()  # of a trait's impl: names and signatures, where they tell more
    bounds: tuple[Refs, ...] = ()  # of a blanket impl
    target: Refs = ()  # of `Deref`
    shape: Shape = None  # of `type`
    target_shape: Shape = None
    mentions: Refs = ()  # the types in the arguments of its trait and its type
    made_by: str = ""  # a derive or an attribute macro that has been run

    @property
    def arguments(self) -> str:
        """The trait's generic arguments. A lone parameter is replaced by its bound: `impl Into<u8>`."""
        text = self.header.partition("impl")[2]
        parameters, end = generic_arguments(text, 0)
        before, found, _ = text[end:].partition(f"{self.trait_name}<")
        if not (self.trait_name and found) or " for " in before:
            return ""
        given = generic_arguments(text, end + len(before) + len(self.trait_name))[0]
        arguments = ", ".join([one for one in given if not one.startswith("'")])  # lifetimes tell nothing
        types = [one.partition(": ") for one in parameters if not one.startswith("'")]
        name, _, bound = types[0] if len(types) == 1 else ("", "", "")
        return f"impl {bound}" if name == arguments and bound else arguments


class Index:
    """Rows are plain tuples, which load several times faster; `item`, `impl` and `gate` read them.

    A stored index is decoded in parts: a table when it is first used, and rows a block at a time. The methods
    answer for a partial index too, whose tables hold only what has been asked for.
    """

    def __init__(self) -> None:
        self._encoded: dict[str, Any] = {}  # the tables that are not decoded yet
        self._blocks: dict[tuple[str, int], Any] = {}
        self.items: list[tuple[Any, ...]] = []
        self.impls: list[tuple[Any, ...]] = []
        self.scopes: dict[int, Scope] = {}  # each module's public names
        self.globs: dict[int, list[ExportRow]] = {}  # and its public globs over other crates
        self.members: dict[int, list[int]] = {}  # fields, variants and a trait's items
        # By the item's number, or by its name when it is another crate's.
        self.impls_by_type: dict[Ref, list[int]] = {}
        self.impls_by_trait: dict[Ref, list[int]] = {}
        self.impls_by_mention: dict[Ref, list[int]] = {}
        self.blankets: list[int] = []
        self.unexported: dict[str, list[int]] = {}  # by where they are defined
        self.gates: list[cfg.PackedCfg] = [cfg.TRUE.pack()]
        self.files: list[str] = []  # relative to the package
        self.gaps: list[tuple[int, str, int]] = []  # of what could not be read: the gate, why, and the module
        self.elsewhere: dict[str, cfg.PackedCfg] = {}  # public names that other platforms have
        # In a workspace member, the names that its own code can use. A private import counts as hidden.
        self.internal_scopes: dict[int, Scope] = {}
        self.internal_globs: dict[int, list[ExportRow]] = {}
        # The names that a glob brings in and that may clash. True if two globs in this crate have it.
        self.globbed: dict[int, dict[str, bool]] = {}
        self.unrun: list[tuple[Any, ...]] = []
        self.unrun_in: dict[int, list[int]] = {}  # those that may add to a module's names
        self.unrun_gates: list[int] = []  # of all the calls of proc macros whose output it lacks
        self.macro_failures: list[str] = []  # why some of those could not be run
        self.has_macro_outputs = False

    def pack(self) -> dict[str, Any]:
        packed = dict(self._encoded)
        for name, table in vars(self).items():
            if name in _ROW_TABLES:
                starts = range(0, len(table), _BLOCK_ROWS)
                packed[name] = [marshal.dumps(table[start : start + _BLOCK_ROWS]) for start in starts]
            elif name == "scopes":
                packed[name] = {module: marshal.dumps(scope) for module, scope in table.items()}
            elif not name.startswith("_"):
                packed[name] = marshal.dumps(table)
        return packed

    @classmethod
    def unpack(cls, packed: dict[str, Any]) -> Self:
        index = cls.__new__(cls)
        index._encoded, index._blocks = packed, {}
        return index

    def _decode(self, name: str) -> Any:
        if name not in self._encoded:
            raise AttributeError(name)
        encoded = self._encoded[name]
        table: Any
        if name in _ROW_TABLES:
            table = [row for block in encoded for row in marshal.loads(block)]
        elif name == "scopes":
            table = {module: marshal.loads(scope) for module, scope in encoded.items()}
        else:
            table = marshal.loads(encoded)
        setattr(self, name, table)
        return table

    if not TYPE_CHECKING:  # or mypy would accept any attribute
        __getattr__ = _decode

    def _block(self, table: str, key: int) -> Any:
        if (table, key) not in self._blocks:
            self._blocks[table, key] = marshal.loads(self._encoded[table][key])
        return self._blocks[table, key]

    def _row(self, table: str, number: int) -> Any:
        rows = self.__dict__.get(table)
        return (
            self._block(table, number // _BLOCK_ROWS)[number % _BLOCK_ROWS] if rows is None else rows[number]
        )

    def item(self, number: int) -> ApiItem:
        return ApiItem._make(self._row("items", number))

    def impl(self, number: int) -> Impl:
        return Impl._make(self._row("impls", number))

    def gate(self, number: int) -> cfg.Cfg:
        return cfg.unpack(self.gates[number])

    def cfg_elsewhere(self, key: str) -> cfg.Cfg | None:
        packed = self.elsewhere.get(key)
        return cfg.unpack(packed) if packed is not None else None

    def add_item(self, item: ApiItem) -> int:
        self.items.append(tuple(item))
        return len(self.items) - 1

    def add_impl(self, impl: Impl) -> None:
        number = len(self.impls)
        self.impls.append(tuple(impl))
        for table, refs in (
            (self.impls_by_type, impl.type),
            (self.impls_by_trait, impl.trait),
            (self.impls_by_mention, impl.mentions),
        ):
            for key in set(map(table_key, refs)):
                table.setdefault(key, []).append(number)
        if impl.flags & (BLANKET | BY_REFERENCE) == BLANKET:
            self.blankets.append(number)

    def is_module(self, number: int) -> bool:
        """Whether the item is a module that a public path leads to."""
        return number in (self.scopes if "scopes" in self.__dict__ else self._encoded["scopes"])

    def known_scope(self, module: int) -> Scope:
        """The names that are in the index by now."""
        if not self.is_module(module):
            return {}
        return self.scopes[module] if "scopes" in self.__dict__ else self._block("scopes", module)

    def scope(self, module: int) -> Scope:
        return self.known_scope(module)

    def names(self, module: int) -> list[str]:
        """The module's public names, without indexing their items. A partial index may give too many."""
        return list(self.known_scope(module))

    def exports(self, module: int, name: str) -> list[Export]:
        return list(map(Export._make, self.known_scope(module).get(name, ())))

    def globs_of(self, module: int) -> list[Export]:
        return list(map(Export._make, self.globs.get(module, ())))

    def internal_exports(self, module: int, name: str) -> list[Export]:
        return list(map(Export._make, self.internal_scopes.get(module, {}).get(name, ())))

    def internal_globs_of(self, module: int) -> list[Export]:
        return list(map(Export._make, self.internal_globs.get(module, ())))

    def unexported_at(self, path: str) -> list[int]:
        return self.unexported.get(path, [])

    def impls_for(self, key: Ref) -> list[Impl]:
        return list(map(self.impl, self.impls_by_type.get(key, ())))

    def impls_of_trait(self, key: Ref) -> list[Impl]:
        return list(map(self.impl, self.impls_by_trait.get(key, ())))

    def impls_naming(self, key: Ref) -> list[Impl]:
        """The impls that have the type among the arguments of their own type or trait."""
        return list(map(self.impl, self.impls_by_mention.get(key, ())))

    def blanket_impls(self, traits: set[str]) -> list[Impl]:
        """Includes every blanket impl whose bounds are all among `traits`."""
        return list(map(self.impl, self.blankets))

    def calls_in(self, module: int) -> list[ProcMacroCall]:
        return [ProcMacroCall._make(self.unrun[number]) for number in self.unrun_in.get(module, ())]

    def calls_around(self, number: int) -> list[ProcMacroCall]:
        """Includes every proc macro call that may add members to the type."""
        return list(map(ProcMacroCall._make, self.unrun))

    def items_named(self, name: str) -> list[int]:
        return [number for number, row in enumerate(self.items) if row[1] == name]

    def add_member_that_is_off(self, number: int, name: str) -> bool:
        """Looks for the member in modules that are off. True if `impls_for` now has more for the type."""
        return False

    def include_reexports(self) -> None:
        """Afterwards `known_scope` leads to all that the crate re-exports from others."""

    def include_ways_to(self, number: int) -> None:
        """Afterwards `known_scope` has each path to the item."""


def flag_if(flag: int, condition: object) -> int:
    return flag if condition else 0


def table_key(ref: Ref) -> Ref:
    return ref if isinstance(ref, int) else last_segment(ref)


def last_segment(path: str) -> str:
    return path.rpartition("::")[2].removeprefix("!")


def joined(*paths: str) -> str:
    return "::".join([path for path in paths if path])


def namespace(kind: str) -> str:
    return (
        "macros" if kind in MACRO_KINDS else "values" if kind in ("function", "const", "static") else "types"
    )
