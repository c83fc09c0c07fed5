"""Code that a macro of 2018 wrote behaves the same in a crate of 2024, or its call stays."""

from corpus.processes import checked, run, toolchain, write
from corpus.programs.batch import Batch, Case
from corpus.programs.program import Program

PRELUDE = """
use std::{any::Any, borrow::Cow, fmt::Debug, ops::Deref, rc::Rc};
struct Loud(u8);
impl Drop for Loud { fn drop(&mut self) { println!("drop {}", self.0) } }
struct Pair { a: Loud, b: Loud }
struct View<'a>(&'a u8);
"""
CLOSURE = 'let p = Pair {{ a: Loud(1), b: Loud(2) }}; drop(move || {{ {} }}); println!("end");'
ITERATE = 'for x in {}.into_iter() {{ println!("{{}}", std::any::type_name_of_val(&x)); }}'
EXPANDED = {
    "captured_base": CLOSURE.format("Pair { a: Loud(3), ..p };"),
    "captured_assignment": CLOSURE.format("let a; Pair { a, .. } = p;"),
    "hidden_lifetime": "fn f(x: &u8) -> impl Iterator<Item = View> { Some(View(x)).into_iter() }",
    "hidden_in_std": "fn f(x: &str) -> impl AsRef<[Cow<str>]> { [Cow::from(x)] }",
    "removed_parameter": "fn f<#[cfg(any())] T>(_: &u8) -> impl Send {}",
    "downcast": 'println!("{}", Any::is::<u8>(&1u8) && std::any::Any::downcast_ref::<u8>(&1i8).is_none());',
    "own_downcast": "trait Own { fn is(self) where Self: Sized {} } impl Own for u8 {} Own::is(1u8);",
    "bare_traits": "struct A<T: ?Sized = Debug>(Box<T>); struct B(u8, Debug); struct C { a: Debug } "
    "fn f<T: Deref<Target = Debug>>() where Debug: Debug {}",
    "trait_of_a_glob": "use std::io::prelude::*; fn f(_: Box<Read>) {}",
    "now_unsafe": 'std::env::remove_var::<&str>("UNSET");',
    "now_unsafe_method": "#[cfg(unix)] { use std::os::unix::process::CommandExt; "
    'std::process::Command::new("a").before_exec(|| Ok(())); }',
    "shared_slice": "let a: Rc<[u8]> = Rc::new([1]);" + ITERATE.format("a"),
    "own_drop": 'struct Own; impl Drop for Own { fn drop(&mut self) { println!("own") } } '
    "impl Own { fn n(&self) -> bool { true } } "
    "fn f() -> bool { let _a = Loud(1); Own.n() == true } f();",
    "generic_pattern": "struct W<A, B>(A, B); fn f(W::<u8, Vec<u8>>(a, _): W<u8, Vec<u8>>) {}",
}
STAYING = {
    "renamed_unsafe": 'use std::env::remove_var as unset; unset("UNSET");',
    "shared_array": "let a = Rc::new([1u8]);" + ITERATE.format("a"),
    "own_pointer": "struct W([u8; 1]); impl Deref for W { type Target = [u8; 1]; "
    "fn deref(&self) -> &[u8; 1] { &self.0 } } let a = &W([1]);" + ITERATE.format("a"),
    "part_borrowed": "let mut a = ((1, 2),); match a.0 { (ref b, _) => { (a.0).1 = 3; drop(b) } }",
    "uncaptured_view": "fn f(_: View, _: impl Send) -> impl Send {} let a = { let b = 1; f(View(&b), 1) };",
}


def test_the_expansion_behaves_as_the_call(tmp_path):
    bodies = EXPANDED | STAYING
    rules = [f"#[macro_export] macro_rules! {name} {{ () => {{ {body} }} }}" for name, body in bodies.items()]
    package = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "{}"\n'
    write(tmp_path / "old/src/lib.rs", "\n".join(rules))
    write(tmp_path / "old/Cargo.toml", package.format("old", 2018))
    rest = '[[bin]]\nname = "main"\npath = "main.rs"\n[dependencies]\nold = { path = "old" }\n[workspace]\n'
    write(tmp_path / "Cargo.toml", package.format("main", 2024) + rest)
    words = ["old/src/lib.rs", "--edition=2018", "--crate-type=lib", "--crate-name=old"]
    checked(run([toolchain("rustc"), *words], tmp_path), "rustc")
    cases = [
        Case(name, f"use super::*; pub fn run() {{ old::{name}!(); }}", name in STAYING) for name in bodies
    ]
    batch = Batch(Program(tmp_path, 2024, flags=["--extern=old=libold.rlib"]), cases, PRELUDE)
    original = batch.original()
    assert not original.rejected
    assert not [str(failure) for failure in batch.failures(original)]
