//! What to verify, and how.

use crate::mutation::Limits;
use crate::query::advice::PlanRequest;

#[derive(Clone, Debug)]
pub struct VerifyRequest {
    pub plan: PlanRequest,
    /// Decides the order of the mutants, and which are held out.
    pub seed: u64,
    /// The percentage of mutants that only measure the result, and have no say in it.
    pub hold_out: u8,
    pub limits: Limits,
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
            limits: Limits::default(),
        }
    }
}
