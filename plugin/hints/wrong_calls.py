"""For a wrong call of a dependency's function: its whole signature, of which rustc quotes a line or two."""

import os
import re
from collections.abc import Iterator

from plugin.hints import hint_text
from plugin.hints.error_case import ErrorCase
from plugin.runner.compiler_messages import DiagnosticSpan, Hint
from resolver.api.index import ApiItem
from resolver.api.read.path_walk import Found
from resolver.cargo.workspace_layout import package_folder

_CODES = r"E0(050|053|057|061|107|195|271|276|277|28[234]|308|593|631)"  # of arguments, generics and bounds


def hints(case: ErrorCase) -> Iterator[Hint]:
    if not re.fullmatch(_CODES, case.code or ""):
        return
    for span in case.spans():
        if span.replacement is None and (found := _function_at(case, span)):
            text = hint_text.signature(found)
            if not case.has_shown(found.item.signature):
                yield Hint("signature", f"{hint_text.release(found.crate)} has `{text}`")
            return


def _function_at(case: ErrorCase, span: DiagnosticSpan) -> Found | None:
    path = case.path_of(span)
    folder = package_folder(path) if span.text and os.path.isfile(path) else None
    package = case.library.workspace.packages.in_folder(folder) if folder and folder != case.package else None
    if package is None or folder is None:
        return None
    crate = case.library.of_package(package)
    for name in re.findall(r"\bfn (\w+)", " ".join(span.text)) if crate.is_giant else ():
        crate.index.items_named(name)  # which adds them to a partial index
    files = [
        number for number in range(len(crate.index.files)) if os.path.normpath(crate.file(number)) == path
    ]
    for number, item in enumerate(map(ApiItem._make, crate.index.items)):
        file, first, _ = item.span
        if file in files and first <= span.line <= first + item.signature.count("\n"):
            found = Found(crate, number)
            # A function that a macro writes may stand for many items at one place.
            is_named = item.name in case.words + "".join((*span.text, *case.primary.text))
            if item.kind in ("function", "method") and found.is_built and is_named:
                return found
    return None
