//! A file per command: flags in, one query or task, text or JSON out.

pub mod build;
pub mod check;
pub mod clean;
pub mod demo;
pub mod drops;
pub mod explore;
pub mod export;
pub mod flags;
pub mod gaps;
pub mod hook;
pub mod impact;
pub mod lsp;
pub mod manual;
pub mod mutate;
pub mod overlap;
pub mod pairs;
pub mod prune;
pub mod redundant;
pub mod run;
pub mod show;
pub mod sources;
pub mod summary;
pub mod tests;
pub mod verify;
pub mod who;
