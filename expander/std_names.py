"""What is known about the standard library without its source."""

from typing import Final

from grammar.keywords import words

STD_CRATES: Final = words("std core alloc proc_macro test")

CORE_PRELUDE_MACROS: Final = words(
    "assert assert_eq assert_ne cfg cfg_select column compile_error concat debug_assert debug_assert_eq "
    "debug_assert_ne env file format_args include include_bytes include_str line matches module_path "
    "option_env panic stringify todo try unimplemented unreachable write writeln "
    "concat_bytes const_format_args format_args_nl log_syntax trace_macros"
)
STD_PRELUDE_MACROS: Final = CORE_PRELUDE_MACROS | words(
    "dbg eprint eprintln format is_x86_feature_detected print println thread_local vec"
)
# No module of std has these. It matters for them alone, since their calls are replaced by their values.
ONLY_AT_THE_ROOT: Final = words("cfg_select column file include line stringify")
MODULES_WITH_MACROS: Final = words("arch mem pin prelude ptr task")  # in both `core` and `std`
_OTHER_MACROS: Final = words(
    "addr_of addr_of_mut asm assert_matches debug_assert_matches global_asm naked_asm offset_of pin ready"
)

# The index of the format string among each formatting macro's arguments.
FORMAT_INDEX: Final = {
    **dict.fromkeys(
        words("format format_args format_args_nl const_format_args print println eprint eprintln"), 0
    ),
    **dict.fromkeys(words("panic todo unimplemented unreachable"), 0),
    **dict.fromkeys(words("write writeln assert debug_assert"), 1),
    **dict.fromkeys(words("assert_eq assert_ne debug_assert_eq debug_assert_ne"), 2),
    **dict.fromkeys(words("assert_matches debug_assert_matches"), 2),
}
TAKE_EXPRESSIONS: Final = words(
    "addr_of addr_of_mut compile_error concat concat_bytes dbg env include include_bytes include_str "
    "option_env pin ready try vec"
)
# These pass their arguments on to `format_args!`, which is a second level toward the recursion limit.
FORWARD_TO_FORMAT_ARGS: Final = words("eprint eprintln format panic print println write writeln")
TAKE_A_PATTERN: Final = words("matches assert_matches debug_assert_matches")

# Before 2021 a trait's name alone was also a type. These are the ones that can be.
OBJECT_SAFE_TRAITS: Final = words(
    "Any AsMut AsRef Binary Borrow BorrowMut BufRead BuildHasher Debug Deref DerefMut Display "
    "DoubleEndedIterator Error ExactSizeIterator Fn FnMut FnOnce Future Hasher Iterator LowerHex "
    "PartialEq Read Seek Send Sync ToString UpperHex Write"
)

_MODULES_OF_CONSTANTS: Final = words(
    "char consts f32 f64 i8 i16 i32 i64 i128 isize path time u8 u16 u32 u64 u128 usize"
)

BUILTIN_ATTRIBUTES: Final = words(
    "allow cfg cfg_attr deny deprecated doc expect forbid inline macro_export macro_use must_use warn"
)
# All that the compiler itself reads.
COMPILER_ATTRIBUTES: Final = BUILTIN_ATTRIBUTES | words(
    "alloc_error_handler allow_internal_unsafe allow_internal_unstable automatically_derived bench cfg_eval "
    "cold collapse_debuginfo const_trait coverage debugger_visualizer derive derive_const export_name "
    "ffi_const ffi_pure fundamental global_allocator ignore instruction_set lang link link_name "
    "link_ordinal link_section linkage macro_escape marker may_dangle must_not_suspend naked "
    "no_implicit_prelude no_link no_mangle non_exhaustive optimize panic_handler path proc_macro "
    "proc_macro_attribute proc_macro_derive repr should_panic target_feature test thread_local "
    "track_caller used"
)
STD_DERIVES: Final = words("Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd")
TOOLS: Final = words("clippy diagnostic miri rust_analyzer rustfmt")


def is_std_macro(name: str) -> bool:
    return name in STD_PRELUDE_MACROS or name in _OTHER_MACROS or name.endswith("_feature_detected")


def may_have_value(path: str, name: str) -> bool:
    """An enum of std has only capitalized variants, and a prelude adds only traits."""
    owner = path.rpartition("::")[2]
    return "prelude" not in path and (name[0].isupper() or not owner[0].isupper())


def may_have_constant(path: str, name: str) -> bool:
    """Whether a module or an enum of std could have a constant or a unit variant of this name."""
    owner = path.rpartition("::")[2]
    return owner in _MODULES_OF_CONSTANTS if name.isupper() else owner[0].isupper()
