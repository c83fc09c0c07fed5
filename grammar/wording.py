"""The turns of phrase that messages in every layer share."""


def clipped(text: str, width: int, mark: str = "…") -> str:
    """At most `width` characters, of which the last are `mark` if any text is left out."""
    return text if len(text) <= width else text[: max(width - len(mark), 0)].rstrip() + mark


def counted(number: int, singular: str, plural: str | None = None) -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def listing(choices: list[str], most: int = 40) -> str:
    return ", ".join(choices[:most]) + (f" and {len(choices) - most} more" if len(choices) > most else "")
