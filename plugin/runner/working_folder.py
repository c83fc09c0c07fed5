"""Where Cargo starts. Its configuration and toolchain come from there, wherever the manifest is."""

import os
from collections.abc import Sequence

from grammar.errors import InputError
from plugin.project_folder import start_of
from plugin.runner.guard import Command, RefusedError, confined_manifest, guard
from resolver.cargo.workspace_layout import MANIFEST


def placed(words: Sequence[str], cwd: str, manifest_path: str | None = None) -> tuple[Command, str]:
    """The command as the guard passes it, and the folder to run it in.

    `manifest_path` chooses that folder. As in a shell, Cargo's own `--manifest-path` does not.
    """
    folder = _folder_of(confined_manifest(manifest_path, cwd)) if manifest_path else None
    command = guard(words, cwd, folder)
    if folder:
        if (other := project_of(command, folder)) != folder:
            raise RefusedError(f"two projects are named, {folder} and {other}. Give one manifest.")
        return command, folder
    stays = command.subcommand in ("new", "init") or command.is_inquiry or command.has("--manifest-path")
    return command, cwd if stays else start_of(cwd, None)


def project_of(command: Command, cwd: str) -> str:
    """Where Cargo looks for the workspace. The guard has made the manifest's path absolute."""
    return next((os.path.dirname(option.value or "") for option in command.only("--manifest-path")), cwd)


def _folder_of(manifest: str) -> str:
    if os.path.isdir(manifest):
        manifest = os.path.join(manifest, MANIFEST)
    if not os.path.isfile(manifest):
        raise InputError(f"the manifest {manifest} does not exist")
    if os.path.basename(manifest) != MANIFEST:
        raise InputError(f"{manifest} is not a manifest: give the path of a {MANIFEST}")
    return os.path.dirname(manifest)
