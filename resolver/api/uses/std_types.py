"""Enough of the standard library's signatures to follow a value through it, without its source."""

from typing import Final

from grammar.keywords import words
from resolver.api.read.signatures import UNKNOWN, Term

ITERATOR: Final = "Iterator"
WRAPPERS: Final = words("Box Rc Arc Mutex RwLock RefCell Cell")  # whose `new` takes the value
CONSTRUCTORS: Final = words("new default from with_capacity")
_SEQUENCES: Final = words("Vec VecDeque [] [;] HashSet BTreeSet BinaryHeap LinkedList Option Result Iterator")
_MAPS: Final = words("HashMap BTreeMap")
_SAME: Final = words(
    "clone to_owned as_ref as_mut as_deref as_deref_mut as_slice as_mut_slice to_vec cloned copied "
    "by_ref rev filter skip take skip_while take_while chain peekable fuse step_by inspect "
    "cycle into_boxed_slice"
)
_CHANGING_THE_ERROR: Final = words("or or_else map_err context with_context")
TAKE_THE_ERROR: Final = words(
    "map_err unwrap_or_else or_else inspect_err map_or_else"
)  # in their first closure
_UNWRAPPING: Final = words(
    "unwrap expect unwrap_or unwrap_or_else unwrap_or_default into_inner borrow borrow_mut"
)
_ITERATING: Final = words("iter iter_mut into_iter drain")
_PICKING: Final = words(
    "first last first_mut last_mut get get_mut pop pop_front pop_back next next_back nth find peek ok "
    "min max min_by_key max_by_key min_by max_by"
)
# Their closure's first parameter is an element.
TAKE_AN_ELEMENT: Final = words(
    "map and_then filter filter_map flat_map for_each try_for_each any all find find_map position "
    "inspect retain map_or map_or_else is_some_and is_ok_and take_while skip_while partition "
    "sort_by_key min_by_key max_by_key"
)
# As in `parse::<Url>()`, each with what is around that type.
GIVE_THE_NAMED_TYPE: Final = {
    "collect": "",
    "parse": "Result",
    "downcast": "Result",
    "downcast_ref": "Option",
    "downcast_mut": "Option",
}
# So many types have these that the name alone says nothing of the receiver.
COMMON: Final = (
    _SAME
    | _CHANGING_THE_ERROR
    | _UNWRAPPING
    | _ITERATING
    | _PICKING
    | TAKE_AN_ELEMENT
    | words(
        "len is_empty push insert remove contains contains_key clear extend into to_string as_str "
        "as_bytes fmt eq cmp hash collect count read write flush parse join split trim keys values "
        "entry kind path start end write_all is_some is_none is_ok is_err lock send recv replace "
        "chars bytes lines sum fold zip set swap"
    )
)


def element(term: Term) -> Term:
    if term.name in _MAPS:
        return Term("()", (term.argument(0), term.argument(1)))
    return term.argument(0) if term.name in _SEQUENCES else UNKNOWN


def result(receiver: Term, method: str, item: Term, closure: Term) -> Term:
    """`item` is what iterating over the receiver gives, and `closure` what the last argument returns."""
    name = receiver.name
    is_optional = name in ("Option", "Result")
    if name in ("Cell", "RefCell") and method in ("get", "take", "replace"):
        return receiver.argument(0)
    if method in _CHANGING_THE_ERROR:
        return Term(name, receiver.arguments[:1]) if is_optional else receiver
    is_of_two = (
        method in ("min", "max") and name != ITERATOR and item.name == UNKNOWN.name
    )  # as `Ord` has them
    if method in _SAME or is_of_two:
        return receiver
    if method in _UNWRAPPING:
        return receiver.argument(0) if is_optional or name in WRAPPERS else UNKNOWN
    if method in ("lock", "read", "write") and name in WRAPPERS:
        return Term("Result", (receiver.argument(0),))
    if method in _ITERATING:
        return Term(ITERATOR, (item,))
    if name in _MAPS and method in ("get", "get_mut", "remove", "values", "values_mut", "into_values"):
        return Term(ITERATOR if "values" in method else "Option", (receiver.argument(1),))
    if method in _PICKING:
        return Term("Option", (item,))
    if method in ("ok_or", "ok_or_else"):
        return Term("Result", (item,))
    if method == "enumerate":
        return Term(ITERATOR, (Term("()", (Term("usize"), item)),))
    if method == "map":
        return Term(name, (closure, *receiver.arguments[1:])) if is_optional else Term(ITERATOR, (closure,))
    if method in ("filter_map", "flat_map"):
        return Term(ITERATOR, (element(closure.bare),))
    if method in ("and_then", "find_map"):
        return closure
    return Term("String") if method == "to_string" else UNKNOWN
