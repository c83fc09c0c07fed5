"""The tools that a model is offered: our operations, and the project's own commands."""

import os
import threading
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from grammar.errors import InputError
from plugin import operations
from plugin.operation import Operation, explain
from plugin.request_schema import description
from plugin.scout import recipe_tools as scout
from plugin.scout.user_config import read_settings
from plugin.service.arguments import json_schema, positional_names, well_formed
from resolver.cargo.confinement import Confinement
from resolver.cargo.readable_folders import confined

_SCANNING = threading.Lock()  # a confinement holds for the whole process, and sessions' threads share it


class Tool(NamedTuple):
    name: str
    description: str
    parameters: dict[str, Any]
    read_only: bool
    may_overlap: bool  # with the other calls of one model reply
    command: str  # a host shows a call as this, then its positional arguments
    positional: tuple[str, ...]


@cache
def builtin() -> list[Tool]:
    loaded = {name: operations.load(command) for name, command in operations.TOOLS.items()}
    return [
        _tool(name, description(operation.request), operation, name) for name, operation in loaded.items()
    ]


def of_project(
    folder: str, scouting: Mapping[str, Any], confinement: Confinement | None = None
) -> tuple[list[Tool], str | None]:
    """The project's tools, or why there are none. It raises nothing, so the built-in tools are still offered.

    `scouting` holds the user's `settings` for the scout, and the names that the host has `reserved`,
    which are None if it will not tell.
    """
    try:
        with _SCANNING, confined(with_scout_root(confinement, folder, scouting)):
            scouted = _scouted(folder, scouting)
        return [_tool(tool.name, tool.description, tool.operation, tool.command) for tool in scouted], None
    except Exception as error:
        return [], explain(error)


def with_scout_root(
    confinement: Confinement | None, folder: str, scouting: Mapping[str, Any]
) -> Confinement | None:
    """The user's setting `root` names the folder to scan, so the scout may read it wherever it is."""
    root = os.path.normpath(os.path.join(folder, read_settings(scouting.get("settings")).root))
    if confinement is None or root in confinement.folders:
        return confinement
    return confinement._replace(folders=(*confinement.folders, root))


def operation_of(name: str, folder: str, scouting: Mapping[str, Any]) -> Operation[Any, Any]:
    if name in operations.TOOLS:
        return operations.load(operations.TOOLS[name])
    scouted = {tool.name: tool.operation for tool in _scouted(folder, scouting)}
    if name not in scouted:
        raise InputError(f"there is no tool {name}; there are {', '.join([*operations.TOOLS, *scouted])}")
    return scouted[name]


def _scouted(folder: str, scouting: Mapping[str, Any]) -> list[scout.RecipeTool]:
    settings, reserved = scouting.get("settings"), scouting.get("reserved", ())
    if reserved is None and read_settings(settings).is_flat:
        raise InputError("flat names could hide the host's own tools, which it does not list")
    return scout.offered_tools(folder, settings, reserved or ())


def _tool(name: str, text: str, operation: Operation[Any, Any], command: str) -> Tool:
    # An expansion may be asked to build, but it changes no source, and a long one must not hold up look-ups.
    may_overlap = operation.read_only or operations.TOOLS.get(name) == "expand"
    schema, positional = json_schema(operation.request), positional_names(operation.request)
    return Tool(
        name, well_formed(text), schema, operation.read_only, may_overlap, well_formed(command), positional
    )
