"""Feature unification against Cargo, on generated workspaces and on real crates."""

import random
from pathlib import Path

import pytest

from grammar.errors import InputError

FEATURES = ["default", "f1", "f2", "f3"]
TABLES = ["dependencies"] * 4 + [
    "build-dependencies",
    "dev-dependencies",
    "target.'cfg(windows)'.dependencies",
    "target.'cfg(not(windows))'.dependencies",
    "target.'cfg(any(windows, target_os = \"none\"))'.build-dependencies",
]


def random_package(rng, number, count):
    tables, optional, required = {}, set(), set()
    for other in range(number + 1, count):
        renamed = rng.random() < 0.2
        name = f"r-{other}" if renamed else f"p{other}"
        for table in dict.fromkeys(rng.choices(TABLES, k=rng.choice([0, 1, 1, 2]))):
            is_optional = "dev" not in table and rng.random() < 0.4
            (optional if is_optional else required).add(name)
            entry = f'path = "../p{other}", optional = {is_optional}'.lower()
            entry += f", default-features = {rng.random() < 0.5}".lower()
            entry += (
                f", features = {rng.sample(FEATURES[1:], rng.choice([0, 0, 1]))}"
                + f', package = "p{other}"' * renamed
            )
            tables.setdefault(table, []).append(f"{name} = {{ {entry} }}")
    values = [f"{name}/{feature}" for name in sorted(optional | required) for feature in FEATURES[1:]]
    for name in sorted(optional):
        values += [f"{name}?/{feature}" for feature in FEATURES[1:]] + [rng.choice([name, f"dep:{name}"])] * 3
    lines = ["[lib]", "proc-macro = true"] if number and rng.random() < 0.2 else []
    lines.append("[features]")
    for place, feature in enumerate(FEATURES):
        choices = values + FEATURES[place + 1 :]
        lines.append(f"{feature} = {rng.sample(choices, min(len(choices), rng.randrange(4)))}")
    for table, entries in tables.items():
        lines += [f"[{table}]", *entries]
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(24))
def test_generated_workspaces(project, seed):
    rng = random.Random(seed)
    count = 7
    project.write({"Cargo.toml": f'[workspace]\nresolver = "{seed % 3 + 1}"\nmembers = ["p*"]'})
    for number in range(count):
        project.package(f"p{number}", random_package(rng, number, count))
        if rng.random() < 0.5:
            project.write({f"p{number}/build.rs": "fn main() {}"})
    select = {"package": "p0", "lib": True}
    project.assert_like_cargo(select)
    project.assert_like_cargo(select | {"tests": True}, features=("f1",), no_default_features=True)
    project.assert_like_cargo(select, all_features=True, target="x86_64-pc-windows-msvc")
    project.assert_like_cargo({"package": "p1", "lib": True}, features=("f2",))


REAL = """
[dependencies]
axum = { version = "0.8", features = ["macros"] }
clap = { version = "4", features = ["derive"], optional = true }
digest = { package = "md-5", version = "0.10" }
sha1 = "0.10"
tokio = { version = "1", features = ["full"] }
tracing-subscriber = { version = "0.3", features = ["env-filter"] }
bitflags1 = { package = "bitflags", version = "1" }
bitflags = "2"
[target.'cfg(unix)'.dependencies]
nix = { version = "0.29", features = ["fs"] }
[build-dependencies]
serde_json = { version = "1", features = ["preserve_order"] }
[dev-dependencies]
proptest = "1"
tokio = { version = "1", features = ["test-util"] }
"""


@pytest.fixture
def real(project, monkeypatch, tmp_path):
    monkeypatch.setenv("CARGO_HOME", str(Path(__file__).parents[2] / ".cache" / "resolver-cargo-home"))
    monkeypatch.setenv("CBH_CACHE_DIR", str(tmp_path / "cache"))
    return project.write({"build.rs": "fn main() {}"})


@pytest.mark.parametrize("edition", ["2018", "2021", "2024"])
def test_real_crates(real, edition):
    real.app(REAL, edition=edition).cargo("fetch")
    assert real.assert_like_cargo() > 60
    real.assert_like_cargo({"lib": True, "tests": True}, all_features=True)
    real.assert_like_cargo(target="x86_64-pc-windows-msvc", features=("clap/env",))
    real.assert_like_cargo({"package": "tower", "lib": True})

    tree = real.cargo("tree", "--edges=no-dev", "--prefix=none", "--format={p}|{f}").replace(" (*)", "")
    theirs = {(*line.split("|")[0].split()[:2], line.split("|")[1]) for line in tree.splitlines()}
    units = real.open().select().build.graph.units
    assert {
        (name, f"v{version}", ",".join(sorted(on))) for ((name, version, _), _), (on, _) in units.items()
    } == theirs


def test_an_unknown_feature_lists_the_known_ones(project):
    project.app("[features]\nfast = []\nsmall = []")
    assert project.open(features=("fast,app/small",)).select().features == {"fast", "small"}
    with pytest.raises(InputError, match="app has no feature `fsat`; choose from: fast, small"):
        project.open(features=("fsat",)).select()


@pytest.mark.parametrize(
    ("edition", "shared", "own", "has_defaults"),
    [("2021", "true", "false", True), ("2024", "false", "true", True), ("2024", "true", "false", False)],
)
def test_default_features_of_an_inherited_dependency(project, edition, shared, own, has_defaults):
    rest = f"""
        [workspace.dependencies]
        leaf = {{ path = "leaf", default-features = {shared} }}
        [dependencies]
        leaf = {{ workspace = true, default-features = {own} }}
        """
    project.package("leaf", "[features]\ndefault = []").app(rest, edition=edition)
    assert ("default" in project.dependency("leaf").features) == has_defaults
    if has_defaults:  # before 1.99, Cargo refuses the other
        project.assert_like_cargo()


@pytest.mark.parametrize("mode", ["selected", "workspace", "package"])
@pytest.mark.parametrize("unstable", ["true", "false"])
def test_feature_unification(project, monkeypatch, mode, unstable):
    config = f'resolver.feature-unification = "{mode}"\nunstable.feature-unification = {unstable}'
    project.write({".cargo/config.toml": config})
    project.write({"Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["one", "two"]'})
    project.package("leaf", "[features]\na = []\nb = []\nc = []")
    project.package("one", '[features]\nx = []\n[dependencies]\nleaf.path = "../leaf"')
    rest = """
        [features]
        x = ["leaf/b"]
        [dependencies]
        leaf = { path = "../leaf", features = ["a"] }
        [dev-dependencies]
        leaf = { path = "../leaf", features = ["c"] }
        """
    project.package("two", rest)
    is_on = "a" in project.open().select("one").dependencies["leaf"].features
    assert is_on == ("[a" in project.cargo("tree", "-p", "one", "--format=[{f}]"))  # as this toolchain has it
    monkeypatch.setenv("RUSTC_BOOTSTRAP", "1")
    select = {"package": "one", "lib": True}
    project.assert_like_cargo(select)
    project.assert_like_cargo(select, features=("x",))
    project.assert_like_cargo(select | {"tests": True})
