//! Turns the records that test processes leave into a report per package.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use super::probes::Probes;
use super::toolexec::PROBES_VARIABLE;
use crate::base::disk::files_in;
use crate::format::record::{self, Record};
use crate::model::{Entry, Facts, Report};

/// Who gets the credit for what a scope, and any process that it starts, has run.
#[derive(Clone)]
struct Owner {
    folder: String,
    test: Option<String>,
}

pub(super) fn record_into(command: &mut Command, folder: &Path) {
    command
        .env("NOREN_RECORDS", folder)
        .env("NOREN_STARTER", "")
        .env_remove(PROBES_VARIABLE);
}

/// A report for each folder that tests ran in. What a child process ran goes to the test that
/// started it.
pub(super) fn reports_in(folder: &Path, probes: &Probes) -> Result<BTreeMap<String, Report>> {
    let mut reports: BTreeMap<String, Report> = BTreeMap::new();
    // By the number of a record's file, and a scope in it.
    let mut owners: FxHashMap<(u32, usize), Owner> = FxHashMap::default();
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
            starter,
            label,
            incomplete,
        } = record::read(&bytes)?;
        ensure!(
            !incomplete,
            "the record cannot grow, so it is incomplete and was not kept; \
             make room in {}, raise `ulimit -v`, or narrow -coverpkg",
            std::env::temp_dir().display()
        );
        for (entry, numbers) in report.entries.iter_mut().zip(orders) {
            entry.orders = probes.orders.as_ref().map(|names| names.name(&numbers));
        }
        if let Some(sites) = &probes.facts {
            for (entry, own) in report.entries.iter_mut().zip(sites.name(&facts)) {
                entry.facts = Some(own);
            }
        }

        let number = file_number(&path).unwrap_or_default();
        let started_by =
            starter.and_then(|starter| owners.get(&(starter.file, starter.scope)).cloned());
        let names = report.entries.iter().map(|entry| Some(entry.name.clone()));
        for (scope, test) in scopes.into_iter().zip(names).chain([(0, None)]) {
            let own = Owner {
                folder: label.clone(),
                test,
            };
            owners.insert((number, scope), started_by.clone().unwrap_or(own));
        }

        let mut folder = label;
        if let Some(owner) = started_by {
            let everything = [facts.concat(), facts_outside_tests].concat();
            let sites = probes.facts.as_ref();
            let facts = sites.and_then(|sites| sites.name(&[everything]).pop());
            credit_everything_to(&mut report, owner.test, facts);
            folder = owner.folder;
        }
        let empty = || Report {
            whole_files: true,
            ..Report::default()
        };
        reports.entry(folder).or_insert_with(empty).append(report);
    }
    Ok(reports
        .into_iter()
        .map(|(folder, report)| (folder, report.normalised()))
        .collect())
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
