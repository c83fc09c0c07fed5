"""Until proc macros are run, nothing is made up for them, and an answer says where they may have acted."""

import json

import pytest

MACROS = """
    #[proc_macro_derive(Builder, attributes(builder))] pub fn builder(input: TokenStream) -> TokenStream {}
    #[proc_macro_derive(Error)] pub fn error(input: TokenStream) -> TokenStream {}
    #[proc_macro_derive(Encode)] pub fn encode(input: TokenStream) -> TokenStream {}
    #[proc_macro_attribute] pub fn bridge(options: TokenStream, input: TokenStream) -> TokenStream {}
"""


@pytest.fixture
def own(project):
    project.library("wire-derive", MACROS, "[lib]\nproc-macro = true")
    project.library("wire", "pub trait Encode { fn encode(&self); }")
    project.library("other", "pub trait Builder { fn build(self); }")
    listed = "".join(f'{name} = {{ path = "{name}" }}\n' for name in ("wire", "wire-derive", "other"))
    manifest = f'[workspace]\nexclude = ["wire", "wire-derive", "other"]\n[dependencies]\n{listed}'
    return lambda source: project.app(manifest + "[features]\nextra = []", lib=source)


def test_a_derive_that_is_no_trait_is_not_listed_as_one(own):
    project = own("""
        use wire_derive::Builder;
        #[derive(Debug, Builder)] #[builder(setter(into))]
        pub struct Server { #[builder(default)] pub port: u16 }
    """)
    text = project.text("app::Server")
    assert "also implements: Debug\n" in text
    assert text.endswith("derives that are not run, and may add impls, methods and types: Builder")
    assert len(project.read("app::Server").notes) == 1 and project.read("app::Server::port").notes == ()
    headers = [line.header for line in project.read("app::Server", "impls").impls]
    assert headers == ["impl Debug for Server", "#[derive(Builder)]"]
    assert project.paths("who implements Builder") == []
    assert project.paths("what does Server implement") == ["std::fmt::Debug"]
    assert "#[derive(Builder)]" in project.call("search", "does Server implement Default")[0].notes[0]


@pytest.mark.parametrize(
    "way", ["use wire_derive::{Encode, Error};", "#[macro_use] extern crate wire_derive;"]
)
def test_a_derive_named_after_a_trait_of_std_or_of_its_family_says_so(own, way):
    project = own(way + "#[derive(Encode, Error)] pub struct Fault;")
    for trait in ("Encode", "Error"):
        hits = project.hits(f"who implements {trait}")
        assert [(hit.path, hit.remark) for hit in hits] == [("app::Fault", "by the name of its derive")]
    assert project.read("app::Fault::encode").use == "use wire::Encode;"


def test_a_miss_names_the_derives_that_may_make_the_name(own):
    project = own("""
        mod config { #[derive(wire_derive::Builder)] pub struct Server; }
        pub use config::{Server, ServerBuilder};
        pub mod plain { #[derive(Clone)] pub struct Stone; }
    """)
    cause = "may come from `#[derive(Builder)]` on `Server`"
    for path in ("ServerBuilder", "config::ServerBuilder::build", "Server::builder"):
        assert cause in project.read(f"app::{path}").error, path
    assert cause in " ".join(project.call("search", "ServerBuilder")[0].notes)
    assert "#[derive(Builder)]" in project.read("app::config").notes[-2]
    for path in ("plain::StoneBuilder", "plain::Stone::builder"):
        assert "macro" not in project.read(f"app::{path}").error


def test_a_derive_keeps_the_gate_of_its_cfg_attr(own):
    project = own("""
        #[cfg_attr(feature = "extra", derive(wire_derive::Builder, Clone))] pub struct Server;
    """)
    assert "Builder  [needs feature extra]" in project.text("app::Server")
    assert "on `Server` (needs feature extra)" in project.read("app::ServerBuilder").error
    assert project.hits("who implements Clone")[0].remark == "needs feature extra"


def test_an_item_under_an_attribute_macro_says_so(own):
    project = own("""
        use wire_derive::bridge;
        pub struct Door;
        #[bridge] impl Door { #[getter] pub fn open(&self) {} }
        impl Door { #[inline] #[rustfmt::skip] #[track_caller] pub fn shut(&self) {} }
        #[cfg_attr(feature = "extra", bridge)] pub fn knock() {}
    """)
    assert project.read("app::Door::open").notes[0].startswith("written under `#[bridge]`, which is not run")
    assert project.read("app::Door::shut").notes == project.read("app::knock").notes == ()
    assert "#[bridge]" in project.read("app::knock", features=("extra",)).notes[0]
    assert "`#[bridge]` on `Door`" in project.read("app::Door::lock").error


def test_the_compilers_attributes_are_no_macros_under_a_full_path(own):
    project = own("#[::core::prelude::v1::derive(::core::clone::Clone)] pub struct Plain;")
    assert project.read("app::Plain").notes == ()
    assert project.text("app::Plain").endswith("also implements: Clone")


def test_an_extern_block_in_a_macros_own_language_declares_no_function(own):
    project = own("""
        #[wire_derive::bridge]
        pub mod ffi {
            extern "C++" { pub fn size(self: &Blob); #[member] pub fn tag(this: &Blob); pub fn make(); }
        }
        extern "C" { #[link_name = "c_abs"] pub fn abs(); }
    """)
    for name in ("size", "tag"):
        assert f"its input has a `{name}`" in project.read(f"app::ffi::{name}").error
    assert "#[wire_derive::bridge]" in project.read("app::ffi::make").notes[0]
    assert project.read("app::abs").notes == ()


def test_what_wasm_bindgen_imports_is_where_rustc_finds_it(project):
    """The paths that are read, and only those, compile against the real macro."""
    source = """
        use wasm_bindgen::prelude::*;
        #[wasm_bindgen]
        extern "C" {
            #[derive(Clone)] pub type Node;
            #[wasm_bindgen(method, getter)] pub fn name(this: &Node) -> String;
            #[wasm_bindgen(extends = Node)] #[derive(Clone)] pub type Element;
            #[wasm_bindgen(catch, method, js_name = querySelector)]
            pub fn query_selector(this: &Element, selectors: &str) -> Result<Option<Element>, JsValue>;
            #[wasm_bindgen(catch, constructor)] pub fn new() -> Result<Element, JsValue>;
            #[wasm_bindgen(static_method_of = Element)] pub fn parse(text: &str) -> Element;
            #[wasm_bindgen(js_namespace = Element)] pub fn count() -> u32;
            #[wasm_bindgen(js_namespace = console)] pub fn log(text: &str);
            #[wasm_bindgen(method)] fn secret(this: &Element);
        }
    """
    project.using(source, '[dependencies]\nwasm-bindgen = "0.2"')
    names = ("query_selector", "new", "parse", "count", "log", "secret", "clone")
    paths = [f"dep::{owner}{name}" for owner in ("", "Element::") for name in names]
    project.write({"src/lib.rs": "".join(f"pub fn f{n}() {{ let _ = {p}; }}\n" for n, p in enumerate(paths))})
    messages = map(
        json.loads, project.cargo("check", "-j1", "--message-format=json", check=False).splitlines()
    )
    errors = [one["message"] for one in messages if one.get("message", {}).get("code")]
    rejected = {paths[error["spans"][0]["line_start"] - 1] for error in errors if error["level"] == "error"}
    assert {path for path in paths if not project.has(path)} == rejected
    assert len(rejected) == 8
    signature = project.read("dep::Element::query_selector").signature
    assert signature.startswith("pub fn query_selector(&self, selectors: &str) ->")
    assert project.read("dep::Element").signature == "pub struct Element"
    assert project.has("dep::Element::name") and project.has("dep::Element::is_null")
    assert project.paths("query_selector", crate="dep")[0] == "dep::Element::query_selector"
