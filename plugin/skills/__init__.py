"""What the model is told: a short prompt, and skills that it loads when they apply."""

import re
from pathlib import Path
from typing import NamedTuple

_FOLDER = Path(__file__).parent
_SKILL = re.compile(r"---\nname: (.+)\ndescription: (.+)\n---\n+(?s:(.+))")


class Skill(NamedTuple):
    name: str
    description: str
    body: str


def prompt() -> str:
    return (_FOLDER / "prompt.md").read_text("utf-8")


def load() -> list[Skill]:
    texts = [path.read_text("utf-8") for path in sorted(_FOLDER.glob("*/SKILL.md"))]
    return [Skill(*parts.groups()) for text in texts if (parts := _SKILL.fullmatch(text))]
