//! An index or a count, with an error message that says so.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, Visitor};

pub struct Natural {
    pub value: u64,
}

impl<'de> Deserialize<'de> for Natural {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_u64(NaturalVisitor)
    }
}

struct NaturalVisitor;

impl Visitor<'_> for NaturalVisitor {
    type Value = Natural;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an index or a count, which is a whole number and not negative")
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Natural, E> {
        Ok(Natural { value })
    }
}
