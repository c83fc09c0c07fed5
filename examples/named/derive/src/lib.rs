use proc_macro::TokenStream;

/// Gives a struct a constant that holds its name.
#[proc_macro_derive(Named)]
pub fn named(item: TokenStream) -> TokenStream {
    let mut words = item.into_iter().map(|tree| tree.to_string());
    words.find(|word| word == "struct");
    let name = words.next().expect("only a struct can be `Named`");
    format!("impl {name} {{ const NAME: &str = {name:?}; }}").parse().unwrap()
}
