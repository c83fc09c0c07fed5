"""Turns a caller's words into a Cargo command line that holds only what was understood and allowed.

Every flag is written out again with its value attached, so Cargo cannot read the line differently.
"""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from expander.incremental.inputs import Inputs
from grammar.errors import InputError
from plugin.runner import flags
from plugin.runner.flags import Flags, Takes
from resolver.filesystem import is_within
from resolver.logins import without_logins

_FORMAT = r"(human|short|json(-diagnostic-short|-diagnostic-rendered-ansi|-render-diagnostics)?)"
_PATTERNS = {
    "name": (r"\w[\w:-]*", "a plain name"),
    "target": (
        r"(?!.*\.json$)\w[\w.-]*",
        "a target triple, since a target file can name a linker",
    ),
    "color": (r"auto|always|never", "auto, always or never"),
    "format": (rf"{_FORMAT}(,{_FORMAT})*", "human, short, json, or one of Cargo's variants of json"),
    "vcs": (r"git|none", "`git` or `none`, since the others start another program"),
    "git": (r"(https|ssh)://\w\S*", "an https:// or ssh:// URL"),
}


class RefusedError(InputError):
    """The guard does not let a command through. The message says why, and what to do instead."""

    def __init__(self, message: str) -> None:
        super().__init__(without_logins(message))


class Option(NamedTuple):
    flag: str
    value: str | None = None

    def word(self) -> str:
        if self.value is None:
            return self.flag
        # Attached to a short flag, a value that is empty or starts with `=` would be read as another.
        return f"{self.flag}={self.value}" if self.flag.startswith("--") else self.flag + self.value


class Command(NamedTuple):
    """A command line that the guard has passed."""

    subcommand: str
    options: tuple[Option, ...] = ()
    operands: tuple[str, ...] = ()
    trailing: tuple[str, ...] = ()  # what follows `--`

    def has(self, *spellings: str) -> bool:
        return any(option.flag in spellings for option in self.options)

    def only(self, *spellings: str) -> tuple[Option, ...]:
        return tuple(option for option in self.options if option.flag in spellings)

    def without(self, *spellings: str) -> "Command":
        return self._replace(options=tuple(o for o in self.options if o.flag not in spellings))

    def with_options(self, *options: Option) -> "Command":
        return self._replace(options=(*self.options, *options))

    @property
    def is_inquiry(self) -> bool:
        """Whether it only prints help or a version."""
        return self.has("-h", "--help", "-V", "--version", "--explain")

    @property
    def wants_json(self) -> bool:
        return any("json" in (option.value or "").lower() for option in self.only("--message-format"))

    @property
    def text(self) -> str:
        """The command line as it is shown."""
        return without_logins(" ".join(["cargo", *self.words()]))

    def words(self) -> list[str]:
        words = [self.subcommand]
        for option in self.options:
            # cargo-clippy reads this one itself, and only as two words.
            words += [option.flag, option.value or ""] if option.flag == "--explain" else [option.word()]
        return [*words, *self.operands, *(("--", *self.trailing) if self.trailing else ())]


class _Place(NamedTuple):
    cwd: str  # the caller's, which bounds every path
    start: str  # where relative paths start


def guard(words: Sequence[str], cwd: str, start: str | None = None) -> Command:
    """`words` are what would follow `cargo` in `start`, by default `cwd`. Raises `RefusedError`."""
    place = _Place(cwd, start or cwd)
    subcommand = _subcommand(words[0] if words else "")
    options, operands, trailing = _read(
        words[1:], flags.SUBCOMMANDS[subcommand], f"cargo {subcommand}", place, subcommand == "run"
    )
    if subcommand in ("test", "bench"):
        _check_test_arguments([*operands, *trailing])
    elif subcommand == "clippy":
        lints, extra, more = _read(trailing, flags.CLIPPY_OPTIONS, "cargo clippy --", place)
        _refuse_operands(
            "cargo clippy --", [*extra, *more], "Only lint levels may follow, as in -D warnings."
        )
        _refuse_operands("cargo clippy", operands, "Select packages with -p.")
        trailing = [lint.word() for lint in lints]
    elif subcommand == "fmt":
        _refuse_operands("cargo fmt", operands, "Put files after `--`.")
        settings, files, more = _read(trailing, flags.RUSTFMT_OPTIONS, "cargo fmt --", place)
        trailing = [*(s.word() for s in settings), *(_confined(f, place, "a file") for f in (*files, *more))]
    elif subcommand in ("new", "init"):
        operands, trailing = [_confined(p, place, "the new package") for p in (*operands, *trailing)], []
    elif subcommand not in ("run", "add", "remove", "update"):
        _refuse_operands(f"cargo {subcommand}", [*operands, *trailing], "Select packages with -p.")
    return Command(subcommand, tuple(options), tuple(operands), tuple(trailing))


def outward_refusal(subcommand: str) -> str:
    return (
        f"`cargo {subcommand}` is refused: it {flags.OUTWARD[subcommand]}. Ask the user to run it themselves."
    )


def _subcommand(word: str) -> str:
    name = flags.ABBREVIATIONS.get(word, word)
    if name in flags.SUBCOMMANDS:
        return name
    if name in flags.OUTWARD:
        raise RefusedError(outward_refusal(name))
    if name.startswith("+"):
        raise RefusedError(
            f"`{name}` is refused: naming a toolchain can install one or run another program. "
            "Leave it out; a rust-toolchain.toml in the project chooses the toolchain."
        )
    if name.startswith("-") or len(name.split()) != 1 or name == "cargo":
        raise RefusedError(
            f"{name!r} is refused: the subcommand comes first, as one word, and its flags follow. "
            f"The subcommands are {', '.join(flags.SUBCOMMANDS)}."
        )
    instead = flags.INSTEAD.get(name, "The project's own aliases run through command-scout.")
    raise RefusedError(
        f"`cargo {name}` is refused: other names can start any program, so the only subcommands are "
        f"{', '.join(flags.SUBCOMMANDS)}. {instead}"
    )


def _read(
    words: Sequence[str], allowed: Flags, where: str, place: _Place, operand_ends_options: bool = False
) -> tuple[list[Option], list[str], list[str]]:
    """The options, the operands, and what follows `--`."""
    options, operands = [], []
    pending = list(reversed(words))
    while pending:
        word = pending.pop()
        if word == "--":
            break
        if word == "-" or not word.startswith("-"):
            if operand_ends_options:
                pending.append(word)
                break
            operands.append(word)
            continue
        if word.startswith("--"):
            flag, equals, attached = word.partition("=")
            value = attached if equals else None
        else:
            flag, value = word[:2], word[2:].removeprefix("=") if word[2:] else None
        if flag == "-m" and "--manifest-path" in allowed:
            flag = "--manifest-path"  # the spelling that every Cargo knows
        takes = allowed.get(flag) or _refuse_flag(flag, allowed, where)
        if takes == "nothing":
            if value is not None and (flag.startswith("--") or word[2] in "-="):
                raise RefusedError(f"`{word}` is refused: {flag} takes no value. Give {flag} alone.")
            if value:
                pending.append(f"-{value}")  # the rest of a cluster such as -qr
            options.append(Option(flag))
            continue
        if value is None and pending and not re.match(r"-\D", pending[-1]):
            value = pending.pop()
        options.append(Option(flag, _checked(flag, takes, value, place)))
    return options, operands, pending[::-1]


def _checked(flag: str, takes: Takes, value: str | None, place: _Place) -> str | None:
    if value is None and takes == "optional text":
        return None
    if value is None or not (value or flag.startswith("--")):
        raise RefusedError(f"{flag} needs a value.")
    if takes == "path":
        return _confined(value, place, flag)
    if takes in _PATTERNS:
        pattern, expected = _PATTERNS[takes]
        # cargo-clippy splits its arguments at this word before it hands them to the compiler.
        if not re.fullmatch(pattern, value, re.IGNORECASE) or "__CLIPPY_HACKERY__" in value:
            raise RefusedError(f"`{flag} {value}` is refused. Give {expected}.")
    return value


def _refuse_flag(flag: str, allowed: Flags, where: str) -> Takes:
    if flag in flags.REFUSED_FLAGS and not where.endswith("--"):
        raise RefusedError(f"`{where} {flag}` is refused: {flags.REFUSED_FLAGS[flag]}.")
    hint = (
        "Flags for the program, the test harness or the lints go after `--`. " if "--jobs" in allowed else ""
    )
    names = " ".join(name for name in allowed if name.startswith("--"))
    raise RefusedError(
        f"`{where} {flag}` is refused: it is not among the checked flags. {hint}Allowed: {names}"
    )


def _refuse_operands(where: str, operands: Sequence[str], instead: str) -> None:
    if operands:
        raise RefusedError(f"`{where} {operands[0]}` is refused: it takes no such argument. {instead}")


def _check_test_arguments(arguments: Sequence[str]) -> None:
    """A harness is the project's own code and may take anything, but rustdoc handles these words too."""
    for word in " ".join(arguments).split():  # as rustdoc splits them
        if word.partition("=")[0] == "--logfile":
            raise RefusedError("`--logfile` is refused: it writes anywhere. The result holds the output.")
        if word.startswith("@"):
            raise RefusedError(
                f"`{word}` is refused: it is read as a file of flags. Give the flags themselves."
            )


def confined_manifest(path: str, cwd: str) -> str:
    return _confined(path, _Place(cwd, cwd), "manifest_path")


def _confined(path: str, place: _Place, role: str) -> str:
    """`path` made absolute, if it is in the working folder or in the workspace around it."""
    if "\0" in path:
        raise RefusedError(f"the path for {role} holds a null character.")
    cwd, real = place.cwd, os.path.realpath(os.path.join(place.start, path))
    if not contains(cwd, real) and not contains(root := _workspace_root(cwd), real):
        raise RefusedError(
            f"`{path}` is refused for {role}: it is outside the workspace. Stay within {root}."
        )
    return real


def contains(folder: str, path: str) -> bool:
    """Whether `path` is `folder` or below it, once links are followed."""
    return is_within(os.path.realpath(path), os.path.realpath(folder))


def _workspace_root(cwd: str) -> str:
    from resolver.cargo.workspace_layout import Manifests, package_folder

    package = package_folder(os.path.realpath(cwd))
    return Manifests(Inputs()).root_of(package) if package else cwd
