//! Where a worker keeps each live object: the layout of its mutator's slots.

use std::ops::Range;

use gctest_workload::{ARRAY_KINDS, LONG_LIVED_ROOTS, Plan};

pub(super) struct Slots {
    pub long_lived_trees: Range<u32>,
    pub long_lived_arrays: Range<u32>,
    /// For lifetime j, a ring of j slots: each tree replaces the one built j buckets before it.
    /// Lifetime 0 has one slot, which is cleared at once.
    pub tree_rings: Vec<Range<u32>>,
    pub arrays: [Range<u32>; ARRAY_KINDS],
    pub count: u32,
}

impl Slots {
    pub(super) fn new(plan: &Plan) -> Self {
        let mut count = 0;
        let mut take = |length: u32| {
            count += length;
            count - length..count
        };
        Self {
            long_lived_trees: take(LONG_LIVED_ROOTS),
            long_lived_arrays: take(plan.large_arrays.long_lived),
            tree_rings: (0..plan.lifetimes())
                .map(|lifetime| take(lifetime.max(1)))
                .collect(),
            arrays: plan
                .large_arrays
                .kinds
                .each_ref()
                .map(|kind| take(kind.capacity)),
            count,
        }
    }

    pub(super) fn long_lived(&self) -> Range<u32> {
        self.long_lived_trees.start..self.long_lived_arrays.end
    }

    /// For each lifetime, the slot of the tree built in `bucket`, counted across iterations.
    pub(super) fn trees_of(&self, bucket: u64) -> impl Iterator<Item = u32> + '_ {
        self.tree_rings
            .iter()
            .map(move |ring| ring.start + (bucket % ring.len() as u64) as u32)
    }

    /// Places a range that counts from the first array of `kind`.
    pub(super) fn arrays_of(&self, kind: usize, range: Range<u32>) -> Range<u32> {
        let first = self.arrays[kind].start;
        first + range.start..first + range.end
    }
}
