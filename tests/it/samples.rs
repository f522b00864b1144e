//! Reports that other people published.

use serde_json::json;

use crate::support::{Folder, shared};

#[test]
#[ignore = "needs ../shared"]
fn tobaris_channel_sample_gives_its_classes() {
    let summary = Folder::empty().json(&["summary", &shared("data/tobari-samples/channel.json")]);
    assert_eq!((&summary["tests"], &summary["statements"]), (&json!(14), &json!(97)));
    assert_eq!(
        summary["classes"],
        json!({"unique": 71, "shared": 10, "redundant": 0, "outside": 12, "uncovered": 4})
    );
}

#[test]
#[ignore = "needs ../shared"]
fn nemo_grep_gives_its_verdicts() {
    let summary = Folder::empty().json(&["summary", &shared("data/known-optimum/nemo-grep.json.gz")]);
    assert_eq!(
        summary["verdicts"],
        json!({"essential": 10, "unmeasured": 0, "duplicate": 272, "subsumed": 163, "covered": 301})
    );
}
