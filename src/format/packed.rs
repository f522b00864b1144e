//! Sources that come inside another file.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{gzip, limits};
use crate::model::Report;

/// The files inside an archive or a binary.
#[derive(Debug, Default)]
pub struct EmbeddedSources {
    pub files: BTreeMap<String, Blob>,
    /// The blocks that a binary lists, without counts.
    pub blocks: Report,
    /// Files that a binary names, but whose text could not be told for certain.
    pub unpaired: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum Blob {
    Plain(Vec<u8>),
    /// A gzip member within a file, inflated when it is read.
    Member {
        file: Arc<Vec<u8>>,
        offset: usize,
    },
}

impl Blob {
    pub fn read(&self) -> Option<Vec<u8>> {
        match self {
            Self::Plain(bytes) => Some(bytes.clone()),
            Self::Member { file, offset } => {
                gzip::inflate_member(&file[*offset..], limits::SOURCE_BYTES)
            }
        }
    }
}
