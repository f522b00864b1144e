//! What to verify, and how.

use crate::mutation::SandboxLimits;
use crate::query::smallest_suite::PlanRequest;

#[derive(Clone, Debug)]
pub struct VerifyRequest {
    pub plan: PlanRequest,
    /// The seed that decides the order of the mutants, and which are held out.
    pub seed: u64,
    /// The percentage of mutants that only measure the plan, and do not shape it.
    pub hold_out: u8,
    pub limits: SandboxLimits,
}

impl VerifyRequest {
    /// Whether the results are stored. They are not if mutants are held out, as they would pass for
    /// whole ones.
    pub(super) fn keeps_results(&self) -> bool {
        self.hold_out == 0
    }
}

impl Default for VerifyRequest {
    fn default() -> Self {
        Self {
            plan: PlanRequest::default(),
            seed: 1,
            hold_out: 0,
            limits: SandboxLimits::default(),
        }
    }
}
