"""Which commands a shell command line would run, as far as its text says. A guard rail, not isolation."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from plugin.runner.flags import OUTWARD
from plugin.runner.guard import outward_refusal

_DEEPEST = 40
_TOKEN = re.compile(
    r"""(?P<blank>[ \t\r]+)
      | (?P<continuation>\\\r?\n)
      | <<-?[ \t]*(?P<quote>['"\\]?)(?P<heredoc>[\w.-]+)['"]?
      | (?P<here_string><<<)
      | (?P<substitution>[$<>]\(|`)
      | (?P<redirect>\d*&?[<>]+[&|]?)
      | (?P<end>[;&|()\n])
      | \$?'(?P<single>[^']*)'?
      | (?P<double>")
      | \\(?P<escaped>.)
      | (?P<text>[^\s;&|()<>'"`$\\]+|.)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED_TOKEN = re.compile(
    r"""(?P<substitution>\$\(|`) | (?P<double>") | \\(?P<escaped>[$`"\\]) | (?P<text>[^$`"\\]+|.)""",
    re.VERBOSE | re.DOTALL,
)
_KEYWORDS = frozenset(("if", "then", "elif", "else", "while", "until", "do", "!", "{"))
SHELLS = frozenset(("sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "powershell", "cmd"))
# Programs that run their arguments, with those of their own flags that take a value.
_WRAPPERS = {
    **dict.fromkeys(("command", "builtin", "nohup", "setsid", "time", "stdbuf", "cross-env", "bunx"), ""),
    "sudo": "-u -g -h -p -C -D",
    "doas": "-u",
    "env": "-u -C --unset --chdir",
    "exec": "-a",
    "nice": "-n",
    "ionice": "-c -n",
    "timeout": "-s -k --signal --kill-after",
    "xargs": "-I -n -P -L -d -a -s -E",
    "watch": "-n",
    "npx": "-p --package",
}


def shell_refusal(line: str) -> str | None:
    """Why `line` must not run: it would publish, install, yank or the like with Cargo. Otherwise None."""
    # In PowerShell a backslash parts folders, and escapes nothing.
    spellings = dict.fromkeys((line, re.sub(r"(?<=[\w:.~])\\(?=[\w.])", "/", line)))
    for words in chain.from_iterable(map(_with_variables, spellings)):
        call = cargo_call(words)
        if not call or {"-h", "--help", "--list"} & {*call}:
            continue
        if call[0] in OUTWARD:
            return outward_refusal(call[0])
        if "$" in call[0] or call[0] == "{}":
            return f"`cargo {call[0]}` is refused: only running it would tell the subcommand. Write that out."
    return None


def _with_variables(line: str) -> Iterator[list[str]]:
    """The commands; one that uses a variable of this line comes once for each value that it is given."""
    values: dict[str, list[str]] = {}
    for words in simple_commands(line):
        start = words[1:] if words[:1] in (["do"], ["then"], ["else"], ["{"]) else words
        if start[:1] == ["for"] and start[2:3] == ["in"]:
            values.setdefault(start[1], []).extend(start[3:])
        for name, equals, value in (word.partition("=") for word in words):
            if equals and name.isidentifier():
                values.setdefault(name, []).append(value)
    for words in commands(line):
        yield from _substituted(words, values)


def _substituted(words: list[str], values: dict[str, list[str]]) -> Iterator[list[str]]:
    """Fills in the program, or Cargo's subcommand."""
    call = cargo_call(words)
    place = words.index(call[0], 1) if call else 0
    variable = re.fullmatch(r"\$\{?(\w+)\}?", words[place])
    if not variable or variable[1] not in values:
        yield words
        return
    others = {name: given for name, given in values.items() if name != variable[1]}
    for value in values[variable[1]]:
        if filled := [*words[:place], *value.split(), *words[place + 1 :]]:
            yield from [filled] if place else _substituted(filled, others)


def commands(line: str, depth: int = 0) -> Iterator[list[str]]:
    """Each simple command's words, also those in substitutions and behind `sudo`, `sh -c` and the like."""
    for words in simple_commands(line, depth):
        yield from _unwrapped(words, depth)


def simple_commands(line: str, depth: int = 0) -> list[list[str]]:
    """The words that this shell itself sees, without their quotes."""
    scanner = _Scanner(line)
    scanner.scan("", depth)
    return scanner.found


def program_name(word: str) -> str:
    return re.sub(r"(?i)\.(exe|cmd)$", "", re.split(r"[/\\]", word)[-1])


def cargo_call(words: Sequence[str]) -> list[str]:
    """The subcommand and what follows it, if `words` start Cargo."""
    if not re.fullmatch(r"(?i:cargo)|\$\{?CARGO(:?-\w+)?\}?", program_name(words[0])):
        return []
    return _after_flags([word for word in words[1:] if word[:1] != "+"], "--color --config -C -Z --explain")


def _after_flags(words: Sequence[str], with_value: str) -> list[str]:
    position = 0
    while position < len(words) and words[position].startswith("-"):
        position += 2 if words[position] in with_value.split() else 1
    return list(words[position:])


def _unwrapped(words: list[str], depth: int) -> Iterator[list[str]]:
    start = 0
    while start < len(words) and (words[start] in _KEYWORDS or re.match(r"\w+=", words[start])):
        start += 1
    if not (words := words[start:]):
        return
    yield words
    if depth >= _DEEPEST:
        return
    program = program_name(words[0])
    if program in _WRAPPERS and not (program == "command" and words[1:2] in (["-v"], ["-V"])):
        inner = _after_flags(words[1:], _WRAPPERS[program])
        yield from _unwrapped(inner[program == "timeout" :], depth + 1)
    elif program == "rustup" and "run" in words[1:3]:
        yield from _unwrapped(_after_flags(words[words.index("run") + 1 :], "")[1:], depth + 1)
    elif program == "find" and (action := next((w for w in words if w.startswith("-exec")), None)):
        yield from _unwrapped(words[words.index(action) + 1 :], depth + 1)
    elif program == "eval":
        yield from commands(" ".join(words[1:]), depth + 1)
    elif program in SHELLS:
        for position, word in enumerate(words):
            if re.fullmatch(r"-[a-z]*c[a-z]*|-Command|/[cC]", word):
                yield from commands(" ".join(words[position + 1 :]), depth + 1)
                break


class _Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.found: list[list[str]] = []
        self._heredocs: list[tuple[str, bool]] = []  # the closing line, and whether a shell reads it

    def scan(self, closer: str, depth: int) -> None:
        """Reads commands up to `closer`, or to the end."""
        words: list[str] = []
        pieces: list[str] = []  # of the word being read
        in_quotes = is_file = False
        open_groups = 0
        while True:
            token = (_QUOTED_TOKEN if in_quotes else _TOKEN).match(self.text, self.position)
            kind, text = (token.lastgroup, token[token.lastgroup or 0]) if token else ("end", "")
            self.position = token.end() if token else self.position
            closes = not token or (token[0] == closer and not open_groups)
            if kind in ("text", "single", "escaped"):
                if kind == "text" and text[0] == "#" and not pieces:
                    self._skip_to(r"(?=\n)")
                else:
                    pieces.append(text)
            elif kind == "double":
                in_quotes = not in_quotes
                pieces.append("")
            elif kind == "substitution" and not closes:
                pieces.append("$")
                if depth < _DEEPEST:
                    self.scan("`" if text == "`" else ")", depth + 1)
            elif kind != "continuation":
                if pieces and not is_file:
                    words.append("".join(pieces))
                is_file = kind == "redirect" or (is_file and not pieces)
                pieces = []
                feeds_shell = bool(words) and program_name(words[0]) in SHELLS
                if kind == "heredoc":
                    self._heredocs.append((text, feeds_shell))
                elif kind == "here_string" and feeds_shell:
                    words.append("-c")
                elif kind == "end" or closes:
                    self.found.append(words)
                    if closes:
                        return
                    words = []
                    open_groups = max(0, open_groups + (text == "(") - (text == ")"))
                    if text == "\n":
                        self._skip_heredocs()

    def _skip_heredocs(self) -> None:
        for closing_line, is_script in self._heredocs:
            if not is_script:
                self._skip_to(rf"(?m)^\t*{re.escape(closing_line)}\r?$")
        self._heredocs.clear()

    def _skip_to(self, pattern: str) -> None:
        found = re.compile(pattern).search(self.text, self.position)
        self.position = found.end() if found else len(self.text)
