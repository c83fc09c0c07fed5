"""`expand` with `for_lookups`: runs a package's proc macros for the tools that may run nothing."""

from typing import NamedTuple

from grammar.errors import InputError
from grammar.wording import listing
from plugin import lookup
from plugin.expanding.request import Request
from plugin.operation import Context
from plugin.operations import read
from resolver.api.library import Library
from resolver.api.proc_macro_runs import around, lacks_outputs, run_in, with_outputs

_OF_THE_BUILD = ("manifest_path", "features", "all_features", "no_default_features", "target", "offline")
_OWN = ("package", "proc_macros", "for_lookups")
_MOST_NAMED = 8


class Indexed(NamedTuple):
    ok: bool
    packages: list[str]  # those in which look-ups now know what proc macros made
    failures: list[str]

    def text(self) -> str:
        if not self.packages:
            return "OK: no proc macros are called there, so search and read lack nothing."
        known = f"search and read now know what proc macros make in {listing(self.packages, _MOST_NAMED)}"
        if self.ok:
            return f"OK: {known}."
        return "\n".join([f"FAILED in part: {known}, but for these:", *self.failures[:_MOST_NAMED]])


def index_proc_macros(request: Request, context: Context) -> Indexed:
    option = context.option("for_lookups")
    if not request.proc_macros:
        raise InputError(f"{option} runs code, and needs {context.option('proc_macros')}")
    for name, value in request._asdict().items():
        if value != Request._field_defaults[name] and name not in (*_OF_THE_BUILD, *_OWN):
            raise InputError(f"{option} is for a whole package, and takes no {context.option(name)}")

    def question(library: Library) -> Indexed:
        crates = around(library, library.all_named(request.package or "crate"))
        run_in(library, crates)
        done = [with_outputs(crate) for crate in crates if crate.has_stored_outputs]
        failures = [line for crate in done if lacks_outputs(crate) for line in crate.index.macro_failures]
        return Indexed(not failures, list(dict.fromkeys(crate.package for crate in done)), failures)

    build = {name: getattr(request, name) for name in _OF_THE_BUILD}
    return lookup.ask(read.Request((), proc_macros=True, **build), context, question)
