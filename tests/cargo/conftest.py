"""A throwaway Cargo home, a registry on loopback, and Cargo itself as the judge."""

import hashlib
import io
import json
import os
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import tomli

from resolver.cargo import BuildOptions, Workspace
from resolver.cargo.platforms import host_triple
from tests import projects
from tests.projects import manifest

INHERITED = ("CARGO_", "RUSTFLAGS", "RUSTC_WRAPPER", "RUST_SRC_PATH", "CBH_")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(INHERITED) and "_HTTP_" not in name]:
        monkeypatch.delenv(name)
    folder = tmp_path.resolve() / "cargo home"
    folder.mkdir()
    monkeypatch.setenv("CARGO_HOME", str(folder))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return folder


class Project(projects.Project):
    def open(self, **options):
        return Workspace.find(str(self.path), BuildOptions(**options))

    def dependency(self, name, **options):
        return self.open(**options).select(lib=True).dependencies[name]

    def assert_like_cargo(self, select=None, **options):
        """Every crate that the target links has the root, features and externs that Cargo would give it."""
        select = select or {"lib": True}
        words = [f"--features={feature}" for feature in options.get("features", ())]
        words += [
            f"--{flag.replace('_', '-')}"
            for flag in ("all_features", "no_default_features")
            if options.get(flag)
        ]
        words += ["--target", options["target"]] if options.get("target") else []
        for key, value in select.items():
            words += (
                ["--profile=test"]
                if key == "tests"
                else [f"--{key}"]
                if value is True
                else [f"--{key}={value}"]
            )
        words += ["--profile=test"] if select.keys() & {"test", "bench"} else []
        ours = self.open(**options).select(**select)
        assert ours.build.graph  # resolved now, before Cargo brings the lockfile up to date
        graph = json.loads(
            self.cargo("check", "-Zunstable-options", "--unit-graph", *words, env={"RUSTC_BOOTSTRAP": "1"})
        )
        units = graph["units"]
        pairs = [(ours, graph["roots"][0])]
        for crate, index in pairs:
            unit = units[index]
            externs = {
                edge["extern_crate_name"]: edge["index"]
                for edge in unit["dependencies"]
                if units[edge["index"]]["target"]["kind"][0] not in ("custom-build", "bin")
            }
            assert (
                crate.root,
                crate.edition,
                sorted(crate.features),
                sorted(crate.dependencies),
                crate.is_proc_macro,
            ) == (
                os.path.normpath(unit["target"]["src_path"]),
                int(unit["target"]["edition"]),
                unit["features"],
                sorted(externs),
                unit["target"]["kind"] == ["proc-macro"],
            ), crate
            assert crate.cfg("windows", None) == ("windows" in (unit["platform"] or host_triple())), crate
            assert crate.cfg("debug_assertions", None) == unit["profile"]["debug_assertions"], crate
            if not unit["platform"]:  # some targets abort whatever the profile says
                assert crate.cfg("panic", unit["profile"]["panic"]), crate
            pairs += [
                pair for name in externs if (pair := (crate.dependencies[name], externs[name])) not in pairs
            ]
        return len(pairs)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path.resolve() / "my project")


@pytest.fixture
def elsewhere(tmp_path):
    """Makes further projects, by name or at a path."""
    return lambda name: Project(tmp_path.resolve() / name)


def archive_of(members):
    """From pairs of a name or TarInfo, and contents."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for member, data in members:
            info = member if isinstance(member, tarfile.TarInfo) else tarfile.TarInfo(member)
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


class Registry:
    """A sparse registry. `routes` maps a path to bytes, or to a function that answers the request."""

    def __init__(self):
        self.routes = routes = {}
        self.requests = requests = []
        self.logins = logins = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                requests.append(self.path)
                logins.append(self.headers["Authorization"])
                answer = routes.get(self.path)
                if callable(answer):
                    answer(self)
                else:
                    self.reply(404 if answer is None else 200, answer or b"")

            def reply(self, status, body=b"", **headers):
                self.send_response(status)
                for name, value in {"Content-Length": len(body), "ETag": f'"{len(body)}"', **headers}.items():
                    self.send_header(name.replace("_", "-"), str(value))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *arguments):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        routes["/config.json"] = json.dumps({"dl": f"{self.url}/dl"}).encode()
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def publish(self, name, version, rest="", files=None, yanked=False, members=None):
        text = manifest(name, rest, version)
        files = {"Cargo.toml": text, "src/lib.rs": f"// {name} {version}\n", **(files or {})}
        data = archive_of(
            [(f"{name}-{version}/{path}", body.encode()) for path, body in files.items()] + (members or [])
        )
        self.routes[f"/dl/{name}/{version.replace('+', '%2B')}/download"] = data
        parsed = tomli.loads(text)
        deps = []
        for key, entry in parsed.get("dependencies", {}).items():
            entry = {"version": entry} if isinstance(entry, str) else entry
            deps.append(
                {
                    "name": key,
                    "package": entry.get("package"),
                    "req": entry["version"],
                    "features": entry.get("features", []),
                    "optional": entry.get("optional", False),
                    "default_features": entry.get("default-features", True),
                    "target": None,
                    "kind": "normal",
                }
            )
        line = {"name": name, "vers": version, "deps": deps, "cksum": hashlib.sha256(data).hexdigest()}
        line |= {"features": {}, "features2": parsed.get("features", {}), "v": 2, "yanked": yanked}
        line["rust_version"] = parsed["package"].get("rust-version")
        assert len(name) > 3
        path = f"/{name[:2]}/{name[2:4]}/{name}".lower()
        self.routes[path] = self.routes.get(path, b"") + json.dumps(line).encode() + b"\n"
        return self

    def yank(self, name, version):
        path = f"/{name[:2]}/{name[2:4]}/{name}"
        lines = [json.loads(line) for line in self.routes[path].splitlines()]
        lines = [line | {"yanked": True} if line["vers"] == version else line for line in lines]
        self.routes[path] = b"".join(json.dumps(line).encode() + b"\n" for line in lines)

    @property
    def downloads(self):
        return [path for path in self.requests if path.startswith("/dl/")]


@pytest.fixture
def serve():
    started = []

    def start():
        started.append(Registry())
        return started[-1]

    yield start
    for registry in started:
        registry.server.shutdown()
        registry.server.server_close()


@pytest.fixture
def registry(serve, home, monkeypatch):
    """Stands in for the public registry, as a mirror does, and for docs.rs."""
    mirror = serve()
    config = (
        f'[source.crates-io]\nreplace-with = "mirror"\n[source.mirror]\nregistry = "sparse+{mirror.url}/"\n'
    )
    (home / "config.toml").write_text(config)
    monkeypatch.setenv("CBH_DOCS_RS_URL", mirror.url)
    return mirror
