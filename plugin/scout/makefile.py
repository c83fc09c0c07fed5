"""A Makefile's targets."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from plugin.runner.guard import RefusedError
from plugin.scout.make_reader import Makefile, Rule
from plugin.scout.make_values import DOUBTFUL
from plugin.scout.recipe import CALLERS, Call, Declared, Folder, inert, marked, recipe

_FLAG = r"-[BknsiS]+|-j\d*|--(jobs(=\d+)?|always-make|keep-going|dry-run|silent|ignore-errors)"
_MAKES_OWN = r"MAKE.*|GNUMAKEFLAGS|MFLAGS|SHELL|CURDIR|PATH|LD_(PRELOAD|LIBRARY_PATH)|\W.*|.*\W.*|\d+"


def collect(folder: Folder) -> Iterator[Declared]:
    if not (file := folder.first("GNUmakefile", "makefile", "Makefile")):
        return
    makefile = Makefile(folder, file, {})
    phony = set(makefile.rules.get(".PHONY", Rule()).prerequisites)
    patterns = _patterns(makefile)
    for name in phony - makefile.rules.keys():
        makefile.rules[name] = Rule()
    for name, rule in list(makefile.rules.items()):
        if name.startswith(".") or "%" in name:
            continue
        # Computed targets that are files, such as every object file, are nobody's command.
        is_listed = bool(rule.source) and (rule.is_literal or name in phony) and not re.search(r"^-|=", name)
        rules = _rules_for(name, makefile, patterns)
        text = "\n".join(line for each in rules for line in each.body).replace("$$", "")
        mentioned = dict.fromkeys(re.findall(r"\$[({]([\w.-]+)(?=[)}:])", text))
        variables = tuple(variable for variable in mentioned if not re.fullmatch(_MAKES_OWN, variable))
        found = recipe("makefile", name, ["make", name], rule.description, rule.source)
        yield Declared(
            found._replace(
                dependsOn=tuple(dict.fromkeys(rule.prerequisites)),
                variables=variables,
                usage=found.usage + " [VAR=value ...]" * bool(variables),
            ),
            _script(name, makefile, rules),
            partial(_bind, folder, file, name),
            is_listed,
            tuple(rule.order_only),
        )


def _patterns(makefile: Makefile) -> list[tuple[str, str, Rule]]:
    halves = ((name.partition("%"), rule) for name, rule in makefile.rules.items())
    return [(start, end, rule) for (start, percent, end), rule in halves if percent]


def _rules_for(name: str, makefile: Makefile, patterns: list[tuple[str, str, Rule]]) -> list[Rule]:
    """A target's own rule, and the patterns that may give it a body."""
    own = makefile.rules.get(name, Rule())
    fitting = (rule for start, end, rule in patterns if name.startswith(start) and name.endswith(end))
    return [own] if own.body else [own, *fitting]


def _script(name: str, makefile: Makefile, rules: list[Rule]) -> str:
    values, own = makefile.values, rules[0]
    names = {"@": name, "<": "".join(own.prerequisites[:1]), "^": " ".join(own.prerequisites)}
    for variable, text in own.settings.items():
        names[variable] = values.overrides.get(variable) or values.with_locals(names, text)
    earlier = len(values.shell_calls)
    body = values.with_locals(names, "\n".join(line for rule in rules for line in rule.body))
    body = body.replace(DOUBTFUL, "")
    return "\n".join([re.sub(r"(?m)(?<!\\\n)^[ \t@+-]+", "", body), *values.shell_calls[earlier:]])


def _bind(folder: Folder, file: str, name: str, arguments: Sequence[str]) -> Call:
    overrides = {}
    for previous, argument in zip(["", *arguments], arguments, strict=False):
        variable, equals, value = argument.partition("=")
        if equals and not re.fullmatch(_MAKES_OWN, variable) and variable:
            overrides[variable] = marked(inert(value, "make pastes a variable into a shell command"))
        elif not re.fullmatch(_FLAG, argument) and not (
            argument.isdecimal() and previous in ("-j", "--jobs")
        ):
            raise RefusedError(
                f"the argument {argument!r} is refused: it could make `make {name}` run something else. "
                "Give VAR=value for the Makefile's own variables, or -j N, -k, -n, -s or -B."
            )
    if not overrides:
        return Call(["make", name, *arguments], "")
    # Read twice: with the plain values for what conditionals choose, with the marked for where they land.
    scripts: list[str] = []
    used: set[str] = set()
    for values in ({key: text.replace(CALLERS, "") for key, text in overrides.items()}, overrides):
        makefile = Makefile(Folder(folder.root, folder.settings), file, values)
        scripts += _reached_scripts(name, makefile)
        used |= makefile.values.used.keys()
    shell_text = "\n".join(scripts)
    for variable in overrides:
        if variable not in used and not re.search(rf"\$\{{?{variable}\b", shell_text):
            raise RefusedError(
                f"{variable} is refused: `make {name}` does not use it, so it would only change the "
                "environment of its commands. Give only the variables that it uses."
            )
    for variable, value in overrides.items():  # make also exports them
        shell_text = re.sub(rf"\$\{{?{variable}\b\}}?", value, shell_text)
    return Call(["make", name, *arguments], shell_text)


def _reached_scripts(name: str, makefile: Makefile) -> list[str]:
    scripts, patterns = list(makefile.values.shell_calls), _patterns(makefile)
    pending, seen = [name], {name}
    for target in pending:
        rules = _rules_for(target.replace(CALLERS, ""), makefile, patterns)
        scripts.append(_script(target, makefile, rules))
        for needed in (*rules[0].prerequisites, *rules[0].order_only):
            if needed not in seen:
                seen.add(needed)
                pending.append(needed)
                scripts.append(f"make {needed}")
    return scripts
