"""The resident process behind the shim. It lives until its stdin closes.

The shim sends `{id, method, ...}`, and gets `{id, result}` or `{id, error}`. In between, the worker may
send `{id, ask}`, which `{id, allowed}` answers, and the shim may send `{id, cancel}`.

| method    | parameters                         | result                                   |
|-----------|------------------------------------|------------------------------------------|
| `hello`   |                                    | null, once the worker is up              |
| `refusal` | command                            | why a shell line may not run, or null    |
| `recipes` | cwd, scouting, sandbox, allow      | the project's own commands, as tools     |
| `tool`    | those, name, arguments, failures   | `{text, ok}`                             |
| `command` | the same, for a slash command      | the same                                 |
"""

import os
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import SimpleQueue

from grammar.errors import InputError
from plugin.operation import Context, Question, explain
from plugin.request_schema import plain
from plugin.runner.shell import shell_refusal
from plugin.service import tools
from plugin.service.channel import Channel, Message
from plugin.service.jobs import Job, JobResult
from plugin.service.pool import Pool
from resolver.cargo.confinement import Confinement


class _Request:
    def __init__(self, channel: Channel, number: int) -> None:
        self._channel = channel
        self._id = number
        self._verdicts: SimpleQueue[bool | None] = SimpleQueue()
        self.cancelled = threading.Event()

    def reply(self, **message: object) -> None:
        self._channel.send({"id": self._id, **message})

    def receive(self, message: Message) -> None:
        if "cancel" in message:
            self.cancelled.set()
        self._verdicts.put(message.get("allowed"))

    def ask(self, question: Question) -> bool | None:
        if self.cancelled.is_set():
            return None
        self.reply(ask=question.text)
        return self._verdicts.get()


class Worker:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._pool = Pool()
        self._open: dict[int, _Request] = {}
        # By the session's root, so that a no also holds for its subagents.
        self._declined: defaultdict[str, set[str]] = defaultdict(set)

    def serve(self) -> None:
        for message in self._channel:
            if "method" in message:
                self._open[message["id"]] = _Request(self._channel, message["id"])
                threading.Thread(target=self._answer, args=(message,), daemon=True).start()
            elif request := self._open.get(message["id"]):
                request.receive(message)

    def _answer(self, message: Message) -> None:
        request = self._open[message["id"]]
        try:
            request.reply(result=plain(self._result(message, request)))
        except Exception as error:
            request.reply(error=explain(error))
        finally:
            del self._open[message["id"]]

    def _result(self, message: Message, request: _Request) -> object:
        match message:
            case {"method": "hello"}:
                return None
            case {"method": "recipes", "cwd": cwd, "scouting": scouting}:
                with suppress(InputError):  # each call reports a wrong setting
                    return tools.of_project(cwd, scouting, readable(message))[0]
                return []
            case {"method": "refusal", "command": command}:
                return shell_refusal(command)
            case {"method": "tool" | "command"}:
                return self._call(message, request)
        raise ValueError(f"the shim sent an unknown request, {message['method']}")

    def _call(self, message: Message, request: _Request) -> JobResult:
        mode = message["sandbox"]["mode"]
        job = Job(
            message["name"],
            message["arguments"],
            message["cwd"],
            sandbox_prefix(message["sandbox"]),
            read_only=mode == "read-only",
            scouting=message["scouting"],
            typed=message["method"] == "command",
            confinement=readable(message),
            writable=tuple(message["sandbox"]["roots"]),
        )
        if job.operation == "doctor":
            job = job._replace(host_faults=tuple(_faults(message)))
        declined = self._declined[job.writable[0]]
        if job.operation != "fetch" and mode != "danger-full-access":
            job = job._replace(declined=tuple(declined))

        def ask(question: Question) -> bool | None:
            verdict = request.ask(question)
            if verdict:
                declined.difference_update(question.crates)
            elif verdict is False:
                declined.update(question.crates)
            return verdict

        approve: Callable[[Question], bool | None] | None = None
        if mode == "workspace-write" and not job.typed:
            approve = ask
        elif mode == "workspace-write" and job.operation == "fetch":
            approve = _consent
        return self._pool.run(job, Context(job.cwd, request.cancelled.is_set, approve=approve))


def _faults(message: Message) -> Iterator[tuple[str, str]]:
    """What the shim found not to work, and what is wrong with the settings."""
    for part, cause in message["failures"].items():
        yield f"{part}: {cause}", "Update the plugin. If that does not help, report this with DSH's version."
    if problem := tools.of_project(message["cwd"], message["scouting"])[1]:
        yield (
            f"the project's commands are not offered: {problem}",
            "Correct the setting `scout`, and restart DSH.",
        )


def _consent(question: Question) -> bool:
    """DSH cannot ask outside a turn. Whoever types /cargo-fetch has asked for the download already."""
    return True


def readable(message: Message) -> Confinement | None:
    """What a model's call may read. A slash command is the user's own, and no model sees its answer."""
    if message["method"] == "command" or message["sandbox"]["mode"] == "danger-full-access":
        return None
    added = message.get("allow") or []
    if not isinstance(added, list) or not all(
        isinstance(folder, str) and os.path.isabs(os.path.expanduser(folder)) for folder in added
    ):
        raise InputError("the setting `allow` must be a list of absolute folders, such as [~/shared]")
    folders = (message["cwd"], message["sandbox"]["roots"][0], *map(os.path.expanduser, added))
    return Confinement(folders, "The user can add a folder with the plugin's setting `allow`.")


def sandbox_prefix(sandbox: Message) -> tuple[str, ...]:
    """What goes in front of a command. Where DSH cannot confine one, that is a program which says so."""
    if sandbox["mode"] == "danger-full-access":
        return ()
    if sandbox.get("prefix"):
        return tuple(sandbox["prefix"])
    reason = f"not run: DSH cannot enforce the {sandbox['mode']} mode here ({sandbox.get('problem')})"
    return (sys.executable, "-I", "-c", "import sys; sys.exit(sys.argv[1])", reason)
