"""After an edit, what is reused must be exactly what would have been made afresh."""

import random
import subprocess

import pytest

from plugin.expanding.json_data import report_of
from plugin.expanding.request import Request
from plugin.operation import Context
from plugin.operations.expand import OPERATION
from resolver.project import forget_projects
from tests.projects import manifest

FILES = {
    "Cargo.toml": '[package]\nname = "demo"\nversion = "0.1.0"\nedition = "2021"\n'
    '[features]\nloud = []\n[dependencies]\ntools = { path = "tools" }\n'
    'derives = { path = "derives" }\n[workspace]\n',
    "tools/Cargo.toml": '[package]\nname = "tools"\nversion = "0.1.0"\nedition = "2021"\n',
    "tools/src/lib.rs": "#[macro_export] macro_rules! here { () => { line!() }; }\n",
    "src/main.rs": """\
#[macro_use]
mod macros;
mod shapes;
wrapped! { mod sums; }
use tools::here;

fn main() {
    let side = twice!(here!());
    show!(side);
    report!(side + 1);
}

fn other() -> u32 {
    let value = twice!(3);
    report!(value);
    value + here!()
}
""",
    "src/macros.rs": """\
macro_rules! twice { ($e:expr) => {{ let tmp = $e; tmp + tmp }}; }
macro_rules! show { ($e:expr) => { println!("{} {}", line!(), $e); }; }
macro_rules! report { ($e:expr) => { drop($e); }; }
macro_rules! late { ($e:expr) => {{ let tmp = 0; tmp + $e }}; }
macro_rules! wrapped { ($($i:item)*) => { $($i)* }; }
""",
    "src/shapes.rs": """\
use crate::sums::unit;

#[derive(Debug, derives::Shown)]
struct Square;

pub fn area() -> u32 {
    show!(unit!());
    twice!(line!())
}
""",
    "src/sums.rs": """\
#[cfg(feature = "loud")] macro_rules! one { () => { 100 }; }
#[cfg(not(feature = "loud"))] macro_rules! one { () => { 1 }; }
macro_rules! ten { () => { 10 }; }
pub(crate) use one as unit;

pub fn total() -> u32 {
    report!(one!());
    vec![twice!(4)].len() as u32
}
""",
    "src/unused.rs": "",
    "derives/Cargo.toml": '[package]\nname = "derives"\nversion = "0.1.0"\n[lib]\nproc-macro = true\n',
    "derives/src/lib.rs": "#[proc_macro_derive(Shown)]\npub fn shown() {}\n",
}


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.terminal = Context(str(folder), is_command_line=True, is_plain_text=True)
        for name, text in FILES.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode())

    def edit(self, name, old, new):
        text = (self.folder / name).read_bytes().decode()
        assert old in text
        (self.folder / name).write_bytes(text.replace(old, new, 1).encode())

    def expand(self, file=None):
        """The text, held equal to a fresh one, and the names of the calls that had to be expanded for it."""
        fresh = OPERATION.run(Request(file=file), Context(str(self.folder), reuses_text=False))
        for_model = OPERATION.run(Request(file=file), Context(str(self.folder)))
        reused = OPERATION.run(Request(file=file), self.terminal)
        assert reused.text == fresh.text
        assert OPERATION.printed(reused) == OPERATION.printed(fresh)
        assert report_of(for_model) == report_of(fresh)
        assert OPERATION.text(for_model) == OPERATION.text(fresh)
        records = reused.expansion.journal.records
        return reused.text, [record.call.name().text for record in records if record.parent is None]


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("CBH_CACHE_DIR", str(tmp_path / "cache"))
    made = Project(tmp_path / "demo")
    made.expand()
    made.expand("src/main.rs")
    return made


def test_only_the_edited_statement_is_expanded_again(project):
    project.edit("src/main.rs", "report!(side + 1)", "report!(side + 2)")
    text, expanded = project.expand("src/main.rs")
    assert "drop(side + 2);" in text
    assert expanded == ["report"]


def test_lines_are_renumbered_in_what_moved(project):
    project.edit("src/main.rs", "fn other", "\n" * 102 + "fn other")
    text, expanded = project.expand("src/main.rs")
    assert "value + 118u32" in text
    assert expanded == []


def test_other_files_of_a_crate_are_not_expanded_again(project):
    project.edit("src/shapes.rs", "twice!(line!())", "twice!(5)")
    text, expanded = project.expand()
    assert "let tmp = 5;" in text
    assert expanded == ["twice", "wrapped"]


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        ("src/macros.rs", "tmp + tmp", "tmp * 2", "tmp * 2"),
        ("src/sums.rs", "use one as", "use ten as", "10 /* <- unit!() */"),
        ("tools/src/lib.rs", "line!()", "77", "77 /* <- here!() */"),
        ("Cargo.toml", "loud = []", 'loud = []\ndefault = ["loud"]', "100 /* <- unit!()"),
        ("src/main.rs", "    show!(side);", "    let drop = 1;", "let drop_1 = 1;"),
        (
            "src/main.rs",
            "    show!(side);",
            "    macro_rules! report { ($e:expr) => { 9 }; }",
            "9; /* <- report",
        ),
        (
            "src/sums.rs",
            "pub fn total",
            "macro_rules! vec { ($e:expr) => { [8] }; } pub fn total",
            "[8] /* <- vec",
        ),
    ],
)
def test_an_edit_reaches_the_calls_that_depend_on_it(project, name, old, new, expected):
    project.edit(name, old, new)
    assert expected in project.expand()[0]
    project.expand("src/main.rs")


def test_a_file_that_was_not_needed_can_start_to_export_a_macro(project):
    project.edit("src/main.rs", "mod shapes;", "mod shapes; mod unused;")
    project.expand("src/main.rs")
    project.edit("src/unused.rs", "", "#[macro_export] macro_rules! println { ($($t:tt)*) => { 6 }; }")
    assert "6; /* <- show!(side) */" in project.expand("src/main.rs")[0]


def test_a_damaged_memory_is_made_again(project, tmp_path):
    stored = list((tmp_path / "cache" / "expand").iterdir())
    assert stored
    for file in stored:
        file.write_bytes(file.read_bytes()[:-20])
    assert "twice" in project.expand("src/main.rs")[1]
    assert project.expand("src/main.rs")[1] == []


def test_random_edits(project):
    choose = random.Random(7).choice
    added = [
        "\n",
        "// c\n",
        "let tmp = 1;\n",
        "let drop = 2;\n",
        "show!(1);\n",
        "nope!();\n",
        "late!(tmp);\n",
        "late!(tmp + 1);\n",
        "let tmp_1 = 3;\n",
        "{ report!(3); }\n",
    ]
    for _ in range(120):
        name = choose(["src/main.rs", "src/shapes.rs", "src/sums.rs"])
        lines = (project.folder / name).read_text().splitlines(True)
        index = choose([index for index, line in enumerate(lines) if line.startswith("    ")])
        if lines[index].strip() + "\n" in added:
            del lines[index]
        else:
            lines.insert(index, "    " + choose(added))
        (project.folder / name).write_text("".join(lines))
        project.expand(choose([None, "src/main.rs"]))


def test_proc_macros_are_listed_at_their_new_lines(project):
    project.edit("src/shapes.rs", "use crate", "\nuse crate")
    result = OPERATION.run(Request(), project.terminal)
    assert "#[derive(Shown)] at src/shapes.rs:4: derives 0.1.0" in OPERATION.printed(result).stderr
    project.edit("src/shapes.rs", ", derives::Shown", "")
    result = OPERATION.run(Request(), project.terminal)
    assert OPERATION.printed(result).stderr == ""


def test_a_statement_with_a_renamed_local_of_its_own_is_reused(project):
    project.edit("src/main.rs", "    show!(side);", "    let tmp = 1;\n    late!(tmp);")
    project.expand("src/main.rs")
    project.edit("src/main.rs", "side + 1", "side + 2")
    text, expanded = project.expand("src/main.rs")
    assert "tmp_1 + tmp" in text
    assert expanded == ["report"]


def test_the_lines_of_an_included_file_do_not_move(project):
    project.edit("src/unused.rs", "", "line!()")
    project.edit("src/main.rs", "twice!(3)", 'include!("unused.rs")')
    project.expand()
    project.edit("src/main.rs", "fn other", "\nfn other")
    assert "let value = 1u32" in project.expand()[0]


def test_a_name_that_becomes_a_constant_is_no_longer_renamed(project):
    project.edit(
        "src/macros.rs",
        "macro_rules! late",
        "macro_rules! arm { ($e:expr) => { match 1 { K => $e } }; }\nmacro_rules! late",
    )
    project.edit("src/main.rs", "report!(value);", "match 2 { K => arm!(K) };")
    assert "K_1" in project.expand("src/main.rs")[0]
    project.edit("src/main.rs", "fn other", "const K: u8 = 1;\nfn other")
    assert "K_1" not in project.expand("src/main.rs")[0]


def test_an_edited_call_reads_only_its_macros_of_a_published_crate(project):
    project.edit("Cargo.toml", "[dependencies]", '[dependencies]\ntracing = "0.1"\nserde_json = "1"')
    project.edit(
        "src/main.rs", "report!(value);", 'tracing::info!("{}", serde_json::json!({ "a": [value] }));'
    )
    subprocess.run(["cargo", "fetch", "--quiet"], cwd=project.folder, check=True)
    project.expand("src/main.rs")
    project.edit("src/main.rs", '"a"', '"b"')
    forget_projects()  # as in a new process
    result = OPERATION.run(Request(file="src/main.rs"), project.terminal)
    assert '"b"' in result.text and "::tracing::metadata::Kind::EVENT" in result.text
    units = result.expansion.unit.session.units.values()
    assert [unit.crate.name for unit in units if unit.root.is_loaded] == ["demo"]
    project.edit("src/main.rs", '"b"', '"c"')
    project.expand("src/main.rs")


def test_a_new_import_leaves_the_other_calls_alone(project):
    project.edit("src/main.rs", "use tools::here;", "use tools::{here, here as there}; use std::fmt::Write;")
    assert project.expand("src/main.rs")[1] == []


def test_line_ends_can_change(project):
    project.edit("src/main.rs", "report!(value);", "{ twice!(\n1); }")
    project.expand("src/main.rs")
    file = project.folder / "src/main.rs"
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    text = project.expand("src/main.rs")[0]
    assert text.count("\n") == text.count("\r\n")


def test_an_edited_macro_redoes_only_its_own_calls(project):
    project.edit("src/macros.rs", "drop($e);", "drop(($e, 0));")
    text, expanded = project.expand()
    assert text.count(", 0));") == 4
    assert expanded == ["wrapped", "report", "report"]


def test_an_edited_macro_can_change_what_a_name_means(project):
    project.edit("src/macros.rs", "", "macro_rules! alias { () => { use tools::here as pick; }; }\n")
    project.edit("src/shapes.rs", "pub fn area", "alias!();\nconst P: u32 = pick!();\npub fn area")
    assert "P: u32 = 7u32" in project.expand()[0]
    project.edit("src/macros.rs", "tools::here as", "crate::sums::unit as")
    assert "P: u32 = 1 " in project.expand()[0]


def test_an_edited_macro_can_change_one_that_it_defines(project):
    maker = "macro_rules! maker { () => { macro_rules! made { () => { 41 }; } }; }\n"
    project.edit("src/macros.rs", "", maker)
    project.edit("src/main.rs", "mod shapes;", "maker!();\nmod shapes;")
    project.edit("src/shapes.rs", "twice!(line!())", "made!()")
    project.expand()
    project.edit("src/macros.rs", "41", "42")
    assert "42 /* <- made!() */" in project.expand()[0]


def test_an_edited_macro_can_change_an_included_path(project):
    project.edit("src/macros.rs", "", 'macro_rules! path { () => { "unused.rs" }; }\n')
    project.edit("src/unused.rs", "", "61")
    (project.folder / "src/other.rs").write_text("62")
    project.edit("src/main.rs", "twice!(3)", "include!(path!())")
    project.expand()
    project.edit("src/macros.rs", "unused.rs", "other.rs")
    assert "let value = 62" in project.expand()[0]


def test_a_call_that_is_first_needed_later_is_tied_to_its_macro(project):
    project.edit("src/macros.rs", "", "macro_rules! alias { () => { use tools::here as pick; }; }\n")
    project.edit("src/main.rs", "mod shapes;", "mod shapes;\nalias!();")
    project.expand("src/shapes.rs")
    project.edit("src/shapes.rs", "twice!(line!())", "crate::pick!()")
    assert "8u32 /* <- crate::pick!() */" in project.expand("src/shapes.rs")[0]
    project.edit("src/macros.rs", "tools::here as", "crate::sums::unit as")
    assert "1 /* <- crate::pick!()" in project.expand("src/shapes.rs")[0]


ARM = "macro_rules! arm { ($e:expr) => { match 1 { k => $e } }; }\nfn f() { match 2 { k => arm!(k) }; }\n"
CONSTANT = "pub const k: u8 = 1;\n"
EMPTY, FULL = "macro_rules! m { () => {}; }\n", f"macro_rules! m {{ () => {{ {CONSTANT} }}; }}\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"{CONSTANT}mod inner {{}}", f"mod inner {{ {CONSTANT} }}"),
        (f"{FULL}m!();\nmod inner {{}}", f"{FULL}mod inner {{ m!(); }}"),
        (f"{EMPTY}{FULL}m!();", f"{EMPTY}m!();\n{FULL}"),
    ],
)
def test_an_item_that_only_moves_can_come_to_mean_something_else(project, before, after):
    project.edit("src/main.rs", "fn other", f"{ARM}{before}\nfn other")
    assert "k_1" not in project.expand("src/main.rs")[0]
    project.edit("src/main.rs", before, after)
    assert "k_1" in project.expand("src/main.rs")[0]


@pytest.mark.parametrize("use", ["mod late; use late::*;", 'include!("late.rs");'])
def test_a_file_can_be_written_after_the_line_that_names_it(project, use):
    project.edit("src/main.rs", "fn other", f"{ARM}{use}\nfn other")
    assert "k_1" in project.expand("src/main.rs")[0]
    (project.folder / "src/late.rs").write_text(CONSTANT)
    assert "k_1" not in project.expand("src/main.rs")[0]


def test_a_file_outside_the_source_folder_can_start_to_share_its_macros(project):
    (project.folder / "far.rs").write_text("macro_rules! report { ($e:expr) => { 6 }; }")
    project.edit("src/main.rs", "use tools", '#[path = "../far.rs"] mod far;\nuse tools')
    project.expand("src/main.rs")
    project.edit("far.rs", "macro_rules", "#![macro_use] macro_rules")
    assert "6; /* <- report!(value) */" in project.expand("src/main.rs")[0]


def test_the_way_to_a_hidden_crate_does_not_depend_on_earlier_calls(project):
    gate = "pub use low::{f, low}; #[macro_export] macro_rules! via { () => { $crate::low!() }; }"
    low = "pub fn f() {} #[macro_export] macro_rules! low { () => { $crate::f() }; }"
    for name, text in (("low", low), ("east", gate), ("west", gate)):
        (project.folder / name / "src").mkdir(parents=True)
        (project.folder / name / "src/lib.rs").write_text(text)
        needs = '[dependencies]\nlow = { path = "../low" }\n' * (name != "low")
        (project.folder / name / "Cargo.toml").write_text(manifest(name, needs))
    project.edit("Cargo.toml", "[workspace]", 'east.path = "east"\nwest.path = "west"\n[workspace]')
    project.edit("src/main.rs", "report!(value);", "west::via!();")
    project.expand("src/main.rs")
    project.edit("src/main.rs", "show!(side);", "east::via!();")
    text = project.expand("src/main.rs")[0]
    assert "::east::f(); /* <- east" in text and "::west::f(); /* <- west" in text


def test_an_edited_macro_reaches_a_file_that_is_two_modules(project):
    project.edit("src/macros.rs", "", FULL)
    project.edit("src/unused.rs", "", "m!();")
    twins = 'mod unused; #[path = "unused.rs"] mod twin; use twin::*;'
    project.edit("src/main.rs", "fn other", f"{ARM}{twins}\nfn other")
    assert "k_1" not in project.expand()[0]
    project.edit("src/macros.rs", CONSTANT, "")
    assert "k_1" in project.expand()[0]


@pytest.mark.parametrize("declaration", [CONSTANT, "m!();\n"])
def test_an_item_of_a_block_reaches_the_statements_beside_it(project, declaration):
    match = "macro_rules! arm { ($e:expr) => { match 1 { k => $e } }; }\nfn k() {}\n"
    project.edit("src/main.rs", "fn other", f"{match}{FULL}fn other")
    project.edit("src/main.rs", "report!(value);", "\n    arm!(k);")
    assert "k_1" in project.expand("src/main.rs")[0]
    project.edit("src/main.rs", "\n    arm!", f"{declaration}    arm!")
    assert "k_1" not in project.expand("src/main.rs")[0]
    project.edit("src/main.rs", f"{declaration}    arm!", "\n    arm!")
    assert "k_1" in project.expand("src/main.rs")[0]


def test_a_made_macro_can_change_in_its_marks_alone(project):
    maker = "macro_rules! d { ($n:ident) => { macro_rules! q { () => {{ let $n = 1; let x = 2; $n }} } } }"
    project.edit("src/main.rs", "fn other", f"{maker}\nd!(x);\nfn f() {{ q!(); }}\nfn other")
    assert "x_1" in project.expand("src/main.rs")[0]
    project.edit("src/main.rs", "2; $n", "2; x")
    assert "x_1" not in project.expand("src/main.rs")[0]
