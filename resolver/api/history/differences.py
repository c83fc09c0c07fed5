"""How one item differs between two releases, in what its users can notice."""

import re
from collections.abc import Callable, Iterator
from enum import Enum
from typing import NamedTuple

from grammar.wording import clipped
from resolver.api.index import (
    BLANKET,
    NEGATIVE,
    OPEN_ENDED,
    PRIVATE,
    REQUIRED,
    SOMETIMES_DEPRECATED,
    TYPE_KINDS,
    last_segment,
)
from resolver.api.read import implementations
from resolver.api.read.availability import availability
from resolver.api.read.path_walk import Found
from resolver.api.read.signatures import SELF, UNKNOWN, Signature, Term, impl_terms, signature_of
from resolver.api.words import SUMMARY_WIDTH

Renaming = Callable[[Term], str]  # the name that a type of the old release has in the new one


class Aspect(Enum):
    REMOVED = "removed"
    MOVED = "moved"
    RENAMED = "renamed"
    FEATURE = "needs a feature"
    DEPRECATED = "deprecated"
    TRAIT = "now comes from a trait that has to be in scope"
    SERIES = "the trait is another one now"
    KIND = "another kind of item"
    QUALIFIER = "qualifier"
    RECEIVER = "receiver"
    PARAMETERS = "parameters"
    RESULT = "type or result"
    GENERICS = "generic parameters"
    BOUNDS = "bounds"
    FIELDS = "fields"
    VARIANTS = "variants"
    REQUIRED = "required items"
    IMPLS = "lost impls"
    RULES = "macro rules"


class Difference(NamedTuple):
    aspect: Aspect
    detail: str = ""
    names: tuple[str, ...] = ()  # of the fields, variants, items or traits; for parameters, their positions


class Spelling:
    """Gives two signatures the same text where they differ only in the names of generic parameters."""

    def __init__(self, signature: Signature, renaming: Renaming | None, keeps_names: bool = False) -> None:
        self.renaming = renaming
        self.keeps_names = keeps_names
        self.bounds = list(signature.bounds)
        self.inputs = [self._without_impl(one) for one in signature.inputs]
        self.numbers = {SELF.name: SELF.name}
        for one in (signature.subject, *self.inputs, signature.output):
            self.text(one)

    def _without_impl(self, term: Term) -> Term:
        """`impl Trait` as a parameter's type is a generic parameter with no name."""
        if term.name != "impl":
            return term._replace(arguments=tuple(map(self._without_impl, term.arguments)))
        parameter = Term(f"${len(self.bounds)}")
        self.bounds += [(parameter, bound) for bound in term.arguments]
        return parameter

    def text(self, term: Term) -> str:
        if term.is_parameter:
            number = self.numbers.setdefault(term.name, f"${len(self.numbers)}")
            return term.name if self.keeps_names else number
        name = self.renaming(term) if self.renaming and term.item else term.name
        inner = [self.text(one) for one in term.arguments]
        if name in ("impl", "dyn"):
            return f"{name} {' + '.join(sorted(inner))}"
        listed = ", ".join(inner)
        if name[0] in "&*" and inner:
            return f"{name}{listed}" if name == "&" else f"{name} {listed}"
        if name[:2] == "::":
            return listed + name
        if name in ("()", "[]", "[;]"):
            return name[0] + listed + name[-1]
        return f"{name}<{listed}>" if inner else name

    def all_bounds(self) -> list[tuple[str, str]]:
        """What is bounded, and by what."""
        return [(self.text(bounded), self.text(bound)) for bounded, bound in self.bounds]


def differences(old: Found, new: Found, renaming: Renaming) -> list[Difference]:
    if old.stand_in is not None or new.stand_in is not None:
        return []
    found = list(_of_availability(old, new))
    if old.crate.crate is new.crate.crate and old.number == new.number:
        return found
    was, now = old.item, new.item
    is_alias = "type_alias" in (was.kind, now.kind) and was.kind != now.kind
    if is_alias:
        old, new = implementations.aliased(old)[-1], implementations.aliased(new)[-1]
        was, now = old.item, new.item
    if was.kind != now.kind and {was.kind, now.kind} - {"function", "method", "module", "crate"}:
        found.append(Difference(Aspect.KIND, f"{was.kind} became {now.kind}".replace("_", " ")))
    elif was.kind == "macro":
        if _has_lost_a_rule(was.signature, now.signature):
            found.append(Difference(Aspect.RULES))
    elif not is_alias and not _reads_the_same(old, new):
        before, after = signature_of(old), signature_of(new)
        if before and after:
            found += _of_signature(was.kind, before, after, renaming)
    if was.kind == now.kind and (was.kind in TYPE_KINDS or was.kind in ("trait", "variant")):
        found += _of_members(old, new)
    if was.kind in TYPE_KINDS and now.kind in TYPE_KINDS and was.kind != "type_alias":
        found += _of_impls(old, new, renaming)
    return found


def _has_lost_a_rule(old: str, new: str) -> bool:
    """The index has only the first rules of a long macro, so nothing is said of that."""
    was, now = (set(re.sub(r"\$\w+:|\s", "", text.partition("{")[2]).split("=>{…};")) for text in (old, new))
    return "more rules" not in new and not was <= now


def _reads_the_same(old: Found, new: Found) -> bool:
    """Most items do, and are not parsed. A change to an alias that they name is reported on the alias."""
    return old.item.signature == new.item.signature and _header(old) == _header(new)


def _header(found: Found) -> str:
    return found.crate.index.impl(found.item.impl).header if found.item.impl >= 0 else ""


def _is_deprecated(found: Found) -> bool:
    return found.item.deprecated is not None and not found.item.flags & SOMETIMES_DEPRECATED


def _of_availability(old: Found, new: Found) -> Iterator[Difference]:
    if old.is_built and not new.is_built:
        state = availability(new.gates)
        yield Difference(Aspect.FEATURE, ", ".join(state.missing) or state.cfg, state.missing)
    if _is_deprecated(new) and not _is_deprecated(old):
        yield Difference(Aspect.DEPRECATED, clipped(new.item.deprecated or "", 300))


def _of_signature(kind: str, old: Signature, new: Signature, renaming: Renaming) -> Iterator[Difference]:
    if kind == "function":  # the order in which it declares its generic parameters is no part of a call
        old, new = old._replace(subject=UNKNOWN), new._replace(subject=UNKNOWN)
    has_same_inputs = len(old.inputs) == len(new.inputs)
    # If not, an input's place no longer says which generic parameter is which.
    was, now = (
        Spelling(one if has_same_inputs else one._replace(inputs=()), its)
        for one, its in ((old, renaming), (new, None))
    )
    gained = (new.qualifiers - old.qualifiers) - {"const"}
    lost = (old.qualifiers - new.qualifiers) - {"unsafe"}
    if words := [*(f"now {word}" for word in sorted(gained)), *(f"no longer {w}" for w in sorted(lost))]:
        yield Difference(Aspect.QUALIFIER, ", ".join(words), tuple(sorted(gained | lost)))
    if old.receiver != new.receiver:
        yield Difference(Aspect.RECEIVER, f"takes {new.receiver or 'no self'}")
    is_call = kind in ("function", "method")
    if not has_same_inputs or old.delimiter != new.delimiter:
        yield Difference(Aspect.PARAMETERS if is_call else Aspect.FIELDS)
    else:
        pairs = enumerate(zip(was.inputs, now.inputs, strict=True))
        if changed := tuple([str(n) for n, (one, other) in pairs if was.text(one) != now.text(other)]):
            yield Difference(Aspect.PARAMETERS, "", changed)
    is_known = UNKNOWN.name not in (old.output.name, new.output.name)
    if (
        kind not in ("struct", "enum", "union", "variant")
        and is_known
        and was.text(old.output) != now.text(new.output)
    ):
        yield Difference(Aspect.RESULT)
    least, most = len(new.parameters) - new.defaults, len(new.parameters)
    if least > len(old.parameters) - old.defaults or most < len(old.parameters):
        yield Difference(Aspect.GENERICS, f"{len(old.parameters)} became {most}")
    elif has_other_sort_of_parameter(old, new):
        yield Difference(Aspect.GENERICS, "a constant in place of a type, or the reverse")
    elif not is_call and old.lifetimes != new.lifetimes:
        yield Difference(Aspect.GENERICS, f"{old.lifetimes} lifetimes became {new.lifetimes}", ("'",))
    if has_same_inputs and kind not in ("field", "variant"):
        yield from _of_bounds(old, new, renaming)


def has_other_sort_of_parameter(old: Signature, new: Signature) -> bool:
    return any(was != now for was, now in zip(old.are_constants, new.are_constants, strict=False))


def _of_bounds(old: Signature, new: Signature, renaming: Renaming) -> Iterator[Difference]:
    """A parameter is the same one if it has the same place in the signature, or the same name."""
    if not new.bounds:
        return
    was, now = (
        [Spelling(signature, its, keeps_names).all_bounds() for keeps_names in (False, True)]
        for signature, its in ((old, renaming), (new, None))
    )
    traits = [{(bounded, bound.partition("<")[0]) for bounded, bound in listed} for listed in was]
    added, changed = dict[str, None](), dict[str, None]()
    for spellings in zip(*now, strict=True):
        if not any(one in known for one, known in zip(spellings, was, strict=True)):
            name = spellings[0][1].partition("<")[0]
            had_it = any((one[0], name) in known for one, known in zip(spellings, traits, strict=True))
            (changed if had_it else added)[name] = None
    phrases = (("now asks for", added), ("other arguments for", changed))
    if words := [f"{phrase} {', '.join(names)}" for phrase, names in phrases if names]:
        yield Difference(Aspect.BOUNDS, ", and ".join(words), tuple(added | changed))


def _members(found: Found) -> dict[str, Found]:
    members = [found.inner(found.crate, number) for number in found.crate.index.members.get(found.number, ())]
    return {one.item.name: one for one in members if one.is_built and not one.item.flags & PRIVATE}


def _of_members(old: Found, new: Found) -> Iterator[Difference]:
    """Those that are new. One that is gone has a path of its own to be reported at."""
    was, now, kind = _members(old), _members(new), old.item.kind
    if kind == "trait":
        required = [name for name, one in now.items() if one.item.flags & REQUIRED]
        if fresh := [name for name in required if name not in was or not was[name].item.flags & REQUIRED]:
            yield Difference(Aspect.REQUIRED, f"an impl must now define {', '.join(fresh)}", tuple(fresh))
    elif not old.item.flags & OPEN_ENDED and old.is_built and new.is_built:
        aspect = Aspect.VARIANTS if kind == "enum" else Aspect.FIELDS
        if new.item.flags & OPEN_ENDED:
            yield Difference(
                aspect, "now non-exhaustive" + ("" if kind == "enum" else ", or in part private")
            )
        elif added := tuple([name for name in now if name not in was]):
            yield Difference(aspect, clipped(f"new: {', '.join(added)}", SUMMARY_WIDTH), added)


def traits_of(found: Found, renaming: Renaming | None = None) -> dict[str, str]:
    """Each trait that the type has, with its arguments, and that trait's name."""
    traits = {}
    for one in implementations.own_impls(found):
        impl = one.impl
        if impl.trait_name and one.is_built and not impl.flags & (NEGATIVE | BLANKET):
            name = last_segment(one.std_path) or impl.trait_name  # an import may have renamed it
            trait = Term(name, (), one.trait() if renaming and not one.std_path else None)
            terms = impl_terms(one.crate, impl.header, impl.span[0]) if impl.arguments else (trait, SELF)
            written, own = terms if len(terms) == 2 else (trait, SELF)
            spelling = Spelling(Signature(Term("()", (own.bare,))), renaming)
            arguments = written.given({SELF.name: own}).arguments
            is_default = [*map(spelling.text, arguments)] == [spelling.text(own)]  # `PartialEq<Self>`
            traits[spelling.text(trait._replace(arguments=() if is_default else arguments))] = name
    return traits


def _of_impls(old: Found, new: Found, renaming: Renaming) -> Iterator[Difference]:
    headers = [
        {one.impl.header for one in implementations.own_impls(each) if one.is_built} for each in (old, new)
    ]
    if headers[0] <= headers[1] or not new.is_built:
        return
    now = traits_of(new)
    lost = {text: name for text, name in traits_of(old, renaming).items() if text not in now}
    # An impl for any argument, or one for any type with some bounds, may do what the lost one did.
    general = {name for text, name in now.items() if "$" in text}
    general |= (
        {one.impl.trait_name for one in implementations.impls_of(new) if one.impl.flags & BLANKET}
        if lost
        else set()
    )
    if texts := [text for text, name in lost.items() if name not in general]:
        yield Difference(
            Aspect.IMPLS, clipped(re.sub(r"\$\d+", "_", ", ".join(texts)), SUMMARY_WIDTH), tuple(texts)
        )
