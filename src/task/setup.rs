//! How every task that runs recorded tests again begins.

use anyhow::Result;

use super::run::ensure_runs_tests;
use crate::base::observer::Observer;
use crate::gotool::{Invocations, Toolchain};
use crate::model::PackageId;
use crate::session::Session;

/// The Go and the flags that a session's tests run again with.
pub(super) struct RerunSetup<'a> {
    pub session: &'a Session,
    pub toolchain: Toolchain,
    pub invocations: Invocations,
}

/// What becomes of a `-run` flag that a package was recorded with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RecordedRunFlag {
    Repeated,
    /// The task chooses the tests itself.
    Dropped,
}

impl<'a> RerunSetup<'a> {
    /// Finds Go and the recorded flags. It is an error if there is no Go, or if the user's flags
    /// would run no tests.
    pub fn new(session: &'a Session, run_flag: RecordedRunFlag) -> Result<Self> {
        ensure_runs_tests(&session.settings().go_flags)?;
        let toolchain = session.toolchain()?;
        let mut invocations = session.invocations(&toolchain);
        if run_flag == RecordedRunFlag::Dropped {
            invocations = invocations.without_run();
        }
        Ok(Self {
            session,
            toolchain,
            invocations,
        })
    }

    pub fn package_name(&self, package: PackageId) -> &'a str {
        &self.session.suite().coverage.packages[package].name
    }

    /// Tells the user which recorded flags these packages run with, if any.
    pub fn announce_flags<'p>(
        &self,
        packages: impl IntoIterator<Item = &'p str>,
        observer: Observer<'_>,
    ) {
        if let Some(notice) = self.invocations.notice(packages) {
            observer.notice(&notice);
        }
    }
}
