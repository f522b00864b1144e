//! A part of a session that is worked out when it is first asked for.

use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};

/// A value that is computed on first use. Clones share the result, which may be a failure.
pub(super) struct Lazy<T> {
    cell: Arc<OnceLock<Result<T, String>>>,
}

impl<T> Lazy<T> {
    pub fn known(value: T) -> Self {
        Self {
            cell: Arc::new(OnceLock::from(Ok(value))),
        }
    }

    pub fn get(&self, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        match self
            .cell
            .get_or_init(|| make().map_err(|error| format!("{error:#}")))
        {
            Ok(value) => Ok(value),
            Err(message) => Err(anyhow!("{message}")),
        }
    }

    pub fn is_shared_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.cell, &other.cell)
    }
}

impl<T> Clone for Lazy<T> {
    fn clone(&self) -> Self {
        Self {
            cell: self.cell.clone(),
        }
    }
}

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self {
            cell: Arc::default(),
        }
    }
}
