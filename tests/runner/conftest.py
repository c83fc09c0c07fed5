import textwrap

import pytest

MANIFEST = '[package]\nname = "demo"\nversion = "0.1.0"\nedition = "2021"\n'


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("CBH_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.delenv("CARGO_TARGET_DIR", raising=False)


@pytest.fixture
def project(tmp_path):
    """Writes a package from its files, and gives its folder."""

    def write(files):
        root = tmp_path.resolve() / "my project"
        for name, text in {"Cargo.toml": MANIFEST, **files}.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(textwrap.dedent(text).lstrip("\n").encode())
        return root

    return write
