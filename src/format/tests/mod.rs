mod gzip_endings;
mod older_formats;
mod unnamed_scopes;

use proptest::prelude::*;
use proptest::sample::Index;

use super::{EmbeddedSources, InputContent, coverprofile, gzip, json, limits, read};
use crate::model::{Entry, Report};
use crate::testing::{
    AMD64, ARM64, any_report, counts, coverage_of, embedding_binary, gzipped, seeded, utf16,
};

/// A machine whose code noren does not read.
const RISC_V: u16 = 243;
const TOON_FIELDS: &str = "{FileName,StartLine,StartCol,EndLine,EndCol,StatementCount,Count}";

fn report_in(bytes: impl Into<Vec<u8>>) -> Report {
    match read(bytes.into()).unwrap() {
        InputContent::Report(report) | InputContent::Profile(report) => report,
        InputContent::Sources(_) | InputContent::Process(_) => panic!("not a report"),
    }
}

fn sources_in(bytes: Vec<u8>) -> EmbeddedSources {
    match read(bytes).unwrap() {
        InputContent::Sources(packed) => packed,
        other => panic!("not sources: {other:?}"),
    }
}

fn refusal(bytes: impl Into<Vec<u8>>) -> String {
    read(bytes.into()).unwrap_err().to_string()
}

fn as_json(report: &Report) -> String {
    let mut bytes = Vec::new();
    json::write(report, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn as_profile(report: &Report) -> String {
    let mut bytes = Vec::new();
    coverprofile::write(report, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn in_every_text_format(report: &Report) -> Vec<String> {
    let mut texts = older_formats::all(report);
    texts.push(as_json(report));
    texts.push(as_profile(report));
    texts
}

fn in_every_format(report: &Report) -> Vec<Vec<u8>> {
    let record = include_bytes!("../../../tests/fixtures/v1/process.record.gz");
    let mut inputs: Vec<Vec<u8>> = in_every_text_format(report)
        .into_iter()
        .map(Vec::from)
        .collect();
    inputs.push(gzipped(&archive()));
    inputs.push(archive());
    inputs.push(gzip::inflate(record).unwrap().bytes[..5000].to_vec());
    for machine in [AMD64, ARM64, RISC_V] {
        inputs.push(embedding_binary(
            machine,
            &[("/m/a.go", "package m\nfunc F() {}\n")],
        ));
    }
    inputs
}

fn saved_in_every_way(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{feff}{text}");
    vec![
        gzipped(text.as_bytes()),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        marked.into(),
        text.replace('\n', " \r\n\r\n").into(),
    ]
}

/// Any report, with names and a path that hold each format's own punctuation.
fn awkward_report() -> impl Strategy<Value = Report> {
    any_report().prop_map(|mut report| {
        report.files.raw[0].path = r"C:\a b,c\é:1.go".to_owned();
        for entry in &mut report.entries {
            entry.name = entry.name.replace('x', "x[1]{\"é,:");
        }
        report.entries.push(Entry {
            name: "metadata".to_owned(),
            counts: counts(&[(1, u64::MAX)]),
            ..Entry::default()
        });
        report
    })
}

/// A tar of `m/a.go`.
fn archive() -> Vec<u8> {
    let text = b"package m\n";
    let mut header = tar::Header::new_gnu();
    header.set_size(text.len() as u64);
    let mut builder = tar::Builder::new(Vec::new());
    builder
        .append_data(&mut header, "m/a.go", text.as_slice())
        .unwrap();
    builder.into_inner().unwrap()
}

fn assert_usable_or_refused_with_a_remedy(bytes: Vec<u8>) {
    let merges = |report: &Report| coverage_of(report).blocks.len() <= report.blocks.len();
    match read(bytes) {
        Ok(InputContent::Report(report) | InputContent::Profile(report)) => {
            assert!(merges(&report))
        }
        Ok(InputContent::Process(process)) => assert!(merges(&process.report)),
        Ok(InputContent::Sources(packed)) => assert!(!packed.files.is_empty()),
        Err(error) => assert!(error.to_string().contains("; "), "no remedy in: {error}"),
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn the_newest_format_keeps_everything(report in awkward_report()) {
        prop_assert_eq!(report_in(as_json(&report)), report);
    }

    #[test]
    fn a_profile_keeps_blocks_and_totals(report in awkward_report()) {
        let read = report_in(as_profile(&report));
        let totals = report.totals_covering_entries().into_iter();
        let within_go_int: Vec<u64> = totals.map(|total| total.min(i64::MAX as u64)).collect();
        prop_assert_eq!(read.blocks, report.blocks);
        prop_assert_eq!(read.totals.unwrap(), within_go_int);
    }

    #[test]
    fn older_formats_keep_names_and_rows(report in awkward_report()) {
        for text in older_formats::all(&report) {
            let read = report_in(text);
            prop_assert_eq!(read.entries.len(), report.entries.len());
            for (got, written) in read.entries.iter().zip(&report.entries) {
                prop_assert_eq!(&got.name, &written.name);
                prop_assert_eq!(
                    older_formats::rows(&read, got),
                    older_formats::rows(&report, written)
                );
            }
        }
    }

    #[test]
    fn it_makes_no_difference_how_a_text_was_saved(report in awkward_report()) {
        for text in in_every_text_format(&report) {
            let plain = report_in(text.as_str());
            for bytes in saved_in_every_way(&text) {
                prop_assert_eq!(&report_in(bytes), &plain);
            }
        }
    }

    #[test]
    fn damaged_input_gives_a_usable_result_or_a_reason(
        report in awkward_report(),
        damage in prop::collection::vec((any::<Index>(), any::<u8>()), 12),
    ) {
        for input in in_every_format(&report) {
            for &(place, byte) in &damage {
                let at = place.index(input.len());
                let mut altered = input.clone();
                altered[at] = byte;
                assert_usable_or_refused_with_a_remedy(altered);
                assert_usable_or_refused_with_a_remedy(input[..at].to_vec());
            }
        }
    }
}

#[test]
fn keys_may_come_in_any_order_among_unknown_ones() {
    let plain = r#"{"metadata":{"files":["a.go"],"all":[[0,7,2,7,9,1],[0,3,2,3,9,2]]},"counts":[{"name":"T","coverprofile":[[0,4]]}]}"#;
    let shuffled = r#"{ "counts": [{"x": [{}], "coverprofile": [[0, 4]], "name": "T"}], "y": null,
        "metadata" : {"all": [[0,7,2,7,9,1],[0,3,2,3,9,2]], "entry": "file,startLine", "files": ["a.go"]} }"#;
    assert_eq!(report_in(shuffled), report_in(plain));
    assert_eq!(report_in(plain).entries[0].counts, counts(&[(1, 4)]));
}

#[test]
fn a_list_may_be_null() {
    let report = report_in(r#"{"metadata":{"files":null,"all":null},"counts":[]}"#);
    assert!(report.blocks.is_empty());
}

#[test]
fn a_merged_toon_keeps_its_programs_apart() {
    let metadata = "metadata:\n  all[2]:\n    /a,b.go,3,14,5,2,1\n    /c.go,3,14,5,2,1\n";
    let programs = "  sources[2]{Source,Files}:\n    0,/a,b.go\n    1,/a,b.go,/c.go\n";
    let entries = format!("  T[1]{TOON_FIELDS}:\n    /a,b.go,3,14,5,2,1,2\n").repeat(3);
    let lists = "passedBlocksOnly[1]:\n  T\nsource[3]{Name,Source}:\n  T,0\n  T,1\n  T,1\n";
    let report = report_in(format!(
        "{metadata}{programs}counts:\n{entries}new: key\n{lists}"
    ));

    let entry = |program, count| Entry {
        name: "T".to_owned(),
        program,
        counts: counts(&[(0, count)]),
        reachable: None,
        ..Entry::default()
    };
    assert_eq!(report.programs, [vec![0], vec![0, 1]]);
    assert_eq!(report.entries, [entry(0, 2), entry(1, 4)]);
}

#[test]
fn bad_values_name_their_place() {
    let negative = "mode: set\na.go:1.1,2.2 1 -3\n";
    let unknown_file = r#"{"metadata":{"files":[],"all":[[4,1,1,1,1,1]]}}"#;
    let missing_row = format!("T[2]{TOON_FIELDS}:\n\ta.go,1,1,1,2,1,1");
    let newer = r#"{"metadata":{},"noren":{"version":99}}"#;
    assert!(refusal(negative).starts_with("line 2: `-3`"));
    assert!(refusal(unknown_file).starts_with("metadata.all[0] names file 4"));
    assert!(refusal(missing_row).contains("promises 2 rows"));
    assert!(refusal(newer).contains("upgrade noren"));
}

#[test]
fn an_index_too_large_for_an_id_is_no_panic() {
    let document = |metadata: &str, entry: &str| {
        let table = r#""files":["a.go"],"all":[[0,1,1,1,2,1]]"#;
        format!(r#"{{"metadata":{{{table}{metadata}}},"counts":[{{"name":"T",{entry}}}]}}"#)
    };
    for index in [u64::from(u32::MAX), 1 << 32, u64::MAX] {
        let as_block = document("", &format!(r#""coverprofile":[[{index},1]]"#));
        let as_file = document(&format!(r#","sources":[[{index}]]"#), r#""source":0"#);
        let inferred = format!(r#""coverprofile":[[0,1]],"noren":{{"inferred":[{index}]}}"#);
        assert!(refusal(as_block).contains("names block"));
        assert!(refusal(as_file).contains(&format!("names file {index}")));
        assert!(
            report_in(document("", &inferred)).entries[0]
                .inferred
                .is_empty()
        );
    }
}

#[test]
fn a_report_in_another_encoding_is_told_from_other_mistakes() {
    let unmarked = utf16("mode: set\n", u16::to_le_bytes);
    let latin1 = b"mode: set\ncaf\xe9.go:1.1,2.2 1 1\n";
    let go_metadata = b"\0cvm\x01\0\0\0";
    assert!(refusal(unmarked).contains("UTF-16 without a byte order mark; save it as UTF-8"));
    assert!(refusal(latin1).starts_with("line 2 is not UTF-8"));
    assert!(refusal(go_metadata).contains("Go's binary coverage files"));
}

#[test]
fn input_past_a_limit_is_refused() {
    let deep_name = format!("{{\"{}\":[]}}", "a/".repeat(2_000));
    let long_line = format!("mode: set\n{}", "x".repeat(limits::LINE_BYTES + 1));
    let deep_lists = format!("{{\"metadata\":{{}},\"x\":{}", "[".repeat(100_000));
    let mostly_air = gzipped(&vec![b' '; 1 << 20]).repeat(600);
    assert!(refusal(deep_name).contains("limit of 1000 levels"));
    assert!(refusal(long_line).starts_with("line 2 is over the limit"));
    assert!(refusal(deep_lists).contains("cut short"));
    assert!(refusal(mostly_air).contains("inflates past the limit"));
}

#[test]
fn an_archive_with_a_wrong_checksum_is_refused() {
    let mut archive = gzipped(&archive());
    let within_checksum = archive.len() - 6;
    archive[within_checksum] ^= 1;
    assert!(refusal(archive).contains("damaged"));
}

#[test]
fn files_of_one_shape_pair_by_code_or_not_at_all() {
    let files = [
        ("/m/a.go", "package m\nfunc A() {}\n"),
        ("/m/a.go.b.go", "package m\nfunc B() {}\n"),
        ("/m/c.go", "package m\n\nfunc C() {}\n"),
    ];
    for (machine, unpaired) in [(AMD64, 0), (ARM64, 0), (RISC_V, 2)] {
        let packed = sources_in(embedding_binary(machine, &files));
        assert_eq!(packed.unpaired.len(), unpaired, "machine {machine}");
        assert_eq!(packed.files.len(), files.len() - unpaired);
        for (path, blob) in &packed.files {
            let text = String::from_utf8(blob.read().unwrap()).unwrap();
            assert!(files.contains(&(path, &text)), "{path}: {text}");
        }
    }
}

#[test]
fn a_binary_may_hold_a_whole_archive() {
    let parts = [
        embedding_binary(AMD64, &[]),
        gzipped(b"other data"),
        gzipped(&archive()),
        vec![7; 99],
    ];
    let packed = sources_in(parts.concat());
    assert_eq!(packed.files["m/a.go"].read().unwrap(), b"package m\n");
}
