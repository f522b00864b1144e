//! What a test did besides run blocks.

use std::sync::Arc;

/// A write and the access that followed it, each named by its data, function and operation.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Order {
    pub write: Arc<str>,
    pub next: Arc<str>,
}
