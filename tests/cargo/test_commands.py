"""`workspace` and `cache`, and the view of packages that they share with the API index."""

import os
import shutil

import pytest

from grammar.errors import CbhError, InputError
from resolver.cargo.packages import DirectDependency
from resolver.cargo.platforms import host_triple

APP = """
[dependencies]
short = { package = "twig", version = "1" }
idle = { version = "1", optional = true }
[dev-dependencies]
leaf = { version = "1", features = ["testing"] }
"""


@pytest.fixture
def app(project, registry):
    registry.publish("leaf", "1.0.0", 'description = "Green"\n[features]\ntesting = []\nb = []').publish(
        "idle", "1.0.0"
    )
    registry.publish("stem", "1.0.0").publish(
        "spare", "1.0.0", '[features]\ndefault = []\n[dependencies]\nleaf = "1"'
    )
    registry.publish(
        "twig", "1.0.0", '[dependencies]\nstem = "1"\nleaf = { version = "1", features = ["b"] }'
    )
    project.app(APP).cargo("fetch")
    return project


def test_packages_know_their_place_in_the_graph(app, registry):
    packages = app.open().packages
    assert [(package.id.name, package.role, package.uses) for package in packages.all()] == [
        ("app", "member", ()),
        ("leaf", "direct", (DirectDependency("app", "leaf", "leaf", "dev"),)),
        ("twig", "direct", (DirectDependency("app", "short", "short", "normal"),)),
        ("stem", "indirect", ()),
        ("idle", "inactive", ()),
    ]
    leaf = packages.library(packages.choose("leaf"))
    assert (leaf.features, leaf.manifest.about["description"]) == ({"b"}, "Green")
    assert packages.library(packages.choose("short")).package == "twig"
    with pytest.raises(CbhError, match="neither in the dependency graph nor on disk"):
        packages.library(packages.choose("spare", download=False))
    spare = packages.library(packages.choose("spare"))
    assert (spare.features, spare.dependencies["leaf"].version) == ({"default"}, "1.0.0")
    reason = "the newest version in the registry; it is not in this workspace's graph"
    assert packages.reason(spare.id) == reason
    assert [package.name for package in packages.cached()] == ["idle", "leaf", "spare", "stem", "twig"]


def test_workspace_views(app, home):
    summary = app.call("workspace")[1].splitlines()
    assert "1 member, 2 direct and 1 indirect dependencies" in summary[0]
    assert summary[1:] == [
        "app 0.1.0   member  lib",
        "leaf 1.0.0  direct  dev",
        "twig 1.0.0  direct  as short",
    ]
    assert app.call("workspace", "features", "leaf")[1].endswith("leaf 1.0.0 (direct) on: b; off: testing")
    assert "idle 1.0.0  direct" in app.call("workspace", "deps", all_features=True)[1]
    assert 'target_os="wasi"' in app.call("workspace", "target", target="wasm32-wasip1")[0].cfgs
    shutil.rmtree(home / "registry")
    result, text = app.call("workspace", "deps")
    assert [package.name for package in result.packages if package.on_disk] == ["app"]
    assert "stem 1.0.0  indirect  not on disk" in text


def test_workspace_outside_a_project(elsewhere):
    with pytest.raises(InputError, match=r"no Cargo\.toml at, above or below"):
        elsewhere(".").call("workspace")


def test_a_long_listing_is_cut_for_a_model(project):
    project.app("[dependencies]\n" + "".join(f'name{number} = "1"\n' for number in range(400)))
    result, text = project.call("workspace", "deps")
    assert (len(result.packages), len(text) < 8000) == (401, True)
    assert text.endswith("more; -p NAME shows one, and --json all.")


def files(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


def test_prune_removes_only_what_is_ours_and_unreferenced(app, home, elsewhere):
    cache = elsewhere("cargo home/cbh-cache")
    other = elsewhere("other").app('[dependencies]\nspare = "1"')
    other.call("read", ("spare",))
    app.call("workspace")
    kept = [
        "api/leaf-1.0.0-0a1b2c3d.sqlite",
        "api/leaf-1.0.0-0a1b2c3d.sqlite-wal",
        "api/notes.md",
        "scripts/mine.sh",
        "other/x",
    ]
    cache.write(dict.fromkeys([*kept, "api/leaf-1.0.0-rc.1-0a1b2c3d.sqlite", "rustdoc/leaf-0.9.0.json"], ""))

    def pruned(**fields):
        return {entry[:3] for entry in app.call("cache", "prune", **fields)[0].entries if entry.version}

    before = files(home)
    assert pruned(dry_run=True) == {("api", "leaf", "1.0.0-rc.1"), ("rustdoc", "leaf", "0.9.0")}
    assert files(home) == before
    other.write({"Cargo.toml": "[broken"})
    assert pruned() == set()
    shutil.rmtree(other.path)
    assert {("archive", "spare", "1.0.0"), ("source", "spare", "1.0.0")} < pruned()
    assert all(path.is_relative_to(cache.path) for path in before - files(home))
    assert all((cache.path / name).exists() for name in kept)
    assert app.call("cache", "prune")[1].startswith("Nothing to prune")
    with pytest.raises(InputError, match="read-only"):
        app.call("cache", "prune", context={"read_only": True})


@pytest.mark.parametrize("name", ["cargo home", "link"])
def test_our_cache_is_never_cargos_own_folder(name, app, home, monkeypatch, elsewhere):
    home.with_name("link").symlink_to(home)
    monkeypatch.setenv("CBH_CACHE_DIR", str(home.with_name(name)))
    before = files(home)
    elsewhere(".").call("cache", "prune")
    assert files(home) == before


def test_status_and_list(app, home):
    app.call("fetch", "spare")
    (home / "cbh-cache" / "stray").write_text("12345")
    status, text = app.call("cache")
    assert ("other", 1, 5, 0) in status.totals
    assert {total.kind: total.unused for total in status.totals}["source"] == 1
    assert "for 1 known workspace\n" in text
    assert "Cargo has 4 archives and 4 unpacked sources" in text
    assert app.call("cache", "list")[0].cargo_crates == (
        "idle-1.0.0",
        "leaf-1.0.0",
        "stem-1.0.0",
        "twig-1.0.0",
    )


def test_verify_finds_what_was_changed(app, home):
    app.call("fetch", "spare")
    result, text = app.call("cache", "verify")
    assert (result.ok, text) == (
        True,
        "Nothing is damaged: 10 of 10 archives and sources match their checksums.",
    )
    next(home.glob("registry/src/*/leaf-1.0.0/src/lib.rs")).write_text("// edited")
    next(home.glob("cbh-cache/registry/cache/*/spare-1.0.0.crate")).write_text("cut")
    result, _ = app.call("cache", "verify")
    assert not result.ok
    found = [(check.name, check.status) for check in result.checks if check.status != "ok"]
    assert found == [("leaf", "damaged"), ("spare", "damaged"), ("spare", "unverifiable")]


def test_the_standard_librarys_source_is_that_of_the_folders_toolchain(project, elsewhere, monkeypatch):
    rustup = elsewhere("rustup").write({"settings.toml": 'default_toolchain = "stable"'})
    for toolchain, version in (("stable", "1.90.0"), ("nightly", "1.92.0-nightly")):
        manifest = f'[pkg.rustc]\nversion = "{version} (abc123 2025-01-01)"'
        lib = f"toolchains/{toolchain}-{host_triple()}/lib/rustlib"
        rustup.write({f"{lib}/multirust-channel-manifest.toml": manifest})
        for name in ("core", "alloc", "std"):
            rustup.write(
                {
                    f"{lib}/src/rust/library/{name}/{file}": 'edition = "2024"'
                    for file in ("Cargo.toml", "src/lib.rs")
                }
            )
    monkeypatch.setenv("RUSTUP_HOME", str(rustup.path))
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("RUSTUP_TOOLCHAIN", raising=False)
    std = project.app().open().sysroot["std"]
    assert (std.version, std.edition, list(std.dependencies)) == ("1.90.0", 2024, ["core", "alloc"])
    project.write({"rust-toolchain.toml": '[toolchain]\nchannel = "nightly"'})
    assert project.open().sysroot["core"].version == "1.92.0-nightly+abc123"
    monkeypatch.setenv("RUSTUP_TOOLCHAIN", "beta")
    assert project.open().sysroot == {}


def test_prune_in_a_shared_folder_removes_only_what_we_wrote(app, home, elsewhere, monkeypatch):
    shared = elsewhere("shared")
    shutil.copytree(home / "registry", shared / "registry")  # another Cargo's
    name = "0123456789abcdef"
    lookalikes = [f"{area}/{name}" for area in ("workspaces", "graphs", "scripts", "expand")]
    lookalikes += [f"api/old-1.0.0-{name}.{suffix}" for suffix in ("index", "search")]
    lookalikes += ["rustdoc/old-1.0.0.json", "api/draft.0123456789ab.tmp", "registry/src/a-1/old-1.0.0/work"]
    shared.write(dict.fromkeys(lookalikes, "theirs"))
    monkeypatch.setenv("CBH_CACHE_DIR", str(shared))
    for path in files(shared.path):
        os.utime(path, (0, 0))
    theirs = files(shared.path)
    app.call("fetch", "spare")
    app.call("search", "leaf")
    (ours,) = shared.path.glob("registry/cache/*/spare-1.0.0.crate")
    ours.with_name("late-1.0.0.crate").write_text("theirs")
    app.call("cache", "prune")
    assert len(list(shared.path.glob("api/*.search"))) > 1  # ours is in use
    shutil.rmtree(app.path)
    elsewhere(".").call("cache", "prune")
    left = files(shared.path) - {shared / ".cbh-swept", ours.with_name("late-1.0.0.crate")}
    assert ours.with_name("late-1.0.0.crate").exists()
    assert theirs <= left
    assert {path.parent.name for path in left - theirs} <= {"graphs", "scripts"}  # still current
