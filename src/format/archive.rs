//! A tar of sources, read into memory. Names are only keys here, and links are never followed.

use std::collections::BTreeMap;
use std::io::{self, Read};

use anyhow::{Result, anyhow, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;

use super::limits;
use super::packed::{Blob, EmbeddedSources};
use crate::base::text;

pub fn is_tar(bytes: &[u8]) -> bool {
    // The name before the magic is padded with zeros, or runs into more binary fields; text has neither.
    bytes.get(257..262) == Some(b"ustar") && bytes[..257].contains(&0)
}

pub fn read(bytes: &[u8]) -> Result<EmbeddedSources> {
    let mut packed = EmbeddedSources::default();
    let mut archive = tar::Archive::new(bytes);
    for (index, entry) in archive.entries().map_err(damaged)?.enumerate() {
        let entry = entry.map_err(damaged)?;
        limits::check_entries(index + 1)?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        limits::check_name(&name)?;
        if is_source(&name) && entry.header().entry_type().is_file() {
            let text = read_entry(entry, &name)?;
            packed.files.insert(name, Blob::Plain(text));
        }
    }
    ensure!(
        packed.files.keys().any(|name| name.ends_with(".go")),
        "the archive holds no Go source; if it holds reports, unpack it and give the folder"
    );
    Ok(packed)
}

fn is_source(path: &str) -> bool {
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
    // `._x.go` is macOS's tar keeping attributes.
    !name.starts_with("._") && (name.ends_with(".go") || name.ends_with(".y") || name == "go.mod")
}

fn read_entry(mut entry: tar::Entry<'_, &[u8]>, name: &str) -> Result<Vec<u8>> {
    let size = entry.size();
    ensure!(
        size <= limits::SOURCE_BYTES,
        "{name} in it is over the limit of {}; leave it out",
        limits::size(limits::SOURCE_BYTES)
    );
    let mut text = Vec::new();
    entry.read_to_end(&mut text).map_err(damaged)?;
    ensure!(
        text.len() as u64 == size,
        "the archive is cut short in {name}; make it again"
    );
    Ok(text)
}

fn damaged(error: io::Error) -> anyhow::Error {
    let cause = text::truncate(&error.to_string(), 120);
    anyhow!("the archive is damaged or cut short ({cause}); make it again")
}

/// A tar.gz that depends on nothing but the names and texts, so that builds repeat.
pub fn write(files: &BTreeMap<String, Vec<u8>>) -> io::Result<Vec<u8>> {
    let encoder = GzEncoder::new(Vec::new(), Compression::default());
    let mut archive = tar::Builder::new(encoder);
    for (name, text) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        archive.append_data(&mut header, name, text.as_slice())?;
    }
    archive.into_inner()?.finish()
}
