//! Which of a package's tests may behave otherwise than when an earlier run recorded them.

use std::collections::BTreeSet;

use crate::base::paths;
use crate::source::is_test_file;
use crate::store::manifest::{self, Manifest};
use crate::store::{Store, texts};
use crate::syntax::{EditedFunction, FileEdits, SourceText, TestIndex};

pub(super) enum Edited {
    All,
    Functions(BTreeSet<String>),
}

impl Edited {
    /// Works out which test functions the edits since an earlier run affect. `snapshot` is the hash
    /// of the earlier run's manifest, and `folder` the package's, from the root.
    pub fn since(
        snapshot: Option<&str>,
        now: &Manifest,
        store: &Store,
        folder: &str,
        tests: &TestIndex,
    ) -> Self {
        let Some(earlier) = Manifest::stored(store, snapshot) else {
            return Self::All;
        };
        let text_in = |manifest: &Manifest, name: &str| match manifest.files.get(name) {
            Some(hash) => texts::read(store, hash).map(SourceText::new),
            None => Some(SourceText::default()),
        };

        let mut functions = BTreeSet::new();
        for name in earlier.differences(now) {
            if !is_test_file(name) {
                if manifest::is_code(name) || manifest::is_module_file(name) {
                    return Self::All;
                }
            } else if paths::folder(name) == folder {
                let Some(before) = text_in(&earlier, name) else {
                    return Self::All;
                };
                let Some(after) = text_in(now, name) else {
                    return Self::All;
                };
                let edits = FileEdits::between(&before, &after);
                // A test that names another, as any helper's user does, shares its edits.
                let is_shared = |function: &EditedFunction| {
                    let name = &function.name;
                    !name.starts_with("Test") || name.contains('.') || tests.uses(name) > 1
                };
                if edits.far_reaching.is_some()
                    || !edits.declarations.is_empty()
                    || edits.functions.iter().any(is_shared)
                {
                    return Self::All;
                }
                functions.extend(edits.functions.into_iter().map(|function| function.name));
            }
        }
        Self::Functions(functions)
    }

    pub fn includes(&self, function: &str) -> bool {
        match self {
            Self::All => true,
            Self::Functions(functions) => functions.contains(function),
        }
    }
}
