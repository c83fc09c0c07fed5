"""Judge many small cases with a few runs of rustc: each is a module of one program."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from corpus.processes import difference, write
from corpus.programs.program import JudgedFailure, Program
from corpus.run_expander import ExpanderRun
from corpus.rust_text import MacrosInText, errors_by_line, lines_of
from grammar.errors import CbhError
from grammar.lexer import lex
from grammar.tokens import Group

_MAIN = """
fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    let cases: &[fn()] = &[CASES];
    for case in cases {
        if let Err(panic) = std::panic::catch_unwind(case) {
            let message = panic.downcast_ref::<String>().map(|text| &text[..]);
            println!("panic: {:?}", message.or(panic.downcast_ref::<&str>().cloned()));
        }
        print!("\\x1e");
    }
}
"""


class Case(NamedTuple):
    name: str
    items: str  # a module's body, with a `pub fn run()` that prints
    may_stay: bool = False  # its calls may stay as written, if they are reported


class Outcomes(NamedTuple):
    """Every case, by its index, is in one of the two."""

    printed: dict[int, str]
    rejected: dict[int, str]


class Batch:
    def __init__(self, program: Program, cases: Sequence[Case], prelude: str = "") -> None:
        self.program, self.cases, self.prelude = program, cases, prelude
        self.stayed: set[int] = set()  # the cases that rustc accepts and that had a call reported

    def original(self) -> Outcomes:
        return self._outcomes(self._text(range(len(self.cases))), {})

    def failures(self, original: Outcomes, must_fail_too: bool = False) -> list[JudgedFailure]:
        """The cases whose expansion differs. Those that rustc rejects are left out, or must be reported."""
        chosen = [*original.printed, *(original.rejected if must_fail_too else ())]
        problems = self._problems(sorted(chosen), original)
        return [JudgedFailure(self.cases[index].name, problem) for index, problem in sorted(problems.items())]

    def _problems(self, chosen: list[int], original: Outcomes) -> dict[int, str]:
        text = self._text(chosen)
        write(self.program.folder / self.program.root, text)
        write(self.program.folder / "original.rs", text)
        try:
            return self._compare(chosen, text, self.program.expand(), original)
        except CbhError as error:
            # No error names the case that breaks the whole batch, so it is found by bisection.
            if len(chosen) <= 1:
                if not chosen:
                    raise
                return {chosen[0]: str(error)}
            middle = len(chosen) // 2
            found = self._problems(chosen[:middle], original) or self._problems(chosen[middle:], original)
            if not found:
                raise
            return found

    def _compare(
        self, chosen: list[int], text: str, expanded: ExpanderRun, original: Outcomes
    ) -> dict[int, str]:
        owner = self._owners(text)
        failed = {owner.get(call["line"]) for call in expanded.failed_calls()}
        said: dict[int | None, str] = {}
        for diagnostic, message in zip(expanded.diagnostics, expanded.messages(), strict=True):
            said.setdefault(owner.get(diagnostic["line"]), message)
        output = MacrosInText(expanded.text, self.program.edition).emptied()
        bodies = self._bodies(output)

        problems = {}
        for index in chosen:
            if index in original.rejected:
                if index not in failed:
                    problems[index] = f"is expanded, though rustc says:\n{original.rejected[index]}"
            elif index in failed:
                problems[index] = f"is not expanded: {said.get(index, 'no diagnostic at the call')}"
            elif index not in bodies:
                raise CbhError("a module is missing from the output")
            elif left := MacrosInText(
                _spelling(output, bodies[index]), self.program.edition
            ).calls_outside_std():
                problems[index] = f"still calls {', '.join(sorted(left))}"
        outcomes = self._outcomes(output, original.rejected | problems)
        for index in original.printed.keys() & chosen - problems.keys():
            became = f"\nIt became:\n{_spelling(output, bodies[index])}"
            if index in outcomes.rejected:
                problems[index] = f"does not compile expanded:\n{outcomes.rejected[index].rstrip()}{became}"
            elif outcomes.printed[index] != original.printed[index]:
                problems[index] = difference(original.printed[index], outcomes.printed[index]) + became
        self.stayed = {index for index in chosen if index in failed and index not in original.rejected}
        return {i: problem for i, problem in problems.items() if not (self.cases[i].may_stay and i in failed)}

    def _text(self, chosen: Sequence[int]) -> str:
        modules = "".join(f"mod case_{index} {{\n{self.cases[index].items}\n}}\n" for index in chosen)
        main = _MAIN.replace("CASES", ", ".join(f"case_{index}::run" for index in chosen))
        return f"{self.prelude}\n{modules}{main}"

    def _bodies(self, text: str) -> dict[int, Group]:
        tokens = lex(text, edition=self.program.edition)
        return {
            int(name.text.removeprefix("case_")): body
            for name, body in pairwise(tokens)
            if re.fullmatch(r"case_\d+", name.text) and isinstance(body, Group)
        }

    def _owners(self, text: str) -> dict[int, int]:
        """The case that each line belongs to."""
        return {line: index for index, body in self._bodies(text).items() for line in lines_of(text, body)}

    def _outcomes(self, text: str, left_out: dict[int, str]) -> Outcomes:
        """Blank the cases that rustc objects to until the rest compile, and run those."""
        bodies, owner, rejected = self._bodies(text), self._owners(text), dict(left_out)
        while True:
            pieces, position = [], 0
            for body in (body for index, body in bodies.items() if index in rejected):
                lines = "\n" * text.count("\n", body.pos, body.end)
                pieces += [text[position : body.pos], f"{{ pub fn run() {{}} {lines}}}"]
                position = body.end
            write(self.program.folder / self.program.root, "".join(pieces) + text[position:])
            compiled = self.program.compile("--error-format=json")
            if compiled.ok:
                *outputs, _ = self.program.output().split("\x1e")
                if len(outputs) != len(bodies):
                    raise CbhError(f"the program ends after {len(outputs)} of {len(bodies)} cases")
                printed = zip(bodies, outputs, strict=True)
                return Outcomes(
                    {index: output for index, output in printed if index not in rejected}, rejected
                )
            errors = errors_by_line(compiled.stderr, self.program.root)
            found = {owner[line]: error for line, error in reversed(errors.items()) if line in owner}
            if not found.keys() - rejected.keys():
                raise CbhError(
                    f"rustc fails outside any case:\n{''.join(errors.values()) or compiled.stderr}"
                )
            rejected |= found


def _spelling(text: str, group: Group) -> str:
    return text[group.pos : group.end]
