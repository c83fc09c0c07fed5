"""Lists a crate's calls of derives and attribute macros, and the modules that they may add names to."""

from expander.nameres.modules import Entry, Module
from grammar.kinds import Kind
from grammar.tokens import name_of
from grammar.tree import Item
from resolver.api.index import NONE, ProcMacroCall
from resolver.api.indexing.builder import Builder
from resolver.api.indexing.exports import sources
from resolver.api.indexing.macro_attributes import attribute_macros, derives
from resolver.api.indexing.type_references import segments
from resolver.api.std_names import DERIVES, SYSROOT


def add_unrun(builder: Builder) -> None:
    survey, index = builder.survey, builder.index
    if builder.unit.crate.package in SYSROOT:
        return
    defining = [definition.entry for definition in survey.definitions if definition.entry is not None]
    by_module: dict[Module, list[int]] = {}
    for entry in [*defining, *survey.impls, *survey.foreign_blocks]:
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


def calls_on(builder: Builder, entry: Entry) -> list[ProcMacroCall]:
    if not entry.attributes.metas or (
        entry.parent is not None and entry.parent.node.kind == Kind.FOREIGN_BLOCK
    ):
        return []
    called = [(f"#[{meta.name}]", meta) for meta in attribute_macros(entry)]
    for meta in entry.attributes.metas:
        names = [name_of(path[-1]) for path in derives(meta)]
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
    paths = [child for child in node.children() if child.kind is Kind.TYPE_PATH]
    return name_of(segments(paths[-1])[-1]) if paths else ""
