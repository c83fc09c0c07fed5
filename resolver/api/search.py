"""Finds items by name, by path or by plain words."""

import re
from collections.abc import Sequence

from resolver.api.catalog import Catalog, Row
from resolver.api.ranking import quoted, relevance, terms_of

_CANDIDATES = 60
_PATH = r"(?:r#)?[\w-]+(?:(?:::|\.)(?:r#)?\w+)*"


def _exact(scope: Sequence[Catalog], path: list[str], kinds: Sequence[str], limit: int) -> list[Row]:
    """Items of that name whose paths have the other segments, in order."""

    def rank(row: Row) -> tuple[bool, bool, bool, float]:
        segments = row.path.split("::")
        is_whole = len(path) > 1 and segments == path
        return not is_whole, not row.is_public, segments[-1] != path[-1], -row.prior

    def fits(row: Row) -> bool:
        segments = iter([row.crate.replace("-", "_").lower(), *row.path.lower().split("::")[:-1]])
        return all(name.lower() in segments for name in path[:-1])

    suffix = path[-2] if len(path) > 2 or (len(path) == 2 and path[0][0].isupper()) else ""
    most = limit if len(path) == 1 else 2000
    return sorted(
        (row for catalog in scope for row in catalog.named(path[-1], kinds, suffix, most) if fits(row)),
        key=rank,
    )


def _by_words(scope: Sequence[Catalog], query: str, kinds: Sequence[str]) -> list[Row]:
    terms = terms_of(query, scope)
    if not terms:
        return []
    expression = " OR ".join(quoted(term.word) for term in terms)
    rows = {row.id: row for catalog in scope for row in catalog.matching(expression, kinds, _CANDIDATES)}
    return sorted(rows.values(), key=lambda row: -relevance(row, terms))


def _by_spelling(scope: Sequence[Catalog], name: str, kinds: Sequence[str], limit: int) -> list[Row]:
    """Names that start so, or that differ by a slip after the first two letters."""
    from difflib import get_close_matches

    name = name.lower()
    names = {other for catalog in scope for other in catalog.names_from(name[:2])}
    near = get_close_matches(name, [other for other in names if abs(len(other) - len(name)) < 4], 4, 0.8)
    near += sorted((other for other in names if other.startswith(name)), key=len)[:limit]
    return [row for other in dict.fromkeys(near) for row in _exact(scope, [other], kinds, 3)]


def symbols(scope: Sequence[Catalog], query: str, limit: int, kinds: Sequence[str] = ()) -> list[Row]:
    """Exact names first, then near spellings if there are none, then what the words describe."""
    query = query.strip().strip("`")
    if query.endswith("!") and not kinds:
        kinds = ("macro",)
    name = query.removesuffix("()").removesuffix("!")
    rows: list[Row] = []
    if re.fullmatch(_PATH, name):
        path = re.split(r"::|\.", name.replace("r#", "").replace("-", "_"))
        rows = _exact(scope, path, kinds, limit)
        if not rows and len(path) == 1 and len(name) > 2:
            rows = _by_spelling(scope, name, kinds, limit)[: max(limit // 2, 1)]
    if len(rows) < limit:
        rows += _by_words(scope, query, kinds)
    return list({row.id: row for row in rows}.values())[:limit]


def by_signature(scope: Sequence[Catalog], pattern: str, limit: int) -> list[Row]:
    """Items whose signatures have the pattern's tokens in order: `fn(&str) -> Url`."""
    tokens = re.findall(r"\w+|->|[^\w\s]", pattern)[:40]
    names = [token for token in tokens if token[0].isalnum()]
    if not names:
        return []

    def fits(row: Row) -> bool:
        owner = row.path.split("::")[-2] if row.kind == "method" else "Self"
        written = iter(re.findall(r"\w+|->|[^\w\s]", row.signature.replace("Self", f"Self {owner}")))
        return all(token in written for token in tokens if token != "_")

    expression = "{signature context}: (" + " AND ".join(map(quoted, names)) + ")"
    rows = [row for catalog in scope for row in catalog.matching(expression, (), 500) if fits(row)]
    return sorted(rows, key=lambda row: len(row.signature) / 200 - row.prior)[:limit]
