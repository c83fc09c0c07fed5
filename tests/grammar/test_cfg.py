import itertools
import marshal
import random

import pytest

from grammar.cfg import contradict, option, simplified, unpack
from grammar.lexer import lex
from grammar.parser.cfg_predicates import parse_predicate
from resolver.cargo.platforms import parse_target_cfg

KNOWN = {("on", None): True, ("off", None): False, ("key", "a\\b"): True}


def parse(text):
    return parse_predicate(lex(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("true", True),
        ("false", False),
        ("r#true", None),
        ("r#on", True),
        (r'key = "a\\b"', True),
        (r'key = r"a\b"', True),
        ("all()", True),
        ("any()", False),
        ("all(on, open)", None),
        ("all(open, off)", False),
        ("any(open, on)", True),
        ("not(any(off, open))", None),
        ("not(on, off)", None),
        ("key = 1", None),
        ('version("1.80")', None),
        ('any(target(os = "linux"), on)', True),
    ],
)
def test_a_predicate_has_three_values_and_keeps_its_spelling(text, expected):
    cfg = parse(text)
    assert cfg.holds(lambda *asked: KNOWN.get(asked)) is expected
    assert cfg.text == text
    assert unpack(marshal.loads(marshal.dumps(cfg.pack()))) is cfg


def test_rust_and_cargo_give_the_same_predicate():
    text = 'all(unix,not( target_os="macos" ),any(true),)'
    assert parse(text) is parse_target_cfg(f"cfg({text})")
    assert parse(text).text == 'all(unix, not(target_os = "macos"), any(true))'


def test_conditions_contradict_where_one_negates_the_other():
    either, neither = frozenset({parse("any(a, b)")}), frozenset({parse("not(any(a,b))"), parse("c")})
    assert contradict(either, neither)
    assert contradict(neither, either)
    assert not contradict(either, frozenset({parse("not(a)")}))


def test_simplifying_keeps_the_truth_table():
    chance = random.Random(0)

    def written(depth):
        operator = chance.choice(["all", "any", "not"])
        count = 1 if operator == "not" else chance.randrange(4)
        operands = (written(depth - 1) for _ in range(count))
        return f"{operator}({', '.join(operands)})" if depth else chance.choice("abc")

    def simple(cfg):
        return cfg if cfg.operator == "option" else simplified(cfg.operator, map(simple, cfg.operands))

    assert simple(parse("all(a, any(a, b), not(not(a)))")) is option("a")
    for cfg in (parse(written(chance.randrange(1, 4))) for _ in range(300)):
        for row in itertools.product([False, True], repeat=3):

            def is_set(name, _, row=row):
                return row["abc".index(name)]

            assert simple(cfg).holds(is_set) is cfg.holds(is_set), cfg
