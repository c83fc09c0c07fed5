"""Docs as a reader of rustdoc's page meets them: without what only steers the rendering."""

import re

_FENCE = r"\s*(`{3,}|~{3,})\s*(.*)"
_RUST_TAGS = r"(?:(?:rust|ignore\S*|no_run|should_panic|compile_fail|edition\d+|E\d+|test_harness)[,\s]*)*"
_HIDDEN = r"(\s*)#(?: (.*))?"
_TO_AN_ITEM = r"(?!\w+://)[^\s()]+(?:\(\))?"
_DEFINITION = rf" {{0,3}}\[[^\]^]+\]:\s*(?:{_TO_AN_ITEM})\s*"
_CONTENTS_ENTRY = r"\s*(?:[-*+]|\d+\.) +\[[^\]]+\]\(#[^)]*\)\s*"
_TARGET = r"(?:\([^)]*\)|\[[^\]]*\])"
_IMAGE = rf"\[!\[[^\]]*\]{_TARGET}?\]{_TARGET}|!\[[^\]]*\]{_TARGET}|\[<img\s[^>]*>\]{_TARGET}|<img\s[^>]*>"
_LAYOUT = r"</?(?:div|p|br|center|picture|source)(?:\s[^>]*|/)?>"
_WEB_DEFINITION = r"(?m)^ {0,3}\[([^\]^`]+)\]:\s*\w+://\S+ *(?:\n|\Z)"
_CODE_OR_LINK = rf"(?<![\w\]])\[(`[^`\n]+`)\](?:\({_TO_AN_ITEM}\)|\[[^\]\n]*\]|(?!\(|:\s*\w+://))|(`+)[^`]+\2"


def readable(docs: str) -> str:
    """Drops images, layout, tables of contents, targets of links, and hidden lines of code but imports."""
    parts: list[str] = []
    prose: list[str] = []
    fence, is_rust = "", False
    for line in docs.split("\n"):
        found = re.fullmatch(_FENCE, line)
        if not fence and found and "`" not in found[2]:
            fence, is_rust = found[1], bool(re.fullmatch(_RUST_TAGS, found[2]))
            parts += [*_prose(prose), line]
            prose = []
        elif not fence:
            prose += [] if re.fullmatch(f"{_DEFINITION}|{_CONTENTS_ENTRY}", line) else [_unpadded(line)]
        elif is_rust and (hidden := re.fullmatch(_HIDDEN, line)):
            parts += [hidden[1] + hidden[2]] if re.fullmatch(r"use .*;", hidden[2] or "") else []
        else:
            parts.append(line)
            fence = "" if found and found[1].startswith(fence) and not found[2] else fence
    text = "\n".join([*parts, *_prose(prose)])
    used = set(re.findall(r"\[([^\[\]]+)\](?!:\s*\w+://)", " ".join(text.lower().split())))
    text = re.sub(_WEB_DEFINITION, lambda found: found[0] if found[1].lower() in used else "", text)
    return text.strip("\n")


def _unpadded(line: str) -> str:
    """The padding of a wide table can be most of its text."""
    if not re.fullmatch(r"\s*\|.*\|\s*", line):
        return line
    return re.sub(r"(?<=[-:]--)-+(?=:? ?\|)|(?<= ) +(?=\|)|(?<=\| ) +", "", line)


def _prose(lines: list[str]) -> list[str]:
    text = re.sub(_CODE_OR_LINK, lambda found: found[1] or found[0], "\n".join(lines))
    unseen = rf"(`+)[^`]+\1|(?<![\w#`])(?:{_IMAGE})|{_LAYOUT}"
    text = re.sub(unseen, lambda found: found[0] if found[1] else "", text)
    kept = [line.rstrip() for line in text.split("\n")] if lines else []
    return [line for number, line in enumerate(kept) if line or not number or kept[number - 1]]
