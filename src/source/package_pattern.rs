//! Package patterns, such as `./cmd/...`.

use std::path::Path;

use regex::Regex;

use super::module::Project;
use crate::base::paths;

/// A pattern that was given in `folder`, in terms of import paths. It gives several for one
/// that names all modules, and none for one outside the project.
pub fn by_import_path(project: &Project, folder: &Path, pattern: &str) -> Vec<String> {
    if matches!(pattern, "all" | "work") {
        let modules = project.module_paths();
        return modules.map(|module| format!("{module}/...")).collect();
    }
    let is_folder = pattern.starts_with('.') && !pattern.starts_with("...");
    if is_folder || paths::is_absolute(pattern) {
        let place = paths::absolute(&folder.join(pattern));
        return Vec::from_iter(project.import_path(&place));
    }
    vec![pattern.to_owned()]
}

/// Whether an import path fits a pattern of import paths. `...` stands for any text, and `a/...`
/// takes in `a` itself.
pub fn fits(pattern: &str, import_path: &str) -> bool {
    if !pattern.contains("...") {
        return pattern == import_path;
    }
    let (start, ending) = match pattern.strip_suffix("/...") {
        Some(start) => (start, "(/.*)?"),
        None => (pattern, ""),
    };
    if !start.contains("...") {
        return paths::below(import_path, start).is_some();
    }
    let start = regex::escape(start).replace(r"\.\.\.", ".*");
    Regex::new(&format!("^{start}{ending}$")).is_ok_and(|pattern| pattern.is_match(import_path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_fits_as_go_has_it() {
        let cases = [
            ("m/a", "m/a"),
            ("m/a/...", "m/a m/a/b"),
            ("m/a...", "m/a m/a/b m/ab"),
            (".../b", "m/a/b m/b"),
            ("m/...", "m m/a m/a/b m/ab m/b"),
        ];
        for (pattern, expected) in cases {
            let mut packages = vec!["m", "m/a", "m/a/b", "m/ab", "m/b"];
            packages.retain(|package| fits(pattern, package));
            assert_eq!(packages.join(" "), expected, "{pattern}");
        }
    }
}
