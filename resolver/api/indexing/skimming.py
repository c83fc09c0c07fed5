"""What the text of a source file says about it, without a parse.

A skim decides which files are worth parsing for a name. It may name too much, since the parser then decides.
"""

import re
from collections.abc import Iterator
from typing import Final, NamedTuple

from expander.std_names import is_std_macro
from grammar.keywords import words

# Besides names, the words of a skim hold these marks.
BLANKET_IMPL: Final = "<T>"
NAMELESS_TYPE: Final = "[]"  # a slice, an array, a tuple or a pointer
GLOB: Final = "*"
OTHER_CRATE: Final = "::"
ANY_WORD: Final = "?"  # a macro puts names together, so the text cannot tell
PASSED: Final = ","  # after a name that may be a macro's, and is handed to another to call
_REEXPORT: Final = "pub-use"
_RENAMING: Final = "use-as"

_PASSED: Final = re.compile(r"[(\[{,>]\s*+(?:\$crate::)?(\w++)\s*+(?=[,;)\]}]|=>)")
_WORD: Final = re.compile(r"\w+")
_COMMENT_LINES: Final = re.compile(r'\n[ \t]*+(?://.*+|#\[doc ?= ?"(?:[^"\\\n]++|\\.|(?!))*+"\](?=\r?\n))')
_COMMENT: Final = re.compile(r"//[^\n]*+|/\*[\s\S]*?\*/")
# The header is only looked ahead at, so that an `impl` in a comment or a string hides no real one.
_IMPL: Final = re.compile(
    rf"impl\b(?<!\wimpl)(?=((?:[^{{/]++|{_COMMENT.pattern}|/|\{{[^{{}}\n]*+\}}(?=\s*[>,\]])|(?!))*+))"
)
# Up to the `;` that ends an item, which is not that of an array's type.
_REST: Final = rf"((?:[^;/]++|{_COMMENT.pattern}|/|;(?=[^;\[\n]*\])|(?!))*+)"
_WHERE: Final = re.compile(r"\bwhere\b")
_FOR: Final = re.compile(r"\bfor\b(?!\s*<\s*')")
_ALIAS: Final = re.compile(rf"type\s(?<!\wtype\s)\s*(?:r#)?(\w+)(?=[^;{{]*?=\s*{_REST})")
_OPENS_MEMBERS: Final = re.compile(r"\s*(?:pub\S* )?(?:unsafe )?(?:impl|trait)\b[^{}]*\{\s*")
_FARTHEST_HEADER: Final = 4000  # characters before an associated type
_USE: Final = re.compile(rf"use\b(?<!\wuse){_REST}")
_RENAMED: Final = re.compile(r"(\w+)(?:\s*::\s*\{[^{}]*?\bself)?\s+as\s+(?!_\b)(?:r#)?(\$?\w*)")
_PUBLIC_USE: Final = re.compile(rf"pub\s++(?:use\b|extern\s+crate\b)\s*+{_REST}")
_VISIBLE_USE: Final = re.compile(rf"pub\s*+(?:\([^)]*+\)\s*+)?(?:use|extern\s+crate)\b{_REST}")
_FIRST_BOUND: Final = r"\s*:(?!:)\s*(?:\?Sized\s*\+\s*)?(?:\w*::|(?!))*+(?!for\b)(\w++)"
_LEAF: Final = re.compile(r"(\w+)\s*(?:[,}]|$|as\b|::\s*\{[^{}]*\bself\b)")
_DERIVE: Final = re.compile(r"derive\s*\(([^)]*+)")
_DECLARED: Final = re.compile(
    r"\b(?:struct|enum|union|trait|type|fn|const|static|mod|macro_rules\s*!|macro|crate)\s+(?:mut\s+)?"
    r"(?=(?:r#)?(\w+))"
)
_DECLARED_DERIVE: Final = re.compile(r"proc_macro_derive\s*\(\s*(?:r#)?(\w+)")
_TOP_LEVEL_TYPE: Final = re.compile(r"\n(?:pub )?(?:struct|enum|type) (\w+)")
_BOUND_TYPE: Final = re.compile(
    r"(?:fn \w+\s*(?:<[^(]*)?\(\s*\w+\s*:|static_method_of|js_namespace)([^,)]*)|constructor[^;]*?->([^;]*)"
)
_CALL: Final = re.compile(r"!(?<=\w!)\s*+[({\[]")
_CALLED: Final = re.compile(r"(?<![\w$])((?:\$?\w*::)*)(\w+)$")
_RULES: Final = re.compile(r"macro_rules\s*!\s*(?:r#)?(\w+)\s*[({\[]")
_DELIMITER: Final = re.compile(r"""(?s)r(#+)".*?"\1|"(?:[^"\\]++|\\.|(?!))*+"|'\\?.'|//[^\n]*+|[(\[{}\])]""")
_REDIRECT: Final = re.compile(r'path\s*=\s*["$][^;{]*?\bmod\b')
_MODULE: Final = re.compile(r"mod\b(?<!\wmod)|include\s*!")
_TOP_LEVEL_LINE: Final = re.compile(r"\n(?=[a-z])(?!where\b)(?:((?:pub \w* ?\w* ?)?fn |(?:unsafe )?impl\b)|)")
_STRING: Final = re.compile(r'(?s)"(?:[^"\\]++|\\.|(?!))*+"')
_MEMBER: Final = re.compile(r"\b[A-Z]\w*\s*::\s*\w+")  # as `Kind::Variant` and `Type::new`
_TYPE_NAME: Final = re.compile(r"\b(?!(?:Some|None|Ok|Err|Self)\b)[A-Z]")
_EXPRESSION: Final = re.compile(r'["(.]')
_DECLARING_IN_STD: Final = words("include thread_local cfg_select")
KEYWORDS: Final = words("if while match return in else break")
_OWN_ROOTS: Final = ("crate", "$crate", "self", "super")


class Skim(NamedTuple):
    """Each set of words is one text with spaces around every word, which is quick to store and search."""

    types: str  # that its impls are for, or mention
    traits: str  # that it implements or derives
    aliased: str  # that it gives another name
    exported: str  # that it re-exports
    aliases: str  # the names of its type aliases and renaming imports
    redirects: bool  # it may have `#[path]` or `include!`, so its modules' files may be anywhere


def without_comments(text: str) -> str:
    """Only whole lines go: `//` in the middle of one may be inside a string."""
    return _COMMENT_LINES.sub("", "\n" + text)


def macro_definitions(text: str) -> Iterator[tuple[str, set[str]]]:
    """Each `macro_rules!` with the words of its rules. The name of a macro that it calls ends in `!`."""
    for found in _RULES.finditer(text):
        rules = _group(text, found.end() - 1)
        used = set(_WORD.findall(rules))
        used.update([f"{name}!" for name, _ in _calls(rules)])
        used.update([f"{name}{PASSED}" for name in _PASSED.findall(rules)])
        if re.search(r"(?:pub|\$\w+)\s+use\b", rules):
            used.add(_REEXPORT)
        if re.search(r"\buse\b[^;]*\bas\b", rules) or re.search(r"\btype\b[^;]*=", rules):
            used.add(_RENAMING)
        if "[<" in rules:
            used.add(ANY_WORD)
        for header in _IMPL.findall(rules):
            used.update(_marks(_plain(header), text))
        if re.search(r"\buse\b[^;]*\*", rules):
            used.add(GLOB)
        yield found[1], used


def skim(text: str, macros: dict[str, set[str]]) -> Skim:
    """`macros` has the words that each of the crate's own macros may write, by way of others too."""
    types, traits = _implemented(text)
    aliased, aliases = _aliased(text)
    exported = _exported(text)
    redirects = "path" in text and _REDIRECT.search(text) is not None
    for name, start in _calls(text):
        arguments = _group(text, start)
        given = set(_WORD.findall(arguments))
        written = set[str]().union(
            *[macros[word] for word in (name, *_PASSED.findall(arguments)) if word in macros]
        )
        is_foreign = name not in macros or "!" in written
        if "[<" in arguments:
            given.add(ANY_WORD)
        redirects = redirects or name == "include" or "include!" in written or {"path", "mod"} <= written
        if is_foreign or not written.isdisjoint(("impl", "derive")):
            types.update(given, written, [NAMELESS_TYPE])
            traits.update(given, written)
        if _RENAMING in written:
            aliased.update(given, written)
            aliases.update(given, written)
        if _REEXPORT in written:
            exported.update(given, written, [OTHER_CRATE])
    return Skim(spaced(types), spaced(traits), spaced(aliased), spaced(exported), spaced(aliases), redirects)


def may_declare_modules(text: str, macros: dict[str, set[str]]) -> bool:
    """Itself, or by way of `include!` or one of the crate's own macros."""
    if _MODULE.search(text):
        return True
    writing = [name for name, used in macros.items() if "mod" in used or "include!" in used]
    return any(name in text for name in writing)


def declared_names(text: str) -> str:
    """The names that a file may declare or re-export. With `ANY_WORD` if a macro or a glob may add others."""
    names = set(_DECLARED.findall(text))
    if "proc_macro_derive" in text:
        names.update(_DECLARED_DERIVE.findall(text))
    trees = " ".join(_VISIBLE_USE.findall(text))
    names.update(_WORD.findall(trees))
    if "*" in trees or next(_calls(text), None):
        names.add(ANY_WORD)
    return spaced(names)


def declares(text: str, name: str) -> bool:
    """Whether a keyword that declares an item stands before the name."""
    for found in re.finditer(rf"{re.escape(name)}\b", text):
        before = _DECLARED.findall(text, max(found.start() - 24, 0), found.end())
        if before and before[-1] == name:
            return True
    return False


def spaced(found: set[str]) -> str:
    return f" {' '.join(found)} " if found else ""


def _implemented(text: str) -> tuple[set[str], set[str]]:
    """The words for `Skim.types` and `Skim.traits`."""
    types: set[str] = set()
    traits: set[str] = set()
    own = set(_TOP_LEVEL_TYPE.findall(text))
    for found in _IMPL.finditer(text):
        header = _plain(found[1])
        start = _FOR.search(header)
        named = _WORD.findall(header)
        if "!" in header and _CALL.search(header):
            types.add(ANY_WORD)
        if start is not None:
            trait = _last_name(header[: start.start()])
            traits.add(trait)
            if trait in named:
                named.remove(trait)
        # Generated files each have their own `Builder` or `R`, which is no sign of another file's.
        is_top_level = text[found.start() - 1] == "\n"
        types.update([word for word in named if word not in own or not is_top_level or f"::{word}" in header])
        types.update(_marks(header, text))
    for listed in _DERIVE.findall(text):
        traits.update(_WORD.findall(listed))
    if "wasm_bindgen" in text:
        for parameter, result in _BOUND_TYPE.findall(text):
            types.update(_WORD.findall(parameter or result))
    return types, traits


def blanket_mark(bound: str) -> str:
    """The name under which a skim lists a blanket impl that has this trait among its bounds."""
    return BLANKET_IMPL + bound


def _marks(header: str, text: str) -> list[str]:
    """What the type of an impl is, if it has no name of its own. `text` is the file that has it."""
    parts = _FOR.split(header, 1)
    if len(parts) == 1:
        return []
    subject = re.match(r"\s*((?:&\s*(?:'\w+\s+)?(?:mut\s+)?)*)(\$?\w*)(\s*::)?", parts[1])
    assert subject is not None
    name = subject[2]
    if not name or name in ("fn", "unsafe", "extern"):
        return [NAMELESS_TYPE]
    if subject[1] or subject[3] or not header.lstrip().startswith(("<", "$")):
        return []
    if name[0] == "$":
        return [BLANKET_IMPL] if re.search(rf"[<,]\s*{re.escape(name)}\b", parts[0]) else []
    if not re.search(rf"[<,]\s*{name}\s*[:,>]", parts[0].rpartition(_last_name(parts[0]) or " ")[0]):
        return []
    bound = re.search(rf"(?:[<,]|where)\s*{name}{_FIRST_BOUND}", header)
    return [blanket_mark(bound[1]) if bound and f" as {bound[1]}" not in text else BLANKET_IMPL]


def _last_name(path: str) -> str:
    """`C` for `<T: A> b::C<u8> where T: B`."""
    text = (_WHERE.split(path)[0] if "where" in path else path).replace("->", "").rstrip()
    end, depth = len(text), 0
    while end and (depth or text[end - 1] == ">"):
        end -= 1
        depth += (text[end] == ">") - (text[end] == "<")
    names = _WORD.findall(text, 0, end)
    return str(names[-1]) if names else ""


def _aliased(text: str) -> tuple[set[str], set[str]]:
    """The names that are given another, and those others."""
    pairs: list[tuple[str, str]] = []
    for found in _ALIAS.finditer(text):
        if not _is_associated(text, found.start()):
            pairs += [(word, found[1]) for word in _targets(_plain(found[2]))]
    for tree in _USE.findall(text):
        if "as" in tree:
            pairs += _RENAMED.findall(_plain(tree))
    return {old for old, _ in pairs}, {new for _, new in pairs}


def _is_associated(text: str, start: int) -> bool:
    """Whether the indentation shows that the `type` at `start` is a member of an impl or a trait."""
    end = text.rfind("\n", 0, start)
    indent = text[end + 1 : start]
    if not indent.isspace():
        return False
    header = ""
    while end > max(start - _FARTHEST_HEADER, 0):
        before = text.rfind("\n", 0, end)
        line, end = text[before + 1 : end], before
        if line.strip() and not line.startswith(indent):
            header = line + header
            if not line.lstrip().startswith(("{", "where", ">")):
                return _OPENS_MEMBERS.fullmatch(header) is not None
    return False


def _targets(aliased: str) -> list[str]:
    """The names that an alias of this type may stand for."""
    if "!" in aliased and _CALL.search(aliased.partition("<")[0]):
        return [ANY_WORD]
    if aliased.startswith(("(", "[", "*")):
        is_parenthesized = aliased[0] == "(" and "," not in aliased
        return [NAMELESS_TYPE, *(_WORD.findall(aliased) if is_parenthesized else [])]
    return _WORD.findall(aliased) if "dyn " in aliased.partition("<")[0] else [_last_name(aliased)]


def _plain(piece: str) -> str:
    """A header or a `use` tree, without its comments."""
    return _COMMENT.sub(" ", piece) if "/" in piece else piece


def _exported(text: str) -> set[str]:
    found: set[str] = set()
    for tree in _PUBLIC_USE.findall(text):
        found.update(_LEAF.findall(_plain(tree)))
        if "*" in tree:
            found.add(GLOB)
        first = tree.partition("::")[0]
        if first not in _OWN_ROOTS and f"mod {first};" not in text:
            found.add(OTHER_CRATE)
    return found


def _calls(text: str) -> Iterator[tuple[str, int]]:
    """The calls that may declare something, each with its name and where its arguments open.

    In a function the indexer expands another crate's macro only if that may be given a type.
    """
    lines = _TOP_LEVEL_LINE.finditer(text)
    following, is_in_a_body = -1, False
    upcoming: re.Match[str] | None = None
    for found in _CALL.finditer(text):
        position = found.start()
        called = _CALLED.search(
            text,
            max(text.rfind(" ", 0, position), text.rfind("\n", 0, position), position - 200, 0),
            position,
        )
        if called is None:
            continue
        path, name = called[1], called[2]
        if name in KEYWORDS or (is_std_macro(name) and name not in _DECLARING_IN_STD):
            continue
        if path and not path.startswith(_OWN_ROOTS):
            while following < position:
                is_in_a_body = upcoming is not None and upcoming[1] is not None
                upcoming = next(lines, None)
                following = len(text) if upcoming is None else upcoming.start()
            is_indented = text.startswith((" ", "\t"), text.rfind("\n", 0, position) + 1)
            if is_in_a_body and is_indented and not may_name_a_type(_group(text, found.end() - 1)):
                continue
        yield name, found.end() - 1


def may_name_a_type(arguments: str) -> bool:
    """False for the usual input of a macro in a function: a message or an expression, with no type's name."""
    code = _MEMBER.sub(".", _STRING.sub('""', arguments[1:-1]))
    return _TYPE_NAME.search(code) is not None or _EXPRESSION.search(code) is None


def may_give_a_macro_a_type(code: str) -> bool:
    return any(may_name_a_type(_group(code, start)) for _, start in _calls(code))


def _group(text: str, start: int) -> str:
    depth = 0
    for found in _DELIMITER.finditer(text, start):
        character = text[found.start()]
        depth += (character in "([{") - (character in ")]}")
        if not depth:
            return text[start : found.end()]
    return text[start:]
