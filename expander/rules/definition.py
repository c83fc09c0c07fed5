"""What is known of a macro without reading its rules. Hygiene marks and failures refer to it by this."""

from expander.crates import Crate
from grammar.tokens import name_of
from grammar.tree import Item


class HomeCrate:
    """The crate that defines a macro, and so what its `$crate` means. Name resolution's `Unit` extends it."""

    def __init__(self, crate: Crate) -> None:
        self.crate = crate
        self.is_nightly = False  # it turns on some feature; their names change too often to go by


class MacroDefinition:
    def __init__(self, item: Item, unit: HomeCrate, has_local_inner_macros: bool) -> None:
        assert item.name is not None
        self.item = item
        self.token = item.name
        self.name = name_of(item.name)
        self.unit = unit
        self.has_local_inner_macros = has_local_inner_macros
        self.edition = 0  # of every token in its rules; 0 if each token keeps its own
