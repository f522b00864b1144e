//! Finds the file behind each recorded path, and the short name that it goes by.

mod cache;
mod locator;
mod roots;
mod search;
mod sourceless;
mod tree;

pub use locator::{Located, Locator, ReportLocation};
