"""`cbh`: the operations on the command line."""

import os
import signal
import sys
from collections.abc import Callable, Sequence
from typing import Any

from grammar.errors import InputError
from plugin import VERSION, operations
from plugin.cli.command_line import HelpWanted, parse
from plugin.cli.output import as_json, json_lines, line, write
from plugin.operation import Context, Operation, Printed, explain
from plugin.request_schema import description

INTERRUPTED = 130  # as a shell reports SIGINT
PIPE_CLOSED = 141  # and SIGPIPE

_OVERVIEW = """\
usage: cbh COMMAND [OPTIONS] [ARG...]

Rust macro expansion, API look-up and a guarded cargo runner, from the local Cargo cache.

commands:
{commands}

`cbh COMMAND --help` explains a command, and `--json` prints its result as JSON.
`cbh --version` prints the version.
Exit status: 0 done; 1 the code or the look-up failed; 2 a wrong call, a refused command or unreadable input.
"""


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    return guarded(lambda: _dispatch(words))


def guarded(command: Callable[[], int]) -> int:
    """The exit status of `command`. However it ends, the user sees no traceback."""
    # Unwinding, as for Ctrl-C, ends the processes that the command started.
    endings = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    endings = [ending for ending in endings if signal.getsignal(ending) is signal.SIG_DFL]  # nohup holds
    try:
        for ending in endings:
            signal.signal(ending, lambda number, frame: sys.exit(128 + number))
    except ValueError:  # not the main thread, which alone handles signals
        endings = []
    try:
        try:
            return command()
        except HelpWanted as wanted:
            write(sys.stdout, str(wanted))
            return 0
        except BrokenPipeError:
            raise
        except Exception as error:
            write(sys.stderr, f"error: {line(explain(error))}")
            return getattr(error, "exit_status", 1)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python complains as it flushes on exit
        return PIPE_CLOSED
    finally:
        for ending in endings:
            signal.signal(ending, signal.SIG_DFL)


def run(program: str, operation: Operation[Any, Any], words: Sequence[str]) -> int:
    """Runs one operation on its command line and prints the result."""
    request, wants_json = parse(program, operation.request, words)
    if getattr(request, "watch", False):
        from plugin.cli.watch import watch

        watch(request, lambda: _run_and_print(operation, request, wants_json))
    return 0 if _run_and_print(operation, request, wants_json).ok else 1


def _run_and_print(operation: Operation[Any, Any], request: object, wants_json: bool) -> Any:
    try:
        result = _run_with_progress(operation, request, wants_json)
    except Exception as error:
        if wants_json:
            write(sys.stdout, json_lines([{"ok": False, "error": explain(error)}]))
        raise
    if wants_json:
        printed = Printed(as_json(operation, result))
    else:
        printed = operation.printed(result) if operation.printed else Printed(line(operation.text(result)))
    write(sys.stdout, printed.stdout, printed.is_rust)
    write(sys.stderr, line(printed.stderr))
    return result


def _run_with_progress(operation: Operation[Any, Any], request: object, wants_json: bool) -> Any:
    context = Context(os.getcwd(), is_command_line=True, is_plain_text=not wants_json)
    if not (sys.stderr and sys.stderr.isatty()):
        return operation.run(request, context)
    from plugin.cli.terminal import ProgressLine

    progress = ProgressLine()

    def echo(printed: Printed) -> None:
        progress.close()
        write(sys.stdout, printed.stdout)
        write(sys.stderr, printed.stderr)

    is_watched = not wants_json and sys.stdout and sys.stdout.isatty()
    try:
        return operation.run(request, context._replace(progress=progress, echo=echo if is_watched else None))
    finally:
        progress.close()


def _dispatch(words: list[str]) -> int:
    match words:
        case [command, *rest] if command in operations.COMMANDS:
            return run(f"cbh {command}", operations.load(command), rest)
        case ["mcp", *rest]:
            from plugin.mcp import serve

            return serve(rest)
        case ["help", command] if command != "help":
            return _dispatch([command, "--help"])
        case ["-h" | "--help" | "help", *_]:
            raise HelpWanted(_overview())
        case ["-V" | "--version"]:
            write(sys.stdout, f"cbh {VERSION}\n")
            return 0
        case []:
            write(sys.stderr, _overview())
            return InputError.exit_status
    commands = ", ".join([*operations.COMMANDS, "mcp"])
    raise InputError(f"`{words[0]}` is not a command. The commands are {commands}; see `cbh --help`.")


def _overview() -> str:
    from plugin import mcp

    summaries = {name: description(operations.load(name).request) for name in operations.COMMANDS}
    summaries["mcp"] = description(mcp.Request)
    rows = (f"  {name:<11}{text.splitlines()[0]}" for name, text in summaries.items())
    return _OVERVIEW.format(commands="\n".join(rows))
