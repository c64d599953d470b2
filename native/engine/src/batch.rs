//! Nodes in the form that a mutator takes them.
//!
//! The plan knows each node's tree, so the sorting is done here, once. A mutator then allocates in
//! the plan's order, and links each tree's nodes in one sweep, with no decision left to make per node.

use gctest_workload::Entry;

/// The most nodes in a batch. The managed mutator holds this many on its stack.
pub(crate) const BATCH_NODES: u64 = 1024;

/// The managed mutator reads this layout.
#[repr(C)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PlacedNode {
    pub class: u16,
    /// Its position once the batch is sorted by tree.
    pub place: u16,
}

/// The next `count` places belong to `tree`. The managed mutator reads this layout.
#[repr(C)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TreeShare {
    pub tree: u16,
    pub count: u16,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Batch {
    /// In order of allocation.
    pub nodes: Vec<PlacedNode>,
    pub shares: Vec<TreeShare>,
}

impl Batch {
    pub(crate) fn new(entries: &[Entry]) -> Self {
        let mut counts = [0; 256];
        for entry in entries {
            counts[usize::from(entry.tree)] += 1;
        }
        let shares: Vec<TreeShare> = (0..)
            .zip(counts)
            .filter(|&(_, count)| count > 0)
            .map(|(tree, count)| TreeShare { tree, count })
            .collect();
        let (mut next_place, mut start) = ([0; 256], 0);
        for share in &shares {
            next_place[usize::from(share.tree)] = start;
            start += share.count;
        }
        let place = |entry: &Entry| {
            let next = &mut next_place[usize::from(entry.tree)];
            *next += 1;
            PlacedNode {
                class: entry.class.into(),
                place: *next - 1,
            }
        };
        Self {
            nodes: entries.iter().map(place).collect(),
            shares,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_sort_the_nodes_by_tree_and_keep_their_order() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let last_tree = random.u8(..);
            let entries: Vec<Entry> = (0..random.u64(..=BATCH_NODES))
                .map(|_| Entry {
                    class: random.u8(..6),
                    tree: random.u8(..=last_tree),
                })
                .collect();
            let batch = Batch::new(&entries);
            let mut sorted: Vec<usize> = (0..entries.len()).collect();
            sorted.sort_by_key(|&index| entries[index].tree);
            let trees: Vec<u16> = batch
                .shares
                .iter()
                .flat_map(|share| vec![share.tree; share.count.into()])
                .collect();
            assert_eq!(trees.len(), entries.len());
            for (place, index) in (0..).zip(sorted) {
                assert_eq!(
                    batch.nodes[index],
                    PlacedNode {
                        class: entries[index].class.into(),
                        place
                    }
                );
                assert_eq!(trees[usize::from(place)], u16::from(entries[index].tree));
            }
        }
    }
}
