"""An answer says what it could not see, and does not cast doubt on what is sure."""

import pytest

VERSIONS = "".join(
    f'#[cfg(api = "1.{n}")] mod v1_{n}; #[cfg(api = "1.{n}")] pub use self::v1_{n}::*;\n' for n in (1, 2, 3)
)
FEATURES = '[features]\nv1_1 = []\nv1_2 = []\nv1_3 = []\nlatest = ["v1_3"]'
SCRIPT = """
fn main() {
    let minor = (1..=3).find(|n| std::env::var(format!("CARGO_FEATURE_V1_{n}")).is_ok()).unwrap_or(2);
    println!(r#"cargo::rustc-cfg=api="1.{minor}""#);
}
"""


def versioned(project, feature, script=SCRIPT):
    project.using(VERSIONS, FEATURES, f', features = ["{feature}"]' if feature else "")
    for n in (1, 2, 3):
        pod = f"/// Of 1.{n}.\npub struct Pod {{ pub name: [u8; {n}], pub only_{n}: u8 }}"
        project.write({f"dep/src/v1_{n}.rs": f"pub mod api {{ {pod} pub struct Only{n}; }}"})
    return project.write({"dep/build.rs": script})


@pytest.mark.parametrize(("feature", "minor"), [("latest", 3), ("v1_2", 2), ("v1_1", 1)])
def test_the_module_that_the_feature_selects_is_read_before_and_after_a_build(project, feature, minor):
    versioned(project, feature)
    for enabled in (None, True):
        pod = project.read("dep::api::Pod")
        assert pod.file.endswith(f"v1_{minor}.rs") and pod.enabled is enabled
        assert [field.name for field in pod.members] == ["name", f"only_{minor}"]
        assert project.read("dep::api::Pod::name").signature == f"pub name: [u8; {minor}]"
        assert any(f"feature `v1_{minor}`" in note for note in pod.notes) == (enabled is None)
        if enabled is None:
            assert project.hits("Pod")[0].summary == f"Of 1.{minor}."
            project.cargo("check")


def test_an_item_of_another_version_is_expected_to_be_left_out(project):
    assert "expect this item to be left out" in versioned(project, "latest").text("dep::api::Only1")
    assert project.hits("Only1")[0].remark == "not in this build"


def test_a_build_with_another_version_is_not_taken_for_this_one(project):
    versioned(project, "v1_1").cargo("check")
    pod = versioned(project, "latest").read("dep::api::Pod")
    assert pod.file.endswith("v1_3.rs") and pod.enabled is None


@pytest.mark.parametrize(
    ("feature", "script"), [("", SCRIPT), ("latest", SCRIPT.replace("CARGO_FEATURE_V1_", "SERVER_"))]
)
def test_where_no_feature_tells_the_answer_says_that_it_is_one_of_several(project, feature, script):
    pod = versioned(project, feature, script).read("dep::api::Pod")
    assert pod.enabled is None
    assert [note.partition(" that")[0] for note in pod.notes] == ["this is one of 3 definitions"]
    assert project.hits("Pod")[0].remark == "a build script decides"


def test_values_that_can_be_set_together_are_not_ruled_out(project):
    source = '#[cfg(api = "1.1")] pub fn old() {} #[cfg(api = "1.3")] pub fn new() {}'
    project.using(source, FEATURES, ', features = ["latest"]').write({"dep/build.rs": SCRIPT})
    assert [(one.name, one.remark) for one in project.read("dep").members] == [
        ("new", "a build script decides"),
        ("old", "a build script decides"),
    ]


HIDING = """
pub mod space { pub struct Transform; #[doc(hidden)] pub struct Secret; }
pub mod prelude {
    #[doc(hidden)] pub use crate::space::*;
    #[doc(hidden)] pub use crate::space::Transform as __Transform;
}
#[doc(hidden)] pub mod __private { pub use crate::space::Transform; pub struct Helper; }
pub trait Parser {}
#[doc(hidden)] pub use dep_derive::Parser;
"""
DERIVE = """
#[proc_macro_derive(Parser)]
pub fn parser(input: proc_macro::TokenStream) -> proc_macro::TokenStream { input }
"""


def test_only_an_item_that_the_docs_lack_is_called_unstable(project):
    project.using(HIDING, '[dependencies]\ndep-derive = { path = "derive" }')
    project.package("dep/derive", "[lib]\nproc-macro = true", name="dep-derive", lib=DERIVE)
    for path in ("prelude::Transform", "Parser#derive"):
        assert project.read(f"dep::{path}").notes == ()
    assert [one.name for one in project.read("dep::prelude").members] == ["Transform"]
    for path in ("prelude::Secret", "__private::Helper"):
        assert project.read(f"dep::{path}").notes == ("hidden from its crate's docs, so not a stable API",)
    for path in ("prelude::__Transform", "__private::Transform"):
        (note,) = project.read(f"dep::{path}").notes
        assert note == "this path is hidden from the docs, which have the item as `dep::space::Transform`"


LINUX, WINDOWS = "x86_64-unknown-linux-gnu", "x86_64-pc-windows-msvc"


def test_a_crate_that_is_empty_here_says_so_and_names_a_target(project):
    project.using("#![cfg(windows)]\npub mod ui { pub struct Window; }")
    advice = f"dep is empty on this platform: all of it is under cfg(windows); use `--target {WINDOWS}`"
    assert advice in project.read("dep::ui::Window", target=LINUX).error
    assert project.read("dep", target=LINUX).notes == (advice,)
    for query, crate in (("Window", None), ("top window", "dep")):
        assert f"{advice}." in project.call("search", query, crate=crate, target=LINUX)[0].notes
    assert project.read("dep::ui::Window", target=WINDOWS).notes == ()


PARTIAL = """
#[cfg(windows)] mod win { pub struct Handle; pub struct Pipe; }
pub mod all { #[cfg(windows)] pub use crate::win::*; }
pub mod io { #[cfg(windows)] pub use crate::{win::{Pipe, Handle as Raw}}; }
pub mod sys {
    #[cfg(windows)] #[path = "win.rs"] mod imp;
    #[cfg(not(windows))] mod imp { pub fn shared() {} }
    pub use imp::*;
}
pub mod raw { #[cfg(windows)] extern "C" { pub fn beep(); } }
macro_rules! constant { ($name:ident) => { pub const $name: u8 = 0; } }
pub mod codes { #[cfg(windows)] constant!(DENIED); }
pub struct File;
#[cfg(windows)]
impl File { pub fn shared(&self) {} }
#[cfg(all(windows, feature = "net"))] pub mod pipes {}
// pub struct Absent;
"""


@pytest.mark.parametrize(
    "path",
    [
        "all::Handle",
        "io::Pipe",
        "io::Raw",
        "sys::console",
        "raw::beep",
        "codes::DENIED",
        "File::shared",
        "pipes",
    ],
)
def test_a_miss_in_a_crate_that_is_partial_here_mentions_the_target(project, path):
    project.using(PARTIAL, "[features]\nnet = []")
    project.write({"dep/src/sys/win.rs": "pub fn console() {}"})
    assert "`--target " in project.read(f"dep::{path}", target=LINUX).error
    assert project.read(f"dep::{path}", target=WINDOWS).path == f"dep::{path}"
    for absent in ("Absent", "io::File", "File::open"):
        assert "--target" not in project.read(f"dep::{absent}", target=LINUX).error


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("serialize", ("dep::encode",)),
        ("Mutex::lock", ()),
        ("Mutex::len", ()),
        ("Mutex::spin_count", ("dep::Options::spin_count",)),
    ],
)
def test_a_miss_suggests_no_opposite_and_no_other_types_common_method(project, path, expected):
    project.using("""
        pub fn deserialize() {} pub fn encode() {}
        pub struct Mutex; impl Mutex { pub fn unlock(&self) {} }
        pub struct Options; impl Options { pub fn len(&self) {} pub fn spin_count(&self) {} }
    """)
    assert project.read(f"dep::{path}").suggestions == expected


def test_a_misspelt_name_is_first_sought_where_it_was_asked_for(project):
    project.using("pub mod chip743 { pub struct GPIOA; } pub mod chip742 { pub struct GPIOK; }")
    assert project.read("dep::chip743::GPIOZ").suggestions[0] == "dep::chip743::GPIOA"
