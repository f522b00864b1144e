//! The one engine for altered code: which of these tests fail on it, and how? A mutant, a past bug
//! and the base of a change are three kinds of such code. It knows nothing of plans.

mod altered;
mod baseline;
mod binary;
mod build_inputs;
mod catalogue;
mod context;
mod each_test;
mod engine;
mod first_kill;
mod former;
mod kill;
mod noticing;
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

pub use altered::{ReplacementResult, try_replacements};
pub use binary::{BuildOptions, PackageBinary};
pub use build_inputs::{build_inputs, describe_build};
pub use context::{MutationContext, SandboxLimits};
pub use engine::{Engine, MutantQuestion};
pub use former::{FormerBinary, FormerKill};
pub use runner::RunResult;
pub use unaltered::measure_baseline;
