//! Pairs paths with texts by content, where the machine code could not be read.
//!
//! A text fits a file if it has the file's package name and a brace wherever a function's body opens.
//! Only a single distinct fit counts, which leaves out files without blocks and files of the same shape.

use rustc_hash::{FxHashMap, FxHashSet};

use super::metadata::Described;
use crate::format::{gzip, limits};

struct Text {
    offset: usize,
    bytes: Vec<u8>,
    line_starts: Vec<usize>,
}

pub fn pair_the_rest(
    file: &[u8],
    described: &[Described],
    members: &[usize],
    pairs: &mut [Option<usize>],
) {
    let open: Vec<usize> = (0..pairs.len())
        .filter(|&at| pairs[at].is_none() && described[at].bodies().next().is_some())
        .collect();
    if open.is_empty() {
        return;
    }
    let (mut by_package, mut seen) = (
        FxHashMap::<String, Vec<Text>>::default(),
        FxHashSet::default(),
    );
    let mut allowance = (file.len() as u64 * 20).min(limits::INFLATED_BYTES);
    for (index, &offset) in members.iter().enumerate() {
        let member = &file[offset..members.get(index + 1).copied().unwrap_or(file.len())];
        let Some(bytes) = gzip::inflate_member(member, allowance.min(limits::SOURCE_BYTES)) else {
            continue;
        };
        allowance -= bytes.len() as u64;
        if let Some(package) = package_name(&bytes).filter(|_| seen.insert(bytes.clone())) {
            let line_starts = std::iter::once(0)
                .chain(memchr::memchr_iter(b'\n', &bytes).map(|at| at + 1))
                .collect();
            by_package.entry(package).or_default().push(Text {
                offset,
                bytes,
                line_starts,
            });
        }
    }
    for at in open {
        let mut fitting = by_package
            .get(&described[at].pkg_name)
            .into_iter()
            .flatten()
            .filter(|text| text.fits(&described[at]));
        pairs[at] = fitting
            .next()
            .filter(|_| fitting.next().is_none())
            .map(|text| text.offset);
    }
}

fn package_name(bytes: &[u8]) -> Option<String> {
    let clause = str::from_utf8(bytes)
        .ok()?
        .lines()
        .find_map(|line| line.trim_start_matches('\u{feff}').strip_prefix("package "))?;
    Some(
        clause
            .trim_start()
            .chars()
            .take_while(|c| c.is_alphanumeric() || *c == '_')
            .collect(),
    )
}

impl Text {
    fn fits(&self, about: &Described) -> bool {
        let byte = |line: u32, column: u32| {
            self.bytes.get(
                self.line_starts.get((line as usize).checked_sub(1)?)?
                    + (column as usize).checked_sub(1)?,
            )
        };
        about
            .bodies()
            .all(|(line, column)| byte(line, column) == Some(&b'{'))
    }
}
