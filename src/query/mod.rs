//! A file per question that a user asks. A question changes nothing, and runs none of the user's
//! code.

pub mod affected;
pub mod caveats;
pub mod checks;
pub mod commands;
mod conclusion;
pub mod deletion;
pub mod export;
mod extend;
pub mod file;
pub mod freshness;
mod from_data;
pub mod gaps;
pub mod gate;
pub mod gone;
pub mod history;
pub mod hook;
mod impact;
pub mod lines;
pub mod mutants;
pub mod new_tests;
pub mod pins;
pub mod prune;
mod removal;
pub mod scope;
pub mod smallest_suite;
pub mod sources;
pub mod test_excerpt;
pub mod test_list;
pub mod weak;

pub use conclusion::{Conclusion, Doubt};
