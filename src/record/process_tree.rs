//! Which test each process of a run works for, and which started a program that left no record.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::toolexec::was_built_with_recorder;
use crate::format::record::{ChildStart, ParentTest, ProcessIdentity};
use crate::model::Marks;

/// The commands that run nothing of the project's, and read none of its code.
const HARMLESS: [&str; 2] = ["go env", "go version"];

/// The test that is credited with what a scope, and any process that it starts, has run.
#[derive(Clone)]
pub(super) struct Owner {
    pub folder: String,
    pub test: Option<String>,
}

struct Child {
    start: ChildStart,
    owner: Owner,
    has_record: bool,
    /// Whether a process that this one started has left a record.
    has_recorded_child: bool,
}

/// The processes of a run, and the test that each works for. Records must be added in the order in
/// which they were made.
#[derive(Default)]
pub(super) struct ProcessTree {
    /// The owner of each scope, by the number of its record's file and its own number there.
    owners: FxHashMap<(u32, usize), Owner>,
    children: Vec<Child>,
    by_process: FxHashMap<u32, Vec<usize>>,
}

/// A process that left a record.
pub(super) struct RecordedProcess {
    pub birth: ProcessIdentity,
    pub starter: Option<ParentTest>,
    pub has_environment: bool,
}

impl ProcessTree {
    /// Adds a process that left a record, and gives the test that it works for. `None` for a
    /// process that `go test` itself started.
    pub fn add_process(&mut self, arrival: &RecordedProcess) -> Option<Owner> {
        let named = arrival.starter.and_then(|starter| self.owner_of(starter));
        if named.is_none() && arrival.has_environment {
            return None;
        }
        let birth = arrival.birth;
        let mut known = None;
        if let Some(child) = self.latest_child(birth.process, birth) {
            child.has_record = true;
            known = Some(child.owner.clone());
        } else if let Some(child) = self.latest_child(birth.parent, birth) {
            child.has_recorded_child = true;
            known = Some(child.owner.clone());
        }
        named.or(known)
    }

    fn latest_child(&mut self, process: u32, birth: ProcessIdentity) -> Option<&mut Child> {
        let with_age = |&at: &usize| Some((birth.time_since(&self.children[at].start)?, at));
        let (_, at) = self
            .by_process
            .get(&process)?
            .iter()
            .filter_map(with_age)
            .min()?;
        Some(&mut self.children[at])
    }

    pub fn owner_of(&self, scope: ParentTest) -> Option<Owner> {
        self.owners.get(&(scope.file, scope.scope)).cloned()
    }

    pub fn set_owner(&mut self, scope: ParentTest, owner: Owner) {
        self.owners.insert((scope.file, scope.scope), owner);
    }

    pub fn add_child(&mut self, start: ChildStart, owner: Owner) {
        let namesakes = self.by_process.entry(start.process).or_default();
        namesakes.push(self.children.len());
        self.children.push(Child {
            start,
            owner,
            has_record: false,
            has_recorded_child: false,
        });
    }

    /// The marks that each started process gives its test. All records in the folder must have been
    /// read.
    pub fn marks(self, records: &Path) -> impl Iterator<Item = (Owner, Marks)> {
        self.children.into_iter().map(|child| {
            let program = child.start.program;
            let builds = was_built_with_recorder(records, child.start.process);
            let is_followed = match program.as_str() {
                "go run" => builds && child.has_recorded_child,
                other => builds || child.has_record || HARMLESS.contains(&other),
            };
            let marks = Marks {
                unfollowed: (!is_followed).then_some(program),
                builds,
                ..Marks::default()
            };
            (child.owner, marks)
        })
    }
}
