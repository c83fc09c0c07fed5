"""The proxy that Cargo would be told to use: its own setting, or else git's."""

import os
import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from expander.incremental.inputs import read_bytes
from resolver.cargo.config import Config

_CURL_PORT = 1080
_DEEPEST_INCLUDE = 10  # git's own limit
_GIT_ENTRY = (
    r"(?m)^[ \t]*(?:\[(?P<section>[^\]\n]*)\][ \t]*)?"
    r'(?:(?P<key>[\w-]+)[ \t]*=(?P<value>(?:"(?:\\.|[^"\\\n])*"|\\(?s:.)|[^"\\#;\n])*))?'
)


def configured_proxy(config: Config) -> str | None:
    """Empty means no proxy at all. None leaves it to the environment."""
    proxy = config.text("http", "proxy")
    if proxy is None:
        proxy = next(reversed([value for path in _git_files() for value in _git_proxies(path)]), None)
    if not proxy:
        return proxy
    parts = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
    has_port = re.search(r":\d+$", parts.netloc) or parts.scheme == "https"
    return f"{parts.scheme}://{parts.netloc}" + ("" if has_port else f":{_CURL_PORT}")


def _git_files() -> list[str]:
    """Git's configuration files, of which the last wins. Cargo does not read a repository's own."""
    home = os.environ.get("HOME") or os.path.expanduser("~")
    system = os.path.join(os.environ.get("PROGRAMFILES", ""), "Git", "etc") if os.name == "nt" else "/etc"
    return [
        os.path.join(system, "gitconfig"),
        os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.join(home, ".config"), "git", "config"),
        os.path.join(home, ".gitconfig"),
    ]


def _git_proxies(path: str, depth: int = 0) -> Iterator[str]:
    text = (read_bytes(path) or b"").decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    section = ""
    for entry in re.finditer(_GIT_ENTRY, text):
        section = (entry["section"] or section).strip().lower()
        setting = section, (entry["key"] or "").lower()
        value = re.sub(r'\\\n|\\(.)|"', r"\1", (entry["value"] or "").strip())
        if setting == ("http", "proxy"):
            yield value
        elif setting == ("include", "path") and depth < _DEEPEST_INCLUDE:
            yield from _git_proxies(os.path.join(os.path.dirname(path), os.path.expanduser(value)), depth + 1)
