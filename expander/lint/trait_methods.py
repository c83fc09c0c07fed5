"""Finds the trait that a method call needs in scope. There are no types here, so the name has to tell."""

from __future__ import annotations

import re
from typing import Final

from expander.lint.findings import Finding, LintCode
from expander.lint.preamble import element_start
from grammar.keywords import words
from grammar.tokens import Group, Token, name_of

# The methods of the traits of std that are not in its prelude, where the name belongs to little else.
_STD_TRAITS: Final = {
    "Any": "type_id",
    "BufRead": "fill_buf read_until",
    "FromStr": "from_str",
    "Hash": "hash",
    "Read": "read_exact read_to_end read_to_string",
    "Seek": "seek stream_position",
    "Write": "flush write_all",
}
STD_TRAIT_OF: Final = {method: name for name, listed in _STD_TRAITS.items() for method in listed.split()}

# A call of one of these is likelier to mean std's method than a trait's of the same name.
COMMON: Final = words(
    "abs add all and and_then any append as_bytes as_mut as_mut_ptr as_mut_slice as_ptr as_ref as_slice "
    "as_str borrow borrow_mut bytes call capacity cast chain chars clear clone cloned cmp collect "
    "contains copied count default deref deref_mut description div drain drop end entry enumerate eq err "
    "expect extend field filter find finish first flatten fmt fold for_each from get get_mut hash id "
    "index insert into into_inner into_iter is_empty is_err is_none is_ok is_some iter iter_mut join keys "
    "kind last len lines load lock map map_err max min mul name ne neg new next not nth offset ok ok_or "
    "or or_else parse partial_cmp poll pop position pow push push_str read recv remove replace reserve "
    "rev send set skip source split start store sub sum swap take to_owned to_string to_vec trim try_from "
    "try_into unwrap unwrap_or unwrap_or_else values with with_capacity write write_fmt write_str zip"
)


def declaring_traits(file: Group, method: str) -> list[str | None]:
    """The trait of each `fn` of this name, or None if it may be a type's own. A trait's `impl` adds none."""
    pattern = re.compile(rf"\bfn\s+{re.escape(method)}\b")
    owners: list[str | None] = []
    for found in pattern.finditer(file.origin.source.text):
        header = [name_of(token) for token in _header(file, found.start())]
        if "trait" in header[:-1]:
            owners.append(header[header.index("trait") + 1])
        elif header and not ("impl" in header and "for" in header):
            owners.append(None)
    return owners


def _header(group: Group, position: int) -> list[Token]:
    """What precedes the innermost group around a `fn`. Empty in a comment, and outside any group."""
    header: list[Token] = []
    while True:
        tokens = group.tokens
        index = next((at for at, token in enumerate(tokens) if token.end > position), None)
        if index is None:
            return []
        token = tokens[index]
        if not isinstance(token, Group) or token.pos > position:
            return header if token.pos == position else []
        header, group = tokens[element_start(tokens, index) : index], token


def missing_trait(at: Token, name: str, macro: str, trait: str, path: str) -> Finding:
    message = f"`{macro}!` calls `{name}` of the trait `{trait}`, which a caller may not have imported"
    help = f"put `use {path} as _;` into the macro's block, or call `{path}::{name}(…)`"
    return Finding(LintCode.CALLER_LACKS_NAME, at, message, help, "needs the trait in scope")
