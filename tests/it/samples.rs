//! Reports that other people published.

use serde_json::json;

use crate::support::{Folder, shared};

#[test]
#[ignore = "needs ../shared"]
fn tobaris_channel_sample_gives_its_classes() {
    let summary = Folder::empty().json(&["summary", &shared("data/tobari-samples/channel.json")]);
    assert_eq!(
        (&summary["tests"], &summary["statements"]),
        (&json!(14), &json!(97))
    );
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
        let summary = Folder::empty().json(&[
            "summary",
            "--profile-per-test",
            &shared(&format!("data/tobari-samples/{}", row[1])),
        ]);
        let number = |value: &serde_json::Value| value.as_u64().unwrap();
        let run = number(&summary["covered_statements"]);
        let ours = [
            number(&summary["tests"]),
            number(&summary["blocks"]),
            number(&summary["statements"]),
            run - number(&summary["classes"]["outside"]),
            run,
        ];
        let theirs = [
            row[6],
            row[7],
            row[8],
            row[9],
            if row[10] == "-" { row[9] } else { row[10] },
        ];
        assert_eq!(
            ours,
            theirs.map(|figure| figure.parse::<u64>().unwrap()),
            "{}",
            row[1]
        );
    }
}
