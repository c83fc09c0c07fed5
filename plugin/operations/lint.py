"""`cbh lint`."""

from collections import Counter
from typing import Annotated, Literal, NamedTuple

from expander.crates import Crate
from expander.diagnose.diagnostics import Diagnostic
from expander.diagnose.places import Places
from expander.lint.findings import BY_DEFAULT, Finding, LintCode
from expander.lint.linter import lint, reported
from expander.lint.package import LintedPackage
from expander.stack import with_deep_stack
from grammar.errors import InputError
from grammar.lexer import LexError
from grammar.wording import counted, listing
from plugin import build_options
from plugin.expanding import request as expanding
from plugin.expanding.driver import Driver
from plugin.linting.package_files import package_of
from plugin.operation import Arg, Context, Operation
from plugin.project_folder import ManifestPath

_NEED_CALLS = frozenset({LintCode.UNUSED_RULE, LintCode.UNTESTED_RULE})


class Request(NamedTuple):
    """Check `macro_rules!` definitions for mistakes, called or not, with no build.

    It finds dead rules, misused metavariables, paths that break in another crate, arguments that are
    evaluated twice, and a caller's code inside `unsafe`. The exit status is 1 if it finds any.
    """

    file: Annotated[
        str | None, Arg("Check only this file. Default: all the package's targets.", positional=True)
    ] = None
    warn: Annotated[
        tuple[str, ...], Arg("Also report this, such as `unused-rule`.", flags=("-W",), metavar="CODE")
    ] = ()
    allow: Annotated[tuple[str, ...], Arg("Do not report this.", flags=("-A",), metavar="CODE")] = ()
    pedantic: Annotated[bool, Arg("Also run every check that is off by default.")] = False
    package: Annotated[
        str | None, Arg("A member, or any package in the graph.", flags=("-p",), metavar="NAME[@VERSION]")
    ] = None
    workspace: Annotated[bool, Arg("Every member of the workspace.")] = False
    lib: Annotated[bool, Arg("Only the library, and only its calls.")] = False
    bin: Annotated[str | None, Arg("Only this binary, and only its calls.", metavar="NAME")] = None
    example: Annotated[str | None, Arg("Only this example.", metavar="NAME")] = None
    test: Annotated[str | None, Arg("Only this integration test.", metavar="NAME")] = None
    bench: Annotated[str | None, Arg("Only this benchmark.", metavar="NAME")] = None
    tests: Annotated[bool, Arg("With `--lib` or `--bin`, the calls under `cfg(test)`.")] = False
    manifest_path: ManifestPath = None
    features: build_options.Features = ()
    all_features: build_options.AllFeatures = False
    no_default_features: build_options.NoDefaultFeatures = False
    target: build_options.Target = None
    cfg: build_options.Cfgs = ()
    edition: Annotated[
        Literal["2015", "2018", "2021", "2024"] | None,
        Arg("For a file outside any package. Default: 2021.", metavar="YEAR"),
    ] = None
    offline: build_options.Offline = False


class LintReport(NamedTuple):
    ok: bool
    macros: int  # how many definitions were checked
    diagnostics: list[Diagnostic]


def run(request: Request, context: Context) -> LintReport:
    try:
        return with_deep_stack(lambda: _run(request, context))
    except LexError as error:
        from plugin.expanding.extras import unreadable

        raise unreadable(error, context.cwd) from error


def _run(request: Request, context: Context) -> LintReport:
    codes = (frozenset(LintCode) if request.pedantic else BY_DEFAULT | _codes(request.warn)) - _codes(
        request.allow
    )
    if request.file == "-":
        raise InputError("standard input is not read: name a file")
    shared = {name: value for name, value in request._asdict().items() if name in expanding.Request._fields}
    driver = Driver(expanding.Request(**shared), context)
    findings: list[Finding] = []
    count = 0
    for name in _packages(request, driver):
        driver.request = driver.request._replace(package=name)
        crates = driver.targets()
        package = package_of(driver.session, crates, *filter(None, [driver.file]))
        paths = package.paths if driver.file is None else [driver.file]
        macros = [each for path in paths for each in package.macros_in(path)]
        count += len(macros)
        found = lint(package, macros, codes)
        if codes & _NEED_CALLS and macros:
            dead = {each.at.place() for each in found if each.code is LintCode.UNREACHABLE_RULE}
            unused = _unused_rules(driver, package, driver.targets(with_tests=True))
            found += [
                each
                for each in unused
                if each.code in codes and each.at.origin.source.path in paths and each.at.place() not in dead
            ]
        findings += reported(package, found)
    places = Places(context.cwd)
    diagnostics = list(dict.fromkeys(each.diagnostic(places) for each in findings))
    return LintReport(not diagnostics, count, diagnostics)


def _codes(names: tuple[str, ...]) -> frozenset[LintCode]:
    spelled = [name.strip().replace("_", "-") for listed in names for name in listed.split(",")]
    known = [code.value for code in LintCode]
    for name in spelled:
        if name not in known:
            raise InputError(f"`{name}` is not a check; choose from: {listing(known)}")
    return frozenset(map(LintCode, spelled))


def _packages(request: Request, driver: Driver) -> list[str | None]:
    """As for Cargo, a workspace with no package of its own stands for its default members."""
    workspace = driver.workspace
    if workspace is None or request.package is not None or driver.file is not None:
        return [request.package]
    folders = list(workspace.members) if request.workspace else workspace.layout.default_members
    if len(folders) <= 1 and not request.workspace:
        return [None]
    return [workspace.members[folder].name for folder in folders]


def _unused_rules(driver: Driver, package: LintedPackage, crates: list[Crate]) -> list[Finding]:
    from expander.lint.unused_rules import RuleCoverage

    coverage = RuleCoverage()
    for expansion in driver.expand_targets(crates):
        coverage.add(expansion)
    return coverage.findings(package)


def text(result: LintReport) -> str:
    checked = counted(result.macros, "macro")
    if result.ok:
        return f"OK: no findings in {checked}."
    by_code = Counter([each.code for each in result.diagnostics])
    kinds = ", ".join([f"{count:,} {code}" for code, count in by_code.most_common()])
    summary = (
        f"{counted(len(result.diagnostics), 'finding')} in {checked}: {kinds}.\n"
        "To allow one, put `// cbh: allow(CODE)` above its line, its rule or its macro."
    )
    return "\n\n".join([*[each.rendered() for each in result.diagnostics], summary])


OPERATION = Operation(Request, run, text, read_only=True)
