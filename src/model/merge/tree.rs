//! Arranges one package's entries as a tree.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::base::text::natural_order;
use crate::model::coverage::TestNode;
use crate::model::entry::Entry;
use crate::model::ids::{IdRange, IdVec, NodeId, PackageId};

/// An entry that is waiting to become a node.
struct Pending {
    entry: usize,
    parent: Option<NodeId>,
}

/// Appends `entries`, whose names are distinct, to `nodes` in pre-order.
pub(super) fn append(
    nodes: &mut IdVec<NodeId, TestNode>,
    package: PackageId,
    mut entries: Vec<Entry>,
) -> IdRange<NodeId> {
    let mut order: Vec<usize> = (0..entries.len()).collect();
    order.par_sort_by(|&a, &b| natural_order(&entries[a].name, &entries[b].name));
    let parents = parents(&entries);

    // Backwards, so that the first of any siblings is on top of the stack.
    let mut children: Vec<Vec<usize>> = vec![Vec::new(); entries.len()];
    let mut stack = Vec::new();
    for entry in order.into_iter().rev() {
        match parents[entry] {
            Some(parent) => children[parent].push(entry),
            None => stack.push(Pending {
                entry,
                parent: None,
            }),
        }
    }

    let first = nodes.next_idx();
    while let Some(Pending { entry, parent }) = stack.pop() {
        let id = nodes.next_idx();
        nodes.push(TestNode {
            entry: std::mem::take(&mut entries[entry]),
            package,
            parent,
            end: id + 1,
        });
        stack.extend(children[entry].iter().map(|&child| Pending {
            entry: child,
            parent: Some(id),
        }));
    }

    let added = IdRange::new(first, nodes.next_idx());
    for id in added.iter().rev() {
        if let Some(parent) = nodes[id].parent {
            nodes[parent].end = nodes[parent].end.max(nodes[id].end);
        }
    }
    added
}

/// Where each entry's parent is among them.
fn parents(entries: &[Entry]) -> Vec<Option<usize>> {
    let names = entries.iter().map(|entry| entry.name.as_str());
    let by_name: FxHashMap<&str, usize> = names.zip(0..).collect();
    entries
        .par_iter()
        .map(|entry| entry.parent_among(|name| by_name.contains_key(name)))
        .map(|parent| parent.map(|name| by_name[name]))
        .collect()
}
