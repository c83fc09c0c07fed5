"""Names and prose as words."""

import re
from functools import lru_cache

from grammar.wording import clipped

_WORD = r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+|[^\W\d_A-Za-z]+"
SUMMARY_WIDTH = 160


def words(text: str) -> list[str]:
    """`TcpListener` and `tcp_listener` are both tcp and listener."""
    return [word.lower() for word in re.findall(_WORD, text)]


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """Enough to make parse, parses, parsed, parser and parsing one word."""
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith("s") and not word.endswith(("ss", "us", "is")) and len(word) > 3:
        word = word[:-1]
    for suffix in ("ation", "ator", "ing", "ion", "ate", "ed", "er", "ly", "e"):
        if word.endswith(suffix) and len(word) - len(suffix) >= 3 and word != "string":
            word = word.removesuffix(suffix)
            word = word[:-1] if word[-1] == word[-2] and word[-1] not in "ls" else word
            return stem(word) if word.endswith("er") else word  # centered as center
    return word


def summary(docs: str) -> str:
    """The first sentence of the docs that is prose, without Markdown's links."""
    for paragraph in docs[:2000].split("\n\n"):
        if paragraph and not paragraph.lstrip().startswith(("#", "[![", "<", "```", "![")):
            text = " ".join(paragraph.split())
            if "[" in text:
                text = re.sub(r"\[(`[^`]+`|[^\]`]+)\](?:\([^)]*\)|\[[^\]]*\])|\[(`[^`]+`)\]", r"\1\2", text)
            end = text.find(". ", 20)
            return clipped(text[: end + 1] if end > 0 and text[end - 2] != "." else text, SUMMARY_WIDTH)
    return ""


def one_line(signature: str) -> str:
    if "\n" not in signature:
        return signature
    text = " ".join(signature.split()).replace("( ", "(").replace(", )", ")").replace("< ", "<")
    return text.replace(", >", ">").replace(", }", " }").removesuffix(",")


def generic_arguments(text: str, start: int) -> tuple[list[str], int]:
    """Those that open at `start` in the text of a type, and where they end."""
    arguments: list[str] = []
    depth, first = 0, start + 1
    for mark in re.finditer(r"->|[<>()\[\],]", text[start:] if text.startswith("<", start) else ""):
        depth += (mark[0] in ("<", "(", "[")) - (mark[0] in (">", ")", "]"))
        if depth == 0 or (depth == 1 and mark[0] == ","):
            arguments.append(text[first : start + mark.start()].strip())
            first = start + mark.end()
        if depth == 0:
            return [one for one in arguments if one], first
    return [], start
