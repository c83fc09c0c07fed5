"""Make's variables and functions, evaluated as far as they go without running anything."""

import os
import posixpath
import re
import sys
from collections.abc import Callable, Iterator

from grammar.errors import InputError

UNKNOWN = "\ue001"  # stands for what only running something would tell
DOUBTFUL = "\ue002"  # ends a value that was set under an unknown condition
_MOST_WORK = 50_000_000  # characters produced, with a charge for each step
_DEEPEST = 100


def _stem(pattern: str, word: str) -> str | None:
    prefix, percent, suffix = pattern.partition("%")
    if not percent:
        return "" if word == pattern else None
    fits = word.startswith(prefix) and word[len(prefix) :].endswith(suffix)
    return word[len(prefix) : len(word) - len(suffix)] if fits else None


def _patsubst(pattern: str, replacement: str, text: str) -> str:
    stems = ((word, _stem(pattern.strip(), word)) for word in text.split())
    return " ".join(word if stem is None else replacement.replace("%", stem, 1) for word, stem in stems)


def _filter(patterns: str, text: str, keep: bool = True) -> str:
    each = patterns.split()
    return " ".join(w for w in text.split() if any(_stem(p, w) is not None for p in each) == keep)


def _each_word(change: Callable[[str], str]) -> Callable[[str], str]:
    return lambda text: " ".join(map(change, text.split()))


# By name: the number of arguments, and the function.
_PURE: dict[str, tuple[int, Callable[..., str]]] = {
    "subst": (3, lambda old, new, text: text.replace(old, new) if old else text + new),
    "patsubst": (3, _patsubst),
    "filter": (2, _filter),
    "filter-out": (2, lambda patterns, text: _filter(patterns, text, keep=False)),
    "findstring": (2, lambda part, text: part if part in text else ""),
    "addprefix": (2, lambda prefix, text: " ".join(prefix + word for word in text.split())),
    "addsuffix": (2, lambda suffix, text: " ".join(word + suffix for word in text.split())),
    "word": (2, lambda n, text: "".join(text.split()[int(n) - 1 : int(n)]) if n.strip().isdecimal() else ""),
    "words": (1, lambda text: str(len(text.split()))),
    "firstword": (1, lambda text: "".join(text.split()[:1])),
    "lastword": (1, lambda text: "".join(text.split()[-1:])),
    "sort": (1, lambda text: " ".join(sorted(set(text.split())))),
    "strip": (1, _each_word(str)),
    "notdir": (1, _each_word(posixpath.basename)),
    "dir": (1, _each_word(lambda word: word[: word.rfind("/") + 1] or "./")),
    "basename": (1, _each_word(lambda word: posixpath.splitext(word)[0])),
    "suffix": (1, _each_word(lambda word: posixpath.splitext(word)[1])),
}


def outside_references(text: str, characters: str) -> Iterator[int]:
    """The positions of `characters` that are not inside `$(…)`, `${…}` or parentheses."""
    depth = 0
    for found in re.finditer(rf"[(){{}}{re.escape(characters)}]", text):
        if found[0] in "({":
            depth += 1
        elif found[0] in ")}":
            depth = max(0, depth - 1)
        elif not depth:
            yield found.start()


def split_arguments(text: str, most: int | None = None) -> list[str]:
    commas = list(outside_references(text, ","))[: most and most - 1]
    return [text[start + 1 : end] for start, end in zip([-1, *commas], [*commas, None], strict=True)]


def is_unsure(value: str) -> bool:
    return UNKNOWN in value or DOUBTFUL in value


def literal(text: str) -> str:
    """A definition that expands to `text`."""
    return text.replace("$", "$$")


class Values:
    def __init__(
        self, root: str, wildcard: Callable[[str], list[str]], evaluate: Callable[[str], None]
    ) -> None:
        self.definitions = {
            **dict.fromkeys(os.environ, UNKNOWN),  # their values may be secrets, and what we find is shown
            "MAKE": "make",
            "AR": "ar",
            "CC": "cc",
            "CXX": "g++",
            "RM": "rm -f",
            "HOME": "~",
            "CURDIR": literal(root),
            "MAKECMDGOALS": UNKNOWN,
            "SHELL": "/bin/sh",
            **({"OS": "Windows_NT"} if sys.platform == "win32" else {}),
        }
        self.overrides: dict[str, str] = {}  # from the command line
        self.used: dict[str, None] = {}  # the variables that were asked for
        self.is_reading = True  # as opposed to expanding a recipe
        self.computed_with: set[str] = set()  # the variables that were used other than by pasting
        self.shell_calls: list[str] = []
        self.locals: dict[str, str] = {}
        self._root = root
        self._wildcard = wildcard
        self._evaluate = evaluate
        self._open: list[str] = []
        self._depth = self._work = 0

    def expand(self, text: str) -> str:
        if "$" not in text:
            return text
        self._depth += 1
        pieces, position = [], 0
        while 0 <= (dollar := text.find("$", position)) < len(text) - 1:
            pieces.append(text[position:dollar])
            if (opening := text[dollar + 1]) in "({":
                position = _closing(text, dollar + 1) + 1
                pieces.append(self._reference(text[dollar + 2 : position - 1]))
            else:
                position = dollar + 2
                pieces.append("$" if opening == "$" else self.value(opening))
            self._charge(len(pieces[-1]) + position - dollar)
        self._depth -= 1
        return "".join(pieces) + text[position:]

    def text(self, text: str) -> str:
        """Expanded for use, where a doubtful value is the best guess."""
        return self.expand(text).replace(DOUBTFUL, "")

    def value(self, name: str) -> str:
        if DOUBTFUL in name:
            return self.value(name.replace(DOUBTFUL, "")) + DOUBTFUL
        if name in self.locals:
            return self.locals[name]
        self.used[name] = None
        if self.is_reading or self._depth > 1:
            self.computed_with.add(name)
        if name in self.overrides:
            return self.overrides[name]
        if UNKNOWN in name or name in self._open:
            return UNKNOWN
        self._open.append(name)
        value = self.expand(self.definitions.get(name, ""))
        self._open.pop()
        return value

    def with_locals(self, names: dict[str, str], text: str) -> str:
        outer, self.locals = self.locals, self.locals | names
        value = self.expand(text)
        self.locals = outer
        return value

    def _charge(self, size: int) -> None:
        self._work += size + 50
        if self._work > _MOST_WORK or self._depth > _DEEPEST:
            raise InputError("its variables grow or nest without end")

    def _reference(self, inner: str) -> str:
        if call := re.match(r"([a-z-]+)[ \t]+", inner):
            return self._function(call[1], inner[call.end() :])
        name, colon, change = self.expand(inner).partition(":")
        old, equals, new = change.partition("=")
        if not (colon and equals):
            return self.value(name)
        self.computed_with.add(name)
        return _patsubst(*((old, new) if "%" in old else ("%" + old, "%" + new)), self.value(name))

    def _function(self, name: str, text: str) -> str:
        self.computed_with.update(re.findall(r"[\w.-]+", text))  # also in branches that are not taken
        if name in _PURE:
            count, function = _PURE[name]
            values = [self.expand(argument) for argument in split_arguments(text, count)]
            self._charge(len(values[-1]) * max(map(len, values[:-1]), default=1) // 20)
            decides = name in ("filter", "filter-out", "findstring", "word", "words")
            return (
                UNKNOWN
                if len(values) < count or (decides and is_unsure("".join(values)))
                else function(*values)
            )
        match name, split_arguments(text, 3 if name in ("if", "foreach") else None):
            case "if", [condition, then, *otherwise]:
                if is_unsure(test := self.expand(condition).strip()):
                    return f"{self.expand(then)} {self.expand(''.join(otherwise))}{DOUBTFUL}"
                return self.expand(then if test else "".join(otherwise))
            case "or", arguments:
                return next(filter(None, (self.expand(each).strip() for each in arguments)), "")
            case "and", arguments:
                values = [self.expand(each).strip() for each in arguments]
                return values[-1] if all(values) else ""
            case "foreach", [variable, words, body]:
                each = self.expand(words).split()
                return " ".join(self.with_locals({variable.strip(): word}, body) for word in each)
            case "call", arguments:
                values = [self.expand(argument) for argument in arguments]
                numbered = {str(n): "" for n in range(10)} | {str(n): v for n, v in enumerate(values)}
                return self.with_locals(numbered, self.definitions.get(values[0].strip(), ""))
            case "value", [variable]:
                return self.definitions.get(self.expand(variable), "")
            case "origin", [variable]:
                if variable in self.overrides:
                    return "command line"
                return "file" if variable in self.definitions else "undefined"
            case "wildcard", _:
                patterns = self.text(text)
                return UNKNOWN if UNKNOWN in patterns else " ".join(self._wildcard(patterns))
            case "abspath" | "realpath", _:
                paths = self.expand(text).split()
                return " ".join(posixpath.normpath(posixpath.join(self._root, path)) for path in paths)
            case "eval", _:
                self._evaluate(self.text(text))
                return ""
            case "info" | "warning" | "error", _:
                return ""
            case "shell", _:
                self.shell_calls.append(self.text(text))
                return _known_output(self.shell_calls[-1], self._root)
        return UNKNOWN


def _known_output(command: str, root: str) -> str:
    """Most conditionals that need a command only ask which system this is."""
    known = {"pwd": root}
    if sys.platform != "win32":
        system = os.uname()
        known |= {"uname": system.sysname, "uname -s": system.sysname, "uname -m": system.machine}
    return known.get(" ".join(command.partition("2>")[0].split()), UNKNOWN)


def _closing(text: str, start: int) -> int:
    """Make counts only the kind of bracket that opened."""
    depth = 0
    for found in re.compile("[()]" if text[start] == "(" else "[{}]").finditer(text, start):
        depth += 1 if found[0] == text[start] else -1
        if not depth:
            return found.start()
    return len(text)
