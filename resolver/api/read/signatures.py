"""Signatures as values, which can be compared between releases and followed from a call to its result."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Final, NamedTuple

from expander.nameres.modules import Entry
from expander.prelude import PRIMITIVES
from grammar import syntax
from grammar.errors import CbhError
from grammar.kinds import Kind
from grammar.parser.entry import parse_file
from grammar.source import Source
from grammar.tokens import Token, leaves, name_of
from grammar.tree import Item, Node, resolved, tokens_of, without_attributes
from resolver.api.impl_headers import impl_types
from resolver.api.index import NONE, ROOT, TYPE_KINDS
from resolver.api.library import ApiCrate
from resolver.api.read.path_walk import Found, Walk
from resolver.api.std_items import SYSROOT

_NAMES_A_TYPE: Final = TYPE_KINDS | {"trait"}
_STD_MODULES: Final = ("io", "fmt", "result", "option", "error", "ops", "iter", "slice", "vec", "str", "ffi")


class Term(NamedTuple):
    """A type or a bound, without its lifetimes.

    Its name is the last segment of its path, or one of these: `$T` for a generic parameter, `::Item` for an
    associated type of its argument, `=Item` for a constraint, `()` for a tuple, `[]` for a slice, `[;]`,
    `&`, `&mut`, `*const`, `*mut`, `fn`, `impl` and `dyn`.
    """

    name: str
    arguments: tuple["Term", ...] = ()
    item: Found | Entry | None = None  # what the name stands for, if that is known

    @property
    def is_parameter(self) -> bool:
        return self.name[0] == "$"

    @property
    def bare(self) -> "Term":
        return self.arguments[0].bare if self.name[0] == "&" else self

    def argument(self, position: int) -> "Term":
        return self.arguments[position] if position < len(self.arguments) else UNKNOWN

    def parts(self) -> Iterator["Term"]:
        yield self
        for argument in self.arguments:
            yield from argument.parts()

    def given(self, values: Mapping[str, "Term"]) -> "Term":
        if self.name in values:
            return values[self.name]
        return self._replace(arguments=tuple([one.given(values) for one in self.arguments]))


UNKNOWN: Final = Term("_")
UNIT: Final = Term("()")
SELF: Final = Term("$Self")
_IO_ERROR: Final = Term("io::Error")

# What a path means, from its node, its segments and its generic arguments.
Naming = Callable[[Node, list[str], tuple[Term, ...]], Term]


class Signature(NamedTuple):
    """Of any item. A variant's or a tuple struct's fields are its inputs; a field's type is its output."""

    subject: Term = UNKNOWN  # what `Self` is
    parameters: tuple[str, ...] = ()  # its own, for types and constants
    defaults: int = 0  # how many of those may be left out
    lifetimes: int = 0
    bounds: tuple[tuple[Term, Term], ...] = ()  # with those of its impl
    qualifiers: frozenset[str] = frozenset()
    receiver: str = ""
    inputs: tuple[Term, ...] = ()
    output: Term = UNIT
    delimiter: str = ""  # around its parameters or fields
    are_constants: tuple[bool, ...] = ()  # for each of `parameters`

    def bounds_of(self, parameter: str) -> tuple[Term, ...]:
        return tuple([bound for bounded, bound in self.bounds if bounded.name == parameter])


def match(pattern: Term, actual: Term, values: dict[str, Term]) -> None:
    """Adds to `values` what the parameters in `pattern` must be for it to be `actual`."""
    pattern, actual = pattern.bare, actual.bare
    if pattern.is_parameter and actual.name != UNKNOWN.name:
        values.setdefault(pattern.name, actual)
    elif pattern.name == actual.name:
        for inner, given in zip(pattern.arguments, actual.arguments, strict=False):
            match(inner, given, values)


def _terms(nodes: list[Node], naming: Naming) -> tuple[Term, ...]:
    return tuple([term(node, naming) for node in nodes if not syntax.is_lifetime(node)])


def _call(node: Node, naming: Naming) -> tuple[Term, ...]:
    listed, result = node.child(Kind.PARAMETERS), node.child(Kind.RETURN_TYPE)
    inputs = Term("()", _terms(listed.children() if listed else [], naming))
    return inputs, Term("=Output", (term(syntax.returned_type(result), naming) if result else UNIT,))


def path_term(path: Node, naming: Naming, length: int | None = None) -> Term:
    """With `length`, only so many of its segments count."""
    segments: list[str] = []
    arguments: tuple[Term, ...] = ()
    for part in path.parts:
        if isinstance(part, Token) and part.text != "::":
            if len(segments) == length:
                break
            segments, arguments = [*segments, name_of(part)], ()
        elif isinstance(part, Node) and part.kind is Kind.GENERIC_ARGUMENTS:
            arguments = _terms(part.children(), naming)
        elif isinstance(part, Node) and part.kind is Kind.CALL_SIGNATURE:
            arguments = _call(part, naming)
    if qualifier := path.child(Kind.QUALIFIER):
        return projected(term(qualifier.node(1), naming), segments)
    return naming(path, segments, arguments)


def projected(base: Term, names: list[str]) -> Term:
    for name in names:
        base = Term(f"::{name}", (base,))
    return base


def term(node: Node, naming: Naming) -> Term:
    node = resolved(without_attributes(node))
    kind, children = node.kind, node.children()
    if kind is Kind.TYPE_PATH or kind is Kind.PATH:
        return path_term(node, naming)
    if kind is Kind.POINTER_TYPE:
        mark = syntax.operator(node).text[0]
        return Term(
            mark + ("mut" if node.has("mut") else "const" if mark == "*" else ""), _terms(children, naming)
        )
    if kind is Kind.TUPLE_TYPE:
        return term(children[0], naming) if len(node.parts) == 1 else Term("()", _terms(children, naming))
    if kind is Kind.ARRAY_TYPE:
        return Term("[;]" if node.has(";") else "[]", _terms(children, naming))
    if kind is Kind.BOUNDS_TYPE:
        return Term("impl" if node.has("impl") else "dyn", _bounds(node, naming))
    if kind is Kind.FN_TYPE:
        return Term("fn", _call(node, naming))
    if kind is Kind.CONSTRAINT:
        value = Term("impl", _bounds(node, naming)) if node.has(":") else term(children[-1], naming)
        return Term(f"={syntax.word(children[0]).text}", (value,))
    if kind in (Kind.BOUND, Kind.PARAMETER, Kind.UNNAMED_PARAMETER, Kind.FIELD):
        return term(children[-1], naming)
    if kind is Kind.MACRO_CALL:
        return naming(node, ["".join([token.text for token in leaves(tokens_of(node))])], ())
    return Term("".join([token.text for token in leaves(tokens_of(node))]) or "_")


def _bounds(owner: Node, naming: Naming) -> tuple[Term, ...]:
    """`?Sized` and `use<…>` ask for nothing, nor does any lifetime but `'static`."""
    listed = owner.child(Kind.BOUNDS)
    nodes = [resolved(node) for node in listed.children()] if listed else []
    return tuple(
        [
            term(node, naming)
            for node in nodes
            if node.has("'static") or not (syntax.is_lifetime(node) or node.has("?") or node.has("use"))
        ]
    )


def _parameter_name(parameter: Node) -> str:
    return "$" + name_of(syntax.parameter_name(parameter))


def parameter_names(item: Node) -> list[str]:
    return [_parameter_name(node) for node in syntax.type_parameters(item)]


def with_parameters(naming: Naming, known: Mapping[str, Term]) -> Naming:
    """`known` has `$Self` and the generic parameters, which hide the items of their names."""

    def named(path: Node, segments: list[str], arguments: tuple[Term, ...]) -> Term:
        meant = known.get(f"${segments[0]}") if segments else UNKNOWN
        return projected(meant, segments[1:]) if meant else naming(path, segments, arguments)

    return named


def signature(item: Node, outer: Node | None, naming: Naming, owner: Found | Entry | None) -> Signature:
    """`outer` is the impl, trait or type that has it as a member. `owner` is that type, or the item."""
    holder = outer or item
    known = {name: Term(name) for node in (holder, item) for name in parameter_names(node)}
    subject = SELF
    if holder.kind is Kind.IMPL:
        subject = term(impl_types(holder)[-1], with_parameters(naming, known))
    elif holder.kind is not Kind.TRAIT and isinstance(holder, Item) and holder.name is not None:
        subject = Term(name_of(holder.name), tuple(map(Term, parameter_names(holder))), owner)
    naming = with_parameters(naming, {**known, SELF.name: subject})
    bounds: list[tuple[Term, Term]] = []
    for node in dict.fromkeys((holder, item)):
        for parameter in syntax.generic_parameters(node):
            if not syntax.is_lifetime(parameter):
                bounds += [(Term(_parameter_name(parameter)), one) for one in _bounds(parameter, naming)]
        clause = node.child(Kind.WHERE)
        for predicate in map(without_attributes, clause.children() if clause else ()):
            if predicate.has(":") and not syntax.is_lifetime(predicate):
                bounded = term(predicate.node(predicate.find(":") - 1), naming)
                bounds += [(bounded, one) for one in _bounds(predicate, naming)]
    bounds += [(SELF, one) for one in _bounds(item, naming)]
    own = syntax.type_parameters(item)
    listed = item.child(Kind.PARAMETERS) or item.child(Kind.TUPLE_FIELDS)
    inputs = [without_attributes(node) for node in listed.children()] if listed else []
    receiver = inputs.pop(0) if inputs and inputs[0].kind is Kind.SELF_PARAMETER else None
    has_braces = item.kind is not Kind.FUNCTION and (item.child(Kind.FIELD_LIST) or item.child(Kind.FIELDS))
    return Signature(
        subject,
        tuple(map(_parameter_name, own)),
        sum([node.has("=") for node in own]),
        len(syntax.generic_parameters(item)) - len(own),
        tuple(bounds),
        frozenset([word for word in ("unsafe", "async", "const", "mut") if item.has(word)]),
        "" if receiver is None else _receiver(receiver),
        _terms(inputs, naming),
        _output(item, subject, naming),
        "(" if listed else "{" if has_braces else "",
        tuple([node.has("const") for node in own]),
    )


def _receiver(node: Node) -> str:
    return "self" if not node.has("&") else "&mut self" if node.has("mut") else "&self"


def _output(item: Node, subject: Term, naming: Naming) -> Term:
    if item.kind is Kind.FUNCTION:
        result = item.child(Kind.RETURN_TYPE)
        return term(syntax.returned_type(result), naming) if result else UNIT
    if item.kind is Kind.FIELD:
        return term(item.children()[-1] if not item.has(":") else item.node(item.find(":") + 1), naming)
    mark = item.find("=" if item.kind is Kind.TYPE_ALIAS else ":")
    if item.kind in (Kind.CONST, Kind.STATIC, Kind.TYPE_ALIAS):
        return term(item.node(mark + 1), naming) if mark >= 0 else UNKNOWN
    return subject


def _parsed(crate: ApiCrate, text: str, kind: str) -> Node | None:
    """The index keeps a signature as text. None for one that is no item, as a derive's."""
    key = "parsed", text, kind
    if key not in crate.library.memo:
        crate.library.memo[key] = _parse(text, kind)
    node: Node | None = crate.library.memo[key]
    return node


def _parse(text: str, kind: str) -> Node | None:
    if kind == "field" and not re.match(r"(?:pub(?:\(.*?\))? +)?[\w#]+ *:(?!:)", text):
        text = "field: " + re.sub(r"^pub(?:\(.*?\))? +", "", text)
    ending = "\n{}" if kind in ("impl", "trait", "enum", "union") else "\n;"
    for edition in (2021, 2015):
        with suppress(CbhError):
            body_kind = (
                Kind.FIELDS if kind == "field" else Kind.VARIANTS if kind == "variant" else Kind.MEMBERS
            )
            source = Source("", text + ("" if kind in ("field", "variant") else ending), edition)
            nodes = [without_attributes(node) for node in parse_file(source, body_kind).children()]
            if nodes and isinstance(nodes[0], Item):
                return nodes[0]
    return None


def _types_named(crate: ApiCrate, name: str) -> list[Found]:
    key = "types by name", crate
    if key not in crate.library.memo:
        table: dict[str, list[Found]] = {}
        for number, row in enumerate(crate.index.items):
            if row[0] in _NAMES_A_TYPE:
                table.setdefault(row[1], []).append(Found(crate, number))
        crate.library.memo[key] = table
    found: list[Found] = crate.library.memo[key].get(name, [])
    return found or [one for one in Walk().child(Found(crate, ROOT), name) if one.item.kind in _NAMES_A_TYPE]


def _takes(found: Found, arguments: int) -> bool:
    node = _parsed(found.crate, found.item.signature, found.item.kind)
    own = syntax.type_parameters(node) if node else []
    return sum([not one.has("=") for one in own]) <= arguments <= len(own)


def _likeliest(crate: ApiCrate, file: int, segments: list[str], arguments: int) -> Found | None:
    """The index has no imports, so a name is taken for the crate's nearest type that has it."""
    *modules, name = segments
    if name in PRIMITIVES or (modules and modules[0] in SYSROOT):
        return None
    if modules and modules[0] in crate.crate.dependencies:
        return next(iter(Walk().targets(crate, ("::".join(segments),), _NAMES_A_TYPE)), None)
    if len(modules) == 1 and modules[0] in _STD_MODULES:
        return None
    fitting = [one for one in _types_named(crate, name) if _takes(one, arguments)]

    def nearness(one: Found) -> tuple[bool, bool, int]:
        item, home = one.item, crate.index.files[file] if file != NONE else ""
        there = one.crate.index.files[item.span[0]] if item.span[0] != NONE else ""
        shared = sum(
            [a == b for a, b in zip(re.split(r"[/.\\]", home), re.split(r"[/.\\]", there), strict=False)]
        )
        return bool(modules) and modules[-1] in item.path.split("::"), one.is_built, shared

    return max(fitting, key=nearness) if len(fitting) > 1 else next(iter(fitting), None)


def applied(alias: Signature, arguments: tuple[Term, ...]) -> Term:
    """What an alias stands for."""
    given = dict.fromkeys(alias.parameters, UNKNOWN) | dict(zip(alias.parameters, arguments, strict=False))
    return alias.output.given(given)


def of_item(found: Found, arguments: tuple[Term, ...] = ()) -> Term:
    """The type that an item names, through aliases."""
    item = found.item
    if item.kind == "type_alias" and (alias := signature_of(found)):
        return applied(alias, arguments)
    return Term(item.name, arguments, found if found.stand_in is None else None)


def of_io(path: Sequence[str], arguments: tuple[Term, ...]) -> Term | None:
    """A crate's own `Error` is told from `io::Error`, since moving between the two is a common break."""
    if list(path[-2:]) == ["io", "Result"]:
        return Term("Result", (*arguments, _IO_ERROR))
    return _IO_ERROR if list(path[-2:]) == ["io", "Error"] else None


def _in_index(crate: ApiCrate, file: int) -> Naming:
    def named(path: Node, segments: list[str], arguments: tuple[Term, ...]) -> Term:
        if in_io := of_io(segments, arguments):
            return in_io
        count = sum([one.name[0] != "=" for one in arguments])
        key = "type named", crate, file, tuple(segments), count
        if key not in crate.library.memo:
            crate.library.memo[key] = _likeliest(crate, file, segments, count)
        found: Found | None = crate.library.memo[key]
        return of_item(found, arguments) if found else Term(segments[-1], arguments)

    return named


def signature_of(found: Found) -> Signature | None:
    """None for a module or a macro, and for an alias that is defined by itself."""
    crate, memo = found.crate, found.crate.library.memo
    key = "signature", crate, found.number, found.stand_in
    if key not in memo:
        memo[key] = None
        item = found.item
        node = (
            None if item.kind in ("module", "crate", "macro") else _parsed(crate, item.signature, item.kind)
        )
        owner = Found(crate, item.owner) if item.owner != NONE else None
        if owner and owner.item.kind == "variant":
            owner = Found(crate, owner.item.owner)
        outer = owner and _parsed(crate, owner.item.signature, owner.item.kind)
        if item.impl != NONE:
            outer = _parsed(crate, crate.index.impl(item.impl).header, "impl")
        if node is not None:
            memo[key] = signature(node, outer, _in_index(crate, item.span[0]), owner or found)
    result: Signature | None = memo[key]
    return result


def in_impl(crate: ApiCrate, header: str, text: str, file: int) -> Signature | None:
    """Of something that an impl of a trait defines."""
    outer, node = _parsed(crate, header, "impl"), _parsed(crate, text, "method")
    return signature(node, outer, _in_index(crate, file), None) if outer and node else None


def impl_terms(crate: ApiCrate, header: str, file: int) -> tuple[Term, ...]:
    """The trait if there is one, then the implementing type."""
    node = _parsed(crate, header, "impl")
    known = {name: Term(name) for name in (SELF.name, *parameter_names(node))} if node else {}
    return _terms(impl_types(node), with_parameters(_in_index(crate, file), known)) if node else ()
