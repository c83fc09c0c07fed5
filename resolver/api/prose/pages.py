"""The pages of a crate: the README, guides and examples that it ships, and its modules' docs."""

import os
import re
from contextlib import suppress

from expander.incremental.inputs import Inputs
from grammar.errors import CbhError
from resolver.api.index import HIDDEN, ROOT, joined
from resolver.api.library import ApiCrate
from resolver.api.prose.records import Page, PageKind
from resolver.cargo import CargoCrate

_NO_GUIDE = (
    r"(?i)change.?log|changes|release|history|news\b|licen[cs]e|copying|copyright|notice|authors|security\."
    r"|contribut|code.of.conduct|maintainers|pull.request|issue.template|third.party|agents\.|claude\."
)
_NO_PROSE = frozenset(
    ("target", "tests", "test", "testdata", "benches", "fuzz", "node_modules", "vendor", "third_party", "ci")
)
_MOST_FOLDERS = 400
_MOST_PAGES = 500
_LONGEST_PAGE = 1 << 20  # bytes
_SHORTEST_GUIDE = 200  # characters of a module's docs


def inputs_for(crate: ApiCrate) -> Inputs:
    """An `Inputs` that records reads only for an editable crate."""
    is_fixed = not isinstance(crate.crate, CargoCrate) or crate.crate.is_immutable
    return Inputs(lambda path: is_fixed)


def text_of(path: str, inputs: Inputs) -> str:
    """Empty for a file that cannot or may not be read, or that is too long for a person to have written."""
    with suppress(OSError):
        if os.path.getsize(path) <= _LONGEST_PAGE:
            return (inputs.text(path) or b"").decode("utf-8-sig", "replace").replace("\r\n", "\n")
    return ""


def file_of(crate: ApiCrate, page: Page) -> str:
    return os.path.normpath(os.path.join(crate.crate.directory, page.name))


def page_text(crate: ApiCrate, page: Page, inputs: Inputs) -> str:
    text = text_of(file_of(crate, page), inputs)
    if page.kind is not PageKind.GUIDE or not page.name.endswith(".rs"):
        return text
    if block := re.search(r"(?ms)^/\*!(.*?)^ ?\*/", text):
        return "\n" * text.count("\n", 0, block.start()) + block[1]
    return re.sub(r"(?m)^(?://! ?|.*)", "", text).rstrip()  # each line keeps its number


def _only_for_rustdoc(source: CargoCrate, inputs: Inputs) -> tuple[str, ...]:
    """How the names of such modules' files begin. No build has them, so no index has."""
    names = re.findall(
        r"#\[cfg\((?:doc|docsrs)\)\]\s*(?:#\[.*\s*)*pub mod (\w+);", text_of(source.root, inputs)
    )
    folder = os.path.relpath(os.path.dirname(source.root), source.directory).replace(os.sep, "/")
    return tuple(f"{folder}/{name}{end}".removeprefix("./") for name in names for end in (".rs", "/"))


def shipped_pages(crate: ApiCrate, inputs: Inputs) -> list[Page]:
    """The README first. The files are listed, and not read."""
    source = crate.crate
    if not isinstance(source, CargoCrate):
        return []
    try:
        top, readme = source.directory, source.manifest.about.get("readme", "")
        for_rustdoc = _only_for_rustdoc(source, inputs) if source.manifest.lib else ()
    except CbhError:  # rustdoc JSON stands in for the source
        return []
    pages = []
    folders = [""]
    for folder in folders:
        path = os.path.join(top, folder)
        if not source.is_immutable:
            inputs.names(path)
        entries = []
        with suppress(OSError), os.scandir(path) as listing:
            entries = sorted((entry.name, entry.is_dir(follow_symlinks=False)) for entry in listing)
        if folder and ("Cargo.toml", False) in entries and not folder.startswith("examples/"):
            continue
        for name, is_folder in entries:
            if name.startswith(".") or name in _NO_PROSE:
                continue
            if is_folder and len(folders) < _MOST_FOLDERS:
                folders.append(f"{folder}{name}/")
            elif name.endswith(".rs") and (folder + name).startswith(for_rustdoc):
                pages.append(Page(PageKind.GUIDE, folder + name))
            elif not is_folder and (kind := _kind_of(folder, name)):
                pages.append(Page(kind, folder + name))
    readme = os.path.normpath(readme).replace(os.sep, "/")
    is_inside = not os.path.isabs(readme) and not readme.startswith("../")
    if (is_inside or not source.is_immutable) and os.path.isfile(os.path.join(top, readme)):
        pages = [Page(PageKind.README, readme), *(page for page in pages if page.name != readme)]
    return sorted(pages, key=lambda page: list(PageKind).index(page.kind))[:_MOST_PAGES]


def _kind_of(folder: str, name: str) -> PageKind | None:
    if name.endswith(".rs"):
        return PageKind.EXAMPLE if folder.startswith("examples/") else None
    if not folder and re.fullmatch(r"(?i)readme(\.(md|markdown|txt|rst))?", name):
        return PageKind.README
    is_guide = name.lower().endswith((".md", ".markdown")) and (folder or not re.match(_NO_GUIDE, name))
    return PageKind.GUIDE if is_guide else None


def module_pages(crate: ApiCrate) -> list[Page]:
    """The modules that exist for their docs: they hold nothing but other such modules."""
    if crate.is_giant:  # its index may not know yet what a module holds
        return []
    index = crate.index

    def holds_only_docs(number: int, seen: frozenset[int]) -> bool:
        refs = [export[0] for exports in index.scopes[number].values() for export in exports]
        return not index.globs.get(number) and all(
            isinstance(ref, int)
            and ref in index.scopes
            and ref not in seen
            and holds_only_docs(ref, seen | {ref})
            for ref in refs
        )

    modules = [(number, index.item(number)) for number in list(index.scopes) if number != ROOT]
    return [
        Page(PageKind.MODULE, joined(crate.name, item.path))
        for number, item in modules
        if len(item.docs) >= _SHORTEST_GUIDE
        and not item.flags & HIDDEN
        and not (crate.role == "member" and index.internal_scopes.get(number))
        and holds_only_docs(number, frozenset([ROOT, number]))
    ]
