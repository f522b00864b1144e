//! Builds mutants and other altered code, and finds out which tests notice. Knows nothing of plans.

mod altered;
mod baseline;
mod binary;
mod context;
mod find;
mod footprint;
mod former;
mod hearing;
mod jury;
mod probe;
mod runner;
mod trial;

pub use altered::{Altered, Attempt, Results};
pub use baseline::PackageRunner;
pub use binary::Ran;
pub use context::{Context, USUAL_MEMORY_BYTES};
pub use find::Catalogue;
pub use footprint::{describe_build, footprint};
pub use former::FormerBinary;
pub use hearing::Case;
pub use jury::Jury;
pub use runner::MutantRunner;
pub use trial::Switchable;
