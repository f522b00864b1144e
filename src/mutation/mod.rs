//! Builds mutants and other altered code, and finds out which tests notice. Knows nothing of plans.

mod altered;
mod baseline;
mod binary;
mod build;
mod context;
mod footprint;
mod runner;
mod trial;

pub use altered::{Altered, Attempt, Results};
pub use baseline::PackageRunner;
pub use binary::Ran;
pub use build::Mutant;
pub use context::{Context, USUAL_MEMORY_BYTES};
pub use footprint::describe_build;
pub use runner::MutantRunner;
