"""The turns of phrase that messages in every layer share."""


def clipped(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1].rstrip() + "…"


def counted(number: int, singular: str, plural: str | None = None) -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def listing(choices: list[str], most: int = 40) -> str:
    return ", ".join(choices[:most]) + (f" and {len(choices) - most} more" if len(choices) > most else "")
