"""What the two built-in macros of std that declare items produce, for a reader of declarations."""

from grammar.tokens import Group, Token, made, made_group
from grammar.tokens import split_at as split


def thread_local(tokens: list[Token]) -> list[Token]:
    """`static NAME: T = value;` becomes a key to a `T`."""
    output: list[Token] = []
    for piece in split(tokens, ";"):
        texts = [token.text for token in piece]
        if ":" in texts and "=" in texts:
            colon, equals = texts.index(":"), texts.index("=")
            key = [made(word) for word in ("std", "::", "thread", "::", "LocalKey", "<")]
            output += [*piece[: colon + 1], *key, *piece[colon + 1 : equals], made(">"), made(";")]
    return output


def cfg_select(tokens: list[Token]) -> list[Token]:
    """Every arm, each under the condition that it is the first to apply."""
    if len(tokens) == 1 and isinstance(tokens[0], Group):  # one arm, as the loop below wraps it
        return tokens[0].tokens
    output: list[Token] = []
    earlier: list[Token] = []
    predicate: list[Token] = []
    for token in tokens:
        if token.text == "{" and predicate and predicate[-1].text == "=>":
            own = [made("true")] if predicate[0].text == "_" else predicate[:-1]
            condition = [made("all"), made_group("(", [*earlier, *own])]
            attribute = made_group("[", [made("cfg"), made_group("(", condition)])
            output += [made("#"), attribute, made("cfg_select"), made("!"), made_group("{", [token])]
            earlier += [made("not"), made_group("(", own), made(",")]
            predicate = []
        elif predicate or token.text != ",":
            predicate.append(token)
    return output


MODELS = {"thread_local": thread_local, "cfg_select": cfg_select}
