"""The kinds of syntax, and the places where a macro call can stand."""

from enum import Enum


class Kind(Enum):
    # Items, and the members of a type. All are `Item`s.
    FUNCTION = "function"
    STRUCT = "struct"
    ENUM = "enum"
    UNION = "union"
    TRAIT = "trait"
    IMPL = "impl"
    MODULE = "module"
    USE = "use"
    EXTERN_CRATE = "extern_crate"
    FOREIGN_BLOCK = "foreign_block"
    CONST = "const"
    STATIC = "static"
    TYPE_ALIAS = "type_alias"
    MACRO_RULES = "macro_rules"
    MACRO = "macro"
    CONST_BLOCK = "const_block"
    DELEGATION = "delegation"
    FIELD = "field"
    VARIANT = "variant"

    # Parts of items
    ITEMS = "items"
    MEMBERS = "members"  # of a trait, an `impl` or an `extern` block
    FIELDS = "fields"
    TUPLE_FIELDS = "tuple_fields"
    VARIANTS = "variants"
    VISIBILITY = "visibility"
    USE_TREE = "use_tree"
    USE_GROUP = "use_group"
    PARAMETERS = "parameters"
    PARAMETER = "parameter"
    SELF_PARAMETER = "self_parameter"
    UNNAMED_PARAMETER = "unnamed_parameter"
    RETURN_TYPE = "return_type"
    GENERICS = "generics"
    GENERIC_PARAMETER = "generic_parameter"
    WHERE = "where"
    PREDICATE = "predicate"
    HEADER = "header"  # an `impl` or a trait without its members
    SKIPPED = "skipped"  # a constant's value that was not parsed

    # Statements; items and macro calls are statements too
    LET = "let"
    EXPRESSION_STATEMENT = "expression_statement"
    EMPTY = "empty"

    # Expressions
    LITERAL = "literal"
    NEGATIVE = "negative"  # a literal after `-`
    PATH = "path"  # names a value; every other path is a `TYPE_PATH`
    UNARY = "unary"
    BINARY = "binary"
    RANGE = "range"
    CAST = "cast"
    CALL = "call"
    METHOD = "method"
    MEMBER = "member"
    INDEX = "index"
    TRY = "try"
    AWAIT = "await"
    CLOSURE = "closure"
    JUMP = "jump"  # `return`, `break`, `continue` and their kin
    LET_CONDITION = "let_condition"
    IF = "if"
    WHILE = "while"
    LOOP = "loop"
    FOR = "for"
    MATCH = "match"
    LABELED = "labeled"
    BLOCK = "block"
    KEYWORD_BLOCK = "keyword_block"  # after `unsafe`, `const` or `try`
    ASYNC_BLOCK = "async_block"
    STRUCT_LITERAL = "struct_literal"
    PAREN = "paren"
    TUPLE = "tuple"
    ARRAY = "array"
    BUILTIN = "builtin"

    # Parts of expressions
    ARGUMENTS = "arguments"
    SUBSCRIPT = "subscript"
    CLOSURE_PARAMETERS = "closure_parameters"
    ARMS = "arms"
    ARM = "arm"
    GUARD = "guard"
    LABEL = "label"
    FIELD_LIST = "field_list"
    NAMED_FIELD = "named_field"
    SHORTHAND = "shorthand"
    BASE = "base"  # `..rest` in a struct literal

    # Patterns
    BINDING = "binding"
    OR_PATTERN = "or_pattern"
    REF_PATTERN = "ref_pattern"
    RANGE_PATTERN = "range_pattern"
    STRUCT_PATTERN = "struct_pattern"
    TUPLE_STRUCT_PATTERN = "tuple_struct_pattern"
    TUPLE_PATTERN = "tuple_pattern"
    SLICE_PATTERN = "slice_pattern"
    CONSTANT_PATTERN = "constant_pattern"
    GUARD_PATTERN = "guard_pattern"

    # Types and paths
    TYPE_PATH = "type_path"
    POINTER_TYPE = "pointer_type"  # references too
    ARRAY_TYPE = "array_type"  # slices too
    TUPLE_TYPE = "tuple_type"
    FN_TYPE = "fn_type"
    BOUNDS_TYPE = "bounds_type"  # `dyn A + B` or `impl A`
    UNSAFE_BINDER = "unsafe_binder"
    BOUNDS = "bounds"
    BOUND = "bound"
    QUALIFIER = "qualifier"  # `<T as Trait>`
    GENERIC_ARGUMENTS = "generic_arguments"
    CONST_ARGUMENT = "const_argument"
    CONSTRAINT = "constraint"
    CALL_SIGNATURE = "call_signature"  # the `(A) -> B` of `Fn(A) -> B`

    # Anywhere
    ATTRIBUTED = "attributed"  # attributes, then what they are on
    ATTRIBUTE = "attribute"
    INNER_ATTRIBUTE = "inner_attribute"
    META = "meta"
    MACRO_CALL = "macro_call"
    INSERTED = "inserted"  # a captured fragment
    SEQUENCE = "sequence"  # the items or statements that a call made
    WORD = "word"  # `_`, `..`, `!` or a lifetime
    UNPARSED = "unparsed"  # tokens that were passed over after a syntax error

    # The arguments of a call that stays
    TOKENS = "tokens"  # their syntax is unknown
    MACRO_ARGUMENTS = "macro_arguments"
    FORMAT_ARGUMENTS = "format_arguments"
    FORMAT_STRING = "format_string"
    NAMED_ARGUMENT = "named_argument"
    ASM_ARGUMENT = "asm_argument"
    PATTERN_TEST = "pattern_test"  # the pattern and the guard of `matches!`
    STATICS = "statics"  # of `thread_local!`
    KEY = "key"  # a name before `:`

    # Made while printing
    INLINED_FILE = "inlined_file"
    PARENTHESIZED = "parenthesized"
    COPIED = "copied"  # a person's code inside what replaces it

    __hash__ = object.__hash__  # Enum's own is written in Python, and kinds are looked up all the time


class Position(Enum):
    """What a macro call has to produce where it stands."""

    EXPRESSION = "expression"
    PATTERN = "pattern"
    TYPE = "type"
    STATEMENTS = "statements"
    ITEMS = "items"
    MEMBERS = "members"


class BlockRole(Enum):
    BODY = "body"  # of a function, a branch or a loop
    OPERAND = "operand"  # an expression of its own
    MARKED = "marked"  # after a keyword or a label
