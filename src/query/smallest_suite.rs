//! Which tests a smallest suite does without.

use anyhow::{Result, ensure};
use regex::Regex;

use super::pins::{Pins, pinned_tests};
use crate::analysis::{
    Criterion, DropCheck, Evidence, ExtraKeptTest, Goal, KillerRule, LeftOutTest, Plan, Weight,
    checks,
};
use crate::model::Suite;
use crate::session::Session;

#[derive(Clone, Debug, Default)]
pub struct PlanRequest {
    pub by: Criterion,
    pub weigh: Weight,
    /// The `--keep` patterns. They pin the tests whose `NAME` or `PACKAGE.NAME` fits, with their
    /// subtests.
    pub keep: Vec<Regex>,
}

/// Finds a smallest suite for one [`PlanRequest`].
pub struct Planner<'a> {
    session: &'a Session,
    evidence: &'a Evidence,
    goal: Goal,
}

pub struct SmallestSuite {
    pub plan: Plan,
    /// The tests that the plan leaves out, in the order of their ids.
    pub candidates: Vec<LeftOutAdvice>,
}

#[derive(Clone, Debug)]
pub struct LeftOutAdvice {
    pub candidate: LeftOutTest,
    pub check: DropCheck,
    /// Whether every other case of the test function is left out too.
    pub whole_function: bool,
}

pub struct Rescued {
    pub rescue: ExtraKeptTest,
    /// Why the test could be left out, by coverage alone.
    pub claim: LeftOutTest,
}

pub struct Stricter {
    pub by: Criterion,
    pub keeps: usize,
}

impl PlanRequest {
    pub fn goal(&self, session: &Session) -> Result<Goal> {
        self.goal_with(session, Pins::Personal)
    }

    pub(super) fn goal_with(&self, session: &Session, pins: Pins<'_>) -> Result<Goal> {
        let suite = session.suite();
        ensure!(
            criteria(session).contains(&self.by),
            "--by {0} needs a recording of them; make one with `noren run --{0}`",
            self.by.name()
        );
        let must_stay = suite
            .all_tests()
            .filter(|test| suite.caution(test).is_some() || suite.is_scenario(test));
        let pinned = pinned_tests(session, pins, &self.keep)?.union(&must_stay);
        let mut goal = Goal {
            by: self.by,
            weigh: self.weigh,
            pinned,
            ..Goal::default()
        };
        if self.by == Criterion::Facts {
            goal.facts = session.facts().clone();
        }
        Ok(goal)
    }
}

/// The criteria that a plan can preserve with this recording.
pub fn criteria(session: &Session) -> Vec<Criterion> {
    let mut criteria = vec![Criterion::Blocks, Criterion::Hits, Criterion::Counts];
    if session.suite().has_orders() {
        criteria.push(Criterion::Pairs);
    }
    if session.suite().has_facts() {
        criteria.push(Criterion::Facts);
    }
    criteria
}

impl<'a> Planner<'a> {
    pub fn new(session: &'a Session, request: &PlanRequest) -> Result<Self> {
        Self::with_pins(session, request, Pins::Personal)
    }

    pub(super) fn with_pins(
        session: &'a Session,
        request: &PlanRequest,
        pins: Pins<'_>,
    ) -> Result<Self> {
        Ok(Self {
            session,
            goal: request.goal_with(session, pins)?,
            evidence: session.evidence()?,
        })
    }

    pub fn plan(&self) -> Plan {
        self.evidence
            .plan(self.session.suite(), &self.goal, KillerRule::Confirmed)
    }

    pub fn smallest_suite(&self) -> SmallestSuite {
        SmallestSuite::of(self.plan(), self.session.suite(), self.evidence)
    }

    /// How many tests the next stricter criterion would keep, if there is one.
    pub fn stricter(&self) -> Option<Stricter> {
        let by = self.goal.by.stricter()?;
        let goal = Goal {
            by,
            ..self.goal.clone()
        };
        let plan = self
            .evidence
            .plan(self.session.suite(), &goal, KillerRule::Confirmed);
        Some(Stricter {
            by,
            keeps: plan.keep().len(),
        })
    }

    /// The tests that only `verify` has kept in the plan.
    pub fn rescued(&self, plan: &Plan) -> Vec<Rescued> {
        if !self.is_verified() {
            return Vec::new();
        }
        let before = self.evidence.plan_before(self.session.suite(), &self.goal);
        let claims = before.candidates();
        let with_claim = |rescue: ExtraKeptTest| {
            let claim = claims
                .iter()
                .find(|claim| claim.test == rescue.test)?
                .clone();
            Some(Rescued { rescue, claim })
        };
        self.evidence
            .rescued(self.session.suite(), &before, plan)
            .into_iter()
            .filter_map(with_claim)
            .collect()
    }

    pub(super) fn session(&self) -> &Session {
        self.session
    }

    pub(super) fn goal(&self) -> &Goal {
        &self.goal
    }

    pub(super) fn is_verified(&self) -> bool {
        self.evidence.is_any_verified()
    }
}

impl SmallestSuite {
    pub fn of(plan: Plan, suite: &Suite, evidence: &Evidence) -> Self {
        let checks = checks(evidence, suite, &plan.keep());
        let all = plan.candidates();
        let mut candidates = Vec::with_capacity(all.len());
        for cases in all.chunk_by(|a, b| suite.function(a.test) == suite.function(b.test)) {
            let whole_function = cases.len() == suite.under(suite.function(cases[0].test)).len();
            for candidate in cases {
                candidates.push(LeftOutAdvice {
                    check: checks[candidate.test],
                    candidate: candidate.clone(),
                    whole_function,
                });
            }
        }
        Self { plan, candidates }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::model::{NodeId, TestSet};
    use crate::query::pins::unmatched_patterns;
    use crate::session::{DropsAndPins, Settings};
    use crate::testing::{coverage_of, report};
    use crate::workspace::Loaded;

    /// A session with three tests of the same blocks, of which C is pinned in the explorer.
    fn session() -> Session {
        let coverage = coverage_of(&report(1, &[("A", &[0]), ("B", &[0]), ("C", &[0])]));
        let pinned = [coverage.key(NodeId::new(2))].into();
        let packages = vec![Default::default()].into();
        let loaded = Loaded {
            coverage,
            packages,
            root: "/nowhere".into(),
            ..Loaded::default()
        };
        let choices = DropsAndPins {
            pinned,
            ..DropsAndPins::default()
        };
        Session::new(Arc::new(loaded), Settings::default()).with_choices(Arc::new(choices))
    }

    fn kept(request: &PlanRequest, pins: Pins<'_>) -> String {
        let session = session();
        let plan = Planner::with_pins(&session, request, pins).unwrap().plan();
        plan.keep()
            .into_iter()
            .map(|test| session.suite().name(test))
            .collect()
    }

    #[test]
    fn the_explorers_pins_count_for_advice_and_not_for_a_gate() {
        assert_eq!(kept(&PlanRequest::default(), Pins::Personal), "C");
        assert_eq!(
            kept(&PlanRequest::default(), Pins::Given(&TestSet::default())),
            "A"
        );
    }

    #[test]
    fn a_pattern_pins_by_name_or_with_the_package() {
        let keep = [r"^m\.B$", "Nothing"]
            .map(|pattern| Regex::new(pattern).unwrap())
            .into();
        let request = PlanRequest {
            keep,
            ..PlanRequest::default()
        };
        assert_eq!(kept(&request, Pins::Personal), "BC");
        assert_eq!(
            unmatched_patterns(&request.keep, &session())[0].as_str(),
            "Nothing"
        );
    }
}
