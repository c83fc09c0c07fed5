"""What a hint reads from the user's imports."""

from grammar.parser.entry import parse_file
from grammar.source import Source
from plugin.hints.written_code import WrittenCode

TEXT = "use ::dep::{gone::{self, A as B, deep::*}, r#type};"


def at(word):
    return WrittenCode(parse_file(Source("", TEXT, 2021)), TEXT.index(word))


def test_each_import_has_its_name_and_its_whole_path():
    assert at("dep").imports() == [
        ("gone", ["dep", "gone"]),
        ("B", ["dep", "gone", "A"]),
        ("*", ["dep", "gone", "deep"]),
        ("type", ["dep", "type"]),
    ]


def test_what_is_imported_below_a_segment_includes_the_module_itself():
    assert at("gone").imported_below() == [[], ["A"], ["deep"]]
    assert at("deep").imported_below() == []
