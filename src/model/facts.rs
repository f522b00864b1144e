//! What a test did besides run blocks.

use std::sync::Arc;

/// A write and the access that followed it, each named by its data, function and operation.
pub type Order = [Arc<str>; 2];
