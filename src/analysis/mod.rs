//! Pure functions of the model. Knows nothing of files or terminals.

mod calls;
mod cause;
mod checkers;
mod classes;
mod cover;
mod curve;
mod delta;
mod eligible_tests;
mod evidence;
mod facts;
mod gaps;
mod goal;
mod ignored_calls;
mod judge;
mod killers;
mod mutant_result;
mod mutants;
mod overlap;
mod pairs;
mod past_bugs;
mod plan;
mod repeated_suites;
mod requirements;
mod scopes;
mod selection;
mod stand_ins;
mod tally;
mod traces;
mod verdict;
mod verified_plan;
mod weak;
mod what_if;

pub use calls::Calls;
pub use cause::{SetAsideCause, is_refusal};
pub use checkers::{CheckerCount, Checkers, LineCheckers, SelectionCheck, checks_no_more};
pub use curve::curve;
pub use delta::{BlockChange, Delta};
pub use evidence::{
    Evidence, Expiry, FileMutants, FormerTests, MutantListState, PackageResults, SetAside,
    SetAsideKind, Verification,
};
pub use facts::{FactMatrix, FileLookup, OneSidedCondition};
pub use gaps::{Gap, best_runner, gaps_in};
pub use goal::{Criterion, Goal, Weight};
pub use ignored_calls::IgnoredCalls;
pub use judge::Analysis;
pub use killers::{DropCheck, Killers, checks};
pub use mutant_result::{
    FailureKind, Kill, MutantResult, MutantStatus, TestReaction, UnresolvedReason, ValueEffect,
};
pub use mutants::{
    Mutant, MutantExclusion, Mutation, Operator, by_function, packages_of, sound_tests,
};
pub use overlap::{Overlap, SimilarTests};
pub use pairs::{DataAccess, DataPair, Operation, PairStatus, Risk, SharedData};
pub use past_bugs::{BugStatus, Commit, PastBug, Replay};
pub use plan::{LeftOutTest, Plan};
pub use repeated_suites::{RepeatedSuite, repeated_suites};
pub use scopes::{Divergence, Route, ScopeKind, ScopedCoverage, Scopes};
pub use selection::{Reach, Selection};
pub use tally::{Tally, VerdictTally};
pub use traces::{PlacedStep, TestSteps, Traced, Traces};
pub use verdict::{Class, Verdict};
pub use verified_plan::{ExtraKeptTest, KillerRule};
pub use weak::{ConcurrentUse, MissedBy, TestLine, WeakTests, Weakness, can_be_weak};
pub use what_if::WhatIf;
