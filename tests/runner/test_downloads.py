"""The real Cargo with a home that it cannot write to, and a registry on loopback."""

import hashlib
import io
import json
import shutil
import sys
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from plugin.building.pipeline import run_cargo
from plugin.operation import Context
from plugin.operations import fetch
from plugin.runner.guard import RefusedError
from plugin.runner.result_text import text
from tests.tools import from_conda

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confines with bubblewrap")

# It succeeds only where it may not write to Cargo's home.
BUILD_SCRIPT = 'fn main() { assert!(std::fs::write(env!("CARGO_HOME").to_owned() + "/out", "").is_err()) }'


@pytest.fixture(scope="session")
def bwrap():
    return shutil.which("bwrap") or str(from_conda("bubblewrap", "bin/bwrap", "bubblewrap"))


@pytest.fixture
def home(tmp_path, monkeypatch):
    served, home = tmp_path / "served", tmp_path / "home"
    (served / "ti" / "ny").mkdir(parents=True)
    home.mkdir()
    with tarfile.open(served / "tiny.crate", "w:gz") as archive:
        for name, data in {
            "Cargo.toml": b'[package]\nname="tiny"\nversion="1.0.0"',
            "src/lib.rs": b"",
        }.items():
            entry = tarfile.TarInfo(f"tiny-1.0.0/{name}")
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    checksum = hashlib.sha256((served / "tiny.crate").read_bytes()).hexdigest()
    line = {"name": "tiny", "vers": "1.0.0", "deps": [], "cksum": checksum, "features": {}}
    (served / "ti" / "ny" / "tiny").write_text(json.dumps(line))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        (served / "config.json").write_text(json.dumps({"dl": url + "/{crate}.crate"}))
        (home / "config.toml").write_text(f'registries.local.index = "sparse+{url}/"')
        monkeypatch.setenv("CARGO_HOME", str(home))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=partial(server.serve_forever, 0.05), daemon=True).start()
        yield home
        server.shutdown()


@pytest.fixture
def root(project, home):
    return project({"src/lib.rs": "pub use tiny;", "build.rs": BUILD_SCRIPT})


@pytest.fixture
def confined(root, home, bwrap):
    """Runs a command, and gives its result and the questions that the user was asked."""

    def run(line, answer=True):
        questions = []
        sandbox = [bwrap, "--dev-bind", "/", "/", "--ro-bind", str(home), str(home), "--"]
        context = Context(
            str(root), sandbox=sandbox, approve=lambda why: questions.append(why.text) or answer
        )
        return run_cargo(line.split(), context, 60), questions

    return run


def depend(root):
    with open(root / "Cargo.toml", "a") as manifest:
        manifest.write('[dependencies]\ntiny = { version = "1", registry = "local" }\n')


def test_the_fetch_alone_leaves_the_sandbox(root, confined):
    depend(root)
    result, questions = confined("build")
    assert result.ok, text(result)
    assert len(questions) == 1 and "`cargo fetch`" in questions[0]
    assert questions[0].startswith("Download tiny?")
    assert confined("check")[1] == []


@pytest.mark.parametrize("knows_the_registry", [False, True])
def test_add_and_build_need_one_approval(root, confined, knows_the_registry):
    if knows_the_registry:
        assert not run_cargo(["add", "absent", "--registry", "local"], Context(str(root))).ok
    added, first = confined("add tiny --registry local")
    built, second = confined("build")
    assert added.ok and "Adding tiny" in text(added) and built.ok
    assert (len(first), len(second)) == (1, 0) and "warning" not in text(added)


def test_without_approval_nothing_is_downloaded(root, home, confined):
    depend(root)
    result, _ = confined("check", answer=False)
    assert not result.ok and "/cargo-fetch" in text(result)
    assert not (home / "registry").exists()


def test_a_compile_error_asks_nothing(confined):
    result, questions = confined("check")
    assert (result.diagnostics[0].code, questions) == ("E0432", [])


def test_the_projects_wrapper_does_not_run_outside(root, home, confined):
    depend(root)
    (root / "wrap").write_text(f'#!/bin/sh\ntouch "{home}/wrapped" 2>/dev/null\nexec "$@"\n')
    (root / "wrap").chmod(0o755)
    (root / ".cargo").mkdir()
    config = 'build.rustc-wrapper = "./wrap"\nregistries.other.credential-provider = "./ask"'
    (root / ".cargo" / "config.toml").write_text(config)
    result, questions = confined("check")
    assert result.ok and not (home / "wrapped").exists()
    assert "registries.other.credential-provider = './ask'" in questions[0]


def test_fetching_a_dependency_by_name_leaves_the_build_able_to_run(root, home, bwrap):
    depend(root)
    sandbox = [bwrap, "--dev-bind", "/", "/", "--ro-bind", str(home), str(home), "--"]
    context, request = Context(str(root), sandbox=sandbox), fetch.Request("tiny")
    denied = fetch.run(request, context)
    assert not denied.ok and "Cargo could not fetch what a build needs" in fetch.text(denied)
    fetched = fetch.run(request, context._replace(approve=lambda why: True))
    assert fetched.ok and fetched.downloaded and fetched.path.startswith(str(home))
    assert run_cargo(["build", "--offline"], context).ok


def files(root):
    return {path.name: path.read_bytes() for path in root.glob("Cargo.*")}


@pytest.mark.parametrize("is_locked", [False, True])
@pytest.mark.parametrize("known", ["nothing", "the registry", "the crate's index"])
def test_a_no_to_add_leaves_the_files_as_they_were(root, home, confined, known, is_locked):
    if known != "nothing":
        crate = "absent" if known == "the registry" else "tiny"
        run_cargo(["add", crate, "--registry", "local", "--dry-run"], Context(str(root)))
    if is_locked:
        assert run_cargo(["update"], Context(str(root))).ok
    (root / "Cargo.toml").chmod(0o640)
    before = files(root)
    with pytest.raises(RefusedError, match=r"was not done.*\nThe user declined the download of tiny\."):
        confined("add tiny --registry local", answer=False)
    assert files(root) == before
    assert (root / "Cargo.toml").stat().st_mode & 0o777 == 0o640
    assert not list(home.glob("registry/cache/*/*"))


def test_an_edit_made_while_the_question_is_open_is_kept(root, home, bwrap):
    run_cargo(["add", "tiny", "--registry", "local", "--dry-run"], Context(str(root)))

    def edit_and_allow(question):
        assert question.crates == ("tiny",)
        with open(root / "Cargo.toml", "a") as manifest:
            manifest.write("# mine\n")
        return True

    sandbox = [bwrap, "--dev-bind", "/", "/", "--ro-bind", str(home), str(home), "--"]
    context = Context(str(root), sandbox=sandbox, approve=edit_and_allow)
    assert run_cargo(["add", "tiny", "--registry", "local"], context).ok
    assert "# mine" in (manifest := (root / "Cargo.toml").read_text()) and "tiny" in manifest
    assert list(home.glob("registry/cache/*/tiny-1.0.0.crate"))
