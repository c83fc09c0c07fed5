"""A helper process: does one job at a time for the pool, and keeps its caches between them.

It receives `{job, can_ask}`, `{allowed}` and `{cancel}`, and sends `{progress}`, `{ask}` and `{answer}`.
"""

import os
import threading
import time
from queue import SimpleQueue

from plugin.operation import Context, Question
from plugin.service.arguments import well_formed
from plugin.service.channel import Channel, Message
from plugin.service.jobs import GRACE_SECONDS, Job, perform
from resolver.cargo.confinement import Confinement


class _Helper:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._inbox: SimpleQueue[Message | None] = SimpleQueue()
        self._cancelled = threading.Event()

    def serve(self) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        while message := self._inbox.get():
            job = Job(*message["job"])
            approve = self._ask if message["can_ask"] else None
            folders, how_to_add = job.confinement or ((), "")  # JSON has made lists of them
            confinement = job.confinement and Confinement(tuple(folders), how_to_add)
            job = job._replace(cwd=_enter(job.cwd), confinement=confinement)
            context = Context(
                job.cwd,
                self._cancelled.is_set,
                self._progress,
                job.sandbox,
                job.read_only,
                approve,
                writable=job.writable,
                declined=job.declined,
                host_faults=job.host_faults,
            )
            answer = perform(job, context)
            _enter(os.sep)  # Windows cannot delete a folder that a process is in
            self._channel.send({"answer": answer})

    def _listen(self) -> None:
        for message in self._channel:
            if "cancel" in message:
                self._cancelled.set()
                continue
            if "job" in message:  # cleared here, in order with a cancel that came too late for its job
                self._cancelled.clear()
            self._inbox.put(message)
        self._cancelled.set()
        self._inbox.put(None)  # for a question that is open
        self._inbox.put(None)
        time.sleep(GRACE_SECONDS)
        os._exit(1)

    def _progress(self, message: str) -> None:
        self._channel.send({"progress": well_formed(message)})

    def _ask(self, question: Question) -> bool | None:
        if self._cancelled.is_set():
            return None
        self._channel.send({"ask": question})
        reply = self._inbox.get()
        return reply["allowed"] if reply else None


def _enter(folder: str) -> str:
    """As Cargo would see it when started there: links followed, and relative settings starting from it."""
    try:
        os.chdir(folder)
        return os.getcwd()
    except OSError:  # the job says what is wrong with it
        return folder


def main() -> None:
    _Helper(Channel.claim_stdio()).serve()
    os._exit(0)  # freeing the caches one object at a time would only delay the exit
