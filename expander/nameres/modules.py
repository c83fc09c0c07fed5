"""What is known about a crate's modules and the names in them. All of it is filled in on demand."""

from __future__ import annotations

import os
from enum import Enum, IntEnum
from typing import TYPE_CHECKING, Any, Final

from expander.crates import Crate
from expander.expanders.runner import ProcMacroRunner, Run
from expander.incremental.inputs import Inputs
from expander.nameres.configured_attributes import Attributes
from expander.nameres.module_files import Directory
from expander.rules.budget import Budget
from expander.rules.definition import HomeCrate
from expander.rules.macros import Macro
from expander.rules.marks import Step
from grammar.cfg import CERTAIN, Conditions
from grammar.errors import CbhError
from grammar.source import Source
from grammar.tokens import Group, Token, name_of, without_fragments
from grammar.tree import Body, Node, first_token

if TYPE_CHECKING:
    from expander.nameres.calls import Outcome
    from expander.nameres.session import Session


class Namespace(IntEnum):
    """The values index `Module.names`."""

    TYPES = 0  # modules too
    VALUES = 1
    MACROS = 2


# Looking a member up in its enum is slow, and every look-up compares these.
TYPES: Final = Namespace.TYPES
VALUES: Final = Namespace.VALUES
MACROS: Final = Namespace.MACROS


class Effort(IntEnum):
    """Which names a look-up considers. Each level adds to the one before it, and costs more."""

    WRITTEN = 0  # what is declared in the text, or has been expanded already
    EXPANDED = 1  # what the calls in the modules on the way produce
    EVERYWHERE = 2  # exported macros that no text search can find, and what derives and attributes make


class ExportSearch(IntEnum):
    """How much of a crate has been read to find a `#[macro_export]`."""

    NOTHING = 0
    LIKELY_FILES = 1  # those whose text defines a macro of that name
    ALL_MODULES = 2
    ALL_BODIES = 3  # those of functions and constants too


Location = tuple[str, str, str, int]  # package, version, file, line


class DefKind(Enum):
    __hash__ = object.__hash__  # as for `Kind`

    FUNCTION = "function"
    STRUCT = "struct"
    ENUM = "enum"
    UNION = "union"
    VARIANT = "variant"
    TRAIT = "trait"
    MODULE = "module"
    BLOCK = "block"  # the nameless scope of a block that holds items
    CONST = "const"
    STATIC = "static"
    TYPE_ALIAS = "type_alias"
    MACRO_RULES = "macro_rules"
    MACRO = "macro"
    PROC_MACRO = "proc_macro"
    ATTRIBUTE_MACRO = "attribute_macro"
    DERIVE_MACRO = "derive_macro"
    STD = "std"  # an item of the standard library, whose source is not read


MACRO_KINDS: Final = frozenset(
    {DefKind.MACRO_RULES, DefKind.MACRO, DefKind.PROC_MACRO, DefKind.ATTRIBUTE_MACRO, DefKind.DERIVE_MACRO}
)


class Definition:
    """Something that a path can name.

    For `DefKind.STD`, `name` is the whole path.
    """

    def __init__(self, kind: DefKind, name: str, entry: Entry | None) -> None:
        self.kind = kind
        self.name = name
        self.entry = entry
        self.home: Unit | None = entry.site.module.unit if entry is not None else None
        self.macro: Macro | None = None
        self.members: Module | None = None  # the module itself, or an enum's variants once they are read

    def is_exported(self) -> bool:
        return self.entry is not None and self.entry.attributes.find("macro_export") is not None

    def sees_locals(self) -> bool:
        """Whether it is declared in a block, where a macro's body can name local variables."""
        return self.entry is not None and self.entry.site.module.kind is DefKind.BLOCK

    def token(self) -> Token | None:
        if self.macro is not None:
            return self.macro.token
        return first_token(self.entry.node) if self.entry is not None else None

    def helpers(self) -> frozenset[str]:
        """From `#[proc_macro_derive(Name, attributes(a, b))]`."""
        meta = self.entry.attributes.find("proc_macro_derive") if self.entry is not None else None
        lists = (
            [each for each in without_fragments(meta.arguments) if isinstance(each, Group)] if meta else []
        )
        return frozenset([name_of(token) for each in lists for token in without_fragments(each.tokens)]) - {
            ","
        }

    def location(self) -> Location | None:
        token = self.token()
        if token is None or self.home is None:
            return None
        crate, place = self.home.crate, token.place()
        return (crate.package, crate.version, place.file, place.line)

    def __repr__(self) -> str:
        return f"<{self.kind.value} {self.name}>"


class Named:
    """A definition under a name. `visibility` is the module that it is confined to, or None if public."""

    __slots__ = ("conditions", "definition", "entry", "visibility")

    def __init__(
        self, definition: Definition, visibility: Module | None, conditions: Conditions, entry: Entry | None
    ) -> None:
        self.definition = definition
        self.visibility = visibility
        self.conditions = conditions
        self.entry = entry  # the item or import that made the name


class Import:
    """One leaf of a `use` tree, or an `extern crate`. A glob has the name `*`."""

    __slots__ = ("entry", "found", "is_busy", "missed_at", "name", "path", "types_only", "visibility")

    def __init__(self, name: str, path: list[Token], entry: Entry, visibility: Module | None) -> None:
        self.name = name
        self.path = path
        self.entry = entry
        self.visibility = visibility
        self.types_only = False
        # One entry for each namespace, and three more for `Session.hides_other_crates`.
        self.found: list[list[Named]] = [[], [], [], [], [], []]
        self.is_busy = [False] * 6
        self.missed_at = -1  # `Session.scopes` when this glob was found to name nothing that is declared


class Module(Definition):
    """A module, or the nameless scope of a block that holds items."""

    def __init__(self, name: str, parent: Module | None, unit: Unit, entry: Entry | None) -> None:
        super().__init__(DefKind.MODULE if name else DefKind.BLOCK, name, entry)
        self.members = self
        self.parent = parent
        self.unit = self.home = unit
        self.is_loaded = False
        self.file = ""  # empty unless it has a file of its own
        self.directory: Directory | None = None
        self.body: Body | None = None
        self.error: CbhError | None = None  # why it could not be loaded
        self.inner: Attributes | None = None
        self.entries: list[Entry] = []
        self.calls: list[Entry] = []  # the macro calls among its items, nested ones included
        self.expanded_calls = 0  # how many of those, from the front, need no more work
        self.is_expanding = False  # its calls are being expanded to resolve another call's name
        self.tried_at = -1  # `Session.progress` when its calls were last all tried
        self.tried_in_import = False  # an import was being resolved at that time
        self.searched_calls = 0  # how many a search through all modules has tried
        self.searched_in = -1  # `Session.state` at that time
        self.foreign_blocks: list[Entry] = []  # `extern` blocks whose members may not be declared yet
        self.attributed: list[Entry] = []  # the items that may have proc macros to run
        # What a derive's or an attribute's name has meant here, at some `Session.progress`.
        self.item_macros: dict[tuple[str, DefKind, int], Definition | None] = {}
        self.children: list[Module] = []
        self.names: list[dict[str, list[Named]]] = [{}, {}, {}]  # by namespace
        self.imports: dict[str, list[Import]] = {}
        self.end: Link | None = None  # the macros in textual scope after its last item

    def named_ancestor(self) -> Module:
        module = self
        while module.kind is DefKind.BLOCK and module.parent is not None:
            module = module.parent
        return module

    def is_complete(self) -> bool:
        return self.expanded_calls == len(self.calls) and not self.foreign_blocks

    def home_file(self) -> str:
        return self.file or (self.parent.home_file() if self.parent is not None else "")

    def path(self) -> list[str]:
        path = self.parent.path() if self.parent is not None else []
        if self.name:
            path.append(self.name)
        return path

    def is_within(self, other: Module | None) -> bool:
        module: Module | None = self
        while module is not None and module is not other:
            module = module.parent
        return other is None or module is other


class Unit(HomeCrate):
    """A crate, as far as it has been read."""

    def __init__(self, crate: Crate, session: Session) -> None:
        super().__init__(crate)
        self.session = session
        self.root = Module(crate.name, None, self, None)
        self.recursion_limit = 128
        self.has_std = True
        self.lacks_build = False  # it includes a file that only its build script makes
        self.has_failed = False  # some file of it could not be read
        self.reaches: set[Unit] = set()  # the crates that its names have led to
        self.macro_use: list[Import] = []
        self.extern_crates: dict[str, Import] = {}  # those in the root, which every module can name
        self.macros: list[Definition] = []
        self.macro_names: set[str] = set()
        self.export_hints: dict[str, list[str]] | None = None
        self.searched_exports: dict[str, ExportSearch] = {}
        self.sources: dict[str, Source] = {}  # the files that have been read
        self.inputs = Inputs(self._is_published_file)  # every look at the file system goes through it
        self.is_printed = False  # it is the crate whose expansion was asked for
        self.proc_macros: ProcMacroRunner | None = None  # runs those that it calls; set before it is read
        self.runs: list[Run] = []  # of those, in their order
        self.as_built = crate  # its cfgs decide what those are given, where `crate` leaves some open
        self.absolute_files: set[str] = set()  # included by an absolute path, which `file!` then gives
        self.asked: set[str] = set()  # the names that have been looked up in its modules
        self.exports: dict[str, Definition] = {}  # what `$crate::name!` has been found to mean
        self.query_cache: dict[object, Any] | None = None  # if it is printed with a `TextCache`
        self.cached_definitions: dict[tuple[str, str, int], Definition] = {}  # by name, file and offset

    def _is_published_file(self, path: str) -> bool:
        """Not what a published crate includes by an absolute path, such as its build script's output."""
        return self.crate.is_immutable and path.startswith(os.path.dirname(self.crate.root) + os.sep)

    def rust_files(self) -> list[str]:
        """The files beside and below its root, whether they are its modules or not."""
        return self.inputs.rust_files(os.path.dirname(self.crate.root), with_inner_packages=True)

    def read(self, path: str) -> Source:
        source = self.sources[path] = self.session.read(path, self)
        source.keeps_docs = self.session.keeps_docs or self.proc_macros is not None
        source.has_compiled = self.crate.is_immutable
        source.joins_docs = self.session.skips_values and self.proc_macros is None
        return source


def unit_of(home: HomeCrate) -> Unit:
    """For a macro's or a `$crate`'s `unit`, which `rules` knows only as a `HomeCrate`."""
    assert isinstance(home, Unit)
    return home


class Link:
    """`macro_rules!` scope runs down the text, as a chain of these from a place back to the crate's start.

    A link is a definition, or a call or module that may hold some. Once that is settled, `next` leads
    through what it holds.
    """

    __slots__ = ("definition", "next", "unsettled", "walked_in", "walked_with")

    def __init__(self, next: Link | None, definition: Definition | None, unsettled: Entry | None) -> None:
        self.next = next
        self.definition = definition
        self.unsettled = unsettled
        # A walk from here to the crate's start has ended, in this `Session.state` and with this effort.
        self.walked_in = -1
        self.walked_with = Effort.WRITTEN


class Site:
    """All that decides what a call at some place means."""

    __slots__ = ("budget", "conditions", "directory", "macros", "module", "std_calls", "step")

    def __init__(
        self,
        module: Module,
        macros: Link | None,
        directory: Directory,
        conditions: Conditions = CERTAIN,
        step: Step | None = None,
        budget: Budget | None = None,
    ) -> None:
        self.module = module
        self.macros = macros
        self.directory = directory
        self.conditions = conditions
        self.step = step  # the expansion that this place is inside
        self.budget = budget
        self.std_calls = 0  # the expansions of std's macros that it is inside

    def copy(self) -> Site:
        site = Site(self.module, self.macros, self.directory, self.conditions, self.step, self.budget)
        site.std_calls = self.std_calls
        return site

    def inside_std(self, levels: int) -> Site:
        site = self.copy()
        site.std_calls += levels
        return site

    def depth(self) -> int:
        """The recursion depth of a call at this place: 1 outside any expansion."""
        return self.step.depth + 1 if self.step is not None else 1

    def under(self, conditions: Conditions) -> Site:
        if not conditions:
            return self
        site = self.copy()
        site.conditions = self.conditions | conditions
        return site


class Entry:
    """One item or statement of a list: `node` without its outer attributes, and what it declared."""

    __slots__ = (
        "attribute_calls",
        "attribute_link",
        "attribute_nodes",
        "attributes",
        "definition",
        "element",
        "entries",
        "is_busy",
        "is_copied",
        "link",
        "node",
        "outcome",
        "parent",
        "site",
    )

    def __init__(
        self,
        node: Node,
        attribute_nodes: list[Node],
        attributes: Attributes,
        site: Site,
        parent: Entry | None,
    ) -> None:
        self.node = node
        self.attribute_nodes = attribute_nodes
        # These four are only set for an item that may have proc macros to run.
        self.element = node  # with its attributes
        self.is_copied = False  # its list is printed as a person wrote it
        self.attribute_link: Link | None = None  # leads through the macros that they define
        self.attribute_calls: list[Entry] | None = None
        self.attributes = attributes
        self.site = site
        self.parent = parent  # the call that produced it, or the block of members that it is in
        self.definition: Definition | None = None
        self.link: Link | None = None
        self.outcome: Outcome | None = None
        self.is_busy = False
        self.entries: list[Entry] = []  # what a call produced, or the members of an `extern` block
