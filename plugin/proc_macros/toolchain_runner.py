"""Runs proc macros with the workspace's toolchain, confined like a build."""

import os
import zlib
from collections.abc import Callable, Iterable

from expander.crates import Crate
from expander.expanders.runner import Invocation, Receipt, Reply, RunFailed
from expander.failures import Status
from expander.incremental.inputs import Inputs
from plugin.operation import Context
from plugin.proc_macros.doc_comments import mend_doc_comments
from plugin.proc_macros.libraries import Libraries
from plugin.proc_macros.server_client import Server, find_server, request_for
from plugin.runner.guard import RefusedError
from plugin.runner.toolchain import rust_program
from resolver.cargo import CargoCrate, Workspace
from resolver.cargo.environment import is_existing_path
from resolver.cargo.sysroot import find_sysroot

_SHORTEST_SECRET = 12  # a shorter value is in some output by chance


def _digest(answer: bytes) -> str:
    return f"{len(answer)} {zlib.crc32(answer)} {zlib.adler32(answer)}"


class ToolchainRunner:
    """Implements `expander.expanders.runner.ProcMacroRunner`. Close it after each expansion.

    A macro may keep state and read files and variables unseen, so no answer and no process is used twice.
    """

    def __init__(
        self, workspace: Workspace, context: Context, expected: Callable[[], Iterable[CargoCrate]] = tuple
    ) -> None:
        if context.read_only:
            raise RefusedError(
                "`proc_macros` is refused: it builds and runs code, and this session is read-only. "
                "Ask the user to allow writing to the workspace, or leave it out."
            )
        self._cargo = rust_program("cargo", workspace.directory)
        program = find_server(find_sysroot(workspace.directory, False, Inputs()))
        self._server = Server(program, context._replace(cwd=workspace.directory))
        self._libraries = Libraries(context, program, workspace.options.offline, expected)
        self._variables: dict[CargoCrate, dict[str, str]] = {}
        self._private = {
            name: value
            for name, value in os.environ.items()
            if len(value) >= _SHORTEST_SECRET
            and not name.startswith("CARGO_PKG_")
            and not is_existing_path(value)
        }

    def run(self, invocation: Invocation) -> Reply:
        home, caller = invocation.home, invocation.caller
        if not isinstance(home, CargoCrate) or not isinstance(caller, CargoCrate):
            raise RunFailed(Status.INVALID, "cannot be run outside a Cargo package")
        library, method, is_lasting = self._libraries.library_of(home)
        if method:
            problem = f"is not run: {home.package} calls `Span::{method}`, which only rustc can answer"
            raise RunFailed(Status.UNNAMEABLE, problem, "`--compiler` shows rustc's own text")
        request = request_for(invocation)
        try:
            answer = self._answer(request, library, caller)
            reply = self._server.reply_in(answer)
        except RunFailed as failure:
            self._keep_secrets([failure.problem], invocation)
            raise
        self._keep_secrets(reply.tree["text"], invocation)
        mend_doc_comments(reply, library)
        return reply._replace(receipt=(library, request, _digest(answer)) if is_lasting else None)

    def repeats(self, receipt: Receipt, caller: Crate) -> bool:
        """Runs the macro again, and says whether its reply is the same."""
        library, request, digest = receipt
        try:
            return (
                isinstance(caller, CargoCrate) and _digest(self._answer(request, library, caller)) == digest
            )
        except RunFailed:
            return False

    def _answer(self, request: str, library: str, caller: CargoCrate) -> bytes:
        if caller not in self._variables:
            self._variables[caller] = {"CARGO": self._cargo, **caller.variables()}
        is_in_workspace = not os.path.isabs(caller.compiler_path(caller.root))
        cwd = caller.build.workspace.root if is_in_workspace else caller.directory
        return self._server.answer(request, library, self._variables[caller], cwd)

    def _keep_secrets(self, texts: list[str], invocation: Invocation) -> None:
        """A macro can copy a variable into its output, as `env!` does, and that call stays too."""
        output = "\n".join(texts)
        for name, value in self._private.items():
            if value in output and not any(
                value in text
                for tree in (invocation.body, invocation.attribute)
                if tree
                for text in tree["text"]
            ):
                problem = f"puts the value of the variable {name} into its output, and that may be a secret"
                raise RunFailed(Status.UNNAMEABLE, problem) from None

    def close(self) -> None:
        """A later call starts a new server."""
        self._server.close()
