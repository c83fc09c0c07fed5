"""Whether a workspace has an item's features on, and the command that would turn them on."""

from typing import NamedTuple

from grammar.cfg import Cfg, option, simplified
from resolver.api import gates
from resolver.api.gates import implied_features
from resolver.api.index import ALWAYS
from resolver.api.library import ApiCrate
from resolver.api.read.path_walk import Found, Hop
from resolver.cargo import CargoCrate

ONLY_IN_TESTS = "only in tests"
NOT_BUILT = "not in this build"
UNDECIDED = "a build script decides"


class Availability(NamedTuple):
    features: tuple[str, ...]  # that gate it, as the first crate of the path names them; else `crate/feature`
    missing: tuple[str, ...]
    cfg: str  # the whole condition, where it says more than "all of these features"
    enabled: bool | None  # None when a build script decides
    command: str  # that adds the crate or the features


def _enabling(parent: ApiCrate, child: ApiCrate, feature: str) -> str | None:
    """The narrowest feature of `parent` that turns on one of a dependency's."""
    if not isinstance(parent.crate, CargoCrate):
        return None
    manifest = parent.crate.manifest
    keys = [declared.name for declared in manifest.dependencies if declared.package == child.package]
    spellings = {f"{key}{mark}/{feature}" for key in keys for mark in ("", "?")}
    names = [name for name, implied in manifest.features.items() if spellings & set(implied)]
    return min(
        names,
        key=lambda name: (name != feature, name == "default", len(manifest.features[name])),
        default=None,
    )


def _as_documented(crate: ApiCrate, feature: str) -> str:
    """`derive = ["serde_derive"]` is the name to use, not the optional dependency's; nor is `_sqlite` one."""
    table = crate.crate.manifest.features if isinstance(crate.crate, CargoCrate) else {}
    if feature.startswith("_"):
        closures = {
            name: implied_features(table, name) for name in table if name != "default" and name[0] != "_"
        }
        enabling = [name for name, implied in closures.items() if feature in implied]
        return min(enabling, key=lambda name: (len(closures[name]), len(name)), default=feature)
    names = [name for name, implied in table.items() if tuple(implied) == (feature,) and name != "default"]
    is_implicit = tuple(table.get(feature, ())) == (f"dep:{feature}",)
    return names[0] if is_implicit and len(names) == 1 else feature


def _seen_from_first(crates: list[ApiCrate], position: int, feature: str) -> str | None:
    """A feature of a crate on the path, as a feature of the path's first crate."""
    name: str | None = _as_documented(crates[position], feature)
    for child in range(position, 0, -1):
        name = name and _enabling(crates[child - 1], crates[child], name)
    return name


def _command(crate: ApiCrate, features: list[str]) -> str:
    listed = f" --features {','.join(features)}" if features else ""
    if crate.role == "member":
        return f"cargo build -p {crate.package}{listed}" if features else ""
    if crate.is_std or (crate.role == "direct" and not features):
        return ""
    workspace = crate.library.workspace
    if crate.role != "direct" or crate.place is None:
        return f"cargo add {crate.package}@{crate.version.partition('+')[0]}{listed}"
    current = workspace.members.get(workspace.layout.current or "")
    use = min(
        crate.place.uses, key=lambda use: (not current or use.member != current.name, use.kind != "normal")
    )
    words = ["cargo add", crate.package]
    if use.key != crate.package:
        words.append(f"--rename {use.key}")
    if use.kind != "normal":
        words.append(f"--{use.kind}")
    if len(workspace.members) > 1:
        words.append(f"-p {use.member}")
    return " ".join(words) + listed


def availability(hops: tuple[Hop, ...]) -> Availability:
    conditions: dict[ApiCrate, list[Cfg]] = {}
    for crate, gate in hops:
        conditions.setdefault(crate.library.crate(crate.crate) if crate.layer else crate, []).append(
            crate.index.gate(gate)
        )
    crates = list(conditions)
    features: dict[str, None] = {}
    missing: dict[str, None] = {}
    additions: dict[ApiCrate, dict[str, None]] = {crates[0]: {}}
    remarks: list[str] = []
    verdicts: list[bool | None] = []
    for position, crate in enumerate(crates):
        condition = gates.without_met(simplified("all", conditions[crate]), crate.crate.cfg)
        verdicts.append(condition.holds(crate.crate.cfg))
        asked = gates.features_in(condition)
        plain = simplified("all", [option("feature", name) for name in asked])
        if condition != plain:
            place = f" in {crate.package}" if position else ""
            remarks.append(f"cfg({condition.text}){place}")
        needed = gates.features_to_add(condition, crate.crate.cfg) or []
        # A new dependency asks for what it uses, even if another has turned that on.
        is_new = crates[0].role == "indirect" and condition == plain
        for feature in asked:
            outer = _seen_from_first(crates, position, feature)
            features[outer or f"{crate.package}/{feature}"] = None
            if feature in needed:
                missing[outer or f"{crate.package}/{feature}"] = None
            if feature in needed or (is_new and outer):
                additions.setdefault(crates[0] if outer else crate, {})[outer or feature] = None
    enabled = False if False in verdicts else None if None in verdicts else True
    commands = [_command(crate, list(names)) for crate, names in additions.items()]
    return Availability(
        tuple(features), tuple(missing), " and ".join(remarks), enabled, " && ".join(filter(None, commands))
    )


def script_notes(found: Found, rivals: int) -> list[str]:
    """For an item that waits for a build script: on what grounds it was chosen, of `rivals` and itself."""
    inferred = {
        f"the build script of {crate.package} has not run; its feature `{choice.feature}` points to "
        f'cfg({name} = "{choice.value}"), so '
        + ("that is what was read" if found.is_built else "expect this item to be left out"): None
        for crate, gate in found.gates
        for name in sorted(gates.names_in(crate.index.gate(gate)))
        if (choice := crate.choice(name))
    }
    undecided = (
        f"this is one of {rivals + 1} definitions that a build script chooses between, and may not be the "
        "one that is built; after `cargo check` the answer is exact"
    )
    return [*inferred, undecided] if rivals else list(inferred)


def is_undecided(hops: tuple[Hop, ...]) -> bool:
    """Whether it is for a build script to say, and the features do not tell."""
    return any(
        crate.holds(gate) is None and not any(map(crate.choice, gates.names_in(crate.index.gate(gate))))
        for crate, gate in hops
        if gate != ALWAYS
    )


def build_remark(hops: tuple[Hop, ...]) -> str:
    return why_off(hops) or (UNDECIDED if is_undecided(hops) else "")


def why_off(hops: tuple[Hop, ...]) -> str:
    """Empty for what the workspace builds."""
    if all(gate == ALWAYS or crate.holds(gate) is not False for crate, gate in hops):
        return ""
    if all(crate.holds(gate) is not False or crate.holds_in_tests(gate) for crate, gate in hops):
        return ONLY_IN_TESTS
    missing = availability(hops).missing
    return f"needs feature {', '.join(missing)}" if missing else NOT_BUILT
