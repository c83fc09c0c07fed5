"""A Cargo result as text: the verdict, then errors, failed tests, output and warnings, within a budget."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from grammar.wording import counted
from plugin.operation import MODEL_BUDGET, Printed
from plugin.runner.capture import plain, streams_text, where_is_the_rest, without_middle
from plugin.runner.cargo_process import CargoResult
from plugin.runner.compiler_messages import CompilerDiagnostic, DiagnosticSpan, Note, own_span
from plugin.runner.flags import COMPILING
from plugin.runner.libtest import FailedTest
from plugin.runner.process import ending

_DETAILS_LIMIT = 2400
_EDITS_SHOWN = 8
_PROGRESS = r"Compiling|Checking|Documenting|Downloading|Downloaded|Blocking|Finished|Fresh|Doc-tests"
_RESOLVING = r"|Updating|Locking|Adding|Running"
_HARNESS_LINES = (
    r"(?m)^failures:\n(?s:.*?)(?=^test result: )|^(?:running \d+ tests?|test result: .*"
    r"|all doctests ran in .*|test .* \.\.\. (?:ok|FAILED|ignored.*|)|test .* has been running for .*"
    r"|[.iF]+(?: \d+/\d+)?|.* --- FAILED)$\n?"
)
_LIBRARY_FOLDER = r"^/rustc/\w+/library/|^.*[/\\]registry[/\\]src[/\\][^/\\]+[/\\]"  # `--json` keeps them
_RESTATING = r"required by (a|this) bound in"  # labels that only repeat their note
_NOT_FOUND = (  # as the headline says
    r"(?:(?:method|(?:(?:function|variant) or )?associated item) )?not found in `"
    r"|(?:no|could not find) `\w+` in (?:`[\w:]+`|the root)$"
)
_EXPECTED = r"^\S+(?: `.*`)?: expected .*, found "
_PARAMETERS = r"(?m)^(  [\w ]*fn [\w:#]+)[(<].*?(?=  // |$)"  # of each of several guesses
_BESIDE_AN_IMPORT = r"items from traits can only be used|there is an? [\w ]+ `\w+` with a similar name"
_BOILERPLATE = (
    r"`#\[\w+\(.*\)\]` (?:\(part of .*\) )?(?:on by default|implied by)|`-\w [\w:-]+` implied by"
    r"|for further information visit|to override `-[DW]|the lint level is defined here|see <http"
    r"|consider using `--verbose`|the full name for the type has been written"
    r'|(?:\s*\w+="[^"]*")*\s*"[^"]+" "[-/]|some arguments are omitted'  # the linker's command line
)
_LIBRARY_FRAMES = (
    r"(?m)^ +\d+: .*\n +at /rustc/.*\n|^ +\d+: (?:core|std|__rustc)::.*\n(?! +at )"
    r"|^ *note: Some details are omitted, run with `RUST_BACKTRACE=full`.*\n?"
)
_BUILD_SCRIPT_CHATTER = (
    r"(?m)^  cargo::?(?:rerun-if-|rustc-check-cfg|warning=).*\n|^  [\w.-]+ = (?:None|Some\(.*\))\n"
    r"|^note: To improve backtraces for build dependencies.*\n"
)
_CONTEXT = 80  # characters of what two compared values share


class _Entry(NamedTuple):
    headline: str
    details: str
    briefs: tuple[str, ...] = ("", "", "")  # ever more of the details: what is wrong, terse fixes, fixes


def text(result: CargoResult, with_stdout: bool = True) -> str:
    lines = [_verdict(result), *([result.advice] if result.advice else [])]
    if result.tests and not result.tests.is_complete:
        lines.append(
            "A test program ended early, so not all of its tests are counted. "
            "With `-- --test-threads=1`, the test that it was in is named."
        )
    if result.root:
        lines.append(f"Paths start from {result.root}")
    stdout = _stdout(result) if with_stdout and not result.echoed else ""
    stderr = "" if result.echoed else _stderr(result)
    errors = [d for d in result.diagnostics if d.level == "error"]
    warnings = result.diagnostics[len(errors) :]
    failures = result.tests.failures if result.tests else ()

    def room() -> int:
        return MODEL_BUDGET - sum(len(line) + 1 for line in lines)

    for_streams = min(1500, len(stdout) + len(stderr))
    lines += _fit(_diagnostics(errors), result.errors, "error", room() - for_streams)
    if result.tests:
        lines += _fit([*map(_failure, failures)], result.tests.failed, "failed test", room() - for_streams)
    streams = streams_text(stdout, stderr, max(1000, room() - (1000 if warnings else 0)))
    for_warnings = room() - sum(map(len, streams))
    warned = _fit(_diagnostics(warnings), result.warnings, "warning", for_warnings)
    return where_is_the_rest(plain("\n".join([*lines, *streams, *warned])), result.log)


def printed(result: CargoResult) -> Printed:
    """Where stdout is the point of the command it stands alone, so that it can be piped."""
    if result.echoed:
        return Printed("", text(result))
    if result.subcommand in ("run", "tree", "metadata") or _was_given(result, "--message-format=json"):
        rest = text(result, with_stdout=False)
        if result.is_stdout_cut and result.log and result.log not in rest:
            rest += f"\nFull output: {result.log}"
        return Printed(result.stdout, rest)
    return Printed(text(result) + "\n")


def _was_given(result: CargoResult, flag: str) -> bool:
    """Whether the flag was given to Cargo, and not to the program after `--`."""
    return bool(re.search(rf" (?:{flag})\b", result.command.partition(" -- ")[0]))


def _verdict(result: CargoResult) -> str:
    counts = []
    if result.errors or (result.built is not None and not result.tests):
        counts.append(counted(result.errors, "error"))
    if result.tests:
        tests = result.tests
        counts.append(f"{tests.passed} passed, {tests.failed} failed, {tests.ignored} ignored")
        if tests.filtered and not (tests.passed or tests.failed or tests.ignored):
            counts[-1] = f"no test ran, as the filter matches none of {tests.filtered}"
    if result.warnings:
        counts.append(counted(result.warnings, "warning"))
    if result.built and not result.ok and not result.tests:
        counts[0] = "it compiled"
    verdict = f"cargo {result.subcommand} {ending(result.exit_code, result.stopped)}"
    return f"{verdict}: {', '.join(counts)}" if counts else verdict


def _fit(entries: Sequence[_Entry], total: int, noun: str, room: int) -> list[str]:
    """Headlines come first, then each degree of detail for all; but the first entry is always explained."""
    for_headlines = room - min(room // 3, sum(len(entry.details) for entry in entries))
    shown = []
    for entry in entries:
        for_headlines -= len(entry.headline) + 1
        if for_headlines < 0:
            break
        shown.append(entry)
        room -= len(entry.headline) + 1
    bodies = [""] * len(shown)
    for texts in zip(*((*entry.briefs, entry.details) for entry in shown), strict=True):
        for number, body in enumerate(texts):
            if (cost := len(body) + bool(body) - len(bodies[number]) - bool(bodies[number])) > room:
                break
            bodies[number], room = body, room - cost
    lines = [
        line for entry, body in zip(shown, bodies, strict=True) for line in (entry.headline, body) if line
    ]
    cuts = ["details"] if bodies != [entry.details for entry in shown] else []
    if total > len(shown):
        cuts.append(counted(total - len(shown), f"more {noun}" if shown else noun))
    return [*lines, f"[... {' and '.join(cuts)} cut ...]"] if cuts else lines


def _entry(heading: Sequence[str | None], message: str, details: Sequence[str]) -> _Entry:
    first, _, rest = message.partition("\n")
    body = "\n".join(f"  {line}".rstrip() for detail in (rest, *details) for line in detail.splitlines())
    return _Entry(
        " ".join(filter(None, (*heading, without_middle(first, 400)))), without_middle(body, _DETAILS_LIMIT)
    )


def _place(record: CompilerDiagnostic | FailedTest) -> str:
    return ":".join(str(part) for part in (record.file, record.line, record.column) if part)


def _failure(test: FailedTest) -> _Entry:
    details = [f"printed: {without_middle(test.output, 600)}"] if test.output else []
    return _entry(
        (f"failed [{test.name}]", _place(test)), without_middle(_focused(test.message), 1500), details
    )


def _focused(message: str) -> str:
    """Of the long values in a failed `assert_eq!`, the part where they begin to differ."""
    found = re.search(r"(?m)^  left: (.*)\n right: (.*)", message)
    if not found or len(found[0]) < 800:
        return message
    shared = sum(takewhile(bool, map(str.__eq__, found[1], found[2])))
    start = max(0, shared - _CONTEXT)
    left, right = (
        (f"[... {start:,} equal characters cut ...] " if start else "")
        + side[start : start + 4 * _CONTEXT]
        + (" [... cut ...]" if len(side) > start + 4 * _CONTEXT else "")
        for side in found.groups()
    )
    return message.replace(found[0], f"  left: {left}\n right: {right}")


def _diagnostics(diagnostics: Sequence[CompilerDiagnostic]) -> list[_Entry]:
    """One mistake often makes several errors, so a long note or a hint is given once."""
    entries: list[_Entry] = []
    said: set[str] = set()
    for diagnostic in diagnostics[:200]:
        heading = (diagnostic.level, diagnostic.code and f"[{diagnostic.code}]", _place(diagnostic))
        notes = _telling(diagnostic)
        remarks = ["\n".join(_note(note, diagnostic)) for note in notes]
        hints = ["hint: " + hint.text.replace("\n", "\n  ") for hint in diagnostic.hints]
        new = [remark for remark in (*remarks, *hints) if remark not in said]
        if len(new) < len(remarks) + len(hints):
            new.append("(more as above)")
        said.update(hints, (remark for remark in remarks if "\n" in remark or len(remark) > 80))
        labels = [*_labels(diagnostic)]
        details = [*dict.fromkeys((*labels, *new))]
        edits = {remark for note, remark in zip(notes, remarks, strict=True) if _has_edit(note)}
        fixes = [detail for detail in details if detail in hints or detail in edits]
        # "mismatched types" says nothing without its label.
        wrong = [label for label in labels if re.search(_EXPECTED, label)][:1]
        terse = [re.sub(_PARAMETERS, r"\1", fix) if fix.count("\n") > 1 else fix for fix in fixes]
        entry = _entry(heading, diagnostic.message, details)
        briefs = (_entry(heading, "", [*wrong, *more]).details for more in ((), terse, fixes))
        entries.append(entry._replace(briefs=tuple(brief if entries else entry.details for brief in briefs)))
    return entries


def _telling(diagnostic: CompilerDiagnostic) -> list[Note]:
    """Where the name is right and only its trait is not imported, a similar name would mislead."""
    notes = [note for note in diagnostic.children if not re.match(_BOILERPLATE, note.message)]
    if any("implemented but not in scope" in note.message for note in notes):
        return [note for note in notes if not re.match(_BESIDE_AN_IMPORT, note.message)]
    return notes


def _has_edit(note: Note) -> bool:
    return any(span.replacement is not None for span in note.spans)


def _labels(diagnostic: CompilerDiagnostic) -> Iterator[str]:
    if not (primary := diagnostic.primary):
        return
    own = own_span(primary, diagnostic)
    if own.text:
        yield f"{own.line} | {_source_line(own)}"
    for span in sorted(diagnostic.spans, key=lambda span: not span.is_primary):
        is_own = (span.file, span.line) == (own.file, own.line)
        if span.label and not (span.is_primary and is_own and re.match(_NOT_FOUND, span.label)):
            yield f"{_quote(span, diagnostic)}: {without_middle(span.label, 400)}"
    calls = [span.expansion for span in primary.outwards() if span.expansion]
    calls = [call for call in calls if not call.macro.startswith("desugaring")]
    if calls:
        macro, call, _ = calls[-1]
        source = "" if (call.file, call.line) == (own.file, own.line) else f": {_source_line(call)}"
        yield f"in {macro}, called at {call.place}{source}"


def _note(note: Note, diagnostic: CompilerDiagnostic) -> Iterator[str]:
    message = "\n  ".join(
        without_middle(line, 400) for line in without_middle(note.message.strip(), 1500).splitlines()
    )
    edits: dict[tuple[str, int, int], list[DiagnosticSpan]] = {}  # several for one place are alternatives
    for span in note.spans:
        if span.replacement is not None:
            edits.setdefault((span.file, span.byte_start, span.byte_end), []).append(span)
    if edits:
        described = [_edit(choices, diagnostic) for choices in edits.values()]
        yield f"{note.level}: {message}: {_some(described, '; ')}"
        return
    primary = next((span for span in note.spans if span.is_primary), None)
    yield f"{note.level}: {message}"
    if primary:
        yield f"  {_where(primary, diagnostic)} | {_source_line(primary)}".removesuffix(" | ")
    for span in note.spans:
        if span.label and not re.match(_RESTATING, span.label):
            yield f"  {_quote(span, diagnostic)}: {without_middle(span.label, 400)}"


def _edit(choices: list[DiagnosticSpan], diagnostic: CompilerDiagnostic) -> str:
    span = choices[0]
    new = _some(
        [f"`{without_middle((choice.replacement or '').strip() or ' ', 500)}`" for choice in choices], " or "
    )
    if span.byte_start == span.byte_end:
        return f"insert {new} at {_where(span, diagnostic)}"
    if not any(choice.replacement for choice in choices):
        return f"delete {_quote(span, diagnostic)}"
    return f"replace {_quote(span, diagnostic)} with {new}"


def _some(parts: list[str], separator: str) -> str:
    more = [f"[... {len(parts) - _EDITS_SHOWN} more cut ...]"] if len(parts) > _EDITS_SHOWN else []
    return separator.join([*parts[:_EDITS_SHOWN], *more])


def _where(span: DiagnosticSpan, diagnostic: CompilerDiagnostic) -> str:
    if span.file == diagnostic.file:
        return f"{span.line}:{span.column}"
    return re.sub(_LIBRARY_FOLDER, "", span.place)


def _quote(span: DiagnosticSpan, diagnostic: CompilerDiagnostic) -> str:
    """A span's place and its code. For a long span, only the start of the code and the place of its end."""
    where = _where(span, diagnostic)
    if not span.text:
        return where
    code = span.text[0][span.column - 1 : span.end_column - 1 if span.line == span.end_line else None].strip()
    if span.line != span.end_line or len(code) > 60:
        return f"{where}-{span.end_line}:{span.end_column} `{code[:60]}…`"
    return f"{where} `{code}`" if code else where


def _source_line(span: DiagnosticSpan) -> str:
    line = span.text[0] if span.text else ""
    start = max(0, span.column - 80) if len(line) > 200 else 0
    return (
        ("…" if start else "") + line[start : start + 200].strip() + ("…" if len(line) > start + 200 else "")
    )


def _stdout(result: CargoResult) -> str:
    """Stdout, without the lines that the verdict and the failed tests repeat."""
    if not result.tests:
        return result.stdout
    return re.sub(r"\n{2,}", "\n", re.sub(_HARNESS_LINES, "", plain(result.stdout)))


def _stderr(result: CargoResult) -> str:
    """Stderr, without Cargo's progress lines and the text of the diagnostics."""
    if _was_given(result, "-v|--verbose"):
        return plain(result.stderr)
    stderr, program = re.sub(_LIBRARY_FRAMES, "", plain(result.stderr)), ""
    if result.subcommand == "run" and result.built:
        running = re.search(r"(?m)^ +Running `.*\n", stderr)
        if not running:
            return stderr
        stderr, program = stderr[: running.start()], stderr[running.end() :]
    if result.stopped and result.built is None:  # the last lines say what it was waiting for
        return "\n".join(stderr.splitlines()[-10:])
    verbs = _PROGRESS + (_RESOLVING if result.subcommand in COMPILING else "")
    stderr = re.sub(rf"(?m)^(?=.{{12}} \S) +(?:{verbs}) .*\n?", "", stderr)
    if any(diagnostic.package_id for diagnostic in result.diagnostics):
        stderr = re.sub(
            r"(?m)^(?:error: could not (?:compile|document) .*|warning: build failed, .*)\n?", "", stderr
        )
        stderr = re.sub(r"(?m)^warning: `.*` \(.*\) generated \d+ warning.*\n?", "", stderr)
    if result.errors and not (error := result.diagnostics[0]).file:
        stderr = re.sub(rf"(?m)^error: {re.escape(error.message)}$\n*", "", stderr, count=1)
    if "failed to run custom build command" in result.stderr:
        stderr = re.sub(_BUILD_SCRIPT_CHATTER, "", stderr).replace("  --- stdout\n\n", "")
    if result.subcommand == "add":
        stderr = re.sub(r"(?m)^ +Adding \S+ v\S+\n", "", stderr)  # each package that came with it
        stderr = re.sub(r"(?m)^ +Features.*:\n((?: +[+-] \S+\n)+)", _features, stderr)
    return re.sub(r"(?m)^ +Updating .* index\n", "", stderr) + program


def _features(listed: re.Match[str]) -> str:
    """Joins the features that Cargo prints one a line."""
    lines = ""
    for sign, state in (("+", "on"), ("-", "off")):
        if names := re.findall(rf"(?m)^ +\{sign} (\S+)", listed[1]):
            lines += f"{'':13}features {state}: {', '.join(names)}\n"
    return lines
