//! Go text to plain data.

mod declarations;
mod edits;
pub mod outline;
mod text;

pub use edits::{EditedFunction, Edits, stores_to_variables};
pub use outline::{functions, package_name};
pub use text::SourceText;
