"""Random token streams keep their text through `stringify!`, and conditions through `assert!`'s message."""

from hypothesis import strategies as st

PRELUDE = "pub fn holds<T>(_: T) -> bool { false }"

_WORDS = [
    "a", "bc", "fn", "let", "pub", "self", "r#fn", "_", "a_rather_long_name_that_fills_the_line", "é", "'l",
    "1", "0x1F_u8", "2.50", "1e3", '"a\\n{b}"', 'r#"c"d"#', "'\\''", "b'a'", 'b"a"', "/// doc\n", "#",
]  # fmt: skip
_PUNCTUATION = [*"+-*!&|<>=.,;:?@%^~", "::", "->", "=>", "==", "..", "..=", "&&", "<<", "+="]
_GAPS = ["", " ", "", " ", "  ", "\n    ", " /* c */ "]

# A space marks where a gap of any width may stand, and ␣ where one must.
_FRAGMENTS = {
    "expr": [
        "a + b * 2", "f ( a , b )", "- a . b [ 0 ]", "| a | a", "if␣a { 1 } else { 2 }", "& mut␣a",
        "S { a : 1 , .. b }", "a␣as␣u8", "( a , )", "match␣a { _ => 1 , }", "{ let␣a = 1 ; a }", "one ! ( )",
    ],
    "ty": ["Vec < u8 >", "& 'l␣mut [ u8 ; 2 ]", "fn ( a , b ) -> c", "dyn␣A + B", "< a␣as␣b > :: c"],
    "pat": ["Some ( a ) | None", "S { a , .. }", "1 ..= 2", "& ( ref␣a , _ )", "a @ [ .. ]"],
    "stmt": ["let␣a : u8 = 1", "a + 1", "struct␣S ;"],
    "item": [
        "fn␣f ( a : u8 ) -> u8 { a }", "pub␣struct␣S { a : u8 , b : u8 }", "# [ a ] use␣a :: { b , c } ;",
    ],
    "block": ["{ }", "{ a ; b }"],
    "meta": ["a ( b , c = 1 )", "a = 1"],
    "path": ["a :: b < c >"],
    "literal": ["- 1", '"a"'],
    "vis": ["pub ( crate )", "pub"],
    "ident": ["a", "r#fn"],
    "lifetime": ["'l"],
    "tt": ["( a , b )", "+"],
}  # fmt: skip
_CONDITIONS = [
    "«» == 0",
    "«» + 2 * «» < 0",
    "! ( «» > - 5 )",
    "crate :: holds ( [ «» , «» ] )",
    'crate :: holds ( ( "{a}\\n" , \'"\' , «» ) )',
    "crate :: holds ( | a : i32 | a + «» )",
    "{ let␣a = «» ; a < 0 }",
    "if␣«» > 0 { false } else { «» < 0 }",
    "match␣«» { 0 => true , _ => false }",
    "«»␣as␣u8 == 0 && true",
    'crate :: holds ( «» ) || crate :: holds ( "a string that is long enough to break the line" ) || «» < 0',
]
_OPERANDS = ["1", "one ! ( )", "one ! [ ]", "sum ! ( 1 , 2 + 3 )", "( 2 )", "sum ! { one ! ( ) , 1 }"]
_HELPERS = "macro_rules! one { () => { 1 }; } macro_rules! sum { ($a:expr, $b:expr) => { $a + $b }; }"


def _stream(draw: st.DrawFn, extra: list[str], depth: int = 2) -> str:
    text, after_word = "", False
    for _ in range(draw(st.integers(0, 7))):
        shape = draw(
            st.sampled_from(["word", "word", "punctuation", "punctuation", *(["group"] if depth > 0 else [])])
        )
        if shape == "group":
            piece = _stream(draw, extra, depth - 1).join(draw(st.sampled_from(["()", "[]", "{}"])))
        else:
            piece = draw(st.sampled_from(_WORDS + extra if shape == "word" else _PUNCTUATION))
        gap = draw(st.sampled_from(_GAPS))
        text += (gap or (" " if after_word and shape == "word" else "")) + piece
        after_word = shape == "word"
    return text + draw(st.sampled_from(["", " "]))


def _spaced(draw: st.DrawFn, template: str) -> str:
    first, *rest = template.split(" ")
    return (first + "".join(draw(st.sampled_from(_GAPS)) + piece for piece in rest)).replace("␣", " ")


def _stringified(draw: st.DrawFn) -> tuple[str, str]:
    if draw(st.booleans()):
        matcher, variable, argument = "$($t:tt)*", "$($t)* ", _stream(draw, [])
    else:
        kind = draw(st.sampled_from(list(_FRAGMENTS)))
        matcher, variable = f"$v:{kind}", "$v"
        argument = _spaced(draw, draw(st.sampled_from(_FRAGMENTS[kind])))
    body = _stream(draw, [variable] * 12, depth=1) if draw(st.booleans()) else variable
    target = draw(st.sampled_from(["stringify", "again"]))
    definitions = f"macro_rules! text {{ ({matcher}) => {{ {target}!({body}) }}; }}"
    if target == "again":
        definitions += "\nmacro_rules! again { ($($t:tt)*) => { stringify!($($t)*) }; }"
    return definitions, f'println!("{{:?}}", text!({argument}))'


def _asserted(draw: st.DrawFn) -> tuple[str, str]:
    first, *rest = draw(st.sampled_from(_CONDITIONS)).split("«»")
    condition = _spaced(draw, first + "".join(draw(st.sampled_from(_OPERANDS)) + piece for piece in rest))
    rule = draw(
        st.sampled_from(
            [
                "",
                "($e:expr) => { assert!($e) }",
                "($($t:tt)*) => { assert!($($t)*) }",
                "($e:expr) => { debug_assert!($e&&one!()>0) }",
                "($e:expr) => { assert!(!!$e, ) }",
                "($e:expr) => {{ let a = false; assert!(a | $e) }}",
            ]
        )
    )
    if not rule:
        return _HELPERS, f"assert!({condition})"
    return f"{_HELPERS}\nmacro_rules! check {{ {rule}; }}", f"check!({condition})"


@st.composite
def cases(draw: st.DrawFn) -> str:
    definitions, call = draw(st.sampled_from([_stringified, _stringified, _asserted]))(draw)
    return f"{definitions}\npub fn run() {{ {call}; }}"
