//! A report for each package.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;

use super::versioned::read_bytes;
use super::{Lock, Stored};
use crate::base::disk;
use crate::format::{self, Content, json};
use crate::model::{About, Report};

/// How every report that noren writes begins.
const OPENING: &[u8] = br#"{"noren":"#;
/// The package is the first thing that a report states.
const HEAD_BYTES: u64 = 4096;

pub fn read(path: &Path) -> Stored<Report> {
    read_bytes(path).and_then(|bytes| match format::read(bytes) {
        Ok(Content::Report(report)) => Stored::Found(report),
        _ if is_too_new(path) => Stored::too_new(path),
        Ok(_) => Stored::damaged(path, "it is no report"),
        Err(error) => Stored::damaged(path, format_args!("{error:#}")),
    })
}

/// Replaces a package's report with what `make` makes of the earlier one, and says what that was.
/// A newer noren's report stays as it is.
pub fn update(
    lock: &Lock,
    package: &str,
    make: impl FnOnce(Option<Report>) -> Report,
) -> Result<Stored<()>> {
    let path = lock.store.report_path(package);
    let mut earlier = None;
    let found = read(&path).and_then(|report| {
        earlier = Some(report);
        Stored::Found(())
    });
    if !matches!(found, Stored::TooNew(_)) {
        let report = make(earlier);
        disk::write_atomically(&path, |out| json::write(&report, out))?;
    }
    Ok(found)
}

/// Changes a package's report, if there is one that can be read.
pub fn amend(lock: &Lock, package: &str, change: impl FnOnce(&mut Report)) -> Result<()> {
    let path = lock.store.report_path(package);
    if let Stored::Found(mut report) = read(&path) {
        change(&mut report);
        disk::write_atomically(&path, |out| json::write(&report, out))?;
    }
    Ok(())
}

/// Says whether the report went. A newer noren's stays.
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
pub fn about(path: &Path) -> Option<About> {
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

/// Goes by the stated version alone, as the rest of a newer report may have any shape.
pub(super) fn is_too_new(path: &Path) -> bool {
    #[derive(Deserialize)]
    struct Document {
        noren: Keys,
    }
    #[derive(Deserialize)]
    struct Keys {
        version: u64,
    }
    let anywhere = || {
        let bytes = std::fs::read(path).ok()?;
        let document: Document = serde_json::from_slice(&format::to_utf8(&bytes).ok()?).ok()?;
        Some(document.noren)
    };
    let keys: Option<Keys> = opening_keys(path).or_else(anywhere);
    keys.is_some_and(|keys| keys.version > u64::from(json::VERSION))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Store;
    use crate::testing::report;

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
            update(&lock, "m", make).unwrap()
        };

        assert_eq!(update_expecting(None), Stored::Missing);
        assert_eq!(update_expecting(Some(1)), Stored::Found(()));
        std::fs::write(&path, r#"{"noren":{"version":1},"metadata":{"#).unwrap();
        assert!(matches!(update_expecting(None), Stored::Damaged(_)));
        assert_eq!(package_in(&path).unwrap(), "m");
        assert_eq!(about(&path), Some(named("m").about));
    }

    #[test]
    fn a_newer_report_of_any_shape_is_neither_replaced_nor_removed() {
        let root = tempfile::tempdir().unwrap();
        let lock = Store::of(root.path()).lock().unwrap();
        let path = lock.store.report_path("m");
        let shapes = [
            r#"{"noren":{"version":2},"metadata":{"files":[],"all":[]},"counts":[]}"#,
            r#"{"noren":{"version":2,"files":7},"metadata":{"all":"packed"}}"#,
            "{\n  \"tests\": [],\n  \"noren\": {\"version\": 99999999999}\n}",
        ];
        for newer in shapes {
            std::fs::write(&path, newer).unwrap();
            let found = update(&lock, "m", |_| named("m")).unwrap();
            assert!(matches!(found, Stored::TooNew(_)), "{newer}: {found:?}");
            assert!(!remove(&lock, &path));
            assert_eq!(std::fs::read_to_string(&path).unwrap(), newer);
        }
    }
}
