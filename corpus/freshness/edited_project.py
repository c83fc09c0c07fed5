"""An application beside a copy of a real crate, and random edits to tokens, files, manifests and builds."""

import os
import random
import re
import shutil
from collections.abc import Callable
from pathlib import Path

import tomli
import tomli_w

from corpus.processes import checked, read, run, write

PUBLISHED = 'anyhow = "1"'  # a dependency with macros and a build script
_FILES = {
    "Cargo.toml": f"""\
[package]
name = "app"
version = "0.1.0"
edition = "2021"
description = "Probe of the manifest"
[features]
default = []
loud = []
[dependencies]
copy = {{ path = "copy", package = "PACKAGE", default-features = true }}
{PUBLISHED}
[workspace]
exclude = ["copy"]
""",
    ".cargo/config.toml": '[env]\nPROBE_FILE = "probe_one.rs"\n',
    "data.txt": "1",
    "build.rs": """\
fn main() {
    let number = std::fs::read_to_string("data.txt").unwrap_or_default().len();
    let text = format!("pub fn probe_built_{number}() {{}} macro_rules! built {{ () => {{ {number} }} }}");
    std::fs::write(std::env::var("OUT_DIR").unwrap() + "/built.rs", text).unwrap();
    println!("cargo:rerun-if-changed=data.txt");
    println!("cargo:rustc-cfg={}", if number % 2 == 0 { "even" } else { "odd" });
}
""",
    "src/lib.rs": """\
#![doc = env!("CARGO_PKG_DESCRIPTION")]
include!(concat!(env!("OUT_DIR"), "/built.rs"));
include!(env!("PROBE_FILE"));
include!("probe_late.rs");
pub use copy::*;
pub mod calls;
#[cfg(even)]
pub fn probe_even() {}
#[cfg(feature = "loud")]
pub fn probe_loud() {}
""",
    "src/calls.rs": """\
pub fn probe_calls() -> anyhow::Result<u32> {
    anyhow::ensure!(line!() > 0, "never");
    let value = copy::probe!();
    Ok(value)
}
""",
    "src/probe_one.rs": "pub fn probe_one() {}\n",
    "src/probe_two.rs": "pub fn probe_two() {}\n",
}
_LINES = (
    "",
    "/// Probe number {n}.",
    "pub fn probe_{n}() -> u32 {{ line!() }}",
    "pub struct Probe{n};",
    "#[macro_export] macro_rules! probe {{ () => {{ {n} }}; }}",
    "fn inner_{n}() {{ #[macro_export] macro_rules! probe {{ () => {{ {n} }}; }} }}",
    "macro_rules! vec {{ ($($t:tt)*) => {{ {n} }}; }}",
    "const PROBE_{n}: u32 = crate::probe!();",
    "#[cfg(any())]",
)
_TOGGLES = (
    ("Cargo.toml", "default = []", 'default = ["loud"]'),
    ("Cargo.toml", "default-features = true", "default-features = false"),
    ("Cargo.toml", 'edition = "2021"', 'edition = "2024"'),
    ("Cargo.toml", 'exclude = ["copy"]', "exclude = []"),
    ("Cargo.toml", "of the manifest", "of another manifest"),
    (".cargo/config.toml", "probe_one", "probe_two"),
)


class EditedProject:
    def __init__(self, crate: Path, folder: Path, choices: random.Random) -> None:
        self.folder = folder
        self._random = choices
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(crate, folder / "copy")
        manifest = tomli.loads(read(crate / "Cargo.toml"))
        self.package: str = manifest["package"]["name"]
        kept = {key: manifest[key] for key in manifest if key not in ("dev-dependencies", "test", "bench")}
        write(folder / "copy/Cargo.toml", tomli_w.dumps(kept))
        for name, text in _FILES.items():
            write(folder / name, text.replace("PACKAGE", self.package))
        checked(run(["cargo", "fetch"], folder), "cargo fetch")
        root = folder / "copy" / manifest.get("lib", {}).get("path", "src/lib.rs")
        modules = sorted(set(root.parent.rglob("*.rs")) - {root})
        # A few files take all the edits, so that the same questions meet many of them.
        self.files = [root, *choices.sample(modules, min(2, len(modules))), folder / "src/calls.rs"]
        self._originals = {file: read(file) for file in self.files}

    def edit(self) -> str:
        """Makes one edit, and says which."""
        edits: dict[Callable[[Path], object], int] = {
            self._replace_token: 4,
            self._insert_line: 6,
            self._delete_line: 2,
            self._restore: 3,
            self._replace_keeping_time: 1,
            self._delete_file: 1,
            self._toggle_twin: 1,
            self._toggle_new_file: 2,
            self._toggle_setting: 4,
            self._edit_script_input: 2,
            self._check: 3,
            self._clean: 1,
        }
        (edit,) = self._random.choices(list(edits), list(edits.values()))
        file = self._random.choice(self.files)
        if not file.exists():
            edit = self._restore
        detail = edit(file)
        return f"{edit.__name__.strip('_')} {detail or file.relative_to(self.folder)}"

    def _replace_token(self, file: Path) -> None:
        text = read(file)
        code = re.sub(r"//.*", lambda comment: " " * len(comment[0]), text)
        token, other = self._random.choices(list(re.finditer(r"\b(?:pub |\w+)", code)), k=2)
        write(file, text[: token.start()] + ("" if token[0] == "pub " else other[0]) + text[token.end() :])

    def _insert_line(self, file: Path) -> None:
        lines = read(file).split("\n")
        places = [number + 1 for number, line in enumerate(lines) if line.endswith(("}", ";"))]
        line = self._random.choice(_LINES).format(n=self._random.randrange(100))
        lines.insert(self._random.choice([*places, *[len(lines)] * (len(places) + 1)]), line)
        write(file, "\n".join(lines))

    def _delete_line(self, file: Path) -> None:
        lines = read(file).split("\n")
        whole = [number for number, line in enumerate(lines) if line.endswith((";", "]"))]
        del lines[self._random.choice(whole or [0])]
        write(file, "\n".join(lines))

    def _restore(self, file: Path) -> None:
        write(file, self._originals[file])

    def _replace_keeping_time(self, file: Path) -> None:
        before = file.stat()
        file.write_bytes(re.sub(rb"(?<=fn )\w", self._random.choice((b"q", b"z")), file.read_bytes()))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    def _delete_file(self, file: Path) -> None:
        file.unlink()

    def _toggle_twin(self, file: Path) -> None:
        """`b/mod.rs` beside `b.rs`, or the other way round."""
        twin = file.parent.with_suffix(".rs") if file.name == "mod.rs" else file.with_suffix("") / "mod.rs"
        _toggle_file(twin, "pub fn probe_twin() {}\n")

    def _toggle_new_file(self, _: Path) -> str:
        name = self._random.choice(("src/probe_late.rs", "src/bin/probe_program.rs"))
        _toggle_file(self.folder / name, f"pub fn {Path(name).stem}() {{}}\n")
        return name

    def _toggle_setting(self, _: Path) -> str:
        name, one, other = self._random.choice(_TOGGLES)
        text = read(self.folder / name)
        old, new = (one, other) if one in text else (other, one)
        write(self.folder / name, text.replace(old, new))
        return new

    def _edit_script_input(self, _: Path) -> str:
        text = "x" * self._random.randrange(4)
        if text:
            write(self.folder / "data.txt", text)
        else:
            (self.folder / "data.txt").unlink(missing_ok=True)
        return f"data.txt = {text or None}"

    def _check(self, _: Path) -> str:
        """The edited crates need not compile for the build scripts to run."""
        command = ["cargo", "check", "--offline", "--keep-going", "--jobs=1"]
        run(command, self.folder, {"CARGO_TARGET_DIR": str(self.folder / "target")})
        return "with cargo"

    def _clean(self, _: Path) -> str:
        shutil.rmtree(self.folder / "target", ignore_errors=True)
        return "target"


def _toggle_file(file: Path, text: str) -> None:
    if file.exists():
        file.unlink()
    else:
        write(file, text)
