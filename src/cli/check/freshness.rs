//! Whether the recording is of the code that is being judged. A gate that cannot know must not pass.

use std::collections::BTreeSet;
use std::path::Path;

use crate::cli::inputs::Session;
use crate::gotool::{GoArguments, Toolchain};
use crate::source::{Origin, SourceText, TestFiles, functions, paths};
use crate::workspace::{Drift, Loaded, Since, Warning};

pub fn doubts(session: &Session, since: Option<&Since>) -> Vec<String> {
    let (loaded, drift) = (&session.loaded, Drift::new(&session.loaded));
    let package_folder = |name: &'_ str| {
        name.split_once("testdata/")
            .map_or(paths::folder(name), |halves| halves.0.trim_end_matches('/'))
            .to_owned()
    };
    let is_code = |name: &str| name.ends_with(".go") || name.contains("testdata/");
    let touched: Option<BTreeSet<String>> = since.map(|since| {
        since.names().into_iter().filter(|name| is_code(name)).map(|name| package_folder(name)).collect()
    });
    let concerns =
        |name: &str| touched.as_ref().is_none_or(|folders| folders.contains(&package_folder(name)));
    let mut doubts: BTreeSet<String> = loaded
        .warnings
        .iter()
        .filter(|warning| !matches!(warning, Warning::Note(_)))
        .map(|warning| warning.text().to_owned())
        .collect();
    // Without a diff, a report whose sources are elsewhere can still be held to its totals.
    let is_here = |name: &String| since.is_some() || loaded.sources.origin(drift.files[name]).is_some();
    let mut stale: BTreeSet<String> =
        drift.stale.iter().filter(|name| concerns(name) && is_here(name)).cloned().collect();
    // An exported report may come long after a checkout, so it is its own time that counts.
    let arrived = loaded
        .inputs
        .iter()
        .filter_map(|path| path.metadata().ok()?.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok())
        .max();
    for (id, package) in loaded.coverage.packages.iter().enumerate() {
        let own = loaded.relative(loaded.packages[id].folder.as_ref());
        let runs_touched = package.files.iter().any(|&file| concerns(&loaded.coverage.files[file].name));
        if runs_touched && loaded.coverage.nodes[package.nodes.clone()].iter().any(|node| node.entry.outdated)
        {
            doubts.insert(format!("some tests of {} were recorded against older sources", package.name));
        }
        if let Some(own) = own.filter(|own| concerns(&paths::join(own, "-"))) {
            doubts.extend(
                package.about.partial.then(|| format!("only some tests of {} were recorded", package.name)),
            );
            let moment =
                drift.moment((drift.key(id).0, arrived.map_or(u64::MAX, |time| time.as_millis() as u64)));
            stale.extend(
                moment.changed.into_iter().filter(|name| is_code(name) && package_folder(name) == own),
            );
        }
    }
    doubts.extend(stale.iter().map(|name| format!("{name} changed since it was recorded")));
    doubts.extend(touched.iter().flatten().filter_map(|folder| unrecorded(loaded, &drift, folder)));
    doubts.into_iter().map(|doubt| format!("{doubt}; record again with `noren run`")).collect()
}

/// What a folder has that the recording lacks. Go knows which files are built; without it, all are taken to be.
fn unrecorded(loaded: &Loaded, drift: &Drift<'_>, folder: &str) -> Option<String> {
    let place = loaded.root.join(folder);
    let listed = Toolchain::find(&loaded.root)
        .and_then(|go| go.list(&GoArguments::default(), &[format!("./{folder}")]));
    let built: Vec<std::path::PathBuf> = match listed {
        Ok(packages) => {
            packages.iter().flat_map(|package| package.sources().chain(package.test_files())).collect()
        }
        Err(_) => place.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect(),
    };
    let name = |path: &Path| paths::join(folder, &path.file_name().unwrap_or_default().to_string_lossy());
    let read = |path: &Path| std::fs::read(path).unwrap_or_default();
    let (tests, sources): (Vec<_>, Vec<_>) = built
        .iter()
        .filter(|path| name(path).ends_with(".go") && !folder.starts_with("vendor/"))
        .partition(|path| name(path).ends_with("_test.go"));
    let is_missing = |path: &Path| {
        !drift.files.contains_key(&name(path))
            && !loaded.excluded.contains(&name(path))
            && !functions(&SourceText::new(read(path))).is_empty()
    };
    if let Some(path) = sources.into_iter().find(|path| is_missing(path)) {
        return Some(format!("{} was not recorded", name(path)));
    }
    let packages = loaded.coverage.packages.iter().zip(&loaded.packages);
    // A report that names no package may hold the tests of any.
    let holders: Vec<&str> = packages
        .filter(|(_, place)| {
            place.target.is_none() || loaded.relative(place.folder.as_ref()).as_deref() == Some(folder)
        })
        .map(|(package, _)| &*package.name)
        .collect();
    let written = TestFiles::of(tests.into_iter().map(|path| (read(path), Origin::Disk(path.clone()))));
    let missing = written
        .tests()
        .into_iter()
        .find(|test| holders.iter().all(|package| loaded.coverage.find_node(package, test).is_none()));
    missing
        .filter(|_| {
            !loaded.coverage.nodes.is_empty()
                || loaded.coverage.files.iter().any(|file| file.recorded.hash.is_some())
        })
        .map(|test| format!("{test} in ./{folder} was not recorded"))
}
