//! Everything below `.noren/`, and nothing else.

mod build_inputs;
mod drops_and_pins;
pub mod fixes;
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
pub mod untested;
pub mod versioned;

pub use build_inputs::BuildInputs;
pub use drops_and_pins::DropsAndPins;
pub use layout::{Lock, Store};
pub use mutant_ids::MutantIds;
pub use versioned::Stored;
