//! Reads the first two generations, which map each name to its rows: as coverprofile text, or as objects.

use std::fmt;

use anyhow::Result;
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::error::explain;
use super::natural::Natural;
use crate::format::builder::Builder;
use crate::format::{coverprofile, lines};
use crate::model::{BlockId, Report};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Row {
    file_name: String,
    start: Position,
    end: Position,
    statement_count: u32,
    count: Natural,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Position {
    line: u32,
    column: u32,
}

/// Reads the whole document.
struct Entries<'a> {
    builder: &'a mut Builder,
}

/// Reads the value under one name.
struct Rows<'a> {
    builder: &'a mut Builder,
}

pub fn read(bytes: &[u8]) -> Result<Report> {
    let mut builder = Builder::default();
    let mut deserializer = serde_json::Deserializer::from_slice(bytes);
    let entries = Entries {
        builder: &mut builder,
    };
    deserializer.deserialize_map(entries).map_err(explain)?;
    deserializer.end().map_err(explain)?;
    builder.finish()
}

impl<'de> Visitor<'de> for Entries<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a tobari report")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some(name) = entries.next_key::<String>()? {
            let rows = entries.next_value_seed(Rows {
                builder: self.builder,
            })?;
            self.builder.entry(&name, rows);
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Rows<'_> {
    type Value = Vec<(BlockId, u64)>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Rows<'_> {
    type Value = Vec<(BlockId, u64)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a test's coverage, as a tobari report without `metadata` has under each key")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Self::Value, E> {
        Ok(Vec::new())
    }

    fn visit_str<E: de::Error>(self, profile: &str) -> Result<Self::Value, E> {
        if !profile.is_empty() && !coverprofile::is_profile(profile.as_bytes()) {
            return Err(E::invalid_value(de::Unexpected::Other("text"), &self));
        }
        match coverprofile::counts(profile.as_bytes(), self.builder) {
            Ok(counts) => Ok(counts.into_iter().collect()),
            Err(error) => {
                // The place in the document follows, and then the remedy.
                let message = error.to_string();
                let cause = message.trim_end_matches(lines::REMEDY);
                Err(E::custom(format!("in the profile, {cause},")))
            }
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<Self::Value, A::Error> {
        let mut counts = Vec::new();
        while let Some(row) = rows.next_element::<Row>()? {
            let numbers = [
                row.start.line,
                row.start.column,
                row.end.line,
                row.end.column,
                row.statement_count,
            ];
            let block = self.builder.block(&row.file_name, numbers);
            counts.push((block, row.count.value));
        }
        Ok(counts)
    }
}
