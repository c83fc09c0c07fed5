"""Writing to stdout and stderr: exact UTF-8, whatever the locale and the platform's line ends."""

import errno
import sys
from collections.abc import Iterable
from typing import Any, TextIO

from plugin.operation import Operation
from plugin.request_schema import plain


def write(stream: TextIO | None, text: str, is_rust: bool = False) -> None:
    if stream is None or not text:  # None when the caller closed it
        return
    if stream.isatty():
        from plugin.cli.terminal import shown

        text = shown(text, is_rust)
    stream.flush()
    data = memoryview(text.encode("utf-8", "surrogateescape"))
    try:
        while data:  # under `python -u` the stream is raw, and may take only a part
            data = data[stream.buffer.write(data) :]
        stream.buffer.flush()
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL:  # its word for a closed pipe
            raise BrokenPipeError from None
        raise


def line(text: str) -> str:
    """`text` with a final line end, unless it is empty."""
    return text if text.endswith("\n") or not text else text + "\n"


def json_lines(values: Iterable[object]) -> str:
    import json

    return "".join(json.dumps(plain(value)) + "\n" for value in values)


def as_json(operation: Operation[Any, Any], result: Any) -> str:
    return json_lines(
        operation.json_lines(result) if operation.json_lines else [{"ok": result.ok, **plain(result)}]
    )
