import pytest

from grammar.errors import CbhError, InputError
from grammar.lexer import lex


def test_errors_leave_room_for_compiled_subclasses():
    """mypyc puts a subclass's `__dict__` where `__weakref__` would be, and the collector then crashes."""
    assert CbhError.__weakrefoffset__ == InputError.__weakrefoffset__ == 0


def test_a_bare_carriage_return_in_a_doc_comment_is_named():
    with pytest.raises(InputError, match="1:6: a doc comment holds a bare carriage return"):
        lex("/// a\rfn f() {}\r")
