"""What may still need a macro, and the edits that take away its definition and its imports."""

from __future__ import annotations

import re

from expander.inline.texts import Spot, TextEdit, Texts, deletion, is_in_file, real_path, token_at
from expander.inline.walkers import is_macro_at, meanings_of
from expander.nameres import names
from expander.nameres.declarations import use_leaves
from expander.nameres.modules import TYPES, VALUES, Entry, Unit
from expander.std_names import STD_CRATES
from grammar import syntax
from grammar.lexer import LexError, lex_file
from grammar.tokens import LITERAL, Token, name_of
from grammar.tree import Node, first_token, last_token


def spelled_calls(name: str, texts: Texts, home: Unit) -> list[Spot]:
    """Where the text looks like a call of a macro of this name and crate."""
    other_crates = {*STD_CRATES, *home.crate.dependencies}
    own_files = {real_path(path) for path in home.sources}
    pattern = re.compile(r"(?:\b(\w+)\s*::\s*)?(?<![$\w])((?:r#)?" + re.escape(name) + r")\s*!\s*[(\[{$]")
    spots: list[Spot] = []
    for file, source in texts.sources.items():
        matches = pattern.finditer(source.text) if name in source.text else []
        offsets = [found.start(2) for found in matches if found[1] not in other_crates]
        try:
            tokens = lex_file(source) if offsets else None
            for offset in offsets:
                token = token_at(tokens, offset) if tokens is not None else None
                # A build script or a proc macro may write the call from a string.
                if token is not None and (token.kind != LITERAL or file not in own_files):
                    spots.append(Spot(file, offset))
        except LexError:
            spots += [Spot(file, offset) for offset in offsets]
    return spots


def without_item(entry: Entry, with_comments: bool) -> TextEdit:
    """With its attributes, and perhaps the comment lines right above it, unless those head the file."""
    first = first_token([*entry.attribute_nodes, entry.node][0])
    source, start = first.origin.source, first.pos
    above = source.line_start(start) if with_comments and source.starts_line(start) else 0
    while above:
        line = source.line_start(above - 1)
        text = source.text[line:above]
        offset = line + len(text) - len(text.lstrip())
        is_comment = text.lstrip().startswith("//") and not text.lstrip().startswith("//!")
        if not is_comment or token_at(lex_file(source), offset) is not None:
            break
        start, above = (offset, line) if line else (first.pos, 0)
    return deletion(source, start, last_token(entry.node).end)


def imported(entry: Entry, aliases: set[str], macro: Spot) -> set[Token]:
    """The last names of the paths by which a `use` imports the macro, and nothing else."""
    found: set[Token] = set()
    for leaf in use_leaves(syntax.use_tree(entry.node), []):
        path, site = leaf.path, entry.site
        if leaf.name == "*" or name_of(path[-1]) not in aliases:
            continue
        if any(is_macro_at(macro, named.definition) for named in meanings_of(path, site, True)):
            others = [
                each for space in (TYPES, VALUES) for each in names.resolve(path, site, space, in_use=True)
            ]
            found.update([] if others else path[-1:])
    return found


def is_editable(entry: Entry) -> bool:
    """An item may have passed through a macro, but then it has to be in one piece."""
    first, last = first_token(entry.node), last_token(entry.node)
    words = [leaf.path[-1] for leaf in use_leaves(syntax.use_tree(entry.node), [])]
    return all(is_in_file(word) and first.pos < word.pos < last.pos for word in words)


def without_imports(entry: Entry, unwanted: set[Token]) -> list[TextEdit]:
    edits = _pruned(syntax.use_tree(entry.node), unwanted)
    return [without_item(entry, False)] if edits is None else edits


def _pruned(tree: Node, unwanted: set[Token]) -> list[TextEdit] | None:
    """None if nothing is left of the tree."""
    group = syntax.path_end(tree)
    if not isinstance(group, Node):
        return None if any(part in unwanted for part in tree.parts) else []
    branches = group.children()
    results = [_pruned(branch, unwanted) for branch in branches]
    if branches and all(result is None for result in results):
        return None
    edits: list[TextEdit] = []
    kept_end = 0
    for index, branch in enumerate(branches):
        result, first, last = results[index], first_token(branch), last_token(branch)
        source = first.origin.source
        following = group.parts[group.parts.index(branch) + 1 :][:1]
        if result is not None:
            edits += result
            kept_end = last.end
        elif following:
            edits.append(deletion(source, first.pos, last_token(following[0]).end))
        else:
            edits = [edit for edit in edits if edit.stop <= kept_end]
            edits.append(TextEdit(real_path(source.path), kept_end, last.end, ""))
    return edits
