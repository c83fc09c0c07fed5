"""Which expander a resolved definition has."""

from __future__ import annotations

from typing import Final

from expander.expanders.builtins import Builtin
from expander.expanders.paste import Paste, paste_dialect
from expander.expanders.runner import ProcMacroKind
from expander.nameres.attribute_call import AttributeCall
from expander.nameres.modules import Definition, DefKind, Unit
from expander.rules.expander import Expander
from grammar.kinds import Position
from grammar.tree import MacroCall

PROC_MACRO_KINDS: Final = {
    DefKind.PROC_MACRO: ProcMacroKind.FUNCTION_LIKE,
    DefKind.ATTRIBUTE_MACRO: ProcMacroKind.ATTRIBUTE,
    DefKind.DERIVE_MACRO: ProcMacroKind.DERIVE,
}


def std_name(definition: Definition | None) -> str:
    """The name of the `Builtin` that a definition is, or an empty string."""
    if definition is None:
        return ""
    if definition.kind is DefKind.STD:
        return definition.name.rpartition("::")[2]
    entry = definition.entry
    if entry is not None and (
        definition.kind is DefKind.MACRO or entry.attributes.find("rustc_builtin_macro")
    ):
        return definition.name
    return ""


def expander_of(definition: Definition, call: MacroCall, caller: Unit) -> Expander | None:
    """None for a proc macro that is not to be run."""
    builtin = std_name(definition)
    if builtin:
        return Builtin(builtin, caller, caller.session.std_models.get(builtin))
    home, token = definition.home, definition.token()
    if definition.macro is not None or home is None or token is None:
        return definition.macro
    dialect = paste_dialect(home.crate, definition.name)
    if dialect is not None:
        paste = Paste(definition.name, token, home, dialect, caller.crate)
        if paste.knows_variables(call.arguments.tokens):
            return paste
    if caller.proc_macros is None:
        return None
    from expander.expanders.proc_macros import ProcMacro

    kind = PROC_MACRO_KINDS[definition.kind]
    macro = ProcMacro(definition.name, token, home, kind, caller.proc_macros, caller.as_built, caller.runs)
    macro.makes_items = isinstance(call, AttributeCall) or call.position in (Position.ITEMS, Position.MEMBERS)
    macro.checks_strings = not caller.session.skips_values
    if isinstance(call, AttributeCall) and kind is ProcMacroKind.ATTRIBUTE:
        macro.attribute = call.attribute_arguments
    return macro
