"""Words that programmers use for one thing, so that a query need not guess which one an author chose."""

from functools import cache

from resolver.api.words import stem

_FUNCTION_WORDS = """
    a an the of for to in into on at by with and or from as is are be it its this that these those i my we you
    how what which when while where do does can should some several many much too very over up using want need
    give than then there their so if has have was were been will would could me they them something someone
    other another own just also but such whether about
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
    deduplicate duplicate dedup, concatenate concat, allocate alloc, topological topo, websocket ws,
    certificate cert, specification spec, regex regexp, delimiter delim, separator sep, descriptor fd,
    extension ext, implementation impl, library lib, document doc, options opts, statistics stats,
    destination dest dst, response resp, transaction tx, context ctx, executable exe, nanoseconds nanos,
    multiply multiplication mul, subtract sub, divide division div, remainder rem modulo, power pow,
    identifier id, unsigned uint, checksum crc, repository repo, application app, utility util,
    maximum largest biggest greatest, minimum smallest
"""
_SYNONYMS = """
    create new make generate construct build, remove delete erase drop, remove strip trim, clear empty reset,
    parse deserialize decode, serialize encode, decompress decode inflate unzip, compress encode deflate gzip,
    get fetch retrieve, find search locate lookup, run execute spawn launch, stop cancel abort terminate kill,
    wait sleep delay pause, wait block park, size length count, append push add, insert put add,
    check test verify validate, change modify update mutate edit, convert cast turn transform,
    print display show, load read, save write store, contains includes, unpack extract, join concatenate,
    combine merge join, combine fold reduce accumulate, split divide separate cut partition, swap exchange,
    replace substitute, copy clone duplicate, rename move, keep retain filter preserve, skip ignore omit,
    pick choose select sample, sort order, reverse descending backwards, repeat cycle loop, retry again,
    walk traverse visit iterate, begin start, close shutdown, exit quit terminate, finish complete done end,
    fail error failure, catch recover handle, limit restrict bound cap maximum, clamp restrict,
    allow permit enable, deny reject forbid, hide hidden invisible, notify wake signal,
    watch observe monitor subscribe, send emit publish push, receive consume, draw render paint,
    embed include, escape quote, log trace, download fetch, lock mutex, list vec array slice,
    dictionary map table, recursively all nested, group chunk batch, item element entry, text string,
    number integer numeric, program process executable command binary, function closure callback,
    predicate condition, delimiter separator, whitespace spaces, prefix start, suffix end,
    index position offset, key name, flag option argument switch, settings configuration preferences,
    link url, route path, node vertex, queue deque, cache memoize, hash digest checksum,
    password secret credentials, screen terminal console, color style, area rect region,
    timeout deadline elapsed, interval period periodically, duration elapsed, date day, timestamp epoch,
    concurrent parallel simultaneously, unique distinct, current now, default fallback, missing absent vacant,
    single one once, common shared intersection, adjacent consecutive neighbouring neighboring, last latest,
    first initial, whole entire full all, pretty indent readable, lazy deferred, random shuffle,
    global static, readonly immutable, different distinct
"""
ABBREVIATED, SYNONYMOUS = 0.95, 0.7


@cache
def _table() -> dict[str, dict[str, float]]:
    table: dict[str, dict[str, float]] = {}
    for groups, likeness in ((_SYNONYMS, SYNONYMOUS), (_ABBREVIATIONS, ABBREVIATED)):
        for group in map(str.split, groups.split(",")):
            for word in group:
                table.setdefault(stem(word), {}).update(dict.fromkeys(group, likeness))
    return table


def spellings(word: str) -> dict[str, float]:
    """The word and those that may stand for it, each with how nearly it does."""
    return {**_table().get(stem(word), {}), word: 1.0}
