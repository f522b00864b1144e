//! The values in which a similar test differs from its neighbour, as they are written.

use itertools::Itertools;

use super::package_tests::PackageTests;
use super::reason::DifferingValues;
use crate::analysis::{PlacedStep, TestSteps, checks_no_more};
use crate::base::paths;
use crate::model::TestId;

fn add_differences(values: &mut DifferingValues, own: &[String], theirs: &[String]) {
    values.own.extend(without(own, theirs));
    values.theirs.extend(without(theirs, own));
}

pub(super) fn differing_values(
    known: &PackageTests<'_>,
    test: TestId,
    other: TestId,
) -> DifferingValues {
    let mut values = DifferingValues::default();
    let session = known.session;
    if let Some((own, theirs)) = known.steps(test).zip(known.steps(other)) {
        add_of_steps(known, own, theirs, &mut values);
    } else if let Some((own, theirs)) = session.code_of(test).zip(session.code_of(other)) {
        add_differences(&mut values, &own.literals, &theirs.literals);
    }
    DifferingValues {
        own: values.own.into_iter().unique().collect(),
        theirs: values.theirs.into_iter().unique().collect(),
        checks_no_more: checks_no_more(known.evidence, session.suite(), test, other),
    }
}

/// Sets each step beside the other test's nearest of its kind.
fn add_of_steps(
    known: &PackageTests<'_>,
    own: &TestSteps<'_>,
    theirs: &TestSteps<'_>,
    values: &mut DifferingValues,
) {
    /// A reason names only the first values, and a loop may have hundreds of steps.
    const MOST_STEPS: usize = 12;

    let is_new = |placed: &&PlacedStep<'_>| {
        theirs
            .all
            .iter()
            .all(|other| other.step.id != placed.step.id)
    };
    for placed in own.all.iter().filter(is_new).take(MOST_STEPS) {
        let literals = literals_of(known, placed);
        let alike = theirs.all.iter();
        let alike = alike.filter(|other| other.step.form == placed.step.form);
        let nearest = alike
            .take(MOST_STEPS)
            .map(|other| literals_of(known, other))
            .min_by_key(|others| without(&literals, others).len());
        add_differences(values, &literals, &nearest.unwrap_or_default());
    }
}

fn literals_of(known: &PackageTests<'_>, placed: &PlacedStep<'_>) -> Vec<String> {
    let text_of = |&(file, start, end): &(usize, usize, usize)| {
        let name = placed.trace.files.get(file)?;
        let mut files = known.files.files().iter();
        let file = files.find(|file| paths::file_name(&file.origin.path()) == name)?;
        Some(String::from_utf8_lossy(file.text.bytes().get(start..end)?).into_owned())
    };
    placed.step.literals.iter().filter_map(text_of).collect()
}

/// The values that are left when each of `others` takes away one that is equal to it.
fn without(values: &[String], others: &[String]) -> Vec<String> {
    let mut left = values.to_vec();
    for other in others {
        if let Some(at) = left.iter().position(|value| value == other) {
            left.remove(at);
        }
    }
    left
}
