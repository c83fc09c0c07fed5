"""Tells the attributes that call a proc macro from those that the compiler or a derive reads."""

from expander.nameres.attribute_call import AttributeCall
from expander.nameres.configured_attributes import Meta
from expander.nameres.modules import Entry, Unit
from expander.std_names import COMPILER_ATTRIBUTES, TOOLS
from grammar.cfg import Conditions
from grammar.kinds import Kind
from grammar.tokens import Token, name_of, split_at, without_fragments
from resolver.api.std_items import DERIVES, SYSROOT, is_standard


def _name(meta: Meta) -> str:
    """A macro may spell out the compiler's own, as `::core::prelude::v1::derive`."""
    return meta.name.rpartition("::")[2] if is_standard(meta.name.removeprefix("::")) else meta.name


def derives(meta: Meta) -> list[list[Token]]:
    """The paths in a `derive`, each as its segments."""
    if _name(meta) not in ("derive", "derive_const"):
        return []
    return [
        [token for index, token in enumerate(tokens) if index == 0 or token.text != "::"]
        for tokens in split_at(without_fragments(meta.arguments), ",")
        if tokens
    ]


def is_built(conditions: Conditions, unit: Unit) -> bool:
    return all(cfg.holds(unit.as_built.cfg) is not False for cfg in conditions)


def calls_with(entry: Entry, output: bool) -> list[AttributeCall]:
    """Of the calls that have been tried on an item, those that have an output, or those that have none."""
    return [
        each.node
        for each in entry.attribute_calls or []
        if isinstance(each.node, AttributeCall)
        and (each.outcome is not None and each.outcome.result is not None) == output
    ]


def awaits_attribute_macro(entry: Entry) -> bool:
    return any(not call.is_derive for call in calls_with(entry, output=False))


def unrun_derives(entry: Entry, meta: Meta) -> list[list[Token]]:
    """As `derives`, without those whose output is at hand."""
    done = [call.at for call in calls_with(entry, output=True)]
    return [path for path in derives(meta) if not any(path[-1] is at for at in done)]


def attribute_macros(entry: Entry) -> list[Meta]:
    """The item's attribute macros that have not been run."""
    found = _likely_macros(entry)
    if entry.attribute_calls is None or awaits_attribute_macro(entry):
        return found
    return [meta for meta in found if not is_built(meta.conditions, entry.site.module.unit)]


def _likely_macros(entry: Entry) -> list[Meta]:
    """After a derive, a bare name that the module does not import is taken for that derive's helper."""
    found: list[Meta] = []
    module = entry.site.module
    is_part = entry.node.kind in (Kind.FIELD, Kind.VARIANT)  # where only helpers can stand
    if not entry.attributes.metas or is_part or module.unit.crate.package in SYSROOT:
        return found
    has_helpers = False
    for meta in entry.attributes.metas:
        name = _name(meta)
        if name == "derive":
            has_helpers = has_helpers or any(name_of(path[-1]) not in DERIVES for path in derives(meta))
        elif name in COMPILER_ATTRIBUTES or name.partition("::")[0] in TOOLS or name.startswith("rustc_"):
            continue
        elif name in ("stable", "unstable") and name not in module.imports:
            continue  # for when the crate is built into std
        elif (
            not has_helpers or "::" in name or any(len(one.path) > 1 for one in module.imports.get(name, []))
        ):
            found.append(meta)
    return found
