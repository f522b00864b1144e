//! A report for each package.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;

use super::tables::{Cache, Catalogue};
use super::versioned::read_bytes;
use super::{Lock, Store, Stored};
use crate::base::disk;
use crate::format::json::stored;
use crate::format::{self, InputContent};
use crate::model::{Report, ReportMetadata};

/// How every report that noren writes begins.
const OPENING: &[u8] = br#"{"noren":"#;
/// How much of a report is read to find its package, which is the first thing that it states.
const HEAD_BYTES: u64 = 4096;

/// How a file in `reports/` is to be read.
#[derive(PartialEq, Eq)]
enum Version {
    /// A `tobari.json`, or what cannot be told.
    First,
    Second {
        catalogue: String,
    },
    Newer,
}

/// Reads a stored report of any version that noren knows, with blocks of its own.
pub fn read(path: &Path) -> Stored<Report> {
    match read_shared(path, &Cache::default()) {
        Some(_) if is_too_new(path) => Stored::too_new(path),
        Some(Ok(report)) => Stored::Found(report.unshared()),
        Some(Err(error)) => Stored::damaged(path, format_args!("{error:#}")),
        None => read_bytes(path).and_then(|bytes| match format::read(bytes) {
            Ok(InputContent::Report(report)) => Stored::Found(report),
            Ok(_) => Stored::damaged(path, "it is no report"),
            Err(error) => Stored::damaged(path, format_args!("{error:#}")),
        }),
    }
}

/// Reads a stored report that shares its blocks with the tables in `cache`. `None` for a file that
/// is in no store, or that reads as any other input does.
pub fn read_shared(path: &Path, cache: &Cache) -> Option<Result<Report>> {
    let store = Store::holding(path)?;
    let read = || {
        let bytes = std::fs::read(path).context("cannot read it")?;
        stored::read(&format::to_utf8(&bytes)?, |listing| {
            cache.tables_of(&store, listing)
        })
    };
    match version_of(path) {
        Version::First => None,
        Version::Second { .. } => Some(read()),
        Version::Newer => Some(Err(anyhow!("a newer noren wrote it; upgrade noren"))),
    }
}

/// Replaces a package's report with what `make` makes of the earlier one, and says what that was.
/// A newer noren's report stays as it is. `catalogue` is that of the run.
pub fn update(
    lock: &Lock,
    package: &str,
    catalogue: Option<&Catalogue>,
    make: impl FnOnce(Option<Report>) -> Report,
) -> Result<Stored<()>> {
    let path = lock.store.report_path(package);
    let mut earlier = None;
    let found = read(&path).and_then(|report| {
        earlier = Some(report);
        Stored::Found(())
    });
    if !matches!(found, Stored::TooNew(_)) {
        write(lock, &path, make(earlier), catalogue)?;
    }
    Ok(found)
}

/// Changes a package's report, if there is one that can be read.
pub fn amend(lock: &Lock, package: &str, change: impl FnOnce(&mut Report)) -> Result<()> {
    let path = lock.store.report_path(package);
    if let Stored::Found(mut report) = read(&path) {
        change(&mut report);
        let own = match version_of(&path) {
            Version::Second { catalogue } => Catalogue::read(&lock.store, &catalogue),
            Version::First | Version::Newer => None,
        };
        write(lock, &path, report, own.as_ref())?;
    }
    Ok(())
}

/// Stores a report. Its tables are written first, so that no report ever names one that is not
/// there.
pub(super) fn write(
    lock: &Lock,
    path: &Path,
    report: Report,
    catalogue: Option<&Catalogue>,
) -> Result<()> {
    let report = report.sorted_by_path();
    let listing = match catalogue.and_then(|catalogue| catalogue.listing_of(&report)) {
        Some(listing) => listing,
        None => {
            let own = Catalogue::keep(lock, rayon::iter::once(&report))?;
            own.listing_of(&report)
                .context("a table of blocks was not stored")?
        }
    };
    disk::write_atomically(path, |out| stored::write(&report, listing, out))
}

/// Removes a report, and says whether it went. A newer noren's stays.
pub fn remove(_lock: &Lock, path: &Path) -> bool {
    !is_too_new(path) && std::fs::remove_file(path).is_ok()
}

/// The package that a report states, from its first bytes alone.
pub fn package_in(path: &Path) -> Option<String> {
    let mut head = Vec::new();
    File::open(path)
        .ok()?
        .take(HEAD_BYTES)
        .read_to_end(&mut head)
        .ok()?;
    let head = String::from_utf8_lossy(&head);
    let (_, rest) = head.split_once(r#""package":""#)?;
    let (package, _) = rest.split_once('"')?;
    Some(package.to_owned())
}

/// What a report states about itself.
pub fn about(path: &Path) -> Option<ReportMetadata> {
    opening_keys(path).or_else(|| match read(path) {
        Stored::Found(report) => Some(report.about),
        _ => None,
    })
}

/// Reads noren's own keys, and stops before the counts.
fn opening_keys<T: for<'de> Deserialize<'de>>(path: &Path) -> Option<T> {
    let mut reader = BufReader::new(File::open(path).ok()?);
    let mut opening = [0; OPENING.len()];
    reader.read_exact(&mut opening).ok()?;
    if opening != OPENING {
        return None;
    }
    T::deserialize(&mut serde_json::Deserializer::from_reader(reader)).ok()
}

pub(super) fn is_of_version_1(path: &Path) -> bool {
    version_of(path) == Version::First
}

pub(super) fn is_too_new(path: &Path) -> bool {
    version_of(path) == Version::Newer
}

/// The version of a stored report. It goes by noren's own keys alone, as the rest of a newer report
/// may have any shape.
fn version_of(path: &Path) -> Version {
    #[derive(Deserialize)]
    struct Document {
        noren: Keys,
    }
    #[derive(Deserialize)]
    struct Keys {
        version: u64,
        #[serde(default)]
        catalogue: serde_json::Value,
    }
    let anywhere = || {
        let bytes = std::fs::read(path).ok()?;
        let document: Document = serde_json::from_slice(&format::to_utf8(&bytes).ok()?).ok()?;
        Some(document.noren)
    };
    let keys: Option<Keys> = opening_keys(path).or_else(anywhere);
    let Some(Keys { version, catalogue }) = keys else {
        return Version::First;
    };
    match catalogue {
        serde_json::Value::String(catalogue) if version == u64::from(stored::VERSION) => {
            Version::Second { catalogue }
        }
        _ if version <= 1 => Version::First,
        _ => Version::Newer,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{any_report, report, seeded};

    fn named(package: &str) -> Report {
        let mut report = report(1, &[("TestA", &[0])]);
        report.about.package = Some(package.to_owned());
        report
    }

    #[test]
    fn an_update_gets_the_earlier_report_unless_there_is_none_to_read() {
        let root = tempfile::tempdir().unwrap();
        let lock = Store::of(root.path()).lock().unwrap();
        let path = lock.store.report_path("m");
        let update_expecting = |tests: Option<usize>| {
            let make = |earlier: Option<Report>| {
                assert_eq!(earlier.map(|report| report.entries.len()), tests);
                named("m")
            };
            update(&lock, "m", None, make).unwrap()
        };

        assert_eq!(update_expecting(None), Stored::Missing);
        assert_eq!(update_expecting(Some(1)), Stored::Found(()));
        std::fs::write(&path, r#"{"noren":{"version":1},"metadata":{"#).unwrap();
        assert!(matches!(update_expecting(None), Stored::Damaged(_)));
        assert_eq!(package_in(&path).unwrap(), "m");
        assert_eq!(about(&path), Some(named("m").about));
    }

    proptest! {
        #![proptest_config(seeded(50))]

        #[test]
        fn a_report_of_version_1_comes_through_the_migration_whole(mut report in any_report()) {
            let root = tempfile::tempdir().unwrap();
            let lock = Store::of(root.path()).lock().unwrap();
            let path = lock.store.report_path("m");
            report.about.package = Some("m".to_owned());
            disk::write_atomically(&path, |out| format::json::write(&report, out)).unwrap();
            let before = read(&path);
            crate::store::migrate::rewrite_old_reports(&lock).unwrap();
            let is_migrated = matches!(version_of(&path), Version::Second { .. });
            prop_assert!(is_migrated);
            prop_assert_eq!(read(&path), before);
        }
    }

    #[test]
    fn a_newer_report_of_any_shape_is_neither_replaced_nor_removed() {
        let root = tempfile::tempdir().unwrap();
        let lock = Store::of(root.path()).lock().unwrap();
        let path = lock.store.report_path("m");
        let shapes = [
            r#"{"noren":{"version":2},"metadata":{"files":[],"all":[]},"counts":[]}"#,
            r#"{"noren":{"version":3,"catalogue":"a"},"metadata":{"all":"packed"}}"#,
            "{\n  \"tests\": [],\n  \"noren\": {\"version\": 99999999999}\n}",
        ];
        for newer in shapes {
            std::fs::write(&path, newer).unwrap();
            let found = update(&lock, "m", None, |_| named("m")).unwrap();
            assert!(matches!(found, Stored::TooNew(_)), "{newer}: {found:?}");
            assert!(!remove(&lock, &path));
            assert_eq!(std::fs::read_to_string(&path).unwrap(), newer);
        }
    }
}
