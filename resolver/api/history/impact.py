"""The lines of the workspace that each change touches."""

from collections.abc import Iterator
from functools import cached_property

from expander.rules.marks import Marked
from expander.stack import with_deep_stack
from grammar import syntax
from grammar.kinds import Kind
from grammar.tokens import Token
from grammar.tree import Node, first_token
from resolver.api.history.comparison import Comparison, Fate
from resolver.api.history.differences import Aspect, Difference
from resolver.api.history.effects import GONE, Effects
from resolver.api.history.public_names import Path, at_path, contents, identity, owner_of, trait_of
from resolver.api.history.records import AffectedLine, Effect
from resolver.api.index import MEMBER_KINDS
from resolver.api.library import Library
from resolver.api.read.path_walk import Found
from resolver.api.read.user_paths import with_relatives
from resolver.api.uses import std_types
from resolver.api.uses.expanded_crate import Scope
from resolver.api.uses.finder import UseFinder, may_mean
from resolver.api.uses.members import Members, name_of_entry
from resolver.api.uses.mentions import Mention, Mentions, Role
from resolver.api.uses.receivers import Receivers
from resolver.cargo.semver import are_compatible

_STRENGTH = list(Effect)
_CHANGE_A_TYPE = (Aspect.RESULT, Aspect.PARAMETERS)

Touch = tuple[Fate, Token, Scope, Effect | None]  # with no effect, it is only used


class Impact:
    def __init__(self, library: Library, comparison: Comparison) -> None:
        self.comparison = comparison
        old = comparison.old
        self._packages = frozenset([one.package for one in with_relatives(old)])
        self._named: dict[str, tuple[set[object], set[object]]] = {}
        self.reader = UseFinder(library, self._packages, {old.package: old})
        self.fates: dict[Path, Fate] = {}
        self.lines: dict[Path, dict[tuple[str, int], AffectedLine]] = {}
        with_deep_stack(self._read)

    def _read(self) -> None:
        for before in self.reader.crates():
            after = Receivers(Members(before.members.meanings, self._heir))
            for fate, token, scope, effect in self._touches(Effects(self.comparison, before, after)):
                spot = self.reader.spot(token)
                if scope.is_input and effect is Effect.BREAKS:
                    effect = Effect.MAY_BREAK
                key = (*fate.path, fate.old.item.kind)
                self.fates[key] = fate
                lines = self.lines.setdefault(key, {})
                known = lines.get(spot[:2])
                if effect and (known is None or _STRENGTH.index(effect) < _STRENGTH.index(known.effect)):
                    lines[spot[:2]] = AffectedLine(spot.file, spot.line, effect, scope.is_test)

    def _heir(self, old: Found) -> Found | None:
        fate = self._fate_of(old)
        if fate is None:
            return old
        return fate.new or (fate.heir if fate.successor and fate.successor.is_same_item else None)

    def _fate_of(self, old: Found) -> Fate | None:
        path = self.comparison.path_of(old)
        return self.comparison.at(path, old) if path else None

    @cached_property
    def _members(self) -> dict[str, list[Found]]:
        """The old release's, by name."""
        table: dict[str, dict[object, Found]] = {}
        for path, old, _ in self.comparison.pairing.pairs:
            if old is not None and old.item.kind in MEMBER_KINDS and old.is_built:
                table.setdefault(path[-1], {}).setdefault(identity(old), old)
        return {name: list(found.values()) for name, found in table.items()}

    def _touches(self, effects: Effects) -> Iterator[Touch]:
        code = effects.code
        mentions = [
            one
            for one in Mentions(effects.before, self._members.__contains__)
            if not self._is_theirs(one.token)
        ]
        self._note_imports(mentions)
        own = {
            name_of_entry(entry)
            for entry in code.entries.values()
            if entry.parent and not (entry.parent.node.kind is Kind.IMPL and entry.parent.node.has("for"))
        }
        retyped: set[Node | None] = set()  # the items in which some value has another type now
        for mention in mentions:
            target = mention.meaning.target
            if target is None and mention.name not in own:
                yield from self._by_name(mention, effects)
            elif isinstance(target, Found) and (fate := self._fate_at(mention, target)):
                yield from self._at(mention, fate, effects)
                if any(one.aspect in _CHANGE_A_TYPE for one in fate.differences):
                    retyped.add(mention.scope.item)
        for node in code.nodes if retyped else ():
            if code.scopes[node].item in retyped:
                yield from self._downstream(node, effects)

    def _is_theirs(self, token: Token) -> bool:
        """Written by one of the crate's own macros, which the upgrade replaces too."""
        origin = token.origin
        return isinstance(origin, Marked) and origin.step.macro.unit.crate.package in self._packages

    def _note_imports(self, mentions: list[Mention]) -> None:
        for one in mentions:
            if isinstance(target := one.meaning.target, Found):
                before, after = self._in_scope(one)
                before.add(identity(target))
                heir = self._heir(target)
                after.add(identity(heir))
                if one.role is Role.IMPORT and one.is_last and target.item.kind in ("module", "crate"):
                    before.update(map(identity, contents(target).values()))
                    after.update(map(identity, contents(heir).values() if heir else ()))

    def _in_scope(self, mention: Mention) -> tuple[set[object], set[object]]:
        """What the file imports or names, with each release."""
        return self._named.setdefault(mention.token.origin.source.path, (set(), set()))

    def _fate_at(self, mention: Mention, target: Found) -> Fate | None:
        meaning, comparison = mention.meaning, self.comparison
        if meaning.start is comparison.old:
            return comparison.at(meaning.path[1:], target) if meaning.path[1:] else None
        if meaning.start is not None and meaning.start.role != "member":
            return None  # another crate's re-export stays what it is
        owner = mention.receiver.item if mention.receiver else None
        fate = (comparison.of_member(owner, target) if isinstance(owner, Found) else None) or self._fate_of(
            target
        )
        if fate and fate.new and isinstance(owner, Found) and self._stays_behind(owner, fate.old, fate.new):
            detail = f"{owner.crate.package} has it only for the old series, so upgrade that too"
            return fate._replace(differences=(Difference(Aspect.SERIES, detail),))
        return fate

    def _stays_behind(self, owner: Found, old: Found, new: Found) -> bool:
        """Another crate's type keeps the traits of the release that it was written for."""
        if owner.crate.role == "member" or self.comparison.path_of(owner) is not None or not trait_of(old):
            return False
        return not old.crate.is_std and not are_compatible(old.crate.version, new.crate.version)

    def _at(self, mention: Mention, fate: Fate, effects: Effects) -> Iterator[Touch]:
        is_indirect = mention.meaning.is_imported and mention.role is not Role.IMPORT
        is_indirect = is_indirect and mention.token is first_token(mention.node)
        for difference in fate.differences:
            if difference.aspect is Aspect.TRAIT:
                effect = Effect.BREAKS if self._lacks_trait(mention, fate) else None
            else:
                effect = effects.of(mention, fate, difference)
            yield (
                fate,
                mention.token,
                mention.scope,
                Effect.FOLLOWS if is_indirect and difference.aspect in GONE else effect,
            )
        for outer in self._above(fate, mention, is_indirect) if fate.new is not None else ():
            if outer.new is None:
                yield outer, mention.token, mention.scope, Effect.FOLLOWS
        owner = owner_of(fate.old) if fate.old.item.kind == "variant" else None
        enum = owner and self._fate_of(owner)
        has_grown = enum and any(one.aspect is Aspect.VARIANTS for one in enum.differences)
        if enum and has_grown and (match := effects.exhausted_match(mention)):
            yield enum, first_token(syntax.scrutinee(match)), mention.scope, Effect.BREAKS

    def _lacks_trait(self, mention: Mention, fate: Fate) -> bool:
        """A bound brings its supertraits' methods with it. An import does not."""
        if mention.role is Role.DEFINITION:
            return True
        is_bounded = mention.receiver and (
            mention.receiver.is_parameter or mention.receiver.name in ("impl", "dyn")
        )
        return not is_bounded and identity(fate.new and trait_of(fate.new)) not in self._in_scope(mention)[1]

    def _above(self, fate: Fate, mention: Mention, is_indirect: bool) -> Iterator[Fate]:
        """The modules in the import that a name comes by, or the trait that a method needs in scope."""
        if is_indirect:
            for length in range(1, len(fate.path)):
                if module := at_path(self.comparison.old, fate.path[:length]):
                    yield self.comparison.at(fate.path[:length], module)
        elif mention.role is Role.METHOD and (trait := trait_of(fate.old)):
            yield from filter(None, [self._fate_of(trait)])

    def _by_name(self, mention: Mention, effects: Effects) -> Iterator[Touch]:
        """For a member whose receiver is unknown: only if each item that it may be is touched."""
        if mention.name in std_types.COMMON or mention.name.isdecimal():
            return
        in_scope = self._in_scope(mention)[0]
        candidates = [
            one for one in self._members.get(mention.name, ()) if may_mean(mention, one, effects.before)
        ]
        of_traits = [one for one in candidates if trait_of(one) and identity(trait_of(one)) in in_scope]
        candidates = of_traits or [one for one in candidates if not trait_of(one)]
        touches = [
            [touch for touch in self._at(mention, fate, effects) if touch[3]]
            if (fate := self._fate_of(one))
            else []
            for one in candidates
        ]
        for fate, token, scope, effect in touches[0] if touches and all(touches) else ():
            yield fate, token, scope, Effect.MAY_BREAK if effect is Effect.BREAKS else effect

    def _downstream(self, node: Node, effects: Effects) -> Iterator[Touch]:
        for value, effect in effects.downstream(node):
            fates = filter(None, map(self._fate_of, reversed(effects.before.grounds(value))))
            cause = next(
                (one for one in fates if any(each.aspect in _CHANGE_A_TYPE for each in one.differences)), None
            )
            token = syntax.method_name(node) if node.kind in (Kind.METHOD, Kind.MEMBER) else first_token(node)
            if cause is not None:
                yield cause, token, effects.code.scopes[node], effect
