"""Which of a package's files belong to its targets, and where in them."""

import os
import re

from expander.crates import Crate
from expander.lint.definitions import File, file_in
from expander.lint.package import LintedPackage
from expander.nameres.module_search import visit_modules
from expander.nameres.modules import Module
from expander.nameres.session import Session
from resolver.cargo import CargoCrate
from resolver.filesystem import is_within


def package_of(session: Session, crates: list[Crate], *named: str) -> LintedPackage:
    """`crates` are the targets of one package. The `named` files are read even if none declares them."""
    first = crates[0]
    inputs = session.unit(first).inputs
    paths = [crate.root for crate in crates]
    if isinstance(first, CargoCrate):
        folders = {os.path.dirname(crate.root) for crate in crates}
        outside = sorted(folder for folder in folders if not is_within(folder, first.directory))
        paths += [path for folder in (first.directory, *outside) for path in inputs.rust_files(folder)]
    else:
        paths += _module_files(session, first)
    paths = list(dict.fromkeys([*map(os.path.normpath, paths), *named]))

    def open_file(path: str) -> File | None:
        for crate in _likeliest_first(crates, path, package):
            file = file_in(session.unit(crate), path, _is_library(crate), is_declared=False)
            if file is not None:
                return file
        if path not in named and not _is_named_by_path(path, package):
            return None
        crate = next(iter(_likeliest_first(crates, path, package)), first)
        return file_in(session.unit(crate), path, _is_library(crate), is_declared=True)

    package = LintedPackage(paths, open_file, session.unsaved)
    return package


def _module_files(session: Session, crate: Crate) -> list[str]:
    """The files around a lone file are not its own, unless it declares them."""
    files: list[str] = []

    def note(module: Module) -> bool:
        if module.file and module.error is None:
            files.append(module.file)
        return False

    visit_modules(session.unit(crate).root, None, note)
    return files


def _is_library(crate: Crate) -> bool:
    return not isinstance(crate, CargoCrate) or crate.target.kind == "lib"


def _likeliest_first(crates: list[Crate], path: str, package: LintedPackage) -> list[Crate]:
    """Those whose root is the file, or spells the name of the file or folder that leads to it."""
    found = [crate for crate in crates if os.path.normpath(crate.root) == path]
    for crate in [] if found else crates:
        folder = os.path.dirname(crate.root)
        if is_within(path, folder):
            name = os.path.relpath(path, folder).split(os.sep)[0].removesuffix(".rs")
            if name in package.text(os.path.normpath(crate.root)):
                found.append(crate)
    return found


def _is_named_by_path(path: str, package: LintedPackage) -> bool:
    """By a `#[path]` or an `include!`, under any cfg."""
    name = os.path.basename(path)
    pattern = re.compile(rf'(?:\bpath\s*=\s*|\binclude\s*!\s*[(\[{{]\s*)"([^"]*{re.escape(name)})"')
    return any(
        os.path.normpath(os.path.join(os.path.dirname(other), relative)) == path
        for other in package.paths
        if name in package.text(other)
        for relative in pattern.findall(package.text(other))
    )
