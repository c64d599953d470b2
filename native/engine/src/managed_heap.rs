//! The tree workload on the managed heap. `dotnet/Mutator/Trees/TreeCalls.cs` has the other side.

use std::ops::Range;

use gctest_record::{HeapSample, ObjectSizes};
use gctest_workload::{ARRAY_KINDS, CLASSES};

use crate::calls::{answer, call};
use crate::managed::{ManagedRuntime, known};
use crate::{Batch, Calls, Mutator, Stop, Tally, TreeHeap};

answer! {
    HeapSample: |[in_use_bytes, size, fragmented, committed]| Self {
        in_use_bytes,
        heap_size_bytes: known(size),
        fragmented_bytes: known(fragmented),
        committed_bytes: known(committed),
        ..Self::default()
    };
}

impl TreeHeap for ManagedRuntime {
    fn object_sizes(&self) -> Result<ObjectSizes, Stop> {
        // The class after the nodes' is an empty array.
        let measure = |class: u32| call!(self.calls, "trees.measure_object", class);
        let mut node_bytes = [0; CLASSES];
        for (class, bytes) in (0..).zip(&mut node_bytes) {
            *bytes = measure(class)?;
        }
        Ok(ObjectSizes {
            node_bytes,
            array_header_bytes: measure(CLASSES as u32)?,
        })
    }

    fn mutator(&self, trees: u32, slots: u32, bytes: u32) -> Result<Box<dyn Mutator + '_>, Stop> {
        Ok(Box::new(ManagedMutator {
            calls: &self.calls,
            id: call!(self.calls, "trees.create", trees, slots, bytes)?,
            trees,
        }))
    }

    fn allocated_bytes(&self) -> Result<u64, Stop> {
        call!(self.calls, "runtime.read_allocated_bytes")
    }

    fn sample(&self) -> Result<HeapSample, Stop> {
        call!(self.calls, "runtime.read_heap")
    }

    fn live_bytes(&self) -> Result<u64, Stop> {
        call!(self.calls, "trees.measure_live")
    }

    fn compute(&self) -> Result<(), Stop> {
        call!(self.calls, "trees.compute")
    }
}

struct ManagedMutator<'a> {
    calls: &'a Calls,
    /// A `GCHandle`.
    id: u64,
    trees: u32,
}

impl Mutator for ManagedMutator<'_> {
    fn plant(&mut self, trees: u32) -> Result<(), Stop> {
        call!(self.calls, "trees.plant", self.id, trees)
    }

    fn grow(&mut self, Batch { nodes, shares }: &Batch) -> Result<(), Stop> {
        call!(self.calls, "trees.grow", self.id, &nodes[..], &shares[..])
    }

    fn settle(&mut self, slots: &[u32]) -> Result<(), Stop> {
        call!(self.calls, "trees.settle", self.id, slots)
    }

    fn allocate_arrays(&mut self, kind: u32, slots: Range<u32>, marked: bool) -> Result<(), Stop> {
        let marked = u32::from(marked);
        call!(self.calls, "trees.arrays", self.id, kind, slots, marked)
    }

    fn release(&mut self, slots: Range<u32>) -> Result<(), Stop> {
        call!(self.calls, "trees.release", self.id, slots)
    }

    fn count_intact(&mut self, slots: Range<u32>) -> Result<u32, Stop> {
        call!(self.calls, "trees.count_intact", self.id, slots)
    }

    fn tally(&mut self) -> Result<Tally, Stop> {
        let mut counts = vec![0u64; 1 + CLASSES + ARRAY_KINDS + self.trees as usize];
        let () = call!(self.calls, "trees.take_tally", self.id, &mut counts[..])?;
        let mut counts = counts.into_iter();
        let mut next = |_| counts.next().unwrap_or_default();
        Ok(Tally {
            roots: next(0),
            nodes_by_class: std::array::from_fn(&mut next),
            arrays_by_kind: std::array::from_fn(&mut next),
            nodes_by_tree: counts.collect(),
        })
    }
}

impl Drop for ManagedMutator<'_> {
    fn drop(&mut self) {
        let _: Result<(), Stop> = call!(self.calls, "trees.destroy", self.id);
    }
}
