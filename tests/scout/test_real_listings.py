"""What we find in published packages, against what make, just, npm and deno list themselves."""

import fnmatch
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from plugin.scout.scan import scan
from plugin.scout.user_config import read_settings

pytestmark = pytest.mark.usefixtures("real_tools")


def ours(folder, kind):
    found = scan(str(folder), read_settings())
    return {each.recipe.name: each.recipe for each in found.listed if each.recipe.kind == kind}


def output(command, folder, check=True):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=check, timeout=60)
    return done.stdout + (done.stderr if command[0] == "deno" else "")


def compare_make(folder):
    """Make has no list of commands, so its database decides: all of ours are in it, with each phony one."""
    database = output(["make", "-pRrq", ".no-such-goal"], folder, check=False).partition("\n# Files\n")[2]
    targets, phony = {}, set()
    for entry in database.split("\n\n"):
        rules = [line for line in entry.splitlines() if re.match(r"[^#\t][^=]*?::?( [^=]*)?$", line)]
        if rules and "# Not a target:" not in entry:
            name, needs = re.split("::?(?: |$)", rules[0], maxsplit=1)
            targets.setdefault(name, set()).update(needs.partition("|")[0].split())
            if "#  Phony target" in entry and (needs or "recipe to execute" in entry) and name[0] != ".":
                phony.add(name)
    found = ours(folder, "makefile")
    assert phony <= found.keys() <= targets.keys()
    for name in phony:
        patterns = found[name].dependsOn  # `*` stands for what only a command would tell
        assert {each for p in patterns for each in fnmatch.filter(targets[name], p) or [p]} == targets[
            name
        ], name
    return len(found)


def compare_just(folder):
    def public(module, prefix=""):
        for name, recipe in module["recipes"].items():
            if not recipe["private"]:
                needs = list(dict.fromkeys(each["recipe"] for each in recipe["dependencies"]))
                yield prefix + name, (recipe["doc"] or "", needs, [p["name"] for p in recipe["parameters"]])
        for name, inner in module["modules"].items():
            yield from public(inner, f"{prefix}{name}::")

    def comparable(recipe):
        header = re.sub(r"""'[^']*'|"[^"]*"|`[^`]*`|\(.*?\)""", "", recipe.usage)
        parameters = [word.strip("*+").partition("=")[0] for word in header.split()[2:]]
        return recipe.description, [name.rpartition("::")[2] for name in recipe.dependsOn], parameters

    theirs = dict(public(json.loads(output(["just", "--unstable", "--dump", "--dump-format=json"], folder))))
    assert {name: comparable(recipe) for name, recipe in ours(folder, "justfile").items()} == theirs
    return len(theirs)


def compare_npm(folder):
    theirs = json.loads(output(["npm", "run", "--json"], folder) or "{}")
    assert {name: recipe.description for name, recipe in ours(folder, "scripts").items()} == theirs
    return len(theirs)


def compare_deno(folder):
    listing = output(["deno", "task"], folder, check=False)
    theirs = set(re.findall(r"(?m)^- (\S+)$", listing))  # inherited ones have a remark after the name
    assert ours(folder, "deno").keys() == theirs
    return len(theirs)


def compare_cargo_make(folder):
    def listed(*options):
        command = ["cargo-make", "make", "--disable-check-for-updates", "--list-all-steps", *options]
        found = re.findall(
            r"(?m)^\* \*\*(.+?)\*\* - (.*)", output([*command, "--output-format=markdown"], folder)
        )
        tasks = {}
        for name, text in found:
            text, _, aliases = text.partition(" [aliases: ")
            tasks |= dict.fromkeys([name, *re.findall(r"[^], ]+", aliases)], text.strip())
        return tasks

    theirs, built_in, found = listed(), listed(f"--cwd={Path(folder).anchor}"), ours(folder, "cargo-make")
    assert theirs.keys() - built_in.keys() <= found.keys() <= theirs.keys()
    for name, recipe in found.items():
        assert theirs[name].startswith(recipe.description.partition("\n")[0].strip())
    return len(found)


CRATES = [
    (compare_make, "lz4-sys", "1.11.1+lz4-1.10.0", "liblz4/**/Makefile"),
    (compare_make, "bzip2-sys", "0.1.13+1.0.8", "*/Makefile"),
    (compare_make, "similar", "2.7.0", "Makefile"),
    (compare_make, "slog", "2.8.3", "Makefile"),
    (compare_make, "r-efi", "5.3.0", "Makefile"),
    (compare_just, "just", "1.59.0", "examples/[!r]*.just"),  # rule124.just needs a later just
    (compare_just, "just", "1.59.0", "justfile"),
    (compare_just, "pmtiles", "0.26.0", "justfile"),
    (compare_just, "tilejson", "0.4.4", "justfile"),
    (compare_just, "sqlite-hashes", "0.10.10", "justfile"),
    (compare_just, "petgraph", "0.8.3", "justfile"),
    (compare_deno, "deno_graph", "0.111.1", "deno.json"),
    (compare_deno, "deno_doc", "0.210.0", "deno.json"),
]


@pytest.mark.parametrize(("compare", "crate", "version", "files"), CRATES)
def test_crate(compare, crate, version, files, fetched, tmp_path, record_property):
    counts = []
    for number, file in enumerate(sorted(fetched(crate, version).glob(files))):
        folder = file.parent
        if file.suffix == ".just":
            folder = tmp_path / str(number)
            folder.mkdir()
            shutil.copy(file, folder / "justfile")
        counts.append(compare(folder))
    record_property("recipes", counts)
    assert sum(counts)


@pytest.mark.skipif(not shutil.which("cargo-make"), reason="cargo-make takes minutes to build")
@pytest.mark.parametrize(("crate", "version"), [("rust_decimal", "1.43.0"), ("half", "2.7.1")])
def test_cargo_make(crate, version, fetched):
    assert compare_cargo_make(fetched(crate, version))


def test_the_packages_that_npm_ships(tmp_path, record_property):
    modules = Path(output(["npm", "root", "--global"], tmp_path).strip()) / "npm" / "node_modules"
    counts = []
    for file in sorted(modules.glob("*/package.json"))[::10]:
        shutil.copy(file, tmp_path)
        counts.append(compare_npm(tmp_path))
    record_property("recipes", counts)
    assert sum(counts)
