"""The less usual rules of the Cargo reference, by chapter. Cargo is the judge of each."""

import json
import os
import shutil

import pytest

from resolver.cargo.platforms import host_triple

FEATURES = '[features]\ndefault = ["a"]\na = []\nb = []'


def metadata(project):
    return json.loads(project.cargo("metadata", "--no-deps", "--format-version=1"))


def assert_same_workspace(project):
    theirs, ours = metadata(project), project.open()
    assert ours.root == theirs["workspace_root"]
    assert set(ours.members) == {os.path.dirname(each["manifest_path"]) for each in theirs["packages"]}


# Workspaces


def test_a_path_dependency_outside_the_root_that_points_at_it_is_a_member(project, elsewhere):
    project.app('[workspace]\n[dependencies]\nout.path = "../out"\nfar.path = "../far"').package("../far")
    project.package("../out", 'workspace = "../my project"\n[dependencies]\ninner.path = "inner"')
    project.package("../out/inner")  # in the workspace that the package above it points at
    for start in (project, elsewhere("out"), elsewhere("out/inner")):
        assert_same_workspace(start)


@pytest.mark.parametrize(
    "table",
    [
        'members = ["crates/*", "crates/b/deep"]\nexclude = ["crates/b"]',
        'members = ["crates/[ac]", "crates/?/deep"]',
        'members = ["crates/[!a]"]',
        'members = ["crates/*/"]\nexclude = ["crates/*"]',
        'members = [".", "crates/a/../c"]\nexclude = ["crates"]',
    ],
)
def test_members_and_exclude(project, table):
    for folder in ("a", "b", "b/deep", "c"):
        project.package(f"crates/{folder}")
    assert_same_workspace(project.app(f"[workspace]\n{table}"))


# Targets and profiles


@pytest.mark.parametrize(
    "select",
    [{"lib": True}, {"example": "demo"}, {"test": "it"}, {"bench": "b"}, {"lib": True, "tests": True}],
)
@pytest.mark.parametrize(
    "profiles",
    [
        '[profile.dev]\npanic = "abort"\n[profile.test]\ndebug-assertions = false',
        '[profile.dev.package."dep:0.1.0"]\ndebug-assertions = false',
        '[profile.dev.package."dep@0.1"]\ndebug-assertions = false',
        '[profile.dev.package."*"]\ndebug-assertions = false',
        "[profile.dev.build-override]\ndebug-assertions = false",
    ],
)
def test_profiles(project, profiles, select):
    project.package("dep").package("derive", "[lib]\nproc-macro = true")
    project.write(dict.fromkeys(("examples/demo.rs", "tests/it.rs", "benches/b.rs"), ""))
    project.app(f'[dependencies]\ndep.path = "dep"\nderive.path = "derive"\n{profiles}').assert_like_cargo(
        select
    )


@pytest.mark.parametrize("edition", ["2018", "2021"])
@pytest.mark.parametrize("select", [{"test": "it"}, {"example": "demo"}, {"lib": True, "tests": True}])
@pytest.mark.parametrize("kind", ["", "[lib]\nproc-macro = true"])
def test_a_package_that_is_its_own_dev_dependency(project, edition, select, kind):
    project.package("dep", FEATURES).write({"tests/it.rs": "", "examples/demo.rs": ""})
    own = (
        '[dev-dependencies]\napp = { path = ".", features = ["b"] }\ndep = { path = "dep", features = ["b"] }'
    )
    project.app(f'{kind}\n{FEATURES}\n[dependencies]\ndep.path = "dep"\n{own}', edition=edition)
    project.assert_like_cargo(select)


# Dependencies


def test_spellings_of_old_manifests(project):
    project.package("dep", f'[lib]\nname = "other"\nproc_macro = true\n{FEATURES}')
    old = '[dev_dependencies]\ndep = { path = "dep", default_features = false }'
    project.app(old, edition="2015").assert_like_cargo({"lib": True, "tests": True})


def test_dependencies_for_a_platform(project):
    conditions = [host_triple(), "cfg(mine)", "cfg(true)", "cfg(any())", "cfg(all(unix,))", "cfg(r#unix)"]
    conditions += ["cfg(debug_assertions)", "cfg(test)", 'cfg(feature = "default")', 'cfg(panic="unwind")']
    tables = [f"[target.'{each}'.dependencies]\nd{n}.path = 'd{n}'" for n, each in enumerate(conditions)]
    for number in range(len(conditions)):
        project.package(f"d{number}")
    project.app("\n".join([FEATURES, *tables])).write(
        {".cargo/config.toml": 'build.rustflags = "--cfg mine"'}
    )
    project.assert_like_cargo()


@pytest.mark.parametrize("rev", ["refs/pull/7/head", "v1"])
def test_a_rev_that_is_a_reference(project, elsewhere, rev):
    repo = elsewhere("repo").app(name="leaf")
    url = repo.committed()
    repo.git("update-ref", rev if "/" in rev else f"refs/tags/{rev}", "HEAD")
    project.app(f'[dependencies]\nleaf = {{ git = "{url}", rev = "{rev}" }}').cargo("fetch")
    project.assert_like_cargo()


def test_a_dependency_inherits_from_its_own_workspace(project, elsewhere):
    other = elsewhere("other").package("leaf", FEATURES)
    other.package("twig", "[dependencies]\nfoliage = { workspace = true, optional = true, features = ['b'] }")
    shared = 'foliage = { package = "leaf", path = "leaf", default-features = false }'
    ignored = '[patch.crates-io]\nleaf.path = "nowhere"\n[profile.dev]\ndebug-assertions = false'
    other.write(
        {"Cargo.toml": f'[workspace]\nmembers = ["*"]\n[workspace.dependencies]\n{shared}\n{ignored}'}
    )
    for place in ('path = "../other/twig"', f'git = "{other.committed()}"'):
        project.app(f'[dependencies]\ntwig = {{ {place}, features = ["foliage"] }}').cargo("fetch")
        assert project.assert_like_cargo() == 3


@pytest.mark.parametrize("edition", ["2018", "2021"])
@pytest.mark.parametrize("features", [("dep/b",), ("dep?/b",), ("dep?/b dep",), ("tested/b",)])
def test_features_on_the_command_line(project, edition, features):
    project.package("dep", FEATURES).package("tested", FEATURES)
    tables = (
        '[dependencies]\ndep = { path = "dep", optional = true }\n[dev-dependencies]\ntested.path = "tested"'
    )
    project.app(f"[workspace]\n{FEATURES}\n{tables}", edition=edition)
    project.assert_like_cargo({"package": "app", "lib": True}, features=features)


# Dependency resolution


def test_versions_with_build_metadata_and_prereleases(project, registry):
    registry.publish("leaf", "1.0.0+zstd.1.5").publish("twig", "2.0.0-rc.1").publish("twig", "2.0.0-rc.10")
    registry.routes["/dl/leaf/1.0.0+zstd.1.5/download"] = registry.routes[
        "/dl/leaf/1.0.0%2Bzstd.1.5/download"
    ]
    project.app('[dependencies]\nleaf = "=1.0.0"\ntwig = "2.0.0-rc.1"').cargo("fetch")
    project.assert_like_cargo()
    (project / "Cargo.lock").unlink()
    project.assert_like_cargo()


@pytest.fixture
def unlocked(project, registry):
    """Asserts that, with these versions of `leaf` on disk and no lockfile, we choose as Cargo does."""

    def check(rest, versions, expected, yanked=(), select=None, **fields):
        for version, table in versions.items():
            registry.publish("leaf", version, table)
        for version in versions:
            project.app(f'[dependencies]\nleaf = "={version}"').cargo("fetch")
        for version in yanked:
            registry.yank("leaf", version)
        (project / "Cargo.lock").unlink()
        project.app(rest, **fields).cargo("generate-lockfile")
        (project / "Cargo.lock").unlink()
        assert project.dependency("leaf", offline=True).version == expected
        project.assert_like_cargo(select)

    return check


BY_RUST = {
    "1.0.0": 'rust-version = "1.60"',
    "1.1.0": 'rust-version = "1.85.0"',
    "1.2.0": 'rust-version = "1.90"',
}


@pytest.mark.parametrize(
    ("rest", "config", "expected"),
    [
        ('resolver = "3"\nrust-version = "1.85"', "", "1.1.0"),
        ('resolver = "3"\nrust-version = "1.57"', "", "1.2.0"),
        ('resolver = "3"\nrust-version = "1.85"', 'resolver.incompatible-rust-versions = "allow"', "1.2.0"),
        ('rust-version = "1.84.1"', 'resolver.incompatible-rust-versions = "fallback"', "1.0.0"),
        ('rust-version = "1.85"', "", "1.2.0"),
    ],
)
def test_rust_version(project, unlocked, rest, config, expected):
    project.write({".cargo/config.toml": config})
    unlocked(f'{rest}\n[dependencies]\nleaf = "1"', BY_RUST, expected)


def test_a_version_that_lacks_a_wanted_feature_is_passed_over(unlocked):
    unlocked(
        '[dependencies]\nleaf = { version = "1", features = ["b"] }',
        {"1.0.0": FEATURES, "1.1.0": ""},
        "1.0.0",
    )


def test_so_is_a_yanked_one(unlocked):
    unlocked('[dependencies]\nleaf = "1"', {"1.0.0": "", "1.1.0": ""}, "1.0.0", yanked=["1.1.0"])


def test_a_member_that_is_not_built_still_holds_a_version_back(project, unlocked):
    project.package("other", '[dependencies]\nleaf = { version = "=1.0.0", optional = true }')
    unlocked(
        '[workspace]\nmembers = ["other"]\n[dependencies]\nleaf = "1"', {"1.0.0": "", "1.1.0": ""}, "1.0.0"
    )


# Overriding dependencies, and source replacement


def test_patches_for_two_versions_one_of_them_a_member(project, registry):
    registry.publish("leaf", "1.0.0").publish("twig", "1.0.0", '[dependencies]\nleaf = "1"')
    project.package("one", name="leaf", version="1.0.1").package("../two", name="leaf", version="2.0.0")
    patch = '[patch.crates-io]\nleaf.path = "one"\nsecond = { path = "../two", package = "leaf" }'
    project.app(f'[workspace]\nmembers = ["one"]\n[dependencies]\ntwig = "1"\nleaf = "2"\n{patch}').cargo(
        "fetch"
    )
    project.assert_like_cargo()
    (project / "Cargo.lock").unlink()
    project.assert_like_cargo()


def test_a_patch_in_the_configuration_beats_the_manifests(project, registry):
    registry.publish("leaf", "1.0.0")
    project.package("one", name="leaf", version="1.0.1").package("two", name="leaf", version="1.0.1")
    project.write({".cargo/config.toml": '[patch.crates-io]\nleaf.path = "two"'})
    project.app('[dependencies]\nleaf = "1"\n[patch.crates-io]\nleaf.path = "one"').assert_like_cargo()


@pytest.mark.parametrize("versions", [["1.0.0", "1.0.2", "2.0.0"], ["1.0.1", "1.0.0"]])
def test_a_patch_that_is_newer_than_the_lockfile(project, registry, versions):
    registry.publish("leaf", "1.0.0")
    project.app('[dependencies]\nleaf = "1"').cargo("fetch")
    project.app('[dependencies]\nleaf = "1"\n[patch.crates-io]\nleaf.path = "mine"')
    for version in versions:
        project.package("mine", name="leaf", version=version).assert_like_cargo()


@pytest.mark.parametrize("by_name", [True, False])
def test_a_patch_for_another_registry(project, registry, serve, by_name):
    private = serve().publish("leaf", "1.0.0")
    registry.publish("leaf", "1.0.0")
    index = f"sparse+{private.url}/"
    project.write({".cargo/config.toml": f'registries.ours.index = "{index}"'})
    project.package("mine", name="leaf", version="1.0.0")
    both = 'leaf = "1"\nother = { package = "leaf", version = "1", registry = "ours" }'
    project.app(f'[dependencies]\n{both}\n[patch."{"ours" if by_name else index}"]\nleaf.path = "mine"')
    project.cargo("fetch")
    assert project.assert_like_cargo() == 3


def test_a_replacement_from_git_with_dependencies_of_its_own(project, registry, elsewhere):
    registry.publish("leaf", "1.0.0").publish("twig", "1.0.0")
    url = elsewhere("repo").app('[dependencies]\ntwig = "1"', name="leaf", version="1.0.0").committed()
    project.app(f'[dependencies]\nleaf = "1"\n[replace]\n"leaf@1.0.0".git = "{url}"').cargo("fetch")
    assert project.assert_like_cargo() == 3


def test_a_git_source_replaced_by_another(project, elsewhere):
    url = elsewhere("mirror").app(name="leaf").committed()
    gone = elsewhere("gone").path.as_uri()
    sources = f'[source.a]\ngit = "{gone}"\nreplace-with = "b"\n[source.b]\ngit = "{url}"'
    project.app(f'[dependencies]\nleaf.git = "{url}"').cargo("fetch")
    for name in ("Cargo.toml", "Cargo.lock"):
        project.write({name: (project / name).read_text().replace(url, gone)})
    project.write({".cargo/config.toml": sources}).assert_like_cargo()


def test_vendored_git_packages_that_depend_on_each_other(project, elsewhere, home):
    far = elsewhere("far").app(name="far").committed()
    repo = elsewhere("repo").package("inner", FEATURES)
    repo.app(f'[dependencies]\ninner = {{ path = "inner", version = "0.1" }}\nfar.git = "{far}"', name="leaf")
    project.app(f'[dependencies]\nleaf.git = "{repo.committed()}"')
    project.write({".cargo/config.toml": project.cargo("vendor")})
    shutil.rmtree(home / "git")
    assert project.assert_like_cargo() == 4


def test_a_mirror_named_under_registries(project, serve, monkeypatch):
    mirror = serve().publish("leaf", "1.0.0")
    monkeypatch.setenv("CARGO_REGISTRIES_MY_MIRROR_INDEX", f"sparse+{mirror.url}/")
    project.write({".cargo/config.toml": 'source.crates-io.replace-with = "my-mirror"'})
    project.app('[dependencies]\nleaf = "1"').cargo("fetch")
    project.assert_like_cargo()


# Configuration

THUMB = "thumbv8m.main-none-eabi"


def test_which_file_wins(project, home):
    files = [".cargo/config", ".cargo/config.toml", "../.cargo/config.toml", home / "config.toml"]
    project.app().write({name: f'build.target-dir = "{number}"' for number, name in enumerate(files)})
    for name in files:
        assert project.open().target_dir == metadata(project)["target_directory"]
        (project / name).unlink()


def test_an_empty_proxy_means_none(project, registry):
    registry.publish("leaf", "1.0.0")
    project.app().write({".cargo/config.toml": 'http.proxy = ""'})
    assert project.call("fetch", "leaf")[0].downloaded


@pytest.mark.parametrize(
    ("config", "env", "target"),
    [
        ('build.rustflags = "--cfg one"', {"CARGO_BUILD_RUSTFLAGS": "--cfg two"}, None),
        ('build.rustflags = "--cfg one"', {"RUSTFLAGS": ""}, None),
        ('build.rustflags = "--cfg one"\ntarget."cfg(one)".rustflags = "--cfg two"', {}, None),
        ('target."cfg(all())".rustflags = "--cfg one"\ntarget."cfg(one)".rustflags = "--cfg two"', {}, None),
        (f'build.rustflags = "--cfg one"\ntarget.{host_triple()}.rustflags = []', {}, None),
        (f'[target.{THUMB}]\nrustflags = "--cfg one"', {}, THUMB),
        (f'[target."{THUMB}"]\nrustflags = "--cfg one"', {}, THUMB),
        ("", {"CARGO_TARGET_THUMBV8M_MAIN_NONE_EABI_RUSTFLAGS": "--cfg two"}, THUMB),
        (
            f'build.target = ["{THUMB}"]\ntarget."cfg(target_os = \\"none\\")".rustflags = "--cfg one"',
            {},
            None,
        ),
    ],
)
def test_which_rustflags_apply(project, monkeypatch, config, env, target):
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    project.package("one").package("two").write({".cargo/config.toml": config})
    project.app("\n".join(f"[target.'cfg({n})'.dependencies]\n{n}.path = '{n}'" for n in ("one", "two")))
    project.assert_like_cargo(target=target)


@pytest.mark.parametrize(
    ("config", "env"),
    [
        ('build.target-dir = "../out"', {}),
        ('build.target-dir = "out"', {"CARGO_BUILD_TARGET_DIR": "one", "CARGO_TARGET_DIR": "two"}),
        ('build.build-dir = "b"', {"CARGO_TARGET_DIR": "two"}),
        ('build.build-dir = "{cargo-cache-home}/build/{workspace-path-hash}"', {}),
        ('build.build-dir = "{workspace-path-hash}/b"', {}),
        ("", {"CARGO_BUILD_BUILD_DIR": "b/{workspace-path-hash}"}),
    ],
)
def test_target_and_build_directories(project, monkeypatch, config, env):
    monkeypatch.chdir(project.app().write({".cargo/config.toml": config}))
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    theirs, ours = metadata(project), project.open()
    assert [ours.target_dir, ours.build_dir] == [
        os.path.normpath(theirs[key]) for key in ("target_directory", "build_directory")
    ]


# Environment variables, and build scripts


@pytest.mark.parametrize("target", [None, host_triple()])
def test_the_variables_of_an_integration_test(project, target):
    names = ["CARGO_TARGET_TMPDIR", "CARGO_BIN_EXE_my-tool", "CARGO_BIN_NAME", "CARGO_CRATE_NAME", "FORCED"]
    names += ["CARGO_PKG_README", "CARGO_PKG_HOMEPAGE", "CARGO_PKG_VERSION_PRE"]
    lines = "".join(f'println!("{{}}", option_env!("{name}").unwrap_or("None"));' for name in names)
    project.app('readme = false\n[[test]]\nname = "my-it"\nharness = false', lib=None).write(
        {
            "README.md": "",
            "src/bin/my-tool.rs": "fn main() {}",
            "tests/my-it.rs": f"fn main() {{ {lines} }}",
            ".cargo/config.toml": '[env]\nHOME = "x"\nFORCED = { value = "", force = true }',
        }
    )
    crate = project.open(target=target).select(test="my-it")
    theirs = project.cargo("test", "--quiet", "--test=my-it", *(["--target", target] if target else []))
    assert [str(crate.env(name)) for name in names] == theirs.splitlines()
    assert crate.env("HOME") is None  # the process's own value wins, and is never given out


def test_a_build_script_overridden_by_its_links_key(project):
    override = f'[target.{host_triple()}.zed]\nrustc-cfg = ["given"]\nrustc-env = {{ KEY = "value" }}'
    project.app('links = "zed"', lib=None).write(
        {
            ".cargo/config.toml": override,
            "build.rs": 'fn main() { println!("cargo:rustc-cfg=printed") }',
            "src/main.rs": 'fn main() { print!("{} {} {}", cfg!(given), cfg!(printed), env!("KEY")) }',
        }
    )
    crate = project.open().select()
    ours = f"{crate.cfg('given', None)} {crate.cfg('printed', None)} {crate.env('KEY')}"
    assert ours.lower() == project.cargo("run", "--quiet") == "true false value"


def test_a_build_script_that_watches_a_folder(project):
    script = 'fn main() { println!("cargo:rerun-if-changed=src"); println!("cargo:rustc-cfg=ran") }'
    project.app().write({"build.rs": script, "src/deep/a.proto": ""}).cargo("check")
    workspace = project.write({"src/lib.rs": "// edited"}).open()
    assert workspace.select().cfg("ran", None) is True
    project.write({"src/deep/a.proto": "changed"})
    assert not workspace.is_fresh()
    assert project.open().select().cfg("ran", None) is None
