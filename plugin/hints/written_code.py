"""What the user wrote at a span: the path or call there, and the imports around it."""

from contextlib import suppress

from expander.nameres.declarations import use_leaves
from grammar import syntax
from grammar.errors import CbhError
from grammar.kinds import Kind
from grammar.parser.entry import cursor_over, open_body
from grammar.parser.expressions import bracketed
from grammar.parser.token_stream import parse_stream
from grammar.tokens import IDENT, Group, Token, name_of
from grammar.tree import Body, Delimited, MacroCall, Node, first_token, last_token, split_attributes

UNWRAPPING = ("unwrap", "expect")
_PATHS = (Kind.PATH, Kind.TYPE_PATH, Kind.USE_TREE)


class WrittenCode:
    """`nodes` lead from the file down to `token`, the one at the offset."""

    def __init__(self, file: Body, offset: int) -> None:
        self.file = file
        self.nodes: list[Node] = []
        part: Node | Token | None = file
        while isinstance(part, Node):
            self.nodes.append(open_body(part) if isinstance(part, Body) else part)
            part = next((inner for inner in part.parts if _holds(inner, offset)), None)
            if isinstance(part, Group):
                part = _parsed(part)
        self.token = part

    def macros(self) -> set[str]:
        """The names of the macros whose calls enclose the token."""
        return {name_of(node.name()) for node in self.nodes if isinstance(node, MacroCall)}

    @property
    def names_macro(self) -> bool:
        is_called = any(
            isinstance(node, MacroCall) and syntax.macro_path(node) is self.nodes[-1] for node in self.nodes
        )
        return is_called or any(node.kind is Kind.ATTRIBUTE for node in self.nodes)

    @property
    def is_in_use(self) -> bool:
        return self.nodes[-1].kind is Kind.USE_TREE

    def path(self) -> list[str]:
        """The whole path that the token is a segment of, with the outer parts of a `use` tree."""
        if self.is_in_use:
            names = [name for node in self.nodes if node.kind is Kind.USE_TREE for name in _segments(node)]
            return names[:-1] if names[-1:] == ["self"] else names
        return _segments(self.nodes[-1]) if self.nodes[-1].kind in _PATHS else []

    def imported_below(self) -> list[list[str]]:
        """For `a` in `use a::{B, c::D}`, the rest of each path."""
        tree = self.nodes[-1]
        if not tree.child(Kind.USE_GROUP):
            return []
        return [path[len(_segments(tree)) :] for _, path in _imported(tree)]

    def arguments(self) -> list[Node] | None:
        """The arguments of the call whose function or method is at the token."""
        inner = self.nodes[-1]
        outer = self.nodes[max(0, len(self.nodes) - 2)]
        call = outer if outer.kind is Kind.CALL and syntax.callee(outer) is inner else inner
        listed = call.child(Kind.ARGUMENTS) if call.kind in (Kind.CALL, Kind.METHOD) else None
        return listed.children() if listed else None

    def fields(self) -> set[str]:
        """The names that start the fields of the struct expression whose path is at the token."""
        lists = [
            part for part in self.nodes[max(0, len(self.nodes) - 2)].parts if isinstance(part, Delimited)
        ]
        return {first_token(field).text for listed in lists for field in listed.children()}

    def chained(self) -> list[str]:
        """The methods that are called on the result."""
        names = []
        for inner, outer in zip(self.nodes[:0:-1], self.nodes[-2::-1], strict=True):
            if (
                outer.kind not in (Kind.CALL, Kind.METHOD, Kind.TRY, Kind.AWAIT)
                or outer.parts[0] is not inner
            ):
                break
            names += [name_of(syntax.method_name(outer))] if outer.kind is Kind.METHOD else []
        return names

    def expected_type(self) -> str:
        """The name of the type that a `let` or the function's end asks of the call, once it is unwrapped."""
        for inner, outer in zip(self.nodes[:0:-1], self.nodes[-2::-1], strict=True):
            is_unwrapping = outer.kind is Kind.METHOD and syntax.method_name(outer).text in UNWRAPPING
            if outer.kind in (Kind.LET, Kind.FUNCTION):
                declared = (outer.child(Kind.RETURN_TYPE) or outer).child(Kind.TYPE_PATH)
                return _segments(declared)[-1] if declared else ""
            is_tail = outer.kind is Kind.BLOCK and outer.parts[-1] is inner
            is_passing = outer.kind in (Kind.TRY, Kind.AWAIT, Kind.EXPRESSION_STATEMENT) and not outer.has(
                ";"
            )
            if not (
                is_unwrapping
                or is_tail
                or is_passing
                or (outer.kind is Kind.CALL and inner.kind is Kind.PATH)
            ):
                break
        return ""

    def bounds_of(self, name: list[str]) -> list[list[str]]:
        """The traits that a type parameter must have, by the items around here."""
        lists = [
            part
            for node in self.nodes
            for part in (node.child(Kind.GENERICS), node.child(Kind.WHERE))
            if part
        ]
        clauses = [
            clause for each in lists for clause in each.children() if [first_token(clause).text] == name
        ]
        listed = [bounds for clause in clauses if (bounds := clause.child(Kind.BOUNDS))]
        paths = [bound.child(Kind.TYPE_PATH) or bound for bounds in listed for bound in bounds.children()]
        return [_segments(path) for path in paths]

    def imports(self) -> list[tuple[str, list[str]]]:
        """Each name that a `use` around here binds, or `*`, with its path. The innermost come first."""
        items = [
            split_attributes(item)[1]
            for body in reversed(self.nodes)
            if isinstance(body, Body)
            for item in body.children()
        ]
        return [leaf for item in items if item.kind is Kind.USE for leaf in _imported(syntax.use_tree(item))]

    def in_full(self, path: list[str]) -> list[str]:
        """`path` with its first segment replaced by what it was imported as."""
        imports = dict(reversed(self.imports()))
        for _ in range(3):
            if not path or imports.get(path[0], path)[0] == path[0]:
                break
            path = [*imports[path[0]], *path[1:]]
        return path


def _holds(part: Node | Token, offset: int) -> bool:
    if isinstance(part, Node) and not isinstance(part, Delimited) and not part.parts:
        return False
    with suppress(IndexError):  # a node that starts or ends with an empty one
        return first_token(part).pos <= offset < last_token(part).end
    return isinstance(part, Node) and any(_holds(inner, offset) for inner in part.parts)


def _parsed(group: Group) -> Node:
    """A macro's or an attribute's arguments: expressions, if that is what they are."""
    try:
        return bracketed(cursor_over([group], group), Kind.MACRO_ARGUMENTS)
    except CbhError:
        return parse_stream(group)


def _segments(node: Node) -> list[str]:
    parts = node.parts[: node.find("as")] if node.has("as") else node.parts
    return [name_of(part) for part in parts if isinstance(part, Token) and part.kind == IDENT]


def _imported(tree: Node) -> list[tuple[str, list[str]]]:
    return [
        (leaf.name, [name_of(token) for token in leaf.path if token.kind == IDENT])
        for leaf in use_leaves(tree, [])
    ]
