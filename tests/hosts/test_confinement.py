"""What a server may read and print. Each way out is first shown to work in the terminal."""

import os
from pathlib import Path

import pytest

from plugin.dsh.worker import readable
from plugin.operation import Context
from plugin.service.jobs import Job, perform
from plugin.service.tools import of_project
from resolver.cargo.confinement import Confinement
from tests.hosts.serving import cbh, connect, served
from tests.projects import Project
from tests.tools import standard_library

SECRET = "made_up_hunter2"
RUST = f'/// Holds {SECRET}.\npub fn leaked() -> &\'static str {{ "{SECRET}" }}\n'
REFUSED = "is not read: it lies outside"


@pytest.fixture
def outside(project):
    folder = Project(project.parent / "outside")
    return folder.write({"secret.rs": RUST, "notes.md": f"Holds {SECRET}.\n\n# 0.1.0\n- {SECRET}\n"}).package(
        "other", lib=RUST
    )


def in_cache(text):
    stored = Path(os.environ["CBH_CACHE_DIR"]).rglob("*")
    return [file for file in stored if file.is_file() and text.encode() in file.read_bytes()]


def test_the_scouts_root_may_be_read_for_its_commands_alone(project, outside):
    outside.write({"Makefile": "greet:\n\t@echo hello\n"})
    with served(project, "--scout", '{"root": "../outside"}') as call:
        assert "hello" in call("make_greet")
        assert REFUSED in call("cargo_expand", file="../outside/secret.rs")


def test_no_argument_reaches_outside_the_root(project, outside, monkeypatch):
    home = Project(project.parent / "cargo home").write({"credentials.toml": f'token = "{SECRET}"'})
    monkeypatch.setenv("CARGO_HOME", str(home))
    (project / "link.rs").symlink_to(outside / "secret.rs")
    (project / "door").symlink_to(outside / "other")
    Project(project.with_name(project.name + "-private")).write({"a.rs": RUST})
    files = [outside / "secret.rs", "../outside/secret.rs", "link.rs", "door/src/lib.rs", "door/../secret.rs"]
    files += [f"../{project.name}-private/a.rs", home / "credentials.toml", outside / "absent.rs"]
    assert SECRET in cbh(project, "expand", "link.rs")
    assert SECRET in cbh(project, "read", "other::leaked", "--manifest-path", "door/Cargo.toml")
    with served(project) as call:
        for file in map(str, files):
            answer = call("cargo_expand", file=file)
            assert answer.startswith("failed: ") and SECRET not in answer, file
        assert "--allow" in call("cargo_expand", file=str(outside / "absent.rs"))
        for manifest in ["../outside/other/Cargo.toml", str(outside / "other"), "door/Cargo.toml"]:
            assert REFUSED in call("cargo_expand", manifest_path=manifest)
            assert REFUSED in call("cargo_read", item="other::leaked", manifest_path=manifest)
            assert REFUSED in call("cargo_search", query="leaked", manifest_path=manifest)
            assert "outside the workspace" in call("cargo", command="metadata", manifest_path=manifest)
        for code in [
            'include!("{}");',
            'macro_rules! m {{ ($p:expr) => {{ include!(concat!($p, "")); }} }} m!("{}");',
        ]:
            answer = call("cargo_expand", code=code.format((outside / "secret.rs").as_posix()))
            assert REFUSED in answer and SECRET not in answer, code


@pytest.mark.parametrize(
    ("lib", "item"),
    [
        ('include!("../../outside/secret.rs");', "demo::leaked"),
        ('#[path = "../../outside/secret.rs"] pub mod m;', "demo::m::leaked"),
        ("pub mod linked;", "demo::linked::leaked"),
        ('#[doc = include_str!("../../outside/notes.md")] pub fn leaked() {}', "demo::leaked"),
    ],
    ids=["include", "path", "link", "docs"],
)
def test_what_the_terminal_has_cached_is_not_served_and_the_other_way_round(project, outside, lib, item):
    (project / "src/lib.rs").write_text(lib)
    (project / "src/linked.rs").symlink_to(outside / "secret.rs")
    (project / "CHANGELOG.md").symlink_to(outside / "notes.md")
    assert SECRET in cbh(project, "read", item)
    assert SECRET in cbh(project, "search", "leaked")
    with served(project, "--allow", outside) as call:
        assert SECRET in call("cargo_read", item=item)
        call("cargo_expand", file="src/lib.rs")
    with served(project) as call:
        answers = [
            call("cargo_search", query="leaked"),
            call("cargo_search", query="fn leaked()", kind="code"),
            call("cargo_read", item=item),
            call("cargo_read", item=item, view="source"),
            call("cargo_read", item="demo", view="changelog"),
            call("cargo_expand", file="src/lib.rs"),
            call("cargo_expand"),
        ]
    assert [answer for answer in answers if SECRET in answer] == []
    assert REFUSED in answers[2]
    assert SECRET in cbh(project, "read", item)
    assert SECRET in cbh(project, "search", "leaked")


def test_what_the_workspaces_depend_on_is_read(project, outside, monkeypatch):
    monkeypatch.setenv("CARGO_TARGET_DIR", str(outside / "built"))
    outside.package("near", '[dependencies]\nfar = { path = "../far" }', lib="pub use far::*;")
    outside.package("far", lib="#[macro_export] macro_rules! seven { () => { 3 + 4 } }")
    outside.package("off", lib="/// Turned off.\npub struct Off;")
    outside.package("itoa", version="1.0.99", lib="/// Patched.\npub struct Buffer;")
    script = """fn main() {
        std::fs::write(std::env::var("OUT_DIR").unwrap() + "/a.rs", "pub struct Made;").unwrap()
    }"""
    Project(project).write({"build.rs": script}).app(
        """
        [dependencies]
        near = { path = "../outside/near" }
        off = { path = "../outside/off", optional = true }
        itoa = "1"
        [patch.crates-io]
        itoa = { path = "../outside/itoa" }
        """,
        name="demo",
        lib='include!(concat!(env!("OUT_DIR"), "/a.rs")); pub fn f() -> u8 { near::seven!() }',
    ).cargo("check", "--offline")
    outside.write({"built/secret.rs": RUST})
    with served(project) as call:
        assert "macro_rules! seven" in call("cargo_expand", file="../outside/far/src/lib.rs")
        assert "3 + 4" in call("cargo_expand", file="src/lib.rs")
        assert "pub struct Made" in call("cargo_read", item="demo::Made")
        assert "Patched." in call("cargo_read", item="itoa::Buffer")
        assert "Turned off." in call("cargo_read", item="off::Off", manifest_path="../outside/off/Cargo.toml")
        for file in ("secret.rs", "built/secret.rs", "other/src/lib.rs"):
            assert REFUSED in call("cargo_expand", file=f"../outside/{file}")


def test_cargos_sources_and_stds_are_read_from_any_folder(project, outside, monkeypatch):
    with served(project) as call:
        assert "pub fn format" in call("cargo_read", item="itoa@1.0.15::Buffer::format", view="source")
    monkeypatch.setenv("CARGO_HOME", str(project.parent / "cargo home"))
    url = Project(outside / "other").committed()
    Project(project).app(f'[dependencies]\nother = {{ git = "{url}" }}').cargo("fetch")
    with served(project) as call:
        assert SECRET in call("cargo_read", item="other::leaked")
    monkeypatch.setenv("RUST_SRC_PATH", str(standard_library()))
    (empty := outside / "empty").mkdir()
    with served(empty) as call:
        assert "into_vec" in call("cargo_expand", code="fn f() { vec![1]; }", std=True)


def test_a_server_in_one_member_reads_the_others_and_nothing_between_them(project):
    workspace = Project(project.parent / "all")
    workspace.write({"Cargo.toml": '[workspace]\nmembers = ["a", "b"]', "private.rs": RUST})
    workspace.package("a").package("b", lib="/// Next door.\npub struct B;")
    with served(workspace / "a") as call:
        assert "Next door." in call("cargo_read", item="b::B", manifest_path="../Cargo.toml")
        assert REFUSED in call("cargo_expand", file="../private.rs")


def test_one_helper_serves_dsh_sessions_with_different_rights(project, outside):
    (project / "src/lib.rs").write_text('#[path = "../../outside/secret.rs"] pub mod m;')

    def answers(mode, **more):
        rights = readable(
            {
                "method": "tool",
                "cwd": str(project),
                "sandbox": {"mode": mode, "roots": [str(project)]},
                **more,
            }
        )
        calls = {
            "cargo_read": {"item": "demo::m::leaked"},
            "cargo_search": {"query": "leaked"},
            "cargo_expand": {},
        }
        jobs = [Job(*call, str(project), confinement=rights) for call in calls.items()]
        return [SECRET in perform(job, Context(str(project))).text for job in jobs]

    assert answers("danger-full-access") == [True] * 3
    assert answers("workspace-write") == [False] * 3
    assert answers("workspace-write", allow=[str(outside)]) == [True] * 3
    assert answers("read-only") == [False] * 3


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_the_list_of_tools_tells_nothing_of_a_file_outside(project, outside, anyio_backend):
    outside.write({"common.mk": f"## {SECRET}\nshared:\n\t@true\n"})
    (project / "Makefile").write_text("include ../outside/common.mk\n")
    for words in ([], ["--allow", str(outside)]):
        async with connect(project, *words) as client:
            assert (SECRET in str(await client.list_tools())) == bool(words)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("Makefile", "include ../outside/Makefile\nown:\n\t@true\n"),
        ("Makefile", "own:\n\t$(MAKE) -C ../outside shared\n"),
        ("justfile", "import '../outside/justfile'\nown:\n    true\n"),
    ],
    ids=["include", "sub-make", "import"],
)
def test_the_list_of_tools_says_why_a_command_is_missing(project, outside, file, text):
    outside.write({"Makefile": "shared:\n\t@true\n", "justfile": "shared:\n    true\n"})
    (project / "Makefile").unlink()
    (project / file).write_text(text)
    narrow, wide = (Confinement(folders, "Ask.") for folders in [(str(project),), (str(project.parent),)])
    (notice,), _ = of_project(str(project), {}, narrow)
    assert REFUSED in notice.description and "Ask." in notice.description
    assert (
        REFUSED in perform(Job(notice.name, {}, str(project), confinement=narrow), Context(str(project))).text
    )
    names = [tool.name for tool in of_project(str(project), {}, wide)[0]]
    assert notice.name not in names and any(name.endswith("_own") for name in names)


def test_a_module_says_that_its_file_was_refused(project, outside):
    (project / "src/lib.rs").write_text(
        '#[path = "../../outside/secret.rs"] pub mod moved; pub mod whole {} '
        'pub mod included { include!("../../outside/secret.rs"); }'
    )
    with served(project) as call:
        assert REFUSED in call("cargo_read", item="demo::moved")
        assert REFUSED in call("cargo_read", item="demo::included")
        assert REFUSED not in call("cargo_read", item="demo::whole")
    assert "may be missing" not in cbh(project, "read", "demo::moved")


@pytest.mark.parametrize("is_inherited", [False, True])
def test_a_login_in_the_packages_own_addresses_is_not_kept(project, is_inherited):
    url = f"https://me:{SECRET}@example.invalid/demo"
    own = f'repository = "{url}"\nhomepage = "{url}"\n'
    inherited = f"repository.workspace = true\nhomepage.workspace = true\n[workspace.package]\n{own}"
    main = """
        macro_rules! all { () => { concat!(env!("CARGO_PKG_REPOSITORY"), env!("CARGO_PKG_HOMEPAGE")) } }
        fn main() { print!("{}", all!()) }
    """
    manifest = (
        f'[package]\nname = "demo"\nversion = "0.1.0"\nedition = "2021"\n{inherited if is_inherited else own}'
    )
    lib = '#[doc = env!("CARGO_PKG_REPOSITORY")] pub fn f() {}'
    Project(project).write({"Cargo.toml": manifest, "src/main.rs": main, "src/lib.rs": lib})
    answers = [cbh(project, "read", "demo::f"), cbh(project, "read", "demo", "--view", "changelog")]
    answers += [cbh(project, "search", "demo"), cbh(project, "expand", "src/main.rs")]
    assert [answer for answer in answers if SECRET in answer] == []
    assert in_cache("example.invalid") and in_cache(SECRET) == []
    assert Project(project).write({"src/main.rs": answers[-1]}).cargo("run", "--offline") == url * 2


def test_a_folder_to_allow_must_exist(project):
    assert "--allow:" in cbh(project, "mcp", "--allow", "nowhere")


def test_no_variable_of_the_process_gets_into_an_answer_or_the_cache(project, monkeypatch):
    for name in ("OVERRIDDEN", "UNDECLARED", "HANDED_ON"):
        monkeypatch.setenv(name, SECRET)
    Project(project).write(
        {
            ".cargo/config.toml": '[env]\nOVERRIDDEN = "default"\nPLAIN = "from the project"',
            "build.rs": 'fn main() { println!("cargo:rustc-env=BAKED=key {}", env!("HANDED_ON")) }',
            "src/main.rs": """
                macro_rules! all { () => { (env!("OVERRIDDEN"), option_env!("UNDECLARED"), env!("BAKED")) } }
                fn main() { println!("{:?}", all!()) }
            """,
            "src/lib.rs": """
                #[doc = env!("PLAIN")] #[doc = env!("OVERRIDDEN")] #[doc = env!("BAKED")]
                #[doc = concat!("a ", env!("UNDECLARED"))]
                pub fn f() {}
            """,
        }
    )
    before = Project(project).cargo("run", "--offline")
    failing = (
        'compile_error!(env!("OVERRIDDEN")); compile_error!(env!("BAKED")); include!(env!("OVERRIDDEN"));'
    )
    with served(project) as call:
        answers = [call("cargo_read", item="demo::f"), call("cargo_expand", code=failing)]
    answers += [cbh(project, "search", "demo::f"), cbh(project, "expand", "--json", "--code", failing)]
    answers.append(cbh(project, "expand", "src/main.rs"))
    assert "from the project" in answers[0]
    assert [answer for answer in answers if SECRET in answer] == []
    assert in_cache("from the project") and in_cache(SECRET) == []
    (project / "src/main.rs").write_text(answers[-1])
    assert Project(project).cargo("run", "--offline") == before


def test_the_compilers_expansion_keeps_to_the_same_rules(project, outside, monkeypatch):
    monkeypatch.setenv("KEY", SECRET)
    monkeypatch.setenv("PLACE", str(outside))
    padding = "// So that the output is long enough for a log.\n" * 20
    variables = 'pub const ALL: [&str; 3] = [env!("KEY"), concat!("k=", env!("KEY")), env!("PLACE")];'
    (project / "src/lib.rs").write_text(padding + variables)
    with served(project) as call:
        answer = call("cargo_expand", compiler=True)
        assert all(part in answer for part in ('env!("KEY")', '"k=${KEY}"', 'env!("PLACE")')), answer
        (project / "src/lib.rs").write_text(
            padding + 'const A: &str = include_str!("../../outside/notes.md");'
        )
        assert REFUSED in call("cargo_expand", compiler=True)
    assert in_cache(SECRET) == []
    assert SECRET in cbh(project, "expand", "--compiler")


@pytest.mark.parametrize("is_absolute", [False, True])
def test_an_include_that_a_variable_steers_reads_the_same_file_once_moved(project, monkeypatch, is_absolute):
    monkeypatch.setenv("FOLDER", str(project / "src/inner" / SECRET) if is_absolute else SECRET)
    monkeypatch.setenv("NAME", SECRET)
    files = {
        f"src/inner/{SECRET}/a.txt": "found",
        "src/main.rs": 'mod inner; fn main() { print!("{:?}", inner::TEXTS) }',
        "src/inner/mod.rs": """
            pub const TEXTS: [&str; 2] = [
                include_str!(concat!(env!("FOLDER"), "/a.txt")),
                include_str!(concat!("./", env!("NAME"), "/a.txt"),),
            ];
        """,
    }
    text = cbh(Project(project).write(files), "expand", "--bin", "demo")
    assert SECRET not in text
    assert Project(project).write({"src/main.rs": text}).cargo("run", "--offline") == '["found", "found"]'
