pub use back::{plain, secret};
