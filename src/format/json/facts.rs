//! Facts in a report: one list of them, and for each entry the bits of those that it has.

use std::sync::Arc;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::model::{Checks, Fact, FactId, FactSet, FactSite, Facts, IdVec, Observation, Word};

/// One site in a report, with the words for what was seen there. Facts are numbered from 0, through
/// the sites in turn.
#[derive(Serialize, Deserialize)]
pub struct SiteKeys {
    #[serde(flatten)]
    site: FactSite,
    seen: Vec<String>,
}

pub fn sites_of(list: &IdVec<FactId, Fact>) -> Vec<SiteKeys> {
    let by_site = list.raw.chunk_by(|a, b| a.site == b.site);
    let keys = |facts: &[Fact]| SiteKeys {
        site: FactSite::clone(&facts[0].site),
        seen: Vec::from_iter(facts.iter().map(|fact| fact.seen.word().to_owned())),
    };
    by_site.map(keys).collect()
}

pub fn list_of(sites: Vec<SiteKeys>) -> Arc<IdVec<FactId, Fact>> {
    let mut list = IdVec::new();
    for keys in sites {
        let site = Arc::new(keys.site);
        for word in keys.seen {
            list.push(Fact {
                site: site.clone(),
                seen: Observation::from(word.as_str()),
            });
        }
    }
    Arc::new(list)
}

/// Writes a set of facts as `INDEX:BITS` for each word of 64, both in hexadecimal.
pub fn encode(ids: &FactSet) -> String {
    let words = ids.words().iter();
    words
        .map(|word| format!("{:x}:{:x}", word.index(), { word.bits }))
        .join(" ")
}

pub fn parse(text: &str, list: &Arc<IdVec<FactId, Fact>>, checks: Option<Checks>) -> Result<Facts> {
    let word_of = |pair: &str| {
        let (index, bits) = pair.split_once(':')?;
        let index = u32::from_str_radix(index, 16).ok()?;
        let word = Word::new(index as usize, u64::from_str_radix(bits, 16).ok()?);
        let last = word.index().checked_mul(64)? + word.bits.checked_ilog2()? as usize;
        (last < list.len()).then_some(word)
    };
    let words: Option<Vec<Word>> = text.split_ascii_whitespace().map(word_of).collect();
    let words = words.context("a test names a fact that the report lacks; record it again")?;
    Ok(Facts {
        list: list.clone(),
        ids: FactSet::from_words(&words),
        checks: checks.map(Arc::new),
    })
}
