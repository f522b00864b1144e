//! Reports that other people published.

use serde_json::json;

use crate::support::{Folder, shared};

#[test]
#[ignore = "needs ../shared"]
fn tobaris_channel_sample_gives_its_classes() {
    let summary = Folder::empty().json(&["summary", &shared("data/tobari-samples/channel.json")]);
    assert_eq!(summary["tests"], 14);
    assert_eq!(summary["statements"], 97);
    assert_eq!(
        summary["classes"],
        json!({"unique": 71, "shared": 10, "redundant": 0, "outside": 12, "uncovered": 4})
    );
}

#[test]
#[ignore = "needs ../shared"]
fn nemo_grep_gives_its_verdicts() {
    let summary =
        Folder::empty().json(&["summary", &shared("data/known-optimum/nemo-grep.json.gz")]);
    assert_eq!(
        summary["verdicts"],
        json!({"essential": 10, "unmeasured": 0, "duplicate": 272, "subsumed": 163, "covered": 301})
    );
}

/// Reads each row of the table that comes with the samples.
#[test]
#[ignore = "needs ../shared"]
fn every_published_sample_gives_its_figures() {
    let table = std::fs::read_to_string(shared("data/tobari-samples/README.md")).unwrap();
    let rows: Vec<Vec<&str>> = table
        .lines()
        .map(|line| line.split('|').map(str::trim).collect::<Vec<_>>())
        .filter(|row| row.len() > 10 && row[5].parse::<u64>().is_ok())
        .collect();
    assert_eq!(rows.len(), 15);
    for row in rows {
        let file = row[1];
        let path = shared(&format!("data/tobari-samples/{file}"));
        let summary = Folder::empty().json(&["summary", "--profile-per-test", &path]);
        let figure = |column: usize| row[column].parse::<u64>().unwrap();
        assert_eq!(summary["tests"], figure(6), "{file}");
        assert_eq!(summary["blocks"], figure(7), "{file}");
        assert_eq!(summary["statements"], figure(8), "{file}");

        let covered = summary["covered_statements"].as_u64().unwrap();
        let outside = summary["classes"]["outside"].as_u64().unwrap();
        let by_tests = figure(9);
        let by_anything = if row[10] == "-" { by_tests } else { figure(10) };
        assert_eq!(covered - outside, by_tests, "{file}");
        assert_eq!(covered, by_anything, "{file}");
    }
}
