#[macro_export]
macro_rules! here {
    () => { concat!(module_path!(), " ", file!(), ":", line!(), ":", column!()) };
}

#[macro_export]
macro_rules! here_twice {
    () => {
        [
            $crate::here!(),
            $crate::here!(),
        ]
    };
}

/// The path is taken from the caller's file, and the version from the caller's package.
#[macro_export]
macro_rules! note {
    () => { (include_str!("note.txt").trim(), env!("CARGO_PKG_VERSION")) };
}
