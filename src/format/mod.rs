//! One file per format, from bytes to the model and back. Knows nothing of where bytes come from.

pub mod archive;
mod binary;
mod builder;
pub mod cobertura;
mod content;
pub mod cover_metadata;
pub mod coverprofile;
mod encoding;
pub mod gzip;
pub mod json;
pub mod lcov;
pub mod limits;
mod line_hits;
mod lines;
mod packed;
pub mod patch;
pub mod record;
pub mod stryker;
#[cfg(test)]
mod tests;
pub mod toml;
mod toon;

pub use binary::{EXTRACT_VARIABLE, is_executable};
pub use content::{InputContent, ParsedInput, holds_sources, read, read_with_note};
pub use encoding::to_utf8;
pub use packed::{Blob, EmbeddedSources};
