"""A package's targets, and the choice among them."""

import os

from expander.incremental.inputs import Inputs
from grammar.errors import InputError
from grammar.wording import listing
from resolver.cargo.manifest import TARGET_KINDS, Manifest, Target, TargetKind

_FOLDERS = {"bin": os.path.join("src", "bin"), "test": "tests", "example": "examples", "bench": "benches"}
_MAIN = os.path.join("src", "main.rs")


def _by_place(kind: TargetKind, manifest: Manifest, directory: str, inputs: Inputs) -> dict[str, str]:
    found = {manifest.name: _MAIN} if kind == "bin" and inputs.is_file(os.path.join(directory, _MAIN)) else {}
    folder = _FOLDERS[kind]
    for name in inputs.names(os.path.join(directory, folder)):
        if name.startswith("."):
            continue
        if name.endswith(".rs"):
            found[name[:-3]] = os.path.join(folder, name)
        elif inputs.is_file(os.path.join(directory, folder, name, "main.rs")):
            found[name] = os.path.join(folder, name, "main.rs")
    return found


def _old_place(target: Target, manifest: Manifest, directory: str, inputs: Inputs) -> str:
    """Where the 2015 edition also looks for a target that has no path; empty if it is nowhere."""
    beside_lib = os.path.join("src", f"{target.name}.rs")
    places = []
    if manifest.edition == 2015 and target.kind == "bin":
        places = [_MAIN, os.path.join("src", "bin", "main.rs")]
        if manifest.lib is None:
            places.insert(0, beside_lib)
    elif manifest.edition == 2015 and target.kind == target.name == "bench":
        places = [beside_lib]
    return next((place for place in places if inputs.is_file(os.path.join(directory, place))), "")


def discover_targets(manifest: Manifest, directory: str, inputs: Inputs) -> list[Target]:
    """The library, binaries, tests, examples, benches and build script, in that order."""
    targets = [manifest.lib] if manifest.lib else []
    for kind in TARGET_KINDS:
        placed = _by_place(kind, manifest, directory, inputs)
        declared = [
            target._replace(
                path=target.path or placed.get(target.name) or _old_place(target, manifest, directory, inputs)
            )
            for target in manifest.declared[kind]
        ]
        targets += [target for target in declared if target.path]
        if kind in manifest.discovers:
            names, paths = {target.name for target in declared}, {target.path for target in declared}
            targets += [
                Target(kind, name, path, manifest.edition)
                for name, path in placed.items()
                if name not in names and path not in paths
            ]
    if script := manifest.build_script:
        stem = os.path.splitext(os.path.basename(script))[0]
        targets.append(Target("build", f"build-script-{stem}", script, manifest.edition))
    return targets


def _flag(target: Target) -> str:
    return f"--{target.kind} {target.name}" if target.kind in TARGET_KINDS else "--lib"


def choose_target(
    manifest: Manifest, targets: list[Target], kind: TargetKind | None, name: str | None
) -> Target:
    """The target asked for; if none is, the default binary, or the only library or binary."""
    if kind is None and (default := manifest.about.get("default-run")):
        kind, name = "bin", default
    kinds = {None: ("lib", "proc-macro", "bin"), "lib": ("lib", "proc-macro")}.get(kind, (kind,))
    fitting = [target for target in targets if target.kind in kinds and (not name or target.name == name)]
    if len(fitting) == 1:
        return fitting[0]
    choices = fitting or [target for target in targets if target.kind in kinds] or targets
    flags = [_flag(target) for target in choices if target.kind != "build"]
    wanted = {None: "library or binary", "lib": "library"}.get(kind) or f"{kind} target"
    problem = "several targets" if fitting else f"no {wanted} named `{name}`" if name else f"no {wanted}"
    raise InputError(
        f"{manifest.name} has {problem}" + (f"; choose one of: {listing(flags)}" if flags else "")
    )


def likeliest_first(targets: list[Target], path: str) -> list[tuple[Target, bool]]:
    """The targets that may hold a file of the package, each with whether it is built as a test."""
    folder = os.path.dirname(path)

    def distance(target: Target) -> int:
        if target.path == path:
            return 0
        home = os.path.dirname(target.path)
        if home and os.path.join(folder, "").startswith(os.path.join(home, "")):
            return 1000 - home.count(os.sep)  # src/bin/a/x.rs is likelier in src/bin/a than in src
        return 2000 if target.kind != "build" or folder.startswith("src") else 1500

    ranked = []
    for target in targets:
        is_test = target.kind in ("test", "bench")
        ranked.append((distance(target), False, target, is_test))
        if not is_test and target.kind != "build":
            ranked.append((distance(target), True, target, True))
    return [(target, is_test) for _, _, target, is_test in sorted(ranked, key=lambda entry: entry[:2])]
