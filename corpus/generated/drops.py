"""Random macros of one edition, called from another, drop their values in the same order."""

from pathlib import Path
from random import Random

from corpus.programs import editions
from corpus.programs.batch import Batch
from corpus.programs.editions import Pairing

_SUPPORT = """
pub struct N(pub u32);
impl Drop for N { fn drop(&mut self) { print!("d{} ", self.0) } }
impl PartialEq for N { fn eq(&self, _: &N) -> bool { true } }
impl ::std::fmt::Debug for N {
    fn fmt(&self, f: &mut ::std::fmt::Formatter) -> ::std::fmt::Result { write!(f, "n") }
}
impl N {
    pub fn get(&self) -> u32 { print!("g{} ", self.0); self.0 }
    pub fn bump(&mut self) -> u32 { self.0 += 1000; self.0 }
    pub fn eat(self) -> u32 { self.0 }
    pub fn view(&self) -> &N { self }
    pub fn next(&self, id: u32) -> N { new(id) }
    pub fn find(&self) -> Option<u32> { if self.0 % 2 == 0 { Some(1) } else { None } }
}
pub fn new(id: u32) -> N { print!("m{} ", id); N(id) }
pub fn both(a: u32, b: &N) -> u32 { print!("b "); a + b.0 }
pub fn text(arguments: ::std::fmt::Arguments) -> u32 { arguments.to_string().len() as u32 }
"""

# I is a number, N a value with a destructor, R a reference to one, S statements, and # a new identity.
_FORMS = {
    "I": [
        "(«N»).get()",
        "«R».get()",
        "(«N»).0",
        "(«N»).bump()",
        "(«N»).eat()",
        "(«I» + «I»)",
        "both(«I», «R»)",
        "({ «S» «I» })",
        "({ «S» «I» })",
        "(unsafe { «S» «I» })",
        "(if «I» % 2 == 0 { «S» «I» } else { «I» })",
        "(if let Some(n) = «R».find() { «S» n + «I» } else { «S» «I» })",
        "(match «R».find() { Some(_) => «I», None => { «S» «I» } })",
        "((«N» == «N») as u32)",
        "((«I» > 0 && «I» > 0) as u32)",
        "(|| { «S» «I» })()",
        "[«I», «I»][(«I» % 2) as usize]",
        "(loop { «S» break «I» })",
        "({ let a; (_ = «N», (a,) = («I»,), «I»); a })",
        "(vec![«I»; («I» % 2) as usize].len() as u32)",
        "(matches!(«I», n if «I» > n + «I») as u32)",
        "(match «I» { n if «I» > n => «I», _ => 0 })",
        'text(format_args!("{:?} {}", «N», «I»))',
        '(format!("{:?}", «N»).len() as u32)',
    ],
    "N": ["new(#)", "N(#)", "«R».next(#)", "({ «S» «N» })"],
    "R": ["(&«N»)", "(«N»).view()", "«R».view()", "({ «S» «R» })"],
    "S": [
        "",
        "let _a = «N»;",
        "let _a = «N»; «S»",
        "let _n = «I»;",
        "let _r = &«N»;",
        "let _ = «N»;",
        "let (_a, _b) = («N», «I»);",
        "«I»;",
        "{ «S» «N» };",
        "const K: u32 = 1; «S»",
        "if let None = «R».find() { «S» }",
        "for _ in 0..«I» % 2 { «S» }",
        "for _ in ({ «S» «R».find() }) { «S» }",
        "match ({ «S» «R».find() }) { Some(_) => { «S» } None => {} }",
        "while let Some(_) = ({ «S» «R».find() }) { «S» break }",
        "'a: { let Some(_) = ({ «S» «R».find() }) else { «S» break 'a }; }",
        "«N».0 += «I»;",
        "let (_a, _b); (_a, _b) = («I», «N»);",
        "_ = («N», «I»);",
        "assert_eq!(«N», «N»);",
        'print!("{:?} {} ", «N», «I»);',
        "{ «S» assert_eq!(«N», «N») }",
    ],
}
_LEAVES = {
    "I": ["new(#).get()", "1"],
    "N": ["new(#)", "N(#)"],
    "R": ["new(#).view()"],
    "S": ["", "let _a = new(#);"],
}


class _Writer:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.identities = 0

    def write(self, kind: str, depth: int, extra: dict[str, list[str]]) -> str:
        """`extra` has forms that only this side may use: the macro's argument, or its call."""
        choices = extra.get(kind, [])
        if not choices or self.random.random() > 0.4:
            choices = (_FORMS if depth > 0 else _LEAVES)[kind]
        return self.fill(self.random.choice(choices), depth, extra)

    def fill(self, form: str, depth: int, extra: dict[str, list[str]]) -> str:
        first, *rest = form.split("«")
        text = first + "".join(self.write(each[0], depth - 1, extra) + each[2:] for each in rest)
        while "#" in text:
            self.identities += 1
            text = text.replace("#", str(self.identities), 1)
        return text


def _pairing(number: int, random: Random, macro_edition: int, caller: int) -> Pairing:
    writer, kind = _Writer(random), random.choice("IIINR")
    body = writer.fill(f"«S» «{kind}»", random.randint(1, 3), {"I": ["$e"]})
    definition = f"#[macro_export] macro_rules! m{number} {{ ($e:expr) => {{{{ {body} }}}}; }}"
    call = f"m{number}!({writer.write('I', random.randint(0, 1), {})})"
    calls = ""
    while f"m{number}!" not in calls:
        calls = writer.fill("«S» «I»", random.randint(1, 2), {kind: [call]})
    run = f'fn value() -> u32 {{ {calls} }}\npub fn run() {{ println!("= {{}}", value()); }}'
    return Pairing(f"{definition}\n{run}\n", [macro_edition], [caller], True, definition, run)


def batch(folder: Path, count: int, seed: int, caller: int) -> Batch:
    """The macros come from the other side of 2024."""
    random, macro_edition = Random(seed), 2021 if caller == 2024 else 2024
    support = Pairing("support", [macro_edition], [], False, _SUPPORT, "")
    drawn = [_pairing(number, random, macro_edition, caller) for number in range(count)]
    return editions.workspace(caller, folder, [support, *drawn])
