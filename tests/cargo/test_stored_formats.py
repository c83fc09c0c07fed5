"""A cache that release 0.1.0 wrote still opens.

Its files are spelled out here, and no code of ours writes them, so that a change of format fails these tests.
"""

import hashlib
import json
import marshal
import zlib

import pytest

from tests.cargo.conftest import archive_of
from tests.projects import manifest

FOLDER = "127.0.0.1-0123456789abcdef"
LIBRARY = "pub fn grow() {}\n#[macro_export]\nmacro_rules! height { () => { 7 } }\n"


def download(name, is_unpacked):
    files = {"Cargo.toml": manifest(name, version="1.0.0"), "src/lib.rs": LIBRARY}
    archive = archive_of([(f"{name}-1.0.0/{path}", text.encode()) for path, text in files.items()])
    entry = {"name": name, "vers": "1.0.0", "deps": [], "features": {}, "yanked": False}
    entry["cksum"] = hashlib.sha256(archive).hexdigest()
    index = b"\x03\x02\x00\x00\x00Unknown\x001.0.0\x00" + json.dumps(entry).encode() + b"\x00"
    stored = {
        f"registry/index/{FOLDER}/.cache/{name[:2]}/{name[2:4]}/{name}": index,
        f"registry/cache/{FOLDER}/{name}-1.0.0.crate": archive,
    }
    unpacked = files | {".cargo-ok": '{"v":1}'} if is_unpacked else {}
    return stored | {f"registry/src/{FOLDER}/{name}-1.0.0/{path}": text for path, text in unpacked.items()}


@pytest.fixture(params=["the default folder", "CBH_CACHE_DIR"])
def cache(request, project, registry, elsewhere, home, monkeypatch):
    folder = elsewhere(home / "cbh-cache")
    if request.param == "CBH_CACHE_DIR":
        folder = elsewhere("cache")
        monkeypatch.setenv("CBH_CACHE_DIR", str(folder))
    project.app('[dependencies]\nleaf = "1"\nstem = "1"', lib="const N: u8 = leaf::height!();")
    record = marshal.dumps(("an earlier release", "key", {}, None))
    derived = ["api/leaf-1.0.0-{}.index", "api/leaf-1.0.0-{}.skim", "expand/{}", "graphs/{}", "scripts/{}"]
    folder.write(
        {name.format("0123456789abcdef"): zlib.crc32(record).to_bytes(4) + record for name in derived}
    )
    yield folder.write(download("leaf", is_unpacked=True) | download("stem", is_unpacked=False))
    assert registry.requests == []


def test_its_downloads_are_read_and_kept(cache, project):
    before = {file: file.read_bytes() for file in cache.path.glob("registry/**/*") if file.is_file()}
    assert "const N: u8 = 7" in project.call("expand", "src/lib.rs", offline=True)[1]
    for name in ("leaf", "stem"):
        assert "pub fn grow()" in project.call("read", (f"{name}::grow",), offline=True)[1]
    assert "Nothing is damaged: 4 of 4" in project.call("cache", "verify")[1]
    project.call("cache", "prune")
    assert {file: file.read_bytes() for file in before} == before


def test_its_rustdoc_json_is_read(cache, project, elsewhere):
    built = elsewhere("leaf").app(name="leaf", version="1.0.0", lib=LIBRARY + "pub fn generated() {}")
    built.cargo("rustdoc", "--", "-Zunstable-options", "--output-format=json", env={"RUSTC_BOOTSTRAP": "1"})
    cache.write({"rustdoc/leaf-1.0.0.json": (built / "target/doc/leaf.json").read_bytes()})
    assert "pub fn generated()" in project.call("read", ("leaf::generated",), offline=True)[1]
