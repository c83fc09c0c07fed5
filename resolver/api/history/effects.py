"""Whether one difference in an item matters at one place that names it."""

from collections.abc import Iterator

from expander.prelude import PRIMITIVES
from grammar import syntax
from grammar.kinds import Kind
from grammar.tokens import LIFETIME, name_of
from grammar.tree import Item, Node, first_token, tokens_of
from resolver.api.history.comparison import Comparison, Fate
from resolver.api.history.differences import Aspect, Difference, has_other_sort_of_parameter
from resolver.api.history.records import Effect
from resolver.api.impl_headers import impl_types
from resolver.api.index import BLANKET, OPEN_ENDED
from resolver.api.indexing.macro_attributes import derives
from resolver.api.read import implementations, signatures
from resolver.api.read.path_walk import Found
from resolver.api.read.signatures import UNKNOWN, Signature, Term, signature_of
from resolver.api.uses.mentions import Mention, Role
from resolver.api.uses.receivers import INTEGER, Receivers, is_constant, last_generic_arguments

GONE = (Aspect.REMOVED, Aspect.MOVED, Aspect.RENAMED, Aspect.FEATURE)
_OF_A_SIGNATURE = (Aspect.QUALIFIER, Aspect.RECEIVER, Aspect.PARAMETERS, Aspect.RESULT, Aspect.GENERICS)
_CONVERSIONS = ("Into", "AsRef", "Borrow", "TryInto", "ToString", "Display", "IntoIterator")
_INFERRED = ("collect", "into", "sum", "product")
_CONSTRUCTIONS = (Kind.CALL, Kind.STRUCT_LITERAL, Kind.STRUCT_PATTERN, Kind.TUPLE_STRUCT_PATTERN)
_INTEGERS = frozenset(name for name in PRIMITIVES if name[0] in "iu")
_COERCIONS = {"String": "str", "Vec": "[]", "[;]": "[]", "PathBuf": "Path"}


def is_known(term: Term) -> bool:
    return term.bare.name[0] not in "_$:" and term.bare.name not in ("impl", "dyn")


def _is_function(term: Term) -> bool:
    return term.name == "fn" or (
        term.name == "impl" and any(one.name.startswith("Fn") for one in term.arguments)
    )


def _bounds_on(taken: Term, signature: Signature) -> tuple[Term, ...] | None:
    """None if the type of a parameter is not generic."""
    if taken.is_parameter:
        return signature.bounds_of(taken.name)
    return taken.arguments if taken.name == "impl" else None


def _takes_its_type(value: Node) -> bool:
    """`x.collect()` has the type that is expected of it, and a generic parameter expects none."""
    if value.kind is Kind.METHOD:
        return syntax.method_name(value).text in _INFERRED and value.child(Kind.GENERIC_ARGUMENTS) is None
    return [token.text for token in tokens_of(value)[:3]] == ["Default", "::", "default"]


class Effects:
    """`before` and `after` give the types of one crate's code with each release."""

    def __init__(self, comparison: Comparison, before: Receivers, after: Receivers) -> None:
        self.comparison = comparison
        self.code = before.code
        self.before, self.after = before, after

    def of(self, mention: Mention, fate: Fate, difference: Difference) -> Effect | None:
        aspect = difference.aspect
        if aspect in GONE or aspect is Aspect.SERIES:
            return Effect.BREAKS
        if aspect is Aspect.DEPRECATED:
            return None if mention.role is Role.DEFINITION else Effect.WARNS
        if mention.role is Role.DEFINITION:
            return Effect.BREAKS if aspect in _OF_A_SIGNATURE else None
        if mention.role is Role.IMPORT or not mention.is_last or fate.heir is None:
            return None
        if aspect is Aspect.RULES:
            return Effect.MAY_BREAK
        if aspect is Aspect.IMPLS:
            return self._of_lost_impls(mention, difference)
        if aspect is Aspect.REQUIRED or (aspect is Aspect.BOUNDS and fate.old.item.kind == "trait"):
            return self._of_requirement(mention, difference)
        old, new = signature_of(fate.old), signature_of(fate.heir)
        if old is None or new is None:
            return None
        if aspect is Aspect.KIND:
            is_trait = "trait" in (fate.old.item.kind, fate.heir.item.kind)
            return Effect.BREAKS if is_trait or self._whole(mention) is not None else None
        if aspect is Aspect.FIELDS:
            return self._of_fields(mention, old, new, bool(fate.heir.item.flags & OPEN_ENDED))
        if aspect is Aspect.GENERICS:
            return self._of_generics(mention, old, new)
        if aspect is Aspect.RESULT:
            return self._of_result(mention, fate, old, new)
        call = self._whole(mention)
        if call is None or call.kind not in (Kind.CALL, Kind.METHOD):
            return None
        if aspect is Aspect.QUALIFIER:
            is_constant_code = mention.scope.item is not None and (
                mention.scope.item.has("const") or mention.scope.item.kind is Kind.STATIC
            )
            return Effect.BREAKS if difference.names != ("const",) or is_constant_code else None
        if aspect is Aspect.RECEIVER:
            if not (old.receiver and new.receiver):
                return Effect.BREAKS
            return None if new.receiver == "&self" else Effect.MAY_BREAK
        return (
            self._of_arguments(call, old, new, difference)
            if aspect in (Aspect.PARAMETERS, Aspect.BOUNDS)
            else None
        )

    def _whole(self, mention: Mention) -> Node | None:
        """The call, literal or pattern that a name heads."""
        node = mention.node
        if node.kind is Kind.METHOD:
            return node
        outer = self.code.parent(node)
        is_head = outer is not None and outer.kind in _CONSTRUCTIONS and self.code.children(outer)[0] is node
        return outer if is_head else None

    def _listed(self, whole: Node) -> list[Node]:
        return self.code.children(self.code.children(whole)[-1])

    def _of_fields(
        self, mention: Mention, old: Signature, new: Signature, is_open_ended: bool
    ) -> Effect | None:
        whole = self._whole(mention)
        if whole is None:  # a unit, or only the name of a type
            is_unit = not old.delimiter and (
                mention.node.kind is not Kind.TYPE_PATH or mention.receiver is not None
            )
            return Effect.BREAKS if is_unit else None
        has_rest = any(one.has("..") and one.kind in (Kind.WORD, Kind.BASE) for one in self._listed(whole))
        if whole.kind is Kind.STRUCT_PATTERN:
            return None if has_rest else Effect.BREAKS
        is_spared = has_rest and old.delimiter == new.delimiter and not is_open_ended
        return None if is_spared else Effect.BREAKS

    def _of_generics(self, mention: Mention, old: Signature, new: Signature) -> Effect | None:
        node = mention.node
        listed = last_generic_arguments(node)
        lifetimes = sum([first_token(one).kind == LIFETIME for one in listed])
        types = len([one for one in listed if one.kind is not Kind.CONSTRAINT]) - lifetimes
        is_inferred = not types and (node.kind is not Kind.TYPE_PATH or self._whole(mention) is not None)
        if not is_inferred and not len(new.parameters) - new.defaults <= types <= len(new.parameters):
            return Effect.BREAKS
        if types and has_other_sort_of_parameter(old, new):
            return Effect.BREAKS
        item = mention.scope.item
        may_elide = item is None or item.kind in (Kind.FUNCTION, Kind.CONST, Kind.STATIC)
        return Effect.BREAKS if lifetimes != new.lifetimes and (lifetimes or not may_elide) else None

    def _of_result(self, mention: Mention, fate: Fate, old: Signature, new: Signature) -> Effect | None:
        """A method call, a `match` or the like on the changed value is left to `downstream`."""
        if fate.old.item.kind in ("type_alias", "assoc_type"):
            return None
        is_call = fate.old.item.kind in ("function", "method")
        value = self._whole(mention) if is_call else mention.node
        if value is None or value.kind is Kind.SHORTHAND:
            return None
        if value.kind is Kind.NAMED_FIELD:
            whole = self.code.parent(self.code.parents[value])
            is_literal = whole is not None and whole.kind is Kind.STRUCT_LITERAL
            return (
                self._of_value(self.code.children(value)[-1], old.output, new.output) if is_literal else None
            )
        outer = self.code.parent(value)
        if _is_function(old.output) and not _is_function(new.output):
            return Effect.BREAKS if self._must_be_callable(value, mention.scope.item) else None
        while outer is not None and (
            outer.kind in (Kind.TRY, Kind.AWAIT, Kind.UNARY) or self._keeps_error(outer, value)
        ):
            value, outer = outer, self.code.parent(outer)
        if outer is None or (outer.kind is Kind.EXPRESSION_STATEMENT and outer.has(";")):
            return None
        was, now = self.before.type_of(value), self.after.type_of(value)
        if is_known(was) and is_known(now) and not self.differ(was, now):
            return None
        is_followed = outer.kind in (Kind.METHOD, Kind.MEMBER, Kind.MATCH, Kind.LET_CONDITION, Kind.FOR)
        if (
            (is_followed or (outer.kind is Kind.LET and not outer.has(":")))
            and is_known(was)
            and is_known(now)
        ):
            return None
        return Effect.MAY_BREAK if self.differ(old.output, new.output) else None

    def _must_be_callable(self, value: Node, function: Node | None) -> bool:
        """It is called, returned as an `impl Fn`, or passed to something that will call it."""
        outer = self.code.parent(value)
        if outer is not None and outer.kind is Kind.EXPRESSION_STATEMENT and not outer.has(";"):
            outer = self.code.parent(outer)
        around = outer and self.code.parent(outer)
        if outer is None or around is None:
            return False
        if outer.kind is Kind.BLOCK and around is function:
            declared = self.after.members.declared(around)
            return declared is not None and _is_function(declared.output)
        if outer.kind is Kind.ARGUMENTS and around.kind in (Kind.CALL, Kind.METHOD):
            callee = self.after.callee(around)
            return callee is not None and any(
                _is_function(taken) or _is_function(Term("impl", callee.signature.bounds_of(taken.name)))
                for argument, taken in zip(callee.arguments, callee.signature.inputs, strict=False)
                if argument is value
            )
        return outer.kind is Kind.CALL and self.code.children(outer)[0] is value

    def _keeps_error(self, call: Node, value: Node) -> bool:
        is_map = call.kind is Kind.METHOD and syntax.method_name(call).text == "map"
        return is_map and self.before.type_of(value).name == "Result"

    def differ(self, old: Term, new: Term) -> bool:
        """Whether two types differ in a part that is known of both."""
        old, new = old.bare, new.bare
        if not is_known(old) or not is_known(new):
            return False
        return self.comparison.renamed(old) != new.name or any(map(self.differ, old.arguments, new.arguments))

    def _of_arguments(
        self, call: Node, old: Signature, new: Signature, difference: Difference
    ) -> Effect | None:
        arguments = self._listed(call)[call.kind is Kind.CALL and bool(old.receiver) :]
        if len(old.inputs) != len(new.inputs):
            return Effect.BREAKS if len(arguments) != len(new.inputs) else None
        effects: list[Effect | None] = []
        for position, (argument, was, now) in enumerate(zip(arguments, old.inputs, new.inputs, strict=False)):
            bounds = _bounds_on(now.bare, new)
            is_changed = difference.aspect is Aspect.PARAMETERS and str(position) in difference.names
            if bounds is not None and is_changed and is_known(was) and _takes_its_type(argument):
                effects.append(Effect.BREAKS)
            elif bounds is not None:
                asked = [one for one in bounds if is_changed or one.name in difference.names]
                effects += [self._of_bound(argument, was, one) for one in asked]
            elif is_changed:
                effects.append(self._of_value(argument, was, now))
        return Effect.BREAKS if Effect.BREAKS in effects else Effect.MAY_BREAK if any(effects) else None

    def _of_value(self, argument: Node, was: Term, now: Term) -> Effect | None:
        given = self.after.type_of(argument).bare
        if (was.name[0] == "&") != (now.name[0] == "&") or (was.name, now.name) == ("&", "&mut"):
            return Effect.BREAKS if is_known(was) else Effect.MAY_BREAK
        if given.name == INTEGER.name:
            return None if now.bare.name in _INTEGERS else Effect.BREAKS
        if is_known(given) and now.bare.name in (given.name, _COERCIONS.get(given.name)):
            return None
        if not self.differ(was, now) and is_known(was):
            return None
        is_converted = argument.kind is Kind.METHOD and syntax.method_name(argument).text == "into"
        return Effect.BREAKS if is_known(was) and not is_converted else Effect.MAY_BREAK

    def _of_bound(self, argument: Node, was: Term, bound: Term) -> Effect | None:
        given = self.after.type_of(argument).bare
        given = given if is_known(given) or not is_known(was) else was.bare
        if isinstance(bound.item, Found) and is_known(given) and bound.item.item.kind == "trait":
            return None if _may_implement(given, bound.item) else Effect.BREAKS
        is_loosened = bound.name in _CONVERSIONS or any(one.name == was.bare.name for one in bound.parts())
        return Effect.MAY_BREAK if is_known(was) and not is_loosened and bound.name != "'static" else None

    def _of_requirement(self, mention: Mention, difference: Difference) -> Effect | None:
        impl = mention.scope.item
        if impl is None or impl.kind is not Kind.IMPL or not impl.has("for"):
            return None
        if self.code.edits.resolved(impl_types(impl)[0]) is not mention.node:
            return None
        if difference.aspect is Aspect.BOUNDS:
            return Effect.MAY_BREAK
        members = self.code.children(self.code.children(impl)[-1])
        defined = {name_of(one.name) for one in members if isinstance(one, Item) and one.name}
        return None if defined.issuperset(difference.names) else Effect.BREAKS

    def _of_lost_impls(self, mention: Mention, difference: Difference) -> Effect | None:
        """A derive needs the trait of each field's type."""
        holder = mention.scope.holder
        entry = self.code.entries.get(holder) if holder is not None and holder is mention.scope.item else None
        derived = {
            name_of(path[-1]) for meta in (entry.attributes.metas if entry else ()) for path in derives(meta)
        }
        return None if derived.isdisjoint(difference.names) else Effect.BREAKS

    def exhausted_match(self, mention: Mention) -> Node | None:
        """The `match` whose arm has this variant, if no arm would take a new one."""
        node, steps = self._whole(mention) or mention.node, list[tuple[str, int]]()
        while (outer := self.code.parent(node)) is not None and outer.kind is not Kind.ARM:
            if outer.kind in (Kind.ARGUMENTS, Kind.TUPLE_PATTERN):
                whole = self.code.parent(outer) if outer.kind is Kind.ARGUMENTS else outer
                if whole is None or whole.kind not in (Kind.TUPLE_STRUCT_PATTERN, Kind.TUPLE_PATTERN):
                    return None
                steps.insert(0, (self._constructor(whole), self.code.children(outer).index(node)))
                outer = whole
            elif outer.kind not in (Kind.OR_PATTERN, Kind.REF_PATTERN, Kind.BINDING):
                return None
            node = outer
        arms = outer and self.code.children(outer)[0] is node and self.code.parent(outer)
        if not arms:
            return None
        patterns = [
            self.code.children(arm)[0]
            for arm in self.code.children(arms)
            if arm.kind is Kind.ARM and not arm.has("if")
        ]
        return None if any(self._takes_any(one, steps) for one in patterns) else self.code.parent(arms)

    def _constructor(self, pattern: Node) -> str:
        return (
            syntax.segments(pattern.children()[0])[-1].text
            if pattern.kind is Kind.TUPLE_STRUCT_PATTERN
            else "()"
        )

    def _takes_any(self, pattern: Node, steps: list[tuple[str, int]]) -> bool:
        inner = self.code.children(pattern)
        if pattern.kind is Kind.WORD or (pattern.kind is Kind.BINDING and not inner):
            return not is_constant(pattern)
        if pattern.kind in (Kind.OR_PATTERN, Kind.REF_PATTERN, Kind.BINDING):
            return any(self._takes_any(one, steps) for one in inner)
        if (
            not steps
            or pattern.kind not in (Kind.TUPLE_STRUCT_PATTERN, Kind.TUPLE_PATTERN)
            or self._constructor(pattern) != steps[0][0]
        ):
            return False
        fields = inner if pattern.kind is Kind.TUPLE_PATTERN else self._listed(pattern)
        return any(one.has("..") for one in fields) or any(
            self._takes_any(one, steps[1:]) for one in fields[steps[0][1] :][:1]
        )

    def downstream(self, node: Node) -> Iterator[tuple[Node, Effect]]:
        """The value that a node uses, if its type has changed, with the effect on that use."""
        if node.kind in (Kind.METHOD, Kind.MEMBER, Kind.INDEX, Kind.TRY):
            value = self.code.children(node)[0]
            was, now = self.before.type_of(value).bare, self.after.type_of(value).bare
            if (
                node.kind is Kind.TRY
                and was.name == now.name == "Result"
                and self._needs_conversion(node, was, now)
            ):
                yield value, Effect.MAY_BREAK
            if not is_known(was) or not is_known(now) or self.comparison.renamed(was) == now.name:
                return
            if node.kind in (Kind.INDEX, Kind.TRY):
                yield value, Effect.MAY_BREAK
            elif self.after.member(node) is None:
                is_sure = self.before.member(node) is not None
                if (
                    is_sure
                    or self.after.type_of(node).name == UNKNOWN.name
                    or not isinstance(now.item, Found)
                ):
                    yield value, Effect.BREAKS if is_sure else Effect.MAY_BREAK
        elif node.kind in (
            Kind.TUPLE_STRUCT_PATTERN,
            Kind.STRUCT_PATTERN,
            Kind.TUPLE_PATTERN,
        ) or self._is_unit_pattern(node):
            was, now = self.before.type_of(node, True).bare, self.after.type_of(node, True).bare
            if is_known(was) and is_known(now) and self.comparison.renamed(was) != now.name:
                yield node, Effect.BREAKS

    def _needs_conversion(self, node: Node, was: Term, now: Term) -> bool:
        """Whether a `?` passed on the function's own type of error, and now gets another."""
        function = self.code.scopes[node].item
        outer = self.code.parent(node)
        while outer is not None and outer is not function and outer.kind is not Kind.CLOSURE:
            outer = self.code.parent(outer)
        if function is None or outer is not function:
            return False
        old, new = self.before.members.declared(function), self.after.members.declared(function)
        if old is None or new is None or old.output.name != "Result":
            return False
        had, returned = was.argument(1), new.output.argument(1)
        is_own_error = is_known(had) and had.name == old.output.argument(1).name
        return is_own_error and is_known(returned) and now.argument(1).name != returned.name

    def _is_unit_pattern(self, node: Node) -> bool:
        outer = self.code.parent(node)
        is_path = (
            node.kind is Kind.TYPE_PATH
            and outer is not None
            and outer.kind in (Kind.ARM, Kind.OR_PATTERN, Kind.ARGUMENTS, Kind.REF_PATTERN)
        )
        return is_path or is_constant(node)


def _may_implement(given: Term, trait: Found) -> bool:
    if given.item is not None and not isinstance(given.item, Found):
        return True  # the workspace's own impl is reported where it stands
    for one in implementations.implementors(trait):
        subject = signatures.impl_terms(one.crate, one.impl.header, one.impl.span[0])[-1:]
        names = {term.bare.name for term in subject}
        is_number = given.name == INTEGER.name and not names.isdisjoint(_INTEGERS)
        if one.impl.flags & BLANKET or is_number or given.name in names or not names:
            return True
    return False
