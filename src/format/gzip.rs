//! Inflating within limits.

use std::io::Read;

use anyhow::{Result, bail, ensure};
use flate2::bufread::{GzDecoder, MultiGzDecoder};

use super::limits::{self, INFLATED_BYTES, INFLATION_ALLOWANCE, INFLATION_RATIO};

pub fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b])
}

/// Inflates every member and checks their checksums.
pub fn inflate(bytes: &[u8]) -> Result<Vec<u8>> {
    let limit = (bytes.len() as u64 * INFLATION_RATIO).clamp(INFLATION_ALLOWANCE, INFLATED_BYTES);
    let mut inflated = Vec::new();
    let mut decoder = MultiGzDecoder::new(bytes).take(limit + 1);
    if let Err(error) = decoder.read_to_end(&mut inflated) {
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
    Ok(inflated)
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
    let _ = GzDecoder::new(start).take(512).read_to_end(&mut head);
    head
}
