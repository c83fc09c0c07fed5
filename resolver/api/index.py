"""What the index holds about one crate. It names other crates only by path, so it outlives their updates."""

from typing import Any, Final, NamedTuple

from grammar import cfg

# An item of this crate by its number, or else a path as this crate would write it: `serde::Serialize`.
# `$bitflags::Flags` starts at the package whose macro wrote it, and `!str` is a primitive type.
Ref = int | str
Refs = tuple[Ref, ...]  # the alternatives that cfgs or another crate's globs choose between
Export = tuple[Ref, int, bool]  # what a public name stands for, its gate, and whether the name is hidden
# A type with its generic arguments: (refs, shapes). A parameter is its position, a constant has the ref `=3`,
# and None is what only the compiler can work out.
Shape = tuple[Refs, tuple[Any, ...]] | int | None

ROOT: Final = 0
NONE: Final = -1
ALWAYS: Final = 0  # the gate of what has no conditions

# Keys of `Index.elsewhere`. `ANY_NAME` is for code that was not read or, after a module's name, a glob.
WHOLE_CRATE: Final = ""
ANY_NAME: Final = "*"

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

TYPE_KINDS: Final = frozenset({"struct", "enum", "union", "type_alias", "primitive"})
MACRO_KINDS: Final = frozenset({"macro", "derive", "attribute"})
MEMBER_KINDS: Final = frozenset({"method", "assoc_const", "assoc_type", "field", "variant"})


class ItemSpan(NamedTuple):
    file: int
    line: int
    last_line: int


class ApiItem(NamedTuple):
    kind: str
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


class Unrun(NamedTuple):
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

    @property
    def arguments(self) -> str:
        """The trait's, as the header has them. A lone parameter is replaced by its bound: `impl Into<u8>`."""
        generics, rest = _in_angles(self.header.partition("impl")[2])
        before, found, after = rest.partition(f"{self.trait_name}<")
        if not (self.trait_name and found) or " for " in before:
            return ""
        arguments = _in_angles("<" + after)[0]
        while arguments.startswith("'"):  # lifetimes come first, and tell a reader nothing
            arguments = arguments.partition(", ")[2]
        name, _, bound = generics.partition(": ")
        return f"impl {bound}" if name == arguments and bound and "," not in bound else arguments


def _in_angles(text: str) -> tuple[str, str]:
    """What is between the angle brackets that `text` starts with, if it does, and what follows."""
    depth = 0
    for position, character in enumerate(text.replace("->", "--") if text.startswith("<") else ""):
        depth += (character == "<") - (character == ">")
        if not depth:
            return text[1:position].strip(" ,"), text[position + 1 :]
    return "", text


class Index:
    """Rows are plain tuples, which load several times faster; `item`, `impl` and `gate` read them."""

    __slots__ = (  # noqa: RUF023  # in the order of the record
        "items",
        "impls",
        "scopes",
        "globs",
        "members",
        "impls_by_type",
        "impls_by_trait",
        "blankets",
        "unexported",
        "gates",
        "files",
        "gaps",
        "elsewhere",
        "internal_scopes",
        "internal_globs",
        "globbed",
        "impls_by_mention",
        "unrun",
        "unrun_in",
    )

    def __init__(self) -> None:
        self.items: list[tuple[Any, ...]] = []
        self.impls: list[tuple[Any, ...]] = []
        self.scopes: dict[int, dict[str, list[Export]]] = {}  # each module's public names
        self.globs: dict[int, list[Export]] = {}  # and its public globs over other crates
        self.members: dict[int, list[int]] = {}  # fields, variants and a trait's items
        # By the item's number, or by its name when it is another crate's.
        self.impls_by_type: dict[Ref, list[int]] = {}
        self.impls_by_trait: dict[Ref, list[int]] = {}
        self.blankets: list[int] = []
        self.unexported: dict[str, list[int]] = {}  # by where they are defined
        self.gates: list[cfg.PackedCfg] = [cfg.TRUE.pack()]
        self.files: list[str] = []  # relative to the package
        self.gaps: list[tuple[int, str, int]] = []  # of what could not be read: the gate, why, and the module
        self.elsewhere: dict[str, cfg.PackedCfg] = {}  # public names that other platforms have
        # Of a member: what its own code can name besides. An import is hidden if only its module sees it.
        self.internal_scopes: dict[int, dict[str, list[Export]]] = {}
        self.internal_globs: dict[int, list[Export]] = {}
        # Names that only globs bring in and another glob may have too; True where one of this crate has.
        self.globbed: dict[int, dict[str, bool]] = {}
        self.impls_by_mention: dict[Ref, list[int]] = {}
        self.unrun: list[tuple[Any, ...]] = []
        self.unrun_in: dict[int, list[int]] = {}  # those that may add to a module's names

    def item(self, number: int) -> ApiItem:
        return ApiItem._make(self.items[number])

    def impl(self, number: int) -> Impl:
        return Impl._make(self.impls[number])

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
            for key in {ref if isinstance(ref, int) else last_segment(ref) for ref in refs}:
                table.setdefault(key, []).append(number)
        if impl.flags & (BLANKET | BY_REFERENCE) == BLANKET:
            self.blankets.append(number)

    def pack(self) -> tuple[Any, ...]:
        return tuple(getattr(self, name) for name in self.__slots__)

    @classmethod
    def unpack(cls, record: tuple[Any, ...]) -> "Index":
        index = cls()
        for name, value in zip(cls.__slots__, record, strict=True):
            setattr(index, name, value)
        return index


def last_segment(path: str) -> str:
    return path.rpartition("::")[2].removeprefix("!")


def joined(*paths: str) -> str:
    return "::".join([path for path in paths if path])


def namespace(kind: str) -> str:
    return (
        "macros" if kind in MACRO_KINDS else "values" if kind in ("function", "const", "static") else "types"
    )
