//! Pairs paths with texts through the calls that register them.
//!
//! Each call loads the path's address into the first argument register (RAX, X0), and just after it the
//! text's into the third (RCX, X2).

use std::ops::Range;

use memchr::memmem;
use object::read::macho::{FatArch, MachOFatFile32, MachOFatFile64};
use object::{Architecture, Object, ObjectSection, ObjectSegment, SectionKind};
use rustc_hash::FxHashMap;

use super::metadata::Described;

/// How far before the text's load the path's may start. It is 12 bytes, plus any padding.
const REACH: usize = 32;

/// For each described file, the offset of its text, where the code names exactly one.
pub fn pair(file: &[u8], described: &[Described], members: &[usize]) -> Vec<Option<usize>> {
    let by_path: FxHashMap<&[u8], usize> = described
        .iter()
        .zip(0..)
        .map(|(about, at)| (about.file_name.as_bytes(), at))
        .collect();
    let mut lengths: Vec<usize> = by_path.keys().map(|path| path.len()).collect();
    lengths.sort_unstable();
    lengths.dedup();
    let mut pairs = vec![None; described.len()];
    for slice in slices(file)
        .into_iter()
        .filter(|_| !described.is_empty() && !members.is_empty())
    {
        let mut named: Vec<Vec<usize>> = vec![Vec::new(); described.len()];
        for (path, text) in calls(file, slice, members) {
            // Go's strings have no terminator, so a shorter path may be the start of this one.
            let found = lengths
                .iter()
                .rev()
                .find_map(|&length| by_path.get(file.get(path..)?.get(..length)?));
            found.into_iter().for_each(|&at| named[at].push(text));
        }
        for (pair, texts) in pairs.iter_mut().zip(named) {
            *pair = pair.or(texts
                .first()
                .copied()
                .filter(|first| texts.iter().all(|text| text == first)));
        }
    }
    pairs
}

/// The executables in a universal Mach-O file, or else the whole file.
fn slices(file: &[u8]) -> Vec<Range<usize>> {
    fn ranges(arches: &[impl FatArch]) -> Vec<Range<usize>> {
        arches
            .iter()
            .take(8)
            .map(FatArch::file_range)
            .map(|(offset, size)| offset as usize..offset.saturating_add(size) as usize)
            .collect()
    }
    let fat = MachOFatFile32::parse(file)
        .map(|fat| ranges(fat.arches()))
        .or_else(|_| MachOFatFile64::parse(file).map(|fat| ranges(fat.arches())));
    fat.unwrap_or_else(|_| std::iter::once(0..file.len()).collect())
}

/// The file offsets of path and text, for each call that passes one of `members`.
fn calls(file: &[u8], slice: Range<usize>, members: &[usize]) -> Vec<(usize, usize)> {
    let Some(image) = file
        .get(slice.clone())
        .and_then(|bytes| object::File::parse(bytes).ok())
    else {
        return Vec::new();
    };
    let segments: Vec<(u64, (u64, u64))> = image
        .segments()
        .take(64)
        .map(|segment| (segment.address(), segment.file_range()))
        .collect();
    let offset_of = |address: u64| {
        let within = |&(start, (offset, size)): &(u64, (u64, u64))| {
            address
                .checked_sub(start)
                .filter(|&inside| inside < size)?
                .checked_add(offset)
        };
        (segments.iter().find_map(within)? as usize).checked_add(slice.start)
    };
    let sections = image
        .sections()
        .filter(|section| section.kind() == SectionKind::Text)
        .take(64);
    let mut code: Vec<(u64, &[u8])> = sections
        .filter_map(|section| Some((section.address(), section.data().ok()?)))
        .collect();
    if code.is_empty() {
        // Some strippers remove the section table altogether.
        code.extend(
            image
                .segments()
                .take(64)
                .filter_map(|segment| Some((segment.address(), segment.data().ok()?))),
        );
    }
    let mut found = Vec::new();
    for (address, code) in code {
        let (load, starts): (Load, Box<dyn Iterator<Item = usize>>) = match image.architecture() {
            Architecture::X86_64 => (
                amd64_load,
                Box::new(memmem::find_iter(code, b"\x48\x8d\x0d")),
            ),
            Architecture::Aarch64 => (arm64_load, Box::new((0..code.len()).step_by(4))),
            _ => return found,
        };
        let target =
            |at: usize, argument: u8| load(code, at, address.wrapping_add(at as u64), argument);
        for at in starts {
            let Some(text) = target(at, 2)
                .and_then(offset_of)
                .filter(|text| members.binary_search(text).is_ok())
            else {
                continue;
            };
            let path = (at.saturating_sub(REACH)..at)
                .rev()
                .find_map(|before| target(before, 0));
            found.extend(path.and_then(offset_of).map(|path| (path, text)));
        }
    }
    found
}

/// The address that the code at an offset and address loads into the register of argument 0 or 2.
type Load = fn(&[u8], usize, u64, u8) -> Option<u64>;

/// `LEA reg, [RIP + displacement]`.
fn amd64_load(code: &[u8], at: usize, address: u64, argument: u8) -> Option<u64> {
    let [0x48, 0x8d, register, displacement @ ..]: [u8; 7] = *code.get(at..)?.first_chunk()? else {
        return None;
    };
    (register == if argument == 0 { 0x05 } else { 0x0d }).then(|| {
        address
            .wrapping_add(7)
            .wrapping_add_signed(i32::from_le_bytes(displacement).into())
    })
}

/// `ADRP reg, page`, then `ADD reg, reg, offset`.
fn arm64_load(code: &[u8], at: usize, address: u64, argument: u8) -> Option<u64> {
    let word = |at: usize| Some(u32::from_le_bytes(*code.get(at..)?.first_chunk()?));
    let register = u32::from(argument);
    let adrp = word(at)
        .filter(|adrp| at.is_multiple_of(4) && adrp & 0x9f00_001f == 0x9000_0000 | register)?;
    let add =
        word(at + 4).filter(|add| add & 0xffc0_03ff == 0x9100_0000 | register << 5 | register)?;
    let pages = (((adrp >> 5 & 0x7ffff) << 2 | adrp >> 29 & 3) << 11) as i32 >> 11;
    Some(
        (address & !0xfff)
            .wrapping_add_signed(i64::from(pages) << 12)
            .wrapping_add(u64::from(add >> 10 & 0xfff)),
    )
}
