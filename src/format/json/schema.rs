//! noren's own keys in a third-generation report. They sit under `"noren"`, where tobari's tools ignore them.

use serde::{Deserialize, Serialize};

use super::facts::SiteKeys;
use crate::model::{Checks, Marks, Outcome, ReportMetadata, Trace};

/// The version of noren's keys. It is raised only when an older noren would misread the file, and
/// not for new keys alone.
pub const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ReportKeys {
    pub version: u32,
    #[serde(flatten)]
    pub about: ReportMetadata,
    /// The hash and import path of each of `metadata.files`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<FileKeys>,
    /// Whether `metadata.all` may lack blocks that no test came near.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub partial_files: bool,
    /// The names of the accesses that the entries' `orders` index.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub accesses: Vec<String>,
    /// The sites of the facts that the entries' `facts` index.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sites: Vec<SiteKeys>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FileKeys {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub import_path: Option<String>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EntryKeys {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inferred: Vec<usize>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub outdated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub orders: Option<Vec<[usize; 2]>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub facts: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checks: Option<Checks>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<Trace>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recorded_at: Option<u64>,
    #[serde(skip_serializing_if = "Marks::is_empty")]
    pub marks: Marks,
}
