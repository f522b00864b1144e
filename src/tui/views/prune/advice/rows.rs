//! The advice, put in order: by grade, with each group of copies as one row.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::paths;
use crate::base::text::count;
use crate::model::{PackageId, Suite, TestId};
use crate::query::prune::{Candidate, Grade};
use crate::tui::widgets::Fold;

pub struct Row {
    pub kind: Kind,
    /// The candidates that the row stands for. It is never empty.
    pub candidates: Vec<Candidate>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Heading,
    Group(Fold),
    /// One copy in an unfolded group.
    Member,
    Single,
}

/// What the copies of one group have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum GroupKey<'a> {
    StandIn(TestId),
    /// The cases under one name are copies of those under another.
    Parents {
        package: PackageId,
        own: &'a str,
        theirs: &'a str,
    },
}

/// Builds the rows: a heading for each grade, and then its candidates. `unfolded` has the first
/// test of each unfolded group.
pub fn rows(candidates: &[&Candidate], unfolded: &BTreeSet<TestId>, suite: &Suite) -> Vec<Row> {
    let mut rows = Vec::new();
    for of_grade in candidates.chunk_by(|a, b| a.grade == b.grade) {
        let all: Vec<Candidate> = of_grade.iter().copied().cloned().collect();
        rows.push(Row::new(Kind::Heading, &all));
        let groups = match all[0].grade {
            Grade::Copy => groups_of(all, suite),
            Grade::Contained => all.into_iter().map(|candidate| vec![candidate]).collect(),
        };
        for group in groups {
            if group.len() == 1 {
                rows.push(Row::new(Kind::Single, &group));
            } else if unfolded.contains(&group[0].test) {
                rows.push(Row::new(Kind::Group(Fold::Open), &group));
                rows.extend(group.chunks(1).map(|one| Row::new(Kind::Member, one)));
            } else {
                rows.push(Row::new(Kind::Group(Fold::Closed), &group));
            }
        }
    }
    rows
}

impl Row {
    fn new(kind: Kind, candidates: &[Candidate]) -> Self {
        Self {
            kind,
            candidates: candidates.to_vec(),
        }
    }

    pub fn tests(&self) -> Vec<TestId> {
        self.candidates
            .iter()
            .map(|candidate| candidate.test)
            .collect()
    }

    pub fn name(&self, suite: &Suite) -> String {
        let first = suite.label(self.candidates[0].test);
        match self.group_key(suite) {
            _ if self.candidates.len() == 1 => first.to_owned(),
            GroupKey::Parents { own, .. } => format!("{own}/*"),
            GroupKey::StandIn(_) => format!("{first} +{}", self.candidates.len() - 1),
        }
    }

    pub fn stand_in(&self, suite: &Suite) -> String {
        match self.group_key(suite) {
            GroupKey::Parents { theirs, .. } if self.candidates.len() > 1 => format!("{theirs}/*"),
            _ => suite.label(self.candidates[0].stand_in).to_owned(),
        }
    }

    /// The words between a row's name and its stand-in, such as "3 copies of".
    pub fn relation(&self) -> String {
        match self.candidates.len() {
            1 => self.candidates[0].grade.relation().to_owned(),
            several => format!("{several} copies of"),
        }
    }

    /// How many lines the row's tests take, in words. Empty if that is not known.
    pub fn lines(&self) -> String {
        let lines: Option<usize> = self
            .candidates
            .iter()
            .map(|candidate| candidate.lines)
            .sum();
        lines.map(|lines| count(lines, "line")).unwrap_or_default()
    }

    fn group_key<'a>(&self, suite: &'a Suite) -> GroupKey<'a> {
        let first = &self.candidates[0];
        if self
            .candidates
            .iter()
            .all(|candidate| candidate.stand_in == first.stand_in)
        {
            return GroupKey::StandIn(first.stand_in);
        }
        group_key_of(first, suite)
    }
}

/// Groups the copies: the largest group first, and otherwise in the order of the advice.
fn groups_of(copies: Vec<Candidate>, suite: &Suite) -> Vec<Vec<Candidate>> {
    let mut places = BTreeMap::new();
    let mut groups: Vec<Vec<Candidate>> = Vec::new();
    for candidate in copies {
        let place = *places
            .entry(group_key_of(&candidate, suite))
            .or_insert(groups.len());
        match groups.get_mut(place) {
            Some(group) => group.push(candidate),
            None => groups.push(vec![candidate]),
        }
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    groups
}

fn group_key_of<'a>(candidate: &Candidate, suite: &'a Suite) -> GroupKey<'a> {
    let own = paths::folder(suite.name(candidate.test));
    let theirs = paths::folder(suite.name(candidate.stand_in));
    if own == theirs || own.is_empty() || theirs.is_empty() {
        return GroupKey::StandIn(candidate.stand_in);
    }
    GroupKey::Parents {
        package: suite.package_id(candidate.test),
        own,
        theirs,
    }
}
