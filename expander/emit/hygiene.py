"""Keeps locals and labels apart once their marks are gone.

Each step of an expansion marks the names that the macro's body wrote. Here `¹` is the mark of the one step:

    macro_rules! twice { ($e:expr) => {{ let n = 2; n * $e }} }

    let n = 5; twice!(n + 1)      expands to      let n = 5; { let n¹ = 2; n¹ * (n + 1) }

`scopes` resolves every use twice. By its marks, as rustc does, the `n` of `n + 1` is the caller's. By its
spelling, as rustc will when it reads our text, it is `n¹`. That difference is a `Clash`. A `RenamePlan`
settles each clash by renaming one of the two variables, the macro's where it can:

    let n = 5; { let n_1 = 2; n_1 * (n + 1) }

Where both ways agree, as for `twice!(7)`, nothing is renamed. A call fails instead in two cases. The use may
mean nothing by its marks, so that our text would compile where the original does not. Or both variables may
be in the input of a call that stays, and nobody knows what that call makes of a name.
"""

from __future__ import annotations

from collections.abc import Iterator

from expander.emit.scopes import Clash, Local, Scopes, name_index
from expander.expand.journal import Journal, Renamed
from expander.expand.unseen_names import Maker
from expander.failures import Failure, Level, Status
from expander.nameres.modules import unit_of
from expander.rules.marks import Marked
from grammar.edits import Edits
from grammar.format_strings import with_capture_renamed
from grammar.kinds import Kind
from grammar.tokens import LIFETIME, LITERAL, Token, made
from grammar.tree import Node


class Entanglement(Failure):
    """`at` uses a name, and `namesake` binds another of that spelling."""

    def __init__(self, status: Status, message: str, name: str, at: Token, namesake: Token) -> None:
        super().__init__(status, message, at)
        self.name = name
        self.namesake = namesake


class RenamePlan:
    """What an item needs, worked out before anything in it is changed."""

    def __init__(self, scopes: Scopes, is_compiled: bool) -> None:
        self.scopes = scopes
        self.edits = scopes.edits
        self.renamed: list[Local] = []
        self.failures: list[Entanglement] = []
        self.doubts: list[tuple[str, Token]] = []
        self.is_compiled = is_compiled
        self.numbers: dict[str, int] = {}
        for clash in scopes.clashes:
            if not self.is_mistake(clash):
                self.separate(clash)

    def is_mistake(self, clash: Clash) -> bool:
        """Whether rustc rejects the use, which only its spelling would resolve."""
        scopes, seen, name = self.scopes, clash.seen, clash.seen.name
        is_certain = self.is_compiled and clash.is_certain and not seen.is_in_input
        if clash.meant is not None or seen.token is None or not is_certain or scopes.is_constant(seen):
            return False
        is_label = seen.token.kind == LIFETIME
        if not is_label and name != "self":
            if scopes.surroundings.has_value(name):
                return False
            scopes.findings.is_delicate = True
            maker = scopes.surroundings.unseen_maker(name)
            if maker is not None:
                if maker.maker is not Maker.UNREAD:
                    doubt = f"hygiene keeps this `{name}` from the variable on line {seen.token.place().line}"
                    self.doubts.append(
                        (f"{doubt}, so it only compiles if `{maker.name}` makes one", clash.at)
                    )
                return False
        message = (
            f"cannot find {'the label ' if is_label else ''}`{name}` here: hygiene hides the one in scope"
        )
        self.failures.append(Entanglement(Status.INVALID, message, name, clash.at, seen.token))
        return True

    def separate(self, clash: Clash) -> None:
        for seen in _hiding(clash):
            pair = [local for local in (seen, clash.meant) if local is not None and local.token is not None]
            if any(local.new_name or self.scopes.is_constant(local) for local in pair) or not pair:
                continue
            free = [local for local in pair if not local.is_pinned and local.name != "self"]
            if free:
                local = min(free, key=Local.is_users)
                local.new_name = self.fresh_name(local.name)
                self.renamed.append(local)
            elif self.is_compiled and clash.is_active:
                name, namesake = seen.name, pair[0].token
                assert namesake is not None
                message = f"two different `{name}` would become one, and neither can be renamed"
                self.failures.append(Entanglement(Status.UNNAMEABLE, message, name, clash.at, namesake))
                return

    def fresh_name(self, name: str) -> str:
        findings = self.scopes.findings
        while True:
            self.numbers[name] = self.numbers.get(name, 0) + 1
            fresh = f"{name.rstrip('_') or 'v'}_{self.numbers[name]}"
            if not findings.is_spelled(fresh) and not self.scopes.surroundings.kinds_of(fresh):
                findings.spellings.add(fresh)
                return fresh

    def carry_out(self, journal: Journal) -> None:
        for local in self.renamed:
            assert local.token is not None
            renamed = Renamed(
                local.token, local.name, local.new_name, [node for node, _ in local.occurrences]
            )
            self.scopes.findings.renamed.append(renamed)
            journal.renamed.append(renamed)
            for node, shorthand in local.occurrences:
                _rename(node, shorthand, local, self.edits)
        for message, at in self.doubts:
            journal.remark(Level.NOTE, message, at)


def culprits(failure: Entanglement) -> list[Marked]:
    """The marks whose call has to stay, for the two names to be apart as they were. The best comes first."""
    marks = [token.origin for token in (failure.at, failure.namesake) if isinstance(token.origin, Marked)]
    # A macro of a function can see the variables above its definition, once those have lost their marks.
    definitions = unit_of(marks[0].step.macro.unit).macros if len(marks) > 1 else []
    is_local = any(each.macro is marks[0].step.macro and each.sees_locals() for each in definitions)
    return marks[::-1] if is_local else marks


def _hiding(clash: Clash) -> Iterator[Local]:
    """Each namesake in front of what a use means. Those renamed meanwhile are passed over."""
    meant = clash.meant
    seen: Local | None = clash.seen
    while seen is not None and (meant is None or (seen.order > meant.order and not meant.new_name)):
        yield seen
        seen = seen.next_hidden()


def _respelled(token: Token, local: Local) -> Token:
    is_string = token.kind == LITERAL
    return token.respelled(
        with_capture_renamed(token, local.name, local.new_name) if is_string else local.new_name
    )


def _rename(node: Node, shorthand: Node | None, local: Local, edits: Edits) -> None:
    current = edits.resolved(node)
    index = name_index(current)
    token = current.token(index)
    parts = list(current.parts)
    parts[index] = _respelled(token, local)
    renamed = Node(node.kind, parts)
    if shorthand is None:
        edits.replace(current, renamed)
    else:
        edits.replace(shorthand, Node(Kind.NAMED_FIELD, [token, made(":"), renamed]))
