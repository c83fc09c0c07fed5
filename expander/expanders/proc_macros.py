"""A proc macro as an expander. Something outside this package builds and runs it."""

from __future__ import annotations

import os
from binascii import crc32

from expander.crates import Crate
from expander.expanders.flat_trees import Decoder, Encoder
from expander.expanders.quoted_tokens import check_quoted_tokens
from expander.expanders.runner import Invocation, ProcMacroKind, ProcMacroRunner, Run, RunFailed
from expander.failures import CompileError, Failure
from expander.rules.budget import Budget, too_large
from expander.rules.definition import HomeCrate
from expander.rules.expander import Expander
from expander.rules.marks import Step, written_call
from grammar.limits import LIMITS
from grammar.literals import only_string
from grammar.tokens import Group, Token


class ProcMacro(Expander):
    """For one call. `attribute` holds the arguments of an attribute macro."""

    def __init__(
        self,
        name: str,
        token: Token,
        unit: HomeCrate,
        kind: ProcMacroKind,
        runner: ProcMacroRunner,
        caller: Crate,
        runs: list[Run],
    ) -> None:
        super().__init__(name, token, unit)
        self.kind = kind
        self.runner = runner
        self.caller = caller
        self.runs = runs
        self.attribute: list[Token] | None = None
        self.makes_items = False
        self.checks_strings = True  # the index turns this off, since it reads only declarations
        self.decoder: Decoder | None = None

    def title(self) -> str:
        return self.kind.title(self.name)

    def apply(self, step: Step, budget: Budget, keep: bool) -> list[Token]:
        name = step.path[-1]
        encoder = Encoder(step, self.unit.crate.edition)
        body = encoder.tree(step.arguments.tokens)
        attribute = None if self.attribute is None else encoder.tree(self.attribute)
        run = Run(step, None)
        self.runs.append(run)
        serial = _serial(step, len(self.runs))
        invocation = Invocation(
            self.unit.crate, self.name, self.caller, body, attribute, encoder.spans, self.makes_items, serial
        )
        try:
            reply = self.runner.run(invocation)
        except RunFailed as error:
            raise Failure(error.status, f"`{self.title()}` {error.problem}", name, error.help) from error
        run.receipt = reply.receipt
        count = len(reply.tree["token_tree"])
        if count > LIMITS.tokens:
            raise too_large(name)
        budget.tokens += 4 * count  # room for walking it, since what bounds a proc macro is its own limits
        uses_syn = any(crate.package == "syn" for crate in self.unit.crate.dependencies.values())
        decoder = self.decoder = Decoder(encoder, reply.tree, reply.spans, uses_syn)
        output = decoder.tokens(False)
        if keep:
            step.output = output
        _raise_compile_error(output)
        check_quoted_tokens(
            decoder.new_strings if self.checks_strings else [],
            step,
            self.attribute or [],
            uses_syn and self.kind is not ProcMacroKind.FUNCTION_LIKE,
        )
        return output

    def second_reading(self) -> list[Token] | None:
        decoder, self.decoder = self.decoder, None
        return decoder.tokens(True) if decoder is not None and decoder.has_opened_fragments else None


def _serial(step: Step, count: int) -> int:
    """Also unlike that of a call in reused text, which was counted in an earlier version of some file."""
    at = written_call(step.path, step.arguments)
    source = at.origin.source
    return crc32(f"{os.path.basename(source.path)} {len(source.text)} {at.pos} {count}".encode())


def _raise_compile_error(output: list[Token]) -> None:
    """One that a `cfg` guards, or that is deeper in the output, is left for the walk to judge."""
    start = 0  # of the item or statement
    for index, token in enumerate(output):
        if token.text == "compile_error" and index + 2 < len(output) and output[start].text != "#":
            arguments = output[index + 2]
            message = only_string(arguments.tokens[:1]) if isinstance(arguments, Group) else None
            if message is not None:
                raise CompileError(message, token)
        if token.text == ";" or token.text == "{":
            start = index + 1
