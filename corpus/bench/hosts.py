"""The resident processes, spoken to as DSH's shim and an MCP host speak to them."""

import itertools
import os
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import psutil

from corpus.bench.benchmark import Bench
from corpus.bench.timing import Sample
from grammar.errors import CbhError
from plugin.service.channel import Channel, Message


class Host:
    name: str

    def __init__(self, command: Sequence[str | Path], folder: Path, env: Mapping[str, str]) -> None:
        self.folder = folder
        self._process = psutil.Popen(
            [str(word) for word in command],
            cwd=folder,
            env={**os.environ, **env},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._channel = Channel(self._process.stdout, self._process.stdin)
        self._messages = iter(self._channel)
        self._ids = itertools.count(1)
        self.last_answer = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._channel.hang_up()
        try:
            self._process.wait(10)
        except psutil.TimeoutExpired:
            self._process.kill()

    def call(self, name: str, arguments: Any, prints: str = "") -> Sample:
        """A tool call, or `/name` with the rest of its line. The memory is of all processes, after it."""
        started = time.perf_counter()
        ok, self.last_answer = self._answer(name, arguments)
        seconds = time.perf_counter() - started
        if not ok or prints not in self.last_answer:
            problem = f"did not print `{prints}`" if ok else "failed"
            raise CbhError(f"{name} {arguments} through {self.name} {problem}:\n{self.last_answer[:2000]}")
        return Sample(seconds, self.memory())

    def memory(self) -> int:
        total = 0
        for process in (self._process, *self._process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
        return total

    def _answer(self, name: str, arguments: Any) -> tuple[bool, str]:
        raise NotImplementedError

    def _ask(self, request: Message) -> Any:
        number = next(self._ids)
        self._channel.send({"id": number, **request})
        for message in self._messages:
            if message.get("id") == number:
                if "result" not in message:
                    raise CbhError(f"{self.name} answered {message}")
                return message["result"]
        raise CbhError(f"the {self.name} process ended before it answered")


class Dsh(Host):
    name = "DSH"

    def __init__(self, bench: Bench, folder: Path, env: Mapping[str, str]) -> None:
        super().__init__([bench.python, "-I", "-m", "plugin.dsh"], folder, env)
        sandbox = {"mode": "read-only", "roots": [str(folder)]}
        self._ask({"method": "recipes", "cwd": str(folder), "scouting": {}, "sandbox": sandbox})

    def _answer(self, name: str, arguments: Any) -> tuple[bool, str]:
        method = "command" if name.startswith("/") else "tool"
        sandbox = {"mode": "danger-full-access", "roots": [str(self.folder)]}
        session = {"cwd": str(self.folder), "sandbox": sandbox, "scouting": {}, "failures": {}}
        result = self._ask({"method": method, "name": name.lstrip("/"), "arguments": arguments, **session})
        return result["ok"], result["text"]


class Mcp(Host):
    name = "MCP"

    def __init__(self, bench: Bench, folder: Path, env: Mapping[str, str]) -> None:
        super().__init__([bench.script("cbh"), "mcp"], folder, env)
        client = {"name": "bench", "version": "1"}
        self._rpc("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        self._channel.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        self._rpc("tools/list", {})

    def _answer(self, name: str, arguments: Any) -> tuple[bool, str]:
        result = self._rpc("tools/call", {"name": name, "arguments": arguments})
        return not result.get("isError"), result["content"][0]["text"]

    def _rpc(self, method: str, parameters: Message) -> Any:
        return self._ask({"jsonrpc": "2.0", "method": method, "params": parameters})


HOSTS = (Dsh, Mcp)
