"""`command-scout`."""

import json
import os
import sys
from collections.abc import Sequence
from typing import Annotated, Any, Literal, NamedTuple

from expander.incremental.inputs import read_bytes
from grammar.errors import InputError
from grammar.wording import counted
from plugin import VERSION, cli
from plugin.cli.command_line import HelpWanted
from plugin.cli.output import line
from plugin.operation import Arg, Context, Operation, Printed
from plugin.request_schema import plain
from plugin.runner.guard import RefusedError
from plugin.scout import recipe_tools
from plugin.scout.recipe import DeclaredRecipe
from plugin.scout.scan import Scan, scan
from plugin.scout.scan_text import Listing, heading, is_generated, listing, markdown, table
from plugin.scout.user_config import read_settings

_USAGE = """\
usage: command-scout scan [--root DIR] [--format table|json|markdown]
       command-scout docs [--root DIR] [--output FILE]
       command-scout run [--root DIR] [--timeout SECONDS] [--allow] NAME [ARG...]

Finds the commands that a project declares: Makefile, package.json, justfile, deno.json, Cargo aliases and
Makefile.toml. `command-scout COMMAND --help` explains a command.
"""
_Root = Annotated[str, Arg("The project's folder.", metavar="DIR")]


class ScanRequest(NamedTuple):
    """List the project's commands. Runs nothing."""

    root: _Root = "."
    format: Annotated[Literal["table", "json", "markdown"], Arg("How to print them.")] = "table"


class DocsRequest(NamedTuple):
    """Write the project's commands to a Markdown file."""

    root: _Root = "."
    output: Annotated[str | None, Arg("Where to write; COMMANDS.md in the root.", metavar="FILE")] = None


class RunRequest(NamedTuple):
    """Run one of the project's commands, as its tool would."""

    name: Annotated[str, Arg("A tool's name (make_build), an id, or a plain name.", positional=True)]
    args: Annotated[tuple[str, ...], Arg("Its arguments.", rest=True, metavar="ARG")] = ()
    root: _Root = "."
    timeout: Annotated[float, Arg("Seconds until it is stopped.", metavar="SECONDS")] = 120
    allow: Annotated[bool, Arg("Run it even if it publishes, deploys or installs.")] = False


class Scanned(NamedTuple):
    listing: Listing
    format: str
    ok: bool = True


class SavedScan(NamedTuple):
    path: str
    commands: int
    ok: bool = True


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    return cli.guarded(lambda: _dispatch(words))


def _dispatch(words: list[str]) -> int:
    match words:
        case [] | ["-h" | "--help", *_]:
            raise HelpWanted(_USAGE)
        case ["-v" | "-V" | "--version"]:
            raise HelpWanted(f"command-scout {VERSION}\n")
        case [command, *rest] if command in COMMANDS:
            return cli.run(f"command-scout {command}", COMMANDS[command], rest)
    raise InputError(f"`{words[0]}` is not a command.\n{_USAGE}")


def _scan(request: ScanRequest, context: Context) -> Scanned:
    return Scanned(listing(scan(context.cwd, read_settings({"root": request.root}))), request.format)


def _scanned_text(result: Scanned) -> str:
    if result.format == "json":
        return json.dumps(plain(result.listing), indent=2)
    body = table if result.format == "table" else markdown
    return "\n".join([*heading(result.listing), "", *body(result.listing)])


def _docs(request: DocsRequest, context: Context) -> SavedScan:
    found = _scan(ScanRequest(request.root), context).listing
    path = os.path.join(context.cwd, request.output or os.path.join(found.root, "COMMANDS.md"))
    if not request.output and os.path.islink(path):
        raise InputError(f"{path} is a link, which may lead anywhere. Name the file with --output.")
    if not request.output and not is_generated((read_bytes(path) or b"").decode("utf-8-sig", "replace")):
        raise InputError(f"{path} has text that this command did not write. Name the file with --output.")
    with open(path, "w", encoding="utf-8", newline="\n") as file:
        file.write("\n".join(markdown(found)) + "\n")
    return SavedScan(path, len(found.commands))


def _run(request: RunRequest, context: Context) -> recipe_tools.Ran:
    if not 0 < request.timeout < float("inf"):
        raise InputError(f"--timeout must be a number of seconds above zero, not {request.timeout:g}")
    settings = read_settings({"root": request.root})._replace(timeout_ms=round(request.timeout * 1000))
    declared = _named(scan(context.cwd, settings), request.name)
    if request.allow:
        settings = settings._replace(allow=(declared.recipe.id,))
    found = scan(context.cwd, settings)
    if not request.allow and (reason := found.risks.reasons.get(declared.recipe.id)):
        raise RefusedError(
            f"`{declared.recipe.command}` is refused: {reason}. To run it, put --allow before its name."
        )
    ran = recipe_tools.run_recipe(found, declared, request.args[request.args[:1] == ("--",) :], context)
    return ran._replace(stdout="", stderr="") if context.echo else ran  # the terminal has shown them


def _named(found: Scan, name: str) -> DeclaredRecipe:
    exact = [each for each in found.listed if name in (each.recipe.tool, each.recipe.id)]
    matches = exact or [each for each in found.listed if each.recipe.name == name]
    if len(matches) == 1:
        return matches[0]
    choices = ", ".join(each.recipe.tool for each in matches or found.listed) or "none"
    problem = "is ambiguous" if matches else f"is not a command in {found.folder.root}"
    raise InputError(f"`{name}` {problem}. The choices: {choices}.")


def _ran_printed(ran: recipe_tools.Ran) -> Printed:
    log = f"\nFull output: {ran.log}" if ran.log and ran.isCut else ""
    return Printed(ran.stdout, line(ran.stderr) + recipe_tools.verdict(ran) + log)


COMMANDS: dict[str, Operation[Any, Any]] = {
    "scan": Operation(ScanRequest, _scan, _scanned_text, True, json_lines=lambda result: [result.listing]),
    "docs": Operation(
        DocsRequest, _docs, lambda done: f"Wrote {counted(done.commands, 'command')} to {done.path}", False
    ),
    "run": Operation(RunRequest, _run, recipe_tools.text, False, _ran_printed),
}
