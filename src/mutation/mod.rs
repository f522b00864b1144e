//! The one engine for altered code: which of these tests fail on it, and how? A mutant, a past bug
//! and the base of a change are three kinds of such code. It knows nothing of plans.

mod altered;
mod baseline;
mod binary;
mod catalogue;
mod context;
mod engine;
mod first_kill;
mod footprint;
mod former;
mod kill;
mod output;
mod probe;
mod progress;
mod rewriting;
mod runner;
mod sweep;
#[cfg(test)]
mod tests;
mod unaltered;
mod workers;

pub use altered::{Attempt, try_replacements};
pub use binary::{Build, PackageBinary};
pub use context::{Context, Limits};
pub use engine::{Engine, Question};
pub use footprint::{describe_build, footprint};
pub use former::FormerBinary;
pub use runner::RunResult;
pub use unaltered::measure_baseline;
