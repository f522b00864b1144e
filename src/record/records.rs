//! Turns the records that test processes leave into a report per package.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use super::job::NAMED_FILES;
use super::opened::OpenedFiles;
use super::probes::Probes;
use super::process_tree::{Owner, ProcessTree, RecordedProcess};
use super::toolexec::{PROBES_VARIABLE, RECORDS_VARIABLE};
use crate::base::disk::files_in;
use crate::base::paths;
use crate::format::record::{self, NoteKind, ParentTest, Record, ScopeNote};
use crate::model::{Entry, Facts, Marks, RecordedVariables, Report};

pub(super) fn record_into(command: &mut Command, folder: &Path) {
    command
        .envs(environment_for(folder))
        .env_remove(PROBES_VARIABLE);
}

pub(super) fn environment_for(folder: &Path) -> [(&'static str, OsString); 2] {
    [
        (RECORDS_VARIABLE, folder.into()),
        ("NOREN_STARTER", OsString::new()),
    ]
}

pub(super) struct RecordReader<'a> {
    pub probes: &'a Probes,
    /// With this, each test lists the files that it opened.
    pub opened: Option<OpenedFiles>,
    /// Whether a package's blocks are wanted, by its import path.
    pub is_covered: &'a dyn Fn(&str) -> bool,
    /// The folder of the tests, if they are of one package. A process may know it by a link.
    pub only_folder: Option<&'a str>,
}

/// What the records say of each folder that tests ran in.
pub(super) struct RecordedFolders {
    pub reports: BTreeMap<String, Report>,
    /// A covered package that the tests link and that has no counters.
    pub uncounted: BTreeMap<String, String>,
}

impl RecordReader<'_> {
    /// Reads the records in a folder. What a child process ran goes to the test that started it.
    pub fn read(self, folder: &Path) -> Result<RecordedFolders> {
        let Self {
            probes,
            mut opened,
            is_covered,
            only_folder,
        } = self;
        // Go names a file by its package, unless it was itself named on the command line.
        let is_wanted = |file: &str| paths::is_absolute(file) || is_covered(paths::folder(file));
        let mut uncounted = BTreeMap::new();
        let mut variables: BTreeMap<String, RecordedVariables> = BTreeMap::new();
        let mut opened_too_many: BTreeSet<String> = BTreeSet::new();
        let mut reports: BTreeMap<String, Report> = BTreeMap::new();
        let mut process_tree = ProcessTree::default();
        let mut marked: Vec<(Owner, Marks)> = Vec::new();
        for path in files_in(folder) {
            let bytes = std::fs::read(&path)?;
            // A process that was killed at once has written nothing.
            if !record::is_record(&bytes) {
                continue;
            }
            let Record {
                mut report,
                scopes,
                orders,
                facts,
                facts_outside_tests,
                events,
                notes,
                birth,
                starter,
                mut label,
                incomplete,
            } = record::read(&bytes, &is_wanted)?;
            if let Some(only) = only_folder
                && !label.is_empty()
            {
                only.clone_into(&mut label);
            }
            ensure!(
                !incomplete,
                "the record cannot grow, so it is incomplete and was not kept; \
             make room in {}, raise `ulimit -v`, or narrow -coverpkg",
                std::env::temp_dir().display()
            );
            for (entry, numbers) in report.entries.iter_mut().zip(orders) {
                entry.orders = probes.pairs.as_ref().map(|names| names.name(&numbers));
            }
            if let Some(sites) = &probes.facts {
                let named = sites.name(&facts).into_iter().zip(&events);
                for (entry, (mut own, events)) in report.entries.iter_mut().zip(named) {
                    own.checks = Some(Arc::new(probes.checks.name(&label, events)));
                    entry.facts = Some(own);
                }
            }

            let file = file_number(&path).unwrap_or_default();
            let started_by = process_tree.add_process(&RecordedProcess {
                birth,
                starter,
                has_environment: !label.is_empty(),
            });
            let names = report.entries.iter().map(|entry| Some(entry.name.clone()));
            for (scope, test) in scopes.into_iter().zip(names).chain([(0, None)]) {
                let own = Owner {
                    folder: label.clone(),
                    test,
                };
                process_tree.set_owner(
                    ParentTest { file, scope },
                    started_by.clone().unwrap_or(own),
                );
            }
            for ScopeNote { scope, about } in notes {
                let Some(owner) = process_tree.owner_of(ParentTest { file, scope }) else {
                    continue;
                };
                let mut marks = Marks::default();
                let seen = variables.entry(owner.folder.clone()).or_default();
                let is_about_variable = about.is_about_variable();
                match about {
                    NoteKind::Start(start) => process_tree.add_child(start, owner.clone()),
                    NoteKind::Framework(name) => marks.framework = Some(name),
                    NoteKind::Ordered => marks.ordered = true,
                    NoteKind::Opened(path) => {
                        let name = opened.as_mut().and_then(|opened| opened.name_of(path));
                        marks.opened.extend(name);
                    }
                    NoteKind::Uncounted(package) => {
                        if is_covered(&package) || package == NAMED_FILES {
                            uncounted.insert(owner.folder.clone(), package);
                        }
                    }
                    // A child's variables end with it.
                    _ if is_about_variable && started_by.is_some() => {}
                    NoteKind::ChangedVariable(name) => _ = marks.changed.insert(name),
                    NoteKind::UnseenVariable(name) => _ = seen.unseen.insert(name),
                    NoteKind::VariableWithPool(name) => _ = seen.pools.insert(name),
                    NoteKind::VariableHolds(names) => {
                        if let Some((name, held)) = names.split_once(' ')
                            && is_covered(held.rsplit_once('.').unwrap_or_default().0)
                        {
                            let holders = seen.holders.entry(held.to_owned()).or_default();
                            holders.insert(name.to_owned());
                        }
                    }
                    NoteKind::TooManyOpened => {
                        opened_too_many.insert(owner.folder.clone());
                    }
                }
                // A child's own tests are no subtests.
                if !marks.is_empty() && (started_by.is_none() || !marks.opened.is_empty()) {
                    marked.push((owner, marks));
                }
            }

            let mut folder = label;
            if let Some(owner) = started_by {
                let everything = [facts.concat(), facts_outside_tests].concat();
                let sites = probes.facts.as_ref();
                let facts = sites.and_then(|sites| sites.name(&[everything]).pop());
                // A child's own checks can fail the test only through one that the test makes.
                let facts = facts.map(|facts| Facts {
                    checks: Some(Arc::default()),
                    ..facts
                });
                credit_everything_to(&mut report, owner.test, facts);
                folder = owner.folder;
            }
            let empty = || Report {
                whole_files: true,
                ..Report::default()
            };
            reports.entry(folder).or_insert_with(empty).append(report);
        }
        marked.extend(process_tree.marks(folder));
        let finish = |(folder, report): (String, Report)| {
            let mut report = report.normalised();
            let own = marked.iter().filter(|(owner, _)| owner.folder == folder);
            add_marks(&mut report, own);
            report.about.opens = opened.is_some() && !opened_too_many.contains(&folder);
            let seen = variables.get(&folder).cloned().unwrap_or_default();
            report.about.variables = opened.is_some().then_some(seen);
            (folder, report)
        };
        Ok(RecordedFolders {
            reports: reports.into_iter().map(finish).collect(),
            uncounted,
        })
    }
}

/// Gives each entry its marks. Marks from outside any test go to every test function, as what was
/// started there may have worked for all of them.
fn add_marks<'a>(report: &mut Report, marked: impl Iterator<Item = &'a (Owner, Marks)>) {
    let mut by_test: FxHashMap<Option<&str>, Marks> = FxHashMap::default();
    for (owner, marks) in marked {
        by_test
            .entry(owner.test.as_deref())
            .or_default()
            .absorb(marks);
    }
    for entry in &mut report.entries {
        if let Some(marks) = by_test.get(&Some(&entry.name)) {
            entry.marks.absorb(marks);
        }
        if let Some(marks) = by_test.get(&None)
            && entry.name == entry.function()
        {
            entry.marks.absorb(marks);
        }
    }
}

fn file_number(path: &Path) -> Option<u32> {
    u32::from_str_radix(path.file_stem()?.to_str()?, 16).ok()
}

fn credit_everything_to(report: &mut Report, test: Option<String>, facts: Option<Facts>) {
    let counts = report.totals_or_sum().into_iter_enumerated().collect();
    report.entries.clear();
    if let Some(name) = test {
        report.entries.push(Entry {
            name,
            counts,
            facts,
            ..Entry::default()
        });
    }
}
