"""Choosing what to see. rustc judges that each partial expansion behaves as the original does."""

import re
import subprocess
import sys

PROGRAM = """
macro_rules! double { ($($t:tt)*) => { $($t)* * 2 } }
macro_rules! forward { ($e:expr) => { double!($e) } }
macro_rules! is_one { (1) => { "one" }; ($e:expr) => { "opaque" } }
macro_rules! ask { ($e:expr) => { is_one!($e) } }
macro_rules! bind { ($n:ident, $v:expr) => { let $n = $v; } }
macro_rules! add { ($a:expr, $b:expr) => { $a + $b } }
macro_rules! clash { ($user:ident) => {{ bind!(x, 100); add!(x, $user) }} }
macro_rules! quote {
    ([$($done:tt)*]) => { stringify!($($done)*) };
    ([$($done:tt)*] $next:tt $($rest:tt)*) => { quote!([$($done)* $next] $($rest)*) };
}
macro_rules! run { ($b:block) => { $b } }
macro_rules! once { ($b:block) => { 'a: loop { run!($b); break 'a; } } }
macro_rules! constant { ($n:ident = $v:expr) => { const $n: i32 = add!($v, 1); } }
constant!(TEN = 3 * 3);
macro_rules! keep { ($n:ident, $v:expr) => { let x = $v; macro_rules! $n { () => { x } } } }
pub fn main() {
    let x = 2;
    println!("{} {}", forward!(1 + 2), ask!(1));
    println!("{} {TEN}", clash!(x));
    println!("{}", quote!([] x + 1 > 3));
    'a: for i in 0..2 { once!({ if i == 0 { continue 'a; } }); println!("{i}"); }
    macro_rules! sees { () => { x } }
    macro_rules! through { () => {{ let x = 9; sees!() + x }} }
    let x = 30;
    println!("{}", sees!() + x);
    println!("{}", through!());
    keep!(first, 1);
    keep!(second, 2);
    println!("{} {} {x}", first!(), second!());
}
"""


def test_every_partial_expansion_behaves_the_same(desk):
    desk.write({"main.rs": PROGRAM})
    names = re.findall(r"macro_rules! (\w+)", PROGRAM)
    choices = [("--depth", depth) for depth in range(8)] + [("--line", line) for line in range(16, 32)]
    choices += [(flag, name) for flag in ("--only", "--skip") for name in names]
    texts = list(dict.fromkeys(desk.expand("main.rs", *choice).stdout for choice in choices))
    assert len(texts) > 20
    modules = "".join(f"mod v{index} {{\n{text}}}\n" for index, text in enumerate(texts))
    calls = "".join(f"v{index}::main();" for index in range(len(texts)))
    desk.write({"all.rs": f"{modules}fn main() {{ {calls} }}"})
    for name in ("main", "all"):
        desk.run("rustc", "--edition=2021", "--cap-lints=allow", f"{name}.rs")
    assert desk.run(desk.path / "all") == desk.run(desk.path / "main") * len(texts)


def test_each_option_leaves_the_rest_as_calls(desk):
    def line(*words):
        text = desk.expand("lib.rs", "--no-origin", *words).stdout
        return " ".join(text.splitlines()[2:])

    desk.write(
        {
            "lib.rs": """
                macro_rules! inner { ($n:tt) => { $n } }
                macro_rules! outer { () => { -inner!(1) } }
                const A: i8 = outer!();
                const B: i8 = inner!(2);
            """
        }
    )
    assert line("--depth", 0) == "const A: i8 = outer!(); const B: i8 = inner!(2);"
    assert line("--depth", 1) == "const A: i8 = -inner!(1); const B: i8 = 2;"
    assert line("--line", 3) == "const A: i8 = -1; const B: i8 = inner!(2);"
    assert line("--only", "inner") == "const A: i8 = outer!(); const B: i8 = 2;"
    assert line("--skip", "inner!") == "const A: i8 = -inner!(1); const B: i8 = inner!(2);"
    assert "no macro call on line 9; the nearest are on 3, 4" in desk.expand("lib.rs", "--line", 9).stderr
    assert "did you mean `outer`?" in desk.expand("lib.rs", "--only", "outr").stderr


PLACES = """
macro_rules! one { () => { 1 } }
macro_rules! long { () => {{ let a = 1; let b = 2; a + b }} }
macro_rules! here { () => { line!() } }
macro_rules! across { () => { column!() } }
macro_rules! through { () => {{ let a = one!(); a + here!() }} }
macro_rules! same { ($e:expr) => { $e } }
pub fn main() {
    println!("{} {} {}", one!(), here!(), across!());
    println!("{}", long!());
    println!("{} {}", here!(), same!(line!()));
    println!("{} {}", same!(here!()), same!(2));
    println!("{}", through!());
    other::run();
}
mod other;
"""


def test_a_call_that_would_move_keeps_its_line(desk):
    other = 'macro_rules! name { () => { file!() } }\npub fn run() { println!("{} {}", here!(), name!()); }'
    files = {"src/main.rs": PLACES, "src/other.rs": other}
    expected = desk.app(lib=None).write(files).cargo("run", "--quiet")
    choices = ["--only one", "--only long", "--only through", "--skip here", "--depth 1", "--depth 0"]
    commands = [f"src/main.rs {choice}" for choice in [*choices, "--line 9"]] + choices[-3:]
    texts = {command: desk.expand(*command.split(), "--no-origin").stdout for command in commands}
    for command, text in texts.items():
        assert desk.write({"src/main.rs": text}).cargo("run", "--quiet") == expected, command
    assert "1, here!(), 43u32" in texts["src/main.rs --only one"]
    assert "same!(2)" in texts["src/main.rs --only long"]
    desk.write(files)
    assert "`here!` is expanded too" in desk.expand("src/main.rs", "--only", "long").stderr
    assert "through!()" in desk.expand("main", "--only", "long").stdout


def test_the_origin_comment_names_the_cfg_that_chose_the_definition(desk):
    desk.app('[dependencies]\ndep = { path = "dep" }')
    desk.package(
        "dep",
        lib="""
            #[cfg(feature = "x")] #[macro_export] macro_rules! either { () => { 1 } }
            #[cfg(not(feature = "x"))] #[macro_export] macro_rules! either { () => { 2 } }
            #[cfg(not(feature = "x"))] #[macro_export] macro_rules! only { () => { 3 } }
        """,
    )
    code = """
        #[cfg(debug_assertions)] macro_rules! level { () => { 4 } }
        #[cfg(not(debug_assertions))] macro_rules! level { () => { 0 } }
        macro_rules! outer { () => { level!() } }
        #[cfg(not(test))] #[macro_use] mod real { macro_rules! time { () => { 5 } } const A: u8 = time!(); }
        const B: [u8; 5] = [dep::either!(), dep::only!(), level!(), outer!(), time!()];
    """
    desk.write({"src/lib.rs": code})
    for _ in range(2):
        assert re.findall(r"<- (.*?) \*/", desk.expand().stdout) == [
            "time!()",
            'dep::either!(), as defined under cfg(not(feature = "x"))',
            "dep::only!()",
            "level!(), as defined under cfg(debug_assertions)",
            "outer!(), with level! as defined under cfg(debug_assertions)",
            "time!(), as defined under cfg(not(test))",
        ]
    desk.write({"src/lib.rs": code.replace("#[cfg(debug_assertions)]", "#[cfg(all())]")})
    assert "level!(), as defined under cfg(all())" in desk.expand().stdout


def test_an_item_a_crate_and_a_snippet_in_a_workspace(desk):
    desk.app('[dependencies]\nsquare = { path = "square" }').package("square")
    desk.write(
        {
            "square/src/lib.rs": "#[macro_export] macro_rules! of { ($e:expr) => { $e * $e } }",
            "src/lib.rs": "macro_rules! log { ($e:expr) => { drop($e) } }\npub mod net;",
            "src/net.rs": "pub struct S;\nimpl S {\n    fn a() { log!(square::of!(2)) }\n    fn b() {}\n}",
        }
    )
    assert desk.expand("net::S::a", "--no-origin").stdout == "fn a() { drop(2 * 2) }\n"
    assert "drop(square::of!(2))" in desk.expand("--skip", "square").stdout
    assert desk.expand("--code", "log!(square::of!(1 + 2));", "--no-origin")[:2] == (
        0,
        "drop((1 + 2) * (1 + 2));\n",
    )
    assert "it has a, b" in desk.expand("net::S::c").stderr


def test_an_item_is_found_where_a_macro_hid_it(desk):
    rule = "macro_rules! sized { ($t:ty) => { const _: () = { impl $t { fn size() -> u8 { 1 } } }; } }"
    desk.write({"lib.rs": rule + "\nstruct S;\nsized!(S);"})
    assert desk.expand("lib.rs", "--item", "S::size").stdout == "fn size() -> u8 {\n    1\n}\n"


def test_a_line_means_the_call_that_starts_on_it_inside_another(desk):
    rules = (
        "macro_rules! sq { ($e:expr) => { $e * $e } }\nmacro_rules! all { ($($e:expr),*) => { [$($e),*] } }\n"
    )
    desk.write({"lib.rs": rules + "const A: [u8; 3] = all!(\n    sq!(2),\n    7,\n    sq!(3)\n);"})
    traced = {
        line: [step["call"] for step in desk.json("lib.rs", "--trace", "--line", line)["trace"]]
        for line in (4, 5)
    }
    assert traced == {4: ["sq!(2)"], 5: ["all!(sq!(2), 7, sq!(3))", "sq!(2)", "sq!(3)"]}
    answer = desk.ask(file="lib.rs", line=6).text
    assert answer.startswith("OK: 1 call expanded in lib.rs:6.\n")
    assert answer.endswith("\n\nline 6: sq! => 3 * 3 /* <- sq!(3) */")
    assert "add `--only all` to reach it" in desk.expand("lib.rs", "--only", "sq").stderr


def test_std_opens_for_reading(desk, rust_src):
    code = 'fn f() { assert_eq!(1, 2); println!("{:?}", vec![matches!(1, 2)]); }'
    desk.write({"lib.rs": code})
    everything = desk.expand("lib.rs", "--std", "--no-origin")
    assert everything.status == 0
    assert not re.search(r"\b(assert_eq|println|vec|matches)!", everything.stdout)
    one = desk.expand("lib.rs", "--std", "--only", "matches", "--no-origin").stdout
    assert re.findall(r"(\w+)!", one) == ["assert_eq", "println", "vec"]


def test_the_diff_applies_and_gives_the_expansion(desk):
    lines = [f"    let a{index % 7} = sq!({index % 5} + 1);\n    f({index // 3});\n" for index in range(60)]
    code = "macro_rules! sq { ($e:expr) => {{ let v = $e; v * v }} }\nfn main() {\n" + "".join(lines) + "}"
    for text in (code, "\ufeff" + code.replace("\n", "\r\n")):
        (desk.path / "a b.rs").write_bytes(text.encode())
        data = desk.json("a b.rs", "--diff")
        (desk.path / "change.patch").write_bytes(data["diff"].encode())
        desk.run("git", "-c", "core.autocrlf=false", "apply", "change.patch")
        assert (desk.path / "a b.rs").read_bytes().decode() == data["text"] != text
        assert desk.expand("a b.rs", "--diff").stdout == ""


def test_the_diff_of_a_crate_applies_to_each_of_its_files(desk):
    files = {
        "src/main.rs": "macro_rules! sq { ($e:expr) => {{ let v = $e; v * v }} }\r\nmod a;\r\n"
        '#[path = "../x y/é.rs"] mod b;\r\n#[cfg(any())] mod absent;\r\n'
        '#[path = "twice.rs"] mod c;\r\n#[path = "twice.rs"] mod d;\r\n'
        'fn main() { println!("{:?}", (sq!(2), a::inner::f(), b::f(), c::F, d::F)); }\r\n',
        "src/a.rs": "pub mod inner;\n",
        "src/a/inner.rs": "\ufeffpub fn f() -> u32 {\n    sq!(1 + 2) + line!()\n}",
        "src/twice.rs": "pub const F: u8 = sq!(1);",
        "x y/é.rs": "pub fn f() -> u8 { let v = 2; sq!(v + 1) }",
    }
    desk.app(lib=None).write({name: text.encode() for name, text in files.items()})
    expected = desk.cargo("run", "--quiet")
    desk.committed()
    (desk / "change.patch").write_bytes(desk.expand("--diff", "--no-origin").stdout.encode())
    desk.git("-c", "core.autocrlf=false", "apply", "change.patch")
    assert [name for name in files if b"sq!" in (desk / name).read_bytes()] == ["src/twice.rs"]
    assert (desk / "src/main.rs").read_bytes().count(b"\n") == (desk / "src/main.rs").read_bytes().count(
        b"\r\n"
    )
    assert desk.cargo("run", "--quiet") == expected
    assert desk.expand("--diff").stdout == ""


def test_the_diff_of_a_crate_names_the_files_that_it_leaves_out(desk):
    lib = """
        macro_rules! one { () => { 1 } }
        include!("included.rs");
        include!("no_calls.rs");
        mod plain;
        #[path = "twice.rs"] mod a;
        #[path = "twice.rs"] mod b;
        fn f() { #[path = "local.rs"] mod local; }
    """
    files = {f"src/{name}.rs": "const N: u8 = one!();" for name in ("included", "plain", "twice", "local")}
    report = desk.app(lib=lib).write(files | {"src/no_calls.rs": "struct S;"}).json("--diff")
    assert report["ok"] and report["diff"].count("+++ ") == 1
    left_out = sorted(each["file"] for each in report["diagnostics"] if "leaves out" in each["message"])
    assert left_out == ["src/included.rs", "src/local.rs", "src/twice.rs"]


def test_a_plain_expansion_imports_none_of_the_debugger(desk):
    desk.write({"main.rs": PROGRAM})
    command = [sys.executable, "-X", "importtime", "-m", "expander", "main.rs"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "plugin.expanding.result" in imported
    assert "debugging" not in imported
