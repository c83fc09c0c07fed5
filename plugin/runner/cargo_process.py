"""Starts Cargo once, for a command that the guard has passed, and reads its output into a result."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from plugin.operation import Context
from plugin.runner import process
from plugin.runner.capture import Excerpt
from plugin.runner.compiler_messages import BuildMessages, CompilerDiagnostic, cargo_error
from plugin.runner.flags import COMPILING
from plugin.runner.guard import Command, Option
from plugin.runner.libtest import Harness, Tests
from plugin.runner.process import Stopped
from plugin.runner.toolchain import ENVIRONMENT, rust_program
from resolver.filesystem import ancestors

DEFAULT_TIMEOUT = 600.0
_KEPT_BYTES = 500_000
_KEPT_DOCUMENT_BYTES = 32 << 20  # for output that is useless unless whole


class CargoResult(NamedTuple):
    subcommand: str
    command: str
    exit_code: int
    stopped: Stopped | None
    built: bool | None  # whether compiling succeeded; None if it did not begin or end
    errors: int
    warnings: int
    diagnostics: tuple[CompilerDiagnostic, ...]
    tests: Tests | None
    root: str | None  # what relative paths start from, when that is not the working folder
    stdout: str  # without the compiler's messages
    stderr: str
    log: str | None
    seconds: float
    advice: str | None = None
    echoed: bool = False  # both streams were shown on the terminal as they came
    is_stdout_cut: bool = False  # its middle is only in the log
    is_stderr_cut: bool = False

    @property
    def ok(self) -> bool:
        return self.exit_code == 0


def run_once(
    command: Command,
    context: Context,
    timeout: float,
    env: Mapping[str, str] | None = None,
    message_format: str = "json",
) -> CargoResult:
    name = command.subcommand
    compiles = name in (*COMPILING, "rustc") and not command.is_inquiry
    build = BuildMessages(keep_json=command.wants_json)
    harness = Harness() if name in ("test", "bench") else None
    stdout = Excerpt(_KEPT_DOCUMENT_BYTES if name in ("metadata", "tree", "rustc") else _KEPT_BYTES)
    echoes = bool(context.echo) and name in ("run", "test", "bench") and not command.is_inquiry

    def on_stdout(block: bytes) -> bytes:
        rendered, other = build.read(block) if compiles else (b"", block)
        stdout.add(other)
        if echoes:
            process.echoing(context, "stdout")(other)
        if harness:
            harness.read_stdout(other)
        return rendered + other

    def on_stderr(block: bytes) -> bytes:
        if harness:
            harness.read_stderr(block)
        status = block[-200:].strip().rpartition(b"\n")[2]
        if echoes:
            process.echoing(context, "stderr")(block)
        # A run with no work then need not load the progress line.
        elif status and not status.startswith(b"Finished"):
            context.progress(status.decode(errors="replace"))
        return block

    actual = command.without("--color")
    if compiles:
        actual = actual.without("--message-format").with_options(Option("--message-format", message_format))
    elif name == "metadata" and not command.has("--format-version"):
        actual = actual.with_options(Option("--format-version", "1"))
    # An alias can shadow these two, because they are not built in.
    program = rust_program(f"cargo-{name}" if name in ("fmt", "clippy") else "cargo", context.cwd)
    done = process.run(
        [program, *actual.words()],
        context,
        timeout,
        env={**ENVIRONMENT, **(env or {})},
        on_stdout=on_stdout if compiles or name == "fmt" else process.hiding_logins(on_stdout),
        on_stderr=on_stderr,
    )

    diagnostics, errors = build.diagnostics(), build.counts["error"]
    if not (done.ok or errors or build.succeeded) and (error := cargo_error(done.stderr)):
        diagnostics, errors = [error, *diagnostics], 1
    tests = harness.tests(done.ok) if harness else None
    return CargoResult(
        name,
        command.text,
        done.exit_code,
        done.stopped,
        build.succeeded,
        errors,
        build.counts["warning"],
        tuple(diagnostics),
        tests,
        _root(diagnostics, tests, context.cwd),
        stdout.text(),
        done.stderr,
        done.log,
        done.seconds,
        echoed=echoes,
        is_stdout_cut=stdout.bytes_cut() > 0,
        is_stderr_cut=done.is_stderr_cut,
    )


def _root(diagnostics: list[CompilerDiagnostic], tests: Tests | None, cwd: str) -> str | None:
    """Cargo's paths start from the workspace's root, which it does not name."""
    files = [(os.path.dirname(d.manifest_path), d.file) for d in diagnostics if d.manifest_path]
    files += [(cwd, failure.file) for failure in tests.failures] if tests else []
    for start, file in files:
        if file and not os.path.isabs(file):
            folders = ancestors(os.path.realpath(start))
            root = next((up for up in folders if os.path.exists(os.path.join(up, file))), None)
            return None if root == os.path.realpath(cwd) else root
    return None
