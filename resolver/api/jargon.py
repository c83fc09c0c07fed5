"""What an API calls the things that people describe in plain words. Each line leads one way only."""

from collections.abc import Iterator, Sequence
from functools import cache

from resolver.api.words import stem

_LINES = """
    how many, how much, number of, amount: count len size total
    how long, how old: duration elapsed timeout age
    how far, progress: progress position distance
    how big, how large, how wide, how tall: size width height dimensions len
    how often: interval rate frequency period
    at once, same time, side by side, simultaneously: concurrent parallel multi many join
    one after another, in a row, in turn, one by one: sequence chain stream consecutive iter
    piece by piece, in pieces, bit by bit, gradually, incrementally: chunk stream update incremental
    leave out, left out, do not include, exclude, without including: skip omit ignore hide exclude filter
    give up, too long, too slow: timeout deadline abort cancel
    try again, once more, attempt again: retry repeat backoff
    turn off, switch off, opt out: disable no without
    turn on, switch on, opt in: enable with
    set up: init configure builder setup
    clean up, tear down, cleanup: drop defer guard close cleanup
    shut down, wind down, exit: shutdown graceful close terminate
    throw away, get rid: discard drop remove clear
    take out, pull out: take extract remove pop
    look at, look ahead, inspect: peek get inspect view
    go through, go over, loop over, step through, every one: iter iterate walk each
    put together, glue, stitch: join concat merge combine
    break up, break into, cut into, chop: split chunk wrap segment
    line up, neatly: align pad format table
    fill in, plug in: interpolate substitute render populate
    keep track, remember, recall: track record history cache store save
    find out, figure out, work out, tell whether, detect: detect determine guess check infer
    make sure, guarantee, insist: ensure assert require validate
    carry on, keep going: continue resume
    back and forth, both ways, both directions, two way: bidirectional duplex
    both ends, surrounding: trim leading trailing
    up front, ahead of time, in advance: reserve preallocate prepare capacity
    on demand, first use, when needed: lazy once init
    only once, one time: once oneshot single
    at most, no more than, upper bound, so many: max limit cap quota
    at least, no less than, lower bound: min
    in place: mut inplace assign
    run time, on the fly: runtime dynamic builder
    compile time: const static macro
    lower case, small letters: lowercase lower
    upper case, capital letters, capitals: uppercase upper
    letter case, any case, regardless of case: insensitive case
    command line: cli arg argument args
    web page, webpage, website: html document url
    user name, login, sign in, log in: auth credentials username user
    access token, api key: bearer auth authorization
    content type, media type, file type: mime
    time zone: timezone tz offset
    new line, line break, line ending: newline crlf eol
    white space, blank: whitespace space empty
    key press, keystroke, keyboard: key input event
    each other, mutually: mutual barrier connected conflict
    not allowed, cannot be, must not, refuse: deny forbid conflict reject
    fixed set, choices, one of: possible enum choice variants alt
    zero or more, one or more, repetition: many repeat
    cores, cpus: parallel par cpu thread
    never ending, forever, endless, unlimited, arbitrarily: unbounded infinite loop arbitrary big
    ordering, arrangement: permutation order sort
    sorted, ordered: sort ord btree order
    cheapest, fastest, nearest, closest: shortest min nearest distance
    best, top, highest: max largest
    worst, bottom, lowest: min smallest
    newest, recent, freshest: latest last recent
    oldest, earliest: first front min
    old, former, earlier, outdated, obsolete: legacy previous deprecated compat history
    upgrade, port, move to: migrate migration upgrade
    undo, revert, take back: rollback undo restore
    redo, replay: repeat redo
    pause, hold, suspend: pause sleep delay backoff suspend
    slow down, throttle: rate limit delay throttle
    speed, fast, per second: throughput rate performance
    grow, increase, raise, enlarge, bigger: increment extend resize reserve exponential increase
    shrink, smaller, reduce, shorten, cut off: truncate shrink resize compress decrement
    scale, stretch, zoom: scale resize normalize mul
    blend, mix, fade, smoothly, in between: interpolate lerp blend
    flip, mirror, invert, opposite: reverse flip invert not neg transpose
    spin, twist: rotate
    round, approximate, roughly: round approx epsilon
    average, typical: mean avg median
    add up, total: sum total accumulate
    difference, differ, changes, compare: diff delta compare cmp distance
    alike, resemble, similar, fuzzy: similarity distance fuzzy
    same, identical: eq equal identical dedup
    inside, within, belongs, member of, part of: contains within
    overlap: intersect overlap window
    lacks, lacking, not there, does not exist, not present: absent missing vacant none insert
    exists, present: contains exists has
    expire, stale, lifetime, outlive: expiration expiry exp ttl live timeout
    evict, kick out: evict invalidate remove
    explanation, reason, detail, hint, advice: context message help note suggestion description
    cause, original, underlying, behind, wrapped: source inner cause downcast root
    crash, blow up: panic abort
    problem, mistake, wrong, bad, broken, malformed: error invalid
    complain, warn: warning error diagnostic
    valid, correct, well formed, legal: validate verify valid check
    fake, pretend, stand in, dummy, simulate: mock stub fake
    expected output, golden, recorded: snapshot expect
    measure, profile: benchmark measure elapsed metric
    ask, question, confirm: prompt input confirm interact
    tick, checkbox: select check multi
    suggest, autocomplete, tab: complete completion hint suggest
    typed, typing, enter: input read echo
    title, caption, heading, label: header title name label
    picture, photo, graphic, bitmap: image pixel
    colour, colored, colorful, highlight: color style ansi
    gray, grey, monochrome: grayscale luma gray
    transparent, see through: alpha opacity
    sound, music: audio sample
    frame, outline, box: border block frame
    gap, margin, indentation: padding spacing margin indent
    window, display: screen terminal window
    ram: memory
    disk, drive, storage: disk file fs filesystem persist
    machine, computer, host, os: system host platform
    started, startup, boot, launch: start init boot
    installed, located, where: path location find dir
    home, personal: home user
    shortcut, symbolic link: symlink link
    rights, readable, writable, privileges: permissions mode access
    changed, edited, touched: modified change mtime
    full path, real path: absolute canonical canonicalize
    bundle, package, tarball: archive pack
    web, internet, browser: http url web
    reply, answer: response reply
    endpoint, handler: route handler service
    upload, post, submit: send post multipart body form
    forward, relay, pass on, delegate: proxy forward delegate transparent
    visitor, peer, caller, client: client peer remote
    alive, heartbeat, dead, idle: keepalive ping idle
    subnet: network net prefix mask
    host name, domain: host domain dns hostname
    secure, encrypted, safely: tls encrypt secure
    tamper, authentic, signed: signature verify sign mac
    fingerprint: hash digest
    unpredictable, chance, dice: random rng probability
    reproducible, repeatable, deterministic: seed deterministic stable
    record, row: row record entry
    column, property, attribute, member: column field attribute attr
    statement, query: sql query statement execute
    bulk, in one go: batch many bulk copy
    reuse, recycle: pool cache reuse
    money, currency, exact: decimal precision
    fraction, real number: float ratio decimal f64
    whole number: integer int
    huge, giant: big large
    true or false, boolean, yes or no: bool flag bit
    letter, symbol, glyph: char character symbol grapheme
    charset, code page: encoding
    unicode: utf8 unicode
    word: word string token
    sentence, paragraph: text line
    underscore: snake
    dash, hyphen: kebab hyphen
    wildcard: glob pattern
    placeholder: template format param
    mail: email
    clock, moment: time instant clock now
    calendar: date
    pair, couple: tuple pair zip product
    grid, matrix: array matrix axis
    stack: push pop vec stack
    handle, ticket: key handle id
    nickname, another name, other name, alternative name: alias rename
    custom, own, my own, user defined: custom with fn
    fallback, otherwise, unless given, not given: default fallback else
    optional, may be absent, nullable, maybe: option optional none
    mandatory, compulsory: required
    unknown, unexpected, unrecognized: unknown other catch
    embed, nested, inline: flatten nested inline
    private, internal, conceal: private opaque hidden
    layout, laid out, wire format: layout encoding format representation repr
    share, shared: shared arc clone sync
    background: spawn thread task
    blocking, heavy, stall: blocking block
    everyone, every receiver, all listeners: broadcast all
    interrupt: signal ctrl interrupt sigint
    listen, react, get notified: watch subscribe listen handler notify
    postpone, later: defer delay lazy
    schedule, regularly: interval timer periodic
    without panicking, without crashing, may fail, instead of panicking: try checked fallible
    without waiting, without blocking, right away, immediately: try nonblocking now poll
    without copying, in place of a copy: borrow ref view zero
    without consuming, without removing, without advancing, without moving: peek
    without allocating, on the stack, no heap: inline array stack
    without overflowing, too large for: checked saturating overflow wrapping
    every run, each run, same sequence, same results: seed deterministic
    full, room, space left: capacity full remaining
    take up, occupy, disk space: size width len usage
    hole, uncovered, not covered: gap missing
    interval, span, stretch of: range span
    nested, below, underneath, all levels, deeply: descendants recursive children deep
    above, enclosing, containing, owner: parent ancestor
    next to, beside, neighbour, neighbor: sibling adjacent neighbors
    feed, chain into: pipe stdin input write update
    printed, prints: stdout output
    exit code, return code: status code
    succeed, went well: success ok
    win, take precedence, take priority, on top of, overwrite: override merge priority replace
    layer, overlay: merge layer
    unused, not used, least used: lru idle unused
    undefined, not defined, unset: undefined missing strict
    trailing, at the end, ends with, ending: suffix end last trailing
    leading, at the start, starts with, beginning: prefix start first leading
    equals sign, filler, fill up: padding pad
    signature bytes, marker: magic tag
    heading, column name, called: rename name header
    optimizer, optimized away, optimised away: optimize optimization
    inputs, several values, parameterized: args cases values params
    human, friendly, readable, nicely: display pretty human format
    shorthand, abbreviation, abbreviated: short abbrev alias
    each second, per minute, requests per: rate quota
    in memory, never written: memory
    last added, just added, just inserted: last insert
    add, store, put: insert push set
    look up, lookup, belongs to: get find
    register, plug, hook: add register extension plugin
    swap out, substitute: replace swap
    empty out, wipe, forget: clear reset zeroize
    cut, portion, part of, piece of: slice sub range
    keep only, only those, only the: retain filter
    each pair, every combination, all pairs: combinations product pairs
    duplicates, repeated, repeats, twice: dedup unique duplicate
    occurs, occurrences, frequency, tally: count frequency
    biggest, longest, most: max
    shortest, fewest, least: min
    spread, variation: stddev variance deviation
    middle: median mid center
    tolerance, nearly equal, almost equal, close enough: approx epsilon ulps
    length one, unit length: normalize unit
    perpendicular: cross normal orthogonal
    angle, turn around: angle rotate
    far apart, how close: distance
    enclose, bounding, extent: bounds bounding envelope rect
    path between, route between, reachable: path connected
    depends on, dependency order: toposort topological
    loop, circular: cycle cyclic
    thousands, digit groups: separator grouping
    decimal places, digits after: precision round scale
    base, radix: radix hex
    byte order, network order: endian be le
    raw bytes, binary: bytes raw
    compact, small size: compact varint compress packed
    accents, diacritics: normalize ascii transliterate
    visible characters, perceived characters: grapheme
    typo, misspelled, edits: levenshtein distance similarity
    plural, singular: pluralize inflect
    special characters, safe to: escape quote sanitize encode
    query string, url parameters: query params pairs
    redirects, follow links: redirect follow
    other origins, cross origin: cors
    certificate, self signed, trust: cert tls root verify
    password, passphrase: password hash verify
    sign, forge, forged: sign signature hmac
    constant time, timing attack: ct constant
    salt, nonce: salt nonce iv
    weekday, day of the week: weekday
    ago, from now, since: relative elapsed since duration
    midnight, start of day: midnight start truncate
    next time, upcoming: next upcoming after
    temporary, throwaway, scratch: temp tmp
    exclusive, only one process, only one thread: lock exclusive mutex
    many readers: rwlock shared read
    wake up, woken: notify wake unpark
    worker, workers: thread pool worker
    whichever, first to finish, fastest of: select race any
    all finish, wait for all: join all
    stop early, bail out, break out: cancel abort break try
    until, as long as: until while
    catch up, fall behind, slow consumer: lag backpressure bounded
    whole file, entire file: read all end
    line by line, each line: lines
    go back, jump to, rewind: seek rewind reset
    atomically, all or nothing: atomic transaction persist
    hidden files, dotfiles: hidden
    file ending, file suffix: extension
    verbose, verbosity, noisy, quiet: level verbose filter
    where it happened, call stack, stack trace: backtrace location span
    point at, underline: span label highlight
    usage text, help text: help usage about
    without a flag, unnamed: positional
    subcommand, verb: subcommand command
    repeated flag, several times: count multiple append many
    getter, accessor: get getter
    constructor: new constructor builder
    wrapper, newtype: transparent deref inner newtype
    discriminant, numeric value: repr discriminant primitive
    before each, setup code, common setup: fixture setup
    one at a time, not in parallel, sequentially: serial sequential
    random inputs, generated inputs: arbitrary strategy property
    expected to fail, should fail: panic fail err
    spinner, busy: spinner progress
    bold, italic, underlined: style bold attribute
    wipe the screen, blank the screen: clear
    centered, left aligned, right aligned, justify: align alignment
    overflowing text, too wide: wrap truncate
    inherit, base template: extends inherit parent
    reload, hot reload, picks up: reload watch
    treat as, view as, reinterpret: cast as from transmute
    turn into, make into: convert into to from parse
    describe: schema description describe
"""


@cache
def _table() -> dict[tuple[str, ...], list[str]]:
    table: dict[tuple[str, ...], list[str]] = {}
    for line in _LINES.strip().split("\n"):
        phrases, _, meanings = line.partition(":")
        for phrase in phrases.split(","):
            table.setdefault(tuple(map(stem, phrase.split())), []).extend(meanings.split())
    return table


def meanings(given: Sequence[str]) -> Iterator[tuple[Sequence[str], list[str]]]:
    """Each phrase among the words, with its jargon. An object may part a verb from its particle."""
    table = _table()
    for start, first in enumerate(given):
        runs = [given[start : start + length] for length in (1, 2, 3) if start + length <= len(given)]
        runs += [
            [first, later] for later in given[start + 2 : start + 5] if later in ("out", "off", "up", "again")
        ]
        yield from ((run, table[key]) for run in runs if (key := tuple(map(stem, run))) in table)
