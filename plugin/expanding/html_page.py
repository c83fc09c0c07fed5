"""Writes the page for stepping through an expansion, where that is allowed and loses nothing."""

import os

from expander.diagnose.places import Places
from expander.trace.page.document import SIGNATURE, page_of
from grammar.errors import InputError
from plugin.expanding.result import ExpandResult
from plugin.operation import Context
from resolver.cache_files import write_atomically
from resolver.filesystem import is_within


def save_page(result: ExpandResult, name: str) -> str:
    context = result.driver.context
    path = _destination(name, context)
    places = Places(context.cwd)
    page = page_of(result.expansion, result.branches, result.diagnostics, places)
    try:
        write_atomically(path, page.encode())
    except OSError as error:
        raise InputError(f"cannot write {name}: {error.strerror}") from error
    return places.file(path)


def _destination(name: str, context: Context) -> str:
    if context.read_only:
        raise InputError(
            f"{context.option('html')} writes a file, and this session is read-only; use `trace`"
        )
    if not name.lower().endswith((".html", ".htm")):
        raise InputError(f"the page's name must end in .html, and `{name}` does not")
    path = os.path.realpath(os.path.join(context.cwd, name))
    if not context.is_command_line and not is_within(path, os.path.realpath(context.cwd)):
        raise InputError(f"the page must be inside the workspace, {context.cwd}, and `{name}` is not")
    if os.path.lexists(path) and not _is_replaceable(path):
        raise InputError(
            f"{name} exists and is not a page of steps, so it is not replaced; choose another name"
        )
    return path


def _is_replaceable(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        start = file.read(400)
    return not start or SIGNATURE.encode() in start
