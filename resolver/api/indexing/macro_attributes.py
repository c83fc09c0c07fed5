"""Tells the attributes that call a proc macro from those that the compiler or a derive reads."""

from typing import Final

from expander.nameres.attributes import Meta
from expander.nameres.modules import Entry
from expander.std_names import BUILTIN_ATTRIBUTES, TOOLS
from grammar.keywords import words
from grammar.kinds import Kind
from grammar.tokens import Token, name_of, split_at, without_fragments
from resolver.api.std_names import DERIVES, SYSROOT, is_standard

_OF_THE_COMPILER: Final = BUILTIN_ATTRIBUTES | words(
    "alloc_error_handler allow_internal_unsafe allow_internal_unstable automatically_derived bench cfg_eval "
    "cold collapse_debuginfo const_trait coverage debugger_visualizer derive derive_const export_name "
    "ffi_const ffi_pure fundamental global_allocator ignore instruction_set lang link link_name "
    "link_ordinal link_section linkage macro_escape marker may_dangle must_not_suspend naked "
    "no_implicit_prelude no_link no_mangle non_exhaustive optimize panic_handler path proc_macro "
    "proc_macro_attribute proc_macro_derive repr should_panic target_feature test thread_local "
    "track_caller used"
)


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
        elif name in _OF_THE_COMPILER or name.partition("::")[0] in TOOLS or name.startswith("rustc_"):
            continue
        elif name in ("stable", "unstable") and name not in module.imports:
            continue  # for when the crate is built into std
        elif (
            not has_helpers or "::" in name or any(len(one.path) > 1 for one in module.imports.get(name, []))
        ):
            found.append(meta)
    return found
