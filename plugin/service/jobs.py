"""A tool call or a slash command, from its raw arguments to its text."""

from typing import Any, NamedTuple

from grammar.errors import InputError
from plugin import operations
from plugin.operation import Context, explain
from plugin.service.arguments import split_words, validate, well_formed
from resolver.cargo.confinement import Confinement
from resolver.cargo.readable_folders import confined

GRACE_SECONDS = 2.0  # for a cancelled job to stop by itself


class Job(NamedTuple):
    name: str
    arguments: Any  # as the host gave them: a tool's JSON, or the rest of a slash command's line
    cwd: str
    sandbox: tuple[str, ...] = ()
    read_only: bool = False
    scouting: dict[str, Any] | None = None  # see `tools.of_project`
    typed: bool = False  # a slash command from the user, not a model's tool call
    confinement: Confinement | None = None  # for a tool call; None lets it read every file
    writable: tuple[str, ...] = ()
    declined: tuple[str, ...] = ()
    host_faults: tuple[tuple[str, str], ...] = ()

    @property
    def operation(self) -> str | None:
        """None for a project's own command."""
        return (operations.SLASH_COMMANDS if self.typed else operations.TOOLS).get(self.name)


class JobResult(NamedTuple):
    text: str
    ok: bool = False


def perform(job: Job, context: Context) -> JobResult:
    try:
        answer = _slash_command(job, context) if job.typed else _tool(job, context)
    except Exception as error:
        answer = JobResult(explain(error))
    return answer._replace(text=well_formed(answer.text))


def _tool(job: Job, context: Context) -> JobResult:
    from plugin.service.tools import operation_of, with_scout_root

    scouting = job.scouting or {}
    with confined(job.confinement if job.operation else with_scout_root(job.confinement, job.cwd, scouting)):
        operation = operation_of(job.name, job.cwd, scouting)
        result = operation.run(validate(operation.request, job.arguments), context)
        return JobResult(operation.text(result), result.ok)


def _slash_command(job: Job, context: Context) -> JobResult:
    from plugin.cli.command_line import HelpWanted, parse
    from plugin.cli.output import as_json

    operation = operations.load(operations.SLASH_COMMANDS[job.name])
    try:
        words = split_words(job.arguments)
    except InputError as error:
        raise InputError(f"the line {error}") from None
    try:
        call = parse(f"/{job.name}", operation.request, words)
    except HelpWanted as wanted:
        return JobResult(str(wanted), ok=True)
    result = operation.run(call.request, context)
    text = as_json(operation, result) if call.as_json else operation.text(result)
    return JobResult(text, result.ok)
