//! Where a test, or one of its table cases, is written.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use super::origin::Origin;
use crate::base::paths;
use crate::syntax::{Form, SourceText};

#[derive(Clone, Debug)]
pub enum Found {
    Exact(TestSite),
    /// The name is computed or ambiguous. The site is a parent's, or makes other cases too.
    Within(TestSite),
    Nowhere,
}

#[derive(Clone, Debug)]
pub struct TestSite {
    pub origin: Origin,
    pub text: Arc<SourceText>,
    pub form: Form,
    /// The bytes of the function, row or call.
    pub range: Range<usize>,
    /// The line of its name.
    pub line: u32,
    /// The lines of its test function, or of the declaration that holds it if that is elsewhere.
    pub function: RangeInclusive<u32>,
    /// The reason that a `//noren:keep` comment gives.
    pub keep: Option<String>,
}

/// A site that is good for showing, whether or not it is exact.
pub type Definition = TestSite;

impl Found {
    pub fn nearest(self) -> Option<Definition> {
        match self {
            Self::Exact(site) | Self::Within(site) => Some(site),
            Self::Nowhere => None,
        }
    }
}

impl TestSite {
    /// The lines of the table row or `t.Run` call. `None` for a whole function.
    pub fn case(&self) -> Option<RangeInclusive<u32>> {
        (self.form != Form::Function).then(|| self.text.lines_of(&self.range))
    }

    /// `file:line`, as editors and terminals take it.
    pub fn place(&self) -> String {
        format!("{}:{}", self.path(), self.line)
    }

    pub fn path(&self) -> String {
        self.origin
            .on_disk()
            .map_or_else(|| self.origin.path(), paths::shown)
    }
}
