"""Random well-typed expressions, spliced into each other by macros, keep their value.

The macros stand where parentheses would, so the expander has to put in every pair that is needed.
"""

import re

from hypothesis import strategies as st

PRELUDE = """
pub mod support {
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Point { pub x: i64, pub f: fn(i64) -> i64 }
    impl Point { pub fn f(self, n: i64) -> i64 { n + 1000 } }
    pub trait Whole { fn whole(self) -> i64; }
    impl Whole for f64 { fn whole(self) -> i64 { self as i64 } }
    pub fn negate(n: i64) -> i64 { -n }
    pub fn noted(n: i64) -> i64 { print!("{} ", n); n }
    pub fn slot() -> &'static mut i64 { Box::leak(Box::new(5)) }
    pub const ORIGIN: Point = Point { x: 4, f: negate };
}
"""

# By type: the leaves, and the forms, in which a capital letter between « » is an operand of that type.
# I i64, B bool, P Point, O Option<i64>, R Range<i64>, F closure, T nested tuple, A array, Q reference,
# D f64, U unit, J a jump with a value.
_LEAVES = {
    "I": ["2i64", "3i64", "-7i64", "noted(5)", "noted(11)", "ORIGIN.x", "<i64>::from(6u8)"],
    "B": ["true", "false", "noted(1) > 0"],
    "P": ["ORIGIN", "Point { x: 8, f: negate }"],
    "O": ["Some(9i64)", "None::<i64>"],
    "R": ["1i64..4i64"],
    "F": ["negate", "|n: i64| n + 1", "ORIGIN.f"],
    "T": ["((1i64, 2i64), 3i64)"],
    "A": ["[1i64, 2i64]"],
    "Q": ["&6i64", "&*slot()"],
    "D": ["2.", "2.5", "-1.5f64", "1e1"],
    "U": ["()", "{}"],
    "J": ["return 13"],
}
_FORMS = {
    "I": [
        *(f"«I» {operator} «I»" for operator in ("+", "-", "*", "&", "|", "^", "<<", ">>")), "«I» % 5",
        "100 / «I»", "-«I»", "!«I»", "- -«I»", "*«Q»", "«I».pow(2)", "«I».max(«I»)", "«I» as u8 as i64",
        "«B» as i64", "«D» as i64", "«D».whole()", "«J» as i64", "«P».x", "«P».f(«I»)", "«F»(«I»)", "«T».0.1",
        "«T».1", "«A»[1]", "«R».sum::<i64>()", "«R».end", "«O».unwrap_or(«I»)", "«Q».clone()", "{ «I» }",
        "unsafe { «I» }", "if «B» { «I» } else { «I» }", "if «B» { 1i64 } else if «B» { 2i64 } else { «I» }",
        "if let Some(n) = «O» { n } else { «I» }", "if let true = «B» { «I» } else { 0i64 }",
        "match «I» { 2 => «I», n if «B» => n, _ => «I» }", "match «P» { Point { x, .. } => x }",
        "match «B» { true => «I» - 1, false => «I» * 2 }", "{ «I» - 1 }", "{ «I» * «I» }", "{ «I» & «I» }",
        "{ «A»[0] }", "{ «F»(1) }", "{ «I».abs() }", "{ «I» as i64 }", "{ «U»; «I» }", "{ «I»; -«I» }",
        "{ «B»; *«Q» }", "{ let mut n = «I»; n -= «I»; n }",
        "{ let mut sum = 0i64; for n in «R» { sum += n; if sum > 50 || n < -50 { break } } sum }",
        "{ let mut n = 0i64; while «B» { n += 1; break } n }", "{ let Some(n) = «O» else { return 17 }; n }",
        "{ let true = «B» else { return 19 }; 1i64 }",
        "{ let Point { x: 4, .. } = «P» else { return 23 }; 1i64 }", "loop { break «I» }",
        "'out: loop { break 'out «I» }", "'out: { if «B» { break 'out «I» } 0i64 }",
    ],
    "B": [
        *(f"«I» {operator} «I»" for operator in ("<", ">", "<=", "==", "!=")), "«B» && «B»", "«B» || «B»",
        "«B» == «B»", "«B» & «B»", "«B» < «B»", "!«B»", "«B» || «J»", "«J» || «B»", "«P» == «P»",
        "«R» == «R»", "«U» == «U»", "«Q» < «Q»", "«O».is_some()", "«R».contains(&«I»)", "{ «B» || «B» }",
        "matches!(«I», 1..=9)", "{ «B» && «B» }", "if «B» { «B» } else { false }",
    ],
    "P": ["Point { x: «I», f: negate }", "Point { x: «I», ..«P» }", "*&«P»", "«P».clone()", "{ «P» }"],
    "O": [
        "Some(«I»)", "«B».then_some(«I»)", "«O».map(«F»)", "«O».or(«O»)", "match «O» { any => any }",
        "«R».next()",
    ],
    "R": ["«I» % 9..«I» % 9", "0i64..«I» & 7", "«R».clone()", "{ «R» }"],
    "F": [
        "|n: i64| n - «I»", "move |_: i64| «I»", "|n: i64| -> i64 { n * «I» }", "«P».f", "&«F»",
        "negate as fn(i64) -> i64",
    ],
    "T": ["((«I», «I»), «I»)", "*&«T»"],
    "A": ["[«I», «I»]", "[«I»; 2]", "«A».map(«F»)", "{ «A» }"],
    "Q": ["&«I»", "*&«Q»", "&«P».x", "&«A»[0]"],
    "D": ["«I» as f64", "-«D»", "«D» * «D»", "«D» - «D»"],
    "U": [
        "*slot() = «I»", "*slot() += «I»", "_ = «I»", "if «B» { noted(0); }", 'print!("{} ", «I»)',
        "drop(«F»)",
    ],
    "J": ["return «I»"],
}  # fmt: skip
_OPERAND = re.compile("«(.)»")
_BODY_DELIMITERS = ["()", "[]", "{}"]


def _expression(draw: st.DrawFn, kind: str, depth: int, macros: list[str]) -> str:
    if depth == 0 or draw(st.sampled_from([False] * 5 + [True])):
        return draw(st.sampled_from(_LEAVES[kind]))
    form = draw(st.sampled_from(_FORMS[kind]))
    operands = [_expression(draw, inner, depth - 1, macros) for inner in _OPERAND.findall(form)]
    if draw(st.booleans()):
        # The form is written out, and calls are its operands.
        calls = (
            draw(st.sampled_from(["same!({})", "tokens!({})", "same![{}]", "({})"])).format(o)
            for o in operands
        )
        return _OPERAND.sub(lambda _: next(calls), form)
    # The form is a macro's body, and fragments are its operands.
    variables = [f"$e{index}" for index in range(len(operands))]
    remaining = iter(variables)
    body = _OPERAND.sub(lambda _: next(remaining), form).join(draw(st.sampled_from(_BODY_DELIMITERS)))
    name = f"form_{len(macros)}"
    macros.append(f"macro_rules! {name} {{ ({', '.join(f'{each}:expr' for each in variables)}) => {body}; }}")
    return f"{name}!({', '.join(operands)})"


@st.composite
def cases(draw: st.DrawFn) -> str:
    macros: list[str] = []
    value = _expression(draw, "I", draw(st.integers(2, 4)), macros)
    if "same!" in value:
        macros.append("macro_rules! same { ($e:expr) => { $e }; }")
    if "tokens!" in value:
        macros.append("macro_rules! tokens { ($($t:tt)*) => { $($t)* }; }")
    lines = ["use crate::support::*;", *macros, f"fn value() -> i64 {{ {value} }}"]
    return "\n".join([*lines, 'pub fn run() { println!("{}", value()) }'])
