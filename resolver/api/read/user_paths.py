"""The path by which a workspace names an item of a crate that it reaches only through another."""

from collections import deque

from resolver.api.index import NONE, ROOT, joined
from resolver.api.library import ApiCrate
from resolver.api.read.path_walk import Found, Walk, own_path
from resolver.api.std_items import is_standard
from resolver.api.stored_index import Extent
from resolver.cargo import CargoCrate

Routes = dict[tuple[ApiCrate, int], tuple[str, Found]]


def family(crate: ApiCrate) -> str:
    return "std" if crate.is_std else family_of(crate.package)


def family_of(package: str) -> str:
    """`futures` for futures-util."""
    return package.replace("_", "-").partition("-")[0]


def with_relatives(crate: ApiCrate) -> list[ApiCrate]:
    """A crate and the parts that it is split into, as clap has clap_builder."""
    return [crate, *(other for other in crate.below if family(other) == family(crate))]


def relatives_on_disk(crate: ApiCrate) -> list[ApiCrate]:
    return [
        part
        for part in with_relatives(crate)[1:]
        if isinstance(part.crate, CargoCrate) and part.crate.build.facts(part.crate.id).directory
    ]


def is_nameable(crate: ApiCrate) -> bool:
    return crate.role in ("member", "direct") or crate.name in ("std", "proc_macro")


def reexports(facade: ApiCrate, only: ApiCrate | None = None, skip_nameable: bool = True) -> Routes:
    """The shortest visible path to each item of other crates. Reads only the crates that lead to `only`."""
    key = "reexports", facade, only, skip_nameable
    if key not in facade.library.memo:
        facade.library.memo[key] = _walk(facade, only, skip_nameable)
    routes: Routes = facade.library.memo[key]
    return routes


def _walk(facade: ApiCrate, only: ApiCrate | None, skip_nameable: bool) -> Routes:
    def is_wanted(crate: ApiCrate, path: str) -> bool:
        if is_standard(path) and not facade.is_std:
            return False
        other = crate.dependency(path.partition("::")[0])
        if other is None or (skip_nameable and is_nameable(other)):
            return False
        return only is None or other is only or only in other.below

    walk = Walk()
    routes: Routes = {}
    start = facade.name, Found(facade, ROOT)
    queue, detours = deque([start]), deque[tuple[str, Found]]()
    opened: set[tuple[ApiCrate, int]] = set()
    while queue or detours:
        path, module = (queue or detours).popleft()
        crate = module.crate
        if module.stand_in is not None or (crate, module.number) in opened:
            continue
        opened.add((crate, module.number))
        index = crate.index
        index.include_reexports()
        for name, exports in list(index.known_scope(module.number).items()):
            for export in exports:
                ref, _, is_hidden, _ = export
                if isinstance(ref, str) and not is_wanted(crate, ref):
                    continue
                if is_hidden and not (
                    isinstance(ref, str) and _is_proc_macro(crate, ref) and name[0].isupper()
                ):
                    continue
                if crate is facade and isinstance(ref, int) and not index.is_module(ref):
                    continue
                # A trait's derive is hidden only to spare the docs a repeat, which a look-up by name sees.
                reached = walk.in_module(module, name) if is_hidden else walk.export(module, export)
                for found in reached:
                    if is_hidden and (found.is_hidden or found.item.kind != "derive"):
                        continue
                    if skip_nameable and found.crate is not facade and is_nameable(found.crate):
                        continue
                    route = joined(path, name), found
                    if found.crate is not facade and found.stand_in is None:
                        known = routes.setdefault((found.crate, found.number), route)
                        if not known[1].is_built and found.is_built:
                            routes[found.crate, found.number] = route
                    if found.crate.index.is_module(found.number):
                        (detours if name == "prelude" else queue).append(route)
        for glob in index.globs_of(module.number):
            if not glob.is_hidden and is_wanted(crate, str(glob.ref)):
                queue.extendleft((path, source) for source in walk.export(module, glob))
    return routes


def _is_proc_macro(crate: ApiCrate, path: str) -> bool:
    other = crate.dependency(path.partition("::")[0])
    return other is not None and other.crate.is_proc_macro


def named_for_user(found: Found, through: ApiCrate | None = None) -> tuple[str, Found]:
    """A path that the workspace can write, if there is one, and the item as that path reaches it."""
    crate, item = found.crate, found.item
    path = own_path(found)
    if is_nameable(crate) or found.stand_in is not None or not path.startswith(f"{crate.name}::"):
        return path, found
    if item.owner != NONE:
        outer, owner = named_for_user(Found(crate, item.owner), through)
        return joined(outer, item.name), owner.inner(crate, found.number)
    library = crate.library
    if crate.is_std:  # std has nearly all of core and alloc at the same paths
        return f"std::{item.path}" if _is_in_std(found) else path, found
    relatives = [other for other in library.direct if family(other) == family(crate)]
    source = library.crate(crate.crate)
    for facade in dict.fromkeys(filter(None, [*relatives, through])):
        if source not in facade.below:
            continue
        crate.index.include_ways_to(found.number)
        # A partial index has only now got the item's names, so a walk from before would lack them.
        routes = _walk(facade, source, True) if crate.extent is Extent.PARTIAL else reexports(facade, source)
        if route := routes.get((crate, found.number)):
            return route
    return path, found


def _is_in_std(found: Found) -> bool:
    std = found.crate.library.std("std")
    same = Walk().descend(Found(std, ROOT), found.item.path.split("::")) if std else []
    return any((one.crate, one.number) == (found.crate, found.number) for one in same)
