"""Reads the text that Rust's test harness prints, as it streams by."""

import re
from typing import NamedTuple

from plugin.runner.output import Excerpt

_FAILURES_KEPT = 500
_MESSAGE_BYTES = 1500
_MARKERS = (b"---- ", b"thread '", b"test result: ", b"failures:", b"successes:")
_EVENT = (
    rb"(?m)^(?:---- (?P<section>.+) stdout ----"
    rb"|(?P<listing>failures|successes):"
    rb"|test result: \w+\. (?P<passed>\d+) passed; (?P<failed>\d+) failed; (?P<ignored>\d+) ignored;.*"
    rb"|thread '(?P<thread>.*?)' (?:\(\d+\) )?"
    rb"(?:panicked at (?P<place>.+:\d+:\d+):|(?P<crash>has overflowed.*))"
    rb")\r?$\n?"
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


class _Passage(NamedTuple):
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
        self.section: list[_Passage] | None = None
        self.text: Excerpt | None = None


class Harness:
    """A test's panic is in its section of stdout, or on stderr under `--nocapture` and when it aborts."""

    def __init__(self) -> None:
        self._totals: list[int] = []
        self._failures: list[tuple[str, list[_Passage]]] = []
        self._loose_panics: dict[str, _Passage] = {}
        self._listing = b""
        self._listed_from = 0
        self._stdout, self._stderr = _Stream(), _Stream()
        self._names: Excerpt | None = None

    def read_stdout(self, block: bytes) -> None:
        self._read(block, self._stdout)

    def read_stderr(self, block: bytes) -> None:
        self._read(block, self._stderr)

    def tests(self, ok: bool) -> Tests | None:
        """None when no test reported anything."""
        crashes: list[tuple[str, list[_Passage]]] = [
            (name, []) for name, panic in self._loose_panics.items() if panic.is_crash and not ok
        ]
        if not self._totals and not crashes:
            return None
        passed, failed, ignored = (sum(self._totals[column::3]) for column in range(3))
        failures = [self._failure(name, passages) for name, passages in (*self._failures, *crashes)]
        failures.sort(key=lambda failure: (failure.name, failure.file or ""))
        return Tests(passed, failed + len(crashes), ignored, tuple(failures))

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
        panic = _Passage(place, Excerpt(_MESSAGE_BYTES), bool(event["crash"]), stream.section is None)
        stream.text = panic.text
        if stream.section is not None:
            stream.section[2:] = [panic]  # the first panic stays, and the latest follows it
        elif len(self._loose_panics) < _FAILURES_KEPT:
            self._loose_panics.setdefault(event["thread"].decode(errors="replace"), panic)

    def _heading(self, event: re.Match[bytes], stream: _Stream) -> None:
        stream.section = stream.text = None
        if event["listing"]:
            self._listing = event["listing"]
            stream.text = self._names = Excerpt(200 * _FAILURES_KEPT)
        elif event["section"]:
            stream.text = Excerpt(_MESSAGE_BYTES)
            stream.section = [_Passage(None, stream.text)]
            if self._listing == b"failures":
                self._add(event["section"].decode(errors="replace"), stream.section)
        else:
            self._totals += map(int, event.group("passed", "failed", "ignored"))
            described = {name for name, _ in self._failures[self._listed_from :]}
            for line in (
                self._names.text().splitlines() if self._names and self._listing == b"failures" else ()
            ):
                if line.startswith("    ") and line.strip() not in described:
                    self._add(line.strip(), [])
            self._listing, self._listed_from = b"", len(self._failures)

    def _add(self, name: str, passages: list[_Passage]) -> None:
        if len(self._failures) < _FAILURES_KEPT:
            self._failures.append((name, passages))

    def _failure(self, name: str, passages: list[_Passage]) -> FailedTest:
        """`passages` are what the test printed, then its first panic and its last."""
        if len(passages) < 2 and name in self._loose_panics:
            passages = [*passages[:1], self._loose_panics[name]]
        panics = [passage for passage in passages if passage.place]
        told = panics or passages[-1:]
        message = "\nthen ".join(
            f"at {passage.place}: " * bool(index) + passage.message() for index, passage in enumerate(told)
        )
        output = passages[0].message() if len(passages) > len(told) else ""
        # A doc test panics in a generated file, but its name says where it is.
        found = re.fullmatch(r"(.+?) - .*\(line (\d+)\)().*", name) or (
            re.fullmatch(r"(.+):(\d+):(\d+)", panics[0].place or "")
            if panics
            else re.search(r"did not panic as expected at (.+):(\d+):(\d+)", message)
        )
        if not found:
            return FailedTest(name, None, None, None, message, output)
        return FailedTest(name, found[1], int(found[2]), int(found[3]) if found[3] else None, message, output)
