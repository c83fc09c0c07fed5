"""Macro calls inside attributes."""

from __future__ import annotations

from expander.emit import editions, readable
from expander.expand.state import WalkState
from expander.failures import Status
from expander.nameres.modules import Site
from expander.rules.repetitions import MadeGroup
from grammar import syntax
from grammar.kinds import Kind
from grammar.lexer import WrittenGroup
from grammar.parser.cfg_predicates import parse_predicate
from grammar.parser.token_stream import parse_stream
from grammar.tokens import DocComment, Fragment, Group, Token, split_at, without_fragments
from grammar.tree import Delimited, Node


def walk_attribute(walker: WalkState, attribute: Node, site: Site) -> None:
    """Only the value in `#[name = value]` is expanded. Any other argument is a proc macro's to read."""
    attribute = walker.edits.replacement(attribute) or attribute  # what is left beside an expanded derive
    group = attribute.parts[-1] if attribute.parts else None
    if not isinstance(group, Group) or isinstance(group, DocComment):
        return
    if walker.selection.is_readable and readable.is_lint_attribute(attribute):
        walker.edits.remove(attribute)
        return
    if isinstance(group, WrittenGroup) and "!" not in group.written():
        return
    # A macro often writes the same attributes on every item. In 2015 their paths depend on the place.
    is_shared = isinstance(group, MadeGroup) and group.is_constant and walker.unit.crate.edition > 2015
    key = (group.origin.source, group.pos, walker.leaving)
    if is_shared and key in walker.attributes:
        walker.edits.revise_part(attribute, -1, walker.attributes[key])
        return
    tokens = without_fragments(group.tokens)
    if len(tokens) == 3 and tokens[1].text == "=":
        return
    content = parse_stream(_without_meta_fragments(editions.respell_attribute(group, walker.unit)))
    walker.edits.revise_part(attribute, -1, content)
    _metas(walker, content, site)
    if is_shared:
        walker.attributes[key] = content


def _metas(walker: WalkState, content: Delimited, site: Site) -> None:
    parts = content.parts
    for index, part in enumerate(parts):
        if not isinstance(part, Node):
            continue
        before = parts[index - 1] if index else None
        word = syntax.word(before).text if isinstance(before, Node) and before.kind is Kind.PATH else ""
        if isinstance(before, Token) and before.text == "=":
            walker.node(part, site)
        elif isinstance(part, Delimited) and (
            word == "cfg_attr" or (isinstance(before, Token) and before.text == "unsafe")
        ):
            pieces = split_at(part.group.tokens, ",")
            if word and pieces and parse_predicate(pieces[0]).holds(walker.unit.crate.cfg) is False:
                walker.keep([part], site, Status.INACTIVE)
            else:
                _metas(walker, part, site)
        elif part.kind is not Kind.PATH:
            walker.keep([part], site, Status.IN_PROC_MACRO)


def _without_meta_fragments(group: Group) -> Group:
    """A `$meta` needs no protecting, and is easier to read into as plain tokens."""
    if isinstance(group, WrittenGroup):
        return group
    tokens: list[Token] = []
    for token in group.tokens:
        if isinstance(token, Fragment) and token.text == "$meta":
            tokens += _without_meta_fragments(group.holding(token.tokens)).tokens
        else:
            tokens.append(_without_meta_fragments(token) if isinstance(token, Group) else token)
    return group.holding(tokens)
