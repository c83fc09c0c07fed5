"""Respells what a macro of one edition wrote, for a crate of another.

This has the syntax that changed. Words that became keywords are the printer's to escape, and `panics` and
`semantics` have what reads the same and means something else.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Final

from expander.failures import Failure, Status
from expander.nameres import declarations, names
from expander.nameres.modules import TYPES, DefKind, Module, Site, Unit
from expander.prelude import FIRST_EDITIONS, PRELUDE_TYPES
from expander.rules.marks import written_call
from expander.std_names import OBJECT_SAFE_TRAITS
from grammar import syntax
from grammar.edits import Edits
from grammar.keywords import LATE_KEYWORDS, PATH_KEYWORDS, spelled_lifetime
from grammar.kinds import Kind
from grammar.tokens import (
    IDENT,
    LIFETIME,
    Group,
    Token,
    made,
    made_group,
    name_of,
    split_at,
    without_fragments,
)
from grammar.tree import Delimited, Item, Node, first_token, last_token, without_attributes

# The nodes with a child that may be a trait object without `dyn`.
_HOLD_UNSIZED: Final = frozenset(
    {
        Kind.POINTER_TYPE,
        Kind.GENERIC_ARGUMENTS,
        Kind.TYPE_ALIAS,
        Kind.QUALIFIER,
        Kind.CONSTRAINT,
        Kind.PREDICATE,
        Kind.FIELD,
    }
)
KINDS: Final = _HOLD_UNSIZED | frozenset(
    {
        Kind.PATH,
        Kind.CLOSURE,
        Kind.AWAIT,
        Kind.ASYNC_BLOCK,
        Kind.BOUNDS_TYPE,
        Kind.RANGE_PATTERN,
        Kind.FUNCTION,
        Kind.LITERAL,
        Kind.VISIBILITY,
        Kind.GENERIC_PARAMETER,
        Kind.LABELED,
    }
)
_UNSAFE_ATTRIBUTES: Final = ("no_mangle", "export_name", "link_section")


def respell(node: Node, site: Site, edits: Edits) -> None:
    kind = node.kind
    target = site.module.unit.crate.edition
    if kind is Kind.PATH:
        if target >= 2021 and len(node.parts) > 2:
            _qualify_downcast(node, site, edits)
        return
    if kind in _HOLD_UNSIZED or kind is Kind.IMPL:
        _add_dyn(node, site, edits)
        return
    if kind is Kind.GENERIC_PARAMETER and node.has("="):
        _add_dyn(node, site, edits)
    elif kind is Kind.FUNCTION and target > 2015:
        _name_parameters(node, edits)
    token = _deciding_token(node)
    if token is None:
        return
    written = token.origin.edition
    if kind is Kind.BOUNDS_TYPE:
        _respell_bounds(node, target, edits)
    elif written == target:
        return
    elif kind is Kind.FOREIGN_BLOCK and target >= 2024 and not node.has("unsafe"):
        _insert(node, node.find("extern"), ["unsafe"], edits)
    elif kind is Kind.RANGE_PATTERN and token.text == "..." and target >= 2021:
        edits.revise_part(node, node.find("..."), made("..="))
    elif kind is Kind.LITERAL and token.text[0] == "c" and target < 2021:
        raise Failure(
            Status.UNNAMEABLE, f"the expansion has a C string, which edition {target} cannot spell", token
        )
    elif kind is Kind.VISIBILITY:
        _respell_visibility(node, written, edits)
    elif kind is Kind.GENERIC_PARAMETER or kind is Kind.LABELED:
        _check_lifetime(first_token(node), site)
    elif target == 2015 and (kind is Kind.AWAIT or (node.has("async") and written >= LATE_KEYWORDS["async"])):
        raise Failure(
            Status.UNNAMEABLE, "the expansion is `async` code, which a 2015 crate cannot spell", token
        )


def _insert(node: Node, index: int, words: list[str], edits: Edits) -> None:
    parts = edits.current(node).parts
    edits.revise_parts(node, [*parts[:index], *map(made, words), *parts[index:]])


def _deciding_token(node: Node) -> Token | None:
    if isinstance(node, Delimited):
        return node.group
    if node.kind is Kind.VISIBILITY:
        return last_token(node) if len(node.parts) > 1 else None
    if node.kind is Kind.FOREIGN_BLOCK:
        return syntax.keyword(node, "extern")
    for part in node.parts:
        if isinstance(part, Token) and part.origin.source.path:
            return part
    return first_token(node) if node.kind is not Kind.BOUNDS_TYPE or syntax.bounds(node).parts else None


def _check_lifetime(name: Token, site: Site) -> None:
    """Before 2021 a lifetime that is a keyword can only get another name, which has to be free."""
    target = site.module.unit.crate.edition
    if name.kind != LIFETIME or site.step is None or target >= 2021:
        return
    spelled = spelled_lifetime(name.text, target)
    sources = (name.origin.source, written_call(site.step.path, site.step.arguments).origin.source)
    if spelled != name_of(name) and any(re.search(rf"{spelled}\b", source.text) for source in sources):
        message = f"edition {target} cannot spell `{name.text}`, and `{spelled}` is taken"
        raise Failure(Status.UNNAMEABLE, message, name)


def _name_parameters(function: Node, edits: Edits) -> None:
    """A trait of 2015 may give only their types."""
    listed = function.child(Kind.PARAMETERS)
    for parameter in map(without_attributes, listed.children() if listed is not None else []):
        if parameter.kind is Kind.UNNAMED_PARAMETER and first_token(parameter).text != "...":
            _insert(parameter, 0, ["_", ":"], edits)


def _respell_visibility(node: Node, written: int, edits: Edits) -> None:
    """In 2015 the path of `pub(in a)` starts at the crate root."""
    scope = syntax.restriction(edits.current(node))
    if written == 2015 and isinstance(scope, Node) and scope.has("in"):
        first = (
            first_token(edits.current(scope.node(1))) if isinstance(scope.parts[1], Node) else scope.token(1)
        )
        if first.text not in PATH_KEYWORDS:
            root = [made("crate")] if first.text == "::" else [made("crate"), made("::")]
            edits.revise(scope.node(1), Node(Kind.TYPE_PATH, [*root, *edits.current(scope.node(1)).parts]))


def _respell_bounds(node: Node, target: int, edits: Edits) -> None:
    if len(node.parts) == 1 and first_token(node).origin.edition < 2021 <= target:
        _insert(node, 0, ["dyn"], edits)
    elif (
        target == 2015
        and node.has("dyn")
        and syntax.bounds(node).parts
        and first_token(edits.current(syntax.first_element(syntax.bounds(node)))).text == "::"
    ):
        # Or it reads as the path `dyn::…`.
        edits.parenthesize(edits.current(syntax.first_element(syntax.bounds(node))))


def _add_dyn(parent: Node, site: Site, edits: Edits) -> None:
    """Before 2021, `&Trait` and `Box<Trait>` were trait objects."""
    if site.module.unit.crate.edition < 2021 or site.step is None:
        return
    children = parent.children()
    may_be_parameter = parent.kind is not Kind.IMPL or parent.child(Kind.GENERICS) is not None
    if parent.kind is Kind.IMPL:
        children = [child for child in children if child.kind not in (Kind.WHERE, Kind.MEMBERS)][-1:]
    elif parent.kind is Kind.QUALIFIER:
        children = children[:1]
    elif parent.kind is Kind.CONSTRAINT:
        children = children[1:]
    # A `$path` or an `$ident` counts as written where the macro uses it, and a `$ty` does not.
    is_in_old_code = any(isinstance(part, Token) and part.origin.edition < 2021 for part in parent.parts)
    for child in children:
        path = edits.resolved(child)
        if path.kind is not Kind.TYPE_PATH:
            continue
        is_old = (is_in_old_code and edits.current(child) is path) or _last_name(path).origin.edition < 2021
        if is_old and _is_trait_name(path, site, may_be_parameter):
            edits.replace(path, _trait_object(path.parts))


def _trait_object(path: Sequence[Node | Token]) -> Node:
    return Node(Kind.BOUNDS_TYPE, [made("dyn"), Node(Kind.BOUNDS, [Node(Kind.TYPE_PATH, path)])])


def _qualify_downcast(path: Node, site: Site, edits: Edits) -> None:
    """Before 2021, `Any::is` was `<dyn Any>::is`. Only such names are looked up, since paths are many."""
    name = _last_name(path)
    if name.origin.edition >= 2021 or not (name.text == "is" or name.text.startswith("downcast")):
        return
    after = len(path.parts) - path.parts.index(name) + 1  # the parts from the `::` before the name
    owner = Node(Kind.TYPE_PATH, path.parts[:-after])
    if not owner.parts or not _is_trait_name(owner, site, True):
        return
    for named in names.resolve(syntax.segments(owner), site, TYPES):
        entry = named.definition.entry
        for member in declarations.members(entry) if entry is not None else []:
            if isinstance(member.node, Item) and member.node.name and member.node.name.text == name.text:
                return
    parts = edits.current(path).parts
    qualifier = Node(Kind.QUALIFIER, [made("<"), _trait_object(parts[:-after]), made(">")])
    edits.revise_parts(path, [qualifier, *parts[-after:]])


def _last_name(path: Node) -> Token:
    return [
        first_token(path),
        *[part for part in path.parts if isinstance(part, Token) and part.kind == IDENT],
    ][-1]


def _is_trait_name(path: Node, site: Site, may_be_parameter: bool) -> bool:
    if not isinstance(syntax.path_start(path), Token):
        return False
    if path.child(Kind.CALL_SIGNATURE) is not None:
        return True
    segments = syntax.segments(path)
    name = segments[-1].text
    if (len(name) < 3 and may_be_parameter) or name == "Self" or not name[0].isupper():
        return False
    is_of_prelude = name in PRELUDE_TYPES and name not in FIRST_EDITIONS
    found = names.resolve(segments, site, TYPES, names.WRITTEN)
    if not found and not is_of_prelude:  # a glob or a macro may give it
        found = names.resolve(segments, site, TYPES)
    if found and found[0].definition.kind is not DefKind.STD:
        return found[0].definition.kind is DefKind.TRAIT
    if name == "Error":
        return bool(found) and found[0].definition.name.endswith("error::Error")
    return name in OBJECT_SAFE_TRAITS and (bool(found) or is_of_prelude or _has_glob_of_std(site.module))


def _has_glob_of_std(scope: Module) -> bool:
    """Its names cannot be looked up."""
    for glob in scope.imports.get("*", []):
        if any(named.definition.kind is DefKind.STD for named in names.resolve_import(glob, TYPES)):
            return True
    return scope.kind is DefKind.BLOCK and scope.parent is not None and _has_glob_of_std(scope.parent)


def respell_attribute(group: Group, unit: Unit) -> Group:
    """`#[no_mangle]` is `#[unsafe(no_mangle)]` from 2024."""
    tokens = without_fragments(group.tokens)
    if unit.crate.edition < 2024 or not tokens or tokens[0].origin.edition >= 2024:
        return group
    if tokens[0].text in _UNSAFE_ATTRIBUTES:
        return group.holding([made("unsafe"), made_group("(", group.tokens)])
    arguments = tokens[-1]
    if tokens[0].text != "cfg_attr" or not isinstance(arguments, Group):
        return group
    respelled: list[Token] = []
    for piece in split_at(arguments.tokens, ","):
        respelled += [*respell_attribute(group.holding(piece), unit).tokens, made(",")]
    return group.holding([tokens[0], arguments.holding(respelled[:-1])])
