//! Everything below `.noren/`, and nothing else.

mod choices;
mod footprint;
mod hashed;
pub mod journal;
mod layout;
pub mod manifest;
pub mod migrate;
mod mutant_ids;
pub mod mutants;
pub mod opened;
pub mod reports;
pub mod tables;
pub mod texts;
pub mod versioned;

pub use choices::Choices;
pub use footprint::Footprint;
pub use layout::{Lock, Store};
pub use mutant_ids::MutantIds;
pub use versioned::Stored;
