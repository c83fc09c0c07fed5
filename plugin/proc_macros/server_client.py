"""The toolchain's proc macro server, `rust-analyzer-proc-macro-srv`, and its protocol of JSON lines."""

import json
import os
from collections.abc import Mapping
from typing import Any

from expander.expanders.runner import Invocation, Reply, RunFailed
from expander.failures import Status
from expander.nameres.session import Cancelled
from grammar.errors import CbhError
from grammar.limits import LIMITS
from plugin.operation import Context
from plugin.runner.conversation import Allowance, Conversation, Silence, SilenceError

_PROGRAM = "rust-analyzer-proc-macro-srv" + (".exe" if os.name == "nt" else "")
_VERSIONS = (5, 6)  # both send literals with their kind, and spans with their context
_WAY_ON = "`--compiler` shows the compiler's own expansion without it"
_STARTING = Allowance(60, 1 << 40, 1 << 20)
_FILE_BITS = (1 << 22) - 1  # above a file's number is its edition
_LIMITS = {
    Silence.TIME: ("runs for more seconds than", "proc_macro_seconds"),
    Silence.MEMORY: ("takes more bytes of memory than", "proc_macro_memory"),
    Silence.OUTPUT: ("prints or produces more bytes than", "file_bytes"),
}


def find_server(sysroot: str | None) -> str:
    places = [os.path.join(sysroot, folder, _PROGRAM) for folder in ("libexec", "lib")] if sysroot else []
    for place in filter(os.path.isfile, places):
        return place
    lack = f"the toolchain in {sysroot} has no {_PROGRAM}" if sysroot else "no Rust toolchain was found"
    raise CbhError(f"proc macros cannot be run: {lack}. Every toolchain of rustup has one; {_WAY_ON}.")


def request_for(invocation: Invocation) -> str:
    """Each call has spans of its own, since a macro may make a unique name from one's `Debug` text."""
    spans = list(invocation.spans)
    spans[::5] = [invocation.serial & _FILE_BITS] * (len(spans) // 5)
    spans[3] += invocation.serial >> _FILE_BITS.bit_length()  # the end of the call site
    return _fields(
        macro_name=invocation.name,
        macro_body=invocation.body,
        attributes=invocation.attribute,
        has_global_spans={"def_site": 1, "call_site": 0, "mixed_site": 1},
        span_data_table=spans,
    )


def _fields(**values: object) -> str:
    """A JSON object without its braces, so that two can be joined."""
    return json.dumps(values, separators=(",", ":"))[1:-1]


def _content(answer: bytes) -> Any:
    return json.loads(answer).popitem()[1]


class Server:
    """After a call has ended the process, the next one starts another."""

    def __init__(self, program: str, context: Context) -> None:
        self.program = program
        self._context = context
        self._conversation: Conversation | None = None

    def _start(self) -> Conversation:
        env = {"RUST_ANALYZER_INTERNALS_DO_NOT_USE": "this is unstable", "RUST_BACKTRACE": "0"}
        if os.name == "nt":  # the compiler's own libraries
            folder = os.path.join(os.path.dirname(os.path.dirname(self.program)), "bin")
            env["PATH"] = folder + os.pathsep + os.environ.get("PATH", "")
        conversation = self._conversation = Conversation([self.program], self._context, env)
        try:
            version = _content(self._ask("ApiVersionCheck", "", _STARTING))
            if version in _VERSIONS:
                self._ask("SetConfig", _fields(span_mode="RustAnalyzer"), _STARTING)
                return conversation
            problem = f"speaks version {version!r} of its protocol, and only 5 and 6 are known"
        except (SilenceError, ValueError) as error:
            problem = f"does not answer in a known protocol ({error})"
        self.close()
        raise CbhError(f"proc macros cannot be run: {self.program} {problem}. {_WAY_ON}.")

    def _ask(self, request: str, fields: str, allowance: Allowance) -> bytes:
        assert self._conversation is not None
        try:
            return self._conversation.ask(
                f'{{"{request}":{{{fields}}}}}'.encode(), b'{"' + request.encode(), allowance
            )
        except SilenceError as silence:
            if silence.why is Silence.CANCELLED:
                raise Cancelled from None
            raise

    def answer(self, request: str, library: str, env: Mapping[str, str], cwd: str) -> bytes:
        if self._conversation is None:
            self._start()
        setting = _fields(lib=library, env=list(env.items()), current_dir=cwd)
        allowance = Allowance(LIMITS.proc_macro_seconds, LIMITS.proc_macro_memory, LIMITS.file_bytes)
        try:
            return self._ask("ExpandMacro", f"{setting},{request}", allowance)
        except SilenceError as silence:
            self.close()
            if silence.why is Silence.EXITED:
                raise RunFailed(Status.INVALID, f"crashed: its process {silence}") from None
            excess, limit = _LIMITS[silence.why]
            raise RunFailed(Status.LIMIT, f"{excess} {LIMITS.describe(limit)}") from None

    def reply_in(self, answer: bytes) -> Reply:
        try:
            content = _content(answer)
            if "Ok" in content:
                return Reply(content["Ok"]["tree"], content["Ok"]["span_data_table"])
            raise RunFailed(Status.INVALID, f"panicked: {content['Err']}")
        except (ValueError, LookupError, TypeError):
            self.close()
            raise RunFailed(Status.INVALID, "printed something into the server's answer") from None

    def close(self) -> None:
        conversation, self._conversation = self._conversation, None
        if conversation is not None:
            conversation.close()
