"""Which project a call means."""

import os
from typing import Annotated

from grammar.access import ACCESS
from grammar.errors import InputError
from plugin.operation import Arg
from resolver.cargo.workspace_layout import MANIFEST, package_folder

ManifestPath = Annotated[
    str | None, Arg("The Cargo.toml to use, when there are several workspaces.", metavar="PATH")
]


def start_of(cwd: str, manifest_path: str | None, needs_project: bool = True) -> str:
    """The folder from which to look for the workspace: the manifest's, the caller's, or the one below it.

    Several workspaces below are an error that names them, unless the work can do without a project.
    """
    if manifest_path:
        return _named(os.path.abspath(os.path.join(cwd, manifest_path)))
    if package_folder(cwd):
        return cwd
    from resolver.cargo.discovery import only_project_folder, project_folder

    return only_project_folder(cwd) if needs_project else project_folder(cwd)


def _named(path: str) -> str:
    is_folder = os.path.isdir(path)
    ACCESS.check(os.path.join(path, MANIFEST) if is_folder else path)
    if is_folder:
        return start_of(path, None)
    if not os.path.exists(path):
        raise InputError(f"the manifest {path} does not exist")
    return os.path.dirname(path)
