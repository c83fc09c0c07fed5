"""Rows of plain text in aligned columns, cut to what a reader can take."""

from collections.abc import Sequence


def table(
    rows: Sequence[Sequence[str]], budget: int | None = None, rest: str = "--json has all"
) -> list[str]:
    """The last column is not padded, so it can be long. A cut says how to get the rest."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines: list[str] = []
    used = 0
    for row in rows:
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        used += len(line) + 1
        if budget is not None and used > budget:
            return [*lines, f"… and {len(rows) - len(lines)} more; {rest}."]
        lines.append(line)
    return lines
