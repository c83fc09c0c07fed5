"""Reads a Makefile and its includes into rules, as GNU Make would, but running nothing."""

import fnmatch
import os
import re
from collections.abc import Iterator

from plugin.scout.make_values import (
    DOUBTFUL,
    UNKNOWN,
    Values,
    is_unsure,
    literal,
    outside_references,
    split_arguments,
)
from plugin.scout.recipe import Folder, relative

_MODIFIERS = r"(?:(?:export|override|private)\s+)*"
_ASSIGNMENT = re.compile(
    _MODIFIERS + r"((?:[^\s:#=$]|\$\([^=]*?\)|\$\{[^=]*?\})+?)\s*(:{0,3}=|[+?!]=)\s*(.*)", re.S
)
_DEFINE = re.compile(_MODIFIERS + r"define\s+([^\s:+?!=]+)\s*([:+?!]*=)?\s*")
_CONDITIONAL = re.compile(r"(else\b\s*)?(?:(ifn?eq|ifn?def)(?![\w-])\s*(.*))?|(endif)")
_DIRECTIVE = re.compile(r"(-?include|sinclude|export|unexport|vpath|undefine|-?load)(?:\s+(?!:)(.*))?")

_Branch = tuple[bool | None, bool | None]


class MakeRule:
    __slots__ = ("body", "description", "is_literal", "order_only", "prerequisites", "settings", "source")

    def __init__(self) -> None:
        self.source = ""  # empty for a target that only has variables set
        self.description = ""
        self.is_literal = False  # spelled out, as opposed to computed
        self.prerequisites: list[str] = []
        self.order_only: list[str] = []
        self.body: list[str] = []
        self.settings: dict[str, str] = {}  # its own variables


class Makefile:
    def __init__(self, folder: Folder, name: str, overrides: dict[str, str]) -> None:
        self.rules: dict[str, MakeRule] = {}
        self.values = Values(folder.root, self._wildcard, lambda text: self._read(text, self._files[-1]))
        self.values.overrides = overrides
        self._folder = folder
        self._files = [name]
        self._doubt = ""
        self._simple: set[str] = set()  # the variables that are expanded when they are set
        self._read_file(name)
        self.values.is_reading = False

    def _read_file(self, name: str) -> bool:
        if (text := self._folder.read(name)) is not None:
            self._assign("MAKEFILE_LIST", "+=", literal(name))
            self._files.append(name)
            self._read(text, name)
            self._files.pop()
        return text is not None

    def _read(self, text: str, source: str) -> None:
        # For each open conditional: whether this branch is the one, and whether any has been. None is maybe.
        branches: list[_Branch] = []
        current: list[MakeRule] = []
        comments: list[str] = []
        lines, inherited_doubt = _logical_lines(text), self._doubt
        for line in lines:
            is_active = all(holds is not False for holds, _ in branches)
            self._doubt = DOUBTFUL if any(holds is None for holds, _ in branches) else inherited_doubt
            prefix = self.values.definitions.get(".RECIPEPREFIX", "")[:1] or "\t"
            if current and line.lstrip().startswith("##") and line[0] in " \t":
                for rule in current if is_active else ():
                    if not rule.body:
                        rule.description = f"{rule.description} {line.strip().lstrip('# ')}".strip()
                continue
            if current and line.startswith(prefix):
                for rule in current if is_active else ():
                    rule.body.append(line[1:])
                continue
            code, comment = _without_comment(re.sub(r"\s*\\\n\s*", " ", line))
            if not code:
                comments = [*comments, comment] if comment else []
                continue
            above, comments = comments, []
            if define := _DEFINE.fullmatch(code):
                body = "\n".join(_until_endef(lines))
                if is_active:
                    self._assign(define[1], define[2] or "=", body)
            elif conditional := _CONDITIONAL.fullmatch(code):
                self._branch(conditional, branches, is_active)
            elif is_active:
                current = self._statement(code, source)
                if any(rule is self.rules.get(".PHONY") for rule in current):
                    comments = above  # they are about the rule that follows
                for rule in current:
                    is_documented = comment.startswith("##") or not rule.description
                    rule.description = (is_documented and _description(comment, above)) or rule.description

    def _branch(self, found: re.Match[str], branches: list[_Branch], is_active: bool) -> None:
        is_else, test, operands, is_end = found.groups()
        settled = branches.pop()[1] if (is_else or is_end) and branches else not is_active
        if not is_end:
            holds = False if settled else self._holds(test, operands) if test else True
            is_sure = holds is False or settled is False
            branches.append((holds if is_sure else None, settled if holds is False else holds))

    def _holds(self, test: str, operands: str) -> bool | None:
        """None when only running something would tell. Then every branch is read."""
        if test.endswith("def"):
            name = self.values.text(operands).strip()
            if is_unsure(self.values.definitions.get(name, "")) and name not in self.values.overrides:
                return None
            self.values.used[name] = None
            return bool(self.values.overrides.get(name) or self.values.definitions.get(name)) == (
                test == "ifdef"
            )
        if operands.startswith("("):
            sides = split_arguments(operands[1:-1], 2)
        else:
            sides = [quoted[1:-1] for quoted in re.findall(r"\".*?\"|'.*?'", operands)]
        values = [self.values.expand(side.strip()) for side in sides]
        if len(values) != 2 or is_unsure("".join(values)):
            return None
        return (values[0] == values[1]) == (test == "ifeq")

    def _statement(self, code: str, source: str) -> list[MakeRule]:
        """The rules that the following recipe lines belong to."""
        if "=" in code and (assignment := _ASSIGNMENT.fullmatch(code)):
            self._assign(*assignment.groups())
        elif directive := _DIRECTIVE.fullmatch(code):
            if directive[1].endswith("include"):
                self._include(directive[2] or "", source, is_optional=directive[1] != "include")
        elif (colon := _unescaped(code, ":")) < len(code):
            return self._rule(code[:colon].rstrip("&"), code[colon + 1 :].removeprefix(":").strip(), source)
        elif ":" in (expanded := self.values.text(code)):
            targets, _, rest = literal(expanded).partition(":")
            return self._rule(targets, rest.removeprefix(":").strip(), source)
        return []

    def _assign(self, name: str, operator: str, text: str) -> None:
        name, definitions = self.values.text(name), self.values.definitions
        text += self._doubt
        if operator == "!=":
            definitions[name] = self.values.expand(f"$(shell {text})")
        elif operator == "?=":
            # The value may come from the environment, where it is probably similar.
            if definitions.setdefault(name, text) == UNKNOWN:
                definitions[name] = text + DOUBTFUL
        elif operator == "+=":
            text = literal(self.values.expand(text)) if name in self._simple else text
            definitions[name] = f"{definitions.get(name, '')} {text}".lstrip()
        elif operator == "=":
            definitions[name] = text
            self._simple.discard(name)
        else:
            definitions[name] = literal(self.values.expand(text))
            self._simple.add(name)

    def _rule(self, targets: str, rest: str, source: str) -> list[MakeRule]:
        names = [name for name in _words(self.values.text(targets)) if UNKNOWN not in name]
        rules = [self.rules.setdefault(name, MakeRule()) for name in names]
        semicolon = next(outside_references(rest, ";"), len(rest))
        if "=" in rest[:semicolon] and (setting := _ASSIGNMENT.fullmatch(rest)):
            for rule in rules:
                rule.settings[setting[1]] = setting[3]
            return []
        needed = self.values.text(rest[:semicolon])
        if names == [".PHONY"] and UNKNOWN in needed:
            self._folder.diagnostics.append(
                f"{source}: `.PHONY: {rest.strip()}` needs a command to be run, so targets may be missing"
            )
        elif ".DEFAULT" in names:
            self._folder.diagnostics.append(f"{source}: `.DEFAULT` takes other goals, which cannot be listed")
        # Any other colon is part of a name, as in `C:/src` or `build\:css`.
        static = re.match(r"\s*([^\s%]*%\S*?)\s*(?<!\\):", needed)
        pattern, needed = (static[1], needed[static.end() :]) if static else ("", needed)
        before, _, after = pattern.partition("%")
        spelled = set(_words(targets))
        for name, rule in zip(names, rules, strict=True):
            own = needed.replace("%", name.removeprefix(before).removesuffix(after)) if pattern else needed
            normal, _, order_only = own.partition("|")
            rule.prerequisites += [word.replace(UNKNOWN, "*") for word in _words(normal) if word != UNKNOWN]
            rule.order_only += _words(order_only)
            rule.source = rule.source or source
            rule.is_literal |= name in spelled and not self.values.locals
            rule.body += [rest[semicolon + 1 :]] if semicolon < len(rest) else []
        return rules or [MakeRule()]

    def _include(self, operands: str, source: str, is_optional: bool) -> None:
        # The root's own path may hold spaces.
        for word in self.values.text(operands).replace(self._folder.root, ".").split():
            if UNKNOWN in word:
                self._folder.diagnostics.append(f"{source}: `include {operands}` needs a command to be run")
                continue
            for name in map(relative, self._wildcard(word) or [word]):
                if name not in self._files and not self._read_file(name) and not is_optional:
                    self._folder.diagnostics.append(f"{source}: the included {name} does not exist")

    def _wildcard(self, patterns: str) -> list[str]:
        return [path for pattern in patterns.split() for path in self._matches(pattern)]

    def _matches(self, pattern: str) -> list[str]:
        parent, name = os.path.split(pattern)
        found = []
        for folder in self._matches(parent) if re.search(r"[*?[]", parent) else [parent]:
            present = self._folder.inputs.names(self._folder.path(folder))
            visible = [each for each in present if name.startswith(".") or not each.startswith(".")]
            names = fnmatch.filter(visible, name) if name else ([""] if present else [])
            found += [f"{folder}/{each}" if folder else each for each in names]
        return found


def _logical_lines(text: str) -> Iterator[str]:
    pending = []
    for line in text.split("\n"):
        pending.append(line)
        if (len(line) - len(line.rstrip("\\"))) % 2 == 0:
            yield "\n".join(pending)
            pending = []
    if pending:
        yield "\n".join(pending)


def _until_endef(lines: Iterator[str]) -> Iterator[str]:
    depth = 1
    for line in lines:
        depth += bool(_DEFINE.fullmatch(line.strip())) - bool(re.match(r" *endef\b", line))
        if not depth:
            return
        yield line


def _without_comment(line: str) -> tuple[str, str]:
    start = _unescaped(line, "#")
    return line[:start].strip(), line[start:]


def _unescaped(text: str, character: str) -> int:
    """The position of the first unescaped occurrence, or the length of the text."""
    places = outside_references(text, character) if character in text else ()
    return next((at for at in places if text[at - 1 : at] != "\\"), len(text))


def _words(text: str) -> list[str]:
    words = re.findall(r"(?:\\ |\S)+", text)
    return [re.sub(r"\\([ #:])|^\./+", r"\1", word) for word in words]


def _description(comment: str, above: list[str]) -> str:
    """A comment on the rule's line, or else those just above it. `##` marks the ones meant as help."""
    for marker in ("##", "#"):
        for lines in ([comment], above):
            texts = [line.strip("# ") for line in lines if line.startswith(marker) and line[:3] != "##@"]
            if description := " ".join(text for text in texts if re.search(r"\w", text)):
                return description
    return ""
