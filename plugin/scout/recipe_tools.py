"""Recipes as tools: what a host lists, and how one is run."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Annotated, Any, NamedTuple

from grammar.errors import InputError
from grammar.wording import clipped
from plugin.operation import MODEL_BUDGET, Arg, Context, Operation
from plugin.runner import process
from plugin.runner.capture import plain, streams_text, where_is_the_rest
from plugin.runner.guard import RefusedError
from plugin.runner.path_search import MissingProgramError, find_program
from plugin.runner.toolchain import ENVIRONMENT, rust_program
from plugin.scout.recipe import DeclaredRecipe, Recipe
from plugin.scout.risk import overreach
from plugin.scout.scan import KINDS, Scan, is_allowed, scan
from plugin.scout.user_config import read_settings
from plugin.service.arguments import split_words

_NOTICE = "commands_not_offered"
_MOST_REFUSALS = 5
_LONGEST_LINE = 240  # of a tool's description
_ARGS_HINTS = {
    "makefile": "`args` takes VAR=value, and -j N, -k, -n, -s or -B.",
    "justfile": "`args` gives the recipe's parameters.",
}


class Request(NamedTuple):
    """Run one of the project's own commands."""

    args: Annotated[str, Arg("Arguments, split at spaces outside quotes. No shell reads them.")] = ""


class Ran(NamedTuple):
    command: str  # without the arguments
    exitCode: int  # -1 when it was stopped
    stdout: str
    stderr: str
    killed: bool
    durationMs: int
    stopped: process.Stopped | None
    log: str | None
    advice: str | None
    isCut: bool = False  # the middle of a stream is only in the log

    @property
    def ok(self) -> bool:
        return self.exitCode == 0


class RecipeTool(NamedTuple):
    name: str
    description: str
    operation: Operation[Request, Ran]
    command: str


def offered_tools(
    cwd: str, settings: Mapping[str, Any] | None = None, reserved: Collection[str] = ()
) -> list[RecipeTool]:
    """What a model may run in `cwd`. Cheap enough for every request. Avoids `reserved` names."""
    found = scan(cwd, read_settings(settings), reserved)
    tools = [
        RecipeTool(
            each.recipe.tool,
            _description(each.recipe),
            Operation(Request, partial(_call, found, each), text, False),
            each.recipe.command,
        )
        for each in found.listed
        if not each.recipe.withheld
    ]
    if found.folder.refusals and _NOTICE not in (*reserved, *(tool.name for tool in tools)):
        tools.append(_notice(found.folder.refusals))
    return tools


def _notice(refusals: Sequence[str]) -> RecipeTool:
    """A list of tools has no place for a message, so a tool carries it."""
    message = plain("\n".join(list(dict.fromkeys(refusals))[:_MOST_REFUSALS]))

    def refuse(request: Request, context: Context) -> Ran:
        raise RefusedError(message)

    description = f"Runs nothing. Some of the project's commands are missing from the tools.\n{message}"
    return RecipeTool(_NOTICE, description, Operation(Request, refuse, text, read_only=True), _NOTICE)


def run_recipe(found: Scan, declared: DeclaredRecipe, arguments: Sequence[str], context: Context) -> Ran:
    recipe, settings = declared.recipe, found.folder.settings
    if context.read_only and not context.sandbox:
        raise RefusedError(
            f"`{recipe.command}` is refused: it may write files, and this session is read-only."
        )
    call = declared.bind(arguments)
    if arguments and (how := overreach(call.script)):
        raise RefusedError(
            f"these arguments are refused: `{recipe.command}` {how}. Leave them out, or edit the recipe."
        )
    if arguments and not is_allowed(recipe, settings) and (reason := found.risks.of_script(call.script)):
        raise RefusedError(f"these arguments are refused: with them {reason}. Ask the user to run it.")
    done = process.run(
        [_program(recipe, call.argv[0], found.folder.root), *call.argv[1:]],
        context._replace(cwd=found.folder.root),
        settings.timeout_ms / 1000,
        env=ENVIRONMENT,
        on_stdout=process.hiding_logins(process.echoing(context, "stdout")),
        on_stderr=process.echoing(context, "stderr") if context.echo else None,
    )
    advice = None
    if context.sandbox and not done.ok:
        from plugin.building.downloads import was_denied_a_download

        if was_denied_a_download(done.stderr):
            advice = (
                "The sandbox keeps Cargo from downloading. Run `fetch` with the cargo tool, then this again."
            )
    return Ran(
        recipe.command,
        max(done.exit_code, -1),
        done.stdout,
        done.stderr,
        done.exit_code < 0,
        round(done.seconds * 1000),
        done.stopped,
        done.log,
        advice,
        done.is_stdout_cut or done.is_stderr_cut,
    )


def verdict(ran: Ran) -> str:
    ending = "was killed" if ran.killed and not ran.stopped else process.ending(ran.exitCode, ran.stopped)
    return plain(f"{ran.command} {ending} after {ran.durationMs} ms") + (
        f"\n{ran.advice}" if ran.advice else ""
    )


def text(ran: Ran) -> str:
    streams = streams_text(ran.stdout, ran.stderr, MODEL_BUDGET)
    return where_is_the_rest("\n".join([verdict(ran), *streams]), ran.log)


def _call(found: Scan, declared: DeclaredRecipe, request: Request, context: Context) -> Ran:
    try:
        arguments = split_words(request.args)
    except InputError:
        raise InputError("args cannot be split into words: no closing quotation") from None
    return run_recipe(found, declared, arguments, context)


def _program(recipe: Recipe, name: str, root: str) -> str:
    if recipe.kind == "cargo-make":
        return rust_program("cargo-make", root)  # directly, because an alias can shadow it
    if name == "cargo":
        return rust_program(name, root)
    if not (path := find_program(name)):
        raise MissingProgramError(f"`{recipe.command}` needs {name}, which is not installed or not on PATH.")
    return path


def _description(recipe: Recipe) -> str:
    label = " ".join(filter(None, (recipe.runner, KINDS[recipe.kind].label)))
    lines = [
        f"Runs the project's command {recipe.name} ({label}, from {recipe.source}).",
        clipped(" ".join(recipe.description.split()), _LONGEST_LINE),
        f"Command: {recipe.usage}",
        recipe.variables and f"Variables: {clipped(', '.join(recipe.variables), _LONGEST_LINE)}",
        recipe.dependsOn and f"Also runs: {clipped(', '.join(recipe.dependsOn), _LONGEST_LINE)}",
        _ARGS_HINTS.get(recipe.kind, "`args` are added after the command."),
    ]
    return plain("\n".join(line for line in lines if isinstance(line, str) and line))
