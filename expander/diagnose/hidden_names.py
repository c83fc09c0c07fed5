"""Says whose variable, `self` or label each of two namesakes is, and what to pass so that they are one."""

from __future__ import annotations

from expander.diagnose.excerpts import Label
from expander.diagnose.no_match import Cause
from expander.diagnose.places import Places
from expander.emit.hygiene import Entanglement
from expander.failures import Status
from expander.rules.marks import Marked
from grammar.tokens import Token


def explain_namesakes(failure: Entanglement, places: Places) -> tuple[list[Label], Cause]:
    name, user, binder = failure.name, _writer(failure.at), _writer(failure.namesake)
    used = f"the `{name}` of {user}" if user else f"your `{name}`"
    bound = f"the `{name}` of {binder}" if binder else f"your `{name}`"
    if user == binder:
        bound = f"the `{name}` of another call of {binder}"
    labels = [Label(failure.at, used), Label(failure.namesake, bound)]
    place = places.line(failure.namesake)
    if failure.status == Status.UNNAMEABLE:
        text = f"{used} is not {bound} at {place}, and a macro that is not expanded sees both their names"
        return labels, Cause("hygiene-in-input", text, f"give one of the two another name than `{name}`")
    text = f"{used} cannot see {bound} at {place}: a name belongs to the code that wrote it"
    kind, parameter, specifier = "hygiene-variable", f"${name}", "ident"
    if name == "self":
        kind, parameter = "hygiene-self", "$this"
    elif name.startswith("'"):
        kind, parameter, specifier = "hygiene-label", "$label", "lifetime"
    takes = f"`{parameter}:{specifier}`"
    takers = " and ".join(dict.fromkeys(filter(None, (binder, user))))
    help = f"pass `{name}` to {takers}: match it as {takes}, and write `{parameter}` in place of `{name}`"
    return labels, Cause(kind, text, help)


def _writer(token: Token) -> str:
    return f"`{token.origin.step.macro.title()}`" if isinstance(token.origin, Marked) else ""
