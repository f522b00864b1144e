//! tobari's `Cover` makes an entry with the empty name.

use super::{TOON_FIELDS, in_every_text_format, refusal, report_in, saved_in_every_way};
use crate::testing::{coverage_of, report};

/// A TOON report with an entry for each of `names`, and then `lists`.
fn toon(names: &[&str], lists: &str) -> String {
    let mut text = "metadata:\n  all[1]:\n    /a.go,3,14,5,2,1\n".to_owned();
    text += "  sources[2]{Source,Files}:\n    0,/a.go\n    1,/a.go\ncounts:\n";
    for name in names {
        text += &format!("  {name}[1]{TOON_FIELDS}:\n    /a.go,3,14,5,2,1,2\n");
    }
    text + lists
}

#[test]
fn every_format_keeps_the_empty_name() {
    let written = report(2, &[("", &[0]), ("T", &[1])]);
    for text in in_every_text_format(&written) {
        let read = report_in(text.as_str());
        let names: Vec<&str> = read.entries.iter().map(|entry| &*entry.name).collect();
        assert!(names == ["", "T"] || text.starts_with("mode:"), "{text}");
    }
}

#[test]
fn a_blank_row_of_a_toon_list_is_the_unnamed_scope() {
    let cases: [(&[&str], &str, &[&str]); 7] = [
        (&[""], "passedBlocksOnly[1]:\n  \n", &[""]),
        (&[""], "passedBlocksOnly[1]:\n\n", &[""]),
        (&["", "T"], "passedBlocksOnly[2]:\n  \n  T\n", &["", "T"]),
        (&["T", ""], "passedBlocksOnly[2]:\n  T\n  \n", &["", "T"]),
        (&["", "T"], "passedBlocksOnly[1]:\n\n  T\n\n", &["T"]),
        (
            &["", "T"],
            "passedBlocksOnly[1]:\n  \nsource[2]{Name,Source}:\n  ,0\n  T,0\n",
            &[""],
        ),
        (
            &["", ""],
            "passedBlocksOnly[2]:\n  \n  \nsource[2]{Name,Source}:\n  ,0\n  ,1\n",
            &["", ""],
        ),
    ];
    for (names, lists, expected) in cases {
        let text = toon(names, lists);
        let read = report_in(text.as_str());
        let listed = read
            .entries
            .iter()
            .filter(|entry| entry.reachable.is_none());
        let mut listed: Vec<&str> = listed.map(|entry| &*entry.name).collect();
        listed.sort_unstable();
        assert_eq!(listed, expected, "{lists}");
        for bytes in saved_in_every_way(&text) {
            assert_eq!(report_in(bytes), read);
        }
    }
}

#[test]
fn a_toon_list_that_is_cut_short_is_still_refused() {
    for (names, lists) in [
        (["", "T"], "passedBlocksOnly[1]:\n"),
        (["", "T"], "passedBlocksOnly[2]:\n  \n"),
        (["", "T"], "passedBlocksOnly[2]:\n  \n  "),
        (["S", "T"], "passedBlocksOnly[2]:\n  S\n  "),
    ] {
        assert!(refusal(toon(&names, lists)).contains("promises"), "{lists}");
    }
}

#[test]
fn the_unnamed_scope_is_no_parent_of_a_name_that_starts_with_a_slash() {
    let coverage = coverage_of(&report(2, &[("", &[0]), ("/health", &[1])]));
    assert!(coverage.nodes.iter().all(|node| node.parent.is_none()));
}
