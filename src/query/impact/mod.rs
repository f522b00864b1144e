//! Which tests a change can affect. Wherever the recording cannot vouch for less, the answer is more.

mod effect;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use effect::Effect;

use crate::analysis::Analysis;
use crate::base::disk::files_in;
use crate::base::paths;
use crate::gotool::graph::{Graph, Vertex};
use crate::model::{BlockId, BlockMask, BlockSet, FileId, PackageId, TestId};
use crate::session::{Drift, Since};
use crate::source::{Origin, TestFiles};
use crate::syntax::{SourceText, functions, stores_to_variables};
use crate::workspace::Loaded;

/// What to run of one package. With no tests, it need only be built.
#[derive(Debug, Default)]
pub struct Affected {
    /// Why all of it is.
    pub whole: Option<String>,
    /// Each test's name, and why.
    pub tests: BTreeMap<String, String>,
}

struct Finder<'a> {
    loaded: &'a Loaded,
    analysis: &'a Analysis,
    graph: &'a Graph,
    drift: Drift<'a>,
    /// Each package by its folder from the root, with its test files once they are read.
    folders: BTreeMap<String, (&'a Vertex, OnceCell<TestFiles>)>,
    /// The blocks that ran, at least once, for no test that can be named.
    outside: BlockMask,
    lasting: OnceCell<BlockSet>,
}

/// By import path.
pub fn impact(
    loaded: &Loaded,
    analysis: &Analysis,
    graph: &Graph,
    since: Option<&Since>,
) -> BTreeMap<String, Affected> {
    let finder = Finder::new(loaded, analysis, graph);
    let mut groups: BTreeMap<_, Vec<(&Vertex, Option<PackageId>)>> = BTreeMap::new();
    for vertex in graph.0.values().filter(|vertex| !vertex.dep_only) {
        let recorded = loaded.coverage.find_package(&vertex.import_path);
        groups
            .entry(recorded.map(|package| finder.drift.key(package)))
            .or_default()
            .push((vertex, recorded));
    }
    let mut all = BTreeMap::new();
    for (key, packages) in groups {
        // Packages that were never recorded are judged by how the recorded files differ, and by the diff.
        let moment = finder.drift.moment(key.unwrap_or((None, u64::MAX)));
        let now = moment
            .changed
            .iter()
            .map(|name| (name, std::fs::read(loaded.root.join(name)).ok()));
        let then = since.into_iter().flat_map(|since| {
            since.names().into_iter().map(|name| {
                (
                    name,
                    name.ends_with(".go").then(|| since.text(name)).flatten(),
                )
            })
        });
        let effects: Vec<_> = now
            .chain(then)
            .flat_map(|(name, other)| {
                let recorded = name
                    .ends_with(".go")
                    .then(|| finder.drift.text(&moment, name))
                    .flatten();
                finder.effects(name, recorded, &SourceText::new(other.unwrap_or_default()))
            })
            .collect();
        for (vertex, recorded) in packages {
            all.extend(
                finder
                    .affected(vertex, recorded, &effects, since.is_some())
                    .map(|affected| (vertex.import_path.clone(), affected)),
            );
        }
    }
    all
}

impl<'a> Finder<'a> {
    fn new(loaded: &'a Loaded, analysis: &'a Analysis, graph: &'a Graph) -> Self {
        let (coverage, root) = (
            &loaded.coverage,
            loaded
                .root
                .canonicalize()
                .unwrap_or_else(|_| loaded.root.clone()),
        );
        let folder = |vertex: &'a Vertex| {
            Some((
                paths::slashed(vertex.dir.strip_prefix(&root).ok()?),
                (vertex, OnceCell::new()),
            ))
        };
        let mut left = coverage.totals.clone();
        coverage
            .nodes
            .iter()
            .flat_map(|node| node.entry.counts.iter())
            .for_each(|(block, count)| left[block] = left[block].saturating_sub(count));
        let unowned: BlockSet = left.indices().filter(|&block| left[block] > 0).collect();
        let outside = BlockMask::union_of(
            left.len(),
            coverage
                .nodes
                .iter()
                .map(|node| &node.entry.inferred)
                .chain([&unowned]),
        );
        Self {
            loaded,
            analysis,
            graph,
            drift: Drift::new(loaded),
            folders: graph.0.values().filter_map(folder).collect(),
            outside,
            lasting: OnceCell::new(),
        }
    }

    fn vertex_in(&self, folder: &str) -> Option<&'a Vertex> {
        self.folders.get(folder).map(|found| found.0)
    }

    fn test_files(&self, package: &Vertex) -> &TestFiles {
        static NONE: std::sync::LazyLock<TestFiles> = std::sync::LazyLock::new(TestFiles::default);
        let found = self
            .folders
            .values()
            .find(|found| std::ptr::eq(found.0, package));
        found.map_or(&NONE, |found| {
            found
                .1
                .get_or_init(|| TestFiles::read(&Origin::Disk(package.dir.clone())))
        })
    }

    /// The blocks that store into a package-level variable, or are part of one's value. Caches and `sync.Once` are among them.
    fn lasting(&self) -> &BlockSet {
        self.lasting.get_or_init(|| {
            let (coverage, mut blocks) = (&self.loaded.coverage, Vec::new());
            let mut by_folder: BTreeMap<&str, Vec<(Option<FileId>, SourceText)>> = BTreeMap::new();
            for (name, &file) in &self.drift.files {
                let source = self.loaded.sources.open(file);
                let bytes = source
                    .text
                    .as_ref()
                    .map(|text| text.bytes().to_vec())
                    .unwrap_or_default();
                by_folder
                    .entry(paths::folder(name))
                    .or_default()
                    .push((Some(file).filter(|_| source.fits), SourceText::new(bytes)));
            }
            for (folder, mut files) in by_folder {
                // A file of nothing but declarations has no blocks, and so is not among the recorded ones.
                let names = files_in(&self.loaded.root.join(folder))
                    .into_iter()
                    .map(|path| {
                        paths::join(
                            folder,
                            &path.file_name().unwrap_or_default().to_string_lossy(),
                        )
                    });
                let others = names.filter(|name| {
                    name.ends_with(".go")
                        && !name.ends_with("_test.go")
                        && !self.drift.files.contains_key(name)
                });
                files.extend(
                    others
                        .filter_map(|name| std::fs::read(self.loaded.root.join(name)).ok())
                        .map(|bytes| (None, SourceText::new(bytes))),
                );
                let stores =
                    stores_to_variables(&files.iter().map(|file| &file.1).collect::<Vec<_>>());
                for (file, text, places) in files
                    .iter()
                    .zip(stores)
                    .filter_map(|((file, text), places)| Some(((*file)?, text, places)))
                {
                    let declared: BTreeSet<BlockId> = functions(text)
                        .iter()
                        .flat_map(|function| coverage.blocks_within(file, &function.lines))
                        .collect();
                    blocks.extend(
                        coverage.files[file]
                            .blocks
                            .iter()
                            .filter(|block| !declared.contains(block)),
                    );
                    blocks.extend(
                        places
                            .into_iter()
                            .filter_map(|place| coverage.block_at(file, place)),
                    );
                }
            }
            blocks.into_iter().collect()
        })
    }

    fn affected(
        &self,
        own: &Vertex,
        recorded: Option<PackageId>,
        effects: &[(Effect<'a>, String)],
        has_diff: bool,
    ) -> Option<Affected> {
        let (linked, suite) = (self.graph.linked(&own.import_path), &self.analysis.suite);
        let links = |package: &Vertex| linked.iter().any(|other| std::ptr::eq(*other, package));
        let whole = |why: &str| {
            Some(Affected {
                whole: Some(why.to_owned()).filter(|_| own.has_tests()),
                ..Affected::default()
            })
        };
        if own.has_tests() && recorded.is_none() && !has_diff {
            return whole("it was never recorded");
        }
        if let Some(stranger) = linked.iter().find(|vertex| {
            !self
                .folders
                .values()
                .any(|known| std::ptr::eq(known.0, **vertex))
        }) {
            return whole(&format!(
                "it uses {}, whose changes cannot be seen from here",
                stranger.import_path
            ));
        }
        if recorded.is_some_and(|id| suite.coverage.packages[id].about.failed) {
            return whole("it failed last time, outside any test");
        }
        let runs_go = ["exec.Command", "\"go\""]
            .iter()
            .all(|words| self.test_files(own).index().mentions(words));
        let (mut affected, mut must_build, mut code_changed) = (Affected::default(), false, false);
        for (effect, why) in effects {
            match effect {
                Effect::Everything => return whole(why),
                Effect::Dependants(package) if links(package) => return whole(why),
                Effect::OwnTests(package) if std::ptr::eq(*package, own) => return whole(why),
                Effect::Blocks { .. } | Effect::Dependants(_) if runs_go => {
                    return whole(&format!(
                        "its tests start `go`, and {}",
                        why.replace("it runs", "there is a change at")
                    ));
                }
                Effect::Readers(clues)
                    if linked
                        .iter()
                        .any(|package| has_any(package, std::ptr::eq(*package, own), clues)) =>
                {
                    return whole(why);
                }
                Effect::Test(package, name) if std::ptr::eq(*package, own) => {
                    let mut tests = suite
                        .coverage
                        .find_node(&own.import_path, name)
                        .into_iter()
                        .flat_map(|node| suite.under(node));
                    if tests.any(|test| suite.tests[test].blocks.count_common(self.lasting()) > 0) {
                        return whole(&format!(
                            "{name} changed, and leaves state behind for other tests"
                        ));
                    }
                    if self.test_files(own).index().has_function(name) {
                        affected.tests.insert(name.clone(), why.clone());
                    }
                }
                Effect::Build(package) => must_build |= links(package),
                Effect::Blocks {
                    package,
                    file,
                    blocks,
                    function,
                } if links(package) => {
                    let sees = |&id: &PackageId| {
                        suite.coverage.packages[id].files.contains(file)
                            && !suite.coverage.packages[id].about.partial
                    };
                    let Some(id) = recorded.filter(sees) else {
                        return whole(&format!(
                            "it uses {}, which changed, and has no whole recording of it",
                            package.import_path
                        ));
                    };
                    let runs = |test: TestId, blocks: &BlockSet| {
                        suite.tests[test].blocks.count_common(blocks) > 0
                    };
                    for test in suite.in_package(id).iter().filter(|&test| {
                        runs(test, blocks)
                            || (runs(test, function) && self.counts_allocations(test))
                    }) {
                        if runs(test, self.lasting())
                            || self.test_files(own).index().mentions("sync.Once")
                        {
                            return whole(&format!(
                                "{} runs changed code, and leaves state behind for other tests",
                                suite.name(test)
                            ));
                        }
                        let node = if self.shares_fixture(test) {
                            suite.function(test)
                        } else {
                            suite.tests[test].node
                        };
                        affected
                            .tests
                            .entry(suite.coverage.nodes[node].entry.name.clone())
                            .or_insert_with(|| why.clone());
                    }
                    code_changed = true;
                }
                _ => {}
            }
        }
        for node in recorded
            .into_iter()
            .flat_map(|id| suite.coverage.failures(suite.coverage.packages[id].nodes))
        {
            let name = &suite.coverage.nodes[node].entry.name;
            if self.test_files(own).index().has_function(name) {
                affected
                    .tests
                    .entry(name.clone())
                    .or_insert_with(|| "it failed last time".to_owned());
            }
        }
        if let Some(id) = recorded.filter(|_| code_changed) {
            self.add_unknown_tests(own, id, &mut affected);
        }
        (must_build || code_changed || !affected.tests.is_empty()).then_some(affected)
    }

    /// Whether a subtest could leave something behind for its siblings or its parent.
    fn shares_fixture(&self, test: TestId) -> bool {
        let suite = &self.analysis.suite;
        let mut parents = suite.coverage.lineage(suite.tests[test].node).skip(1);
        parents.any(|node| !suite.coverage.nodes[node].entry.counts.blocks().is_empty())
            || self
                .loaded
                .test_files(suite.coverage.nodes[suite.tests[test].node].package)
                .index()
                .has_fixture(suite.name(test))
    }

    /// An edit anywhere in a function can change what escapes to the heap.
    fn counts_allocations(&self, test: TestId) -> bool {
        let node = self.analysis.suite.tests[test].node;
        let files = self
            .loaded
            .test_files(self.loaded.coverage.nodes[node].package);
        files
            .index()
            .may_use(self.analysis.suite.name(test), "AllocsPerRun")
    }

    fn add_unknown_tests(&self, own: &Vertex, package: PackageId, affected: &mut Affected) {
        let suite = &self.analysis.suite;
        for test in suite.in_package(package) {
            let flaw = suite
                .flaw(test)
                .or(suite.tests[test].blocks.is_empty().then_some("unmeasured"));
            flaw.into_iter().for_each(|flaw| {
                _ = affected
                    .tests
                    .entry(suite.name(test).to_owned())
                    .or_insert_with(|| format!("what it runs is not known: {flaw}"))
            });
        }
        for name in self
            .test_files(own)
            .tests()
            .into_iter()
            .filter(|name| suite.coverage.find_node(&own.import_path, name).is_none())
        {
            affected
                .tests
                .entry(name.to_owned())
                .or_insert_with(|| "it was never recorded".to_owned());
        }
    }
}

fn has_any(package: &Vertex, with_tests: bool, clues: &[String]) -> bool {
    let files = files_in(&package.dir).into_iter();
    let is_built =
        |name: &str| name.ends_with(".go") && (with_tests || !name.ends_with("_test.go"));
    let mut texts = files
        .filter(|path| is_built(&path.to_string_lossy()))
        .filter_map(|path| std::fs::read(path).ok());
    texts.any(|text| {
        clues
            .iter()
            .any(|clue| memchr::memmem::find(&text, clue.as_bytes()).is_some())
    })
}
