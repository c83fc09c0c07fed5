"""Which recipes publish, deploy or install to the system, by their name, their body or what they run."""

import fnmatch
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grammar.access import OutsideError
from grammar.errors import InputError
from plugin.runner.flags import OUTWARD, REFUSED_FLAGS
from plugin.runner.shell import SHELLS, cargo_call, commands, program_name
from plugin.scout import makefile
from plugin.scout.recipe import CALLERS, DeclaredRecipe, Folder, relative
from plugin.scout.user_config import RUNNERS
from resolver.logins import without_logins

_NAME = r"(?:^|[^a-z])(?:pre|post|un|re)?(install|publish|deploy|upload|yank)(?:ation|ment)?(?:$|[^a-z])"
_SYSTEM_FOLDER = r"(/usr|/opt|/etc|/s?bin|/lib|/Library|/Applications|~|\$\{?HOME\}?)(/|$)"
_SHEBANG = rb"#!.*\b(ba|da|k|z)?sh\b"
_ALWAYS = {"sudo", "doas", "scp", "sftp", "ansible-playbook", "ldconfig", "vercel"}
_ALWAYS |= {"semantic-release", "release-it", "np", "gh-pages", "bumpp", "cargo-release", "release-plz"}
# By program, the words that make it reach outside the project.
_VERBS = {
    **dict.fromkeys(("git", "docker", "podman", "buildah", "gem", "nuget", "dotnet"), "push --push"),
    **dict.fromkeys(("apt", "apt-get", "yum", "dnf", "zypper", "brew", "choco", "winget"), "install upgrade"),
    **dict.fromkeys(("pip", "pip3", "pipx", "go", "snap", "conda", "ninja", "meson"), "install uninstall"),
    **dict.fromkeys(("terraform", "tofu", "pulumi"), "apply destroy up"),
    "apk": "add",
    "cargo": "release binstall",
    "cmake": "--install",
    "gh": "release",
    "goreleaser": "release",
    "helm": "install upgrade uninstall push",
    "kubectl": "apply create delete rollout",
    "rustup": "install uninstall update default",
    "aws": "sync cp",
}
_TEXT_TOOLS = {"echo", "printf", "grep", "test", "[", "[[", "cat", "ls", "rm", "mkdir", "touch", "cd", "for"}
_SCRIPT_RUNNERS = {*SHELLS, "source", ".", "node", "python", "python3", "tsx", "ts-node", "ruby", "perl"}
_KINDS = {"make": "makefile", "gmake": "makefile", "just": "justfile", "deno": "deno", "makers": "cargo-make"}
_KINDS |= dict.fromkeys((*RUNNERS, "run-s", "run-p", "npm-run-all", "turbo", "lerna"), "scripts")


class _Effects(NamedTuple):
    outward: str | None  # the first command that reaches outside the project
    calls: list[str]  # the ids of the recipes that it may run
    starts: list[str]  # the files that it runs as programs


class Risks:
    def __init__(
        self, declared: Sequence[DeclaredRecipe], folder: Folder, others: "_Others | None" = None
    ) -> None:
        self._folder = folder
        self._others: _Others = {} if others is None else others
        self._first = next((each.recipe.name for each in declared if each.recipe.source), "")
        self._ids = {each.recipe.id for each in declared}
        self._patterns = [id.partition("%") for id in sorted(self._ids) if re.match("makefile:.*%", id)]
        self._files: dict[str, _Effects] = {}
        self.reasons: dict[str, str] = {}
        callers: dict[str, list[str]] = {}
        for each in declared:
            own = each.recipe
            needs = [f"{own.kind}:{name}" for name in (*own.dependsOn, *each.also_runs)]
            by_body, needs = self._examined(each.script, needs)
            if reason := own.withheld or _by_name(own.name, each) or by_body:
                self.reasons[own.id] = reason
            for needed in needs:
                callers.setdefault(needed, []).append(own.id)
        pending = [(id, f"it runs {id}, and {reason}") for id, reason in self.reasons.items()]
        for id, reason in pending:
            for caller in callers.get(id, ()):
                if caller not in self.reasons:
                    self.reasons[caller] = reason
                    pending.append((caller, reason))

    def of_script(self, script: str) -> str | None:
        """For a script with a caller's arguments in it."""
        by_body, needs = self._examined(script.replace(CALLERS, ""), [])
        risky = (f"it runs {id}, and {self.reasons[id]}" for id in needs if id in self.reasons)
        return by_body or next(risky, None)

    def _examined(self, script: str, needs: list[str]) -> tuple[str | None, list[str]]:
        """Why the script, or a shell script that it starts, is withheld; and the recipes that it runs."""
        reached, seen = [self._effects(script)], set()
        for file in (file for effects in reached for file in effects.starts):
            if file not in seen:
                seen.add(file)
                if file not in self._files:
                    self._files[file] = self._effects(self._shell_script(file))
                reached.append(self._files[file])
        needs = [*needs, *(id for effects in reached for id in effects.calls)]
        # Such as `make -C docs install`, or a target that a pattern makes.
        unseen = [id for id in needs if id not in self._ids]
        for start, _, end in self._patterns:
            if any(id.startswith(start) and id.endswith(end) for id in unseen):
                needs.append(f"{start}%{end}")
        faults = [f"`{effects.outward}`" for effects in reached if effects.outward]
        faults += [name for id in unseen if _by_name(name := id.partition(":")[2])]
        return f"it runs {faults[0]}" if faults else None, needs

    def _effects(self, script: str) -> _Effects:
        found = list(commands(script))
        return _Effects(
            next((_quoted(words) for words in found if _reaches_out(words)), None)
            or next(self._outward_makes(found), None),
            list(dict.fromkeys(id for words in found for id in self._called(words))),
            list(dict.fromkeys(filter(None, map(_script_file, found)))),
        )

    def _outward_makes(self, found: list[list[str]]) -> Iterator[str]:
        """The commands that run make on another Makefile, for a goal that would be withheld there."""
        entered = ""  # a later line may or may not still be in that folder
        for words in found:
            if words[0] == "cd" and words[1:]:
                entered = words[-1]
            elif _KINDS.get(program_name(words[0])) == "makefile":
                folder, file, goals = _make_call(words[1:])
                places = {os.path.join(entered, folder), folder} if folder or file else {entered} - {""}
                try:
                    others = [self._other_makefile(place, file) for place in sorted(places)]
                except OutsideError as error:  # it could publish, for all that we know
                    self._folder.refusals.append(
                        f"What runs {_quoted(words)} is not offered, because {error}"
                    )
                    yield _quoted(words)
                    continue
                for other in filter(None, others):
                    names = goals or [other._first]
                    if other.of_script(shlex.join(["make", *names])):
                        yield _quoted(words)

    def _other_makefile(self, place: str, file: str | None) -> "Risks | None":
        key = os.path.normpath(self._folder.path(place)), file
        if key not in self._others:
            self._others[key] = None  # Makefiles may call each other
            folder = Folder(key[0], self._folder.settings)
            folder.inputs = self._folder.inputs
            try:
                self._others[key] = Risks(list(makefile.collect(folder, file)), folder, self._others)
                self._folder.refusals += folder.refusals
            except OutsideError:
                del self._others[key]
                raise
            except InputError as error:
                self._folder.diagnostics.append(f"{place}: {error}, so what it does was not checked")
        return self._others[key]

    def _shell_script(self, file: str) -> str:
        try:
            is_script = file.endswith((".sh", ".bash")) or re.match(_SHEBANG, self._folder.opening(file))
            return (self._folder.peek(file) if is_script else None) or ""
        except InputError as error:
            self._folder.diagnostics.append(f"{error}, so what it does was not checked")
            return ""

    def _called(self, words: list[str]) -> Iterator[str]:
        """The recipes that a command may run."""
        program, operands = program_name(words[0]), [word for word in words[1:] if word[:1] != "-"]
        if call := cargo_call(words):
            yield from (f"cargo-make:{name}" for name in call[1:] if call[0] == "make" and name[:1] != "-")
            yield from {f"cargo:{call[0]}"} & self._ids
        elif program == "concurrently":
            yield from self._matching("scripts", [re.sub(r"^\w+(:| run )", "", word) for word in operands])
        elif kind := _KINDS.get(program):
            if program in (*RUNNERS, "deno") and operands[:1] in (["install"], ["add"], ["ci"], ["i"]):
                return  # into the project's own folder
            yield from self._matching(kind, [word for word in operands if "=" not in word])

    def _matching(self, kind: str, names: list[str]) -> Iterator[str]:
        for name in names:
            yield from (
                sorted(fnmatch.filter(self._ids, f"{kind}:{name}")) if "*" in name else [f"{kind}:{name}"]
            )


_Others = dict[tuple[str, str | None], Risks | None]  # by folder and file


def _quoted(words: list[str]) -> str:
    return without_logins(" ".join(words))[:80]


class _MakeCall(NamedTuple):
    folder: str
    makefile: str | None
    goals: list[str]


def _make_call(arguments: list[str]) -> _MakeCall:
    folder, file, goals = "", None, []
    words = iter(arguments)
    for word in words:
        if flag := re.fullmatch(r"(-C|--directory|-f|--file|--makefile)=?(.*)", word):
            value = flag[2] or next(words, "")
            if flag[1] in ("-C", "--directory"):
                folder = os.path.join(folder, value)
            else:
                file = value
        elif word[:1] != "-" and "=" not in word and not word.isdecimal():
            goals.append(word)
    return _MakeCall(folder, file, goals)


def overreach(script: str) -> str | None:
    """How a caller's text in `script` would be more than an argument, if it would."""
    for words in commands(script):
        if CALLERS in words[0]:
            return "would run them as a program"
        for word in words[1 : words.index("--") if "--" in words else None] if cargo_call(words) else ():
            flag = re.sub(rf"^-[qvr]*([ZC]).*|=.*|{CALLERS}", lambda m: f"-{m[1]}" if m[1] else "", word)
            if CALLERS in word and (flag in REFUSED_FLAGS or flag.startswith("+")):
                return f"would give {flag} to Cargo, which the cargo tool refuses too"
    return None


def _by_name(name: str, declared: DeclaredRecipe | None = None) -> str | None:
    if re.search(r"\.\w{1,4}$", name) and (not declared or declared.recipe.kind == "makefile"):
        return None  # a file, such as docs/install.md
    if "/" in name and not (declared and declared.is_listed):
        name = name.partition("/")[0]  # deploy/prod names an action, while bin/git-upload-pack is only a file
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", name).lower()
    if found := re.search(_NAME, words):
        return f"its name says {found[1]}"
    # As often as not, `release` only builds with optimisations.
    if (
        re.match(r"release\b", words)
        and declared
        and not re.search(r"--release|-O\d|=Release", declared.script)
    ):
        return "its name says release"
    return None


def _script_file(words: list[str]) -> str | None:
    if program_name(words[0]) in _SCRIPT_RUNNERS:
        return next((relative(word) for word in words[1:] if word[:1] != "-"), None)
    return relative(words[0]) if "/" in words[0] else None


def _reaches_out(words: list[str]) -> bool:
    program, arguments = program_name(words[0]), words[1:]
    if call := cargo_call(words):
        program, arguments = "cargo", call
        if call[0] in OUTWARD:
            return True
        if call[0] == "run":  # as in `run -p xtask -- publish`
            arguments = call[call.index("--") + 1 :] if "--" in call else []
        elif call[0] in ("test", "bench", "build", "check"):
            return False
    elif program.startswith("python") and arguments[:1] == ["-m"] and arguments[1:]:
        program, arguments = arguments[1], arguments[2:]
    if program in _TEXT_TOOLS:
        return False
    operands = [word for word in arguments if word[:1] != "-"]
    if program in ("install", "cp", "mv", "ln", "rsync"):
        return bool(operands and re.match(rf"{_SYSTEM_FOLDER}|[\w.@-]{{2,}}:", operands[-1]))
    if program in (*RUNNERS, "deno") and {"-g", "--global", "global", "link"} & {*arguments[:3]}:
        return True
    script = program_name(_script_file(words) or "").partition(".")[0]
    return bool(
        program in _ALWAYS
        or {*_VERBS.get(program, "").split()}
        & {*operands[:2], *(word for word in arguments if word[:1] == "-")}
        or {"publish", "unpublish", "deploy", "upload"} & {*operands[:2]}
        or script == "release"
        or (script != "install-sh" and _by_name(script))
    )
