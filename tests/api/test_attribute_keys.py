"""The keys of a derive or an attribute macro, from the macro's source and its crates' docs."""

import pytest

from corpus.api.rustdoc_reference import PINNED, library_in, make_workspace
from resolver.api.read.details import read
from resolver.api.search.questions import search

FACADE = """
//! # Attributes
//!
//! - `steep = <minutes>`: How long the leaves stay in the water.
//! - `Vec`: is no key.
//!
//! ```
//! #[brew(steep = 3, strength = "weak")]
//! struct Tea;
//! ```
//!
//! ```compile_fail
//! #[brew(weak)]
//! struct Wrong;
//! ```
pub trait Brew {}
#[doc(hidden)]
pub use dep_derive::Brew;
"""
HEAD = (
    "#[proc_macro_derive(Brew, attributes(brew))]\npub fn brew(input: TokenStream) -> TokenStream { input }\n"
)
PARSERS = {
    "comparisons": """
const MILK: Symbol = Symbol("milk");
fn parse() {
    if meta.path.is_ident("steep") {
        minutes = value()?;
    } else if meta.path.is_ident("strength") {
        match text {
            "weak" => low(),
            "strong" => high(),
        }
    } else if meta.path == MILK {
        milk = true;
    } else if meta.path.is_ident("stew") {
        return Err(error("`stew` is now `steep`"));
    }
}
""",
    "match": """
fn parse() {
    match name {
        "steep" | "strength" => set(),
        "milk" => {
            milk = true;
        }
    }
}
#[cfg(test)]
mod refusals {
    try_error! {
        #[brew(no_such_key)]
        struct Tea;
    }
}
""",
    "keywords": """
mod kw {
    syn::custom_keyword!(steep);
    syn::custom_keyword!(strength);
    syn::custom_keyword!(milk);
}
""",
    "darling": """
#[derive(FromDeriveInput)]
#[darling(attributes(brew))]
struct Options {
    ident: Ident,
    steep: u8,
    strength: String,
    #[darling(rename = "milk")]
    with_milk: bool,
    #[darling(skip)]
    cache: u8,
}
""",
}


def brewing(project, parser):
    project.library("dep_derive", HEAD + parser, "[lib]\nproc-macro = true\n")
    project.library("dep", FACADE, '[dependencies]\ndep_derive = { path = "../dep_derive" }\n')
    return project.app('[workspace]\nexclude = ["dep", "dep_derive"]\n[dependencies]\ndep = { path = "dep" }')


@pytest.mark.parametrize("parser", PARSERS.values(), ids=PARSERS)
def test_keys_are_those_that_the_macro_accepts(project, parser):
    milk, steep, strength = brewing(project, parser).read("dep::Brew#derive").keys
    assert (milk.name, milk.docs, milk.example) == ("brew(milk)", "", "")
    assert "milk" in (HEAD + parser).lower().split("\n")[milk.line - 1]
    assert steep.docs == "`steep = <minutes>`: How long the leaves stay in the water."
    assert strength.example == '#[brew(strength = "weak")] struct Tea;'


def test_a_key_without_docs_shows_a_use_from_the_workspace(project):
    brewing(project, PARSERS["match"]).write({"src/extra.rs": "#[brew(milk)]\nstruct Chai;\n"})
    (milk,) = project.read("dep::Brew", section="milk").keys
    assert (milk.example, milk.line) == ("#[brew(milk)] struct Chai;", 1)


@pytest.mark.parametrize("query", ["steep", "#[brew(steep = 4)]", "how long leaves stay in water"])
def test_search_finds_a_key_and_its_id_reads_it(project, query):
    hits = brewing(project, PARSERS["match"]).hits(query)
    (hit,) = [hit for hit in hits[:3] if hit.path == "#[brew(steep)]"]
    assert [key.name for key in project.read(hit.id).keys] == ["brew(steep)"]


def test_a_helper_attribute_has_no_path_even_if_it_is_named_as_its_derive(project):
    head = HEAD.replace("Brew", "brew")
    project.library("dep", head + PARSERS["darling"], "[lib]\nproc-macro = true\n")
    project.app('[workspace]\nexclude = ["dep"]\n[dependencies]\ndep = { path = "dep" }')
    assert project.paths("steep")[0] == "#[brew(steep)]"


def test_an_unknown_key_lists_the_known_ones(project):
    miss = brewing(project, PARSERS["match"]).read("dep::Brew#derive", section="sugar")
    assert "the keys are brew(milk), brew(steep), brew(strength)" in miss.error


def test_search_names_a_traits_derive_as_users_do(project):
    assert brewing(project, "").paths("Brew", kind="macro") == ["dep::Brew"]


@pytest.fixture(scope="module")
def real():
    names = ("clap", "serde", "thiserror", "tokio", "tracing")
    lines = [line for line in PINNED.read_text().splitlines(keepends=True) if line.partition(" ")[0] in names]
    return make_workspace("attributes", "".join(lines))


@pytest.mark.usefixtures("with_std")
def test_the_keys_of_real_macros(real):
    library = library_in(real)

    def names(item):
        return {key.name for key in read(library, item).keys}

    assert names("tokio::main") == {
        f"main({key})"
        for key in ("crate", "flavor", "name", "start_paused", "unhandled_panic", "worker_threads")
    }
    assert names("serde::Serialize#derive") > {"serde(flatten)", "serde(rename(serialize))", "serde(other)"}
    assert names("thiserror::Error") > {"from", "source", "error(transparent)"}
    assert names("tracing::instrument#attribute") > {"instrument(skip_all)", "instrument(ret)"}
    clap = names("clap::Parser#derive")
    assert clap > {"arg(default_value_t)", "command(subcommand)", "group(multiple)"}
    assert not clap & {"arg(subcommand)", "command(default_value_t)"}
    for query, path in (
        ("default_value_t", "#[arg(default_value_t)]"),
        ("serde flatten", "#[serde(flatten)]"),
        ("rename fields to camel case", "#[serde(rename_all)]"),
    ):
        assert path in [hit.path for hit in search(library, query, None, None).hits[:3]]


def test_a_key_is_a_name_for_search_but_no_path_for_a_read(project):
    brewing(project, PARSERS["keywords"].replace("milk", "oat_milk"))
    assert "Nothing searched is named" not in project.call("search", "oat_milk")[1]
    assert project.read("dep::oat_milk").suggestions == ()


def test_keys_from_a_table_and_an_enum_are_listed_once_and_without_the_columns(project):
    plain = ["steep", "milk", "sugar", "lemon", "honey", "ice"]
    docs = f"""
//! | key     | form             | default | meaning      |
//! |---------|------------------|---------|--------------|
//! | steep   | `#[brew(steep)]` | -       | Wait a bit   |
//! | `milk`  |                  | ✓       | Cow \\| oat  |
//!
//! ```
//! #[brew({", ".join(plain)}, each({", ".join(plain)}), check(not_empty, nonsense))]
//! struct Tea;
//! ```
pub use dep_derive::Brew;
"""
    arms = "".join(f'        "{key}" => set(),\n' for key in (*plain, "each", "check"))
    parser = f"fn parse() {{\n    match name {{\n{arms}    }}\n    match k {{ Check::NotEmpty => 1 }}\n}}"
    brewing(project, parser).write({"dep/src/lib.rs": docs})
    keys = {key.key: key.docs for key in project.read("dep::Brew#derive").keys}
    assert set(keys) == {*plain, "each", "check", "check(not_empty)"}
    assert (keys["steep"], keys["milk"]) == ("Wait a bit", "Cow | oat")


def test_a_key_is_not_confused_with_one_of_another_key_or_attribute(project):
    docs = """
//! - `#[brew(steep(min = 1))]`: The shortest time.
//! - `#[brew(milk(min = 1))]`: The least milk.
//!
//! It also obeys `#[pour(steep)]`.
pub use dep_derive::Brew;
"""
    arms = '        "steep" => a(),\n        "milk" => b(),\n        "{}" => c(),\n'
    places = {"own": "min", "pour": "spout"}
    parser = "".join(
        f"parse! {{\n    {name}(input) {{\n{arms.format(key)}    }}\n}}\n" for name, key in places.items()
    )
    brewing(project, parser).write({"dep/src/lib.rs": docs})
    keys = {key.key: key.docs for key in project.read("dep::Brew#derive").keys}
    assert "spout" not in keys and keys["milk(min)"].endswith("The least milk.")


def test_derives_that_share_an_attribute_list_the_keys_that_each_accepts(project):
    root = """
use proc_macro::TokenStream;
mod brewing; mod common; mod pouring;
use pouring::Options;
#[proc_macro_derive(Brew, attributes(tea))]
pub fn brew(input: TokenStream) -> TokenStream { brewing::expand(input) }
/// ```
/// #[tea(steep, height, quiet)]
/// ```
#[proc_macro_derive(Pour, attributes(tea))]
pub fn pour(input: TokenStream) -> TokenStream { Options::check(&common::key(input)) }
"""
    parser = """
pub struct Options;
impl Options {{
    pub fn check(key: &str) -> proc_macro::TokenStream {{
        match key {{
            "{}" => Default::default(),
            other => crate::common::check(other),
        }}
    }}
}}
#[allow(dead_code)]
pub fn expand(input: proc_macro::TokenStream) -> proc_macro::TokenStream {{
    Options::check(&crate::common::key(input))
}}
"""
    common = """
pub fn key(input: proc_macro::TokenStream) -> String {
    input.to_string().split(['(', ')']).nth(1).unwrap().into()
}
pub fn check(key: &str) -> proc_macro::TokenStream {
    assert!(key == "quiet");
    Default::default()
}
"""
    project.using(root, "[lib]\nproc-macro = true\n")
    files = {"brewing": parser.format("steep"), "pouring": parser.format("height"), "common": common}
    project.write({f"dep/src/{name}.rs": text for name, text in files.items()})
    pairs = [(derive, key) for derive in ("Brew", "Pour") for key in ("height", "quiet", "steep")]
    lines = [f"#[derive(dep::{derive})] #[tea({key})] pub struct {derive}{key};" for derive, key in pairs]
    errors = project.write({"src/lib.rs": "\n".join(lines)}).call("check")[0].diagnostics
    refused = [pairs[error.line - 1] for error in errors if error.level == "error"]
    assert refused == [("Brew", "height"), ("Pour", "steep")]
    listed = [(derive, key.key) for derive in ("Brew", "Pour") for key in project.read(f"dep::{derive}").keys]
    assert listed == [pair for pair in pairs if pair not in refused]
    for key in ("height", "quiet", "steep"):
        (hit,) = project.hits(key, kind="attribute")
        assert [one.key for one in project.read(hit.id).keys] == [key]


def test_the_values_that_the_docs_list_for_a_key_are_no_keys(project):
    docs = FACADE.replace("//! - `Vec`", "//! - `strong`\n//! - `bitter`\n//! - `Vec`")
    values = '"strong" => high(),\n            "bitter" | "stewed" => top(),'
    brewing(project, PARSERS["comparisons"].replace('"strong" => high(),', values))
    keys = project.write({"dep/src/lib.rs": docs}).read("dep::Brew#derive").keys
    assert [key.key for key in keys] == ["milk", "steep", "strength"]


def test_a_derive_behind_a_glob_is_found_beside_its_trait(project, monkeypatch):
    monkeypatch.setattr("resolver.api.read.glob_filter._WORTH_SKIPPING", 0)
    brewing(project, PARSERS["match"]).write({"dep/src/lib.rs": FACADE.replace("::Brew;", "::*;")})
    assert [key.key for key in project.read("dep::Brew#derive").keys] == ["milk", "steep", "strength"]


def test_keys_that_cannot_be_inferred_are_said_to_be_unknown(project):
    answer = brewing(project, "").read("dep::Brew#derive")
    assert not answer.keys and any("the keys of #[brew], if any, cannot" in note for note in answer.notes)
