"""The compiler's messages as records: read from Cargo's JSON, or from stderr when there is none."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from resolver.logins import masked

_KEPT_PER_LEVEL = 2000
_SUMMARY = r"aborting due to|\d+ warnings? emitted"
_PACKAGE_ID = rb'"package_id":"[^"]*"'


class MacroCallSite(NamedTuple):
    """The macro call that produced a span."""

    macro: str
    call: "DiagnosticSpan"
    definition: "DiagnosticSpan | None"


class DiagnosticSpan(NamedTuple):
    """Lines and columns count from 1, columns in characters. Bytes count in the file as it is saved."""

    file: str  # relative to the workspace's root for its members, absolute otherwise
    line: int
    column: int
    end_line: int
    end_column: int
    byte_start: int
    byte_end: int
    is_primary: bool
    label: str | None
    text: tuple[str, ...]  # the whole source lines
    replacement: str | None  # empty means delete
    applicability: str | None
    expansion: MacroCallSite | None

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    def outwards(self) -> Iterator["DiagnosticSpan"]:
        """This span, then each macro call that led to it."""
        span = self
        yield span
        while span.expansion:
            span = span.expansion.call
            yield span


class Note(NamedTuple):
    """A note or a help under a diagnostic. A suggestion is one whose spans have replacements."""

    level: str
    message: str
    spans: tuple[DiagnosticSpan, ...]


class Hint(NamedTuple):
    """What `plugin.hints` adds to an error."""

    kind: Literal[
        "nearest",
        "import",
        "feature",
        "signature",
        "implementors",
        "macro",
        "changelog",
        "earlier",
        "example",
    ]
    text: str


class CompilerDiagnostic(NamedTuple):
    level: str
    code: str | None
    message: str
    # The nearest place in the package's own code: for an error inside another crate's macro, the call.
    file: str | None = None
    line: int | None = None
    column: int | None = None
    spans: tuple[DiagnosticSpan, ...] = ()
    children: tuple[Note, ...] = ()
    package_id: str | None = None
    manifest_path: str | None = None
    rendered: str = ""
    hints: tuple[Hint, ...] = ()

    @property
    def primary(self) -> DiagnosticSpan | None:
        return next((span for span in self.spans if span.is_primary), None)


class BuildMessages:
    """Reads the stdout of `--message-format=json`."""

    def __init__(self, keep_json: bool = False) -> None:
        self.succeeded: bool | None = None  # None until Cargo says that the build is over
        self.counts = {"error": 0, "warning": 0}
        self._keep_json = keep_json
        self._seen: set[int] = set()
        self._diagnostics: list[CompilerDiagnostic] = []

    def read(self, block: bytes) -> tuple[bytes, bytes]:
        """Takes whole lines. Gives the compiler's own text, and what is not Cargo's: the program's output."""
        if self.succeeded is not None:
            return b"", block
        rendered, other = [], []
        for line in block.splitlines(keepends=True):
            if self.succeeded is not None or not line.startswith(b'{"reason":"'):
                other.append(line)
                continue
            line = re.sub(_PACKAGE_ID, lambda field: masked(field[0]), line, count=1)
            if self._keep_json:
                other.append(line)
            if line.startswith(b'{"reason":"build-finished"'):
                self.succeeded = b'"success":true' in line
            elif line.startswith(b'{"reason":"compiler-message"'):
                try:
                    rendered.append(self._add(json.loads(line)).encode(errors="replace"))
                except (ValueError, LookupError, TypeError, RecursionError):
                    other.append(line)  # cut short by a timeout, or printed by a proc macro
        return b"".join(rendered), b"".join(other)

    def diagnostics(self) -> list[CompilerDiagnostic]:
        """Errors first, then by place, so that the order does not depend on which target finished first."""
        return sorted(self._diagnostics, key=_order)

    def _add(self, event: dict[str, Any]) -> str:
        message = event["message"]
        level = message["level"].partition(":")[0]  # "error: internal compiler error"
        if level not in self.counts or (not message["spans"] and re.match(_SUMMARY, message["message"])):
            return ""
        found = CompilerDiagnostic(
            level,
            message["code"] and message["code"]["code"],
            message["message"],
            spans=tuple(map(_span, message["spans"])),
            children=tuple(
                Note(child["level"], child["message"], tuple(map(_span, child["spans"])))
                for child in message["children"]
            ),
            package_id=event["package_id"],
            manifest_path=event["manifest_path"],
            rendered=message["rendered"] or "",
        )
        if found.primary:
            own = own_span(found.primary, found)
            found = found._replace(file=own.file, line=own.line, column=own.column)
        if (identity := hash(_order(found))) in self._seen:
            return ""
        self._seen.add(identity)
        self.counts[level] += 1
        if self.counts[level] <= _KEPT_PER_LEVEL:
            self._diagnostics.append(found)
        return found.rendered


def own_span(span: DiagnosticSpan, diagnostic: CompilerDiagnostic) -> DiagnosticSpan:
    """The first span on the way out of macros that is in the user's code, or else the outermost."""
    package = os.path.join(os.path.dirname(diagnostic.manifest_path or ""), "")
    for candidate in span.outwards():
        file = candidate.file
        # `/rustc/…` is the standard library's on Windows too, and `<…>` is no file.
        if file.startswith(package) if os.path.isabs(file) else not file.startswith(("/", "<")):
            break
    return candidate


def cargo_error(stderr: str) -> CompilerDiagnostic | None:
    """Cargo's own first error, such as a broken manifest or a failed build script."""
    found = re.search(r"(?m)^error(?:\[\w+\])?: (.*)(?:\n\s*--> (.+?)(?::(\d+):(\d+))?$)?", stderr)
    if not found:
        return None
    message, file, line, column = found.groups()
    return CompilerDiagnostic(
        "error",
        None,
        message,
        file,
        int(line) if line else None,
        int(column) if column else None,
        rendered=stderr[found.start() :],
    )


def _order(diagnostic: CompilerDiagnostic) -> tuple[Any, ...]:
    """The sort key, which also finds duplicates. Each target repeats a diagnostic, and a macro may too."""
    calls = own_span(diagnostic.primary, diagnostic).outwards() if diagnostic.primary else ()
    labels = {(own_span(span, diagnostic).place, span.label or "") for span in diagnostic.spans}
    return (
        diagnostic.level != "error",
        diagnostic.file or "",
        diagnostic.line or 0,
        diagnostic.column or 0,
        diagnostic.code or "",
        diagnostic.message,
        tuple((call.file, call.line, call.column) for call in calls),
        tuple(sorted(labels)),
        "" if labels else diagnostic.package_id,
    )


def _span(data: dict[str, Any], depth: int = 0) -> DiagnosticSpan:
    expansion = data["expansion"]
    # A recursive macro nests as deep as its recursion: the first steps and the user's call say it all.
    while expansion and depth >= 16 and expansion["span"]["expansion"]:
        expansion = expansion["span"]["expansion"]
    return DiagnosticSpan(
        data["file_name"],
        data["line_start"],
        data["column_start"],
        data["line_end"],
        data["column_end"],
        data["byte_start"],
        data["byte_end"],
        data["is_primary"],
        data["label"],
        tuple(line["text"] for line in data["text"]),
        data["suggested_replacement"],
        data["suggestion_applicability"],
        expansion
        and MacroCallSite(
            expansion["macro_decl_name"],
            _span(expansion["span"], depth + 1),
            expansion["def_site_span"] and _span(expansion["def_site_span"], depth + 1),
        ),
    )
