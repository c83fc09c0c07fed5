"""A Makefile's targets."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from plugin.runner.guard import RefusedError
from plugin.scout.make_reader import Makefile, MakeRule
from plugin.scout.make_values import DOUBTFUL, Values, literal
from plugin.scout.quoting import POSIX_SHELL, PROBE, UNQUOTABLE, defused, is_inert, quoted
from plugin.scout.recipe import CALLERS, DeclaredRecipe, Folder, RecipeCall, marked, recipe

_FLAG = r"-[BknsiS]+|-j\d*|--(jobs(=\d+)?|always-make|keep-going|dry-run|silent|ignore-errors)"
_MAKES_OWN = r"MAKE.*|GNUMAKEFLAGS|MFLAGS|SHELL|CURDIR|PATH|LD_(PRELOAD|LIBRARY_PATH)|\W.*|.*\W.*|\d+"


class _PatternRule(NamedTuple):
    prefix: str  # before the `%`
    suffix: str
    rule: MakeRule


def collect(folder: Folder, file: str | None = None) -> Iterator[DeclaredRecipe]:
    if not (file := file or folder.first("GNUmakefile", "makefile", "Makefile")):
        return
    makefile = Makefile(folder, file, {})
    phony = set(makefile.rules.get(".PHONY", MakeRule()).prerequisites)
    patterns = _patterns(makefile)
    for name in phony - makefile.rules.keys():
        makefile.rules[name] = MakeRule()
    for name, rule in list(makefile.rules.items()):
        if name.startswith(".") and name != ".DEFAULT":
            continue
        # A computed target that is a file, such as an object file, is not listed as a command.
        is_listed = bool(rule.source) and (rule.is_literal or name in phony)
        is_listed &= not re.search(r"^[-.]|[=%]", name)
        rules = _rules_for(name, makefile, patterns)
        text = "\n".join(line for each in rules for line in each.body).replace("$$", "")
        mentioned = dict.fromkeys(re.findall(r"\$[({]([\w.-]+)(?=[)}:])", text))
        variables = tuple(variable for variable in mentioned if not re.fullmatch(_MAKES_OWN, variable))
        # `.DEFAULT` makes whatever has no rule, as the pattern `%` does.
        listed_as = "%" if name == ".DEFAULT" else name
        found = recipe("makefile", listed_as, ["make", name], rule.description, rule.source)
        yield DeclaredRecipe(
            found._replace(
                dependsOn=tuple(dict.fromkeys(rule.prerequisites)),
                variables=variables,
                usage=found.usage + (" [VAR=value ...]" if variables else ""),
            ),
            _script(name, makefile, rules),
            partial(_bind, folder, file, name),
            is_listed,
            (*rule.order_only, *(needed for pattern in rules[1:] for needed in pattern.prerequisites)),
        )


def _patterns(makefile: Makefile) -> list[_PatternRule]:
    halves = ((name.partition("%"), rule) for name, rule in makefile.rules.items())
    return [_PatternRule(start, end, rule) for (start, percent, end), rule in halves if percent]


def _rules_for(name: str, makefile: Makefile, patterns: list[_PatternRule]) -> list[MakeRule]:
    """A target's own rule, and the patterns that may give it a body."""
    own = makefile.rules.get(name, MakeRule())
    fitting = (rule for start, end, rule in patterns if name.startswith(start) and name.endswith(end))
    return [own] if own.body else [own, *fitting]


def _script(name: str, makefile: Makefile, rules: list[MakeRule]) -> str:
    values, own = makefile.values, rules[0]
    names = {"@": name, "<": "".join(own.prerequisites[:1]), "^": " ".join(own.prerequisites)}
    for variable, text in own.settings.items():
        names[variable] = values.overrides.get(variable) or values.with_locals(names, text)
    earlier = len(values.shell_calls)
    body = values.with_locals(names, "\n".join(line for rule in rules for line in rule.body))
    body = body.replace(DOUBTFUL, "")
    return "\n".join([re.sub(r"(?m)(?<!\\\n)^[ \t@+-]+", "", body), *values.shell_calls[earlier:]])


def _bind(folder: Folder, file: str, name: str, arguments: Sequence[str]) -> RecipeCall:
    flags, given = _read_arguments(name, arguments)
    if not given:
        return RecipeCall(["make", name, *flags], "")

    def read(values: dict[str, str]) -> tuple[Values, str]:
        makefile = Makefile(Folder(folder.root, folder.settings), file, values)
        makefile.values.computed_with.update(_in_implicit_rules(makefile))
        return makefile.values, "\n".join(_reached_scripts(name, makefile))

    # Plain values show which conditionals apply, and marked values show where the arguments land.
    plain = {variable: defused(value) for variable, value in given.items()}
    values, script = read(plain)
    script += "\n" + read({variable: marked(value) for variable, value in given.items()})[1]
    assignments = []
    for variable, value in given.items():
        # Make also exports it.
        script, read_by_shell = re.subn(rf"\$\{{?{variable}\b\}}?", marked(value), script)
        if variable not in values.used and not read_by_shell:
            raise RefusedError(
                f"{variable} is refused: `make {name}` does not use it, so it would only change the "
                "environment of its commands. Give only the variables that it uses."
            )
        if not is_inert(value):
            probed, probed_script = read(plain | {variable: PROBE})
            if (
                read_by_shell
                or variable in probed.computed_with
                or not re.search(POSIX_SHELL, probed.value("SHELL"))
                or re.search(r"\bg?make\b", probed_script)  # which hands it on
            ):
                probed_script = UNQUOTABLE
            value = literal(quoted(value, probed_script, f"make pastes {variable} into a shell command"))
        assignments.append(f"{variable}={value}")
    return RecipeCall(["make", name, *flags, *assignments], script)


def _in_implicit_rules(makefile: Makefile) -> Iterator[str]:
    """The variables that any file's rule may use."""
    yield from ("CFLAGS", "CXXFLAGS", "CPPFLAGS", "ASFLAGS", "LDFLAGS", "LDLIBS")
    for name, rule in makefile.rules.items():
        if "%" in name or name.startswith("."):
            yield from re.findall(r"\w+", " ".join([*rule.settings.values(), *rule.body]))


def _read_arguments(name: str, arguments: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The flags, and the variables."""
    flags: list[str] = []
    given = {}
    for argument in arguments:
        variable, equals, value = argument.partition("=")
        if equals and variable and not re.fullmatch(_MAKES_OWN, variable):
            given[variable] = value
        elif re.fullmatch(_FLAG, argument) or (argument.isdecimal() and flags[-1:] in (["-j"], ["--jobs"])):
            flags.append(argument)
        else:
            raise RefusedError(
                f"the argument {argument!r} is refused: it could make `make {name}` run something else. "
                "Give VAR=value for the Makefile's own variables, or -j N, -k, -n, -s or -B."
            )
    return flags, given


def _reached_scripts(name: str, makefile: Makefile) -> list[str]:
    scripts, patterns = list(makefile.values.shell_calls), _patterns(makefile)
    pending, seen = [name], {name}
    for target in pending:
        rules = _rules_for(target.replace(CALLERS, ""), makefile, patterns)
        scripts.append(_script(target, makefile, rules))
        # Prerequisites inherit a target's own variables, which `_script` does not follow.
        makefile.values.computed_with.update(re.findall(r"\w+", " ".join(rules[0].settings.values())))
        for needed in (each for rule in rules for each in (*rule.prerequisites, *rule.order_only)):
            if needed not in seen:
                seen.add(needed)
                pending.append(needed)
                if CALLERS in needed:
                    scripts.append(f"make {needed}")
    return scripts
