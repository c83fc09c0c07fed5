"""Every kind of source, judged by Cargo wherever Cargo can say."""

import re
import shutil

import pytest

from grammar.errors import CbhError, InputError
from resolver.cargo import Workspace


def source_text(crate):
    with open(crate.root) as file:
        return file.read().strip()


@pytest.fixture
def published(registry):
    for version in ("0.9.0", "1.0.0", "1.1.0"):
        registry.publish(
            "leaf", version, '[lib]\nname = "foliage"\n[features]\ndefault = ["a"]\na = []\nb = []'
        )
    return registry.publish("twig", "1.0.0", '[dependencies]\nleaf = { version = "1", features = ["b"] }')


@pytest.fixture
def locked(project, published):
    """Locked to leaf 1.0.0, with 1.1.0 on disk too."""
    project.app('[dependencies]\ntwig = "1"\nleaf = "1"\nold = { package = "leaf", version = "0.9" }').cargo(
        "fetch"
    )
    project.cargo("update", "leaf@1.1.0", "--precise=1.0.0")
    project.cargo("fetch")
    published.requests.clear()
    return project


@pytest.fixture
def repository(elsewhere):
    """A git repository that is a workspace, with a branch and a tag."""
    repo = elsewhere("repo")
    shared = '[workspace]\nmembers = ["crates/*"]\n[workspace.package]\nversion = "1.4.0"\n'
    repo.write({"Cargo.toml": shared + '[workspace.dependencies]\ninner = { path = "crates/inner" }'})
    repo.write(
        {
            "crates/deep/Cargo.toml": '[package]\nname = "leaf"\nversion.workspace = true\n'
            "[dependencies]\ninner.workspace = true"
        }
    )
    repo.package("crates/inner")
    repo.git("init", "-b", "main")
    for text, mark in (
        ("// tagged", ("tag", "v1")),
        ("// branched", ("branch", "x/y")),
        ("// head", ("status",)),
    ):
        repo.write({"crates/deep/src/lib.rs": text})
        repo.git("add", ".")
        repo.git("commit", "-m", text)
        repo.git(*mark)
    return repo.path.as_uri()


def test_the_lockfile_decides(locked, published):
    assert locked.assert_like_cargo() == 4
    leaf = locked.dependency("foliage")
    assert (leaf.version, leaf.reason, leaf.is_immutable) == ("1.0.0", "locked in Cargo.lock", True)
    assert leaf.build.crate(leaf.id, False) is leaf
    assert published.requests == []


def as_format_1(text):
    packages = re.findall(r'name = "(.*)"\nversion = "(.*)"\nsource = "(.*)"\nchecksum = "(.*)"', text)
    text = re.sub(r"(?m)^(checksum = .*|version = \d)\n", "", text)
    for name, version, source, _ in packages:
        text = re.sub(rf' "{name}( {version})?",', f' "{name} {version} ({source})",', text)
    checksums = "".join(f'"checksum {n} {v} ({s})" = "{c}"\n' for n, v, s, c in packages)
    return text.replace("[[package]]", "[root]", 1) + "\n[metadata]\n" + checksums


@pytest.mark.parametrize(
    "rewrite",
    [
        as_format_1,
        lambda text: text.replace("version = 4\n", ""),
        lambda text: text.replace("version = 4\n", "version = 3\n"),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    ],
)
def test_every_lockfile_format(locked, rewrite):
    before = locked.open().packages.locked
    locked.write({"Cargo.lock": rewrite((locked.path / "Cargo.lock").read_text()).encode()})
    assert locked.open().packages.locked == before
    assert locked.dependency("foliage").version == "1.0.0"
    locked.assert_like_cargo()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<<<<<<< HEAD", r"Cargo.lock is not valid TOML: .*line 1"),
        ("version = 9", "formats 1 to 4"),
        ('[[package]]\nname = "../x"\nversion = "1.0.0"', "not a package name"),
    ],
)
def test_a_broken_lockfile_is_an_error_and_not_a_guess(locked, text, message):
    with pytest.raises(InputError, match=message):
        locked.write({"Cargo.lock": text}).dependency("foliage")


def test_with_no_lockfile_the_requirement_decides(locked, published):
    (locked.path / "Cargo.lock").unlink()
    leaf = locked.dependency("foliage")
    assert (leaf.version, published.requests) == ("1.1.0", [])
    assert (
        leaf.reason
        == "the newest version on disk that meets `1`; there is no Cargo.lock, so Cargo may choose another"
    )
    locked.assert_like_cargo()


def test_unlocked_requirements_agree_on_one_version(locked, published):
    published.publish("stem", "1.0.0", '[dependencies]\nleaf = { version = "~1.0", features = ["b"] }')
    locked.app('[dependencies]\nleaf = "1"\nstem = "1"').cargo("fetch")
    (locked.path / "Cargo.lock").unlink()
    assert locked.dependency("foliage").version == "1.0.0"
    locked.assert_like_cargo()


def test_a_stale_lockfile_yields_to_the_manifest(locked):
    locked.app('[dependencies]\ntwig = "1"\nleaf = "1.1"', version="0.2.0")
    leaf = locked.dependency("foliage")
    assert leaf.version == "1.1.0"
    assert "Cargo.lock is behind the manifests" in leaf.reason
    locked.assert_like_cargo()


def test_another_version_never_stands_in(locked, home):
    for path in [*home.glob("registry/*/*/leaf-1.0.0*")]:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    app = locked.open(offline=True).select()
    assert source_text(app.dependencies["twig"]) == "// twig 1.0.0"
    leaf = app.dependencies["leaf"]
    assert (leaf.version, leaf.is_proc_macro, leaf.dependencies) == ("1.0.0", False, {})
    with pytest.raises(CbhError, match=r"leaf 1\.0\.0 is not on disk .* --offline"):
        _ = leaf.root
    locked.app('[dependencies]\nleaf = "3"')
    with pytest.raises(
        CbhError, match=r"no version on disk meets the requirement leaf 3 \(only 0.9.0, 1.1.0\)"
    ):
        _ = locked.dependency("leaf", offline=True).root


def test_an_archive_alone_is_unpacked_into_our_cache(locked, home, published):
    locked.dependency("foliage")  # the stored graph now names folders that are about to vanish
    shutil.rmtree(home / "registry" / "src")
    with pytest.raises(CbhError, match="may not write"):
        _ = locked.dependency("foliage", read_only=True).root
    for _ in range(2):
        leaf = locked.dependency("foliage", offline=True)
        assert (source_text(leaf), leaf.features) == ("// leaf 1.0.0", {"default", "a", "b"})
        assert [path.name for path in home.glob("cbh-cache/registry/src/*/*")] == ["leaf-1.0.0"]
        shutil.rmtree(home / "cbh-cache")
    assert not (home / "registry" / "src").exists()
    assert published.requests == []


def test_a_half_unpacked_source_is_passed_over(locked, home):
    (tree,) = home.glob("registry/src/*/leaf-1.0.0")
    (tree / ".cargo-ok").unlink()
    (tree / "src" / "lib.rs").write_text("// cut sh")
    assert source_text(locked.dependency("foliage")) == "// leaf 1.0.0"


def test_a_cache_that_cannot_be_written_is_only_slower(locked, home, monkeypatch):
    shutil.rmtree(home / "registry" / "src")
    monkeypatch.setenv("CBH_CACHE_DIR", str(locked.path / "Cargo.toml" / "cache"))
    assert source_text(locked.dependency("foliage")) == "// leaf 1.0.0"


def test_a_file_in_a_registry_source(locked, home):
    (file,) = home.glob("registry/src/*/leaf-1.0.0/src/lib.rs")
    assert next(locked.open().candidates(str(file))).features == {"default", "a", "b"}
    alone = next(Workspace.find(str(file)).candidates(str(file)))
    assert (alone.root, alone.features, alone.is_immutable) == (str(file), {"default", "a"}, True)


@pytest.mark.parametrize(
    ("reference", "text"),
    [("", "// head"), (', tag = "v1"', "// tagged"), (', branch = "x/y"', "// branched")],
)
def test_git(project, repository, reference, text):
    project.app(f'[dependencies]\nleaf = {{ git = "{repository}"{reference} }}')
    with pytest.raises(CbhError, match="not checked out; run `cargo fetch`"):
        _ = project.dependency("leaf").root
    project.cargo("fetch")
    assert project.assert_like_cargo() == 3
    assert source_text(project.dependency("leaf")) == text
    (project.path / "Cargo.lock").unlink()
    assert source_text(project.dependency("leaf")) == text


@pytest.mark.parametrize("place", ["Cargo.toml", ".cargo/config.toml"])
@pytest.mark.parametrize("kind", ["path", "git"])
def test_patch(project, published, repository, place, kind):
    entry = 'path = "mine"' if kind == "path" else f'git = "{repository}"'
    patch = f"[patch.crates-io]\nleaf = {{ {entry} }}"
    published.publish(
        "stem", "1.0.0", '[dependencies]\nleaf = "1"\nold = { package = "leaf", version = "0.9" }'
    )
    project.package("mine", name="leaf", version="1.4.0").app('[dependencies]\nstem = "1"').cargo("fetch")
    project.write({place: ((project.path / place).read_text() if place == "Cargo.toml" else "") + patch})
    if kind == "path":  # the lockfile holds until it is updated
        project.assert_like_cargo()
    project.cargo("update")
    project.cargo("fetch")
    project.assert_like_cargo()
    assert "[patch]" in project.dependency("stem").dependencies["leaf"].reason


def test_a_patch_for_a_git_source(project, repository):
    project.package("mine", name="leaf", version="1.4.0")
    project.app(f'[dependencies]\nleaf.git = "{repository}"\n[patch."{repository}/"]\nleaf.path = "mine"')
    for _ in ("unlocked", "locked"):
        assert project.assert_like_cargo() == 2


def test_a_dependency_with_its_own_tests(locked, published):
    published.publish(
        "stem", "1.0.0", '[features]\nx = []\n[dev-dependencies]\ntwig = "1"', {"tests/it.rs": ""}
    )
    locked.app('[dependencies]\nstem = { version = "1", features = ["x"] }').cargo("fetch")
    workspace = locked.open()
    unit, integration = workspace.select("stem", tests=True), workspace.select("stem@1", test="it")
    assert (unit.features, unit.cfg("test", None), list(unit.dependencies)) == ({"x"}, True, ["twig"])
    assert (list(integration.dependencies), integration.dependencies["stem"].is_test) == (
        ["twig", "stem"],
        False,
    )


def test_an_unused_patch_is_not_used(project, published):
    project.package("mine", name="leaf", version="5.0.0")
    project.app('[dependencies]\nleaf = "1"\n[patch.crates-io]\nleaf = { path = "mine" }').cargo("fetch")
    project.assert_like_cargo()


@pytest.mark.parametrize(
    ("rest", "config"), [('[replace]\n"leaf:1.1.0" = { path = "mine" }', ""), ("", 'paths = ["mine"]')]
)
def test_replace_and_paths(project, published, rest, config):
    project.package("mine", "[features]\ndefault = []\nb = []", name="leaf", version="1.1.0")
    project.app(f'[dependencies]\ntwig = "1"\n{rest}').write({".cargo/config.toml": config}).cargo("fetch")
    project.assert_like_cargo()
    assert project.dependency("twig").dependencies["leaf"].directory == str(project.path / "mine")


def test_vendored(locked, home, repository):
    with (locked.path / "Cargo.toml").open("a") as file:
        file.write(f'tagged = {{ package = "leaf", git = "{repository}", tag = "v1" }}')
    locked.write({".cargo/config.toml": locked.cargo("vendor", "--respect-source-config")})
    (home / "config.toml").unlink()
    shutil.rmtree(home / "git")
    for name in ("twig", "leaf-0.9.0"):
        (locked.path / "vendor" / name).rename(locked.path / "vendor" / f"any {name}")
    assert locked.assert_like_cargo() == 6
    assert locked.dependency("old").directory == str(locked.path / "vendor" / "any leaf-0.9.0")
    assert locked.call("cache", "verify")[0].ok
    locked.write({"vendor/any twig/src/lib.rs": "// edited"})
    assert "changed or missing: src/lib.rs" in locked.call("cache", "verify")[1]


def test_a_local_registry(project, published, home):
    for path, data in published.routes.items():
        download = re.fullmatch("/dl/(.*)/(.*)/download", path)
        project.write(
            {f"local/{download[1]}-{download[2]}.crate" if download else f"local/index{path}": data}
        )
    (home / "config.toml").unlink()
    config = '[source.crates-io]\nreplace-with = "here"\n[source.here]\nlocal-registry = "local"'
    project.app('[dependencies]\ntwig = "1"').write({".cargo/config.toml": config})
    for _ in ("unlocked", "locked"):
        leaf = project.dependency("twig").dependencies["foliage"]
        assert (source_text(leaf), leaf.features) == ("// leaf 1.1.0", {"default", "a", "b"})
        project.cargo("fetch")


def test_two_registries_with_the_same_name_and_version(project, published, serve):
    private = serve().publish("leaf", "1.1.0", files={"src/lib.rs": "// private"})
    project.write(
        {".cargo/config.toml": f'[registries.ours]\nindex = "sparse+{private.url}/"\ntoken = "hush"'}
    )
    project.app('[dependencies]\nleaf = "1"')
    project.package("sub", '[dependencies]\nleaf = { version = "1", registry = "ours" }')
    project.app('[dependencies]\nleaf = "1"\nsub.path = "sub"').cargo("fetch")
    project.assert_like_cargo()
    assert source_text(project.dependency("sub").dependencies["leaf"]) == "// private"


def test_workspace_inheritance(project, published, elsewhere):
    shared = """
        [workspace]
        members = ["crates/*"]
        resolver = "2"
        [workspace.package]
        version = "3.1.4"
        edition = "2018"
        [workspace.dependencies]
        leaf = { version = "1", default-features = false }
        short = { package = "twig", version = "1" }
        near = { path = "libs/near" }
    """
    member = """
        [package]
        name = "app"
        version.workspace = true
        edition = { workspace = true }
        [dependencies]
        leaf = { workspace = true, features = ["b"] }
        short = { workspace = true, optional = true }
        near.workspace = true
        far = {
            path = "../../../far",
        }
    """
    elsewhere(".").package("far")
    project.package("libs/near").write(
        {"Cargo.toml": shared, "crates/app/Cargo.toml": member, "crates/app/src/lib.rs": ""}
    )
    project.cargo("fetch")
    project.assert_like_cargo({"package": "app", "lib": True})
    project.assert_like_cargo({"package": "app", "lib": True}, all_features=True)
    assert sorted(map(str, project.open().members.values())) == ["app 3.1.4", "near 0.1.0"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "the source of near is not in"),
        ({"near/Cargo.toml": "[package"}, "near.Cargo.toml is not valid TOML"),
        ({"near/Cargo.toml": '[package]\nname = "other"'}, "which has other 0.0.0"),
    ],
)
def test_a_bad_path_dependency_matters_only_when_asked_for(project, files, message):
    near = project.app('[dependencies]\nnear.path = "near"').write(files).dependency("near")
    assert near.dependencies == {}
    with pytest.raises(CbhError, match=message):
        _ = near.root
