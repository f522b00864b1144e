//! Whether the recording is of the code that is being judged. A gate that cannot know must not pass.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::base::disk::files_in;
use crate::base::paths;
use crate::cli::inputs::Session;
use crate::gotool::{GoArguments, Toolchain};
use crate::session::{Drift, Since};
use crate::source::{Origin, TestFiles};
use crate::syntax::{SourceText, functions};
use crate::workspace::{Loaded, Warning};

pub fn doubts(session: &Session, since: Option<&Since>) -> Vec<String> {
    let (loaded, drift) = (&session.loaded, Drift::new(&session.loaded));
    let package_folder = |name: &'_ str| {
        name.split_once("testdata/")
            .map_or(paths::folder(name), |halves| halves.0.trim_end_matches('/'))
            .to_owned()
    };
    let is_code = |name: &str| name.ends_with(".go") || name.contains("testdata/");
    let touched: Option<BTreeSet<String>> = since.map(|since| {
        since
            .names()
            .into_iter()
            .filter(|name| is_code(name))
            .map(|name| package_folder(name))
            .collect()
    });
    let concerns = |name: &str| {
        touched
            .as_ref()
            .is_none_or(|folders| folders.contains(&package_folder(name)))
    };
    let mut doubts: BTreeSet<String> = loaded
        .warnings
        .iter()
        .filter(|warning| !matches!(warning, Warning::Note(_)))
        .map(|warning| warning.text().to_owned())
        .collect();
    // Without a diff, a report whose sources are elsewhere can still be held to its totals.
    let is_here =
        |name: &String| since.is_some() || loaded.sources.origin(drift.files[name]).is_some();
    let mut stale: BTreeSet<String> = drift
        .stale
        .iter()
        .filter(|name| concerns(name) && is_here(name))
        .cloned()
        .collect();
    // An exported report may come long after a checkout, so it is its own time that counts.
    let arrived = loaded
        .inputs
        .iter()
        .filter_map(|path| {
            path.metadata()
                .ok()?
                .modified()
                .ok()?
                .duration_since(std::time::UNIX_EPOCH)
                .ok()
        })
        .max();
    let mut moments = BTreeMap::new();
    for (id, package) in loaded.coverage.packages.iter_enumerated() {
        let own = loaded.relative(loaded.packages[id].folder.as_ref());
        if touched.as_ref().is_none_or(|folders| !folders.is_empty())
            && loaded.coverage.nodes[package.nodes.range()]
                .iter()
                .any(|node| node.entry.outdated)
        {
            doubts.insert(format!(
                "some tests of {} were recorded against older sources",
                package.name
            ));
        }
        let key = (
            drift.key(id).0,
            arrived.map_or(u64::MAX, |time| time.as_millis() as u64),
        );
        let changed = &moments
            .entry(key)
            .or_insert_with(|| drift.moment(key))
            .changed;
        stale.extend(
            changed
                .iter()
                .filter(|name| {
                    own.is_some() && matches!(paths::file_name(name), "go.mod" | "go.work")
                })
                .cloned(),
        );
        if let Some(own) = own.filter(|own| concerns(&paths::join(own, "-"))) {
            doubts.extend(
                package
                    .about
                    .partial
                    .then(|| format!("only some tests of {} were recorded", package.name)),
            );
            stale.extend(
                changed
                    .iter()
                    .filter(|name| is_code(name) && package_folder(name) == own)
                    .cloned(),
            );
        }
    }
    doubts.extend(
        stale
            .iter()
            .map(|name| format!("{name} changed since it was recorded")),
    );
    // Without a diff, totals must be of the whole project, which only noren's own recordings set out to be.
    let is_ours = loaded
        .coverage
        .packages
        .iter()
        .any(|package| package.about.snapshot.is_some());
    let folders = built_files(loaded, touched.as_ref())
        .into_iter()
        .filter(|(folder, _)| {
            touched
                .as_ref()
                .map_or(is_ours, |touched| touched.contains(folder))
        });
    doubts
        .extend(folders.filter_map(|(folder, files)| unrecorded(loaded, &drift, &folder, &files)));
    doubts
        .into_iter()
        .map(|doubt| format!("{doubt}; record again with `noren run`"))
        .collect()
}

/// By folder. Go knows which files are built; without it, all in the touched folders are taken to be.
fn built_files(loaded: &Loaded, touched: Option<&BTreeSet<String>>) -> Vec<(String, Vec<PathBuf>)> {
    let by_go = Toolchain::find(&loaded.root).and_then(|go| {
        let packages = go.list(
            &loaded.as_recorded(GoArguments::default()),
            &go.project_patterns(),
        )?;
        let folder =
            |place: &Path| paths::slashed(place.strip_prefix(&go.project.root).unwrap_or(place));
        Ok(packages
            .iter()
            .map(|package| {
                (
                    folder(&package.dir),
                    package.sources().chain(package.test_files()).collect(),
                )
            })
            .collect())
    });
    let on_disk = |folder: &String| (folder.clone(), files_in(&loaded.root.join(folder)));
    by_go.unwrap_or_else(|_| touched.into_iter().flatten().map(on_disk).collect())
}

/// What a folder has that the recording lacks.
fn unrecorded(
    loaded: &Loaded,
    drift: &Drift<'_>,
    folder: &str,
    built: &[PathBuf],
) -> Option<String> {
    let name = |path: &Path| {
        paths::join(
            folder,
            &path.file_name().unwrap_or_default().to_string_lossy(),
        )
    };
    let read = |path: &Path| std::fs::read(path).unwrap_or_default();
    let (tests, sources): (Vec<_>, Vec<_>) = built
        .iter()
        .filter(|path| name(path).ends_with(".go") && !folder.starts_with("vendor/"))
        .partition(|path| name(path).ends_with("_test.go"));
    let is_missing = |path: &Path| {
        !drift.files.contains_key(&name(path))
            && !loaded.excluded.contains(&name(path))
            && functions(&SourceText::new(read(path)))
                .iter()
                .any(|function| function.has_body)
    };
    if let Some(path) = sources.into_iter().find(|path| is_missing(path)) {
        return Some(format!("{} was not recorded", name(path)));
    }
    let packages = loaded.coverage.packages.iter().zip(&loaded.packages);
    // A report that names no package may hold the tests of any.
    let holders: Vec<&str> = packages
        .filter(|(_, place)| {
            place.target.is_none()
                || loaded.relative(place.folder.as_ref()).as_deref() == Some(folder)
        })
        .map(|(package, _)| &*package.name)
        .collect();
    let written = TestFiles::of(
        tests
            .into_iter()
            .map(|path| (read(path), Origin::Disk(path.clone()))),
    );
    let missing = written.tests().into_iter().find(|test| {
        holders
            .iter()
            .all(|package| loaded.coverage.find_node(package, test).is_none())
    });
    missing
        .filter(|_| {
            !loaded.coverage.nodes.is_empty()
                || loaded
                    .coverage
                    .files
                    .iter()
                    .any(|file| file.recorded.hash.is_some())
        })
        .map(|test| format!("{test} in ./{folder} was not recorded"))
}
