//! What one changed file can affect.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::Finder;
use crate::base::paths;
use crate::gotool::graph::Vertex;
use crate::model::{BlockId, BlockSet, FileId};
use crate::syntax::{EditedFunction, Edits, SourceText};

/// Each names the package that it is in, where it has one.
pub(super) enum Effect<'a> {
    /// The tests that run some blocks. `function` is all of the function's.
    Blocks {
        package: &'a Vertex,
        file: FileId,
        blocks: BlockSet,
        function: BlockSet,
    },
    /// A test function.
    Test(&'a Vertex, String),
    /// All of a package's own tests.
    OwnTests(&'a Vertex),
    /// All tests that link a package.
    Dependants(&'a Vertex),
    /// It must still compile, but nothing else.
    Build(&'a Vertex),
    /// Tests whose code has any of these texts, as it would to read a file.
    Readers(Vec<String>),
    Everything,
}

impl<'a> Finder<'a> {
    /// `recorded` is the file as the tests saw it, if that is known. Each effect comes with its reason.
    pub(super) fn effects(
        &self,
        name: &str,
        recorded: Option<SourceText>,
        other: &SourceText,
    ) -> Vec<(Effect<'a>, String)> {
        let Some(package) = self
            .vertex_in(paths::folder(name))
            .filter(|_| name.ends_with(".go"))
        else {
            return self.effects_of_data(name);
        };
        let is_test = name.ends_with("_test.go");
        let widely = |why: String| {
            vec![(
                if is_test {
                    Effect::OwnTests(package)
                } else {
                    Effect::Dependants(package)
                },
                why,
            )]
        };
        let Some(recorded) = recorded else {
            return widely(format!(
                "{name} changed, and the text that was recorded is not known"
            ));
        };
        let edits = Edits::between(&recorded, other);
        if let Some(what) = edits.beyond_bodies {
            return widely(format!("{name} changed in {what}"));
        }
        let of_function = |function: &EditedFunction| match (is_test, &function.lines) {
            (true, _) => self.effect_in_tests(package, name, function),
            (false, None) => (Effect::Build(package), String::new()),
            (false, Some(lines)) => self.effect_in_code(package, name, function, lines),
        };
        let compiles =
            (recorded.bytes() != other.bytes()).then(|| (Effect::Build(package), String::new()));
        edits
            .functions
            .iter()
            .map(of_function)
            .chain(compiles)
            .collect()
    }

    fn effect_in_tests(
        &self,
        package: &'a Vertex,
        name: &str,
        function: &EditedFunction,
    ) -> (Effect<'a>, String) {
        let (files, called) = (
            self.test_files(package),
            function.name.rsplit('.').next().unwrap_or_default(),
        );
        let is_test = files.tests().contains(&*function.name);
        match files.index().uses(called) {
            0 if function.name.starts_with("Test") => {
                (Effect::Test(package, function.name.clone()), String::new())
            }
            1 if is_test => (
                Effect::Test(package, function.name.clone()),
                "it is new or was edited".to_owned(),
            ),
            // Whatever calls a new helper, or called one that is gone, has changed too.
            uses if !function.name.contains('.')
                && (uses == 0
                    || (!is_test && function.lines.is_none())
                    || (uses == 1 && !called.starts_with(char::is_uppercase))
                    || called.starts_with("Benchmark")) =>
            {
                (Effect::Build(package), String::new())
            }
            _ => (
                Effect::OwnTests(package),
                format!(
                    "{} in {name} changed, and tests may share it",
                    function.name
                ),
            ),
        }
    }

    fn effect_in_code(
        &self,
        package: &'a Vertex,
        name: &str,
        function: &EditedFunction,
        lines: &RangeInclusive<u32>,
    ) -> (Effect<'a>, String) {
        let coverage = &self.loaded.coverage;
        let widely = |why: &str| {
            (
                Effect::Dependants(package),
                format!("{} in {name} changed, and {why}", function.name),
            )
        };
        let Some((file, all)) = self
            .drift
            .files
            .get(name)
            .map(|&file| (file, coverage.blocks_within(file, lines)))
            .filter(|(file, all)| !all.is_empty() && coverage.files[*file].whole)
        else {
            return widely("its blocks were not recorded");
        };
        let placed = function.places.as_ref().and_then(|places| {
            places
                .iter()
                .map(|&place| coverage.block_at(file, place))
                .collect::<Option<BTreeSet<BlockId>>>()
        });
        let blocks: BlockSet = placed.as_ref().map_or_else(
            || all.iter().collect(),
            |blocks| blocks.iter().copied().collect(),
        );
        if blocks.iter().any(|block| self.outside.contains(block)) {
            return widely("runs outside any test, or on a shared goroutine");
        }
        if blocks.count_common(self.lasting()) > 0 {
            return widely("what it does may outlast the test that runs it");
        }
        let line = function
            .places
            .as_ref()
            .and_then(|places| places.first())
            .filter(|_| placed.is_some());
        let why = line.map_or_else(
            || format!("it runs {} in {name}", function.name),
            |place| format!("it runs {name}:{}", place[0]),
        );
        (
            Effect::Blocks {
                package,
                file,
                blocks,
                function: all.iter().collect(),
            },
            why,
        )
    }

    fn effects_of_data(&self, name: &str) -> Vec<(Effect<'a>, String)> {
        let (why, file_name) = (format!("{name} changed"), paths::file_name(name));
        if matches!(
            file_name,
            "go.mod" | "go.sum" | "go.work" | "go.work.sum" | "modules.txt"
        ) {
            return vec![(Effect::Everything, why)];
        }
        // It is in no package that is built, or its package is gone.
        if name.ends_with(".go") && !name.contains("testdata/") {
            let builds = self
                .folders
                .values()
                .map(|package| Effect::Build(package.0));
            return builds
                .chain([Effect::Readers(vec![file_name.to_owned()])])
                .map(|effect| (effect, why.clone()))
                .collect();
        }
        let folders = std::iter::successors(Some(paths::folder(name)), |folder| {
            (!folder.is_empty()).then(|| paths::folder(folder))
        });
        let above: Vec<&Vertex> = folders
            .filter_map(|folder| self.vertex_in(folder))
            .collect();
        let is_document = [".md", ".png", ".svg", ".gif", ".jpg"]
            .iter()
            .any(|ending| name.ends_with(ending))
            || ["LICENSE", ".git", ".noren"]
                .iter()
                .any(|start| file_name.starts_with(start));
        let is_document = is_document && !name.contains("testdata/");
        let is_orphan = name
            .split_once("testdata/")
            .is_some_and(|halves| self.vertex_in(halves.0.trim_end_matches('/')).is_none());
        let holders = paths::folder(name)
            .split('/')
            .filter(|folder| !matches!(*folder, "" | "testdata"));
        let clues = holders
            .flat_map(|folder| {
                [
                    format!("\"{folder}/"),
                    format!("\"{folder}\""),
                    format!("./{folder}"),
                ]
            })
            .chain([file_name.to_owned()]);
        let clues = clues
            .chain((!is_document).then(|| "\"..".to_owned()))
            .collect();
        let owners = above.iter().enumerate().filter(|(depth, vertex)| {
            !vertex.embed_files.is_empty() || (*depth == 0 && !is_document && !is_orphan)
        });
        let mut effects: Vec<Effect<'a>> = owners
            .map(|(_, vertex)| Effect::Dependants(vertex))
            .collect();
        effects.push(if above.is_empty() && !is_document {
            Effect::Everything
        } else {
            Effect::Readers(clues)
        });
        effects
            .into_iter()
            .map(|effect| (effect, why.clone()))
            .collect()
    }
}
