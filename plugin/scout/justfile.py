"""A justfile's recipes, with its imports and modules."""

import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from grammar.errors import InputError
from plugin.runner.guard import RefusedError
from plugin.scout.quoting import POSIX_SHELL, PROBE, UNQUOTABLE, is_inert, quoted
from plugin.scout.recipe import DeclaredRecipe, Folder, RecipeCall, marked, recipe, relative

_STRING = r"""'''.*?'''|\"\"\"(?:\\.|[^\\])*?\"\"\"|```.*?```|'[^']*'|"(?:\\.|[^"\\])*"|`[^`]*`"""
_TOKEN = re.compile(
    rf"(?P<skip>[ \t]+|\\\n)|#[^\n]*|[xf]?(?:{_STRING})|[^\W\d][\w-]*(?:::[\w-]+)*|:=|&&|.", re.S
)
_BODY = re.compile(r"(?:\n*[ \t][^\n]*(?:\n|\Z))*")
_INTERPOLATION = re.compile(r"\{\{\{\{|\{\{(.*?)\}\}", re.S)
_SYSTEM = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform.rstrip("0123456789"))
_SYSTEMS = {"linux", "macos", "windows", "unix", "openbsd", "freebsd", "netbsd", "dragonfly", "android"}
_THIS_SYSTEM = {_SYSTEM} if _SYSTEM == "windows" else {_SYSTEM, "unix"}
_SHELL = "set shell"  # kept among the variables, under a name that none can have

Tokens = list[str]


class _Parameter(NamedTuple):
    name: str
    repeats: str  # `*`, `+` or empty
    default: Tokens | None


class _Recipe(NamedTuple):
    source: str
    description: str
    attributes: dict[str, Tokens]
    parameters: list[_Parameter]
    dependencies: list[tuple[str, Tokens]]
    body: str
    variables: dict[str, Tokens]  # its module's


def collect(folder: Folder) -> Iterator[DeclaredRecipe]:
    names = [name for name in folder.inputs.names(folder.root) if name.lower() in ("justfile", ".justfile")]
    if not (file := folder.first(*reversed(names))):
        return
    reader = _JustfileReader(folder)
    reader.read(file, "", {}, ())
    for name, found in reader.recipes.items():
        record = recipe("justfile", name, ["just", name], found.description, found.source)
        pasted = [token for text in _INTERPOLATION.findall(found.body) for token in _tokens(text)]
        known = {*found.variables, *(parameter.name for parameter in found.parameters)}
        yield DeclaredRecipe(
            record._replace(
                dependsOn=tuple(dict.fromkeys(needed for needed, _ in found.dependencies)),
                variables=tuple(dict.fromkeys(token for token in pasted if token in known)),
                usage=" ".join([record.usage, *map(_usage, found.parameters)]),
                withheld="it asks a person to confirm" if "confirm" in found.attributes else None,
            ),
            _script(reader.recipes, name, [], set()),
            partial(_bind, reader.recipes, name),
            "private" not in found.attributes
            and not name.startswith(tuple(reader.private_modules))
            and not any(part[0] == "_" for part in name.split("::")),
        )
    for alias, name in reader.aliases.items():
        record = recipe("justfile", alias, ["just", alias], "", file)
        yield DeclaredRecipe(record, "", partial(_bind, reader.recipes, name), False, (name,))


class _JustfileReader:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.recipes: dict[str, _Recipe] = {}
        self.aliases: dict[str, str] = {}
        self.private_modules: list[str] = []

    def read(self, file: str, module: str, variables: dict[str, Tokens], reading: tuple[str, ...]) -> None:
        """`module` is empty or ends with `::`."""
        if file in reading:
            raise InputError(f"{file} imports itself")
        text = self.folder.read(file) or ""
        position, comment = 0, ""
        attributes: dict[str, Tokens] = {}
        while position < len(text):
            start = position
            tokens, position = _statement(text, position)
            if not tokens:
                line = text[start:position].strip()
                comment = line[1:].strip() if line[:2] != "#!" else ""
                continue
            match tokens:
                case ["[", *inner, "]"]:
                    for name, *arguments in filter(None, _split(inner)):
                        attributes.setdefault(name, []).extend(arguments)
                    continue
                case ["alias", alias, ":=", name]:
                    self.aliases[module + alias] = module + name
                case ["set", "shell", ":=", *value]:
                    variables[_SHELL] = value
                case [name, ":=", *value] | ["export" | "eager", name, ":=", *value]:
                    variables[name] = value
                case ["import", *optional, path] if ":" not in tokens:
                    if found := self._existing(file, [_unquoted(path)], bool(optional)):
                        self.read(found, module, variables, (*reading, file))
                case ["mod", *rest] if ":" not in tokens and (
                    words := [word for word in rest if word != "?"]
                ):
                    if found := self._existing(file, _module_files(*words[:2]), "?" in rest):
                        self.read(found, f"{module}{words[0]}::", {}, (*reading, file))
                        if "private" in attributes:
                            self.private_modules.append(f"{module}{words[0]}::")
                case _ if ":" in tokens and ":=" not in tokens:
                    body = _BODY.match(text, position)
                    position = body.end() if body else position
                    name, parameters, needs = _header(tokens, module)
                    if "doc" in attributes:
                        comment = "".join(_unquoted(each) for each in attributes["doc"] if each[-1] in "'\"")
                    found_recipe = _Recipe(
                        file,
                        comment.strip(),
                        attributes,
                        parameters,
                        needs,
                        body[0] if body else "",
                        variables,
                    )
                    earlier = self.recipes.get(name)
                    is_for_here = not _SYSTEMS & attributes.keys() or _THIS_SYSTEM & attributes.keys()
                    # Where duplicates are allowed, a file's own recipe wins over one that it imports.
                    if is_for_here and not (earlier and earlier.source in reading):
                        self.recipes[name] = found_recipe
            comment, attributes = "", {}

    def _existing(self, file: str, candidates: list[str], is_optional: bool) -> str | None:
        found = next(filter(self.folder.has, (relative(name, file) for name in candidates)), None)
        if not found and not is_optional:
            self.folder.diagnostics.append(f"{file}: {candidates[0]} does not exist")
        return found


def _statement(text: str, position: int) -> tuple[Tokens, int]:
    """The tokens up to the end of the line, or of the brackets that are open there. No comments."""
    tokens, depth = [], 0
    while token := _TOKEN.match(text, position):
        position = token.end()
        if token[0] == "\n" and depth <= 0:
            break
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        if not token["skip"] and token[0][0] not in "#\n":
            tokens.append(token[0])
    return tokens, position


def _tokens(expression: str) -> Tokens:
    return _statement(expression.replace("\n", " "), 0)[0]


def _split(tokens: Tokens) -> list[Tokens]:
    """Splits at the commas outside parentheses."""
    parts: list[Tokens] = [[]]
    while tokens:
        operand, tokens = _operand(tokens)
        if operand == [","]:
            parts.append([])
        else:
            parts[-1] += operand
    return parts


def _operand(tokens: Tokens) -> tuple[Tokens, Tokens]:
    """One token or one parenthesised group, and the rest."""
    depth = 0
    for position, token in enumerate(tokens):
        depth += (token == "(") - (token == ")")
        if depth <= 0:
            return tokens[: position + 1], tokens[position + 1 :]
    return tokens, []


def _header(tokens: Tokens, module: str) -> tuple[str, list[_Parameter], list[tuple[str, Tokens]]]:
    name, *rest = tokens[tokens[0] == "@" :]
    parameters, repeats = [], ""
    while rest and (token := rest.pop(0)) != ":":
        if token in ("*", "+"):
            repeats = token
        elif token != "$":
            default = None
            if rest[:1] == ["="]:
                default, rest = _operand(rest[1:])
                if rest[:1] == ["("]:  # a function's arguments
                    arguments, rest = _operand(rest)
                    default += arguments
            parameters.append(_Parameter(token, repeats, default))
    dependencies = []
    while rest:
        call, rest = _operand(rest)
        if call != ["&&"] and (words := call[1:-1] if call[0] == "(" else call):
            dependencies.append((module + words[0], words[1:]))
    return module + name, parameters, dependencies


def _module_files(name: str, path: str | None = None) -> list[str]:
    base = _unquoted(path) if path else name
    inside = [f"{base}/{file}" for file in ("mod.just", "justfile", "Justfile", "JUSTFILE", ".justfile")]
    return [base if path else f"{name}.just", *inside]


def _unquoted(string: str) -> str:
    string = string.lstrip("xf")
    width = 3 if len(string) >= 6 and len(set(string[:3])) == 1 else 1
    text = string[width:-width]
    escapes = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
    return re.sub(r"(?s)\\(.)", lambda m: escapes.get(m[1], m[1]), text) if string[:1] == '"' else text


def _usage(parameter: _Parameter) -> str:
    default = "" if parameter.default is None else "=" + "".join(parameter.default)
    return parameter.repeats + parameter.name + default


def _text(expression: Tokens, values: dict[str, str], variables: dict[str, Tokens]) -> str:
    """The strings that an expression is made of, joined. Enough to see what it would run."""
    pieces = []
    for token in expression:
        if token[:2] in ("f'", 'f"'):
            pieces.append(
                re.sub(r"\{\{(.*?)\}\}", lambda m: _text(_tokens(m[1]), values, variables), token[2:-1])
            )
        elif token[-1] in "'\"`" and len(token) > 1:
            pieces.append(f"$({_unquoted(token)})" if token[-1] == "`" else _unquoted(token))
        elif token in variables and token not in values:
            values[token] = ""  # in case it refers to itself
            values[token] = _text(variables[token], values, variables)[:10_000]
            pieces.append(values[token])
        else:
            pieces.append({"just_executable": "just", "/": "/", "}": " "}.get(token) or values.get(token, ""))
    return "".join(pieces)


def _script(recipes: dict[str, _Recipe], name: str, arguments: Sequence[str], seen: set[str]) -> str:
    """The shell text of a recipe, and of the dependencies that it passes arguments to."""
    if name in seen or not (found := recipes.get(name)):
        return ""
    values: dict[str, str] = {}
    for position, parameter in enumerate(found.parameters):
        given = " ".join(arguments[position : None if parameter.repeats else position + 1])
        values[parameter.name] = given or _computed(_text(parameter.default or [], values, found.variables))
    exported = {**values, **{str(n): text for n, text in enumerate(arguments, 1)}, "@": " ".join(arguments)}

    def paste(interpolation: re.Match[str]) -> str:
        tokens = _tokens(interpolation[1] or "")
        text = _text(tokens, values, found.variables)
        if tokens[:2] == ["quote", "("] and tokens[3:] == [")"]:
            return shlex.quote(text).replace(PROBE, UNQUOTABLE)
        return text if len(tokens) == 1 and tokens[0] in values else _computed(text)

    def read_from_environment(variable: re.Match[str]) -> str:
        return exported.get(variable[1], "").replace(PROBE, UNQUOTABLE) or variable[0]

    body = re.sub(r"\$\{?(\w+|@)\}?", read_from_environment, found.body)
    script = re.sub(r"(?m)(?<!\\\n)^[ \t]+[@-]*", "", _INTERPOLATION.sub(paste, body))
    scripts = [script if _is_for_posix_shell(found) else _computed(script)]
    for needed, expressions in found.dependencies:
        passed = [_computed(_text([token], values, found.variables)) for token in expressions]
        if needed in recipes and {"(", "+", "/", "if"} & {*expressions}:
            # Telling the arguments apart needs just's whole grammar, so each parameter gets all of them.
            passed = [" ".join(passed)] * len(recipes[needed].parameters)
        if passed:
            scripts.append(_script(recipes, needed, passed, {*seen, name}))
    return "\n".join(scripts)


def _computed(text: str) -> str:
    return text.replace(PROBE, PROBE + UNQUOTABLE)


def _is_for_posix_shell(found: _Recipe) -> bool:
    first_line = found.body.strip().partition("\n")[0]
    shell = first_line if first_line.startswith("#!") else "".join(found.variables.get(_SHELL, ["sh"]))
    return "script" not in found.attributes and bool(re.search(POSIX_SHELL, shell))


def _bind(recipes: dict[str, _Recipe], name: str, arguments: Sequence[str]) -> RecipeCall:
    parameters = recipes[name].parameters
    has_options = bool({"long", "short"} & {*recipes[name].attributes.get("arg", ())})
    if len(arguments) > len(parameters) and not (has_options or any(each.repeats for each in parameters)):
        raise RefusedError(
            f"the argument {arguments[len(parameters)]!r} is refused: just would run it as another recipe. "
            f"Usage: {' '.join(['just', name, *map(_usage, parameters)])}"
        )

    def script(given: list[str]) -> str:
        if has_options:  # any of them can reach any parameter
            given = [_computed(" ".join(given))] * len(parameters)
        return _script(recipes, name, given, set())

    given, words = [marked(argument) for argument in arguments], list(arguments)
    for position, argument in enumerate(arguments):
        if not is_inert(argument):
            probed = script([*given[:position], PROBE, *given[position + 1 :]])
            if PROBE in probed:
                words[position] = quoted(argument, probed, f"`just {name}` pastes it into a script")
    # With options, counting cannot tell whether a word is left over to name another recipe.
    return RecipeCall(["just", *(["--one"] if has_options else []), name, *words], script(given))
