"""What the compiler says that it has read, from `--emit=dep-info=-`."""

import re
from typing import NamedTuple


class DepInfo(NamedTuple):
    files: list[str]  # relative to where the compiler ran, or absolute
    variables: dict[str, str]  # those that were asked for and set


def split_dep_info(stdout: str) -> tuple[str, DepInfo | None]:
    """The text before the list, and the list: make rules, a `FILE:` line for each file, then comments."""
    lines = stdout.split("\n")
    end, info = len(lines), DepInfo([], {})
    while end and (not (line := lines[end - 1]) or line.startswith("# ") or line.endswith(":")):
        if line.startswith("# env-dep:") and "=" in line:
            name, _, value = line.removeprefix("# env-dep:").partition("=")
            info.variables[name] = re.sub(r"\\(.)", _unescaped, value)
        elif line and not line.startswith("# "):
            info.files.append(line[:-1].replace("\\ ", " "))
        end -= 1
    prerequisites = ": " + " ".join(file.replace(" ", "\\ ") for file in reversed(info.files))
    if not (end and info.files and lines[end - 1].endswith(prerequisites)):
        return stdout, None
    while end and (not lines[end - 1] or lines[end - 1].endswith(prerequisites)):
        end -= 1
    return "".join(f"{line}\n" for line in lines[:end]), info


def _unescaped(escape: re.Match[str]) -> str:
    return {"n": "\n", "r": "\r"}.get(escape[1], escape[1])
