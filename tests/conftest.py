import gc

import pytest

from tests.projects import Project

# Begun late, a long folder would be left running while the other cores are idle.
LONGEST_FIRST = ("api", "dsh", "install", "corpus", "hosts", "cargo", "debugging", "runner", "hints", "scout")

gc.set_threshold(200_000)  # as `cbh` does; by default a large index is searched for cycles again and again


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """A folder's tests share downloads, builds and servers, so each folder runs in one worker."""
    places = {folder: place for place, folder in enumerate(LONGEST_FIRST)}
    items.sort(key=lambda item: places.get(item.path.parent.name, len(places)))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.path.relative_to(config.rootpath).parts[1]))


@pytest.fixture(scope="session", autouse=True)
def cache_of_this_run(tmp_path_factory):
    """No test reads or fills the cache of whoever runs it. One that needs an empty cache sets its own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CBH_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("CBH_SEARCH_SECONDS", "3600")  # or what a search covers would depend on the machine
        yield


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty folder with a space in its name, to write a project in, and an empty cache beside it."""
    monkeypatch.setenv("CBH_CACHE_DIR", str(tmp_path.resolve() / "cache"))
    monkeypatch.delenv("CARGO_TARGET_DIR", raising=False)
    folder = tmp_path.resolve() / "my project"
    folder.mkdir()
    return Project(folder)
