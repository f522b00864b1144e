//! The project's shared data and the operations on it, from Go's type information.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::Deserialize;

use crate::analysis::{Access, Operation};
use crate::base::observer::Observer;
use crate::base::paths;
use crate::gotool::overlay::Edit;
use crate::gotool::{GoArguments, Toolchain};
use crate::model::{BlockId, BlockSet, Order};

/// The recorder has a million counters, and each variable, field and access takes two.
const MOST_ACCESSES: usize = 1 << 19;

/// One place where an access happens.
#[derive(Deserialize)]
struct Site {
    data: String,
    operation: Operation,
    package: String,
    function: String,
    path: PathBuf,
    line: u32,
    statement: [u32; 2],
    fresh: bool,
    /// A field that a literal leaves zero. It starts no pair, but ends what was known of the field.
    implicit: bool,
    probe: Edit,
}

/// The sites of the data that more than one function touches, sorted by data and function.
pub struct Sites {
    root: PathBuf,
    all: Vec<Site>,
}

/// What `noren run --pairs` adds to the sources.
pub struct Probes {
    pub edits: BTreeMap<PathBuf, Vec<Edit>>,
    /// By number: each access's name and function, unless it is implicit.
    accesses: Vec<Option<(Arc<str>, String)>>,
}

impl Sites {
    pub fn find(
        toolchain: &Toolchain,
        arguments: &GoArguments,
        observer: Observer<'_>,
    ) -> Result<Self> {
        let mut sites: Vec<Site> =
            toolchain.inspect("data", arguments, &toolchain.project_patterns(), observer)?;
        let mut first_user: BTreeMap<String, Option<(String, String)>> = BTreeMap::new();
        for site in sites.iter().filter(|site| !site.implicit) {
            let user = Some((site.package.clone(), site.function.clone()));
            first_user
                .entry(site.data.clone())
                .and_modify(|first| _ = first.take_if(|first| Some(&*first) != user.as_ref()))
                .or_insert(user);
        }
        sites.retain(|site| first_user.get(&site.data) == Some(&None));
        sites.sort_by(|a, b| a.identity().cmp(&b.identity()));
        Ok(Self {
            root: toolchain.project.root.clone(),
            all: sites,
        })
    }

    /// `block_at` takes a path from the root, and a line and column.
    pub fn accesses(&self, block_at: impl Fn(&str, [u32; 2]) -> Option<BlockId>) -> Vec<Access> {
        let blocks = |sites: &[Site]| {
            sites
                .iter()
                .filter_map(|site| block_at(&self.name_of(site), site.statement))
                .collect()
        };
        self.groups()
            .filter(|sites| !sites[0].implicit)
            .map(|sites| self.access(sites, blocks(sites)))
            .collect()
    }

    pub fn probes(&self) -> Result<Probes> {
        let mut probes = Probes {
            edits: BTreeMap::new(),
            accesses: vec![None],
        };
        let (mut edits, mut data) = (Vec::new(), ("", 0));
        for sites in self.groups() {
            data = (
                &sites[0].data,
                data.1 + usize::from(data.0 != sites[0].data),
            );
            // `true` and `false` can be shadowed.
            let call = format!(
                "_norenTouch({}, {}, 0 < {})",
                data.1,
                probes.accesses.len(),
                u8::from(sites[0].operation != Operation::Read)
            );
            let fill = |code: &str| {
                code.replace('\0', &format!("\0z[0] = {call}"))
                    .replace('\x01', &format!("{call} == (struct{{}}{{}})"))
                    .replace('\x02', &call)
            };
            edits.extend(sites.iter().map(|site| (site, site.probe.map(fill))));
            let access = self.access(sites, BlockSet::default());
            probes.accesses.push((!sites[0].implicit).then(|| {
                (
                    access.key().into(),
                    format!("{}.{}", access.package, access.function),
                )
            }));
        }
        ensure!(
            probes.accesses.len() < MOST_ACCESSES,
            "the project has over {MOST_ACCESSES} accesses to shared data; record without --pairs"
        );
        // Where probes share a place, reads come before writes.
        edits.sort_by_key(|(site, _)| site.operation != Operation::Read);
        edits.into_iter().for_each(|(site, edit)| {
            probes
                .edits
                .entry(site.path.clone())
                .or_default()
                .push(edit)
        });
        Ok(probes)
    }

    fn groups(&self) -> impl Iterator<Item = &[Site]> {
        self.all.chunk_by(|a, b| a.identity() == b.identity())
    }

    fn name_of(&self, site: &Site) -> String {
        paths::slashed(site.path.strip_prefix(&self.root).unwrap_or(&site.path))
    }

    fn access(&self, sites: &[Site], blocks: BlockSet) -> Access {
        let Site {
            data,
            package,
            function,
            operation,
            line,
            ..
        } = &sites[0];
        Access {
            data: data.clone(),
            package: package.clone(),
            function: function.clone(),
            operation: *operation,
            file: self.name_of(&sites[0]),
            line: *line,
            blocks,
            fresh: sites.iter().all(|site| site.fresh),
        }
    }
}

impl Site {
    fn identity(&self) -> (&str, &str, &str, Operation, bool) {
        (
            &self.data,
            &self.package,
            &self.function,
            self.operation,
            self.implicit,
        )
    }
}

impl Probes {
    /// Those of a record's orders that are pairs.
    pub fn name(&self, numbers: &[[usize; 2]]) -> Arc<[Order]> {
        let pair = |&[write, next]: &[usize; 2]| {
            let (write, next) = (
                self.accesses.get(write)?.as_ref()?,
                self.accesses.get(next)?.as_ref()?,
            );
            (write.1 != next.1).then(|| [write.0.clone(), next.0.clone()])
        };
        numbers
            .iter()
            .filter_map(pair)
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect()
    }
}
