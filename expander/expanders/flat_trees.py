"""Our tokens as the flat trees of the proc macro server, and back.

A tree is arrays of integers, and the texts that they index:

    subtree     open span, close span, delimiter, first child, end of children
    literal     span, text, kind, suffix
    punct       span, character, whether it is joint
    ident       span, text, whether it is raw
    token_tree  the children of all subtrees, each `index << 2 | tag`

A span is a file, an anchor, a start, an end and a context. We give each input token an anchor of its own,
and each origin a context. So an output token tells which input token it is located at and whose hygiene it
has, and one that the macro only passed on becomes the very token that went in.
"""

from __future__ import annotations

import re
from typing import Any, Final

from expander.expanders.runner import FlatTree
from expander.expanders.spans import (
    call_site,
    hygiene_of,
    mixed_site,
    moved,
    respaced,
    set_free,
    touches_an_operator,
)
from expander.failures import Failure, Status
from expander.rules.marks import CrateToken, Step, identity
from grammar.keywords import is_name, words
from grammar.kinds import Kind
from grammar.lexer import WrittenGroup
from grammar.literals import string_literal, string_value
from grammar.precedence import OPERATIONS
from grammar.source import Origin
from grammar.tokens import (
    AS_WRITTEN,
    DETACHED,
    IDENT,
    LIFETIME,
    LITERAL,
    PUNCT,
    DocComment,
    DocText,
    Fragment,
    Group,
    Token,
    name_of,
)

_SUBTREE: Final = 0
_LITERAL: Final = 1
_PUNCT: Final = 2
_IDENT: Final = 3
_DELIMITERS: Final = ("", "(", "{", "[")
_QUOTE: Final = ord("'")
_NO_SUFFIX: Final = 0xFFFF_FFFF
_SITES: Final = 2  # the anchors and contexts of the call site and the mixed site come first

# A quoted literal's kind by how it opens. A raw one's kind also holds the number of its `#`.
_QUOTED: Final = {"b'": 1, "'": 2, '"': 5, 'r"': 6, 'b"': 7, 'br"': 8, 'c"': 9, 'cr"': 10}
_OPENINGS: Final = {kind: opening for opening, kind in _QUOTED.items()}
_INTEGER: Final = 3
_FLOAT: Final = 4
_QUOTED_PARTS: Final = r"""(?s)([a-z]*)(#*)(["'])(.*)\3\2(\w*)"""
_NUMBER_PARTS: Final = r"(0x[0-9a-fA-F_]+|0[ob][0-9_]+|[0-9_]+(\.[0-9_]*)?([eE][+-]?[0-9_]+)?)(.*)"
_OPERATORS: Final = words(":: .. ... ..= == => -> -= <- << <<= <= >> >>= >= && &= || |= != += *= /= %= ^=")

# Between these, an expression needs no parentheses to stay whole.
_BEFORE_A_WHOLE: Final = words(", ; : = => { return in if match while let")
_AFTER_A_WHOLE: Final = words(", ; => { else")


class Encoder:
    def __init__(self, step: Step, edition: int) -> None:
        self.step = step
        self.anchors: list[Token] = [step.path[0], step.path[0]]
        self.contexts: list[Origin] = [call_site(step, edition), mixed_site(step, edition)]
        self.numbers: dict[tuple[Origin, object], int] = {}
        self.spans: list[int] = [1, 0, 0, 1, 1, 1, 1, 0, 1, 2]
        self.own_contexts: list[int] = [0, 1]  # by anchor

    def tree(self, tokens: list[Token]) -> FlatTree:
        tree: FlatTree = {key: [] for key in ("literal", "punct", "ident", "token_tree", "text")}
        subtrees = tree["subtree"] = [0, 0, 0, 0, 0]
        children = tree["token_tree"]
        waiting = [tokens]
        done = 0
        while done < len(waiting):
            subtrees[5 * done + 3] = len(children)
            for token in waiting[done]:
                anchor = self.anchor(token)
                if isinstance(token, (Group, Fragment)):
                    children.append(len(waiting) << 2 | _SUBTREE)
                    delimiter = _DELIMITERS.index(token.text) if isinstance(token, Group) else 0
                    subtrees += [self.span(anchor, 0, 1), self.span(anchor, 1, 2), delimiter, 0, 0]
                    waiting.append(token.tokens)
                else:
                    self.leaf(token, anchor, tree)
            subtrees[5 * done + 4] = len(children)
            done += 1
        return tree

    def anchor(self, token: Token) -> int:
        origin = token.origin if token.spacing == AS_WRITTEN else hygiene_of(token, self.step)
        key = (token.origin, identity(origin))
        if key not in self.numbers:
            self.numbers[key] = len(self.contexts)
            self.contexts.append(origin)
        self.anchors.append(token)
        self.own_contexts.append(self.numbers[key])
        return len(self.anchors) - 1

    def span(self, anchor: int, start: int, end: int) -> int:
        self.spans += [1, anchor, start, end, self.own_contexts[anchor] + 1]
        return len(self.spans) // 5 - 1

    def leaf(self, token: Token, anchor: int, tree: FlatTree) -> None:
        text, texts, children = token.text, tree["text"], tree["token_tree"]
        if token.kind == LITERAL:
            kind, content, suffix = _literal_parts(token)
            children.append(len(tree["literal"]) // 4 << 2 | _LITERAL)
            span = self.span(anchor, 0, len(text.encode()))
            tree["literal"] += [span, len(texts), kind, len(texts) + 1 if suffix else _NO_SUFFIX]
            texts += [content, suffix]
            return
        marks = text if token.kind == PUNCT else "'" if token.kind == LIFETIME else ""
        for index, mark in enumerate(marks):
            children.append(len(tree["punct"]) // 3 << 2 | _PUNCT)
            is_joint = index + 1 < len(text) or touches_an_operator(token)
            tree["punct"] += [self.span(anchor, index, index + 1), ord(mark), int(is_joint)]
        if token.kind != PUNCT:
            children.append(len(tree["ident"]) // 3 << 2 | _IDENT)
            tree["ident"] += [self.span(anchor, len(marks), len(text)), len(texts), int("#" in text)]
            texts.append(name_of(token)[len(marks) :])


def _literal_parts(token: Token) -> tuple[int, str, str]:
    """Its kind, what it spells between any quotes, and its suffix."""
    if isinstance(token, DocText):  # rustc hands a doc comment over as a plain string
        return _QUOTED['"'], string_literal(string_value(token))[1:-1].replace("'", "\\'"), ""
    text = token.text.replace("\r\n", "\n")
    number = re.fullmatch(_NUMBER_PARTS, text)
    if number is not None:
        return _FLOAT if number[2] or number[3] else _INTEGER, number[1], number[4]
    quoted = re.fullmatch(_QUOTED_PARTS, text)
    assert quoted is not None
    return _QUOTED[quoted[1] + quoted[3]] | len(quoted[2]) << 8, quoted[4], quoted[5]


class Decoder:
    def __init__(self, encoder: Encoder, tree: FlatTree, spans: list[int], uses_syn: bool) -> None:
        self.uses_syn = uses_syn  # so it takes its input apart
        self.is_in_call = False
        self.encoder = encoder
        self.subtrees: list[int] = tree["subtree"]
        self.literals: list[int] = tree["literal"]
        self.puncts: list[int] = tree["punct"]
        self.idents: list[int] = tree["ident"]
        self.children: list[int] = tree["token_tree"]
        self.texts: list[Any] = tree["text"]
        self.spans = spans
        self.origins: dict[int, Origin] = {}  # by span
        self.new_strings: list[Token] = []  # other than docs
        self.keeps_fragments = False
        self.has_opened_fragments = False

    def tokens(self, keeps_fragments: bool) -> list[Token]:
        """rustc ignores the invisible delimiters of a fragment that the macro has looked at or moved.

        It still sees those in a list that the macro passed on whole. The server does not tell the two apart,
        so they are dropped unless `keeps_fragments`, and a call fails where that would regroup an expression.
        """
        self.keeps_fragments = keeps_fragments
        return [self.group(0, False)] if self.subtrees[2] else self.stream(0)  # a lone group is the root

    def at(self, span: int) -> Token:
        """The input token that a span is located at."""
        anchors = self.encoder.anchors
        anchor = self.spans[5 * span + 1]
        return anchors[anchor if anchor < len(anchors) else 0]

    def passed_on(self, span: int) -> Token | None:
        """The input token that has exactly this span."""
        anchor, own = self.spans[5 * span + 1], self.encoder.own_contexts
        is_own = _SITES <= anchor < len(own) and own[anchor] == self.spans[5 * span + 4] - 1
        return self.encoder.anchors[anchor] if is_own else None

    def origin(self, span: int) -> Origin:
        origin = self.origins.get(span)
        if origin is None:
            contexts, context = self.encoder.contexts, self.spans[5 * span + 4] - 1
            hygiene = contexts[context if 0 <= context < len(contexts) else 0]
            origin = self.origins[span] = moved(hygiene, self.at(span).origin.source, hygiene.edition)
        return origin

    def token(self, kind: int, text: str, span: int) -> Token:
        original = self.passed_on(span)
        if original is not None and original.text == text and original.kind == kind:
            return original
        return Token(kind, text, self.at(span).pos, self.origin(span), DETACHED)

    def stream(self, subtree: int) -> list[Token]:
        children, puncts = self.children, self.puncts
        index, stop = self.subtrees[5 * subtree + 3], self.subtrees[5 * subtree + 4]
        tokens: list[Token] = []
        loose: list[tuple[int, int, Token]] = []
        while index < stop:
            tag, number = children[index] & 3, children[index] >> 2
            index += 1
            if tag == _IDENT:
                tokens.append(self.name(number, ""))
            elif tag == _LITERAL:
                self.literal(number, tokens)
            elif tag == _SUBTREE and self.subtrees[5 * number + 2]:
                tokens.append(
                    self.group(number, len(tokens) > 1 and tokens[-1].text == "!" and is_name(tokens[-2]))
                )
            elif tag == _SUBTREE:
                self.invisible_group(number, tokens, loose)
            elif puncts[3 * number + 1] == _QUOTE and index < stop and children[index] & 3 == _IDENT:
                tokens.append(self.name(children[index] >> 2, "'"))
                index += 1
            else:
                text, last = chr(puncts[3 * number + 1]), number
                while puncts[3 * last + 2] and index < stop and children[index] & 3 == _PUNCT:
                    last = children[index] >> 2
                    if text + chr(puncts[3 * last + 1]) not in _OPERATORS:
                        break
                    text += chr(puncts[3 * last + 1])
                    index += 1
                tokens.append(self.token(PUNCT, text, puncts[3 * number]))
        for start, end, fragment in loose:
            _check_grouping(tokens, start, end, fragment)
        return tokens

    def name(self, number: int, quote: str) -> Token:
        span, text = self.idents[3 * number], self.texts[self.idents[3 * number + 1]]
        if text == "$crate":
            return self.crate_token(span)
        spelled = quote + ("r#" if self.idents[3 * number + 2] else "") + text
        return self.token(LIFETIME if quote else IDENT, spelled, span)

    def crate_token(self, span: int) -> Token:
        """With another span than its own, it can only be told if the input had one crate's."""
        at = self.at(span)
        given = [token for token in self.encoder.anchors if isinstance(token, CrateToken)]
        if isinstance(at, CrateToken):
            return at
        if len({token.unit for token in given}) != 1:
            raise Failure(Status.INVALID, "a proc macro wrote a `$crate` that stands for no crate", at)
        return given[0]

    def literal(self, number: int, tokens: list[Token]) -> None:
        span, content, kind, suffix = self.literals[4 * number : 4 * number + 4]
        text: str = self.texts[content]
        ending: str = "" if suffix == _NO_SUFFIX else self.texts[suffix]
        original = self.passed_on(span)
        if (
            original is not None
            and original.kind == LITERAL
            and _literal_parts(original) == (kind, text, ending)
        ):
            tokens.append(original)
            return
        opening = _OPENINGS.get(kind & 255)
        if opening is not None:
            hashes = "#" * (kind >> 8)
            text = f"{opening[:-1]}{hashes}{opening[-1]}{text}{opening[-1]}{hashes}"
        elif text.startswith("-"):
            tokens.append(self.token(PUNCT, "-", span))
            text = text[1:]
        token = self.token(LITERAL, text + ending, span)
        if opening is not None and " " in text and [each.text for each in tokens[-2:]] != ["doc", "="]:
            self.new_strings.append(token)
        tokens.append(token)

    def group(self, number: int, is_arguments: bool) -> Token:
        opening, closing, delimiter = self.subtrees[5 * number : 5 * number + 3]
        text, original = _DELIMITERS[delimiter], self.passed_on(opening)
        given = original if isinstance(original, Group) and original.text == text else None
        if given is not None and opening != closing and self.passed_on(closing) is given:
            return given  # a group that is made anew has one span for both delimiters
        if given is not None and is_arguments and self.holds_just(number, given.tokens):
            return given  # syn passes a call's arguments on whole
        was_in_call = self.is_in_call
        self.is_in_call |= is_arguments
        tokens = self.stream(number)
        is_respaced = self.is_in_call and (self.uses_syn or given is not None)
        self.is_in_call = was_in_call
        if is_respaced:
            tokens = respaced(tokens)
        elif isinstance(given, (WrittenGroup, DocComment)) and _is_same(tokens, given.tokens):
            return given  # with its comments
        if given is not None:
            return given.holding(tokens)
        at = self.at(opening)
        return Group(text, at.pos, self.origin(opening), at.pos, tokens)

    def holds_just(self, subtree: int, given: list[Token]) -> bool:
        """Whether each child is the input token at its place, untouched."""
        found: list[Token | None] = []
        for child in self.children[self.subtrees[5 * subtree + 3] : self.subtrees[5 * subtree + 4]]:
            tag, number = child & 3, child >> 2
            if tag == _SUBTREE:
                opening, closing = self.subtrees[5 * number : 5 * number + 2]
                token = self.passed_on(opening) if opening != closing else None
            elif tag == _LITERAL:
                literal: list[Token] = []
                self.literal(number, literal)
                token = literal[-1]
            else:
                token = self.passed_on((self.puncts if tag == _PUNCT else self.idents)[3 * number])
                spelled = (
                    chr(self.puncts[3 * number + 1])
                    if tag == _PUNCT
                    else self.texts[self.idents[3 * number + 1]]
                )
                is_kept = token is not None and (
                    spelled in token.text if tag == _PUNCT else spelled == name_of(token).removeprefix("'")
                )
                token = token if is_kept else None
                if found and found[-1] is token and token is not None and token.kind != IDENT:
                    continue  # the rest of an operator or a lifetime
            found.append(token)
        return found == given

    def invisible_group(self, number: int, tokens: list[Token], loose: list[tuple[int, int, Token]]) -> None:
        original = self.passed_on(self.subtrees[5 * number])
        inner = self.stream(number)
        if not isinstance(original, Fragment):
            tokens += inner
        elif self.keeps_fragments:
            tokens.append(Fragment(original.text, inner, original.shape, original))
        else:
            self.has_opened_fragments = True
            if original.shape in OPERATIONS and len(inner) > 1:
                loose.append((len(tokens), len(tokens) + len(inner), original))
            tokens += set_free(inner)


def _is_same(tokens: list[Token], written: list[Token]) -> bool:
    """A macro often writes a list's punctuation anew."""
    return len(tokens) == len(written) and all(
        token is other or (token.kind == PUNCT and token.text == other.text)
        for token, other in zip(tokens, written, strict=True)
    )


def _check_grouping(tokens: list[Token], start: int, end: int, fragment: Token) -> None:
    assert isinstance(fragment, Fragment)
    is_prefixed = fragment.shape is Kind.UNARY or fragment.shape is Kind.NEGATIVE
    after = tokens[end].text if end < len(tokens) else ","
    if is_prefixed and after not in (".", "(", "[", "?"):
        return
    if after not in _AFTER_A_WHOLE or (start and tokens[start - 1].text not in _BEFORE_A_WHOLE):
        message = "a proc macro puts an operator beside this captured expression, which rustc may regroup"
        raise Failure(Status.UNNAMEABLE, message, fragment, "put parentheses around it where it is passed on")
