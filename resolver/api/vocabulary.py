"""Words that programmers use for one thing, so that a query need not guess which one an author chose."""

from functools import cache

from resolver.api.words import stem

_FUNCTION_WORDS = """
    a an the of for to in into on at by with and or from as is are be it its this that these those i my we you
    how what which when while where do does can should some several many much too very over up using want need
    give than then there their
"""
FILLER = frozenset(_FUNCTION_WORDS.split())

_ABBREVIATIONS = """
    directory dir folder, string str, environment env, variable var, temporary temp tmp, argument arg,
    parameter param, configuration config, initialize initialization init, vector vec, iterator iterate iter,
    length len, number num, integer int, character char, message msg, address addr, buffer buf, error err,
    function fn func, reference ref, mutable mut, maximum max, minimum min, parallel par, random rand,
    identifier ident, expression expr, statement stmt, attribute attr, command cmd, request req,
    authentication authorization auth, format fmt, compare cmp, equal eq, pointer ptr, memory mem,
    asynchronous async, synchronous sync, filesystem fs, gzip gz, hexadecimal hex, index idx, sequence seq,
    source src, absolute abs, boolean bool, connection conn, database db, execute exec, information info,
    position pos, previous prev, receive recv, signal sig, socket sock, milliseconds millis, seconds secs,
    deduplicate duplicate dedup, concatenate concat, allocate alloc, topological topo, websocket ws
"""
_SYNONYMS = """
    create new make generate construct, remove delete erase, parse deserialize decode, serialize encode,
    decompress decode inflate unzip, compress encode deflate, get fetch retrieve, find search locate,
    run execute spawn launch, stop cancel abort terminate, wait sleep delay, size length count,
    append push, check test verify validate, change modify update, convert cast, print display,
    load read, save write, contains has includes, unpack extract, join concatenate, lock mutex,
    list vec, dictionary map, begin start, close shutdown, recursively all, group chunk
"""
_ABBREVIATED, _SYNONYMOUS = 0.95, 0.7


@cache
def _table() -> dict[str, dict[str, float]]:
    table: dict[str, dict[str, float]] = {}
    for groups, likeness in ((_SYNONYMS, _SYNONYMOUS), (_ABBREVIATIONS, _ABBREVIATED)):
        for group in map(str.split, groups.split(",")):
            for word in group:
                table.setdefault(stem(word), {}).update(dict.fromkeys(group, likeness))
    return table


def spellings(word: str) -> dict[str, float]:
    """The word and those that may stand for it, each with how nearly it does."""
    return {**_table().get(stem(word), {}), word: 1.0}
