//! A file per question that a user asks.

pub mod freshness;
pub mod impact;
