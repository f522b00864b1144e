//! The files and folders that a Go file names, in strings and in `//go:embed`. It goes by patterns,
//! as every file is read and a place too many does no harm.

use std::path::Path;
use std::sync::LazyLock;

use globset::Glob;
use regex::Regex;

use crate::base::disk::files_in;
use crate::base::paths;

/// Folders that never count as named. Tests name them to leave them out, and would be selected
/// whenever they change.
const NEVER_READ: [&str; 3] = [".git", ".noren", "node_modules"];

/// Matches a Go string, with any `".."` before it in a `filepath.Join`.
static STRING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:"[./]+",\s*)*(?:"[^"\\\n]*"|`[^`\n]*`)"#).expect("a valid pattern")
});
static BETWEEN_STRINGS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"",\s*["`]"#).expect("a valid pattern"));

/// The existing files and folders that a Go file names. One in a string counts only if
/// `is_overlooked` holds for it.
pub(super) fn places(
    root: &Path,
    file: &str,
    text: &[u8],
    is_overlooked: &dyn Fn(&str) -> bool,
) -> Vec<String> {
    let text = String::from_utf8_lossy(text);
    let folder = paths::folder(file);
    let mut places = Vec::new();
    for line in text.lines() {
        if let Some(patterns) = line.trim_start().strip_prefix("//go:embed ") {
            for pattern in shlex::split(&patterns.replace('`', "\"")).unwrap_or_default() {
                places.extend(fitting(root, folder, pattern.trim_start_matches("all:")));
            }
        }
    }
    for found in STRING.find_iter(&text) {
        let joined = BETWEEN_STRINGS.replace_all(found.as_str(), "/");
        let path = joined.trim_matches(['"', '`']);
        // A program's own name is often also that of its binary.
        if file.ends_with("_test.go") || path.contains(['.', '/']) {
            places.extend(place_of(root, folder, path, is_overlooked));
        }
    }
    places
}

/// The strings that could be the import path of a package in a hidden folder.
pub(super) fn hidden_packages(text: &[u8]) -> Vec<String> {
    static IMPORT: LazyLock<regex::bytes::Regex> = LazyLock::new(|| {
        regex::bytes::Regex::new(r#"(?-u)"(\w[\w./~-]*/\.\w[\w./~-]*)""#).expect("a valid pattern")
    });
    let paths = IMPORT
        .captures_iter(text)
        .map(|found| String::from_utf8_lossy(&found[1]).into_owned());
    paths
        .filter(|path| !path.split('/').any(|part| NEVER_READ.contains(&part)))
        .collect()
}

/// The overlooked file or folder that a string names, if any. The string may be a pattern, or the
/// start of one, so the nearest folder that exists stands for it.
fn place_of(
    root: &Path,
    folder: &str,
    path: &str,
    is_overlooked: &dyn Fn(&str) -> bool,
) -> Option<String> {
    if path.len() > 200 || paths::is_absolute(path) {
        return None;
    }
    let name = paths::tidy(&paths::join(folder, path));
    if name.split('/').any(|part| NEVER_READ.contains(&part)) {
        return None;
    }
    let own = root.join(folder);
    let is_candidate =
        |name: &&str| is_overlooked(name) && !own.starts_with(paths::absolute(&root.join(name)));
    let mut candidates = paths::upwards(&name).take_while(is_candidate);
    let found = candidates.find(|name| root.join(name).exists())?;
    // It may leave the root and come back.
    Some(paths::relative_from(
        &paths::slashed(root),
        &paths::slashed(&root.join(found)),
    ))
}

fn fitting(root: &Path, folder: &str, pattern: &str) -> Vec<String> {
    let mut names = vec![folder.to_owned()];
    for part in pattern.split('/') {
        let Ok(glob) = Glob::new(part).map(|glob| glob.compile_matcher()) else {
            return Vec::new();
        };
        let mut inner = Vec::new();
        for name in &names {
            for path in files_in(&root.join(name)) {
                let file_name = path.file_name().unwrap_or_default().to_string_lossy();
                if glob.is_match(&*file_name) {
                    inner.push(paths::join(name, &file_name));
                }
            }
        }
        names = inner;
    }
    names
}
