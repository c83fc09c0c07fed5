pub const PLACE: &str = places::here!();
