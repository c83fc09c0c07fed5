//! Proc macros for the tests. Each shows one thing about its input, or does one thing wrong.
use proc_macro::{Delimiter, Group, Ident, Literal, Punct, Spacing, Span, TokenStream, TokenTree};

fn code(text: &str) -> TokenStream {
    text.parse().unwrap()
}

/// Every token with one space after it, so that the text is the same from rustc and from the server.
fn spelled(tokens: TokenStream) -> String {
    let word = |tree| match tree {
        TokenTree::Group(group) => format!("<{}>", spelled(group.stream())),
        other => format!("{other}|"),
    };
    tokens.into_iter().map(word).collect::<String>().replace(' ', "_")
}

fn name_of(item: TokenStream) -> String {
    let is_keyword = |tree: &TokenTree| ["struct", "enum", "fn"].contains(&&*tree.to_string());
    item.into_iter().skip_while(|tree| !is_keyword(tree)).nth(1).unwrap().to_string()
}

fn constant(name: &str, value: String) -> TokenStream {
    code(&format!("pub const {name}: &str = {value:?};"))
}

#[proc_macro_derive(Echo, attributes(echo))]
pub fn echo(item: TokenStream) -> TokenStream {
    constant(&format!("ECHO_{}", name_of(item.clone())), spelled(item))
}

#[proc_macro_derive(Debug)]
pub fn debug(item: TokenStream) -> TokenStream {
    let body = "fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result { f.write_str(\"ours\") }";
    code(&format!("impl std::fmt::Debug for {} {{ {body} }}", name_of(item)))
}

#[proc_macro_derive(Factory)]
pub fn factory(item: TokenStream) -> TokenStream {
    let name = name_of(item);
    code(&format!(
        "pub struct {name}Factory; impl {name} {{ pub fn factory() -> {name}Factory {{ {name}Factory }} }}
         pub mod made {{ #[macro_export] macro_rules! inner {{ () => {{ 6 }} }} }}
         macro_rules! from_derive {{ () => {{ 5 }} }}"
    ))
}

/// Its output depends on a file, and on how many calls the process has had.
#[proc_macro_derive(Described, attributes(described))]
pub fn described(item: TokenStream) -> TokenStream {
    static CALLS: std::sync::atomic::AtomicU8 = std::sync::atomic::AtomicU8::new(0);
    let number = CALLS.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
    let (name, data) = (name_of(item.clone()), file_and_variable(TokenStream::new()));
    let text = spelled(item);
    code(&format!("impl {name} {{ const ABOUT: (u8, u32, &str, &str) = ({number}, line!(), {data}, {text:?}); }}"))
}

/// Defines a macro that gives the name of the type.
#[proc_macro_derive(Named)]
pub fn named(item: TokenStream) -> TokenStream {
    code(&format!("macro_rules! type_name {{ () => {{ {:?} }} }}", name_of(item)))
}

#[proc_macro_attribute]
pub fn seen(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let text = format!("{}:{}", spelled(arguments), spelled(item.clone()));
    constant(&format!("SEEN_{}", name_of(item.clone())), text).into_iter().chain(item).collect()
}

#[proc_macro_attribute]
pub fn same(_: TokenStream, item: TokenStream) -> TokenStream {
    item
}

#[proc_macro_attribute]
pub fn widened(_: TokenStream, item: TokenStream) -> TokenStream {
    code(&format!("struct {} {{ added: u8 }}", name_of(item)))
}

#[proc_macro]
pub fn pass(input: TokenStream) -> TokenStream {
    input
}

#[proc_macro]
pub fn tokens(input: TokenStream) -> TokenStream {
    TokenTree::from(Literal::string(&spelled(input))).into()
}

fn with_local(span: Span, input: TokenStream) -> TokenStream {
    let name = || TokenStream::from(TokenTree::from(Ident::new("x", span)));
    let parts = [code("let"), name(), code("= 10;"), name(), code("+"), input];
    TokenTree::from(Group::new(Delimiter::Brace, parts.into_iter().collect())).into()
}

#[proc_macro]
pub fn mixed(input: TokenStream) -> TokenStream {
    let at = input.clone().into_iter().next().unwrap().span();
    with_local(Span::mixed_site().located_at(at), input)
}

#[proc_macro]
pub fn unhygienic(input: TokenStream) -> TokenStream {
    with_local(Span::call_site(), input)
}

#[proc_macro]
pub fn doubled(input: TokenStream) -> TokenStream {
    input.into_iter().chain(code("* 2")).collect()
}

#[proc_macro]
pub fn old_edition(_: TokenStream) -> TokenStream {
    let minus = TokenTree::from(Literal::i32_suffixed(-2));
    let start = code("let gen = line!() as i32; gen *");
    TokenTree::from(Group::new(Delimiter::Brace, start.into_iter().chain([minus]).collect())).into()
}

#[proc_macro]
pub fn unique(_: TokenStream) -> TokenStream {
    TokenTree::from(Literal::string(&format!("{:?}", Span::call_site()))).into()
}

#[proc_macro]
pub fn text(input: TokenStream) -> TokenStream {
    TokenTree::from(Literal::string(&input.to_string())).into()
}

#[proc_macro]
pub fn file_and_variable(_: TokenStream) -> TokenStream {
    let folder = std::env::var("CARGO_MANIFEST_DIR").unwrap();
    let text = std::fs::read_to_string(format!("{folder}/data.txt")).unwrap();
    TokenTree::from(Literal::string(&(text + &std::env::var("FOR_MACRO").unwrap_or_default()))).into()
}

#[proc_macro]
pub fn blame(input: TokenStream) -> TokenStream {
    let span = input.into_iter().last().unwrap().span();
    let message = Group::new(Delimiter::Brace, code("\"not this word\""));
    let trees = [Ident::new("compile_error", span).into(), Punct::new('!', Spacing::Alone).into(), message.into()];
    trees.into_iter().map(|mut tree: TokenTree| (tree.set_span(span), tree).1).collect()
}

#[proc_macro]
pub fn misbehave(input: TokenStream) -> TokenStream {
    let mut kept = Vec::new();
    match &*input.to_string() {
        "panic" => panic!("on purpose"),
        "crash" => std::process::abort(),
        "print" => (print!("{{\"Err\": 1}}\nno line end"), eprintln!("and this")).0,
        "hang" => std::thread::sleep(std::time::Duration::MAX),
        "flood" => loop {
            println!("{}", "x".repeat(10_000));
        },
        _ => loop {
            kept.push(vec![1u8; 10_000_000]);
            std::thread::sleep(std::time::Duration::from_millis(if kept.len() < 40 { 1 } else { 1000 }));
        },
    }
    code("1")
}

/// Calls `docs!` with comments parsed from a string, and then with an attribute made as `quote!` makes one.
#[proc_macro]
pub fn commented(_: TokenStream) -> TokenStream {
    let mut docs = code("/// \"é\"\n///\n///tight\n/** block */ #[doc = \"/ a\"] { //! inner\n /*! too */ }");
    for literal in [code("\"/path\""), code("\"* a\\n\\n\""), TokenTree::from(Literal::string("/ b")).into()] {
        let name = TokenTree::from(Ident::new("doc", Span::call_site()));
        let meta = [name, Punct::new('=', Spacing::Alone).into()].into_iter().chain(literal).collect();
        docs.extend([TokenTree::from(Punct::new('#', Spacing::Alone)), Group::new(Delimiter::Bracket, meta).into()]);
    }
    code("docs!").into_iter().chain([Group::new(Delimiter::Parenthesis, docs).into()]).collect()
}

/// Parses its one string, which may start with a comment, as the input of `docs!`.
#[proc_macro]
pub fn parsed(input: TokenStream) -> TokenStream {
    let docs = code(&input.to_string().trim_matches('"').replace("\\n", "\n"));
    code("docs!").into_iter().chain([Group::new(Delimiter::Parenthesis, docs).into()]).collect()
}
