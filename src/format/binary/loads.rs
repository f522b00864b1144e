//! Pairs paths with texts through the calls that register them.
//!
//! Each call loads the path's address into the first argument's register, and just after it the text's into the
//! third's.

use std::ops::Range;

use itertools::Itertools;
use object::read::macho::{FatArch, MachOFatFile32, MachOFatFile64};
use object::{Object, ObjectSection, ObjectSegment, SectionKind};
use rustc_hash::FxHashMap;

use super::instructions::{Argument, Machine, MachineCode};
use super::metadata::FileMetadata;

/// How far before the text's load the path's may start. It is 12 bytes, plus any padding.
const REACH: usize = 32;
// A damaged header can claim any number of these.
const MOST_EXECUTABLES: usize = 8;
const MOST_SEGMENTS: usize = 64;
const MOST_SECTIONS: usize = 64;

/// For each described file, the offset of its text, where the code names exactly one.
pub fn pair(file: &[u8], described: &[FileMetadata], members: &[usize]) -> Vec<Option<usize>> {
    let mut offsets = vec![None; described.len()];
    if described.is_empty() || members.is_empty() {
        return offsets;
    }
    let paths = Paths::of(described);
    for executable in executables(file) {
        let mut named: Vec<Vec<usize>> = vec![Vec::new(); described.len()];
        for call in calls(file, executable, members) {
            if let Some(source) = file
                .get(call.path..)
                .and_then(|bytes| paths.longest_at(bytes))
            {
                named[source].push(call.text);
            }
        }
        for (offset, texts) in offsets.iter_mut().zip(named) {
            if let [first, others @ ..] = texts.as_slice()
                && others.iter().all(|other| other == first)
            {
                offset.get_or_insert(*first);
            }
        }
    }
    offsets
}

/// The paths of the described files.
struct Paths<'a> {
    indexes: FxHashMap<&'a [u8], usize>,
    /// The distinct lengths of the paths, ascending.
    lengths: Vec<usize>,
}

impl<'a> Paths<'a> {
    fn of(described: &'a [FileMetadata]) -> Self {
        let paths = described.iter().map(|source| source.file_name.as_bytes());
        Self {
            indexes: paths.clone().zip(0..).collect(),
            lengths: paths.map(<[u8]>::len).sorted().dedup().collect(),
        }
    }

    /// The index of the longest path that `bytes` starts with. Go's strings have no terminator, so
    /// a shorter path may be the start of the one that is meant.
    fn longest_at(&self, bytes: &[u8]) -> Option<usize> {
        let mut longest_first = self.lengths.iter().rev();
        longest_first.find_map(|&length| self.indexes.get(bytes.get(..length)?).copied())
    }
}

/// The executables in a universal Mach-O file, or else the whole file.
fn executables(file: &[u8]) -> Vec<Range<usize>> {
    fn ranges(arches: &[impl FatArch]) -> Vec<Range<usize>> {
        arches
            .iter()
            .take(MOST_EXECUTABLES)
            .map(FatArch::file_range)
            .map(|(offset, size)| offset as usize..offset.saturating_add(size) as usize)
            .collect()
    }

    if let Ok(universal) = MachOFatFile32::parse(file) {
        ranges(universal.arches())
    } else if let Ok(universal) = MachOFatFile64::parse(file) {
        ranges(universal.arches())
    } else {
        let whole = 0..file.len();
        vec![whole]
    }
}

/// The offsets in the file of what one call passes.
struct Call {
    path: usize,
    text: usize,
}

/// The calls that pass one of `members`.
fn calls(file: &[u8], executable: Range<usize>, members: &[usize]) -> Vec<Call> {
    let start = executable.start;
    let Some(Ok(image)) = file.get(executable).map(object::File::parse) else {
        return Vec::new();
    };
    let Some(machine) = Machine::of(image.architecture()) else {
        return Vec::new();
    };
    let segments: Vec<Segment> = image
        .segments()
        .take(MOST_SEGMENTS)
        .map(Segment::of)
        .collect();
    let offset_of = |address: u64| {
        let offset = segments
            .iter()
            .find_map(|segment| segment.offset_of(address))?;
        (offset as usize).checked_add(start)
    };
    let call_at = |code: &MachineCode<'_>, at: usize| {
        let text = offset_of(code.loaded_at(at, Argument::Third)?)?;
        if members.binary_search(&text).is_err() {
            return None;
        }
        let mut nearest_first = (at.saturating_sub(REACH)..at).rev();
        let path = nearest_first.find_map(|before| code.loaded_at(before, Argument::First))?;
        Some(Call {
            path: offset_of(path)?,
            text,
        })
    };

    let mut calls = Vec::new();
    for code in code_in(&image, machine) {
        calls.extend(
            code.possible_third_loads()
                .filter_map(|at| call_at(&code, at)),
        );
    }
    calls
}

fn code_in<'a>(image: &object::File<'a>, machine: Machine) -> Vec<MachineCode<'a>> {
    let code = |address, bytes| MachineCode {
        machine,
        address,
        bytes,
    };
    let sections: Vec<MachineCode<'_>> = image
        .sections()
        .filter(|section| section.kind() == SectionKind::Text)
        .take(MOST_SECTIONS)
        .filter_map(|section| Some(code(section.address(), section.data().ok()?)))
        .collect();
    if !sections.is_empty() {
        return sections;
    }
    // Some strippers remove the section table altogether.
    image
        .segments()
        .take(MOST_SEGMENTS)
        .filter_map(|segment| Some(code(segment.address(), segment.data().ok()?)))
        .collect()
}

/// Where a stretch of an executable is loaded.
struct Segment {
    address: u64,
    offset: u64,
    size: u64,
}

impl Segment {
    fn of(segment: object::Segment<'_, '_>) -> Self {
        let (offset, size) = segment.file_range();
        Self {
            address: segment.address(),
            offset,
            size,
        }
    }

    fn offset_of(&self, address: u64) -> Option<u64> {
        let inside = address.checked_sub(self.address)?;
        if inside >= self.size {
            return None;
        }
        inside.checked_add(self.offset)
    }
}
