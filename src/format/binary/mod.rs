//! Takes the sources out of a Go binary without running it.
//!
//! tobari's `--embed-code` leaves three unconnected strings per file: its path, its gzipped text, and JSON that
//! lists its blocks. `loads` connects them through the machine code, and `content` by what the text says.

mod content;
mod loads;
mod metadata;

use std::sync::Arc;

use anyhow::{Result, bail};
use memchr::memmem;

use super::builder::Builder;
use super::{Blob, Packed, archive, gzip, limits};

/// Go's `compress/gzip` at its best compression, with no name and no time.
const SOURCE_HEADER: &[u8] = b"\x1f\x8b\x08\0\0\0\0\0\x02\xff";
const TOBARI_MARK: &[u8] = b"github.com/goccy/tobari/internal/tobari.AddCoverMeta";
const GO_MARK: &[u8] = b"\xff Go buildinf:";
pub const EXTRACT_VARIABLE: &str = "TOBARI_EXTRACT_SOURCES";

pub fn is_executable(bytes: &[u8]) -> bool {
    match bytes {
        [0x7f, b'E', b'L', b'F', ..]
        | [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..]
        | [0xca, 0xfe, 0xba, 0xbe | 0xbf, ..]
        | [0, b'a', b's', b'm', ..] => true,
        [b'M', b'Z', rest @ ..] => rest.iter().take(62).any(|&byte| byte == 0),
        _ => false,
    }
}

pub fn read(file: Arc<Vec<u8>>) -> Result<Packed> {
    let (described, members) = rayon::join(
        || metadata::scan(&file),
        || memmem::find_iter(&file, SOURCE_HEADER).collect::<Vec<_>>(),
    );
    let mut pairs = loads::pair(&file, &described, &members);
    content::pair_the_rest(&file, &described, &members, &mut pairs);
    if pairs.iter().all(Option::is_none) {
        return whole_archive(&file)
            .map_or_else(|| explain_absence(&file, !described.is_empty()), Ok);
    }
    let (mut packed, mut builder) = (Packed::default(), Builder::default());
    for (about, offset) in described.iter().zip(pairs) {
        match offset {
            Some(offset) => drop(
                packed
                    .files
                    .insert(about.file_name.clone(), Blob::Member(file.clone(), offset)),
            ),
            // `go test -c` lists its generated main, and has no text for it.
            None if about.file_name.ends_with("_testmain.go") => continue,
            None => packed.unpaired.push(about.file_name.clone()),
        }
        let id = builder.file(&about.file_name);
        builder.report.files[id].import_path = about.import_path();
        about
            .blocks()
            .for_each(|numbers| _ = builder.block(&about.file_name, numbers));
    }
    packed.blocks = builder.finish()?.normalised();
    Ok(packed)
}

/// The first tar.gz of Go sources that the file holds.
fn whole_archive(file: &[u8]) -> Option<Packed> {
    const ARCHIVES_TRIED: usize = 16;
    let limit = (file.len() as u64 * 20).min(limits::INFLATED_BYTES);
    let starts = memmem::find_iter(file, b"\x1f\x8b\x08")
        .take(100_000)
        .filter(|&at| archive::is_tar(&gzip::peek(&file[at..])));
    starts
        .take(ARCHIVES_TRIED)
        .find_map(|at| archive::read(&gzip::inflate_member(&file[at..], limit)?).ok())
}

fn explain_absence(file: &[u8], has_metadata: bool) -> Result<Packed> {
    let has = |mark: &[u8]| memmem::find(file, mark).is_some();
    if has(super::record::TRAILER) && has(b"NOREN_SCOPE") && has(GO_MARK) {
        bail!(
            "`noren build` built this without --embed-code, so it has no sources; leave it out, or build it with that option"
        );
    }
    match (
        has_metadata || has(TOBARI_MARK),
        has(EXTRACT_VARIABLE.as_bytes()),
    ) {
        (true, true) => bail!(
            "this is a tobari binary, but its sources are missing or in a layout that noren cannot read; build it with --embed-code, or try --run-to-extract, which runs it"
        ),
        (true, false) => bail!(
            "this is a tobari binary built without --embed-code, so it has no sources; build it with that option, or use --source PATH"
        ),
        _ if has(GO_MARK) || has(b"Go build ID: ") => bail!(
            "this is a Go binary built without tobari, so it has no sources; build it with tobari's --embed-code, or use --source PATH"
        ),
        _ => bail!(
            "this is an executable, but not a Go binary; give one built with tobari's --embed-code"
        ),
    }
}
