"""Reads the text that Rust's test harness prints, as it streams by."""

import re
from typing import NamedTuple

from plugin.runner.capture import Excerpt, uncoloured

_FAILURES_KEPT = 500
_PRINTED_BYTES = 1500
_MESSAGE_BYTES = 16_000  # room for both sides of a large `assert_eq!`
_MARKERS = (b"---- ", b"thread '", b"test result: ", b"failures:", b"successes:")
_EVENT = (
    rb"(?m)^(?:---- (?P<section>.+) stdout ----"
    rb"|(?P<listing>failures|successes):"
    rb"|test result: \w+\. (?P<passed>\d+) passed; (?P<failed>\d+) failed; (?P<ignored>\d+) ignored;"
    rb" \d+ measured; (?P<filtered>\d+) filtered out.*"
    rb"|thread '(?P<thread>.*?)' (?:\(\d+\) )?"
    rb"(?:panicked at (?P<place>.+:\d+:\d+):|(?P<crash>has overflowed.*))"
    rb")\r?$\n?"
)
_PROGRESS = (
    rb"(?m)^(?:(?P<start>running \d+ tests?)|(?P<end>test result: .*|failures:|successes:)"
    rb"|test (?P<name>.+?)(?: - should panic)? (?:\.\.\. ?(?P<outcome>.*?)|has been running for .*)"
    rb"|(?P<alone>ok|FAILED)|(?P<marks>[.i]+)(?: \d+/\d+)?|(?P<terse>.+) --- FAILED)\r?$"
)
_RUSTDOCS_OWN = (
    r"(?m)^(?:Test executable failed \(exit (?:status|code): 101\)\.|std(?:out|err):|error: aborting due .*"
    r"|(?:For more information about|Some errors have detailed) .*|Couldn't compile the test\.)$\n*"
)
_AFTER_MESSAGE = r"(?m)^(?:stack backtrace:|note: run with `RUST_BACKTRACE|error: (?:doc)?test failed)"


class FailedTest(NamedTuple):
    name: str
    file: str | None
    line: int | None
    column: int | None
    message: str
    output: str  # what it printed before it panicked


class Tests(NamedTuple):
    passed: int
    failed: int
    ignored: int
    failures: tuple[FailedTest, ...]
    filtered: int = 0
    is_complete: bool = True  # whether every test program came to its summary


class _FailureText(NamedTuple):
    """The text after a failed test's heading, or after a panic."""

    place: str | None
    text: Excerpt
    is_crash: bool = False
    is_loose: bool = False  # on a stream that all tests share

    def message(self) -> str:
        if self.is_crash:
            return "overflowed its stack, which ended the remaining tests"
        text = self.text.text().replace("\r\n", "\n")
        message = re.split(_AFTER_MESSAGE, text)[0].strip("\n")
        if self.is_loose:
            return message.partition("\nError: ")[0]  # what another test returned
        # `should_panic` says what it expected after the backtrace.
        if (expected := text.find("note: panic did not contain")) > len(message):
            return message + "\n" + text[expected:].strip("\n")
        return message


class _Stream:
    def __init__(self) -> None:
        self.section: list[_FailureText] | None = None
        self.text: Excerpt | None = None


class _Suite:
    """A test program's progress, which is all that it leaves when it crashes or is stopped."""

    def __init__(self) -> None:
        self.passed = self.ignored = 0
        self.failed: list[str] = []
        self.running: list[str] = []  # known only with one thread, or after a minute

    def note(self, line: re.Match[bytes]) -> None:
        name = (line["name"] or line["terse"] or b"").decode(errors="replace") or "".join(self.running[-1:])
        outcome = line["outcome"] or line["alone"] or (b"FAILED" if line["terse"] else b"")
        if marks := line["marks"]:
            self.passed += marks.count(b".")
            self.ignored += marks.count(b"i")
        elif name:
            self.running = [other for other in self.running if other != name]
            if outcome == b"ok" or outcome.startswith(b"bench:"):
                self.passed += 1
            elif outcome.startswith(b"ignored"):
                self.ignored += 1
            elif len(self.failed) + len(self.running) < _FAILURES_KEPT:
                (self.failed if outcome == b"FAILED" else self.running).append(name)


class Harness:
    """A test's panic is in its section of stdout, or on stderr under `--nocapture` and when it aborts."""

    def __init__(self) -> None:
        self._totals: list[int] = []
        self._failures: list[tuple[str, list[_FailureText]]] = []
        self._loose_panics: dict[str, _FailureText] = {}
        self._listing = b""
        self._listed_from = 0
        self._stdout, self._stderr = _Stream(), _Stream()
        self._names: Excerpt | None = None
        self._unfinished: list[_Suite] = []
        self._suite: _Suite | None = None

    def read_stdout(self, block: bytes) -> None:
        block = uncoloured(block)
        for line in re.finditer(_PROGRESS, block):
            if line["start"] and len(self._unfinished) < _FAILURES_KEPT:
                self._suite = _Suite()
                self._unfinished.append(self._suite)
            elif line["end"] and self._suite:
                self._unfinished.pop()
                self._suite = None
            elif self._suite:
                self._suite.note(line)
        self._read(block, self._stdout)

    def read_stderr(self, block: bytes) -> None:
        self._read(uncoloured(block), self._stderr)

    def tests(self, ok: bool) -> Tests | None:
        """None when no test reported anything."""
        unfinished = [] if ok else self._unfinished
        lost = {name: "" for name, panic in self._loose_panics.items() if panic.is_crash and not ok}
        for suite in unfinished:
            lost |= dict.fromkeys(suite.failed, "its message was lost with the program: run this test alone")
            lost |= dict.fromkeys(suite.running, "was still running when the program ended")
        if not (self._totals or lost or unfinished):
            return None
        passed, failed, ignored, filtered = (sum(self._totals[column::4]) for column in range(4))
        failures = [self._failure(name, passages) for name, passages in self._failures]
        for name, fate in lost.items():
            failure = self._failure(name, [])
            failures.append(failure._replace(message=failure.message or fate))
        failures.sort(key=lambda failure: (failure.name, failure.file or ""))
        return Tests(
            passed + sum(suite.passed for suite in unfinished),
            failed + len(lost),
            ignored + sum(suite.ignored for suite in unfinished),
            tuple(failures),
            filtered,
            not unfinished,
        )

    def _read(self, block: bytes, stream: _Stream) -> None:
        position = 0
        for event in re.finditer(_EVENT, block) if any(marker in block for marker in _MARKERS) else ():
            if stream.text:
                stream.text.add(block[position : event.start()])
            position = event.end()
            if event["thread"] is not None:
                self._panic(event, stream)
            elif stream is self._stdout:
                self._heading(event, stream)
        if stream.text:
            stream.text.add(block[position:])

    def _panic(self, event: re.Match[bytes], stream: _Stream) -> None:
        place = event["place"].decode(errors="replace") if event["place"] else None
        panic = _FailureText(place, Excerpt(_MESSAGE_BYTES), bool(event["crash"]), stream.section is None)
        stream.text = panic.text
        if stream.section is not None:
            stream.section[2:] = [panic]  # only the first and the latest panic are kept
        elif len(self._loose_panics) < _FAILURES_KEPT:
            self._loose_panics.setdefault(event["thread"].decode(errors="replace"), panic)

    def _heading(self, event: re.Match[bytes], stream: _Stream) -> None:
        stream.section = stream.text = None
        if event["listing"]:
            self._listing = event["listing"]
            stream.text = self._names = Excerpt(200 * _FAILURES_KEPT)
        elif event["section"]:
            stream.text = Excerpt(_PRINTED_BYTES)
            stream.section = [_FailureText(None, stream.text)]
            if self._listing == b"failures":
                self._add(event["section"].decode(errors="replace"), stream.section)
        else:
            self._totals += map(int, event.group("passed", "failed", "ignored", "filtered"))
            described = {name for name, _ in self._failures[self._listed_from :]}
            for line in (
                self._names.text().splitlines() if self._names and self._listing == b"failures" else ()
            ):
                if line.startswith("    ") and line.strip() not in described:
                    self._add(line.strip(), [])
            self._listing, self._listed_from = b"", len(self._failures)

    def _add(self, name: str, passages: list[_FailureText]) -> None:
        if len(self._failures) < _FAILURES_KEPT:
            self._failures.append((name, passages))

    def _failure(self, name: str, passages: list[_FailureText]) -> FailedTest:
        """`passages` are what the test printed, then its first panic and its last."""
        if len(passages) < 2 and name in self._loose_panics:
            passages = [*passages[:1], self._loose_panics[name]]
        panics = [passage for passage in passages if passage.place]
        told = panics or passages[-1:]
        message = "\nthen ".join(
            (f"at {passage.place}: " if index else "") + passage.message()
            for index, passage in enumerate(told)
        )
        output = passages[0].message() if len(passages) > len(told) else ""
        # A doc test panics in a generated file, but its name says where it is.
        if in_docs := re.fullmatch(r"(.+?) - .*\(line (\d+)\)().*", name):
            message, output = (re.sub(_RUSTDOCS_OWN, "", text).strip("\n") for text in (message, output))
        found = in_docs or (
            re.fullmatch(r"(.+):(\d+):(\d+)", panics[0].place or "")
            if panics
            else re.search(r"did not panic as expected at (.+):(\d+):(\d+)", message)
        )
        if not found:
            return FailedTest(name, None, None, None, message, output)
        return FailedTest(name, found[1], int(found[2]), int(found[3]) if found[3] else None, message, output)
