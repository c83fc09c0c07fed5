"""The origins that a proc macro can give to a token."""

from __future__ import annotations

from expander.rules.macros import matched_rule
from expander.rules.marks import Marked, Step
from grammar.source import Origin, Source
from grammar.tokens import Token


def moved(origin: Origin, source: Source, edition: int) -> Origin:
    """The same hygiene, for a token that is located in `source` and read in `edition`."""
    if origin.source is source and origin.edition == edition:
        return origin
    if not isinstance(origin, Marked):
        return Origin(source, edition)
    twin = Marked(origin.parent, origin.step)
    twin.source, twin.edition = source, edition
    return twin


def call_site(step: Step, edition: int) -> Origin:
    """`Span::call_site()`: names mean what they do around the call, in the edition of the macro's crate."""
    at = step.path[0]
    origin = step.arguments.origin if isinstance(step.arguments.origin, Marked) else step.path[-1].origin
    if isinstance(origin, Marked):
        return moved(origin, at.origin.source, edition)
    return Origin(at.origin.source, edition)  # never the file itself, which marks a token as a person's


def mixed_site(step: Step, edition: int) -> Origin:
    """`Span::mixed_site()`: locals and labels are the step's own, as in `macro_rules!`."""
    return Marked(Origin(step.path[0].origin.source, edition), step)


def hygiene_of(token: Token, step: Step) -> Origin:
    """The transcriber marks only names, but a proc macro can make a name with the span of any token."""
    origin = token.origin
    outer = step.parent if not isinstance(origin, Marked) else None
    while outer is not None:
        if outer.rule >= 0:
            body = matched_rule(outer).body
            if body.origin is origin and body.pos < token.pos < body.close:
                return Marked(origin, outer)
        outer = outer.parent
    return origin
