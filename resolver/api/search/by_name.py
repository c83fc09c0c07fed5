"""Finds items by name, by path or by plain words."""

import re
from collections.abc import Sequence
from itertools import combinations

from resolver.api.search.by_description import described
from resolver.api.search.catalog import Catalog, CatalogRow
from resolver.api.search.scoring import MAIN_COLUMNS, ParsedQuery, any_of, quoted

_CANDIDATES = 40  # from each catalog
_PATH = r"(?:r#)?[\w-]+(?:(?:::|\.)(?:r#)?\w+)*"


def exact(scope: Sequence[Catalog], path: list[str], kinds: Sequence[str], limit: int) -> list[CatalogRow]:
    """Items of that name whose paths have the other segments, in order."""

    def rank(row: CatalogRow) -> tuple[bool, bool, bool, bool, float]:
        segments = row.path.split("::")
        is_whole = len(path) > 1 and segments == path
        is_respelled = segments[-1] != path[-1]
        return not is_whole, not row.is_public, _is_getter(row, path), is_respelled, -row.prior

    def fits(row: CatalogRow) -> bool:
        segments = iter([row.crate.replace("-", "_").lower(), *row.path.lower().split("::")[:-1]])
        return all(name.lower() in segments for name in path[:-1])

    suffix = path[-2] if len(path) > 2 or (len(path) == 2 and path[0][0].isupper()) else ""
    most = limit if len(path) == 1 else 2000
    return sorted(
        (row for catalog in scope for row in catalog.named(path[-1], kinds, suffix, most) if fits(row)),
        key=rank,
    )


def _is_getter(row: CatalogRow, path: list[str]) -> bool:
    """Whoever types `semaphore` means the type, and not a member that only holds or lends one."""
    lent = r":" if row.kind == "field" else r"\(&(?:mut )?self\) -> (?:Option<)?&"
    return len(path) == 1 and bool(re.search(rf"(?i){lent}.*\b{re.escape(path[0])}\b", row.signature))


def _by_words(scope: Sequence[Catalog], query: str, kinds: Sequence[str], limit: int) -> list[CatalogRow]:
    """Candidates have all the words or all but one; or in their names two, or one of the rarest."""
    question = ParsedQuery(query, scope)
    if question.is_description:
        return described(scope, question, kinds)
    terms = [any_of(term.forms) for term in question.terms]
    rows: dict[str, CatalogRow] = {}

    def gather(expression: str, most: int, by_fit: bool = True) -> None:
        for catalog in scope:
            rows.update(
                (row.id, row)
                for row in catalog.matching(f"{MAIN_COLUMNS}: ({expression})", kinds, most, by_fit)
            )

    if not terms:
        return []
    if len(terms) > 1:
        gather(" AND ".join(terms), _CANDIDATES)
    if len(terms) > 2:
        gather(
            " OR ".join(f"({' AND '.join(others)})" for others in combinations(terms, len(terms) - 1)),
            _CANDIDATES,
        )
        pairs = " OR ".join(f"({first} AND {second})" for first, second in combinations(terms, 2))
        gather(f"name: ({pairs})", _CANDIDATES // 2)
    for term in sorted(question.terms, key=lambda term: term.matches)[:2]:
        gather(f"name: {quoted(term.word)}", _CANDIDATES if len(terms) == 1 else 8, by_fit=False)
    if len(rows) < 2 * limit:
        gather(" OR ".join(terms), limit, by_fit=False)
    return question.ranked(rows.values())


def _by_spelling(scope: Sequence[Catalog], name: str, kinds: Sequence[str], limit: int) -> list[CatalogRow]:
    """Names that start so, or that differ by a slip after the first two letters."""
    from difflib import get_close_matches

    name = name.lower()
    names = sorted({other for catalog in scope for other in catalog.names_from(name[:2])})
    near = get_close_matches(name, [other for other in names if abs(len(other) - len(name)) < 4], 4, 0.8)
    near += sorted((other for other in names if other.startswith(name)), key=len)[:limit]
    return [row for other in dict.fromkeys(near) for row in exact(scope, [other], kinds, 3)]


def symbols(scope: Sequence[Catalog], query: str, limit: int, kinds: Sequence[str] = ()) -> list[CatalogRow]:
    """Exact names first, then near spellings if there are none, then what the words describe."""
    query = query.strip().strip("`")
    if query.endswith("!") and not kinds:
        kinds = ("macro",)
    name = re.sub(r"<[\w, ]*>", "", query).removesuffix("()").removesuffix("!")
    rows: list[CatalogRow] = []
    if re.fullmatch(_PATH, name):
        path = re.split(r"::|\.", re.sub(r"\br#", "", name).replace("-", "_"))
        rows = exact(scope, path, kinds, limit)
        if not rows and len(path) == 1 and len(name) > 2:
            rows = _by_spelling(scope, name, kinds, limit)[: max(limit // 2, 1)]
    if len(rows) < limit:
        rows += _by_words(scope, query, kinds, limit)
    return list({row.id: row for row in rows}.values())[:limit]


def by_signature(scope: Sequence[Catalog], pattern: str, limit: int) -> list[CatalogRow]:
    """Items whose signatures have the pattern's tokens in order: `fn(&str) -> Url`."""
    tokens = re.findall(r"\w+|->|[^\w\s]", pattern)[:40]
    names = [token for token in tokens if token[0].isalnum()]
    if not names:
        return []

    def fits(row: CatalogRow) -> bool:
        owner = row.path.split("::")[-2] if row.kind == "method" else "Self"
        written = iter(re.findall(r"\w+|->|[^\w\s]", row.signature.replace("Self", f"Self {owner}")))
        return all(token in written for token in tokens if token != "_")

    expression = "{signature context}: (" + " AND ".join(map(quoted, names)) + ")"
    rows = [
        row for catalog in scope for row in catalog.matching(expression, (), 500, by_fit=False) if fits(row)
    ]
    return sorted(rows, key=lambda row: len(row.signature) / 200 - row.prior)[:limit]
