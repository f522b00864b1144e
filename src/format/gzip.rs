//! Inflating within limits.

use std::io::Read;

use anyhow::{Result, bail, ensure};
use flate2::bufread::{GzDecoder, MultiGzDecoder};

use super::limits::{self, INFLATED_BYTES, INFLATION_ALLOWANCE, INFLATION_RATIO};

const MAGIC: [u8; 2] = [0x1f, 0x8b];

pub struct Inflated {
    pub bytes: Vec<u8>,
    /// How many bytes follow the last member, unless they are only padding.
    pub stray_bytes: usize,
}

pub fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC)
}

/// Inflates every member and checks their checksums. As for gzip itself, the data ends where no member starts.
pub fn inflate(bytes: &[u8]) -> Result<Inflated> {
    let limit = (bytes.len() as u64 * INFLATION_RATIO).clamp(INFLATION_ALLOWANCE, INFLATED_BYTES);
    let mut inflated = Vec::new();
    let mut rest = bytes;
    // Half of the magic is a member that was cut short.
    while is_gzip(rest) || rest == &MAGIC[..1] {
        let room = limit + 1 - inflated.len() as u64;
        let mut member = GzDecoder::new(&mut rest).take(room);
        if let Err(error) = member.read_to_end(&mut inflated) {
            bail!(
                "the gzip data is damaged or cut short after {} inflated bytes ({error}); copy the file again",
                inflated.len()
            );
        }
        ensure!(
            inflated.len() as u64 <= limit,
            "it inflates past the limit of {} for its size; if it is what it should be, unpack it first",
            limits::size(limit)
        );
    }
    let is_padding = rest.iter().all(|&byte| byte == 0);
    Ok(Inflated {
        bytes: inflated,
        stray_bytes: if is_padding { 0 } else { rest.len() },
    })
}

/// Inflates the member that `bytes` starts with, if it is whole and at most `limit` long.
pub fn inflate_member(bytes: &[u8], limit: u64) -> Option<Vec<u8>> {
    let mut inflated = Vec::new();
    let mut decoder = GzDecoder::new(bytes).take(limit + 1);
    let length = decoder.read_to_end(&mut inflated).ok()?;
    (length as u64 <= limit).then_some(inflated)
}

/// The first 512 inflated bytes, or as many as there are.
pub fn peek(bytes: &[u8]) -> Vec<u8> {
    let start = &bytes[..bytes.len().min(4096)];
    let mut head = Vec::new();
    // The start alone is cut short, and what was read until then is all that is wanted.
    let _ = MultiGzDecoder::new(start).take(512).read_to_end(&mut head);
    head
}
