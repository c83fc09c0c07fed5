"""Saves edited files: all of them or none, and never over work that cannot be had back."""

import os
import shutil
from contextlib import suppress

from expander.incremental.inputs import read_bytes
from grammar.errors import CbhError, InputError
from grammar.wording import listing
from plugin.operation import Context
from plugin.runner import process
from plugin.runner.path_search import find_program
from resolver.cache_files import cache_dir, cargo_home, temporary_name
from resolver.filesystem import ancestors, is_within

_GIT_SECONDS = 60.0
_OTHER_SYSTEMS = (".hg", ".jj", ".pijul", ".fslckout", "_FOSSIL_")


def check_is_own(files: list[str]) -> None:
    caches = [
        os.path.join(base, name) for base in (cargo_home(), cache_dir()) for name in ("registry", "git")
    ]
    for file in files:
        if any(is_within(file, os.path.realpath(cache)) for cache in caches):
            raise InputError(f"{file} is a downloaded source, which is never changed; work on a copy")


def check_is_committed(files: list[str], allows_dirty: bool, allows_no_vcs: bool, context: Context) -> None:
    """As for `cargo fix`, `--allow-no-vcs` skips the whole check."""
    if allows_no_vcs:
        return
    repositories: dict[str, list[str]] = {}
    for file in files:
        folder = _nearest_with(file, (".git", *_OTHER_SYSTEMS))
        if folder is None:
            raise _unprotected(f"{file} is not under version control", "allow_no_vcs", context)
        repositories.setdefault(folder, []).append(file)
    for folder, own in repositories.items():
        if not os.path.exists(os.path.join(folder, ".git")):
            if not allows_dirty:
                raise _unprotected(f"only git can be asked whether {folder} is clean", "allow_dirty", context)
            continue
        states = _status(folder, context)
        ignored = [os.path.normpath(os.path.join(folder, path)) for state, path in states if state == "!!"]
        for file in own:
            if any(is_within(file, path) for path in ignored):
                raise _unprotected(f"git ignores {file}", "allow_no_vcs", context)
        dirty = [path for state, path in states if state != "!!"]
        if dirty and not allows_dirty:
            problem = f"{folder} has uncommitted changes ({listing(dirty, 10)})"
            raise _unprotected(problem, "allow_dirty", context, "commit them, or ")


def _unprotected(problem: str, field: str, context: Context, advice: str = "") -> InputError:
    option = context.option(field)
    return InputError(f"{problem}, so the edit could not be undone; {advice}pass {option} to write anyway")


def _nearest_with(file: str, names: tuple[str, ...]) -> str | None:
    folders = ancestors(os.path.dirname(file))
    return next((at for at in folders if any(os.path.exists(os.path.join(at, name)) for name in names)), None)


def _status(folder: str, context: Context) -> list[tuple[str, str]]:
    """The state and the path of each file or folder that is changed, untracked or ignored."""
    git = find_program("git")
    if git is None:
        raise _unprotected(f"git is not installed to check {folder}", "allow_no_vcs", context)
    command = [git, "--no-optional-locks", "-c", "core.fsmonitor=false", "status", "--porcelain", "-z"]
    command += ["--no-renames", "--untracked-files=normal", "--ignored=matching"]
    finished = process.run(command, context._replace(cwd=folder, read_only=True), _GIT_SECONDS, keep=1 << 26)
    if not finished.ok:
        ending = process.ending(finished.exit_code, finished.stopped)
        raise _unprotected(f"`git status` {ending}: {finished.stderr.strip()}", "allow_no_vcs", context)
    return [(entry[:2], entry[3:]) for entry in finished.stdout.split("\0") if entry]


def save_all(changes: dict[str, tuple[bytes, bytes]]) -> None:
    """By file, the old and the new content. All is written beside the files before any is replaced."""
    temporaries = {file: temporary_name(file) for file in changes}
    replaced: list[str] = []
    file = ""
    try:
        for file, (old, new) in changes.items():
            if read_bytes(file) != old:
                raise CbhError(f"{file} changed while it was being edited; nothing was written")
            if not os.stat(file).st_mode & 0o200:
                raise CbhError(f"{file} is read-only; nothing was written")
            _write_like(file, temporaries[file], new)
        for file in changes:
            replaced.append(file)
            os.replace(temporaries[file], file)
    except BaseException as error:
        for done in replaced:
            if read_bytes(done) != changes[done][0]:
                _write_like(done, temporaries[done], changes[done][0])
                os.replace(temporaries[done], done)
        if isinstance(error, OSError):
            raise CbhError(f"cannot write {file}: {error.strerror}; no file was changed") from error
        raise
    finally:
        for temporary in temporaries.values():
            with suppress(OSError):
                os.unlink(temporary)


def _write_like(file: str, temporary: str, content: bytes) -> None:
    with open(temporary, "wb") as stream:
        shutil.copymode(file, temporary)
        stream.write(content)
