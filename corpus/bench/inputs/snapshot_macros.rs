/// A map from `key => value` pairs.
#[macro_export]
macro_rules! table {
    ($($key:expr => $value:expr),* $(,)?) => {{
        let mut map = ::std::collections::HashMap::with_capacity($crate::count!($($key)*));
        $(map.insert($key, $value);)*
        map
    }};
}

#[macro_export]
macro_rules! count {
    () => { 0usize };
    ($first:tt $($rest:tt)*) => { 1usize + $crate::count!($($rest)*) };
}

/// An enum that knows its variants' names.
#[macro_export]
macro_rules! named {
    ($(#[$meta:meta])* $vis:vis enum $name:ident { $($variant:ident),* $(,)? }) => {
        $(#[$meta])*
        $vis enum $name { $($variant),* }

        impl $name {
            pub const ALL: [Self; $crate::count!($($variant)*)] = [$(Self::$variant),*];

            pub fn name(&self) -> &'static str {
                match self { $(Self::$variant => stringify!($variant)),* }
            }
        }
    };
}

/// A struct with a default and a setter for each field.
#[macro_export]
macro_rules! settings {
    ($vis:vis struct $name:ident { $($field:ident: $type:ty = $default:expr),* $(,)? }) => {
        $vis struct $name { $($field: $type),* }

        impl ::core::default::Default for $name {
            fn default() -> Self { Self { $($field: $default),* } }
        }

        impl $name {
            $(pub fn $field(mut self, value: $type) -> Self { self.$field = value; self })*
        }
    };
}

/// Evaluates reverse Polish notation.
#[macro_export]
macro_rules! postfix {
    ([$result:expr]) => { $result };
    ([$b:expr, $a:expr $(, $below:expr)*] + $($rest:tt)*) => { $crate::postfix!([$a + $b $(, $below)*] $($rest)*) };
    ([$b:expr, $a:expr $(, $below:expr)*] * $($rest:tt)*) => { $crate::postfix!([$a * $b $(, $below)*] $($rest)*) };
    ([$($stack:expr),*] $number:literal $($rest:tt)*) => { $crate::postfix!([$number $(, $stack)*] $($rest)*) };
}

/// Runs each statement until one gives `None`.
#[macro_export]
macro_rules! chain {
    (let $name:pat = $value:expr; $($rest:tt)+) => {
        match $value { ::core::option::Option::Some($name) => $crate::chain!($($rest)+), _ => ::core::option::Option::None }
    };
    ($last:expr) => { ::core::option::Option::Some($last) };
}
