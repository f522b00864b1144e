//! The one engine for altered code: which of these tests fail on it, and how? A mutant, a past bug
//! and the base of a change are three kinds of such code. It knows nothing of plans.
//!
//! 1. All chosen mutants compile once, behind a switch.
//! 2. A package's tests run in order with no mutant on. One that fails or varies is set aside.
//! 3. Each test function then runs alone. That one process works out, for every mutant, whether it
//!    would have changed a value.
//! 4. A mutant meets the functions for which it changes something. Its earlier killer and those of
//!    its neighbours go first.
//! 5. If none kills it, it meets all the package's tests in order, as one test may check what
//!    another has set up.
//!    A function that runs none of the project's code and only starts other programs, such as `go
//!    build`, is not repeated there.
//! 6. Its own package goes first. Another is built only if a mutant gets that far.
//!
//! No process has two mutants switched on, as one could leave state behind for the next.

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
