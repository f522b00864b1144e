//! Dependencies that were recorded in another machine's module cache.

use super::tree::SourceTree;
use crate::base::paths;
use crate::source::module::module_cache;
use crate::source::origin::Origin;

/// The local file for a path in another machine's module cache, such as `<their
/// cache>/example.com/!big/lib@v1.2.3/x.go`.
pub(super) fn place_of(path: &str, checkouts: &[SourceTree]) -> Option<Origin> {
    let (module, versioned) = path.split_once("@v")?;
    let (_, inside) = versioned.split_once('/')?;
    // Where their cache's folder ends is not known, so each segment may start the module's path.
    let mut starts = vec![0];
    starts.extend(module.match_indices('/').map(|(slash, _)| slash + 1));
    if let Some(cache) = module_cache() {
        let mut places = starts
            .iter()
            .map(|&start| Origin::Disk(cache.join(&path[start..])));
        if let Some(place) = places.find(Origin::exists) {
            return Some(place);
        }
    }
    starts.iter().find_map(|&start| {
        let import_path = paths::join(&unescaped(&module[start..]), inside);
        let mut places = checkouts
            .iter()
            .filter_map(|tree| tree.modules.place_of(&import_path));
        places.find(Origin::exists)
    })
}

/// Undoes the module cache's escaping, which spells `A` as `!a`.
fn unescaped(escaped: &str) -> String {
    let mut name = String::new();
    let mut characters = escaped.chars();
    while let Some(character) = characters.next() {
        if character != '!' {
            name.push(character);
        } else if let Some(letter) = characters.next() {
            name.push(letter.to_ascii_uppercase());
        }
    }
    name
}
