"""What is in the index, and under which paths."""

import pytest

from corpus.api.rustdoc_reference import library_in


def test_items_that_macros_make_or_wrap(project):
    project.using("""
        macro_rules! cfg_net { ($($item:item)*) => { $(#[cfg(unix)] #[cfg(windows)] struct No; $item)* } }
        macro_rules! number { ($($name:ident: $t:ty),*) => { $(
            #[doc = concat!("A `", stringify!($t), "`.")]
            pub struct $name(pub $t);
            impl $name { getter!($t); }
        )* } }
        macro_rules! getter { ($t:ty) => { pub fn get(&self) -> Option<&$t> { None } } }
        cfg_net! { pub fn connect<A>(to: A)   where A: Send {} }
        number!(Small: u8, Any: dyn Send + Sync);
        pub type Byte = Small;
        pub type Octet = Byte;
        const _: () = { impl Octet { pub const ZERO: Self = Small(0); } };
    """)
    assert project.read("dep::connect").signature == "pub fn connect<A>(to: A)   where A: Send"
    assert project.read("dep::Small").docs == "A `u8`."
    assert project.read("dep::Small::get").signature == "pub fn get(&self) -> Option<&u8>"
    assert project.read("dep::Any::get").signature == "pub fn get(&self) -> Option<&(dyn Send + Sync)>"
    assert project.read("dep::Small::ZERO").kind == "assoc_const"
    assert project.read("dep::Small::0").kind == "field"


def test_a_rule_may_count_the_doc_comments(project):
    project.using("""
        macro_rules! arrays { (#[doc = $title:literal] #[doc = $link:literal] $name:ident) => {
            #[doc = $link] pub struct $name;
        } }
        arrays! {
            /// Title.
            /// Link.
            Bytes
        }
    """)
    assert project.read("dep::Bytes").docs == "Link."


def test_paste_thread_local_and_cfg_select_are_modelled(project):
    project.using(
        """
        macro_rules! property { ($name:ident) => { paste::paste! {
            #[doc = "Sets " $name "."]
            pub fn [<set_ $name:snake>]() {}
            pub const [<$name:snake:upper _ID>]: u8 = 1;
        } } }
        property!(LineWidth);
        thread_local!(pub static DEPTH: u8 = const { 0 });
        cfg_select! { feature = "fast" => { pub fn fast() {} } _ => { pub fn slow() {} } }
        """,
        '[dependencies]\npaste = "1"\n[features]\nfast = []',
    )
    project.cargo("fetch")
    assert project.read("dep::set_line_width").docs == "Sets LineWidth."
    assert project.has("dep::LINE_WIDTH_ID")
    assert project.read("dep::DEPTH").signature == "pub static DEPTH: std::thread::LocalKey<u8>"
    assert (project.read("dep::fast").enabled, project.read("dep::slow").enabled) == (False, True)
    assert (project.read("paste::paste").kind, project.read("paste::paste").also) == ("macro", ())


def test_only_public_paths_are_read(project):
    project.using("""
        mod inner {
            use std::fmt::Debug as Shown;
            pub struct Thing { pub open: u8, closed: u8 }
            impl Thing { pub fn new() {} fn secret() {} pub(crate) fn internal() {} }
            pub enum Shade { Dark, Light { level: u8 } }
            pub(crate) fn helper() {}
            pub fn unexported() {}
        }
        pub mod all { pub use crate::inner::{Thing as Renamed, Shade::*}; }
        pub use inner::Thing;
        #[cfg(test)] pub fn in_tests() {}
    """)
    for path in ("Thing::open", "Thing::new", "all::Renamed::new", "all::Dark", "all::Light::level"):
        assert project.has(f"dep::{path}"), path
    for path in ("Thing::closed", "Thing::secret", "Thing::internal", "inner::Thing", "inner::helper"):
        assert not project.has(f"dep::{path}"), path
    for path in ("inner::unexported", "in_tests", "all::Thing", "Shown"):
        assert not project.has(f"dep::{path}"), path
    assert project.read("dep::all::Renamed").id == "dep@0.1.0::Thing#struct"
    assert project.read("dep::inner::Thing").suggestions[0] == "dep::Thing"


@pytest.fixture
def facade(project):
    project.using(
        """
        pub use dep_core::*;
        pub use dep_macros::Parse;
        pub mod io { pub use dep_core::streams::{self, Stream as Flow}; }
        """,
        """
        [dependencies]
        dep-core = { path = "core" }
        dep-macros = { path = "macros" }
        [features]
        colour = ["dep-core/color"]
        """,
    )
    core = """
        pub trait Parse { fn parse() -> Self; }
        pub mod streams { pub struct Stream; impl super::Parse for Stream { fn parse() -> Self { Stream } } }
        #[cfg(feature = "color")] pub fn paint() {}
    """
    macros = (
        "#[proc_macro_derive(Parse, attributes(arg))] pub fn derive(input: TokenStream) -> TokenStream {}"
    )
    project.library("dep/core", core, "[features]\ncolor = []", version="2.0.0")
    project.library("dep/macros", macros, "[lib]\nproc-macro = true")
    for name in ("core", "macros"):
        manifest = project.path / "dep" / name / "Cargo.toml"
        manifest.write_text(manifest.read_text().replace(f'"{name}"', f'"dep-{name}"', 1))
    return project


def test_paths_lead_through_other_crates(facade):
    answer = facade.read("dep::Parse")
    assert (answer.kind, answer.crate, answer.version) == ("trait", "dep-core", "2.0.0")
    assert facade.read(answer.also[0]).signature == "#[derive(Parse)] // with #[arg]"
    assert facade.read("dep::io::Flow").id == facade.read("dep::io::streams::Stream").id
    assert facade.read("dep::io::Flow::parse").use == "use dep::Parse;"
    assert facade.read("dep-core@2.0.0::Parse#trait").path == "dep::Parse"
    assert facade.paths("paint")[0] == "dep::paint"


def test_a_feature_is_named_as_the_direct_dependency_has_it(facade):
    answer = facade.read("dep::paint")
    assert (answer.features, answer.enabled) == (("colour",), False)
    assert answer.cargo_add == "cargo add dep --features colour"


GATED = """
    #[cfg(feature = "wide")] macro_rules! word { () => { pub type Word = u64; } }
    #[cfg(not(feature = "wide"))] macro_rules! word { () => { pub type Word = u16; } }
    word!();
    #[cfg_attr(feature = "wide", path = "wide.rs")] pub mod backend;
    #[cfg(all(feature = "wide", any(unix, windows), not(loom)))]
    pub mod net { #[cfg(feature = "tls")] pub fn secure() {} }
    #[cfg_attr(feature = "tls", derive(Clone))] pub struct Key;
    #[cfg(unstable)] pub fn risky() {}
"""


def test_one_index_serves_every_choice_of_features(project):
    features = "[features]\nwide = []\ntls = []"
    project.write({"dep/src/wide.rs": "pub fn big() {}", "dep/src/backend.rs": "pub fn small() {}"})
    project.using(GATED, features)
    assert project.read("dep::Word").signature == "pub type Word = u16"
    assert (project.read("dep::backend::small").enabled, project.read("dep::backend::big").enabled) == (
        True,
        False,
    )
    secure = project.read("dep::net::secure")
    assert (sorted(secure.features), secure.cfg, secure.enabled) == (["tls", "wide"], "", False)
    assert "Clone  [needs feature tls]" in project.text("dep::Key")
    risky = project.read("dep::risky")
    assert (risky.cfg, risky.enabled, risky.cargo_add) == ("cfg(unstable)", False, "")

    renamed = 'd = { path = "dep", package = "dep", features = ["wide"] }'
    project.app(f'[workspace]\nexclude = ["dep"]\n[dependencies]\n{renamed}')
    word = project.read("d::Word", "cache")
    assert (word.signature, word.cache.built_now) == ("pub type Word = u64", False)
    assert project.read("d::net::secure").cargo_add == "cargo add dep --rename d --features tls"


def test_a_path_needs_only_its_own_features(project):
    source = """
        mod inner { pub struct Thing; impl Thing { pub fn new() {} } pub struct Either; }
        #[cfg(feature = "a")] pub use inner::Thing;
        #[cfg(feature = "b")] pub mod other { pub use crate::inner::Thing; }
        #[cfg(feature = "a")] pub use inner::Either;
        #[cfg(all(feature = "b", not(feature = "a")))] pub use inner::Either;
        #[cfg_attr(feature = "a", macro_export)] macro_rules! sometimes { () => {} }
    """
    project.using(source, "[features]\na = []\nb = []", ', features = ["b"]')
    for path in ("other::Thing", "other::Thing::new", "Either"):
        assert project.read(f"dep::{path}").enabled, path
    for path in ("Thing", "Thing::new", "sometimes"):
        assert project.read(f"dep::{path}").features_off == ("a",), path
    assert [project.hits(name)[0].remark for name in ("Thing", "Either")] == ["needs feature a", ""]


def test_a_name_is_exported_whatever_else_leads_to_it(project):
    source = """
        mod one { use crate::two::*; }
        #[cfg(feature = "a")] mod two { pub struct Globbed; }
        pub use one::*;
        #[cfg(feature = "a")] pub use two::*;
        #[cfg(not(feature = "a"))] mod sys { pub struct Twice; }
        #[cfg(feature = "a")] mod sys { pub struct Twice; }
        #[cfg(not(feature = "a"))] pub use sys::Twice;
        #[cfg(feature = "a")] pub use sys::*;
    """
    project.using(source, "[features]\na = []", ', features = ["a"]')
    assert project.read("dep::Globbed").enabled and project.read("dep::Twice").enabled


def test_what_another_crates_macro_makes_is_found_at_its_call(project):
    project.using("//\n\nmaker::make!(Flags);", '[dependencies]\nmaker = { path = "maker" }')
    project.library("dep/maker", "#[macro_export] macro_rules! make { ($n:ident) => { pub struct $n(u8); } }")
    answer = project.read("dep::Flags", "source")
    assert (answer.file, answer.line) == (str(project.path / "dep" / "src" / "lib.rs"), 3)
    assert answer.source == "maker::make!(Flags);"


def test_docs_lose_the_indentation_of_the_code(project):
    project.using("""
        macro_rules! wrap { ($(#[$doc:meta])* $name:ident) => { $(#[$doc])* pub struct $name; } }
        wrap! {
            /// First.
            ///
            ///     code
            Wrapped
        }
        pub mod inner {
            #[doc = r#"
                First.

                    code
            "#]
            pub struct Raw;
            /** First.

                ```
                ``` */
            pub struct Block;
        }
    """)
    assert project.read("dep::Wrapped").docs == project.read("dep::inner::Raw").docs == "First.\n\n    code"
    assert project.read("dep::inner::Block").docs == "First.\n\n```\n```"


def test_the_line_that_turns_a_feature_on_works_by_itself(project):
    features = '[features]\n_db = []\ndb = ["_db"]\nfull = ["db"]\n[dependencies]\n'
    below = 'below = { path = "below", features = ["net"] }'
    project.using('#[cfg(feature = "_db")] pub struct Db;', features + below)
    project.library("dep/below", '#[cfg(feature = "net")] pub struct Port;', "[features]\nnet = []")
    assert project.read("dep::Db").cargo_add == "cargo add dep --features db"
    port = project.read("below::Port")
    assert (port.features_off, port.cargo_add) == ((), "cargo add below@0.1.0 --features net")


def test_a_miss_says_when_another_platform_has_the_name(project):
    project.using('#[cfg(target_os = "freebsd")] pub fn jail() {} #[cfg(test)] pub fn check() {}')
    assert 'under cfg(target_os = "freebsd")' in project.read("dep::jail").error
    assert "cfg" not in project.read("dep::check").error
    assert project.read("dep::jail", target="x86_64-unknown-freebsd").kind == "function"


def test_own_crates_are_fresh_and_include_private_items(project):
    project.app().write({"src/lib.rs": "mod shapes;", "src/shapes.rs": "fn area(a: u8) {}"})
    project.write({"src/main.rs": "struct Options;\nfn main() {}"})
    assert project.read("crate::shapes::area").notes == ("private",)
    assert project.read("app::Options").kind == "struct"
    assert project.paths("area") == ["app::shapes::area"]
    project.write({"src/shapes.rs": "fn arch(a: u8) {}"})
    assert not project.has("app::shapes::area")
    assert project.paths("arch") == ["app::shapes::arch"]


def test_a_syntax_error_costs_only_its_item_and_is_named(project):
    project.app().write({"src/lib.rs": "pub fn before() {}\npub fn broken(x) -> {}\npub fn after() {}"})
    assert project.has("app::before") and project.has("app::after")
    assert "lib.rs:2:" in project.read("app::broken").error


def test_crlf_and_a_bom_change_nothing(project):
    source = "/// Größe.\n///\n/// More.\npub fn größe<T>(\n    t: T,\n) where\n    T: Send,\n{\n}\n"
    project.using(source)
    clean = project.read("dep::größe", "source")
    project.write({"dep/src/lib.rs": ("\ufeff" + source.replace("\n", "\r\n")).encode()})
    assert project.read("dep::größe", "source") == clean
    assert (clean.line, clean.docs, clean.source[-3:]) == (4, "Größe.\n\nMore.", "{\n}")


def test_a_module_that_its_own_cfg_leaves_out_has_no_scope(project):
    project.using("pub mod here {} pub mod elsewhere { #![cfg(windows)] pub struct Window; }")
    index = library_in(project.path).named("dep").index
    assert [index.item(number).name for number in index.scopes] == ["dep", "here"]
