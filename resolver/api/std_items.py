"""What is known about the standard library's names without its source."""

from typing import Final

from expander.prelude import PRELUDE_TYPES

SYSROOT: Final = ("std", "core", "alloc", "proc_macro")
NAMELESS_PRIMITIVES: Final = frozenset(
    {"slice", "array", "tuple", "unit", "pointer", "reference", "fn", "never"}
)

PRELUDE: Final = {name: f"std::{module.partition('::')[2]}::{name}" for name, module in PRELUDE_TYPES.items()}
DERIVES: Final = {
    **{name: PRELUDE[name] for name in ("Clone", "Copy", "Default", "Eq", "Ord", "PartialEq", "PartialOrd")},
    "Debug": "std::fmt::Debug",
    "Hash": "std::hash::Hash",
}

_OPERATORS: Final = ("Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr")
# Traits whose name says all, with their methods. Their impls are not opened, and a type lists only the name.
FAMILIAR_TRAITS: Final[dict[str, tuple[str, ...]]] = {
    **dict.fromkeys(
        ("Copy", "Eq", "Send", "Sync", "Unpin", "UnwindSafe", "RefUnwindSafe", "FusedIterator"), ()
    ),
    **dict.fromkeys(("Debug", "Display", "Binary", "Octal", "LowerHex", "UpperHex", "Pointer"), ("fmt",)),
    **{
        name: (name.lower(),)
        for name in (*_OPERATORS, "Neg", "Not", "From", "Into", "Hash", "Default", "Drop")
    },
    **{f"{name}Assign": (f"{name.lower()}_assign",) for name in _OPERATORS},
    "AsMut": ("as_mut",),
    "AsRef": ("as_ref",),
    "Borrow": ("borrow",),
    "BorrowMut": ("borrow_mut",),
    "Clone": ("clone", "clone_from"),
    "Ord": ("cmp", "max", "min", "clamp"),
    "PartialEq": ("eq", "ne"),
    "PartialOrd": ("partial_cmp", "lt", "le", "gt", "ge"),
}
# The traits of std that other crates' derives are named after. A derive `Into` writes a `From` instead.
NAMED_BY_DERIVES: Final = {
    "Error": "std::error::Error",
    **{name: PRELUDE[name] for name in ("From", "AsRef", "AsMut")},
    **{name: f"std::fmt::{name}" for name in ("Display", "Binary", "Octal", "LowerHex", "UpperHex")},
    **{
        name: f"std::ops::{name}"
        for name in (*_OPERATORS, *(f"{one}Assign" for one in _OPERATORS), "Neg", "Not")
    },
}
# An impl of one of these gives a type more methods than it defines, so only these need std's index.
TRAITS_WITH_DEFAULTS: Final = frozenset(
    {
        "Iterator",
        "DoubleEndedIterator",
        "ExactSizeIterator",
        "Read",
        "BufRead",
        "Write",
        "Seek",
        "Hasher",
        "Error",
    }
)


def is_standard(path: str) -> bool:
    return path.startswith(("!", "std::", "core::", "alloc::", "$std::", "$core::", "$alloc::"))


def without_detour(text: str) -> str:
    """Macros reach std through a hidden module of their own crate: `bitflags::__private::core::fmt`."""
    if "::_" not in text and "::export::" not in text:
        return text
    import re

    return re.sub(r"\$?\b\w[\w-]*::(?:_\w*|export)::(?=(?:core|std|alloc)::)", "", text)
