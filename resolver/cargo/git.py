"""Cargo's checkouts of git dependencies, read without git."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from expander.incremental.inputs import Inputs
from resolver.cache_files import cargo_home


class GitSource(NamedTuple):
    url: str  # in one spelling, however it was written
    reference: str  # `branch=…`, `tag=…`, `rev=…`, or empty
    commit: str


def split_git(source: str) -> GitSource:
    rest, _, commit = source.removeprefix("git+").partition("#")
    url, _, reference = rest.partition("?")
    if "%" in rest:
        from urllib.parse import unquote

        url, reference = unquote(url), unquote(reference)
    url = url.rstrip("/").removesuffix(".git")
    return GitSource(url.lower() if "://github.com/" in url.lower() else url, reference, commit)


def same_repository(one: str, other: str) -> bool:
    """Whether two git sources name the same repository and reference."""
    first, second = split_git(one), split_git(other)
    return other.startswith("git+") and (first.url, first.reference) == (second.url, second.reference)


def _folders(area: str, url: str, inputs: Inputs) -> list[str]:
    base = os.path.join(cargo_home(), "git", area)
    wanted = url.rpartition("/")[2].lower() or "_empty"
    return [
        os.path.join(base, name)
        for name in inputs.names(base)
        if name.removesuffix("-shallow").rpartition("-")[0].lower() == wanted
    ]


def find_checkout(source: str, inputs: Inputs) -> str | None:
    url, _, commit = split_git(source)
    for folder in _folders("checkouts", url, inputs):
        for prefix in inputs.names(folder):
            if commit.startswith(prefix) and inputs.is_file(os.path.join(folder, prefix, ".cargo-ok")):
                return os.path.join(folder, prefix)
    return None


def fetched_commit(source: str, inputs: Inputs) -> str | None:
    """The commit that Cargo last saw for an unlocked source."""
    url, reference, _ = split_git(source)
    kind, _, name = reference.partition("=")
    if kind == "rev" and len(name) >= 7 and not name.strip("0123456789abcdef"):
        return name
    ref = "refs/remotes/origin/" + {"": "HEAD", "tag": f"tags/{name}"}.get(kind, name)
    for database in _folders("db", url, inputs):
        # Forks share their last path segment; only the record of the last fetch has the whole URL.
        fetched = (inputs.read(os.path.join(database, "FETCH_HEAD")) or b"").decode(errors="replace")
        if url.partition("://")[2].rpartition("@")[2].lower() not in fetched.lower():
            continue
        if loose := inputs.read(os.path.join(database, ref)):
            return loose.decode(errors="replace").strip()
        packed = (inputs.read(os.path.join(database, "packed-refs")) or b"").decode(errors="replace")
        for line in packed.splitlines():
            if line.endswith(f" {ref}"):
                return line.partition(" ")[0]
    return None


def manifests_naming(name: str, tree: str, inputs: Inputs) -> Iterator[str]:
    """The folders in a tree whose manifest may be that of the named package, the shallowest first."""
    queue = [tree]
    for folder in queue:
        try:
            with os.scandir(folder) as listing:
                entries = sorted((entry.name, entry.is_dir(follow_symlinks=False)) for entry in listing)
        except OSError:
            continue
        has_manifest = ("Cargo.toml", False) in entries
        if has_manifest and name.encode() in (inputs.read(os.path.join(folder, "Cargo.toml")) or b""):
            yield folder
        queue += [
            os.path.join(folder, child)
            for child, is_folder in entries
            if is_folder and not child.startswith(".") and not (child == "target" and has_manifest)
        ]
