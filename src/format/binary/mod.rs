//! Takes the sources out of a Go binary without running it.
//!
//! tobari's `--embed-code` leaves three unconnected strings per file: its path, its gzipped text, and JSON that
//! lists its blocks. `loads` connects them through the machine code, and `content` by what the text says.

mod content;
mod instructions;
mod loads;
mod metadata;

use std::sync::Arc;

use anyhow::{Context, Result};
use memchr::memmem;

use self::metadata::FileMetadata;
use super::builder::Builder;
use super::packed::{Blob, EmbeddedSources};
use super::{archive, gzip, limits, record};

/// The header that Go's `compress/gzip` writes at its best compression, with no name and no time.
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

pub fn read(file: Arc<Vec<u8>>) -> Result<EmbeddedSources> {
    let (described, members) = rayon::join(
        || metadata::scan(&file),
        || memmem::find_iter(&file, SOURCE_HEADER).collect::<Vec<_>>(),
    );
    let mut offsets = loads::pair(&file, &described, &members);
    content::pair_the_rest(&file, &described, &members, &mut offsets);
    if offsets.iter().all(Option::is_none) {
        return whole_archive(&file).with_context(|| explain_absence(&file, &described));
    }

    let mut packed = EmbeddedSources::default();
    let mut builder = Builder::default();
    for (source, offset) in described.iter().zip(offsets) {
        let path = &source.file_name;
        match offset {
            Some(offset) => {
                let file = file.clone();
                packed
                    .files
                    .insert(path.clone(), Blob::Member { file, offset });
            }
            // `go test -c` lists its generated main, and has no text for it.
            None if path.ends_with("_testmain.go") => continue,
            None => packed.unpaired.push(path.clone()),
        }
        let id = builder.file(path);
        builder.report.files[id].import_path = source.import_path();
        for numbers in source.blocks() {
            builder.block(path, numbers);
        }
    }
    packed.blocks = builder.finish()?.normalised();
    Ok(packed)
}

/// The first tar.gz of Go sources that the file holds.
fn whole_archive(file: &[u8]) -> Option<EmbeddedSources> {
    const MEMBERS_TRIED: usize = 100_000;
    const ARCHIVES_TRIED: usize = 16;

    let limit = limits::inflated_from_binary(file);
    memmem::find_iter(file, b"\x1f\x8b\x08")
        .take(MEMBERS_TRIED)
        .filter(|&at| archive::is_tar(&gzip::peek(&file[at..])))
        .take(ARCHIVES_TRIED)
        .filter_map(|at| gzip::inflate_member(&file[at..], limit))
        .find_map(|tar| archive::read(&tar).ok())
}

fn explain_absence(file: &[u8], described: &[FileMetadata]) -> &'static str {
    let has = |mark: &[u8]| memmem::find(file, mark).is_some();
    let is_tobari = !described.is_empty() || has(TOBARI_MARK);
    if has(record::TRAILER) && has(b"NOREN_SCOPE") && has(GO_MARK) {
        "`noren build` built this without --embed-code, so it has no sources; leave it out, or build it with that option"
    } else if is_tobari && has(EXTRACT_VARIABLE.as_bytes()) {
        "this is a tobari binary, but its sources are missing or in a layout that noren cannot read; build it with --embed-code, or try --run-to-extract, which runs it"
    } else if is_tobari {
        "this is a tobari binary built without --embed-code, so it has no sources; build it with that option, or use --source PATH"
    } else if has(GO_MARK) || has(b"Go build ID: ") {
        "this is a Go binary built without tobari, so it has no sources; build it with tobari's --embed-code, or use --source PATH"
    } else {
        "this is an executable, but not a Go binary; give one built with tobari's --embed-code"
    }
}
