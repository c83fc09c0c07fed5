"""Keeps a caller's argument text where a runner pastes it into a shell script.

The script is first made with PROBE in the argument's place. If one kind of quoting suits every place where
that lands, the argument is quoted so. If that cannot be shown, it must be harmless anywhere, or is refused.
"""

import re
import shlex
import sys
from collections.abc import Callable

from plugin.runner.guard import RefusedError
from plugin.runner.shell import commands, program_name, simple_commands

PROBE = "\ue003"
UNQUOTABLE = "\ue004"  # in a script: the argument also goes somewhere that quotes would change
POSIX_SHELL = r"\b(ba|da|z)?sh\b"

_SPECIAL = r"[^\w@%+=:,./ -]"
_CANARY = "a' \"b\\ ;$(c) `d` #e"
_QUOTINGS: tuple[Callable[[str], str], ...] = (
    shlex.quote,
    lambda text: re.sub(r'[$`"\\]', r"\\\g<0>", text),  # already inside "…"
    lambda text: text.replace("'", "'\\''"),  # already inside '…'
)
# Backquotes, arithmetic and `${…}` have rules of their own.
_OTHER_RULES = rf"`|\(\(|\[\[|\$\[|\$'|\$\{{[^}}]*{PROBE}|\\{PROBE}"
# These paste it again.
_RUNNERS = {"make", "gmake", "just", "ssh", "su", "watch", "sed", "awk"}


def is_inert(text: str) -> bool:
    """Whether it means nothing to a shell, inside quotes or not."""
    return not re.search(_SPECIAL, text)


def defused(text: str) -> str:
    """An inert stand-in, for following where an argument goes."""
    return re.sub(_SPECIAL, "_", text)


def inert(text: str, why: str) -> str:
    return _without(_SPECIAL, text, why, "Use only letters, digits, spaces and _ @ % + = : , . / -")


def inert_in_double_quotes(text: str, why: str) -> str:
    return _without(r'[$`"\\\x00-\x1f]|^~', text, why, 'Leave out $ ` " \\, line ends and a leading ~')


def _without(pattern: str, text: str, why: str, advice: str) -> str:
    if special := re.search(pattern, text):
        raise RefusedError(
            f"the argument {text!r} is refused: {why}, where {special[0]!r} would not stay text. {advice}"
        )
    return text


def quoted(text: str, probed_script: str, why: str) -> str:
    """What to give the runner, so that the script's commands receive `text`."""
    quote = _quoting(probed_script) if text.isprintable() and sys.platform != "win32" else None
    if not quote:
        return inert(text, why)
    if quote is shlex.quote and text.startswith("-"):  # a list of flags is meant to be split
        return shlex.join(text.split())
    return quote(text)


def _quoting(script: str) -> Callable[[str], str] | None:
    if PROBE not in script or UNQUOTABLE in script or re.search(_OTHER_RULES, script):
        return None
    landings = [(words[0], word) for words in simple_commands(script) for word in words if PROBE in word]
    if sum(word.count(PROBE) for _, word in landings) != script.count(PROBE):
        return None  # in a comment, a here-document or a redirection
    for program, word in landings:
        # Inside a longer word it may be part of a program in another language.
        if program not in ("echo", "printf") and not is_inert(word.replace(PROBE, "").replace(" ", "?")):
            return None
    found = list(commands(script))
    if any(program_name(words[0]) in _RUNNERS and PROBE in "".join(words) for words in found):
        return None
    expected = [[word.replace(PROBE, _CANARY) for word in words] for words in found]
    fitting = (q for q in _QUOTINGS if list(commands(script.replace(PROBE, q(_CANARY)))) == expected)
    return next(fitting, None)
