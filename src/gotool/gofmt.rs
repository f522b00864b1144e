//! Has gofmt realign what a cut has disturbed, and nothing else.

use std::process::Command;

use anyhow::Result;
use rustc_hash::FxHashSet;
use similar::DiffTag;

use super::Toolchain;
use super::command::output;
use crate::base::scratch::scratch_folder;
use crate::format::patch::{differences, lines};

/// Formats `cut`, which is `original` without some of its code, except on the lines that were
/// unformatted before. It is an error if either is not Go.
pub fn realign(toolchain: &Toolchain, original: &[u8], cut: &[u8]) -> Result<Vec<u8>> {
    let tidy_original = gofmt(toolchain, original)?;
    let tidy_cut = gofmt(toolchain, cut)?;
    Ok(merge(
        cut,
        &tidy_cut,
        &untidy_lines(original, &tidy_original),
    ))
}

fn gofmt(toolchain: &Toolchain, text: &[u8]) -> Result<Vec<u8>> {
    let scratch = scratch_folder()?;
    std::fs::write(scratch.path().join("cut.go"), text)?;
    let mut command = Command::new(toolchain.environment.root.join("bin/gofmt"));
    output(command.current_dir(scratch.path()).arg("cut.go"))
}

/// The lines of a text without their endings, which gofmt does not keep.
fn bare_lines(text: &[u8]) -> Vec<&[u8]> {
    let mut all = lines(text);
    for line in &mut all {
        *line = line.strip_suffix(b"\n").unwrap_or(line);
        *line = line.strip_suffix(b"\r").unwrap_or(line);
    }
    all
}

/// The lines that gofmt would change anyway. A line that it would add counts as a blank one.
fn untidy_lines<'a>(text: &'a [u8], tidy: &[u8]) -> FxHashSet<&'a [u8]> {
    let old = bare_lines(text);
    let mut untidy = FxHashSet::default();
    for step in differences(&old, &bare_lines(tidy)) {
        match step.tag() {
            DiffTag::Equal => {}
            DiffTag::Insert => untidy.extend([&b""[..]]),
            DiffTag::Delete | DiffTag::Replace => untidy.extend(&old[step.old_range()]),
        }
    }
    untidy
}

fn merge(cut: &[u8], tidy: &[u8], untidy: &FxHashSet<&[u8]>) -> Vec<u8> {
    let whole = lines(cut);
    let old = bare_lines(cut);
    let new = bare_lines(tidy);
    let mut merged = Vec::new();
    for step in differences(&old, &new) {
        let stays = match step.tag() {
            DiffTag::Equal => true,
            DiffTag::Insert => !untidy.is_empty(),
            _ => old[step.old_range()]
                .iter()
                .any(|line| untidy.contains(line)),
        };
        if stays {
            merged.extend(whole[step.old_range()].concat());
            continue;
        }
        let neighbour = whole.get(step.old_range().start).or(whole.last());
        let is_crlf = neighbour.is_some_and(|line| line.ends_with(b"\r\n"));
        for line in &new[step.new_range()] {
            merged.extend_from_slice(line);
            merged.extend(if is_crlf { "\r\n" } else { "\n" }.bytes());
        }
    }
    merged
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lines_that_were_tidy_are_realigned_and_endings_stay() {
        let untidy = untidy_lines(
            b"x  :=1\r\n{\r\na:  1\r\nbb: 2\r\n",
            b"x := 1\n{\na:  1\nbb: 2\n",
        );
        let merged = merge(b"x  :=1\r\n{\r\na:  1\r\n", b"x := 1\n{\na: 1\n", &untidy);
        assert_eq!(merged, b"x  :=1\r\n{\r\na: 1\r\n");
    }
}
