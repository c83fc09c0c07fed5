"""Tokens whose syntax is unknown, such as a proc macro's input, as a tree that can be edited and printed."""

from grammar.keywords import begins_path, is_name, is_segment
from grammar.kinds import Kind, Position
from grammar.literals import is_string
from grammar.parser import entry
from grammar.parser.cursor import Parts
from grammar.tokens import GROUP, LIFETIME, DocComment, Fragment, Group, Token
from grammar.tree import Delimited, MacroCall, Node


def parse_stream(group: Group) -> Delimited:
    """Picks out what can be told without a grammar: fragments, paths, macro calls, and possible variables."""
    return Delimited(Kind.TOKENS, stream_parts(group.tokens), group)


def stream_parts(tokens: list[Token]) -> Parts:
    parts: Parts = []
    index = 0
    while index < len(tokens):
        token = tokens[index]
        previous = tokens[index - 1].text if index else ""
        stop = index + 1
        if isinstance(token, Group):
            parts.append(token if isinstance(token, DocComment) else parse_stream(token))
        elif isinstance(token, Fragment):
            if token.tokens:
                parts.append(Node(Kind.INSERTED, [entry.parse(token.text[1:], token.tokens, token)]))
        elif is_string(token):
            parts.append(Node(Kind.FORMAT_STRING, [token]))
        elif token.kind == LIFETIME and previous in ("break", "continue"):
            parts.append(Node(Kind.LABEL, [token]))
        elif begins_path(token) and token.text[0] != "<" and previous not in (".", "$", ">", "::"):
            stop = _path_end(tokens, index)
            path = Node(Kind.TYPE_PATH, list(tokens[index:stop]))
            following = [token.text for token in tokens[stop : stop + 2]]
            if following[:1] == ["!"] and len(following) == 2 and tokens[stop + 1].kind == GROUP:
                arguments = tokens[stop + 1]
                assert isinstance(arguments, Group)
                path = MacroCall([path, tokens[stop], arguments], Position.EXPRESSION)
                stop += 2
            elif stop == index + 1 and is_name(token) and following[:1] != [":"]:
                path = Node(Kind.PATH, path.parts)
            parts.append(path)
        else:
            parts.append(token)
        index = stop
    return parts


def _path_end(tokens: list[Token], index: int) -> int:
    stop = index if tokens[index].text == "::" else index + 1
    while stop + 1 < len(tokens) and tokens[stop].text == "::" and is_segment(tokens[stop + 1]):
        stop += 2
    return max(stop, index + 1)
