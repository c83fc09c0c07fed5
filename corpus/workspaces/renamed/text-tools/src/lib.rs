pub fn shout(text: &str) -> String {
    text.to_uppercase()
}

#[macro_export]
macro_rules! shout {
    ($text:expr) => { $crate::shout($text) };
}

pub mod prelude {
    pub use crate::shout as loud;
}
