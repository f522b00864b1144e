//! A part of the page's data, which the browser unpacks only when it is needed.

use std::io::Write;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;

pub(super) struct Chunk {
    pub name: String,
    /// The data as JSON, in gzip, in base64, so that no text of a user's can be taken for markup.
    pub packed: String,
}

impl Chunk {
    pub fn of(name: impl Into<String>, value: &impl Serialize) -> Result<Self> {
        let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
        gzip.write_all(&serde_json::to_vec(value)?)?;
        Ok(Self {
            name: name.into(),
            packed: BASE64_STANDARD.encode(gzip.finish()?),
        })
    }
}
