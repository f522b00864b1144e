//! Arranges one package's entries as a tree.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::base::text::natural_order;
use crate::model::{Entry, IdRange, IdVec, Node, NodeId, PackageId};

/// Appends `entries`, whose names are distinct, to `nodes` in pre-order.
pub(super) fn append(nodes: &mut IdVec<NodeId, Node>, package: PackageId, mut entries: Vec<Entry>) {
    let mut order: Vec<usize> = (0..entries.len()).collect();
    order.par_sort_by(|&a, &b| natural_order(&entries[a].name, &entries[b].name));
    let by_name: FxHashMap<&str, usize> = entries
        .iter()
        .zip(0..)
        .map(|(entry, at)| (&*entry.name, at))
        .collect();
    let mut children: Vec<Vec<usize>> = vec![Vec::new(); entries.len()];
    let mut stack: Vec<(usize, Option<NodeId>)> = Vec::new();
    let parent_of = |entry: &Entry| {
        entry
            .parent_among(|name| by_name.contains_key(name))
            .map(|parent| by_name[parent])
    };
    let parents: Vec<Option<usize>> = entries.par_iter().map(parent_of).collect();
    for at in order.into_iter().rev() {
        match parents[at] {
            Some(parent) => children[parent].push(at),
            None => stack.push((at, None)),
        }
    }
    let first = nodes.next_idx();
    while let Some((at, parent)) = stack.pop() {
        let id = nodes.next_idx();
        nodes.push(Node {
            entry: std::mem::take(&mut entries[at]),
            package,
            parent,
            end: id + 1,
        });
        stack.extend(children[at].iter().map(|&child| (child, Some(id))));
    }
    for id in IdRange::new(first, nodes.next_idx()).iter().rev() {
        if let Some(parent) = nodes[id].parent {
            nodes[parent].end = nodes[parent].end.max(nodes[id].end);
        }
    }
}
