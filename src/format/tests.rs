use std::io::Write;

use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::model::{BlockId, Entry};
use crate::testing::{any_report, embedding_binary, gzipped, seeded};

fn report_in(bytes: impl Into<Vec<u8>>) -> Report {
    match read(bytes.into()).unwrap() {
        Content::Report(report) | Content::Profile(report) => report,
        Content::Sources(_) | Content::Process(_) => panic!("not a report"),
    }
}

fn refusal(bytes: impl Into<Vec<u8>>) -> String {
    read(bytes.into()).unwrap_err().to_string()
}

fn written(write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    bytes
}

type Row<'a> = (&'a str, [u32; 5], u64);

/// An entry's rows as file, block and count, which every format can hold.
fn rows<'a>(report: &'a Report, entry: &Entry) -> Vec<Row<'a>> {
    let zero_rows = entry
        .reachable
        .clone()
        .unwrap_or_default()
        .minus(entry.counts.blocks());
    let rows = entry
        .counts
        .iter()
        .chain(zero_rows.iter().map(|block| (block, 0)));
    rows.map(|(id, count)| {
        (
            &*report.files[report.blocks[id].file].path,
            report.blocks[id].numbers(),
            count,
        )
    })
    .collect()
}

/// The report in each format that tobari writes and noren only reads.
fn older_formats(report: &Report) -> [String; 4] {
    let each = |one: &dyn Fn(&Entry, Vec<Row<'_>>) -> String| {
        report
            .entries
            .iter()
            .map(|entry| one(entry, rows(report, entry)))
            .collect::<Vec<_>>()
    };
    let profile =
        |(path, [a, b, c, d, n], count): Row<'_>| format!("{path}:{a}.{b},{c}.{d} {n} {count}\n");
    let object = |(path, [a, b, c, d, n], count): Row<'_>| json!({"FileName": path, "Start": {"Line": a, "Column": b}, "End": {"Line": c, "Column": d}, "StatementCount": n, "Count": count});
    let fields = |path: &str, numbers: [u32; 5]| {
        format!("{path},{}", numbers.map(|n| n.to_string()).join(","))
    };
    let toon = |outer: &str, inner: &str| {
        each(&|entry, rows| {
            let lines: String =
                rows.iter().map(|row| format!("{inner}{},{}\n", fields(row.0, row.1), row.2)).collect();
            format!(
                "{outer}{}[{}]{{FileName,StartLine,StartCol,EndLine,EndCol,StatementCount,Count}}:\n{lines}",
                entry.name,
                rows.len()
            )
        })
        .concat()
    };
    let path = &report.files.raw[0].path;
    let all: String = report
        .blocks
        .iter()
        .map(|block| format!("    {}\n", fields(path, block.numbers())))
        .collect();
    [
        format!(
            "{{{}}}",
            each(&|entry, rows| format!(
                "{}:{}",
                json!(entry.name),
                json!(format!(
                    "mode: set\n{}",
                    rows.into_iter().map(profile).collect::<String>()
                ))
            ))
            .join(",")
        ),
        format!(
            "{{{}}}",
            each(&|entry, rows| format!(
                "{}:{}",
                json!(entry.name),
                json!(rows.into_iter().map(object).collect::<Vec<_>>())
            ))
            .join(",")
        ),
        toon("", "\t"),
        format!(
            "metadata:\n  files:\n    {path}\n  entry: FileName\n  all[{}]:\n{all}counts:\n{}",
            report.blocks.len(),
            toon("  ", "    ")
        ),
    ]
}

/// With names and a path that hold each format's own punctuation.
fn awkward_report() -> impl Strategy<Value = Report> {
    any_report().prop_map(|mut report| {
        report.files.raw[0].path = r"C:\a b,c\é:1.go".to_owned();
        report
            .entries
            .iter_mut()
            .for_each(|entry| entry.name = entry.name.replace('x', "x[1]{\"é,:"));
        report.entries.push(Entry {
            name: "metadata".to_owned(),
            counts: [(BlockId::new(1), u64::MAX)].into_iter().collect(),
            ..Entry::default()
        });
        report
    })
}

fn tar_of(name: &str, text: &[u8]) -> Vec<u8> {
    let (mut builder, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_gnu());
    header.set_size(text.len() as u64);
    builder.append_data(&mut header, name, text).unwrap();
    builder.into_inner().unwrap()
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn every_format_round_trips_however_it_was_saved(report in awkward_report()) {
        let newest = String::from_utf8(written(|out| json::write(&report, out))).unwrap();
        let profile = String::from_utf8(written(|out| coverprofile::write(&report, out))).unwrap();
        prop_assert_eq!(report_in(&*newest), report.clone());
        let plain = report_in(&*profile);
        prop_assert_eq!(&plain.blocks, &report.blocks);
        prop_assert_eq!(plain.totals.unwrap(), report.totals_covering_entries().into_iter().map(|n| n.min(i64::MAX as u64)).collect::<Vec<_>>());
        for text in older_formats(&report) {
            let read = report_in(&*text);
            let contents = |report: &Report| report.entries.iter().map(|entry| format!("{} {:?}", entry.name, rows(report, entry))).collect::<Vec<_>>();
            prop_assert_eq!(contents(&read), contents(&report));
        }
        for text in older_formats(&report).into_iter().chain([newest, profile]) {
            let marked = format!("\u{feff}{text}");
            let saved = [gzipped(text.as_bytes()), utf16(&marked, u16::to_le_bytes), utf16(&text, u16::to_be_bytes), marked.into(), text.replace('\n', " \r\n\r\n").into()];
            for bytes in saved {
                prop_assert_eq!(report_in(bytes), report_in(&*text));
            }
        }
    }

    #[test]
    fn damaged_input_gives_a_usable_result_or_a_reason(report in awkward_report(), damage in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 12)) {
        let archive = tar_of("m/a.go", b"package m\n");
        let mut inputs: Vec<Vec<u8>> = older_formats(&report).map(Vec::from).into();
        inputs.extend([written(|out| json::write(&report, out)), written(|out| coverprofile::write(&report, out)), gzipped(&archive), archive]);
        inputs.push(gzip::inflate(include_bytes!("../../tests/fixtures/v1/process.record.gz")).unwrap()[..5000].to_vec());
        inputs.extend([62, 183, 243].map(|machine| embedding_binary(machine, &[("/m/a.go", "package m\nfunc F() {}\n")])));
        for input in inputs {
            for &(at, byte) in &damage {
                let (at, mut altered) = (at.index(input.len()), input.clone());
                altered[at] = byte;
                for bytes in [altered, input[..at].to_vec()] {
                    match read(bytes) {
                        Ok(Content::Report(report) | Content::Profile(report)) => prop_assert!(crate::testing::coverage_of(&report).blocks.len() <= report.blocks.len()),
                        Ok(Content::Sources(packed)) => prop_assert!(!packed.files.is_empty()),
                        Ok(Content::Process(process)) => prop_assert!(crate::testing::coverage_of(&process.report).blocks.len() <= process.report.blocks.len()),
                        Err(error) => prop_assert!(error.to_string().contains("; "), "no remedy in: {error}"),
                    }
                }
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
    assert_eq!(
        report_in(plain).entries[0]
            .counts
            .iter()
            .collect::<Vec<_>>(),
        [(BlockId::new(1), 4)]
    );
    assert_eq!(
        report_in(r#"{"metadata":{"files":null,"all":null},"counts":[]}"#).blocks,
        []
    );
}

#[test]
fn a_merged_toon_keeps_its_programs_apart() {
    let entry = "  T[1]{FileName,StartLine,StartCol,EndLine,EndCol,StatementCount,Count}:\n    /a,b.go,3,14,5,2,1,2\n";
    let report = report_in(format!(
        "metadata:\n  all[2]:\n    /a,b.go,3,14,5,2,1\n    /c.go,3,14,5,2,1\n  sources[2]{{Source,Files}}:\n    0,/a,b.go\n    1,/a,b.go,/c.go\n\
         counts:\n{entry}{entry}{entry}new: key\npassedBlocksOnly[1]:\n  T\nsource[3]{{Name,Source}}:\n  T,0\n  T,1\n  T,1\n"
    ));
    assert_eq!(report.programs, [vec![0], vec![0, 1]]);
    let entries: Vec<_> = report
        .entries
        .iter()
        .map(|entry| {
            (
                entry.program,
                entry.counts.iter().next().unwrap().1,
                entry.reachable.is_none(),
            )
        })
        .collect();
    assert_eq!(entries, [(0, 2, true), (1, 4, true)]);
}

#[test]
fn bad_values_and_limits_name_their_place() {
    assert!(refusal("mode: set\na.go:1.1,2.2 1 -3\n").starts_with("line 2: `-3`"));
    assert!(
        refusal(r#"{"metadata":{"files":[],"all":[[4,1,1,1,1,1]]}}"#)
            .starts_with("metadata.all[0] names file 4")
    );
    assert!(
        refusal("T[2]{FileName,StartLine,StartCol,EndLine,EndCol,StatementCount,Count}:\n\ta.go,1,1,1,2,1,1")
            .contains("promises 2 rows")
    );
    assert!(refusal(format!("{{\"{}\":[]}}", "a/".repeat(2_000))).contains("limit of 1000 levels"));
    assert!(
        refusal(format!("mode: set\n{}", "x".repeat(limits::LINE_BYTES + 1)))
            .starts_with("line 2 is over the limit")
    );
    assert!(
        refusal(format!("{{\"metadata\":{{}},\"x\":{}", "[".repeat(100_000))).contains("cut short")
    );
    assert!(refusal(r#"{"metadata":{},"noren":{"version":99}}"#).contains("upgrade noren"));
    assert!(refusal(gzipped(&vec![b' '; 1 << 20]).repeat(600)).contains("inflates past the limit"));
}

#[test]
fn an_archive_with_a_wrong_checksum_is_refused() {
    let mut archive = gzipped(&tar_of("m/a.go", b"package m\n"));
    let at = archive.len() - 6;
    archive[at] ^= 1;
    assert!(refusal(archive).contains("damaged"));
}

#[test]
fn files_of_one_shape_pair_by_code_or_not_at_all() {
    let files = [
        ("/m/a.go", "package m\nfunc A() {}\n"),
        ("/m/a.go.b.go", "package m\nfunc B() {}\n"),
        ("/m/c.go", "package m\n\nfunc C() {}\n"),
    ];
    for (machine, unpaired) in [(62, 0), (183, 0), (243, 2)] {
        let Ok(Content::Sources(packed)) = read(embedding_binary(machine, &files)) else {
            panic!("machine {machine}")
        };
        assert_eq!(
            (packed.unpaired.len(), packed.files.len()),
            (unpaired, 3 - unpaired)
        );
        assert!(packed.files.iter().all(|(path, blob)| {
            files.contains(&(path, str::from_utf8(&blob.read().unwrap()).unwrap()))
        }));
    }
}

#[test]
fn a_binary_may_hold_a_whole_archive() {
    let binary = [
        embedding_binary(62, &[]),
        gzipped(b"other data"),
        gzipped(&tar_of("m/a.go", b"package m\n")),
        vec![7; 99],
    ]
    .concat();
    let Ok(Content::Sources(packed)) = read(binary) else {
        panic!()
    };
    assert_eq!(packed.files["m/a.go"].read().unwrap(), b"package m\n");
}
