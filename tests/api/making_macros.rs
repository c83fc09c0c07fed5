//! Proc macros with no dependencies. Each run leaves a line in the file that `RUNS` names.

use proc_macro::{Delimiter, TokenStream, TokenTree};
use std::io::Write;

fn note_run(name: &str) {
    if let Ok(path) = std::env::var("RUNS") {
        let mut file = std::fs::OpenOptions::new().create(true).append(true).open(path).unwrap();
        writeln!(file, "{name}").unwrap();
    }
}

fn words(input: TokenStream) -> Vec<String> {
    input.into_iter().map(|token| token.to_string()).collect()
}

fn name_of(input: &TokenStream) -> String {
    let name = words(input.clone()).into_iter().skip_while(|word| word != "struct").nth(1).unwrap();
    note_run(&name);
    name
}

fn fields(input: TokenStream) -> Vec<TokenTree> {
    let Some(TokenTree::Group(body)) = input.into_iter().last() else { return vec![] };
    let tokens: Vec<_> = body.stream().into_iter().collect();
    tokens.windows(2).filter(|pair| pair[1].to_string() == ":").map(|pair| pair[0].clone()).collect()
}

fn code(text: &str) -> TokenStream {
    text.parse().unwrap()
}

#[proc_macro_derive(Builder, attributes(builder))]
pub fn builder(input: TokenStream) -> TokenStream {
    let name = name_of(&input);
    let mut setters = TokenStream::new();
    for field in fields(input) {
        let rest = code("(self, _value: ::core::option::Option<u8>) -> Self { self }");
        setters.extend([code("pub fn"), field.into(), rest]);
    }
    let mut output = code(&format!(
        "pub struct {name}Builder;
         impl {name} {{ pub fn builder() -> {name}Builder {{ {name}Builder }} }}
         impl {name}Builder"
    ));
    output.extend([TokenTree::from(proc_macro::Group::new(Delimiter::Brace, setters))]);
    output
}

/// Implements another trait than its name says, by way of a hidden module.
#[proc_macro_derive(Display)]
pub fn display(input: TokenStream) -> TokenStream {
    let name = name_of(&input);
    code(&format!(
        "const _: () = {{
             extern crate facade as _facade;
             impl _facade::__private::Default for {name} {{ fn default() -> Self {{ {name} }} }}
         }};"
    ))
}

#[proc_macro_derive(Broken)]
pub fn broken(_: TokenStream) -> TokenStream {
    panic!("not today")
}

/// A constant for each line of the file that it is given.
#[proc_macro]
pub fn constants(input: TokenStream) -> TokenStream {
    let path = format!("{}/{}", env("CARGO_MANIFEST_DIR"), input.to_string().trim_matches('"'));
    let text = std::fs::read_to_string(path).unwrap();
    text.lines().map(|name| code(&format!("pub const {name}: u8 = 0;"))).collect()
}

fn env(name: &str) -> String {
    std::env::var(name).unwrap()
}

#[proc_macro]
pub fn extend(input: TokenStream) -> TokenStream {
    code(&format!("impl {input} {{ pub fn extended() {{}} }}"))
}

/// Takes `async` off the methods of a trait, and removes those named `gone`.
#[proc_macro_attribute]
pub fn blocking(_: TokenStream, item: TokenStream) -> TokenStream {
    let mut tokens: Vec<_> = item.into_iter().collect();
    let Some(TokenTree::Group(body)) = tokens.pop() else { panic!() };
    let inner: Vec<_> = body.stream().into_iter().collect();
    let kept = inner
        .split_inclusive(|token| token.to_string() == ";")
        .filter(|method| method.iter().all(|token| token.to_string() != "gone"))
        .flatten()
        .filter(|token| token.to_string() != "async");
    tokens.push(proc_macro::Group::new(Delimiter::Brace, kept.cloned().collect()).into());
    tokens.into_iter().collect()
}

/// A constant for each line of a file that the input does not name.
#[proc_macro_derive(Listed)]
pub fn listed(input: TokenStream) -> TokenStream {
    let names = constants(code("\"names.txt\""));
    code(&format!("impl {} {{ {names} }} pub mod listed {{ {names} }}", name_of(&input)))
}
