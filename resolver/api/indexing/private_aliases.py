"""Spells out a private type alias in a signature, as rustdoc does, since no user can look its name up.

Only the aliases of the item's own module are, because their paths mean the same in both places.
"""

import re
from typing import NamedTuple

from expander.nameres import declarations
from expander.nameres.modules import Module
from grammar import syntax
from grammar.kinds import Kind
from grammar.tree import Item
from resolver.api.indexing import item_text
from resolver.api.words import generic_arguments, one_line

_LONGEST_CHAIN = 4  # of aliases, which in a broken crate may go round


class _Alias(NamedTuple):
    parameters: list[str]
    target: str


class PrivateAliases:
    def __init__(self) -> None:
        self._declared: dict[Module, dict[str, _Alias]] = {}

    def spelled_out(self, signature: str, module: Module) -> str:
        if module not in self._declared:
            self._declared[module] = _declared_in(module)
        aliases = self._declared[module]
        for _ in range(_LONGEST_CHAIN):
            before = signature
            for name in [name for name in aliases if name in signature]:
                signature = _replaced(signature, name, aliases[name])
            if signature == before:
                break
        return signature


def _declared_in(module: Module) -> dict[str, _Alias]:
    """Without those that a cfg chooses between."""
    found: dict[str, _Alias] = {}
    for entry in module.entries:
        node = entry.node
        if not isinstance(node, Item) or node.kind is not Kind.TYPE_ALIAS or node.name is None:
            continue
        is_conditional = bool(entry.attributes.conditions)
        if node.has("=") and not is_conditional and declarations.visibility_of(node, module) is not None:
            parameters = [syntax.parameter_name(one).text for one in syntax.generic_parameters(node)]
            target = one_line(item_text.text_of([syntax.initializer(node)], Kind.TOKENS, entry.site))
            found[node.name.text] = _Alias(parameters, target)
    return found


def _replaced(signature: str, name: str, alias: _Alias) -> str:
    """A use that leaves some of the alias's arguments out stays."""
    uses = re.finditer(rf"(?<=[^\w'])(?<!::){re.escape(name)}\b(?! *[:({{])(?! =(?=.*>))", signature)
    for use in reversed(list(uses)):
        arguments, end = generic_arguments(signature, use.end())
        if len(arguments) == len(alias.parameters):
            given = dict(zip(alias.parameters, arguments, strict=True))
            target = "".join([given.get(word, word) for word in re.split(r"((?<!::)'?\b\w+)", alias.target)])
            is_sum = target.startswith("dyn ") and " + " in target
            signature = signature[: use.start()] + (f"({target})" if is_sum else target) + signature[end:]
    return signature
