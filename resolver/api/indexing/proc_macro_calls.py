"""Lists a crate's calls of proc macros that have not been run, and the modules that they may add names to."""

from expander.nameres.item_macros import is_replaced
from expander.nameres.modules import DefKind, Entry, Module
from grammar.kinds import Kind
from grammar.tokens import IDENT, name_of, without_fragments
from grammar.tree import Item, MacroCall
from resolver.api.impl_headers import impl_types, type_name
from resolver.api.index import NONE, ProcMacroCall
from resolver.api.indexing.builder import Builder
from resolver.api.indexing.exports import sources
from resolver.api.indexing.macro_attributes import attribute_macros, calls_with, unrun_derives
from resolver.api.std_items import DERIVES, SYSROOT


def add_unrun(builder: Builder) -> None:
    survey, index = builder.survey, builder.index
    if builder.unit.crate.package in SYSROOT:
        return
    defining = [definition.entry for definition in survey.definitions if definition.entry is not None]
    by_module: dict[Module, list[int]] = {}
    for entry in [*defining, *survey.impls, *survey.foreign_blocks, *survey.item_macros.replaced]:
        for call in calls_on(builder, entry):
            for module in (entry.site.module, entry.definition):
                if isinstance(module, Module):
                    by_module.setdefault(module, []).append(len(index.unrun))
            index.unrun.append(tuple(call))
    for module, number in builder.modules() if by_module else []:
        if calls := [
            call for source in sources(module, lambda _: True) for call in by_module.get(source, [])
        ]:
            index.unrun_in[number] = calls
    gates = builder.unrun_gates | {ProcMacroCall._make(row).gate for row in index.unrun}
    for entry in survey.unrun_calls:
        gate = builder.gates.number(entry.site.conditions)
        gates.add(gate)
        if entry.site.module.kind is DefKind.BLOCK and gate != NONE:
            index.unrun += [tuple(call) for call in _calls_in_a_body(entry, gate)]
    index.unrun_gates = sorted(gates - {NONE})
    index.macro_failures = list(survey.item_macros.failures.values())
    index.has_macro_outputs = builder.unit.proc_macros is not None


def _calls_in_a_body(entry: Entry, gate: int) -> list[ProcMacroCall]:
    """It can add nothing but impls, and those for a type that it is given."""
    call = entry.node
    assert isinstance(call, MacroCall)
    given = [name_of(token) for token in without_fragments(call.arguments.tokens) if token.kind == IDENT]
    return [ProcMacroCall(f"{call.name().text}!", name, gate) for name in dict.fromkeys(given)]


def calls_on(builder: Builder, entry: Entry) -> list[ProcMacroCall]:
    if not entry.attributes.metas or (
        entry.parent is not None and entry.parent.node.kind == Kind.FOREIGN_BLOCK
    ):
        return []
    if is_replaced(entry):  # the attributes after that macro have gone into its output
        gate = builder.gates.number(entry.site.conditions)
        return [
            ProcMacroCall(call.title(), _subject(entry), gate) for call in calls_with(entry, output=False)
        ]
    called = [(f"#[{meta.name}]", meta) for meta in attribute_macros(entry)]
    for meta in entry.attributes.metas:
        names = [name_of(path[-1]) for path in unrun_derives(entry, meta)]
        called += [(f"#[derive({name})]", meta) for name in names if name not in DERIVES]
    withheld = tuple(builder.survey.withheld.get(entry, []))
    calls = [
        ProcMacroCall(
            macro, _subject(entry), builder.gates.number(entry.site.conditions | meta.conditions), withheld
        )
        for macro, meta in called
    ]
    return [call for call in calls if call.gate != NONE]


def _subject(entry: Entry) -> str:
    """An item's name, or that of an impl's type."""
    node = entry.node
    if isinstance(node, Item) and node.name is not None:
        return name_of(node.name)
    return type_name(impl_types(node)[-1]) if node.kind is Kind.IMPL else ""
