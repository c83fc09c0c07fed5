from textwrap import dedent

import pytest

from plugin.expanding.json_data import report_of
from plugin.expanding.request import Request
from plugin.operation import Context
from plugin.operations.expand import OPERATION


@pytest.fixture
def expand(tmp_path, monkeypatch):
    """Writes a lone file, or several by their paths, and gives what `--json` would print."""
    monkeypatch.setenv("CBH_CACHE_DIR", str(tmp_path / "cache"))

    def expand(files, file="main.rs", **options):
        for name, text in ({file: files} if isinstance(files, str | bytes) else files).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        request = Request(file=file, **{"no_origin": True, **options})
        return report_of(OPERATION.run(request, Context(str(tmp_path))))

    return expand


@pytest.fixture
def check(expand):
    """The code after the definitions becomes `expected`, with one diagnostic that has each text of `says`."""

    def check(definitions, code, expected=None, says=(), **options):
        report = expand(f"{definitions}\n{dedent(code).strip()}", **options)
        assert report.text == f"{definitions}\n{dedent(expected or code).strip()}"
        said = [f"{each.line}:{each.column}: {each.message}" for each in report.diagnostics]
        assert len(said) == len(says), said
        for message, words in zip(said, says, strict=True):
            assert words in message

    return check
