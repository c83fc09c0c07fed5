//! The caller knows this crate as `units`, so a path printed with the package's name would land here.
pub const SCALE: u32 = 0;
