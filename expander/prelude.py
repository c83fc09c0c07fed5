"""The names that Rust code can use without an import. Look-ups load this, so it imports nothing of ours."""

from typing import Final

PRIMITIVES: Final = frozenset(
    {"bool", "char", "str", "f16", "f32", "f64", "f128", "isize", "usize"}
    | {f"{sign}{bits}" for sign in "iu" for bits in (8, 16, 32, 64, 128)}
)

_TYPES: Final = {
    "std::borrow": "ToOwned",
    "std::boxed": "Box",
    "core::clone": "Clone",
    "core::cmp": "PartialEq Eq PartialOrd Ord",
    "core::convert": "AsRef AsMut From Into TryFrom TryInto",
    "core::default": "Default",
    "core::future": "Future IntoFuture",
    "core::iter": "Iterator Extend IntoIterator DoubleEndedIterator ExactSizeIterator FromIterator",
    "core::marker": "Copy Send Sized Sync Unpin",
    "core::ops": "Drop Fn FnMut FnOnce AsyncFn AsyncFnMut AsyncFnOnce",
    "core::option": "Option",
    "core::result": "Result",
    "std::string": "String ToString",
    "std::vec": "Vec",
}
_VALUES: Final = {
    "core::mem": "align_of align_of_val drop size_of size_of_val",
    "core::option::Option": "None Some",
    "core::result::Result": "Err Ok",
}
# Each name with the path of what holds it. Traits count as types.
PRELUDE_TYPES: Final = {name: holder for holder, names in _TYPES.items() for name in names.split()}
PRELUDE_VALUES: Final = {name: holder for holder, names in _VALUES.items() for name in names.split()}
# The names that only later editions have, each with the first.
FIRST_EDITIONS: Final = {
    "TryFrom": 2021,
    "TryInto": 2021,
    "FromIterator": 2021,
    "Future": 2024,
    "IntoFuture": 2024,
}
