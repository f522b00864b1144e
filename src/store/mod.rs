//! Everything below `.noren/`, and nothing else.

mod choices;
pub mod evidence;
mod footprint;
mod hashed;
pub mod journal;
mod layout;
pub mod manifest;
pub mod mutants;
pub mod reports;
pub mod tables;
pub mod texts;
pub mod versioned;

pub use choices::Choices;
pub use footprint::Footprint;
pub use layout::{Lock, Store};
pub use versioned::Stored;
