"""Schemas and checks for a model's arguments, and the calls that the skills show."""

import json
import re
from typing import Annotated, Literal, NamedTuple

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grammar.errors import InputError
from plugin import operations, skills
from plugin.operation import Arg
from plugin.runner.guard import guard
from plugin.service import tools
from plugin.service.arguments import json_schema, split_words, validate


class Request(NamedTuple):
    item: Annotated[tuple[str, ...], Arg("Paths.", positional=True)]
    args: Annotated[tuple[str, ...], Arg("Words.", rest=True)] = ()
    view: Annotated[Literal["docs", "source"] | None, Arg("Which.")] = None
    limit: Annotated[int, Arg("How many.")] = 20
    timeout: Annotated[float, Arg("Seconds.")] = 1.5
    trace: Annotated[bool, Arg("Whether.")] = False
    output: Annotated[str | None, Arg("A file.", terminal_only=True)] = None


def test_the_schema_comes_from_the_request():
    schema = json_schema(Request)
    jsonschema.Draft202012Validator.check_schema(schema)
    assert schema["required"] == ["item"]
    assert list(schema["properties"]) == ["item", "args", "view", "limit", "timeout", "trace"]
    assert schema["properties"]["limit"] == {"type": "integer", "default": 20, "description": "How many."}
    assert schema["properties"]["view"]["enum"] == ["docs", "source"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"item": "a b"}, Request(("a b",))),
        ({"item": ["a", "b"], "view": None, "limit": 3.0}, Request(("a", "b"), limit=3)),
        (
            {"item": "a", "args": "--features 'x y'", "timeout": 2},
            Request(("a",), ("--features", "x y"), timeout=2),
        ),
    ],
)
def test_arguments_become_a_request(arguments, expected):
    assert validate(Request, arguments) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ('{"item": ', "must be a JSON object"),
        ({}, "`item` is required. The arguments are: item, args?, view?"),
        ({"item": []}, "`item` must not be empty"),
        ({"item": [1]}, "`item` must be a string, not 1"),
        ({"item": "a\0"}, "`item` holds a NUL"),
        ({"item": "\ud800"}, "half of a surrogate pair"),
        ({"item": "a", "output": "f"}, 'there is no argument "output"'),
        ({"item": "a", "view": "all"}, '`view` must be one of docs, source, not "all"'),
        ({"item": "a", "limit": True, "trace": 1}, "whole number, not true; `trace` must be true or false"),
        ({"item": "a", "limit": 1.5}, "whole number, not 1.5"),
        ({"item": "a", "timeout": float("nan")}, "`timeout` is out of range"),
        ({"item": "a", "args": "it's"}, "`args` has a quote that is never closed"),
    ],
)
def test_wrong_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=re.escape(message)):
        validate(Request, arguments)


SCALARS = st.one_of(st.booleans(), st.integers(-99, 99), st.floats(-9, 9), st.sampled_from(["docs", "x"]))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(Request._fields), SCALARS | st.lists(SCALARS, min_size=1, max_size=2))
def test_the_check_agrees_with_the_schema(name, value):
    arguments = {"item": "a", name: value}
    allowed = jsonschema.Draft202012Validator(json_schema(Request)).is_valid(arguments)
    if allowed or (name == "args" and isinstance(value, str)):
        assert isinstance(validate(Request, arguments), Request)
    else:
        with pytest.raises(InputError):
            validate(Request, arguments)


def test_a_typed_line_keeps_backslashes_and_hashes():
    assert split_words(r' C:\work\a.rs r#try "two words" ') == [r"C:\work\a.rs", "r#try", "two words"]


def test_the_four_skills_load():
    names = ["rust-beginner-workflow", "rust-compile-fix", "rust-crate-choice", "rust-daily-loop"]
    assert [skill.name for skill in skills.load()] == names


@pytest.mark.parametrize("skill", skills.load(), ids=lambda skill: skill.name)
def test_every_call_in_a_skill_is_valid(skill, project):
    schemas = {tool.name: tool.parameters for tool in tools.builtin()}
    calls = "".join(re.findall(r"```tool\n(.*?)```", skill.body, re.DOTALL)).splitlines()
    assert len(calls) == len(re.findall(r'\w \{"', skill.body)) > 0
    for call in calls:
        name, text = call.split(" ", 1)
        jsonschema.validate(json.loads(text), schemas[name])
        request = validate(operations.load(operations.TOOLS[name]).request, json.loads(text))
        if name == "cargo":
            guard([request.command, *request.args], str(project))


def test_the_texts_name_only_tools_that_exist_and_hold_no_template():
    texts = [skills.prompt(), *(skill.body for skill in skills.load())]
    assert set(re.findall(r"\bcargo_\w+", "".join(texts))) == set(operations.TOOLS) - {"cargo"}
    assert "{{" not in skills.prompt()  # DSH would fail the turn
