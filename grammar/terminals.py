"""The terminals of `tokens.lark`, as Lark compiles them.

Importing Lark takes longer than most expansions, so its result is kept in `tokens.compiled`, which is
made again whenever the grammar has changed.
"""

import os
from binascii import crc32
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lark import Lark
    from lark.lexer import TerminalDef

GRAMMAR_PATH = os.path.join(os.path.dirname(__file__), "tokens.lark")
COMPILED_PATH = os.path.join(os.path.dirname(__file__), "tokens.compiled")


def exists_in(terminal: str, edition: int) -> bool:
    return edition >= 2021 or not terminal.endswith("_2021")


def lark_parser(edition: int = 2024) -> "Lark":
    """Lark's own parser for token trees, which the scanner is held equal to."""
    from lark import Lark

    def disable_if_newer(terminal: "TerminalDef") -> None:
        if not exists_in(terminal.name, edition):
            terminal.pattern.value = r"[^\s\S]"

    return Lark(_read(GRAMMAR_PATH), parser="lalr", edit_terminals=disable_if_newer)


def compile_terminals() -> str:
    """The grammar's checksum, then a name and a pattern per line, in the order that Lark tries them."""
    terminals = sorted(lark_parser().terminals, key=lambda terminal: (-terminal.priority, terminal.name))
    lines = [_checksum()]
    for terminal in terminals:
        pattern = "".join(c if " " <= c <= "~" else f"\\u{ord(c):04x}" for c in terminal.pattern.to_regexp())
        lines.append(f"{terminal.name} {pattern}")
    return "\n".join(lines) + "\n"


def load_terminals() -> dict[str, str]:
    compiled = _read(COMPILED_PATH)
    if not compiled.startswith(_checksum()):
        compiled = compile_terminals()
        if os.access(COMPILED_PATH, os.W_OK):
            with open(COMPILED_PATH, "w", encoding="ascii") as file:
                file.write(compiled)
    pairs = [line.split(" ", 1) for line in compiled.splitlines()[1:]]
    return {pair[0]: pair[1] for pair in pairs}


def _checksum() -> str:
    return f"# Compiled from tokens.lark, CRC-32 {crc32(_read(GRAMMAR_PATH).encode()):08x}"


def _read(path: str) -> str:
    with open(path, encoding="utf-8") as file:
        return file.read()
