"""Mends the doc comments that a macro parsed from a string.

The server of Rust 1.95 takes two characters off a comment where rustc takes three: `/// a` becomes
`#[doc = "/ a"]`. The literal's span is still the whole comment, so its length shows whether that happened.
"""

from expander.expanders.runner import Reply
from grammar.literals import string_value
from grammar.tokens import made

_BRACKETS = 3
_LEAF_TAGS = [3, 2, 1]  # a name, punctuation and a literal
_STRING = 5
# By the character that is left over: how much longer than the text `//` or `/*` and `*/` make the span.
_MARGINS = {"/": (2,), "*": (4,), "!": (2, 4)}


def mend_doc_comments(reply: Reply) -> None:
    tree, texts = reply.tree, reply.tree["text"]
    subtrees, idents, literals = tree["subtree"], tree["ident"], tree["literal"]
    for at in range(0, len(subtrees), 5) if "doc" in texts else ():
        opening, _, delimiter, first, stop = subtrees[at : at + 5]
        children = tree["token_tree"][first:stop] if delimiter == _BRACKETS and opening == 0 else []
        if [child & 3 for child in children] != _LEAF_TAGS:
            continue
        name, literal = 3 * (children[0] >> 2), 4 * (children[2] >> 2)
        span, text, kind = literals[literal : literal + 3]
        _, anchor, start, end = reply.spans[5 * span : 5 * span + 4]
        is_parsed = span != 0 and anchor == 0 and kind == _STRING  # its span is a part of the call site
        if is_parsed and texts[idents[name + 1]] == "doc" and _has_mark(texts[text], start, end):
            literals[literal + 1] = len(texts)  # other tokens may share the old text
            texts.append(texts[text][1:])


def _has_mark(text: str, start: int, end: int) -> bool:
    if text[:1] not in _MARGINS:
        return False
    if start == 0 and end == len(text.encode()) + 2 and not text.startswith(("/ ", "! ")):
        return False  # `quote!` parses each literal alone, so its `#[doc = "/a"]` has the same spans
    return end - start - len(string_value(made(f'"{text}"')).encode()) in _MARGINS[text[0]]
