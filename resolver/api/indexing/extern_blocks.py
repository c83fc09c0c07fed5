"""What an `extern` block declares when it is the input of an attribute macro.

Such a block is in the macro's own language. That of `#[wasm_bindgen]` is modelled:

    #[wasm_bindgen] extern "C" {
        #[wasm_bindgen(extends = Node)] pub type Element;         // a struct that derefs to `Node`
        #[wasm_bindgen(method)] pub fn remove(this: &Element);    // `Element::remove(&self)`
    }

Of any other macro's block, only what has no sign of being more than a plain declaration is kept.
"""

import re
from typing import Final, NamedTuple

from expander.nameres.configured_attributes import Meta
from expander.nameres.modules import Entry
from grammar import syntax
from grammar.kinds import Kind
from grammar.literals import only_string
from grammar.tokens import Group, Token, name_of, split_at, without_fragments
from grammar.tree import Item, Node, resolved, split_attributes
from resolver.api.indexing.macro_attributes import attribute_macros

_MODELLED: Final = "wasm_bindgen"


class Binding(NamedTuple):
    entry: Entry  # a function that becomes a member of a type
    owner: list[Token]  # the path of that type
    takes_self: bool


def is_modelled(macros: list[Meta]) -> bool:
    return any(meta.name.rpartition("::")[2] == _MODELLED for meta in macros)


def _options(entry: Entry) -> list[tuple[str, list[Token]]]:
    return [
        (name_of(piece[0]), piece[2:])
        for meta in entry.attributes.metas
        if meta.name == _MODELLED
        for piece in split_at(without_fragments(meta.arguments), ",")
        if piece
    ]


def _path(tokens: list[Token]) -> list[Token]:
    """The segments of the path that the tokens spell, up to its generic arguments."""
    end = next((index for index, token in enumerate(tokens) if token.text == "<"), len(tokens))
    return [token for index, token in enumerate(tokens[:end]) if index == 0 or token.text != "::"]


def _first_parameter(function: Node) -> Node | None:
    listed = function.child(Kind.PARAMETERS)
    return split_attributes(listed.children()[0])[1] if listed and listed.children() else None


def _path_in(node: Node, is_in_result: bool) -> list[Token]:
    node = resolved(node)
    if node.kind is Kind.POINTER_TYPE:
        return _path_in(syntax.inner(node), False)
    arguments = node.child(Kind.GENERIC_ARGUMENTS)
    if is_in_result and arguments and arguments.children():
        return _path_in(arguments.children()[0], False)
    return syntax.segments(node) if node.kind is Kind.TYPE_PATH else []


def binding(entry: Entry, block: Entry, types: dict[str, Token]) -> Binding | None:
    """None for a free function. `types` are those that the block declares."""
    options = dict([*_options(block), *_options(entry)])
    parameter, result = _first_parameter(entry.node), entry.node.child(Kind.RETURN_TYPE)
    if "method" in options and parameter:
        return Binding(entry, _path_in(syntax.inner(parameter), False), True)
    if "constructor" in options and result:
        return Binding(entry, _path_in(syntax.inner(result), "catch" in options), False)
    if "static_method_of" in options:
        return Binding(entry, _path(options["static_method_of"]), False)
    for value in options.get("js_namespace", [])[:1]:
        last = split_at(value.tokens, ",")[-1] if isinstance(value, Group) and value.tokens else [value]
        name = only_string(last) or value.text
        if name in types:
            return Binding(entry, [types[name]], False)
    return None


def with_self(signature: str) -> str:
    """`fn at(this: &Array<T>, index: i32)` as `fn at(&self, index: i32)`."""
    found = re.search(r"\(\s*(\w+\s*:\s*&)", signature)
    if found is None:
        return signature
    depth = 0
    for position in range(found.end(), len(signature)):
        character = signature[position]
        if not depth and character in ",)":
            return f"{signature[: found.start(1)]}&self{signature[position:]}"
        if character in "<(":
            depth += 1
        elif character in ">)" and signature[position - 1] != "-":
            depth -= 1
    return signature


def parents(entry: Entry) -> list[list[Token]]:
    """What an imported type extends, the nearest first."""
    return [_path(value) for name, value in _options(entry) if name == "extends" and value]


def derefs(entry: Entry) -> bool:
    return "no_deref" not in dict(_options(entry))


def is_plain(entry: Entry) -> bool:
    """Whether the compiler would take the member as it is written."""
    node = entry.node
    parameter = _first_parameter(node)
    is_method = parameter is not None and parameter.kind is Kind.SELF_PARAMETER
    return isinstance(node, Item) and not is_method and not attribute_macros(entry)
