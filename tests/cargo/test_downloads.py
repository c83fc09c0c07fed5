"""Downloads, from a registry on loopback."""

import gzip
import json
import shutil
import subprocess
import sys
import tarfile
import threading
from pathlib import Path

import pytest

from grammar.errors import CbhError
from resolver.cargo import archive, network


@pytest.fixture
def cloned(project, registry, home):
    """A project with a lockfile, on a machine that has downloaded nothing."""
    registry.publish("leaf", "1.0.0", "[features]\na = []\nb = []").publish("idle", "1.0.0")
    registry.publish("twig", "1.0.0", '[dependencies]\nleaf = { version = "1", features = ["b"] }')
    project.app('[dependencies]\nleaf = "1"\ntwig = "1"\nidle = "1"').cargo("generate-lockfile")
    shutil.rmtree(home / "registry")
    registry.publish("leaf", "1.1.0").requests.clear()
    return project


@pytest.fixture
def without_cargo(cloned, monkeypatch):
    """With Cargo at hand, `fetch` of a dependency lets it download all that a build needs."""
    monkeypatch.setenv("PATH", "")


@pytest.fixture
def fetch(project):
    project.path.mkdir(exist_ok=True)
    return lambda *arguments, **fields: project.call("fetch", *arguments, **fields)[0]


def test_only_the_source_that_is_asked_for_is_downloaded(cloned, registry, home):
    dependencies = cloned.open().select().dependencies
    assert registry.requests == []
    leaf = dependencies["leaf"]
    assert Path(leaf.root).read_text() == "// leaf 1.0.0\n"
    assert (leaf.cfg("feature", "a"), leaf.cfg("feature", "b")) == (False, True)  # twig's index says so
    assert registry.downloads == ["/dl/leaf/1.0.0/download"]
    assert "/id/le/idle" not in registry.requests
    assert dependencies["twig"].dependencies["leaf"] is leaf
    assert not (home / "registry").exists()
    registry.requests.clear()
    assert cloned.dependency("leaf").features == {"b"}
    assert registry.requests == []


def test_a_cache_that_cannot_be_written_gives_the_same_answer(cloned, monkeypatch):
    monkeypatch.setenv("CBH_CACHE_DIR", str(cloned.path / "Cargo.toml" / "cache"))
    leaf = cloned.dependency("leaf")
    assert (Path(leaf.root).read_text(), leaf.features) == ("// leaf 1.0.0\n", {"b"})


def test_a_feature_that_an_unseen_package_may_turn_on_is_unknown(cloned, without_cargo, fetch):
    fetch("leaf")
    leaf = cloned.dependency("leaf", offline=True)
    assert (leaf.cfg("feature", "b"), leaf.cfg("feature", "undeclared")) == (None, False)


def test_with_no_lockfile_and_nothing_on_disk_the_registry_is_asked(cloned):
    (cloned.path / "Cargo.lock").unlink()
    twig = cloned.dependency("twig")
    assert twig.version == ""
    assert Path(twig.dependencies["leaf"].root).read_text() == "// leaf 1.1.0\n"
    assert twig.version == "1.0.0"


@pytest.mark.parametrize("ban", ["option", "read-only", "environment", "config"])
def test_what_forbids_a_download(cloned, registry, monkeypatch, ban):
    if ban == "environment":
        monkeypatch.setenv("CARGO_NET_OFFLINE", "true")
    cloned.write({".cargo/config.toml": "net.offline = true" * (ban == "config")})
    with pytest.raises(CbhError, match="cannot be downloaded"):
        _ = cloned.dependency("leaf", offline=ban == "option", read_only=ban == "read-only").root
    assert registry.requests == []


def test_fetch_prefers_the_locked_version_and_what_is_on_disk(without_cargo, fetch, registry):
    first, again, newest = fetch("leaf"), fetch("leaf"), fetch("leaf@1.1")
    assert (first.version, first.downloaded, first.reason) == ("1.0.0", True, "locked in Cargo.lock")
    assert again == first._replace(downloaded=False)
    assert (newest.version, len(registry.downloads)) == ("1.1.0", 2)
    assert fetch("leaf@latest").version == "1.1.0"
    assert fetch("leaf@1.1.0", "local").path == newest.path
    with pytest.raises(CbhError, match=r"idle 1\.0\.0 is not on disk"):
        fetch("idle", "local")


def test_fetch_with_no_crate_lets_cargo_get_them_all(cloned, fetch, home):
    assert fetch().downloaded
    assert len(list(home.glob("registry/cache/*/*.crate"))) == 3


def test_fetch_chooses_as_cargo_does(registry, fetch):
    registry.publish("My_Crate", "1.0.0+a").publish("My_Crate", "1.1.0", yanked=True).publish(
        "My_Crate", "2.0.0-rc.1"
    )
    assert fetch("my-crate")[:2] == ("My_Crate", "1.0.0+a")
    with pytest.raises(CbhError, match=r"matches \^1.1 is yanked; the newest are 2.0.0-rc.1, 1.0.0\+a"):
        fetch("my_crate@^1.1")
    assert fetch("my_crate@1.1.0").yanked
    with pytest.raises(CbhError, match="no version of my_crate matches =3"):
        fetch("my_crate@3")
    with pytest.raises(CbhError, match="no crate named absent"):
        fetch("absent")


def test_download_templates_and_redirects(registry, fetch):
    registry.publish("Leaf", "1.0.0")
    checksum = json.loads(registry.routes["/le/af/leaf"])["cksum"]
    template = registry.url + "/{prefix}/{lowerprefix}/{crate}-{version}?{sha256-checksum}"
    registry.routes["/config.json"] = json.dumps({"dl": template}).encode()
    registry.routes[f"/Le/af/le/af/Leaf-1.0.0?{checksum}"] = lambda request: request.reply(
        302, Location="/dl/Leaf/1.0.0/download"
    )
    assert fetch("leaf").downloaded


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (None, r"leaf 1.0.0 is not at http://127.*\(HTTP 404\)"),
        (
            lambda request: request.reply(429, Retry_After=7),
            "HTTP 429 Too Many Requests from .*; try again in 7 s",
        ),
        (lambda request: request.reply(401), "let Cargo get it"),
        (lambda request: request.reply(503), "HTTP 503"),
        (lambda request: threading.Event().wait(0.6), "timed out"),
        (lambda request: request.connection.close(), "cannot download leaf"),
        (b"something else", "has the checksum .* it was discarded"),
        (bytes(2 << 20), "larger than the limit of 1 MiB"),
    ],
    ids=["404", "429", "401", "503", "silence", "hang-up", "checksum", "size"],
)
def test_a_failed_download_is_explained_and_leaves_nothing(
    cloned, registry, home, monkeypatch, answer, message
):
    monkeypatch.setenv("CARGO_NET_RETRY", "0")
    monkeypatch.setenv("CARGO_HTTP_TIMEOUT", "0.3" if "timed" in message else "30")
    monkeypatch.setattr(network, "MAX_DOWNLOAD_BYTES", 1 << 20)
    registry.routes["/dl/leaf/1.0.0/download"] = answer
    leaf = cloned.dependency("leaf")
    assert (leaf.is_proc_macro, leaf.cfg("feature", "a")) == (False, None)
    with pytest.raises(CbhError, match=message):
        _ = leaf.root
    assert len(registry.downloads) == 1
    assert not (home / "cbh-cache" / "registry").exists()
    assert not leaf.build.workspace.is_fresh()  # so that a resident process tries again


@pytest.mark.parametrize("value", ["30s", "0"])
def test_a_timeout_that_is_no_limit_to_cargo_is_none_to_us(cloned, monkeypatch, value):
    monkeypatch.setenv("HTTP_TIMEOUT", value)
    assert cloned.dependency("leaf").root.endswith("lib.rs")


def link(kind):
    info = tarfile.TarInfo("leaf-1.0.0/link")
    info.type, info.linkname = kind, "leaf-1.0.0/Cargo.toml"
    return info


@pytest.mark.parametrize(
    ("member", "data", "message"),
    [
        ("leaf-1.0.0/../escaped", b"", "outside the package"),
        ("other-1.0.0/escaped", b"", "outside the package"),
        ("leaf-1.0.0/..\\escaped", b"", "outside the package"),
        (link(tarfile.SYMTYPE), b"", "not a file or a folder"),
        (link(tarfile.LNKTYPE), b"", "not a file or a folder"),
        ("leaf-1.0.0/zeros", bytes(2 << 20), "unpacks to more than 1 MiB"),
    ],
    ids=["parent", "sibling", "backslash", "symlink", "hard link", "size"],
)
def test_an_unsafe_archive_is_refused(registry, fetch, home, monkeypatch, member, data, message):
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 1 << 20)
    registry.publish("leaf", "1.0.0", members=[(member, data)])
    with pytest.raises(CbhError, match=message):
        fetch("leaf")
    assert list(home.glob("cbh-cache/registry/src/*/*")) == []


def test_a_damaged_archive_of_ours_is_downloaded_again(cloned, without_cargo, fetch, home):
    shutil.rmtree(fetch("leaf").path)
    (file,) = home.glob("cbh-cache/registry/cache/*/*")
    file.write_bytes(file.read_bytes()[:50])
    assert Path(cloned.dependency("leaf").root).read_text() == "// leaf 1.0.0\n"


def test_processes_that_fetch_at_once_all_succeed(cloned, home):
    code = "from resolver.cargo import Workspace\n"
    code += "print(open(Workspace.find('.').select().dependencies['leaf'].root).read())"
    started = [
        subprocess.Popen([sys.executable, "-c", code], cwd=cloned.path, stdout=subprocess.PIPE)
        for _ in range(4)
    ]
    assert [process.communicate()[0].strip() for process in started] == [b"// leaf 1.0.0"] * 4
    assert list(home.rglob("*.tmp")) == []


def test_rustdoc_json(cloned, fetch, registry, elsewhere):
    built = elsewhere("leaf").package(".", name="leaf", version="1.0.0")
    built.cargo("rustdoc", "--", "-Zunstable-options", "--output-format=json", env={"RUSTC_BOOTSTRAP": "1"})
    document = built.path / "target" / "doc" / "leaf.json"
    own = built.open()
    assert own.packages.rustdoc_json(own.select()) == [str(document)]

    with pytest.raises(CbhError, match=r"docs\.rs has none"):
        fetch("leaf", "docs.rs")
    for version in ("1.0.0", "1.1.0"):
        registry.routes[f"/crate/leaf/{version}/json.gz"] = gzip.compress(document.read_bytes())
    registry.routes["/crate/idle/1.0.0/json.gz"] = gzip.compress(document.read_bytes())[:-40]
    fetched = fetch("leaf", "docs.rs")
    assert Path(fetched.path).read_bytes() == document.read_bytes()
    assert (fetch("leaf", "docs.rs").downloaded, registry.downloads) == (False, [])
    workspace = cloned.open()
    assert workspace.packages.rustdoc_json(workspace.library("leaf")) == [fetched.path]
    for spec, message in {
        "leaf@1.1.0": "describes version '1.0.0'",
        "idle": "damaged",
        "app": "not from the public",
    }.items():
        with pytest.raises(CbhError, match=message):
            fetch(spec, "docs.rs")


def test_the_ordinary_way_from_an_empty_home(fetch, home, monkeypatch):
    """Cargo is asked where its registry is, and from then on we download by ourselves."""
    fetched = fetch("cfg-if@1.0.0")
    assert "macro_rules! cfg_if" in Path(fetched.path, "src", "lib.rs").read_text()
    monkeypatch.setenv("PATH", "")
    assert fetch("itoa@1.0.15").downloaded
    assert [path.name for path in home.iterdir()] == ["cbh-cache"]


def test_what_a_proc_macro_that_is_not_on_disk_turns_on_is_not_the_targets(project, registry):
    registry.publish("leaf", "1.0.0", "[features]\nb = []").publish("quote", "1.0.0")
    rest = '[lib]\nproc-macro = true\n[dependencies]\nquote = "1"\nleaf = { version = "1", features = ["b"] }'
    registry.publish("maker", "1.0.0", rest)
    project.app('[dependencies]\nleaf = "1"\nmaker = "1"').cargo("generate-lockfile")
    project.open().sources.directory(project.dependency("leaf").id, "")
    assert project.dependency("leaf", offline=True).cfg("feature", "b") is None
    assert project.dependency("leaf").cfg("feature", "b") is False
