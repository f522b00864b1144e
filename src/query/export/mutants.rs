//! The stored mutants, as a Stryker report.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};

use crate::analysis::MutantStatus;
use crate::format::stryker::{File, Location, Mutant, Place, Report, Status, Test};
use crate::model::NodeId;
use crate::query::mutants::{self, MutantFilter, Survivor, TriedMutant};
use crate::session::Session;
use crate::syntax::SourceText;

/// The Stryker report, and whether some mutants are missing or untried.
pub(super) fn report(session: &Session) -> Result<(Report, bool)> {
    let loaded = session.loaded();
    let mutant_results = mutants::stored(session, &MutantFilter::default())?;
    ensure!(
        !mutant_results.all.is_empty(),
        "no mutant has been tried on the code as it is; run `noren mutate` first"
    );
    let survivors = mutant_results.survivors.iter();
    let survivors: BTreeMap<&str, &Survivor> = survivors
        .map(|survivor| (survivor.mutant.id.as_str(), survivor))
        .collect();

    let mut report = Report::default();
    let mut functions = BTreeSet::new();
    for of_file in mutant_results
        .all
        .chunk_by(|a, b| a.mutant.file == b.mutant.file)
    {
        let file = of_file[0].mutant.file;
        let Some(text) = &loaded.sources.open(file).text else {
            continue;
        };
        let mut mutants = Vec::new();
        for tried in of_file {
            let mut mutant = describe(session, tried, text, &mut functions);
            if let Some(survivor) = survivors.get(tried.mutant.id.as_str()) {
                mutant.status_reason = Some(format!("{}: {}", survivor.needs, survivor.reason()));
            }
            mutants.push(mutant);
        }
        let entry = File {
            language: "go",
            source: String::from_utf8_lossy(text.bytes()).into_owned(),
            mutants,
        };
        report
            .files
            .insert(loaded.coverage.files[file].name.clone(), entry);
    }
    for function in functions {
        let written = loaded.definition(function);
        let path = written.and_then(|written| loaded.relative(Some(&written.origin)));
        let key = loaded.coverage.key(function);
        let file = report
            .test_files
            .entry(path.unwrap_or(key.package))
            .or_default();
        file.tests.push(Test {
            id: id_of(&function),
            name: key.name,
        });
    }
    Ok((report, mutant_results.is_unfinished()))
}

/// One mutant in Stryker's form. The test functions that it names are added to `named`.
fn describe(
    session: &Session,
    tried: &TriedMutant,
    text: &SourceText,
    named: &mut BTreeSet<NodeId>,
) -> Mutant {
    let suite = session.suite();
    let mutation = &tried.mutant.mutation;
    let runners = tried.mutant.runners(suite);
    let mut functions: BTreeSet<NodeId> = runners.iter().map(|test| suite.function(test)).collect();
    let mut killed_by = Vec::new();
    let mut status_reason = None;
    let status = match &tried.status {
        MutantStatus::Killed(kill) => {
            let singles = tried.checking.union(&tried.crashing);
            let mut killers: BTreeSet<NodeId> =
                singles.iter().map(|it| suite.function(it)).collect();
            killers.insert(kill.function(suite));
            killed_by.extend(killers.iter().map(id_of));
            functions.append(&mut killers);
            status_reason = Some(kill.by.to_string());
            Status::Killed
        }
        // Stryker's `Timeout` would count as a kill.
        MutantStatus::Unresolved(trouble) => {
            status_reason = Some(trouble.to_string());
            Status::RuntimeError
        }
        MutantStatus::Survived(_) => Status::Survived,
        MutantStatus::Uncovered => Status::NoCoverage,
        MutantStatus::Untried => Status::Pending,
    };
    named.extend(&functions);
    Mutant {
        id: tried.mutant.id.clone(),
        mutator_name: tried.mutant.operator.into(),
        replacement: mutation.replacement.clone(),
        location: Location {
            start: place_at(text, mutation.start),
            end: place_at(text, mutation.start + mutation.original.len()),
        },
        status,
        status_reason,
        covered_by: functions.iter().map(id_of).collect(),
        killed_by,
    }
}

fn id_of(function: &NodeId) -> String {
    function.index().to_string()
}

fn place_at(text: &SourceText, offset: usize) -> Place {
    let line = text.line_at(offset);
    let before = text
        .bytes()
        .get(text.line_start(line)..offset)
        .unwrap_or_default();
    Place {
        line,
        column: String::from_utf8_lossy(before).encode_utf16().count() + 1,
    }
}
