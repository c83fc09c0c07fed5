"""What proc macros made of the calls in one crate, kept so that a look-up can use it and run nothing.

An output is found again by all that the call is known to rest on: the macro, the code of its crate, its
input, and the files that the input names. So an edit elsewhere in the crate loses nothing.
"""

import hashlib
import marshal
import os
import re
import zlib
from collections.abc import Callable
from typing import Any

from expander.expanders.runner import Invocation, ProcMacroRunner, Reply, RunFailed
from expander.failures import Status
from expander.incremental.inputs import Inputs
from resolver import store
from resolver.api.index import NEEDS_A_PROC_MACRO
from resolver.api.keys import macro_outputs_key
from resolver.cargo import CargoCrate
from resolver.cargo.closure import closure_of

_FILE_NAME = re.compile(r"[\w./-]*\w\.[A-Za-z]\w*")
_MOST_SPARE_BYTES = 32 << 20  # of the outputs that the last run did not ask for
_WITHOUT_REFERENCES = 2  # marshal's last format in which equal values have equal bytes

_Output = bytes | str  # a packed reply, or why there is none


class MacroOutputs:
    """Implements `ProcMacroRunner`. Without a `runner` it gives only what is stored.

    With one, it runs every call anew, except that those of a published crate are run once, as in a build.
    """

    def __init__(self, crate: CargoCrate, runner: ProcMacroRunner | None = None) -> None:
        self.inputs = Inputs()
        self.providers: dict[CargoCrate, None] = {}  # the proc macro crates, and what they are built from
        self._crate = crate
        self._runner = runner
        self._key = macro_outputs_key(crate)
        self._file = Inputs()
        self._stored = self._load()
        self._used: dict[bytes, _Output] = {}
        self._homes: dict[CargoCrate, object] = {}

    def _load(self) -> dict[bytes, _Output]:
        self._file = Inputs()
        self._file.modified(self._key.path())
        record = store.load(self._key, Inputs())
        return record.value if record else {}

    @property
    def has_any(self) -> bool:
        return bool(self._stored) or self._runner is not None

    def watch(self, inputs: Inputs) -> None:
        """Makes a result depend on these outputs, so that a later run outdates it."""
        inputs.include(self._file.seen)
        inputs.include(self.inputs.seen)

    def run(self, invocation: Invocation) -> Reply:
        digest = self._digest(invocation)
        output = self._stored.get(digest)
        if self._runner is not None and not (self._crate.is_immutable and isinstance(output, bytes)):
            try:
                return self._run(invocation, digest, self._runner.run)
            except RunFailed as failure:
                if failure.status != Status.PROC_MACRO:  # which a runner gives for a call that it passes over
                    raise
        if output is None:
            raise RunFailed(Status.PROC_MACRO, NEEDS_A_PROC_MACRO)
        if isinstance(output, str):
            raise RunFailed(Status.INVALID, output)
        self._used[digest] = output
        return Reply(*marshal.loads(zlib.decompress(output)))

    def record(self, invocation: Invocation, run: Callable[[Invocation], Reply]) -> Reply:
        """Runs the call whatever is stored."""
        return self._run(invocation, self._digest(invocation), run)

    def _run(self, invocation: Invocation, digest: bytes, run: Callable[[Invocation], Reply]) -> Reply:
        try:
            reply = run(invocation)
        except RunFailed as failure:
            # An earlier output stays, since a build may fail for a passing reason.
            if failure.status != Status.PROC_MACRO and not isinstance(self._stored.get(digest), bytes):
                self._used[digest] = failure.problem
            raise
        plain: Any = reply.tree, reply.spans
        self._used[digest] = zlib.compress(marshal.dumps(plain, _WITHOUT_REFERENCES), 1)
        return reply

    def _digest(self, call: Invocation) -> bytes:
        assert isinstance(call.home, CargoCrate)
        if call.home not in self._homes:
            self._homes[call.home] = self._code_of(call.home)
        given = self._homes[call.home], call.name, call.body, call.attribute, call.spans, self._files_in(call)
        return hashlib.sha256(repr(given).encode(errors="surrogatepass")).digest()[:16]

    def _code_of(self, home: CargoCrate) -> object:
        packages, build = list(closure_of(home)), home.build
        self.providers.update(dict.fromkeys(build.crate(package, True) for package in packages))
        editable = [one for one in packages if not build.workspace.sources.is_immutable(one.source)]
        files = [file for one in editable for file in sorted(self.inputs.rust_files(build.directory(one)))]
        return [one[:] for one in packages], sorted(home.features), list(map(self._checksum, files))

    def _files_in(self, call: Invocation) -> list[int]:
        """Macros such as pest's and graphql_client's take a path from the package's folder or from `src`."""
        if self._crate.is_immutable:
            return []
        texts = [text for tree in (call.body, call.attribute) if tree for text in tree["text"]]
        folders = self._crate.directory, os.path.dirname(self._crate.root)
        names = [text for text in texts if "." in text and _FILE_NAME.fullmatch(text)]
        paths = [os.path.normpath(os.path.join(folder, name)) for name in names for folder in folders]
        return [self._checksum(path) for path in paths if self.inputs.is_file(path)]

    def _checksum(self, path: str) -> int:
        return zlib.crc32(self.inputs.text(path) or b"")

    def save(self) -> None:
        """Leaves the file alone if nothing is new, since each index and catalog of the crate watches it."""
        if all(self._stored.get(digest) == output for digest, output in self._used.items()):
            return
        outputs, room = dict(self._used), _MOST_SPARE_BYTES
        for digest, output in self._load().items():  # the latest first, with those of other processes
            if digest not in outputs and (room := room - len(output)) >= 0:
                outputs[digest] = output
        store.save(self._key, {}, outputs, read_only=False)
        self._stored, self._file = outputs, Inputs()
        self._file.modified(self._key.path())
