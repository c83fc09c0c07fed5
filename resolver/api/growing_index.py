"""The index of a giant crate, which indexes what a question lacks at the moment that it is asked."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from expander.incremental.inputs import Inputs
from resolver.api.index import ROOT, Export, Impl, Index, ProcMacroCall, Ref, Scope
from resolver.api.partial_index import FoundImpls, PartialIndex
from resolver.cargo import CargoCrate
from resolver.cargo.confinement import watching_access
from resolver.cargo.settings import Queries

if TYPE_CHECKING:
    from resolver.api.indexing.impl_finder import ImplFinder
    from resolver.api.indexing.index_crate import Built


class GrowingIndex(PartialIndex):
    def attach(self, crate: CargoCrate, on_growth: Callable[[], None]) -> None:
        """To be called before the first question."""
        self._crate = crate
        self._on_growth = on_growth
        self._finder: ImplFinder | None = None
        self._queries: Queries = {}
        self._access = Inputs()
        self._members_that_are_off: dict[Ref, list[int]] = {}  # the impls that this question has led to
        self._has_grown = self._is_broken = False
        self._ask(("root",), lambda finder: finder.builder.add_root())

    def _ask(self, question: tuple[Any, ...], work: "Callable[[ImplFinder], Any]") -> Any:
        if question not in self.answers:
            from expander.stack import with_deep_stack

            if not self._has_grown:
                self._on_growth()
            was_broken, self._is_broken = self._is_broken, True  # work that fails may leave half a row
            crate = self._crate
            with (
                crate.build.workspace.recording_queries() as queries,
                watching_access(self._access, crate.directory),
            ):
                self.answers[question] = with_deep_stack(lambda: self._answer(work), is_kept=True)
            self._queries.update(queries)
            self._has_grown, self._is_broken = True, was_broken
        return self.answers[question]

    def _answer(self, work: "Callable[[ImplFinder], Any]") -> Any:
        if self._finder is None:
            from resolver.api.indexing.impl_finder import ImplFinder
            from resolver.api.indexing.partial_builder import PartialBuilder

            sources = self._crate.build.workspace.sources
            self._finder = ImplFinder(PartialBuilder(self._crate, self, lambda: sources.hooks.cancelled()))
        answer = work(self._finder)
        self._finder.builder.add_gaps()
        return answer

    def is_broken(self) -> bool:
        return self._is_broken

    def take_growth(self) -> "Built | None":
        """What there is to store at the end of a question."""
        self._members_that_are_off.clear()
        if not self._has_grown or self._is_broken or self._finder is None:
            return None
        from resolver.api.indexing.index_crate import finished

        self._has_grown = False
        self.times_grown += 1
        self.skims = self._finder.builder.text.pack()
        built = finished(self._finder.builder, self._queries)
        built.inputs.include(self._access.seen)
        return built

    def scope(self, module: int) -> Scope:
        if self.is_module(module):
            self._ask(("scope", module), lambda finder: finder.builder.add_scope(module))
        return self.known_scope(module)

    def names(self, module: int) -> list[str]:
        if not self.is_module(module):
            return []
        return list(self._ask(("names", module), lambda finder: finder.builder.public_names(module)[0]))

    def exports(self, module: int, name: str) -> list[Export]:
        if self.is_module(module) and name not in self.known_scope(module):
            self._ask(("name", module, name), lambda finder: finder.builder.add_name(module, name))
        return super().exports(module, name)

    def globs_of(self, module: int) -> list[Export]:
        if self.is_module(module):
            self._ask(("globs", module), lambda finder: finder.builder.add_globs(module))
        return super().globs_of(module)

    def unexported_at(self, path: str) -> list[int]:
        self._ask(("unexported", path), lambda finder: finder.builder.add_unexported(path))
        return super().unexported_at(path)

    def _around_type(self, key: Ref) -> FoundImpls:
        if isinstance(key, int) and (key not in self.positions or key == ROOT):
            return FoundImpls([], [], [], True, False)
        return FoundImpls(*self._ask(("type", key), lambda finder: finder.around_type(key)[:]))

    def impls_for(self, key: Ref) -> list[Impl]:
        return list(map(self.impl, self._around_type(key).numbers + self._members_that_are_off.get(key, [])))

    def add_member_that_is_off(self, number: int, name: str) -> bool:
        if self._around_type(number).is_everywhere:
            return False
        known = self._around_type(number).numbers
        impls = self._ask(("member", number, name), lambda finder: finder.with_member(number, name))
        self._members_that_are_off[number] = [one for one in impls if one not in known]
        return bool(self._members_that_are_off[number])

    def impls_naming(self, key: Ref) -> list[Impl]:
        return list(map(self.impl, self._around_type(key).naming))

    def calls_around(self, number: int) -> list[ProcMacroCall]:
        return list(map(ProcMacroCall._make, self._around_type(number).calls))

    def impls_of_trait(self, key: Ref) -> list[Impl]:
        if isinstance(key, int) and key not in self.positions:
            return []
        found = FoundImpls(*self._ask(("trait", key), lambda finder: finder.of_trait(key)[:]))
        return list(map(self.impl, found.numbers))

    def blanket_impls(self, traits: set[str]) -> list[Impl]:
        names = sorted(traits)
        return list(map(self.impl, self._ask(("blankets", *names), lambda finder: finder.blankets(names))))

    def calls_in(self, module: int) -> list[ProcMacroCall]:
        rows = self._ask(("calls", module), lambda finder: list(map(tuple, finder.calls_in(module))))
        return list(map(ProcMacroCall._make, rows))

    def items_named(self, name: str) -> list[int]:
        self._ask(("declared", name), lambda finder: finder.add_declared(name))
        return super().items_named(name)

    def declared_names(self) -> list[str]:
        """The names that the text of the built part declares."""
        return str(self._ask(("declared",), lambda finder: " ".join(finder.builder.declared_names()))).split()

    def include_reexports(self) -> None:
        self._ask(("reexports",), lambda finder: finder.builder.add_reexports())

    def include_ways_to(self, number: int) -> None:
        if number in self.positions:
            self._ask(("ways", number), lambda finder: finder.builder.add_ways_to(number))

    def files_around_traits(self) -> list[str]:
        return list(self._ask(("traits",), lambda finder: finder.files_around_traits()))

    def omissions(self, number: int, is_aliased: bool) -> list[str]:
        """What the answers about an item have passed over. `is_aliased` if one of its aliases was read."""
        name, notes = self.item(number).name, []
        if left_out := self.answers.get(("scope", number)):
            notes.append(
                f"the names of {left_out:,} modules whose features are off are not listed; "
                "read or search for one by its name"
            )
        for side in ("type", "trait"):
            found = FoundImpls(*self.answers.get((side, number), ([], [], [], True, False)))
            if not found.is_everywhere:
                notes.append("impls in modules whose features are off are not listed")
            if found.has_too_many_aliases and not is_aliased:
                notes.append(
                    f"`{name}` has many aliases, and an impl that is written for one is listed under it"
                )
        return notes


def omissions(index: Index, number: int, is_aliased: bool) -> list[str]:
    return index.omissions(number, is_aliased) if isinstance(index, GrowingIndex) else []
