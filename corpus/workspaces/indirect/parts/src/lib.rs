#![no_std]

#[doc(hidden)]
pub mod reexport {
    pub use core::*;
}

pub struct Bolt(pub u8);

#[macro_export]
macro_rules! pin_here {
    ($name:ident) => {
        let mut $name = $name;
        let $name = unsafe { $crate::reexport::pin::Pin::new_unchecked(&mut $name) };
    };
}

#[macro_export]
macro_rules! bolt {
    ($size:expr) => { $crate::Bolt($size) };
}
