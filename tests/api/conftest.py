"""Small workspaces, a registry on loopback, and the standard library's source."""

import pytest

from tests.cargo.conftest import registry, serve  # noqa: F401
from tests.projects import Project
from tests.tools import standard_library


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """An empty cache, and no std, whatever the machine has."""
    monkeypatch.setenv("CBH_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("RUST_SRC_PATH", str(tmp_path / "no std"))
    monkeypatch.delenv("CARGO_TARGET_DIR", raising=False)


@pytest.fixture
def home(tmp_path, monkeypatch):
    folder = tmp_path.resolve() / "cargo home"
    folder.mkdir()
    monkeypatch.setenv("CARGO_HOME", str(folder))
    monkeypatch.delenv("CARGO_NET_OFFLINE", raising=False)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.setenv(name, "127.0.0.1")
    return folder


class Asking(Project):
    def library(self, name, source, rest="", **fields):
        return self.package(name, rest, lib=source, **fields)

    def using(self, source, rest="", how=""):
        """An app whose dependency `dep`, which is no member, has this source."""
        self.library("dep", source, rest)
        return self.app(f'[workspace]\nexclude = ["dep"]\n[dependencies]\ndep = {{ path = "dep"{how} }}')

    def read(self, item, view="overview", **fields):
        return self.call("read", (item,), view, **fields)[0].answers[0]

    def text(self, item, view="overview", **fields):
        return self.call("read", (item,), view, **fields)[1]

    def has(self, item):
        return hasattr(self.read(item, "signature"), "id")

    def hits(self, query, **fields):
        return self.call("search", query, **fields)[0].hits

    def paths(self, query, **fields):
        return [hit.path for hit in self.hits(query, **fields)]


@pytest.fixture
def project(tmp_path):
    return Asking(tmp_path.resolve() / "my prøject #1")


@pytest.fixture(scope="session")
def rust_src():
    return str(standard_library())


@pytest.fixture
def with_std(rust_src, tmp_path_factory, monkeypatch):
    """With one cache for all such tests, so that each crate is indexed once."""
    monkeypatch.setenv("RUST_SRC_PATH", rust_src)
    monkeypatch.setenv("CBH_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "shared cache"))
