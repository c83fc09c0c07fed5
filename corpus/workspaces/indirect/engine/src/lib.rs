extern crate alloc;

#[doc(hidden)]
pub use alloc::string::String as Text;
pub use parts::bolt;

#[derive(Debug)]
pub enum Level {
    Low,
    High(u8),
}

pub trait Describe {
    const KIND: &'static str;
    fn describe(&self) -> String;
}

pub mod gauges {
    pub static LIMIT: u8 = 9;
    pub struct Gauge<T> {
        pub value: T,
    }
    impl<T> Gauge<T> {
        pub fn new(value: T) -> Self {
            Self { value }
        }
    }
}

#[cfg(feature = "loud")]
#[macro_export]
macro_rules! greeting {
    () => { $crate::Text::from("HELLO") };
}

#[cfg(not(feature = "loud"))]
#[macro_export]
macro_rules! greeting {
    () => { $crate::Text::from("hello") };
}

#[macro_export]
macro_rules! level {
    ($n:expr) => {
        match $crate::gauges::Gauge::<u8>::new($n) {
            $crate::gauges::Gauge { value: 0 } => $crate::Level::Low,
            gauge => $crate::Level::High(gauge.value.min($crate::gauges::LIMIT)),
        }
    };
}

#[macro_export]
macro_rules! describe {
    ($name:ident) => {
        impl $crate::Describe for $name {
            const KIND: &'static str = stringify!($name);
            fn describe(&self) -> $crate::Text {
                use $crate::{gauges::{Gauge, LIMIT}, Level::Low};
                format!("{} {:?} {}", <Self as $crate::Describe>::KIND, Low, Gauge::new(LIMIT).value)
            }
        }
    };
}
