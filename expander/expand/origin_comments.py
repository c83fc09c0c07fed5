"""The comment after an expansion: the call that was written, and the cfgs that chose its macros."""

from __future__ import annotations

from typing import Final

from expander.expand.journal import Record
from expander.nameres.attribute_call import AttributeCall
from expander.nameres.cached_queries import cached_for_crate
from expander.nameres.calls import is_written
from expander.nameres.modules import Definition, Entry, Module, Unit, unit_of
from expander.rules.macros import Macro
from grammar.cfg import Cfg, all_of
from grammar.tree import MacroCall, first_token

_LONGEST_NOTE: Final = 60
_MOST_CHOICES: Final = 3


class Origins:
    """Give it the records inside out."""

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.inner: dict[Record, dict[str, str]] = {}  # by macro, the cfg that chose it
        self.chosen: dict[tuple[Macro, Module], str] = {}
        self.own: dict[object, Definition] = {each.macro: each for each in unit.macros}
        self.has_choices = any(_gates(each, unit.root) for each in unit.macros)

    def add(self, record: Record) -> None:
        """Of the macros that a call leads to, only the crate's own are told of."""
        outcome = record.outcome
        if not self.has_choices or outcome is None or outcome.step is None:
            return
        choices = self.inner.setdefault(record, {})
        step = outcome.site.step
        while step is not None and step is not outcome.step.parent:
            definition = self.own.get(step.macro)
            if definition is not None and (gates := self.gates(definition, record.site.module)):
                choices[definition.name] = gates
            step = step.parent
        if record.parent is not None and not is_written(record.call):  # which has its own comment
            self.inner.setdefault(record.parent, {}).update(choices)

    def gates(self, definition: Definition, caller: Module) -> str:
        macro = definition.macro
        if macro is None:
            return ""
        key = (macro, caller.named_ancestor())
        if key not in self.chosen:
            if macro.unit is self.unit:
                self.chosen[key] = _gates(definition, caller)
            else:
                question = ("gates", macro.token.origin.source.path, macro.token.pos)
                self.chosen[key] = cached_for_crate(
                    unit_of(macro.unit), self.unit, question, lambda: _rivalled(definition)
                )
        return self.chosen[key]

    def note(self, record: Record) -> str:
        definition, choices = record.definition, dict(self.inner.get(record, {}))
        own = self.gates(definition, record.site.module) if definition is not None else ""
        if definition is not None:
            choices.pop(definition.name, "")
        told = [f"as defined under {own}"] if own else []
        told += [f"with {name}! as defined under {gates}" for name, gates in sorted(choices.items())]
        told[_MOST_CHOICES:] = ["…"] if len(told) > _MOST_CHOICES else []
        return comment(", ".join([f"<- {_abridged(record.call)}", *told]))


def _rivalled(definition: Definition) -> str:
    """A dependency gates many macros that have no other definition. There a cfg chooses nothing."""
    macro = definition.macro
    assert macro is not None
    text = macro.token.origin.source.text
    has_rival = sum([text.count(f"macro_rules! {macro.name}{after}") for after in " ({\n"]) > 1
    return _gates(definition, unit_of(macro.unit).root) if has_rival else ""


def _gates(definition: Definition, caller: Module) -> str:
    """The cfgs on a definition, on the calls that made it, and on its modules that the caller is not in."""
    found: list[Cfg] = []
    entry: Entry | None = definition.entry
    while entry is not None:
        found += entry.attributes.cfgs
        module = entry.site.module
        entry = entry.parent or (None if caller.is_within(module) else module.entry)
    conditions = list(dict.fromkeys(reversed(found)))
    if len(conditions) > 1:
        return f"cfg({all_of(conditions).text})"
    return f"cfg({conditions[0].text})" if conditions else ""


def _abridged(call: MacroCall) -> str:
    if isinstance(call, AttributeCall):
        return call.title()
    group = call.arguments
    start = first_token(call).pos if first_token(call).origin is group.origin else group.pos
    written = group.origin.source.text[start : min(group.end, start + 400)]
    if not call.name().pos < group.pos < call.name().pos + 100 or start == group.pos:
        written = (
            f"{call.name().text}!{group.origin.source.text[group.pos : min(group.end, group.pos + 400)]}"
        )
    words = " ".join(written.split())
    if len(words) > _LONGEST_NOTE or group.end > start + 400:
        words = words[: _LONGEST_NOTE - 2].rstrip() + "…" + group.origin.source.text[group.close]
    return words


def comment(words: str) -> str:
    """Nothing in the words can open or close a comment, or steer a terminal."""
    plain = "".join([c if c.isprintable() else "?" for c in words])
    return f"/* {plain.replace('*/', '* /').replace('/*', '/ *')} */"
