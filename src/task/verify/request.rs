//! What to verify, and how.

use crate::mutation::USUAL_MEMORY_BYTES;
use crate::query::advice::PlanRequest;

#[derive(Clone, Debug)]
pub struct VerifyRequest {
    pub plan: PlanRequest,
    /// Decides the order of the mutants, and which are held out.
    pub seed: u64,
    /// The percentage of mutants that only measure the result, and have no say in it.
    pub hold_out: u8,
    /// For each test process.
    pub memory_bytes: u64,
}

impl VerifyRequest {
    /// Results that some mutants were kept from must not pass for whole ones.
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
            memory_bytes: USUAL_MEMORY_BYTES,
        }
    }
}
