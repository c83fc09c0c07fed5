"""Respells what a macro of one edition wrote, for a crate of another.

What syntax decides is rewritten. Where only types decide, the call is marked with a note.
Words that became keywords are the printer's to escape.
"""

from __future__ import annotations

from typing import Final

from expander import names
from expander.failures import UNNAMEABLE, Failure
from expander.modules import TYPES, Site, Unit
from expander.records import Journal
from expander.standard import FORMAT_INDEX, OBJECT_SAFE_TRAITS
from grammar.keywords import LATE_KEYWORDS, words
from grammar.lexer import WrittenGroup
from grammar.literals import is_string, string_literal, string_value
from grammar.parser.cursor import Parts
from grammar.tokens import IDENT, Group, Token, made, made_group, split_at, without_fragments
from grammar.tree import Body, Delimited, MacroCall, Node, first_token, made_block, resolved, split_attributes

KINDS: Final = words(
    "if while block closure method await async_block bounds_type pointer_type generic_arguments type_alias "
    "range_pattern unnamed_parameter function call literal "
    "tuple_pattern slice_pattern tuple_struct_pattern struct_pattern"
)
_UNSAFE_ATTRIBUTES: Final = ("no_mangle", "export_name", "link_section")
PANICS: Final = ("panic", "unreachable", "assert", "debug_assert")


def respell(node: Node, site: Site, journal: Journal) -> None:
    kind = node.kind
    target = site.module.unit.crate.edition
    if kind in ("pointer_type", "generic_arguments", "type_alias", "impl"):
        _add_dyn(node, site)
        return
    token = _deciding_token(node)
    if token is None:
        return
    written = token.origin.edition
    if kind == "bounds_type":
        _respell_bounds(node, target)
    elif written == target:
        return
    elif kind == "foreign_block" and target >= 2024 and not node.has("unsafe"):
        node.parts.insert(node.find("extern"), made("unsafe"))
    elif kind == "range_pattern" and token.text == "..." and target >= 2021:
        node.parts[node.find("...")] = made("..=")
    elif kind == "unnamed_parameter" and written == 2015 and token.text != "...":
        node.parts[:0] = [made("_"), made(":")]
    elif kind == "literal" and token.text[0] == "c" and target < 2021:
        raise Failure(UNNAMEABLE, f"the expansion has a C string, which edition {target} cannot spell", token)
    elif kind == "if" or kind == "while":
        _respell_condition(node, written, target)
    elif target == 2015 and (kind == "await" or (node.has("async") and written >= LATE_KEYWORDS["async"])):
        raise Failure(UNNAMEABLE, "the expansion is `async` code, which a 2015 crate cannot spell", token)
    else:
        difference = _typed_difference(node, min(written, target), max(written, target))
        if difference:
            journal.remark("note", f"{difference} in edition {target} than in the macro's {written}", token)


def _deciding_token(node: Node) -> Token | None:
    if isinstance(node, Delimited):
        return node.group
    if node.kind == "method":
        return node.token(2)
    if node.kind == "foreign_block":
        return node.token(node.find("extern"))
    for part in node.parts:
        if isinstance(part, Token) and part.origin.source.path:
            return part
    return first_token(node) if node.kind != "bounds_type" or node.node(-1).parts else None


def _respell_bounds(node: Node, target: int) -> None:
    if len(node.parts) == 1 and first_token(node).origin.edition < 2021 <= target:
        node.parts.insert(0, made("dyn"))
    elif (
        target == 2015 and node.has("dyn") and node.node(-1).parts and first_token(node.node(-1)).text == "::"
    ):
        node.node(-1).node(0).parenthesized = True  # or it reads as the path `dyn::…`


def _add_dyn(parent: Node, site: Site) -> None:
    """Before 2021, `&Trait` and `Box<Trait>` were trait objects."""
    if site.module.unit.crate.edition < 2021 or site.step is None:
        return
    children = parent.children()
    if parent.kind == "impl":
        children = [child for child in children if child.kind not in ("where", "members")][-1:]
    for child in children:
        path = resolved(child)
        if path.kind == "type_path" and _is_old_trait_name(path, site):
            path.replacement = Node(
                "bounds_type", [made("dyn"), Node("bounds", [Node("type_path", path.parts)])]
            )


def _is_old_trait_name(path: Node, site: Site) -> bool:
    tokens = [part for part in path.parts if isinstance(part, Token)]
    segments = [token for index, token in enumerate(tokens) if token.kind == IDENT or index == 0]
    if not isinstance(path.parts[0], Token) or segments[-1].origin.edition >= 2021:
        return False
    if path.child("call_signature") is not None:
        return True
    name = segments[-1].text
    if len(name) < 3 or name == "Self" or not name[0].isupper():
        return False
    found = names.resolve(segments, site, TYPES, names.WRITTEN)
    if found and found[0].definition.kind != "std":
        return found[0].definition.kind == "trait"
    if name == "Error":
        return bool(found) and found[0].definition.name.endswith("error::Error")
    return name in OBJECT_SAFE_TRAITS and (
        bool(found) or name in ("Iterator", "ToString", "Send", "Sync", "AsRef")
    )


def _respell_condition(node: Node, written: int, target: int) -> None:
    """From 2024 the scrutinee's temporaries are dropped before `else`, and `let`s can be chained."""
    if (written >= 2024) == (target >= 2024):
        return
    tests = _conjuncts(node.node(1))
    lets = [test for test in tests if test.kind == "let_condition"]
    otherwise = node.node(4) if node.has("else") else None
    if not lets or (
        len(tests) == 1
        and (otherwise is None or not _contains(lets[0].node(3), ("call", "method", "macro_call")))
    ):
        return
    if written < 2024:
        assert otherwise is not None
        arms: Parts = [_arm(lets[0].node(1), node.node(2)), _arm(Node("word", [made("_")]), otherwise)]
        node.kind, node.parts = (
            "match",
            [made("match"), lets[0].node(3), Delimited("arms", arms, made_group("{", []))],
        )
        return
    if node.kind == "while" or (otherwise is not None and _contains(node, ("jump",), ("break", "continue"))):
        message = (
            "the expansion has an `if let` or `while let` whose 2024 meaning an older edition cannot spell"
        )
        raise Failure(UNNAMEABLE, message, node.token(0))
    label = Node("word", [made("'condition")])
    inner = node.node(2)
    if otherwise is not None:
        inner = made_block([Node("jump", [made("break"), Node("label", label.parts), inner])])
    for test in reversed(tests):
        chained = Node("if", [made("if"), test, inner])
        inner = made_block([chained])
    if otherwise is None:
        node.parts = inner.node(0).node(0).parts
    else:
        node.kind, node.parts = (
            "labeled",
            [Node("label", label.parts), made(":"), made_block([inner.node(0).node(0), otherwise])],
        )


def _conjuncts(condition: Node) -> list[Node]:
    if condition.kind == "binary" and condition.token(1).text == "&&":
        return _conjuncts(condition.node(0)) + _conjuncts(condition.node(2))
    return [condition]


def _arm(pattern: Node, value: Node) -> Node:
    return Node("arm", [pattern, made("=>"), value])


def _contains(node: Node, kinds: tuple[str, ...], starts: tuple[str, ...] = ()) -> bool:
    node = resolved(node)
    if node.kind in kinds and (
        not starts or (first_token(node).text in starts and node.child("label") is None)
    ):
        return True
    if isinstance(node, Body) and not node.is_open and isinstance(node.group, WrittenGroup):
        return any(word in node.group.written() for word in starts)
    return any(_contains(child, kinds, starts) for child in node.children())


def _typed_difference(node: Node, older: int, newer: int) -> str:
    kind = node.kind
    if older < 2021 <= newer:
        if kind == "method" and node.token(2).text == "into_iter":
            return "`into_iter` on an array yields other items"
        if kind == "closure" and _contains(node.node(-1), ("member",)):
            return "a closure that uses a field may capture differently"
    if older < 2024 <= newer:
        if kind == "block" and _tail_holds_temporary(node):
            return "the temporaries of a block's last expression are dropped at another time"
        if (
            kind.endswith("_pattern")
            and older == first_token(node).origin.edition
            and _sets_binding_mode(node)
        ):
            return "`ref`, `mut` and `&` are allowed in fewer patterns"
        returned = node.child("return_type") if kind == "function" else None
        if returned is not None and _contains(returned, ("bounds_type",), ("impl",)):
            return "a returned `impl Trait` captures other lifetimes"
        if kind == "call" and resolved(node.node(0)).kind == "path":
            callee = resolved(node.node(0)).parts[-1]
            if isinstance(callee, Token) and callee.text in ("set_var", "remove_var"):
                return f"`{callee.text}` may need `unsafe` differently"
    return ""


def _sets_binding_mode(pattern: Node) -> bool:
    return _contains(pattern, ("binding",), ("ref", "mut")) or _contains(pattern, ("ref_pattern",))


def _tail_holds_temporary(block: Node) -> bool:
    """`{ a.lock().len() }` or `{ f(&g()) }`: a call's result that is only borrowed."""
    last = split_attributes(block.node(-1))[1] if block.parts else None
    return (
        last is not None
        and last.kind == "expression_statement"
        and not last.has(";")
        and _borrows_call(last.node(0))
    )


def _borrows_call(node: Node) -> bool:
    node = resolved(node)
    if node.kind in ("block", "closure", "async_block", "arms", "if"):
        return False
    is_borrowing = node.kind in ("method", "member", "index") or (
        node.kind == "unary" and node.token(0).text in "&&*"
    )
    if is_borrowing and resolved(node.children()[0]).kind in ("call", "method"):
        return True
    return any(_borrows_call(child) for child in node.children())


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


def respell_panic(name: str, call: MacroCall, site: Site) -> None:
    """Before 2021 a lone argument of `panic!` was not a format string, and could be any value."""
    unit = site.module.unit
    is_old = call.arguments.origin.edition < 2021
    arguments = call.node(2)
    given = arguments.children()
    if name not in PANICS or is_old == (unit.crate.edition < 2021) or len(given) != FORMAT_INDEX[name] + 1:
        return
    message = resolved(given[-1])
    display: Parts = [Node("literal", [made('"{}"')]), made(",")]
    index = arguments.parts.index(given[-1])
    if message.kind in ("literal", "format_string") and is_string(message.token(0)):
        text = string_value(message.token(0))
        if "{" not in text and "}" not in text:
            return
        if is_old or "{" not in text.replace("{{", ""):
            text = (
                text.replace("{", "{{").replace("}", "}}")
                if is_old
                else text.replace("{{", "{").replace("}}", "}")
            )
            arguments.parts[index] = Node("literal", [made(string_literal(text))])
            return
    if not is_old:
        formatted = MacroCall(
            Node("type_path", [made("format_args")]), made("!"), made_group("(", []), "expression"
        )
        formatted.parts[2] = Delimited("format_arguments", [given[-1]], formatted.arguments)
        arguments.parts[index : index + 1] = [*display, formatted]
    elif (
        name == "panic"
        and unit.has_std
        and not isinstance(message, MacroCall)
        and "core" not in _spelling(call)
    ):
        path = Node("path", [made(word) for word in ("::", "std", "::", "panic", "::", "panic_any")])
        value = Node("call", [path, Delimited("arguments", [given[-1]], made_group("(", []))])
        is_statement = call.position == "statements"
        call.replacement = (
            Node("sequence", [Node("expression_statement", [value])]) if is_statement else value
        )
    else:
        arguments.parts[index:index] = display


def _spelling(call: MacroCall) -> list[str]:
    return [part.text for part in call.node(0).parts if isinstance(part, Token)]
