"""`cbh cache` and `/cargo-cache`."""

import os
from contextlib import suppress
from typing import Annotated, Literal, NamedTuple

from expander.incremental.inputs import list_names
from grammar.errors import InputError
from grammar.wording import counted
from plugin.hooks import hooks_for
from plugin.operation import MODEL_BUDGET, Arg, Context, Operation, Printed
from plugin.table import table
from resolver.cargo import BuildOptions, Workspace, cache_dir, cargo_home, inventory
from resolver.cargo.inventory import CacheEntry
from resolver.cargo.verify import Check, verify
from resolver.store import sweep_once

Action = Literal["status", "list", "prune", "verify"]


class Request(NamedTuple):
    """Show, prune or verify the cache. Cargo's own files are read, and never changed."""

    action: Annotated[Action, Arg("What to do.", positional=True)] = "status"
    dry_run: Annotated[bool, Arg("With prune: only list what would be removed.")] = False
    all: Annotated[bool, Arg("With verify: every crate that Cargo has, not only this workspace's.")] = False


class Total(NamedTuple):
    kind: str
    entries: int
    bytes: int
    unused: int  # entries that prune would remove


class CacheResult(NamedTuple):
    action: Action
    directory: str
    cargo_home: str
    cargo_archives: int
    cargo_sources: int
    totals: tuple[Total, ...] = ()
    workspaces: tuple[str, ...] = ()
    unreadable_workspaces: tuple[str, ...] = ()
    entries: tuple[CacheEntry, ...] = ()  # list: all of ours; prune: those removed
    cargo_crates: tuple[str, ...] = ()  # list: what Cargo has, as `<name>-<version>`
    dry_run: bool = False
    checks: tuple[Check, ...] = ()

    @property
    def ok(self) -> bool:
        return all(check.status != "damaged" for check in self.checks)


def _cargos(area: str) -> list[str]:
    base = os.path.join(cargo_home(), "registry", area)
    return [
        name.removesuffix(".crate")
        for folder in list_names(base)
        for name in list_names(os.path.join(base, folder))
    ]


def _totals(entries: list[CacheEntry]) -> tuple[Total, ...]:
    kinds: dict[str, list[CacheEntry]] = {}
    for entry in entries:
        kinds.setdefault(entry.kind, []).append(entry)
    return tuple(
        Total(kind, len(group), sum(entry.bytes for entry in group), sum(not entry.in_use for entry in group))
        for kind, group in kinds.items()
    )


def run(request: Request, context: Context) -> CacheResult:
    action = request.action
    if (request.dry_run and action != "prune") or (request.all and action != "verify"):
        raise InputError("--dry-run goes with prune, and --all with verify")
    if action == "prune" and context.read_only and not request.dry_run:
        raise InputError("this session is read-only, so nothing can be pruned; --dry-run shows what would be")
    archives, sources = _cargos("cache"), _cargos("src")
    result = CacheResult(
        action, cache_dir(), cargo_home(), len(archives), len(sources), dry_run=request.dry_run
    )
    if action == "verify":
        workspace = Workspace.around(context.cwd, BuildOptions(read_only=True), hooks_for(context))
        return result._replace(checks=tuple(verify(workspace, request.all or not workspace.members)))
    known = inventory.references(context.cwd)
    entries = inventory.entries(known)
    result = result._replace(
        totals=_totals(entries),
        workspaces=tuple(known.workspaces),
        unreadable_workspaces=tuple(known.unreadable),
    )
    if action == "list":
        return result._replace(entries=tuple(entries), cargo_crates=tuple(sorted({*archives, *sources})))
    if action == "prune":
        result = result._replace(entries=tuple(entry for entry in entries if not entry.in_use))
        for entry in () if request.dry_run else result.entries:
            inventory.remove(entry)
        if entries and not request.dry_run:
            with suppress(OSError):  # what cannot be written cannot be cleaned either
                sweep_once()
    return result


def _size(size: float) -> str:
    for unit in ("B", "KiB", "MiB"):
        if size < 1024:
            return f"{size:.0f} {unit}" if unit == "B" else f"{size:.1f} {unit}"
        size /= 1024
    return f"{size:.1f} GiB"


def _amount(count: int, size: int) -> str:
    return f"{counted(count, 'entry', 'entries')} ({_size(size)})"


def _verification(result: CacheResult, budget: int | None) -> list[str]:
    damaged, unverifiable, sound = (
        [check for check in result.checks if check.status == status]
        for status in ("damaged", "unverifiable", "ok")
    )
    verdict = f"{len(damaged)} damaged" if damaged else "Nothing is damaged"
    lines = [f"{verdict}: {len(sound)} of {len(result.checks)} archives and sources match their checksums."]
    if damaged:
        lines.append("Delete what is damaged; it is unpacked or downloaded again when next needed.")
    return lines + table(
        [(check.status, f"{check.path}: {check.detail}") for check in damaged + unverifiable], budget
    )


def _render(result: CacheResult, budget: int | None) -> str:
    if result.action == "verify":
        return "\n".join(_verification(result, budget))
    rows = [
        (entry.kind, _size(entry.bytes), f"{entry.name} {entry.version}".strip()) for entry in result.entries
    ]
    if result.action == "prune":
        amount = _amount(len(rows), sum(entry.bytes for entry in result.entries))
        verdict = (
            f"{'Would remove' if result.dry_run else 'Removed'} {amount} from"
            if rows
            else "Nothing to prune in"
        )
        lines = [f"{verdict} {result.directory}", *table(rows, budget)]
    else:
        amount = _amount(
            sum(total.entries for total in result.totals), sum(total.bytes for total in result.totals)
        )
        lines = [f"{amount} in {result.directory}, for {counted(len(result.workspaces), 'known workspace')}"]
        if result.action == "status":
            lines += table(
                [
                    (
                        total.kind,
                        _amount(total.entries, total.bytes),
                        f"{total.unused} unused" if total.unused else "",
                    )
                    for total in result.totals
                ]
            )
        else:
            lines += table(
                [
                    (*row, "" if entry.in_use else "unused")
                    for row, entry in zip(rows, result.entries, strict=True)
                ],
                budget and budget // 2,
            )
        archives, sources = (
            counted(result.cargo_archives, "archive"),
            counted(result.cargo_sources, "unpacked source"),
        )
        lines.append(f"Cargo has {archives} and {sources} in {result.cargo_home}")
        lines += table([(crate,) for crate in result.cargo_crates], budget and budget // 2)
    lines += [
        f"Every crate is kept, because the workspace {folder} cannot be read."
        for folder in result.unreadable_workspaces[:5]
    ]
    return "\n".join(lines)


OPERATION = Operation(
    Request,
    run,
    lambda result: _render(result, MODEL_BUDGET),
    read_only=False,
    printed=lambda result: Printed(_render(result, None) + "\n"),
)
