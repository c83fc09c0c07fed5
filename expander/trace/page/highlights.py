"""What the page points out among a step's words: renamed names, the token to blame, and nested calls.

A token that has been passed on carries its mark in every step. A rule's own words are stored once for all
its steps, so each has a *site*, and a step says what its sites mean.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from expander.emit.scopes import name_index
from expander.expand.journal import Journal, Renamed
from expander.rules.marks import Marked, Step, identity
from expander.rules.repetitions import MadeGroup
from expander.trace.steps import Branch
from grammar import syntax
from grammar.format_strings import capture_spans
from grammar.kinds import Kind
from grammar.source import Origin
from grammar.tokens import LITERAL, Group, Token, leaves, name_of
from grammar.tree import Body, MacroCall, Node

_Key = tuple[str, int, object, object]


def _key(token: Token, origin: Origin) -> _Key:
    """The same for the copies that capturing makes of a token."""
    return token.text, token.pos, origin.source, identity(origin)


class Marks:
    """`table` has `{blame}`, or `{parts}` with a text or `[text, the number of its rename]` for each."""

    def __init__(self, journal: Journal, branches: list[Branch]) -> None:
        self.edits = journal.edits
        self.renames = journal.renamed
        self.table: list[dict[str, object]] = []
        self.numbers: dict[tuple[str, tuple[int, ...]], int] = {}
        self.by_token: dict[_Key, int] = {}
        self.by_step: dict[Step, dict[int, int]] = {}
        self.sites: dict[_Key, int] = {}
        self.by_node: dict[Node, list[int]] = {}
        self.steps_of_rename: list[set[int]] = [set() for _ in self.renames]
        # The first step that each call's arguments were given to. A call that is copied has several.
        self.calls = {branch.record.call.arguments: branch.number - 1 for branch in reversed(branches)}
        found: dict[_Key, tuple[Token, dict[str, int]]] = {}
        for number, renamed in enumerate(self.renames):
            for node in renamed.nodes:
                self.by_node.setdefault(node, []).append(number)
                token = node.token(name_index(node))
                found.setdefault(_key(token, token.origin), (token, {}))[1].setdefault(renamed.old, number)
        for token, numbers in found.values():
            self.add(token, self.renaming(token, list(numbers.values())))

    def add(self, token: Token, mark: int) -> None:
        origin = token.origin
        self.by_token[_key(token, origin)] = mark
        if isinstance(origin, Marked):
            self.by_step.setdefault(origin.step, {})[self.site(token, origin.parent)] = mark

    def blame(self, token: Token, text: str) -> None:
        self.table.append({"blame": text})
        self.add(token, len(self.table) - 1)

    def renaming(self, token: Token, numbers: list[int]) -> int:
        key = token.text, tuple(sorted(numbers))
        if key not in self.numbers:
            self.numbers[key] = len(self.table)
            self.table.append({"parts": _parts(token, {number: self.renames[number] for number in numbers})})
        return self.numbers[key]

    def of(self, token: Token) -> int | None:
        return self.by_token.get(_key(token, token.origin)) if self.by_token else None

    def site(self, token: Token, origin: Origin) -> int:
        return self.sites.setdefault(_key(token, origin), len(self.sites))

    def links(self, step: Step) -> dict[int, list[int | None]]:
        """For the site of a call in the rule, the step that each of its rounds became."""
        found: dict[int, list[int | None]] = {}
        waiting = step.output[::-1]
        while waiting:
            group = waiting.pop()
            origin = group.origin
            if isinstance(group, MadeGroup) and isinstance(origin, Marked) and origin.step is step:
                found.setdefault(self.site(group, origin.parent), []).append(self.calls.get(group))
                waiting += reversed(group.found or group.pieces)
        return {site: steps for site, steps in found.items() if any(steps)}

    def exceptions(self, branch: Branch) -> dict[int, dict[int, int | None]]:
        """A rule may use one token as a variable and as a field. Where the nth word with some mark is not
        renamed so in this result, this has the mark that it takes instead."""
        outcome = branch.record.outcome
        if not self.renames or outcome is None or outcome.result is None:
            return {}
        uses = list(self.uses(outcome.result, branch.number - 1))
        found: dict[int, dict[int, int | None]] = {}
        if any(not isinstance(token, Group) and self.of(token) != mark for token, mark in uses):
            counts: Counter[int] = Counter()
            for tree, mark in uses:
                for token in leaves([tree]):
                    usual = self.of(token)
                    if usual is not None:
                        if token is tree and mark != usual:
                            found.setdefault(usual, {})[counts[usual]] = mark
                        counts[usual] += 1
        return found

    def uses(self, result: Node, step: int) -> Iterator[tuple[Token, int | None]]:
        """In order: each marked word with the mark that it has just there, and each unparsed group."""
        waiting: list[tuple[Node | Token, Node]] = [(result, result)]
        while waiting:
            part, holder = waiting.pop()
            if isinstance(part, Node):
                node = self.edits.current(part)
                waiting += [(each, node) for each in reversed(_contents(node))]
            elif isinstance(part, Group):
                yield part, None
            elif (usual := self.of(part)) is not None:
                numbers = self.by_node.get(holder, [])
                for number in numbers:
                    self.steps_of_rename[number].add(step)
                is_blamed = "blame" in self.table[usual]
                yield part, usual if is_blamed else self.renaming(part, numbers) if numbers else None


def _contents(node: Node) -> list[Node | Token]:
    if isinstance(node, Body) and not node.is_open:
        return [node.group]
    if not isinstance(node, MacroCall):
        return list(node.parts)
    path, arguments = syntax.macro_path(node), syntax.macro_input(node)
    if node.name().text == "stringify":
        return [path, *leaves([node.arguments])]
    return [
        path,
        arguments if isinstance(arguments, Node) and arguments.kind is not Kind.TOKENS else node.arguments,
    ]


def _parts(token: Token, renames: dict[int, Renamed]) -> list[object]:
    text, numbers = token.text, {renamed.old: number for number, renamed in renames.items()}
    if token.kind != LITERAL:
        return [[text, numbers[name_of(token)]] if name_of(token) in numbers else text]
    parts: list[object] = []
    done = 0
    for start, stop in capture_spans(text):
        if text[start:stop] in numbers:
            parts += [text[done:start], [text[start:stop], numbers[text[start:stop]]]]
            done = stop
    return [*parts, text[done:]]
