"""The type of an expression or a pattern, as far as declarations and signatures show it.

Nothing is solved backwards. In

    fn names(input: &DeriveInput) { for attribute in &input.attrs { attribute.parse_meta(); } }

the receiver `attribute` is a variable. Its pattern is that of a `for`, so it is an element of `input.attrs`,
which is a field of the parameter's written type. Where a step has no answer, the type is `UNKNOWN`.
"""

from typing import NamedTuple

from expander.nameres.modules import TYPES, VALUES, Namespace
from grammar import syntax
from grammar.kinds import Kind
from grammar.literals import is_string
from grammar.tokens import LITERAL, Token, name_of
from grammar.tree import MacroCall, Node
from resolver.api.read import signatures
from resolver.api.read.path_walk import Found
from resolver.api.read.signatures import UNKNOWN, Signature, Term
from resolver.api.uses import std_types
from resolver.api.uses.meanings import Target
from resolver.api.uses.members import Members, ResolvedMember, instance, kind_of

_STD_VARIANTS = {"Some": ("Option", 0), "Ok": ("Result", 0), "Err": ("Result", 1)}
_TRANSPARENT = (Kind.PAREN, Kind.UNARY, Kind.KEYWORD_BLOCK, Kind.LABELED, Kind.EXPRESSION_STATEMENT, Kind.ARM)
_SAME_AS_PARENT = (Kind.OR_PATTERN, Kind.REF_PATTERN, Kind.BINDING, Kind.GUARD_PATTERN)
INTEGER = Term("{integer}")


class Callee(NamedTuple):
    target: Target
    signature: Signature
    receiver: Term  # what `Self` is
    arguments: list[Node]  # one for each of the signature's inputs, if the call is right


class Receivers:
    def __init__(self, members: Members) -> None:
        self.members = members
        self.code = members.code
        self._types: dict[Node, tuple[Term, list[Found]]] = {}
        self._consulted: list[Found] = []

    def type_of(self, node: Node, is_pattern: bool = False) -> Term:
        if node not in self._types:
            self._types[node] = UNKNOWN, []
            outer, self._consulted = self._consulted, []
            if node in self.code.scopes:
                self._types[node] = self._of_pattern(node) if is_pattern else self._of(node), self._consulted
            self._consulted = outer
        term, consulted = self._types[node]
        self._consulted += [one for one in consulted if one not in self._consulted]
        return term

    def grounds(self, node: Node) -> list[Found]:
        """The items of indexes whose signatures gave a node its type, the nearest last."""
        return self._types[node][1] if node in self._types else []

    def _signature(self, target: Target) -> Signature | None:
        if isinstance(target, Found):
            self._consulted.append(target)
        return self.members.signature(target)

    def member(self, access: Node) -> ResolvedMember | None:
        """What `receiver.name` or `receiver.name(…)` means."""
        receiver, name = self.type_of(self.code.children(access)[0]), name_of(syntax.method_name(access))
        return self.members.find(receiver, name, self.code.scopes[access], access.kind is Kind.MEMBER)

    def value(self, path: Node, namespace: Namespace = VALUES) -> ResolvedMember | None:
        """The item that a path names."""
        scope, tokens = self.code.scopes.get(path), syntax.segments(path)
        if scope is None:
            return None
        count = len(tokens) - (tokens[0].text == "::")
        if count > 1 or path.child(Kind.QUALIFIER):
            owner = self.members.written(path, count - 1)
            if member := self.members.find(owner, name_of(tokens[-1]), scope):
                return member
        if tokens[0].text == "Self" and count == 1:
            own = self.members.own_type(scope)
            return ResolvedMember(own.item, own) if own.item else None
        found = self.members.meanings.of(tokens, scope.site, namespace, anywhere=True)
        target = found[0].target if found else None
        target = self.members.lens(target) if isinstance(target, Found) else target
        return None if target is None else ResolvedMember(target, UNKNOWN)

    def binding_of(self, path: Node) -> Node | None:
        variables = self.code.scopes[path].variables
        binding = variables.binding_of(path) if variables and len(path.parts) == 1 else None
        return None if binding is None or is_constant(binding) else binding

    def callee(self, call: Node) -> Callee | None:
        first, *_, listed = self.code.children(call)
        arguments = self.code.children(listed)
        if call.kind is Kind.METHOD:
            member = self.member(call)
        else:
            is_path = first.kind in (Kind.PATH, Kind.TYPE_PATH) and not self.binding_of(first)
            member = self.value(first) if is_path else None
        declared = member and self._signature(member.target)
        if member is None or declared is None:
            return None
        if call.kind is Kind.CALL and declared.receiver and arguments:
            is_trait = kind_of(member.receiver.item) == "trait"
            own = self.type_of(arguments[0]).bare if is_trait else member.receiver
            return Callee(member.target, declared, own, arguments[1:])
        return Callee(member.target, declared, member.receiver, arguments)

    def values(self, callee: Callee, with_arguments: bool = True) -> dict[str, Term]:
        values: dict[str, Term] = {}
        signatures.match(callee.signature.subject, callee.receiver, values)
        wanted = {one.name for one in callee.signature.output.parts() if one.is_parameter} - values.keys()
        for expected, argument in zip(callee.signature.inputs, callee.arguments, strict=False):
            if with_arguments and not wanted.isdisjoint(one.name for one in expected.parts()):
                signatures.match(expected, self.type_of(argument), values)
        return values

    def _settled(self, term: Term) -> Term:
        """The type, with each associated type in it replaced by what its impl says."""
        term = term._replace(arguments=tuple(map(self._settled, term.arguments)))
        return (
            self.members.associated(term.arguments[0].bare, "", term.name[2:])
            if term.name[:2] == "::"
            else term
        )

    def _given(self, member: ResolvedMember | None) -> Term:
        """The type of a field, a constant, or what a constructor makes."""
        declared = member and self._signature(member.target)
        if member is None or declared is None or kind_of(member.target) in ("function", "method"):
            return UNKNOWN
        values: dict[str, Term] = {}
        signatures.match(declared.subject, member.receiver, values)
        return instance(declared.output, values)

    def element(self, term: Term) -> Term:
        term = term.bare
        for bound in term.arguments if term.name in ("impl", "dyn") else ():
            for constraint in bound.arguments:
                if constraint.name == "=Item":
                    return constraint.argument(0)
        return std_types.element(term) if term.item is None else self.members.associated(term, "", "Item")

    def _of(self, node: Node) -> Term:
        kind, children = node.kind, self.code.children(node)
        if kind is Kind.PATH:
            binding = self.binding_of(node)
            return self.type_of(binding, True) if binding else self._given(self.value(node))
        if kind is Kind.CALL or kind is Kind.METHOD:
            return self._of_call(node, children)
        if kind is Kind.MEMBER:
            base, name = self.type_of(children[0]).bare, syntax.method_name(node).text
            is_position = base.name == "()" and name.isdecimal()
            return base.argument(int(name)) if is_position else self._given(self.member(node))
        if kind is Kind.TRY:
            return self.type_of(children[0]).bare.argument(0)
        if kind is Kind.AWAIT:
            future = self.type_of(children[0])
            outputs = [one.argument(0) for one in future.parts() if one.name == "=Output"]
            return outputs[0] if outputs else future
        if kind is Kind.UNARY and node.has("*"):
            return self._dereferenced(children[-1])
        if kind in _TRANSPARENT or kind is Kind.BLOCK:
            return self.type_of(children[-1]) if children and not node.has(";") else UNKNOWN
        if kind is Kind.IF or kind is Kind.MATCH:
            branches = children[1:] if kind is Kind.IF else self.code.children(children[1])
            return next((one for one in map(self.type_of, branches) if one.name != UNKNOWN.name), UNKNOWN)
        if kind is Kind.CAST:
            return self.members.written(children[-1])
        if kind is Kind.STRUCT_LITERAL:
            return self._given(self.value(children[0], TYPES))
        if kind is Kind.TUPLE:
            return Term("()", tuple(map(self.type_of, children)))
        if kind is Kind.ARRAY:
            return Term("[;]", tuple(map(self.type_of, children[:1])))
        if kind is Kind.INDEX:
            base, index = self.type_of(children[0]).bare, self.code.children(children[1])[0]
            if base.item is not None:
                return self.members.associated(base, "Index", "Output")
            return base if index.kind is Kind.RANGE else base.argument(1 if base.name.endswith("Map") else 0)
        if kind is Kind.LITERAL:
            return _of_literal(node)
        if isinstance(node, MacroCall) and node.name().text in ("format", "vec"):
            elements = self.code.children(children[-1])[:1]
            return (
                Term("Vec", tuple(map(self.type_of, elements)))
                if node.name().text == "vec"
                else Term("String")
            )
        return UNKNOWN

    def _dereferenced(self, operand: Node) -> Term:
        """Not every reference is tracked, so for a type with `Deref`, `*x` may be that type or its target."""
        term = self.type_of(operand)
        if term.name[0] == "&":
            return term.argument(0)
        is_self = operand.kind is Kind.PATH and operand.has("self") and len(operand.parts) == 1
        is_certain = is_self or self.members.associated(term, "Deref", "Target").name == UNKNOWN.name
        return term if is_certain else UNKNOWN

    def _of_call(self, call: Node, children: list[Node]) -> Term:
        arguments = self.code.children(children[-1])
        if callee := self.callee(call):
            values = self.values(callee)
            types = map(
                self.members.written,
                last_generic_arguments(call if call.kind is Kind.METHOD else children[0]),
            )
            values |= zip(callee.signature.parameters, types, strict=False)
            result = self._settled(instance(callee.signature.output, values))
            if result.name != UNKNOWN.name:
                return result
        if call.kind is Kind.METHOD:
            receiver, name = self.type_of(children[0]).bare, name_of(syntax.method_name(call))
            if name in std_types.GIVE_THE_NAMED_TYPE and (written := last_generic_arguments(call)):
                named, wrapper = self.members.written(written[0]), std_types.GIVE_THE_NAMED_TYPE[name]
                return Term(wrapper, (named,)) if wrapper else named
            is_closure = (
                arguments and arguments[-1].kind is Kind.CLOSURE and name in std_types.TAKE_AN_ELEMENT
            )
            returned = self.type_of(self.code.children(arguments[-1])[-1]) if is_closure else UNKNOWN
            is_known = receiver.name != UNKNOWN.name
            return std_types.result(receiver, name, self.element(receiver), returned) if is_known else UNKNOWN
        if children[0].kind is not Kind.PATH:
            return UNKNOWN
        tokens = syntax.segments(children[0])
        name, given = name_of(tokens[-1]), tuple(map(self.type_of, arguments[:1]))
        if name in _STD_VARIANTS:
            return Term(_STD_VARIANTS[name][0], (UNKNOWN,) * _STD_VARIANTS[name][1] + given)
        if name in std_types.CONSTRUCTORS and len(tokens) > 1:
            made = self.members.written(children[0], len(tokens) - 1 - (tokens[0].text == "::"))
            if kind_of(made.item) not in ("module", "crate", "trait") and made.name not in (
                "Default",
                "From",
            ):
                return (
                    Term(made.name, given) if made.item is None and made.name in std_types.WRAPPERS else made
                )
        return UNKNOWN

    def _of_pattern(self, node: Node) -> Term:
        """The type of the value that it is matched against."""
        if node.kind is Kind.SELF_PARAMETER:
            return self.members.own_type(self.code.scopes[node])
        outer = self.code.parent(node)
        if outer is None:
            return UNKNOWN
        kind, siblings = outer.kind, self.code.children(outer)
        if kind in _SAME_AS_PARENT or (kind is Kind.TUPLE_PATTERN and len(outer.parts) == 1):
            return self.type_of(outer, True)
        if kind in (Kind.LET, Kind.PARAMETER) and outer.has(":"):
            return self.members.written(siblings[1])
        if kind in (Kind.LET, Kind.LET_CONDITION):
            return self.type_of(siblings[1]) if len(siblings) > 1 else UNKNOWN
        if kind is Kind.FOR:
            return self.element(self.type_of(siblings[1]))
        if kind is Kind.SLICE_PATTERN:
            return self.element(self.type_of(outer, True))
        if kind is Kind.TUPLE_PATTERN:
            whole = self.type_of(outer, True).bare
            return whole.argument(siblings.index(node)) if len(whole.arguments) == len(siblings) else UNKNOWN
        around = self.code.parent(outer)
        if around is None:
            return UNKNOWN
        if kind is Kind.PATTERN_TEST:
            return self.type_of(self.code.children(around)[0])
        if kind is Kind.ARGUMENTS:
            return self._of_payload(around, siblings, node)
        whole_node = self.code.parent(around)
        if whole_node is None:
            return UNKNOWN
        if kind is Kind.ARM:
            return self.type_of(self.code.children(whole_node)[0])
        if kind is Kind.PARAMETER:
            return self._of_closure_parameter(whole_node, self.code.children(around).index(outer))
        if kind in (Kind.NAMED_FIELD, Kind.SHORTHAND):
            return self._given(self.field(whole_node, outer))
        return UNKNOWN

    def field(self, whole: Node, field: Node) -> ResolvedMember | None:
        """The field that a part of a struct's pattern or literal names."""
        owner = self.value(self.code.children(whole)[0], TYPES)
        if owner is None:
            return None
        name = name_of(field_name(field))
        holder = (
            Term("variant", (), owner.target)
            if kind_of(owner.target) == "variant"
            else self.members.of_target(owner.target)
        )
        found = self.members.find(holder, name, self.code.scopes[whole], True)
        is_pattern = whole.kind is Kind.STRUCT_PATTERN
        return found and found._replace(receiver=self.type_of(whole, True).bare if is_pattern else holder)

    def _of_payload(self, pattern: Node, fields: list[Node], node: Node) -> Term:
        path, position = self.code.children(pattern)[0], fields.index(node)
        whole, member = self.type_of(pattern, True).bare, self.value(path)
        declared = member and self._signature(member.target)
        if declared is None:
            variant = _STD_VARIANTS.get(syntax.segments(path)[-1].text)
            return whole.argument(variant[1]) if variant and whole.name == variant[0] else UNKNOWN
        if any(one.has("..") for one in fields[:position]):
            position += len(declared.inputs) - len(fields)
        values: dict[str, Term] = {}
        signatures.match(declared.subject, whole, values)
        return (
            instance(declared.inputs[position], values) if 0 <= position < len(declared.inputs) else UNKNOWN
        )

    def _of_closure_parameter(self, closure: Node, position: int) -> Term:
        listed = self.code.parent(closure)
        call = listed and listed.kind is Kind.ARGUMENTS and self.code.parent(listed)
        if not call or call.kind not in (Kind.CALL, Kind.METHOD):
            return UNKNOWN
        callee = self.callee(call)
        for expected, argument in (
            zip(callee.signature.inputs, callee.arguments, strict=False) if callee else ()
        ):
            if callee and argument is closure:
                bounds = callee.signature.bounds_of(expected.bare.name) or expected.bare.arguments
                inputs = [
                    bound.argument(0).argument(position) for bound in bounds if bound.name.startswith("Fn")
                ]
                if (
                    inputs
                    and (given := instance(inputs[0], self.values(callee, False))).bare.name[0] not in "_:"
                ):
                    return given
        if call.kind is Kind.METHOD and position == 0:
            receiver, name = self.type_of(self.code.children(call)[0]).bare, syntax.method_name(call).text
            is_first = self.code.children(self.code.children(call)[-1])[0] is closure
            if receiver.name == "Result" and name in std_types.TAKE_THE_ERROR and is_first:
                return receiver.argument(1)
            return self.element(receiver) if name in std_types.TAKE_AN_ELEMENT else UNKNOWN
        return UNKNOWN


def last_generic_arguments(node: Node) -> list[Node]:
    """Those after a method's name, or after the last segment of a path."""
    last = node.parts[-2 if node.kind is Kind.METHOD else -1]
    return last.children() if isinstance(last, Node) and last.kind is Kind.GENERIC_ARGUMENTS else []


def field_name(field: Node) -> Token:
    return field.node(0).token(-1) if field.kind is Kind.SHORTHAND else field.token(0)


def is_constant(binding: Node) -> bool:
    """A capitalized name in a pattern is taken for a constant or a variant, as rustc's lints expect."""
    return (
        binding.kind is Kind.BINDING
        and len(binding.parts) == 1
        and name_of(syntax.word(binding))[0].isupper()
    )


def _of_literal(node: Node) -> Term:
    token = syntax.word(node)
    if token.kind != LITERAL:
        return Term("bool")
    if token.text.startswith(('b"', "br")):
        return Term("[;]", (Term("u8"),))
    return Term("str") if is_string(token) else INTEGER if token.text.isdecimal() else UNKNOWN
