//! What one run of `go test` has to work with.

use std::collections::BTreeMap;
use std::time::SystemTime;

use anyhow::Result;

use super::{LeftOut, Request, Shard};
use crate::base::observer::Observer;
use crate::gotool::packages::{self, GoPackage};
use crate::gotool::{Invocation, Toolchain};
use crate::model::Report;

/// Each package's report, by import path, with files named as Go names them.
pub(super) type Recordings = BTreeMap<String, Report>;

pub(super) struct Job<'a> {
    pub toolchain: &'a Toolchain,
    pub invocation: Invocation,
    pub packages: Vec<GoPackage>,
    pub observer: Observer<'a>,
    pub began: SystemTime,
    pub left_out: LeftOut,
}

impl<'a> Job<'a> {
    pub fn new(
        toolchain: &'a Toolchain,
        request: &Request,
        observer: Observer<'a>,
    ) -> Result<Self> {
        let began = SystemTime::now();
        let mut invocation = request.invocation.clone();
        invocation.ensure_runs_tests()?;
        if invocation.packages().is_empty() {
            invocation.set_packages(vec!["./...".to_owned()]);
        }
        // These would change the form of the output that noren reads, and where `go` runs.
        for name in ["v", "json", "C"] {
            invocation.remove(name);
        }
        invocation.set_default("count", "1");
        invocation.set_default("coverpkg", &toolchain.whole_project());

        let mut packages = packages::list(toolchain, &invocation, invocation.packages())?;
        if let Some(shard) = request.shard {
            packages = share_of(packages, shard);
            invocation.set_packages(
                packages
                    .iter()
                    .map(|package| package.import_path.clone())
                    .collect(),
            );
        }
        Ok(Self {
            toolchain,
            invocation,
            packages,
            observer,
            began,
            left_out: request.left_out,
        })
    }
}

/// Those with tests are dealt first, so that each machine gets its share of the work.
fn share_of(mut packages: Vec<GoPackage>, shard: Shard) -> Vec<GoPackage> {
    packages.sort_by_key(|package| !package.has_tests());
    packages
        .into_iter()
        .skip(shard.number - 1)
        .step_by(shard.of)
        .collect()
}
