"""A unified diff, in time that grows with the text and not with the square of its changes."""

from bisect import bisect_left
from collections import Counter
from difflib import Match, SequenceMatcher
from itertools import pairwise


class _AnchoredMatcher(SequenceMatcher[str]):
    """Only compares between lines that each side has exactly once, as patience diff does."""

    def __init__(self, before: list[str], after: list[str]) -> None:
        super().__init__(None, before, after)
        self.before = before
        self.after = after

    def get_matching_blocks(self) -> list[Match]:
        before, after = self.before, self.after
        blocks: list[Match] = []
        for (a, b), (a_end, b_end) in pairwise([(0, 0), *_anchors(before, after), (len(before), len(after))]):
            for block in SequenceMatcher(None, before[a:a_end], after[b:b_end]).get_matching_blocks()[:-1]:
                start = Match(a + block.a, b + block.b, block.size)
                last = blocks[-1] if blocks else None
                if last is not None and (last.a + last.size, last.b + last.size) == start[:2]:
                    blocks[-1] = Match(last.a, last.b, last.size + block.size)
                else:
                    blocks.append(start)
        return [*blocks, Match(len(before), len(after), 0)]


def _anchors(before: list[str], after: list[str]) -> list[tuple[int, int]]:
    """The longest run of such lines that is in order on both sides."""
    counts = Counter(before) + Counter(after)
    places = {line: index for index, line in enumerate(after) if counts[line] == 2}
    ends: list[int] = []  # for each length of run, the lowest place in `after` at which one ends
    origins: dict[
        int, tuple[int, int]
    ] = {}  # a place in `after` -> that in `before`, and the anchor before it
    for index, line in enumerate(before):
        if line in places:
            length = bisect_left(ends, places[line])
            origins[places[line]] = index, ends[length - 1] if length else -1
            ends[length : length + 1] = [places[line]]
    anchors: list[tuple[int, int]] = []
    place = ends[-1] if ends else -1
    while place >= 0:
        anchors.append((origins[place][0], place))
        place = origins[place][1]
    return anchors[::-1]


def unified(before: str, after: str, name: str) -> str:
    old, new = _lines(before), _lines(after)
    out: list[str] = []
    for hunk in _AnchoredMatcher(old, new).get_grouped_opcodes(3) if old != new else []:
        out.append(f"@@ -{_range(hunk[0][1], hunk[-1][2])} +{_range(hunk[0][3], hunk[-1][4])} @@\n")
        for tag, a, a_end, b, b_end in hunk:
            out += [(" " if tag == "equal" else "-") + line for line in old[a:a_end]]
            out += ["+" + line for line in new[b:b_end] if tag != "equal"]
    ended = [line if line.endswith("\n") else line + "\n\\ No newline at end of file\n" for line in out]
    return (
        "".join(
            [f"--- a/{name}\t\n+++ b/{name}\t\n" if " " in name else f"--- a/{name}\n+++ b/{name}\n", *ended]
        )
        if out
        else ""
    )


def _lines(text: str) -> list[str]:
    *ended, last = text.split("\n")
    return [line + "\n" for line in ended] + ([last] if last else [])


def _range(start: int, stop: int) -> str:
    return f"{start + (stop > start)},{stop - start}"
