"""`--write` changes all files or none, and guards uncommitted work."""

import os
import subprocess

import pytest

from cargo_by_harness import InputError, Project

FILES = {
    "src/main.rs": "macro_rules! m { () => { 1 } }\nmod a;\nconst A: u8 = m!();\n",
    "src/a.rs": "const B: u8 = m!();\n",
}


@pytest.fixture(autouse=True)
def two_files(package):
    package.app(lib=None).write(FILES)


def is_unchanged(package):
    return {f"src/{name}": package.text(f"src/{name}") for name in os.listdir(package / "src")} == FILES


def test_without_write_it_prints_a_patch_of_the_same_change(package):
    package.committed()
    status, patch, said = package.cbh("m")
    assert status == 0 and is_unchanged(package)
    assert said == "Would replace 2 calls of `m!`, and remove its definition. `--write` changes 2 files.\n"
    assert package.cbh("m!", "--write")[:2] == (0, "")
    assert package.text("src/a.rs") == "const B: u8 = 1;\n"
    subprocess.run(["git", "apply", "--reverse"], input=patch.encode(), cwd=package, check=True)
    assert is_unchanged(package)


def test_it_needs_version_control(package):
    for flags in ([], ["--allow-dirty"]):
        status, _, said = package.cbh("m", "--write", *flags)
        assert status == 2 and "`--allow-no-vcs`" in said and is_unchanged(package)
    package.write({".gitignore": "/src/a.rs\n"}).committed()
    status, _, said = package.cbh("m", "--write")
    assert status == 2 and "git ignores" in said and is_unchanged(package)


@pytest.mark.parametrize("is_staged", [False, True])
def test_it_needs_a_clean_tree(package, is_staged):
    package.committed()
    package.write({"my notes.txt": "new"})
    if is_staged:
        package.git("add", ".")
    status, _, said = package.cbh("m", "--write")
    assert status == 2 and "my notes.txt" in said and "`--allow-dirty`" in said and is_unchanged(package)
    assert package.cbh("m", "--write", "--allow-dirty")[0] == 0 and not is_unchanged(package)


def test_a_read_only_file_stops_all(package):
    (package / "src/main.rs").chmod(0o444)
    status, _, said = package.cbh("m", "--write", "--allow-no-vcs")
    assert status == 1 and "read-only" in said and is_unchanged(package)


def test_a_failure_halfway_puts_the_first_file_back(package, monkeypatch):
    replace = os.replace

    def fail_on_main(temporary, file):
        if file.endswith("main.rs"):
            raise OSError(28, "No space left on device")
        replace(temporary, file)

    monkeypatch.setattr(os, "replace", fail_on_main)
    status, _, said = package.cbh("m", "--write", "--allow-no-vcs")
    assert status == 1 and "No space left" in said and is_unchanged(package)


@pytest.mark.skipif(os.name == "nt", reason="needs links and modes")
def test_links_and_modes_are_kept(package):
    (package / "src/a.rs").rename(package / "real.rs")
    (package / "src/a.rs").symlink_to("../real.rs")
    (package / "real.rs").chmod(0o640)
    package.inline("m")
    assert (package / "src/a.rs").is_symlink() and package.text("real.rs") == "const B: u8 = 1;\n"
    assert (package / "real.rs").stat().st_mode & 0o777 == 0o640


def test_a_downloaded_source_is_never_changed(package, monkeypatch):
    monkeypatch.setenv("CARGO_HOME", str(package / "home"))
    folder = "home/registry/src/any/a-1.0.0"
    package.package(folder, name="a", lib="macro_rules! m { () => { 1 } }\nconst A: u8 = m!();\n")
    status, _, said = package.cbh("m", "--write", "--allow-no-vcs", "--manifest-path", f"{folder}/Cargo.toml")
    assert status == 2 and "downloaded source" in said and "m!()" in package.text(f"{folder}/src/lib.rs")


def test_from_python(package):
    project = Project(package)
    assert project.inline("m").files == ["src/a.rs", "src/main.rs"] and is_unchanged(package)
    with pytest.raises(InputError, match="`allow_no_vcs`"):
        project.inline("m", write=True)
    assert project.inline("m", write=True, allow_no_vcs=True).is_removed and not is_unchanged(package)
