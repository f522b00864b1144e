//! Writes the formats that tobari has written and noren only reads.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::model::{Block, Entry, Report};

/// What every format can hold of a block that an entry ran or could reach.
#[derive(Debug, PartialEq)]
pub struct Row<'a> {
    path: &'a str,
    numbers: [u32; 5],
    count: u64,
}

pub fn rows<'a>(report: &'a Report, entry: &Entry) -> Vec<Row<'a>> {
    let reachable = entry.reachable.clone().unwrap_or_default();
    let zero_rows = reachable.minus(entry.counts.blocks());
    entry
        .counts
        .iter()
        .chain(zero_rows.iter().map(|block| (block, 0)))
        .map(|(id, count)| {
            let block = &report.blocks[id];
            Row {
                path: &report.files[block.file].path,
                numbers: block.numbers(),
                count,
            }
        })
        .collect()
}

pub fn all(report: &Report) -> Vec<String> {
    vec![
        json_by_name(report, profile),
        json_by_name(report, objects),
        toon_entries(report, "", "\t"),
        toon_with_metadata(report),
    ]
}

/// Writes JSON that maps each name to its rows, in the order of the entries, which a map would not
/// keep.
fn json_by_name(report: &Report, value: fn(&[Row<'_>]) -> Value) -> String {
    let member = |entry: &Entry| format!("{}:{}", json!(entry.name), value(&rows(report, entry)));
    format!("{{{}}}", report.entries.iter().map(member).join(","))
}

fn profile(rows: &[Row<'_>]) -> Value {
    let mut text = "mode: set\n".to_owned();
    for Row {
        path,
        numbers,
        count,
    } in rows
    {
        let [line, column, end_line, end_column, statements] = numbers;
        text += &format!("{path}:{line}.{column},{end_line}.{end_column} {statements} {count}\n");
    }
    json!(text)
}

fn objects(rows: &[Row<'_>]) -> Value {
    let object = |row: &Row<'_>| {
        let [line, column, end_line, end_column, statements] = row.numbers;
        json!({
            "FileName": row.path,
            "Start": {"Line": line, "Column": column},
            "End": {"Line": end_line, "Column": end_column},
            "StatementCount": statements,
            "Count": row.count,
        })
    };
    rows.iter().map(object).collect()
}

fn toon_entries(report: &Report, header_indent: &str, row_indent: &str) -> String {
    const FIELDS: &str = "{FileName,StartLine,StartCol,EndLine,EndCol,StatementCount,Count}";

    let mut text = String::new();
    for entry in &report.entries {
        let rows = rows(report, entry);
        text += &format!("{header_indent}{}[{}]{FIELDS}:\n", entry.name, rows.len());
        for Row {
            path,
            numbers,
            count,
        } in rows
        {
            text += &format!("{row_indent}{path},{},{count}\n", numbers.iter().join(","));
        }
    }
    text
}

/// Writes a report of one file as TOON with a `metadata` section.
fn toon_with_metadata(report: &Report) -> String {
    let path = &report.files.raw[0].path;
    let mut text = format!("metadata:\n  files:\n    {path}\n  entry: FileName\n");
    text += &format!("  all[{}]:\n", report.blocks.len());
    for numbers in report.blocks.iter().map(Block::numbers) {
        text += &format!("    {path},{}\n", numbers.iter().join(","));
    }
    text + "counts:\n" + &toon_entries(report, "  ", "    ")
}
