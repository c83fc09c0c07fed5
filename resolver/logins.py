"""The `user:TOKEN@` of an address. It is no part of a source's identity, and is never stored or shown."""

import re
from typing import Any

# A name alone is a token too, except for ssh, where it is the account (`git@`). The second form is a password
# with an unescaped `/`, `?` or `#`, which Cargo quotes in full when it refuses the address.
LOGIN = (
    r"://(?:(?!(?<=ssh://)[\w.-]*@[^\s\0/@]*(?:[\s\0/]|$))[^\s\0/?#\"`<>\\]+"
    r"|[\w.%+-]*:(?!\d*[/?#])[^\s\0\"`<>\\@]{1,200})@"
)


def without_logins(text: str) -> str:
    return re.sub(LOGIN, "://", text) if "@" in text else text


def table_without_logins(value: Any) -> Any:
    """For parsed TOML, where an address can also be a key. Dates become text, so that it can be stored."""
    if isinstance(value, dict):
        return {without_logins(key): table_without_logins(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(table_without_logins, value))
    return value if value is None or isinstance(value, int | float) else without_logins(str(value))


def masked(output: bytes) -> bytes:
    """Another program's output, with a mark where each login was."""
    return re.sub(LOGIN.encode(), b"://***@", output) if b"@" in output else output
