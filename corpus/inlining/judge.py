"""Inlines some of a crate's macros, one after another, and runs the crate's tests on the result."""

import json
import random
import re
import shutil
import sys
from collections import Counter
from pathlib import Path
from typing import Literal, NamedTuple

from corpus.crates import package, reference
from corpus.crates.judge import differing_tests
from corpus.crates.pins import Pin
from corpus.crates.reference import Reference
from corpus.crates.rustc_unit import rustc
from corpus.processes import CACHE, CHECKOUT, checked, read, run

TEST_BINARIES = 3

# "partly": it went through, but some calls stay.
Verdict = Literal["inlined", "partly", "refused", "crashed", "broken"]

_COMMENT = re.compile(r"(?m)^\s*//.*")
_DEFINITION = re.compile(r"macro_rules!\s*(?:r#)?(\w+)")
_WHOLE_DEFINITION = re.compile(r"(?ms)^( *)macro_rules!\s*(\w+)\s*[{(]\n.*?^\1[})]")
_GIT = ["git", "-c", "user.name=Judge", "-c", "user.email=judge@localhost", "-c", "commit.gpgsign=false"]


class Outcome(NamedTuple):
    name: str
    verdict: Verdict
    calls: int = 0
    detail: str = ""
    commit: str = ""  # of the crate once it is inlined


def chosen_macros(tree: Path, count: int, seed: int) -> list[tuple[str, str]]:
    """A random few of those in `src` that the text seems to call, each with a file that defines it."""
    texts = {file: _COMMENT.sub("", read(file)) for file in sorted(tree.rglob("*.rs"))}
    called = {name for text in texts.values() for name in _calls(text)}
    homes = {
        name: file.relative_to(tree).as_posix()
        for file, text in texts.items()
        for name in _DEFINITION.findall(text)
        if name in called and file.is_relative_to(tree / "src")
    }
    return random.Random(seed).sample(sorted(homes.items()), min(count, len(homes)))


def _calls(text: str) -> list[str]:
    """Apart from a macro's calls of itself."""
    own = [(found[2], found.start(), found.end()) for found in _WHOLE_DEFINITION.finditer(text)]
    return [
        call[1]
        for call in package.CALL.finditer(text)
        if not any(name == call[1] and start < call.start() < stop for name, start, stop in own)
    ]


class Trial:
    def __init__(self, pin: Pin) -> None:
        self.pin = pin
        self.folder = reference.folder_of(pin, TEST_BINARIES)
        self.tree = CACHE / "inlining" / f"{pin.name}-{pin.version}"
        shutil.rmtree(self.tree, ignore_errors=True)
        shutil.copytree(package.fetch(pin, self.tree.with_name("fetch")), self.tree)
        self._git("init", "--quiet")
        self._commit("published")

    def outcomes(self, macros: list[tuple[str, str]]) -> tuple[list[Outcome], int]:
        """With the number of tests compared. A macro that breaks one is taken out, and the rest redone."""
        original = reference.obtain(self.pin, self.folder, TEST_BINARIES)
        settled: list[Outcome] = []
        while macros:
            tried = [self._inline(*macro) for macro in macros]
            broken = self._first_broken(tried, original)
            if broken is None:
                settled += tried
                break
            index, failure = broken
            settled += [*tried[:index], tried[index]._replace(verdict="broken", detail=failure)]
            self._git("tag", f"broken-{tried[index].name}", tried[index].commit)
            self._git("reset", "--quiet", "--hard", f"{tried[index].commit}~")
            macros = macros[index + 1 :]
        return settled, sum(len(each.expected) for each in original.units)

    def _git(self, *words: str) -> str:
        return checked(run([*_GIT, *words], self.tree), "git").strip()

    def _commit(self, message: str) -> str:
        self._git("add", "--all", "--force")
        self._git("commit", "--quiet", "--message", message)
        return self._git("rev-parse", "HEAD")

    def _inline(self, name: str, file: str) -> Outcome:
        """By its place, since a crate may have several macros of one name."""
        lines = read(self.tree / file).split("\n")
        places = [
            at for at, line in enumerate(lines, 1) if name in _DEFINITION.findall(_COMMENT.sub("", line))
        ]
        command = [sys.executable, "-P", "-c", "from plugin.launch import launch; launch()", "inline"]
        env = {"PYTHONPATH": str(CHECKOUT), "CBH_CACHE_DIR": str(CACHE / "cbh-cache")}
        finished = run(
            [*command, f"{file}:{places[0]}" if places else name, "--write", "--json"], self.tree, env
        )
        report = json.loads(finished.stdout or "{}")
        if not finished.ok:
            is_refusal = "is not inlined: " in finished.stderr and not self._git("status", "--porcelain")
            return Outcome(name, "refused" if is_refusal else "crashed", 0, finished.stderr.strip())
        reasons = Counter(each["reason"] for each in report["left"])
        detail = "; ".join(f"{count} stay: {reason}" for reason, count in reasons.items())
        verdict: Verdict = "partly" if reasons else "inlined"
        return Outcome(name, verdict, report["calls"], detail or report["kept_because"], self._commit(name))

    def _first_broken(self, tried: list[Outcome], original: Reference) -> tuple[int, str] | None:
        """Tests the last commit, and bisects if that fails."""
        changed = [index for index, outcome in enumerate(tried) if outcome.commit]
        failure = self._failure(tried[changed[-1]].commit, original) if changed else ""
        if not failure:
            return None
        low, high = 0, len(changed) - 1
        while low < high:
            middle = (low + high) // 2
            if found := self._failure(tried[changed[middle]].commit, original):
                high, failure = middle, found
            else:
                low = middle + 1
        return changed[high], failure

    def _failure(self, commit: str, original: Reference) -> str:
        """The doc examples are those of the published text, so they still call an exported macro."""
        self._git("reset", "--quiet", "--hard", commit)
        output, examples = self.folder / "output", self.tree / f"{package.DOC_EXAMPLES}.rs"
        (output / "deps").mkdir(parents=True, exist_ok=True)
        shutil.copy(self.folder / "source" / examples.name, examples)
        built: dict[str, str] = {}
        try:
            for each in original.units:
                unit = each.unit
                product = (
                    output / f"lib{unit.crate_name}.rlib" if unit.is_library else unit.executable(output)
                )
                flags = each.flags._replace(
                    externs=each.flags.externs | (built if unit.kind == "test" else {})
                )
                answer = rustc(unit, flags, self.tree, "-Cmetadata=inlined", f"--emit=link={product}")
                if not answer.ok:
                    return f"{unit.label} does not compile:\n{answer.stderr[:3000]}"
                if unit.is_library:
                    built[unit.crate_name] = str(product)
                elif found := differing_tests(
                    reference.test_binary(self.pin, unit, flags, self.folder), each
                ):
                    return "\n".join(f"{name} {what}" for name, what in found.items())
            return ""
        finally:
            examples.unlink()
            shutil.rmtree(output)
