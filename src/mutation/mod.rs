//! Builds mutants, and finds out which tests notice them. Knows nothing of plans.

mod baseline;
mod binary;
mod build;
mod context;
mod footprint;
mod runner;
mod trial;

pub use baseline::PackageRunner;
pub use binary::Ran;
pub use build::Mutant;
pub use context::Context;
pub use footprint::describe_build;
pub use runner::MutantRunner;
