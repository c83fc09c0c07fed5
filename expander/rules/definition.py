"""What is known of a macro without reading its rules. Hygiene marks and failures refer to it by this."""

from expander.crates import Crate
from grammar.tokens import Token


class HomeCrate:
    """The crate that defines a macro, and so what its `$crate` means. Name resolution's `Unit` extends it."""

    def __init__(self, crate: Crate) -> None:
        self.crate = crate
        self.is_nightly = False  # it turns on some feature; their names change too often to go by


class MacroDefinition:
    def __init__(self, name: str, token: Token, unit: HomeCrate) -> None:
        self.name = name
        self.token = token  # where it is defined
        self.unit = unit
        self.has_local_inner_macros = False
        self.edition = 0  # of every token in its rules; 0 if each token keeps its own

    def title(self) -> str:
        """As a message names it."""
        return self.name + "!"
