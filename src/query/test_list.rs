//! The test that a user names.

use anyhow::{Result, bail};

use crate::base::{paths, text};
use crate::model::NodeId;
use crate::session::Session;

/// Finds `NAME` or `PACKAGE.NAME`, where any ending of the package's path will do.
pub fn find_test(session: &Session, given: &str) -> Result<NodeId> {
    let coverage = &session.loaded().coverage;
    let spelled_by_go = given.replace(' ', "_");
    let is_named = |node: NodeId, spelling: &str| {
        let entry = &coverage.nodes[node].entry;
        let head = spelling.strip_suffix(entry.label());
        let Some(head) = head.or_else(|| spelling.strip_suffix(&entry.name)) else {
            return false;
        };
        match head.strip_suffix('.') {
            Some(package) => paths::ends_with(coverage.package_of(node), package),
            None => head.is_empty(),
        }
    };
    let in_full = |node: &NodeId| {
        format!(
            "{}.{}",
            coverage.package_of(*node),
            coverage.nodes[*node].entry.label()
        )
    };

    let nodes = coverage.nodes.indices();
    let found: Vec<NodeId> = nodes
        .filter(|&node| is_named(node, given) || is_named(node, &spelled_by_go))
        .collect();
    if let Some(exact) = found.iter().find(|node| in_full(node) == given) {
        return Ok(*exact);
    }
    match found[..] {
        [only] => Ok(only),
        [] => bail!("{given}: no test has this name; `noren tests` lists them"),
        _ => bail!(
            "{given} fits several tests: {}; give one of these",
            text::some_of(found.iter().map(in_full), 10)
        ),
    }
}
