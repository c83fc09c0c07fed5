"""Debian 12 has Python 3.11.2, whose `re` goes on from a wrong place after a possessive group's last round.

An alternative that fails at once, `|(?!)`, puts the place back.
"""

import re
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
UNGUARDED = re.compile(r"(?<!\\)(?<!\|\(\?!\))\)[*+?]\+")


def test_each_possessive_group_ends_in_an_alternative_that_fails():
    assert UNGUARDED.search("(?:a|b)*+") and not UNGUARDED.search("(?:a|b|(?!))*+")
    files = [
        file
        for package in ("grammar", "expander", "resolver", "plugin")
        for file in (CHECKOUT / package).rglob("*")
        if file.suffix in (".py", ".lark")
    ]
    assert [file for file in files if UNGUARDED.search(file.read_text(encoding="utf-8"))] == []
