//! Recorded paths, which come from any system and are never trusted to be local ones.

use std::path::{Component, Path, PathBuf};

/// Normalises a path: forward slashes only, without `.`, doubled slashes or a `..` that can be
/// resolved.
pub fn tidy(path: &str) -> String {
    let mut segments: Vec<&str> = Vec::new();
    for segment in path.split(['/', '\\']) {
        match segment {
            "" | "." => {}
            ".." if segments.last().is_some_and(|last| *last != "..") => {
                segments.pop();
            }
            _ => segments.push(segment),
        }
    }
    let root = if path.starts_with(['/', '\\']) {
        "/"
    } else {
        ""
    };
    format!("{root}{}", segments.join("/"))
}

/// A local path as text, normalised by [`tidy`].
pub fn slashed(path: &Path) -> String {
    let text = path.to_string_lossy();
    tidy(text.strip_prefix(r"\\?\").unwrap_or(&text))
}

/// A local path relative to `root`, normalised by [`tidy`]. A path that is not below the root stays
/// whole.
pub fn from_root(path: &Path, root: &Path) -> String {
    slashed(path.strip_prefix(root).unwrap_or(path))
}

/// An absolute local path without `.` and `..`.
pub fn absolute(path: &Path) -> PathBuf {
    let whole = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let mut result = PathBuf::new();
    for component in whole.components() {
        if component == Component::ParentDir {
            result.pop();
        } else {
            result.push(component);
        }
    }
    result
}

/// A local path as people would type it here: relative if it is below the current folder.
pub fn for_display(path: &Path) -> String {
    let below = std::env::current_dir()
        .ok()
        .and_then(|here| path.strip_prefix(here).ok());
    below
        .filter(|rest| !rest.as_os_str().is_empty())
        .unwrap_or(path)
        .display()
        .to_string()
}

/// Whether a tidy path is absolute on any system.
pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/')
        || matches!(path.as_bytes(), [drive, b':', b'/', ..] if drive.is_ascii_alphabetic())
}

/// What follows `folder` in `path`, matching whole segments. The empty folder holds everything.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    if folder.is_empty() || folder.ends_with('/') || rest.is_empty() {
        return Some(rest.trim_start_matches('/'));
    }
    rest.strip_prefix('/')
}

/// Whether a tidy relative path starts by going up.
pub fn leaves_root(path: &str) -> bool {
    below(path, "..").is_some()
}

/// The relative path from `folder` to `path`. Both must be tidy, and relative to the same folder.
pub fn relative_from(folder: &str, path: &str) -> String {
    let mut way = String::new();
    for above in upwards(folder) {
        if let Some(rest) = below(path, above) {
            return tidy(&(way + rest));
        }
        way += "../";
    }
    path.to_owned()
}

pub fn ends_with(path: &str, ending: &str) -> bool {
    path.strip_suffix(ending)
        .is_some_and(|head| head.is_empty() || head.ends_with('/'))
}

pub fn join(folder: &str, rest: &str) -> String {
    match (folder, rest) {
        ("", only) | (only, "") => only.to_owned(),
        _ => format!("{}/{rest}", folder.trim_end_matches('/')),
    }
}

pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// A folder and each one above it, down to the empty one.
pub fn upwards(start: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(start), |inner| {
        (!inner.is_empty()).then(|| folder(inner))
    })
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The deepest folder that holds all of `paths`.
pub fn common_folder<'a>(paths: impl IntoIterator<Item = &'a str>) -> &'a str {
    let mut paths = paths.into_iter();
    let mut common = paths.next().map_or("", folder);
    for path in paths {
        while below(path, common).is_none() {
            common = folder(common);
        }
    }
    common
}

/// noren's folder below the one that an XDG variable names, or else below `usual` in the home folder.
pub fn user_folder(variable: &str, usual: &str) -> Option<PathBuf> {
    let named_by = |variable: &str| {
        let folder = PathBuf::from(std::env::var_os(variable)?);
        folder.is_absolute().then_some(folder)
    };
    let folder = match named_by(variable) {
        Some(folder) => folder,
        None if cfg!(windows) => named_by("APPDATA")?,
        None => std::env::home_dir()?.join(usual),
    };
    Some(folder.join("noren"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_match_by_whole_segments() {
        assert_eq!(tidy(r"C:\m\.\x\..\a.go"), "C:/m/a.go");
        assert_eq!(below("ex/m/a.go", "ex/m"), Some("a.go"));
        assert_eq!(below("ex/mm/a.go", "ex/m"), None);
        assert_eq!(relative_from("/r/m", "/r/m/a"), "a");
        assert_eq!(relative_from("/r/m", "/x/a"), "../../x/a");
        assert_eq!(relative_from("r/m", "r"), "..");
        assert!(ends_with("x/a.go", "a.go"));
        assert!(!ends_with("x/data.go", "a.go"));
        assert_eq!(common_folder(["/m/ab/x.go", "/m/a/y.go"]), "/m");
    }
}
