"""Moving a dependency with `cargo add` or `cargo update`: to which version, and what to mind there."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from grammar.errors import CbhError
from grammar.wording import listing
from plugin.building.execution import execute
from plugin.hooks import hooks_for
from plugin.operation import Context
from plugin.runner.cargo_process import CargoResult
from plugin.runner.guard import Command, RefusedError
from plugin.runner.working_folder import project_of
from resolver.cargo import BuildOptions, Workspace
from resolver.cargo.packages import DirectDependency
from resolver.cargo.semver import are_compatible, parse_version

_MOST_NAMED = 5


def _plain(version: str) -> str:
    """Without build metadata, which Cargo ignores in a requirement."""
    return version.partition("+")[0]


def _with_versions(command: Command, context: Context) -> Command:
    """For `NAME@latest`. Without a version, Cargo leaves a dependency at the one that it has."""
    if not any(spec.endswith("@latest") for spec in command.operands):
        return command
    if command.has("--registry", "--git", "--path"):
        raise RefusedError("`@latest` is for the public registry or its mirror. Give the version instead.")
    packages = _workspace(command, context, may_download=True).packages

    def pinned(spec: str) -> str:
        if not spec.endswith("@latest"):
            return spec
        return spec.removesuffix("latest") + _plain(packages.choose(spec).version)

    return command._replace(operands=tuple(map(pinned, command.operands)))


def add(command: Command, context: Context, timeout: float) -> CargoResult:
    command = _with_versions(command, context)
    before = _direct(command, context)
    result = execute(command, context, timeout)
    if not result.ok:
        return _advised(result, _lost_features(result, command))
    after = _direct(command, context)
    moves = [(name, old, after.get((use, name), old)) for (use, name), old in before.items()]
    added = [f"{name}@{new}" for (use, name), new in after.items() if before.get((use, name)) != new]
    return _advised(result, [*_breaking(moves), *_tombstones(added, command, context)])


def _advised(result: CargoResult, lines: Iterable[str]) -> CargoResult:
    return result._replace(advice="\n".join(filter(None, [result.advice, *lines])) or None)


def _workspace(command: Command, context: Context, may_download: bool = False) -> Workspace:
    offline = not may_download or command.has("--offline", "--frozen")
    options = BuildOptions(offline=offline, read_only=context.read_only)
    return Workspace.around(project_of(command, context.cwd), options, hooks_for(context))


def _direct(command: Command, context: Context) -> dict[tuple[DirectDependency, str], str]:
    """The version of each dependency that a member names, as far as the disk tells."""
    try:
        workspace = _workspace(command, context)
        packages = workspace.packages.all() if workspace.members else []
    except CbhError:  # Cargo will say what is wrong
        return {}
    return {(use, one.id.name): one.id.version for one in packages if one.id.is_known for use in one.uses}


def _lost_features(result: CargoResult, command: Command) -> Iterator[str]:
    """Cargo does not say that the feature which it rejects is the manifest's, and not the caller's."""
    lost = re.search(r"unrecognized features? for crate (\S+): (.+)", result.stderr)
    asked = re.split(r"[\s,/]+", " ".join(option.value or "" for option in command.only("-F", "--features")))
    if lost and (kept := [f"`{name}`" for name in lost[2].split(", ") if name not in asked]):
        yield f"Cargo.toml turns on {', '.join(kept)} for {lost[1]}. Take that out, then add it again."


def update(command: Command, context: Context, timeout: float) -> CargoResult:
    before = _locked(command, context)
    result = execute(command, context, timeout)
    after = _direct(command, context) if result.ok else {}
    if not after:
        return result
    dropped = before - _locked(command, context)
    moves = []
    for (_, name), new in after.items():
        replaced = [version for other, version in dropped if other == name]
        if replaced and (name, new) not in before:
            moves.append((name, max(replaced, key=parse_version), new))
    lines = list(_breaking(moves, with_compatible=True))
    if newer := list(dict.fromkeys(_newer_series(command, context))):
        lines.append(
            f"For what a newer series breaks, read {listing(newer, _MOST_NAMED)} with the view `breaking`."
        )
    return _advised(result, lines)


def _newer_series(command: Command, context: Context) -> Iterator[str]:
    """Of the direct dependencies that were to be updated. Cargo has just refreshed their index entries."""
    named = {spec.partition("@")[0] for spec in command.operands}
    named |= {(option.value or "").partition("@")[0] for option in command.only("-p", "--package")}
    workspace = _workspace(command, context)
    for package in [one.id for one in workspace.packages.all() if one.uses and one.id.is_known]:
        registry = workspace.sources.registry(package.source)
        if registry is None or (named and package.name not in named):
            continue
        newest = registry.newest_known(package.name)
        version = newest["vers"] if newest else package.version
        is_newer = parse_version(version) > parse_version(package.version)
        if is_newer and not are_compatible(package.version, version):
            yield f"`{package.name}@{_plain(version)}`"


def _locked(command: Command, context: Context) -> set[tuple[str, str]]:
    """By the lockfile alone, since the manifest may ask for another series already."""
    with suppress(CbhError):  # Cargo will say what is wrong
        return {(one.name, one.version) for one in _workspace(command, context).packages.locked}
    return set()


def _breaking(moves: Iterable[tuple[str, str, str]], with_compatible: bool = False) -> Iterator[str]:
    """Each move is a package with its old and new version. The compiler cannot find a change of behaviour."""
    across, within = dict[str, None](), dict[str, None]()
    for name, old, new in moves:
        if parse_version(old) < parse_version(new):
            group = within if are_compatible(old, new) else across
            group[f"`{name}@{_plain(new)}` since {_plain(old)}"] = None
    if across:
        yield (
            "This upgrade may break code, even code that still compiles. For the lines to change and what to "
            f"use instead, read with the view `breaking`: {listing(list(across), _MOST_NAMED)}."
        )
    if within and with_compatible:
        yield f"For new deprecations, read with the view `breaking`: {listing(list(within), _MOST_NAMED)}."


def _tombstones(specs: list[str], command: Command, context: Context) -> Iterator[str]:
    """Warns of a release that has no usable code, which Cargo adds like any other."""
    if not specs:
        return
    from resolver.api.library import Library
    from resolver.api.prose.crate_facts import tombstone_in

    with suppress(CbhError):
        library = Library(_workspace(command, context, may_download=True))
        for package in library.packages:
            if f"{package.name}@{package.version}" in specs and (said := tombstone_in(library, package)):
                yield f"{said}."
