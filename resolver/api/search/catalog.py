"""A full-text table over the items of many crates, as one workspace names and builds them."""

import marshal
import os
import sqlite3
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from expander.incremental.inputs import Inputs, Observations, is_unchanged
from resolver.cache_files import temporary_name
from resolver.cargo.settings import Queries

_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE about (key, stamp, facts);
CREATE TABLE items (
    name, id, path, kind, crate, version, signature, summary, docs, aliases, remark, is_public, prior
);
CREATE TABLE mentions (side, name, crate, PRIMARY KEY (side, name, crate)) WITHOUT ROWID;
CREATE VIRTUAL TABLE words USING fts5(
    name, context, summary, docs, signature, more, content='', tokenize=porter
);
INSERT INTO words (words, rank) VALUES ('hashsize', 16777216);
ATTACH ':memory:' AS staging;
CREATE TABLE staging.texts (name, context, said, more);
"""
# A text's rowid has the item's standing above the item's own rowid, so that matches come best first.
_ITEM_BITS = 24
_ITEM = f"words.rowid % {1 << _ITEM_BITS}"
_INDEX = f"""
INSERT INTO words (rowid, name, context, summary, docs, signature, more)
SELECT (CAST(100 * (3 - prior) AS INTEGER) << {_ITEM_BITS}) + items.rowid AS rank,
    texts.name, context, summary, docs || ' ' || said, signature, more
FROM items JOIN staging.texts ON texts.rowid = items.rowid ORDER BY rank;
DETACH staging;
CREATE INDEX by_name ON items (name, prior);
"""
_MOST_WEIGHED = 1500  # matches of one expression
_MOST_KEYS = 3000


class CatalogRow(NamedTuple):
    name: str  # in lower case
    id: str
    path: str
    kind: str
    crate: str
    version: str
    signature: str
    summary: str
    docs: str  # how they go on
    aliases: str
    remark: str  # deprecated, hidden, a feature that is off
    is_public: bool
    prior: float  # how likely it is wanted, whatever the query


class CatalogEntry(NamedTuple):
    row: CatalogRow
    name: str  # these two as words
    context: str
    said: str  # of it in other docs
    more: str  # of its own docs than the row has


class CrateFacts(NamedTuple):
    seen: Observations
    size: int
    crates: list[Any]  # what the numbers in `mentions` stand for
    about: dict[str, str]  # what each package says of itself
    unread: list[tuple[str, str | None]]  # each missing package with why, or None if it is not downloaded
    queries: Queries  # what build scripts and `[env]` said
    covered: list[Any]  # the address of each crate that it was filled from, or that could not be read
    crates_in_scope: int  # how many there are in this catalog and its fellows together
    starts: list[tuple[int, str]]  # the first row of each batch, with its package


class Catalog:
    def __init__(self, connection: sqlite3.Connection, facts: CrateFacts, path: str, stamp: int) -> None:
        self._connection = connection
        self.facts = facts
        self.path = path  # empty if it is only in memory
        self._stamp = stamp  # the file's time, which shows damage that SQLite would not notice

    @classmethod
    def open(cls, path: str, key: str) -> "Catalog | None":
        """The file is never changed, only replaced; so it needs no lock and no file beside it."""
        if not os.path.isfile(path):
            return None
        quoted = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23").replace(os.sep, "/")
        with suppress(sqlite3.Error, ValueError, EOFError, TypeError):
            uri = f"file://{'/' * (quoted[0] != '/')}{quoted}?immutable=1"
            connection = sqlite3.connect(uri, uri=True, check_same_thread=False)
            stored_key, stamp, facts = connection.execute("SELECT key, stamp, facts FROM about").fetchone()
            if stored_key == key and _has_stamp(path, stamp):
                return cls(connection, CrateFacts(*marshal.loads(facts)), path, stamp)
            connection.close()
        return None

    @classmethod
    def create(
        cls,
        path: str,
        key: str,
        batches: Iterable[list[CatalogEntry]],
        mentions: set[tuple[str, str, int]],
        facts: CrateFacts,
    ) -> "Catalog":
        """`mentions` and `facts` are read after the batches. With no path to write to, it stays in memory."""
        connection = sqlite3.connect(":memory:", check_same_thread=False)
        connection.executescript(_SCHEMA)
        size = 0
        for entries in batches:
            facts.starts.extend([(size + 1, entry.row.crate) for entry in entries[:1]])
            connection.executemany(
                f"INSERT INTO items VALUES ({_marks(CatalogRow._fields)})", [e.row for e in entries]
            )
            connection.executemany("INSERT INTO staging.texts VALUES (?,?,?,?)", [e[1:] for e in entries])
            size += len(entries)
        facts = facts._replace(size=size)
        plain: Any = tuple(facts)
        connection.executemany("INSERT INTO mentions VALUES (?,?,?)", mentions)
        stamp = int(time.time()) // 2 * 2 - 2  # in the past, and exact on every file system
        connection.execute("INSERT INTO about VALUES (?,?,?)", (key, stamp, marshal.dumps(plain)))
        connection.executescript(_INDEX)
        is_of_use = bool(facts.covered) or not facts.crates_in_scope
        if path and is_of_use and _write(connection, path, stamp) and (written := cls.open(path, key)):
            connection.close()
            return written
        return cls(connection, facts, "", stamp)

    def close(self) -> None:
        """Before its file is replaced, which Windows refuses while it is open."""
        self._connection.close()

    def is_fresh(self) -> bool:
        return (not self.path or _has_stamp(self.path, self._stamp)) and is_unchanged(self.facts.seen)

    def _rows(self, sql: str, values: Sequence[object]) -> list[CatalogRow]:
        return list(map(CatalogRow._make, self._connection.execute(sql, values)))

    def named(self, name: str, kinds: Sequence[str], suffix: str, limit: int) -> list[CatalogRow]:
        """The likeliest items of a name, of those whose path has `suffix` in it."""
        of_kind = f"AND kind IN ({_marks(kinds)})" if kinds else ""
        fitting = f"name = ? AND instr(lower(path), ?) {of_kind}"
        sql = f"SELECT * FROM items WHERE {fitting} ORDER BY prior DESC LIMIT ?"
        return self._rows(sql, (name.lower(), suffix.lower(), *kinds, limit))

    def names_from(self, prefix: str) -> list[str]:
        sql = "SELECT DISTINCT name FROM items WHERE name BETWEEN ? AND ?"
        return [name for (name,) in self._connection.execute(sql, (prefix, prefix + "\U0010ffff"))]

    def matching(self, expression: str, kinds: Sequence[str], limit: int, by_fit: bool) -> list[CatalogRow]:
        """The matches with the best standing; `by_fit` also weighs how well they match."""
        fit = (
            f"bm25(words, 6, 3, 3, 0.7, 0.3, 0) * (500 - (words.rowid >> {_ITEM_BITS}))"
            if by_fit
            else "words.rowid"
        )
        matches = f"SELECT {_ITEM} AS item, {fit} AS fit {_from_matches(kinds)}"
        best = f"SELECT item, fit FROM ({matches}) ORDER BY fit LIMIT ?"
        sql = f"SELECT items.* FROM ({best}) JOIN items ON items.rowid = item ORDER BY fit"
        return self._rows(sql, (expression, *kinds, _MOST_WEIGHED if by_fit else limit, limit))

    def keys(self, expression: str, kinds: Sequence[str]) -> list[int]:
        """Of the matches with the best standing, for `standing_of` and `row`."""
        sql = f"SELECT words.rowid {_from_matches(kinds)}"
        return [key for (key,) in self._connection.execute(sql, (expression, *kinds, _MOST_KEYS))]

    def row(self, key: int) -> CatalogRow:
        return self._rows("SELECT * FROM items WHERE rowid = ?", (row_of(key),))[0]

    def count(self, expression: str) -> int:
        return int(self._connection.execute("SELECT count(*) FROM words(?)", (expression,)).fetchone()[0])

    def mentioning(self, side: str, name: str) -> list[Any]:
        sql = "SELECT crate FROM mentions WHERE side = ? AND name = ?"
        return [self.facts.crates[number] for (number,) in self._connection.execute(sql, (side, name))]


def row_of(key: int) -> int:
    return key % (1 << _ITEM_BITS)


def standing_of(key: int) -> float:
    return 3 - (key >> _ITEM_BITS) / 100


def _from_matches(kinds: Sequence[str]) -> str:
    of_kind = f"AND (SELECT kind FROM items WHERE rowid = {_ITEM}) IN ({_marks(kinds)})" if kinds else ""
    return f"FROM words WHERE words MATCH ? {of_kind} LIMIT ?"


def _marks(values: Sequence[object]) -> str:
    return ",".join("?" * len(values))


def _has_stamp(path: str, stamp: int) -> bool:
    return Inputs().modified(path) == stamp * 10**9


def _write(connection: sqlite3.Connection, path: str, stamp: int) -> bool:
    temporary = temporary_name(path)
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        file = sqlite3.connect(temporary)
        try:
            file.execute("PRAGMA journal_mode = OFF")
            connection.backup(file)
        finally:
            file.close()
        os.utime(temporary, (stamp, stamp))
        os.replace(temporary, path)
    except (OSError, sqlite3.Error):
        with suppress(OSError):
            os.unlink(temporary)
        return False
    return True
