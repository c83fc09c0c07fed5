"""A workspace's manifests and lockfile as they were before a command edited them."""

import os
from contextlib import suppress

from expander.incremental.inputs import read_bytes
from resolver.cache_files import write_atomically
from resolver.cargo import Workspace
from resolver.cargo.versions import lockfile_path
from resolver.cargo.workspace_layout import MANIFEST


class ManifestBackup:
    def __init__(self, workspace: Workspace) -> None:
        manifests = (os.path.join(folder, MANIFEST) for folder in (workspace.root, *workspace.members))
        paths = map(os.path.realpath, (*manifests, lockfile_path(workspace.layout, workspace.config)))
        self._contents = {path: read_bytes(path) for path in paths}

    def restore(self) -> None:
        for path, content in self._contents.items():
            if read_bytes(path) == content:
                continue
            if content is None:
                os.unlink(path)
                continue
            mode = os.stat(path).st_mode
            write_atomically(path, content)
            with suppress(OSError):  # not every file system has modes
                os.chmod(path, mode)
