//! Reads the first two generations, which map each name to its rows: as coverprofile text, or as objects.

use std::fmt;

use anyhow::Result;
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::indexed::Natural;
use crate::format::builder::Builder;
use crate::format::coverprofile;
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

struct Entries<'a>(&'a mut Builder);

struct Rows<'a>(&'a mut Builder);

pub fn read(bytes: &[u8]) -> Result<Report> {
    let (mut builder, mut deserializer) = (
        Builder::default(),
        serde_json::Deserializer::from_slice(bytes),
    );
    deserializer
        .deserialize_map(Entries(&mut builder))
        .and_then(|()| deserializer.end())
        .map_err(super::explain)?;
    builder.finish()
}

impl<'de> Visitor<'de> for Entries<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a tobari report")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some(name) = entries.next_key::<String>()? {
            let rows = entries.next_value_seed(Rows(self.0))?;
            self.0.entry(&name, rows);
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
        let rows = coverprofile::rows(profile.as_bytes(), self.0);
        let cause = |error: anyhow::Error| {
            format!(
                "in the profile, {},",
                error
                    .to_string()
                    .trim_end_matches("; record the report again")
            )
        };
        Ok(rows
            .map_err(|error| E::custom(cause(error)))?
            .into_iter()
            .collect())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<Self::Value, A::Error> {
        let mut counted = Vec::new();
        while let Some(Row {
            file_name,
            start,
            end,
            statement_count,
            count,
        }) = rows.next_element()?
        {
            counted.push((
                self.0.block(
                    &file_name,
                    [
                        start.line,
                        start.column,
                        end.line,
                        end.column,
                        statement_count,
                    ],
                ),
                count.0,
            ));
        }
        Ok(counted)
    }
}
