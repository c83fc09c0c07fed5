pub use engine::{bolt, describe, greeting, level, Describe, Level as Severity};
pub use nuts::pin_here;

mod hidden {
    pub use engine::gauges::*;
}

pub mod instruments {
    pub use crate::hidden::*;
    pub use nuts::Bolt as Fastener;
}

#[doc(hidden)]
pub mod __private {
    pub use engine::level as measure;
}

#[macro_export]
macro_rules! report {
    ($n:expr) => { println!("{:?}", $crate::__private::measure!($n)) };
}
