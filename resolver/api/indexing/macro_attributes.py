"""Tells the attributes that call a proc macro from those that the compiler or a derive reads."""

from expander.nameres.attributes import Meta
from expander.nameres.modules import Entry
from expander.std_names import COMPILER_ATTRIBUTES, TOOLS
from grammar.kinds import Kind
from grammar.tokens import Token, name_of, split_at, without_fragments
from resolver.api.std_names import DERIVES, SYSROOT, is_standard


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


def attribute_macros(entry: Entry) -> list[Meta]:
    """After a derive, a bare name that the module does not import is taken for that derive's helper."""
    found: list[Meta] = []
    module = entry.site.module
    if not entry.attributes.metas or module.unit.crate.package in SYSROOT:
        return found
    has_helpers = entry.node.kind in (Kind.FIELD, Kind.VARIANT)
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
