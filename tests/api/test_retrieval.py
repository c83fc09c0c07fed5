"""Where an answer comes from: the disk, the locked version, rustdoc JSON, and last a download."""

import gzip
import os

import pytest

RUSTDOC = {"RUSTC_BOOTSTRAP": "1", "RUSTDOCFLAGS": "-Zunstable-options --output-format=json"}


def test_the_locked_version_is_read_and_another_only_when_asked(project, registry):
    registry.publish("tiles", "1.0.0", files={"src/lib.rs": "pub fn area(side: u8) {}"})
    project.app('[dependencies]\ntiles = "1"').cargo("fetch")
    registry.publish("tiles", "1.1.0", files={"src/lib.rs": "pub fn area(side: u64) {}"})
    registry.requests.clear()
    locked = project.read("tiles::area")
    assert (locked.version, locked.reason, locked.signature) == (
        "1.0.0",
        "locked in Cargo.lock",
        "pub fn area(side: u8)",
    )
    assert registry.requests == []
    assert project.read("tiles@1.1.0::area").signature == "pub fn area(side: u64)"
    assert len(registry.downloads) == 1


def test_only_a_named_crate_is_downloaded(project, registry):
    registry.publish("tiles", "1.0.0", files={"src/lib.rs": "pub fn area() {}"})
    registry.publish("other", "1.0.0", files={"src/lib.rs": "pub struct Grid;"})
    project.app('[dependencies]\ntiles = "1"\nother = "1"').cargo("generate-lockfile")
    registry.requests.clear()
    result, text = project.call("search", "area")
    assert result.hits == () and "Not searched, and not downloaded yet: other, tiles. Run `cargo" in text
    assert "--offline" not in text
    assert "--offline" in project.read("tiles::area", offline=True).error
    assert registry.requests == []
    assert project.paths("area", crate="tiles") == ["tiles::area"]
    project.read("tiles::area", "impls")
    assert registry.downloads == ["/dl/tiles/1.0.0/download"]
    assert project.paths("area") == ["tiles::area"]


def test_a_read_downloads_only_the_crates_on_its_path(project, registry):
    registry.publish("deep", "1.0.0", files={"src/lib.rs": "pub struct Far;"})
    registry.publish("near", "1.0.0", '[dependencies]\ndeep = "1"', {"src/lib.rs": "pub struct Tile;"})
    registry.publish("other", "1.0.0", '[dependencies]\ndeep = "1"')
    registry.publish("tiles", "1.0.0", '[dependencies]\nnear = "1"', {"src/lib.rs": "pub use near::Tile;"})
    project.app('[dependencies]\ntiles = "1"\nother = "1"').cargo("generate-lockfile")
    assert project.read("tiles::Tile").reason.endswith("reached through tiles 1.0.0")
    assert registry.downloads == ["/dl/tiles/1.0.0/download", "/dl/near/1.0.0/download"]


def test_a_crate_outside_the_graph_comes_with_the_line_that_adds_it(project, registry):
    source = '#[cfg(feature = "hex")] pub fn hexagon() {}'
    registry.publish("tiles", "1.0.0", "[features]\nhex = []", {"src/lib.rs": source})
    project.app()
    assert project.read("tiles::hexagon").cargo_add == "cargo add tiles@1.0.0 --features hex"
    assert [(hit.id, hit.remark) for hit in project.hits("tile", kind="crate")] == [
        ("tiles@1.0.0#crate", "cached, not a dependency")
    ]


def test_an_index_follows_the_version_of_a_crate_that_lends_it_macros(project, registry):
    maker = "#[macro_export] macro_rules! make { () => { pub fn NAME() {} } }"
    registry.publish("maker", "1.0.0", files={"src/lib.rs": maker.replace("NAME", "old")})
    registry.publish("maker", "1.1.0", files={"src/lib.rs": maker.replace("NAME", "new")})
    registry.publish("tiles", "1.0.0", '[dependencies]\nmaker = "1"', {"src/lib.rs": "maker::make!();"})
    project.app('[dependencies]\ntiles = "1"')
    for version, name, is_built_now in (
        ("1.0.0", "old", True),
        ("1.1.0", "new", True),
        ("1.0.0", "old", False),
    ):
        project.cargo("update", "maker", "--precise", version)
        project.cargo("fetch")
        assert project.read(f"tiles::{name}", "cache").cache.built_now == is_built_now
        assert [member.name for member in project.read("tiles").members] == [name]


def test_rustdoc_json_adds_what_a_proc_macro_makes(project):
    project.using(
        "#[derive(builder::Build)] pub struct Shape<T>(T) where   T: Send;",
        '[dependencies]\nbuilder = { path = "builder" }',
    )
    made = (
        "impl<T: Send> Shape<T> { pub fn build(sides: &[u8]) -> Option<Self> { None } } pub struct Builder;"
    )
    macro = f"""
        use proc_macro::TokenStream;
        #[proc_macro_derive(Build)]
        pub fn build(_: TokenStream) -> TokenStream {{ "{made}".parse().unwrap() }}
    """
    project.library("dep/builder", macro, "[lib]\nproc-macro = true")
    assert "#[derive(Build)]" in project.read("dep::Shape::build").error
    project.cargo("doc", "-p", "dep", "--no-deps", "--offline", env=RUSTDOC)
    assert project.read("dep::Shape::build").signature == "pub fn build(sides: &[u8]) -> Option<Self>"
    assert "rustdoc JSON" in project.read("dep::Builder").notes[0]
    shape = project.read("dep::Shape")
    assert shape.signature.endswith("where   T: Send")
    assert {"build", "try_into"} <= {method.name for group in shape.methods for method in group.methods}

    json = project.path / "target" / "doc" / "dep.json"
    os.utime(json, (0, 0))  # older than the source
    assert not project.has("dep::Builder")
    json.write_text('{"crate_version": "0.1.0", "index": []}')
    assert project.has("dep::Shape") and not project.has("dep::Builder")


def test_rustdoc_json_made_with_other_features_turns_nothing_on(project):
    project.using('#[cfg_attr(feature = "copy", derive(Clone))] pub struct Key;', "[features]\ncopy = []")
    target = f"--target-dir={project.path / 'target'}"
    project.cargo("doc", "--manifest-path=dep/Cargo.toml", "--all-features", target, env=RUSTDOC)
    text = project.text("dep::Key")
    assert "Send" in text and "Clone  [needs feature copy]" in text


def test_docs_rs_is_the_last_resort(project, registry):
    signatures = {
        "area": "pub fn area<T: Into<u8>>(side: T) -> u8",
        "call": 'pub extern "system-unwind" fn call()',
        "rows": "pub fn rows<'a>(of: &'a u8) -> impl Sized + use<'a>",
        "Flat": "pub unsafe trait Flat",
        "COUNT": "pub static mut COUNT: u8",
        "Shape::Dot": "Dot(u8, u16)",
        "Shape::Box": "Box { side: u8 }",
    }
    source = """/// Its area.
        {area} {{ 0 }} {call} {{}} {rows} {{}} {Flat} {{}} {COUNT} = 0;
        pub enum Shape {{ Dot(u8, u16), Box {{ side: u8 }} }}""".format_map(signatures)
    project.library("tiles", source, "[workspace]", version="1.0.0")
    project.cargo("doc", "--manifest-path=tiles/Cargo.toml", env=RUSTDOC)
    json = (project.path / "tiles" / "target" / "doc" / "tiles.json").read_bytes()
    registry.publish("tiles", "1.0.0", files={"src/lib.rs": source})
    project.app('[dependencies]\ntiles = "1"').cargo("generate-lockfile")
    del registry.routes["/dl/tiles/1.0.0/download"]
    assert "tiles" in project.read("tiles::area").error
    registry.routes["/crate/tiles/1.0.0/json.gz"] = gzip.compress(json)
    assert project.read("tiles::area").docs == "Its area."
    assert {name: project.read(f"tiles::{name}").signature for name in signatures} == signatures


@pytest.mark.usefixtures("home")
def test_outside_a_workspace_a_search_needs_a_crate(project):
    project.write({"notes.txt": ""})
    with pytest.raises(Exception, match="no Cargo workspace here"):
        project.hits("area")
