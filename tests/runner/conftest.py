import pytest


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("CBH_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def project(project):
    """Writes files into the package `demo`, and gives its folder."""
    return lambda files: project.app(name="demo", lib=None).write(files).path
