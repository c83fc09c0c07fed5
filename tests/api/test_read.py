"""What an answer says."""

import json
import subprocess
import sys

import pytest

from grammar.errors import InputError

SOURCE = """
    pub mod io {
        pub trait Read { fn poll(&self); }
        pub trait ReadExt: Read { fn read_all(&self) -> Vec<u8> { todo!() } }
        impl<R: Read + ?Sized> ReadExt for R {}
        pub trait WriteExt { fn flush(&self) {} }
        pub trait Write {}
        impl<W> WriteExt for W where W: Write {}
    }
    /// A socket.
    #[derive(Debug, Clone)]
    pub struct Socket(Handle);
    pub struct Handle;
    pub type Plug = Socket;
    impl Socket {
        #[inline]
        #[deprecated(since = "0.1.0", note = "use `open`")]
        pub fn connect() -> Self {
            Socket(Handle)
        }
        #[doc(hidden)] pub fn __inner() {}
    }
    impl Handle { pub fn raw(&self) -> i32 { 0 } pub fn new() -> Self { Handle } }
    impl io::Read for Socket { fn poll(&self) { "here"; } }
    impl std::ops::Deref for Socket { type Target = Handle; fn deref(&self) -> &Handle { &self.0 } }
    #[macro_export] macro_rules! socket { () => {}; (@inner) => {}; ($port:expr) => {}; }
    pub fn socket() {}
    impl<P: Into<u16>> From<P> for Handle {}
    impl core::convert::From<Vec<u8>> for Handle {}
"""


@pytest.fixture
def project(project):
    return project.using(SOURCE)


@pytest.mark.parametrize("path", ["dep::Socket", "dep::Plug"])
def test_a_type_lists_its_methods_with_the_use_that_each_needs(project, path):
    groups = {
        (g.origin, g.use): [m.name for m in g.methods]
        for g in project.read(path).methods
        if g.origin != "common"
    }
    assert groups == {
        ("inherent", ""): ["connect"],
        ("trait", "use dep::io::Read;"): ["poll"],
        ("trait", "use dep::io::ReadExt;"): ["read_all"],
        ("deref", ""): ["raw"],
    }


def test_methods_are_found_as_the_compiler_finds_them(project):
    assert project.read("dep::Socket::read_all").use == "use dep::io::ReadExt;"
    assert project.read("dep::Socket::raw").id == "dep@0.1.0::Handle::raw#method"
    assert project.read("dep::io::ReadExt::poll").id == "dep@0.1.0::io::Read::poll#method"
    assert project.has("dep::Socket::clone")
    assert not project.has("dep::Socket::flush") and not project.has("dep::Socket::new")


def test_other_crates_extension_traits_are_listed_whatever_was_asked_before(project):
    extras = """
        use dep::io::Read as Source;
        pub trait Lines { fn lines(&self) {} }
        impl<R> Lines for R
        where
            R: Source,
        {}
        pub trait Tidy { fn tidy(&self) {} }
        macro_rules! tidy { ($($t:ty),*) => { $(impl Tidy for $t {})* } }
        tidy!(u8, dep::Handle);
        pub trait Each { fn each(&self) {} }
        impl<'a, T> Each for T where &'a T: Borrowed {}
        pub trait Borrowed {}
        impl Borrowed for &dep::Socket {}
    """
    project.library("extras", extras, '[dependencies]\ndep = { path = "../dep" }')
    project.library("plain", "pub fn unrelated() {}")
    listed = "".join(f'{name} = {{ path = "{name}" }}\n' for name in ("dep", "extras", "plain"))
    project.app(f'[workspace]\nexclude = ["dep", "extras", "plain"]\n[dependencies]\n{listed}')
    first = project.text("dep::Socket")
    assert "`use extras::Lines;`: lines" in first and "`use extras::Each;`: each" in first
    assert "`use extras::Tidy;`  [through Deref]: tidy" in first
    assert "`use extras::Lines;`: lines" in project.text("dep::io::Read")
    for path in ("Socket::lines", "io::Read::lines", "Socket::tidy"):
        assert project.read(f"dep::{path}").use.startswith("use extras::"), path
    assert project.read("plain", "cache").cache.built_now
    project.hits("socket")
    assert project.text("dep::Socket") == first


def test_the_workspace_and_its_features_can_be_named(project):
    project.library("other", '#[cfg(feature = "big")] pub fn grow() {}', "[workspace]\n[features]\nbig = []")
    named = {"manifest_path": "other/Cargo.toml"}
    assert project.read("crate::grow", **named).enabled is False
    assert project.read("crate::grow", features=("big",), **named).enabled
    assert project.call("item", "crate::grow", all_features=True, **named)[0].answers[0].enabled
    assert [project.hits("grow", all_features=on, **named)[0].remark for on in (False, True)] == [
        "needs feature big",
        "",
    ]
    with pytest.raises(InputError, match="does not exist"):
        project.hits("grow", manifest_path="nowhere")


def test_views(project):
    assert "From<impl Into<u16> | Vec<u8>>" in project.text("dep::Handle")
    assert "[deprecated since 0.1.0: use `open`]" in project.text("dep::Socket")
    assert project.read("dep::Socket::connect", "source").source.splitlines()[::4] == ["#[inline]", "}"]
    assert '"here"' in project.read("dep::Socket::poll", "source").source
    assert "DEPRECATED since 0.1.0: use `open`" in project.text("dep::Socket::connect", "signature")
    assert "A socket." in project.text("dep::Socket", "docs")
    assert "A socket." not in project.text("dep::Socket", "signature")
    assert [line.header for line in project.read("dep::io::Read", "impls").impls] == [
        "impl io::Read for Socket"
    ]
    assert ("impl Debug for Socket", "derived") in [
        (line.header, line.remark) for line in project.read("dep::Socket", "impls").impls
    ]
    assert project.call("item", "dep::Handle", source=True)[1].endswith("pub struct Handle;")


@pytest.mark.parametrize(
    ("text", "identifier"),
    [
        ("dep::socket", "socket#function"),
        ("dep::socket!", "socket#macro"),
        ("dep@0.1.0::socket#macro", "socket#macro"),
        ("Socket::connect", "Socket::connect#method"),
        ("use ::dep::Socket;", "Socket#struct"),
        ("`dep::Socket::<Vec<u8>>::connect()`", "Socket::connect#method"),
        ("<dep::Socket as Read>::poll", "io::Read::poll#method"),
    ],
)
def test_paths_as_people_write_them(project, text, identifier):
    assert project.read(text, offline=True).id == f"dep@0.1.0::{identifier}"


def test_a_macro_shows_its_public_rules(project):
    assert project.read("dep::socket!").signature.splitlines()[1:-1] == [
        "    () => { … };",
        "    ($port:expr) => { … };",
    ]


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("dep::Sockt", "dep::Socket"),
        ("dep::ReadExt", "dep::io::ReadExt"),
        ("dep::Socket::readall", "dep::Socket::read_all"),
        ("dep::oi::Read", "dep::io::Read"),
        ("Handel", "dep::Handle"),
    ],
)
def test_a_miss_suggests_only_real_paths(project, wrong, right):
    suggestions = project.read(wrong, offline=True).suggestions
    assert suggestions[0] == right
    assert all(map(project.has, suggestions))


@pytest.mark.parametrize("text", ["", "read a file", "dep::", "dep::../x", "dep@::x", "a" * 2000])
def test_what_is_no_path_is_a_wrong_call(project, text):
    with pytest.raises(InputError):
        project.read(text)


def test_long_answers_are_cut_and_can_be_continued(project):
    docs = "".join(f"/// Line {number} of the docs.\n" for number in range(2000))
    methods = "".join(f"pub fn method_{number}(&self, argument: u32) {{}}" for number in range(3000))
    project.using(f"{docs}pub struct Big; impl Big {{ {methods} }}")
    assert len(project.text("dep::Big")) < 8000
    first = project.text("dep::Big", "docs")
    following = int(first.rpartition("from_line ")[2].rstrip("]"))
    assert f"Line {following - 2} of" in first and f"Line {following - 1} of" not in first
    assert f"\nLine {following - 1} of" in project.text("dep::Big", "docs", from_line=following)


def test_json_has_one_object_for_each_item_in_order(project):
    command = [sys.executable, "-c", "import sys, plugin.cli; sys.exit(plugin.cli.main())", "read", "--json"]
    done = subprocess.run([*command, "dep::Socket", "dep::No", "a b"], cwd=project.path, capture_output=True)
    found, *missed = map(json.loads, done.stdout.splitlines())
    assert done.returncode == 1 and ["error" in one for one in missed] == [True, True]
    wanted = {"id", "path", "kind", "crate", "version", "signature", "docs", "file", "line", "features"}
    assert wanted <= found.keys()


def test_without_rust_src_it_says_how_to_add_it(project):
    project.using("pub use std::time::Duration;")
    assert "rustup component add rust-src" in project.read("std::fs::File").error
    assert project.read("dep::Duration").signature == "pub use std::time::Duration"
    assert "rustup component add rust-src" in project.read("dep::Duration::new").error


@pytest.mark.usefixtures("with_std")
def test_the_standard_library(project):
    project.using("pub struct Lines; impl Iterator for Lines { type Item = u8; fn next(&mut self) {} }")
    assert project.read("Vec::push").path == "std::vec::Vec::push"
    assert project.read("std::string::String::trim").signature == "pub fn trim(&self) -> &str"
    assert project.read("u32::pow").docs.startswith("Raises self")
    assert project.read("std::fs::File::write_all").use == "use std::io::Write;"
    assert (project.read("dep::Lines::map").crate, project.read("dep::Lines::map").use) == ("core", "")
    assert project.read("Option::unwrap_or").signature == "pub const fn unwrap_or(self, default: T) -> T"
    assert "as FromIterator<Result<A, E>>: from_iter" in project.text("Result")
    assert "try_with_capacity" not in project.text("Vec")  # nightly only, which a bare name cannot say
    assert "Display" in project.text("u32").rpartition("also implements")[2]
    assert project.read("std::simd").notes == ("nightly only: #![feature(portable_simd)]",)


def test_docs_are_shown_without_what_only_steers_rustdoc(project):
    docs = """
        Opens a [`Door`](crate::Door) with [`Key`][k],
        [`open()`](Self::open()) or [`pick`]: `a[`, `vec![0](x)`.
        See [the RFC](https://example.invalid/1) and [`Lock`].

        ![a picture](https://example.invalid/door.png)

        ```no_run
        # use dep::Door;
        # fn main() {
        #[derive(Debug)]
        struct Hall;
        #
        # }
        ```

        ```toml
        # a comment
        ```

        [k]: crate::Key
        [`Lock`]: https://example.invalid/lock
    """
    project.using("".join(f"/// {line.strip()}\n" for line in docs.strip().split("\n")) + "pub fn enter() {}")
    assert project.text("dep::enter", "docs").partition("pub fn enter()\n\n")[2].split("\n") == [
        "Opens a `Door` with `Key`,",
        "`open()` or `pick`: `a[`, `vec![0](x)`.",
        "See [the RFC](https://example.invalid/1) and `Lock`.",
        "",
        *["```no_run", "use dep::Door;", "#[derive(Debug)]", "struct Hall;", "```", ""],
        *["```toml", "# a comment", "```", ""],
        "[`Lock`]: https://example.invalid/lock",
    ]
    assert "[k]: crate::Key" in project.read("dep::enter").docs


def test_a_trait_with_no_methods_to_show_is_only_named(project):
    project.using("pub trait Marker {} #[derive(Clone)] pub struct Stone; impl Marker for Stone {}")
    assert project.text("dep::Stone").endswith("pub struct Stone\n\nalso implements: Clone, Marker")


def test_badges_and_layout_are_left_out_with_their_addresses(project):
    docs = """
        //! <div align="center">
        //!
        //! [![Badge]][Home] ![Logo][Picture]<br>
        //!
        //! </div>
        //!
        //! See the [Guide] on `<br>` and `vec![1][0]`.
        //!
        //! [Badge]: https://example.invalid/badge
        //! [Home]: https://example.invalid/
        //! [Picture]: https://example.invalid/logo
        //! [Guide]: https://example.invalid/guide
    """
    assert project.using(docs).text("dep", "docs").partition("extern crate dep\n\n")[2] == (
        "See the [Guide] on `<br>` and `vec![1][0]`.\n\n[Guide]: https://example.invalid/guide"
    )


def test_short_answers_leave_their_room_to_a_long_one(project):
    project.using("/// A line of the long one's docs.\n" * 150 + "pub struct Long; pub struct Short;")
    said = project.call("read", ("dep::Long", "dep::Short", "dep::Short", "dep::Short"))[1]
    assert said.count("A line of") == 150 and len(said) < 8000


def test_what_a_cfg_attr_applies_keeps_its_gate(project):
    source = """
        #[inline] pub fn before() {}
        /// Docs.
        #[cfg_attr(
            feature = "a",
            derive(Clone)
        )]
        /// More.
        #[repr(C)]
        pub struct Key;
        #[cfg_attr(feature = "a", unstable(feature = "inside_std"))] pub fn usable() {}
        #[cfg_attr(feature = "a", deprecated)] pub fn aging() {}
    """
    project.using(source, "[features]\na = []")
    assert project.read("dep::Key", "source").source.startswith('#[cfg_attr(\n    feature = "a",')
    assert project.read("dep::usable").notes == ()
    assert project.read("dep::aging").deprecated == 'with cfg(feature = "a")'
    assert project.hits("aging")[0].remark == "deprecated under a cfg"


def test_a_derive_that_is_off_is_found_beside_its_trait(project, home, registry):
    derive = "#[proc_macro_derive(Shape)] pub fn shape(input: TokenStream) -> TokenStream { input }"
    registry.publish("shapes", "1.0.0", "[lib]\nproc-macro = true", {"src/lib.rs": derive})
    project.using(
        'pub trait Shape {}\n#[cfg(feature = "shapes")] pub use shapes::Shape;',
        '[dependencies]\nshapes = { version = "1", optional = true }',
    )
    found = project.read("dep::Shape#derive")
    assert (found.kind, found.features_off) == ("derive", ("shapes",))
    assert "is a trait and a derive, not a struct" in project.read("dep::Shape#struct").error


def test_a_published_namesake_never_stands_in_for_a_path_dependency_that_is_off(project, home, registry):
    registry.publish("shapes", "0.1.0", files={"src/lib.rs": "pub fn area(stranger: u8) {}"})
    project.library("dep/shapes", "pub fn area(own: u8) {}").using(
        '#[cfg(feature = "shapes")] pub use shapes::area;',
        '[dependencies]\nshapes = { path = "shapes", optional = true }',
    )
    assert "stranger" not in project.text("dep::area") and registry.requests == []
    assert "own: u8" in project.text("dep::area", features=("dep/shapes",))


def test_methods_stand_under_the_impl_that_says_which_values_have_them(project):
    source = """
        pub struct Pin<M>(M); pub struct Output; pub trait Safe {}
        impl Pin<Output> { pub fn set_high(&self) {} }
        impl<M> Pin<M> where M: Safe { pub fn set(&self) {} }
        impl Pin<Output> { pub fn set_low(&self) {} }
    """
    assert (
        project.using(source)
        .text("dep::Pin")
        .endswith(
            "methods:\n  impl Pin<Output>\n    fn set_high(&self)\n    fn set_low(&self)\n"
            "  impl<M> Pin<M> where M: Safe\n    fn set(&self)"
        )
    )


def test_docs_lose_their_table_of_contents_and_the_padding_of_tables(project):
    docs = (
        "- [Use](#use)\n- [Web](https://a.example)\n\n| a      | b |\n|--------|:-----:|\n| `x  y` |    2 |"
    )
    project.using("".join(f"/// {line}\n" for line in docs.split("\n")) + "pub struct Table;")
    shown = "\n\n- [Web](https://a.example)\n\n| a | b |\n|---|:--:|\n| `x  y` | 2 |"
    assert project.text("dep::Table", "docs").endswith(f"pub struct Table{shown}")


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("fn f(a: Parts) -> Option<Parts>", "fn f(a: Vec<u8>) -> Option<Vec<u8>>"),
        (
            "fn f() -> Outcome<'static, fn(u8, u8) -> u8>",
            "fn f() -> Result<fn(u8, u8) -> u8, &'static Vec<u8>>",
        ),
        ("fn f(_: &Both)", "fn f(_: &(dyn Send + Sync))"),
        ("const f: Parts = Vec::new()", "const f: Vec<u8> = Vec::new()"),
        ("fn f(_: Open, _: Either, _: other::Parts)", "fn f(_: Open, _: Either, _: other::Parts)"),
    ],
)
def test_a_private_alias_is_spelled_out(project, written, shown):
    aliases = """
        type Parts = Vec<u8>; pub(crate) type Outcome<'a, T> = Result<T, &'a Parts>;
        type Both = dyn Send + Sync;
        pub type Open = u8; #[cfg(feature = "a")] type Either = u8;
        #[cfg(not(feature = "a"))] type Either = i8;
    """
    project.using(f"{aliases} pub {written}{';' if '=' in written else ' {}'}", "[features]\na = []")
    assert project.read("dep::f").signature == f"pub {shown}"
