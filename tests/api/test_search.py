import pytest

from grammar.errors import CbhError, InputError
from plugin.cli.command_line import parse
from plugin.operations.search import Request


@pytest.fixture
def project(project):
    project.using(
        """
        /// Reads a whole file into a string.
        ///
        /// These further words are not in a summary.
        pub fn slurp(path: &str) -> String { std::fs::read_to_string(path).expect("readable") }
        pub struct Client;
        pub struct ClientBuilder;
        impl Client { #[doc(alias = "dial")] pub fn connect(address: &str) -> Self { Client } }
        pub mod private { #[doc(hidden)] pub struct Client; }
        pub trait Speak { fn speak(&self); }
        impl Speak for Client { fn speak(&self) {} }
        impl Iterator for ClientBuilder { type Item = u8; fn next(&mut self) -> Option<u8> { None } }
        #[cfg(feature = "tls")] pub struct Certificate;
        """,
        '[dependencies]\nbelow = { path = "below" }\n[features]\ntls = []',
    )
    project.library("dep/below", "pub struct Client;" + "".join(f"pub fn many_{n}() {{}}" for n in range(50)))
    return project.write({"src/lib.rs": "#[derive(Debug)] pub struct Own; impl dep::Speak for Own {}"})


def test_exact_before_fuzzy_public_before_hidden_and_direct_first(project):
    assert project.paths("Client")[:4] == [
        "dep::Client",
        "below::Client",
        "dep::private::Client",
        "dep::ClientBuilder",
    ]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("read file to string", "dep::slurp"),
        ("Clinet", "dep::Client"),
        ("Client::connect", "dep::Client::connect"),
        ("below::Client", "below::Client"),
        ("client builder", "dep::ClientBuilder"),
        ("dial", "dep::Client::connect"),
        ("fn(&str) -> Client", "dep::Client::connect"),
        ("below", "below"),
    ],
)
def test_queries(project, query, first):
    assert project.paths(query)[0] == first


def test_a_hit_is_a_summary_whose_id_can_be_read(project):
    hit = project.hits("slurp")[0]
    assert hit[:6] == (
        "dep@0.1.0::slurp#function",
        "dep::slurp",
        "function",
        "dep",
        "0.1.0",
        "Reads a whole file into a string.",
    )
    assert all(project.read(hit.id).id == hit.id for hit in project.hits("client"))
    assert project.hits("Certificate")[0].remark == "needs feature tls"


def test_filters_and_the_limit(project):
    assert project.paths("Client", crate="below") == ["below::Client"]
    assert project.paths("client", kind="method") == ["dep::Client::connect"]
    assert len(project.hits("many", limit=500)) == 20
    assert project.call("search", "many", limit=3)[0].more


def test_impls_in_both_directions_and_across_crates(project):
    assert project.paths("who implements Speak?") == ["app::Own", "dep::Client"]
    assert project.paths("what does Own implement") == ["dep::Speak", "std::fmt::Debug"]
    assert project.paths("implementors of Iterator") == ["dep::ClientBuilder"]
    assert project.paths("Speak", kind="impl", crate="dep") == ["dep::Client"]
    assert project.paths("impl Speak for ClientBuilder") == []
    with pytest.raises(CbhError, match="no trait is named"):
        project.hits("who implements Nothing")


def test_code_patterns_ignore_spacing_and_have_gaps(project):
    (hit,) = project.hits("read_to_string( _ ).expect(", kind="code")
    assert hit.path.endswith("lib.rs:4") and hit.summary.startswith("pub fn slurp")
    assert project.hits("to_string(", kind="code") == ()


@pytest.mark.parametrize(
    "query",
    ['"', "a AND", "NEAR(a b)", "name: *", "'; DROP TABLE items; --", "\0x", "\ud800", "名前", "::", "_"],
)
def test_a_query_stays_text(project, query):
    project.hits(query)
    assert project.paths("slurp") == ["dep::slurp"]


@pytest.mark.parametrize("fields", [{"query": " "}, {"query": "a" * 501}, {"query": "a", "limit": 0}])
def test_wrong_calls(project, fields):
    with pytest.raises(InputError):
        project.call("search", **fields)


def test_a_long_description_finds_an_item_that_lacks_several_of_its_words(project):
    near = "".join(
        f"/// A socket.\npub struct DataSocket{n};\n/// Two.\npub struct Two{n};\n" for n in range(60)
    )
    wanted = "pub mod io { pub mod util {\n/// Copies data in both directions.\npub fn splice() {} } }"
    project.using(near + wanted)
    assert project.paths("copy data in both directions between two sockets")[0] == "dep::io::util::splice"


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("exchange the contents of cells", "dep::swap_cells"),
        ("limit how much work happens", "dep::Gate"),
        ("deadlock between two threads", "dep::Latch"),
    ],
)
def test_a_description_is_found_by_a_synonym_a_module_page_or_deep_in_the_docs(project, query, first):
    filler = "/// More of the same.\n" * 25
    project.using(f"""
        //! [`Gate`] limits how much work is done.
        /// Counts permits.
        pub struct Gate;
        /// Trades places.
        pub fn swap_cells() {{}}
        /// Guards data.
        ///
        {filler}/// It can deadlock when there are two threads.
        pub struct Latch;
        /// Has cells.
        pub struct Other;
    """)
    assert next(path for path in project.paths(query) if path != "dep") == first


def test_bindings_that_only_a_dependency_uses_are_searched_as_they_are_built(project):
    source = "".join(f'#[cfg(feature = "f{n}")] pub fn call_{n}() {{}}' for n in range(200))
    project.library("dep/below", source, "[features]\n" + "".join(f"f{n} = []\n" for n in range(200)))
    project.using("", '[dependencies]\nbelow = { path = "below", features = ["f7"] }')
    assert project.paths("call", kind="function") == ["below::call_7"]
    assert project.read("below::call_8").features_off == ("f8",)
    assert project.paths("call_8", crate="below")[0] == "below::call_8"
    project.using("pub use below::*;", '[dependencies]\nbelow = { path = "below" }')
    assert project.paths("call_8")[0] == "dep::call_8"


def test_a_type_goes_before_the_getters_that_lend_it(project):
    source = "pub struct Gate; pub struct Key; impl Key { pub fn gate(&self) -> &Gate { &Gate } }"
    project.using(source + "pub fn key() -> Key { Key }")
    assert project.paths("gate")[:2] == ["dep::Gate", "dep::Key::gate"]
    assert project.paths("key")[:2] == ["dep::key", "dep::Key"]


@pytest.mark.parametrize(
    "words",
    [
        ["temp dir", "--crate", "dep"],
        ["temp", "dir", "--crate", "dep"],
        ["temp", "-p", "dep", "dir"],
        ["--crate=dep", "--", "temp", "dir"],
    ],
)
def test_the_words_of_a_query_need_no_quotes(words):
    assert parse("cbh search", Request, words).request == Request("temp dir", crate="dep")


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("boils water", "dep::Kettle"),
        ("browns bread", "dep::Toaster"),
        ("grinds beans", "dep::Mill"),
        ("whips cream", "dep::Whisk"),
        ("keeps leftovers", "dep::spare::Kettle"),
        ("squeezes lemons", "dep::Press"),
        ("peels apples", "app::Kettle"),
    ],
)
def test_the_docs_on_a_reexport_are_searched(project, query, path):
    project.library("inner", "pub struct Toaster; pub struct Juicer;")
    source = """
        mod own { pub struct Kettle; pub struct Grinder; pub struct Whisk; }
        mod between {
            /// Whips cream.
            pub use crate::own::Whisk;
        }
        pub use between::*;
        /// Boils water.
        pub use own::Kettle;
        /// Browns bread.
        pub use inner::Toaster;
        /// Grinds beans.
        pub use own::Grinder as Mill;
        /// Squeezes lemons.
        pub use inner::Juicer as Press;
        pub mod spare {
            /// Keeps leftovers.
            pub use crate::own::Kettle;
        }
    """
    project.library("dep", source, '[dependencies]\ninner = { path = "../inner" }')
    rest = '[workspace]\nexclude = ["dep", "inner"]\n[dependencies]\ndep = { path = "dep" }'
    project.app(rest, lib="/// Peels apples.\npub use dep::Kettle;")
    (hit,) = [hit for hit in project.hits(query) if hit.summary == f"{query.capitalize()}."]
    assert hit.path == path and project.read(path).docs.startswith(hit.summary) and project.has(hit.id)
