"""For an error inside a `macro_rules!` call: the part of the expansion that failed, or why no rule fits."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from expander.failures import Status
from expander.rules.marks import Marked, Step
from expander.std_names import STD_PRELUDE_MACROS
from grammar.edits import Edits
from grammar.kinds import Kind
from grammar.tokens import Token
from grammar.tree import Delimited, Node
from grammar.wording import clipped
from plugin.hints.error_case import ErrorCase
from plugin.operation import Context
from plugin.runner.compiler_messages import DiagnosticSpan, Hint
from resolver.api.words import one_line

if TYPE_CHECKING:
    from expander.expansion import Expansion
    from grammar.printer.formatting import Printer

_WIDEST = 140
_MOST_PIECES = 3
_MOST_RULES = 3
_NO_MATCH = r"no rules expected|unexpected end of macro invocation|cannot find macro"
# The kinds of node that read well alone. An excerpt grows to the nearest one around the fault.
_WHOLE = frozenset(
    {
        Kind.LET,
        Kind.EXPRESSION_STATEMENT,
        Kind.ARM,
        Kind.FIELD,
        Kind.STATIC,
        Kind.CONST,
        Kind.USE,
        Kind.TYPE_ALIAS,
    }
)
_CONTAINERS = frozenset(
    {Kind.BLOCK, Kind.ITEMS, Kind.MEMBERS, Kind.SEQUENCE, Kind.ARMS, Kind.FIELDS, Kind.VARIANTS}
)

Trail = tuple[Node, ...]  # from a call's expansion down to a token's own node


def hints(case: ErrorCase) -> Iterator[Hint]:
    chain = list(case.primary.outwards())
    calls = [span.expansion.macro for span in chain if span.expansion]
    is_in_rules = any(name.endswith("!") for name in calls) and any(map(_is_readable, chain[:-1]))
    if re.match(_NO_MATCH, case.error.message):
        yield from _mismatch(case, chain[-1])
    elif is_in_rules or (not calls and case.site(case.primary).macros().difference(STD_PRELUDE_MACROS)):
        yield from _excerpts(case, chain)


def _is_readable(span: DiagnosticSpan) -> bool:
    return bool(span.text) and not span.file.startswith("/rustc/")


@contextmanager
def _expansion(case: ErrorCase, call: DiagnosticSpan) -> "Iterator[Expansion]":
    from plugin.expanding.driver import Driver
    from plugin.expanding.request import Request

    build = case.build
    for tests in (False, True):
        request = Request(
            file=case.path_of(call),
            line=call.line,
            no_origin=True,
            tests=tests,
            features=build.features,
            all_features=build.all_features,
            no_default_features=build.no_default_features,
            target=build.target,
            offline=True,
        )
        driver = Driver(request, Context(case.package, read_only=build.read_only))
        expansion = driver.expand()
        here = [r for r in expansion.journal.records if driver.options.selection.covers(r.call)]
        is_active = any(record.status != Status.INACTIVE for record in here) and not driver.remarks
        if is_active or tests:
            yield expansion
        driver.close()
        if is_active:
            return


def _mismatch(case: ErrorCase, call: DiagnosticSpan) -> Iterator[Hint]:
    from expander.diagnose.diagnostics import diagnostics_of
    from plugin.expanding.manifest_advice import CargoPackages

    with _expansion(case, call) as expansion:
        found = diagnostics_of(expansion.journal, os.path.join(case.job.root, ""), CargoPackages())
    for failure in [
        each
        for each in found
        if each.level == "error" and (each.line, each.column) <= (call.line, call.column)
    ][-1:]:
        if failure.cause and not case.suggested:
            yield Hint("macro", f"{failure.notes[0]}: {failure.help}")
        forms = [rule.matcher for rule in failure.rules if not rule.matcher[1:].lstrip().startswith("@")]
        if forms and not failure.cause:
            listed = [clipped(form, _WIDEST) for form in forms[:_MOST_RULES]]
            yield Hint("macro", "\n".join(["the closest rules take:", *listed]))


def _excerpts(case: ErrorCase, chain: list[DiagnosticSpan]) -> Iterator[Hint]:
    with _expansion(case, chain[-1]) as expansion:
        records = [record for record in expansion.journal.printed() if record.parent is None]
        leaves = [
            leaf
            for record in records
            if record.call in expansion.edits.table
            for leaf in _leaves(record.call, (), False, expansion.edits)
        ]
        for start, span in enumerate(chain[:-1] or chain):
            if trails := _blamed(case, leaves, span, chain[start + 1 :]):
                pieces = [*dict.fromkeys(_excerpt(trail, expansion.printer) for trail in trails)]
                written = " ".join(" ".join(chain[-1].text).split())
                pieces = [piece for piece in pieces if piece not in written]
                if len(pieces) == 1:
                    yield Hint("macro", f"the expansion fails at `{pieces[0]}`")
                elif pieces:
                    listed = [*pieces[:_MOST_PIECES], "…"] if len(pieces) > _MOST_PIECES else pieces
                    yield Hint("macro", "\n".join(["the expansion fails at one of:", *listed]))
                return


def _leaves(node: Node, above: Trail, is_expanded: bool, edits: Edits) -> Iterator[tuple[Token, Trail]]:
    """The tokens that expansions put in place of `node`."""
    node = edits.current(node)
    while (replacement := edits.replacement(node)) is not None:
        node, is_expanded = replacement, is_expanded or node.kind is Kind.MACRO_CALL
    trail = (*above[-24:], node) if is_expanded else ()
    if is_expanded and isinstance(node, Delimited):
        yield node.group, trail
    for part in node.parts:
        if isinstance(part, Node):
            yield from _leaves(part, trail, is_expanded, edits)
        elif is_expanded:
            yield part, trail


def _is_within(token: Token, span: DiagnosticSpan, case: ErrorCase) -> bool:
    source = token.origin.source
    if not source.path or os.path.basename(source.path) != os.path.basename(span.file):
        return False
    is_there = (span.line, span.column) <= token.place()[1:] < (span.end_line, span.end_column)
    return is_there and os.path.realpath(source.path) == os.path.realpath(case.path_of(span))


def _blamed(
    case: ErrorCase, leaves: list[tuple[Token, Trail]], span: DiagnosticSpan, calls: list[DiagnosticSpan]
) -> list[Trail]:
    """A rule may be used many times. This gives the uses that best match rustc's chain of calls."""
    uses: dict[tuple[int, object], list[Trail]] = {}
    seen: dict[tuple[object, int], int] = {}
    for token, trail in leaves:
        if _is_within(token, span, case):
            step = _step_of(token, trail)
            # A repetition writes the same token again, in the same step.
            turn = seen[step, token.pos] = seen.get((step, token.pos), -1) + 1
            uses.setdefault((_fit(case, step, calls), (step, turn)), []).append(trail)
    best = max((fit for fit, _ in uses), default=0)
    return [_common(trails) for (fit, _), trails in uses.items() if fit == best]


def _step_of(token: Token, trail: Trail) -> Step | None:
    """Punctuation and literals carry no mark, so they belong to the step of the names beside them."""
    if isinstance(token.origin, Marked):
        return token.origin.step
    for node in reversed(trail):
        for part in [node.group] if isinstance(node, Delimited) else node.parts:
            if isinstance(part, Token) and isinstance(part.origin, Marked):
                return part.origin.step
    return None


def _fit(case: ErrorCase, step: Step | None, calls: list[DiagnosticSpan]) -> int:
    fit = 0
    for call in calls:
        if step is None:
            break
        fit += _is_within(step.arguments, call, case)
        origin = step.arguments.origin
        step = origin.step if isinstance(origin, Marked) else None
    return fit + (step is None)


def _common(trails: list[Trail]) -> Trail:
    shared = set(trails[0]).intersection(*trails[1:])
    return tuple(node for node in trails[0] if node in shared) or trails[0]


def _excerpt(trail: Trail, printer: "Printer") -> str:
    """The largest piece around the fault that fits a line, up to its statement."""
    text = ""
    for node in reversed(trail):
        wider = one_line(printer.one_line(node))
        if text and (len(wider) > _WIDEST or node.kind in _CONTAINERS):
            break
        text = wider
        if node.kind in _WHOLE:
            break
    return clipped(text, _WIDEST)
