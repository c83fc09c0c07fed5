"""Writes schema.json, from which the shim registers the tools and commands while no Python runs.

After a change to an operation's arguments or help, run `python -m plugin.dsh.schema`.
"""

import json
from pathlib import Path

from plugin import operations
from plugin.request_schema import description, plain
from plugin.runner.flags import OUTWARD
from plugin.service import tools

PATH = Path(__file__).with_name("schema.json")


def generate() -> str:
    commands = [
        {"name": name, "description": description(operations.load(command).request).partition("\n")[0]}
        for name, command in operations.SLASH_COMMANDS.items()
    ]
    schema = {"tools": plain(tools.builtin()), "commands": commands, "outward": list(OUTWARD)}
    return json.dumps(schema, indent=2) + "\n"


if __name__ == "__main__":
    PATH.write_text(generate(), encoding="utf-8", newline="\n")
