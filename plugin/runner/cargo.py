"""Runs a Cargo command that the guard has passed, within the caller's permissions."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from plugin.operation import Context
from plugin.runner import process
from plugin.runner.diagnostics import BuildMessages, Diagnostic, cargo_error
from plugin.runner.flags import COMPILING
from plugin.runner.guard import Command, Option, RefusedError, contains
from plugin.runner.libtest import Harness, Tests
from plugin.runner.output import Excerpt
from plugin.runner.placing import placed
from plugin.runner.process import Stopped
from plugin.runner.toolchain import ENVIRONMENT, rust_program
from resolver.cargo.inputs import ancestors

DEFAULT_TIMEOUT = 600.0
_KEPT_BYTES = 500_000
_KEPT_DOCUMENT_BYTES = 32 << 20  # for output that is useless unless whole
_CACHE_TAG = b"Signature: 8a477f597d28d172789f06886806bc55"


class CargoResult(NamedTuple):
    subcommand: str
    command: str
    exit_code: int
    stopped: Stopped | None
    built: bool | None  # whether compiling succeeded; None if it did not begin or end
    errors: int
    warnings: int
    diagnostics: tuple[Diagnostic, ...]
    tests: Tests | None
    root: str | None  # what relative paths start from, when that is not the working folder
    stdout: str  # without the compiler's messages
    stderr: str
    log: str | None
    seconds: float
    advice: str | None = None
    echoed: bool = False  # both streams were shown on the terminal as they came

    @property
    def ok(self) -> bool:
        return self.exit_code == 0


def run_cargo(
    words: Sequence[str], context: Context, timeout: float = DEFAULT_TIMEOUT, manifest_path: str | None = None
) -> CargoResult:
    """`words` are what would follow `cargo`. Raises `RefusedError` before anything starts."""
    command, folder = placed(words, context.cwd, manifest_path)
    result = _run_guarded(command, context._replace(cwd=folder), timeout)
    root = result.root or folder
    return result._replace(root=None if os.path.realpath(root) == os.path.realpath(context.cwd) else root)


def _run_guarded(command: Command, context: Context, timeout: float) -> CargoResult:
    if command.subcommand == "clean" and not command.is_inquiry and not context.read_only:
        _refuse_foreign_target(command, context, timeout)
    if command.subcommand == "add" and any("@" in spec for spec in command.operands):
        from plugin.runner.upgrades import add

        return add(command, context, timeout)
    result = execute(command, context, timeout)
    if result.errors and not result.stopped:
        from plugin.hints import with_hints

        return with_hints(result, command, context)
    return result


def execute(
    command: Command, context: Context, timeout: float, env: Mapping[str, str] | None = None
) -> CargoResult:
    """For commands from `guard`, and our own fixed ones."""
    if context.read_only:
        command = _without_writing(command)
    result = run_confined(command, context, timeout, env)
    if context.sandbox and not result.stopped:
        from plugin.runner.downloads import download_if_denied

        return download_if_denied(command, result, context, timeout, env)
    return result


def run_confined(
    command: Command, context: Context, timeout: float, env: Mapping[str, str] | None
) -> CargoResult:
    """Within the sandbox, if there is one."""
    if command.subcommand in COMPILING and not command.is_inquiry and not command.wants_json:
        from plugin.runner.warnings import has_warning_policy, run_under_policy

        if has_warning_policy(context.cwd):
            return run_under_policy(command, context, timeout, env)
    return run_once(command, context, timeout, env)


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
        elif status and not status.startswith(b"Finished"):  # a run with no work loads no progress line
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
    )


def _root(diagnostics: list[Diagnostic], tests: Tests | None, cwd: str) -> str | None:
    """Cargo's paths start from the workspace's root, which it does not name."""
    files = [(os.path.dirname(d.manifest_path), d.file) for d in diagnostics if d.manifest_path]
    files += [(cwd, failure.file) for failure in tests.failures] if tests else []
    for start, file in files:
        if file and not os.path.isabs(file):
            folders = ancestors(os.path.realpath(start))
            root = next((up for up in folders if os.path.exists(os.path.join(up, file))), None)
            return None if root == os.path.realpath(cwd) else root
    return None


def _without_writing(command: Command) -> Command:
    if command.is_inquiry:
        return command
    if command.subcommand in ("tree", "metadata"):
        return command.without("--frozen").with_options(Option("--frozen"))
    if command.subcommand == "fmt" and (command.has("--check") or "--check" in command.trailing):
        if any(word.startswith("--config=") and "emit_mode" in word for word in command.trailing):
            raise RefusedError("`emit_mode` is refused: it overrides --check, and this session is read-only.")
        return command
    raise RefusedError(
        f"`cargo {command.subcommand}` is refused: it writes files, and this session is read-only. "
        "Ask the user to allow writing to the workspace; `tree`, `metadata` and `fmt --check` work as it is."
    )


def _refuse_foreign_target(command: Command, context: Context, timeout: float) -> None:
    """Configuration can make any folder the target directory, and `clean` deletes it whole."""
    import json

    inquiry = Command("metadata", (Option("--no-deps"), *command.only("--manifest-path")))
    answer = run_once(inquiry, context, timeout)
    if not answer.ok:
        raise RefusedError(
            f"`cargo clean` is refused: what it would delete is unknown.\n{answer.stderr.strip()}"
        )
    metadata = json.loads(answer.stdout)
    root = metadata["workspace_root"]
    for folder in filter(None, (metadata["target_directory"], metadata.get("build_directory"))):
        if folder == os.path.join(root, "target") or not os.path.exists(folder):
            continue
        if contains(folder, root) or not _made_by_cargo(folder):
            raise RefusedError(
                f"`cargo clean` is refused: it would delete {folder}, which Cargo did not create. "
                "Check build.target-dir in .cargo/config.toml and CARGO_TARGET_DIR."
            )


def _made_by_cargo(folder: str) -> bool:
    try:
        with open(os.path.join(folder, "CACHEDIR.TAG"), "rb") as tag:
            return bool(re.match(_CACHE_TAG + rb"\s+#.* created by cargo", tag.read(200)))
    except OSError:
        return False
