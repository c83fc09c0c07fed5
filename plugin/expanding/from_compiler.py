"""`compiler`: the compiler's expansion of the target, narrowed to the file or item that was asked for."""

import os
from typing import Any

from expander.diagnose.compiler_excerpt import call_on_line, item_on_line, laid_out, narrowed
from expander.nameres.module_search import module_of_file
from expander.nameres.session import Session
from grammar.errors import InputError
from plugin.building.compiler_expansion import compiler_expansion
from plugin.expanding.driver import Driver
from plugin.expanding.request import Request
from plugin.expanding.result import ExpandResult
from plugin.operation import Context
from resolver.cargo import CargoCrate, lone_crate

_OURS_ALONE = ("code", "only", "skip", "depth", "trace", "html", "std", "cfg", "proc_macros")


def ask_compiler(request: Request, context: Context) -> ExpandResult:
    compiler = context.option("compiler")
    for name in _OURS_ALONE:
        if getattr(request, name) != Request._field_defaults[name]:
            raise InputError(
                f"{context.option(name)} cannot go with {compiler}: the compiler expands a whole target"
            )
    if request.file == "-" or request.stdin:
        raise InputError(f"{compiler} needs a saved file, since the compiler reads the whole target")
    # Our own reading finds the target and the module. The item may be one that only a proc macro makes.
    driver = Driver(request._replace(depth=0, item=None, line=None), context)
    expansion = driver.expand()
    crate = expansion.unit.crate
    module = module_of_file(expansion.unit, driver.file, True) if driver.file else None
    if not isinstance(crate, CargoCrate) or (driver.file and module is None):
        raise InputError(f"{compiler} needs a Cargo target, and {request.file} is part of none")
    item = request.item
    call = None
    if item is None and module is not None and request.line is not None:
        call = call_on_line(module, request.line)
        item = item_on_line(module, request.line) if call is None else None
    text, errors = _compile(crate, request, context)
    session, output = Session(), lone_crate("-", crate.edition)
    session.unsaved[output.root] = text
    result = ExpandResult(driver, expansion)
    result.request, result.compiler_errors = request._replace(item=item, line=None), errors
    result.text = laid_out(narrowed(session.unit(output).root, module, item, call), crate.edition)
    if request.diff:
        from plugin.expanding.diff import difference

        result.diff = difference(result)
    return result


def _compile(crate: CargoCrate, request: Request, context: Context) -> tuple[str, str]:
    kind: Any = "lib" if crate.is_proc_macro else crate.target.kind
    if kind == "build":
        raise InputError("Cargo cannot be asked for the expansion of a build script")
    workspace = crate.build.workspace
    is_member = crate.id in workspace.members.values()
    return compiler_expansion(
        context,
        manifest_path=os.path.join(crate.directory if is_member else workspace.directory, "Cargo.toml"),
        package=None if is_member else f"{crate.package}@{crate.version}",
        kind=kind,
        name=crate.target.name,
        features=request.features,
        all_features=request.all_features,
        no_default_features=request.no_default_features,
        cfg_test=crate.is_test,
        triple=request.target,
        offline=request.offline,
    )
