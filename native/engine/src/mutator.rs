//! What the tree workload needs from a heap. Each call is a batch; the engine decides everything.

use std::ops::Range;

use gctest_record::{HeapSample, ObjectSizes};
use gctest_workload::{ARRAY_KINDS, CLASSES};

use crate::{Batch, Stop};

/// A heap that trees can be built on: .NET's, or the native reference.
pub trait TreeHeap: Send + Sync {
    /// Measures the objects, since 32-bit runtimes differ.
    fn object_sizes(&self) -> Result<ObjectSizes, Stop>;

    /// A mutator that can build `trees` at once and hold `slots` objects, all made up front.
    fn mutator(
        &self,
        trees: u32,
        slots: u32,
        array_bytes: u32,
    ) -> Result<Box<dyn Mutator + '_>, Stop>;

    /// Every byte allocated so far, on all threads.
    fn allocated_bytes(&self) -> Result<u64, Stop>;

    /// The heap's own figures. The engine adds the time and the resident memory.
    fn sample(&self) -> Result<HeapSample, Stop>;

    /// The bytes that are reachable. A heap with a collector must first collect, leaving no gaps.
    fn live_bytes(&self) -> Result<u64, Stop> {
        Ok(self.sample()?.in_use_bytes)
    }

    /// Computes for some microseconds without allocating, where a collection can stop the thread.
    fn compute(&self) -> Result<(), Stop>;
}

/// Allocates for one worker: the objects asked for, and nothing else.
pub trait Mutator {
    /// Allocates the roots of trees `0..trees`.
    fn plant(&mut self, trees: u32) -> Result<(), Stop>;

    /// Allocates the batch's nodes in order, and links them. Trees fill level by level, left first.
    fn grow(&mut self, batch: &Batch) -> Result<(), Stop>;

    /// Moves tree `i` to `slots[i]`, dropping what was there.
    fn settle(&mut self, slots: &[u32]) -> Result<(), Stop>;

    /// Fills `slots` with large arrays. A marked one is of bytes, with 0xFF in every 100th.
    fn allocate_arrays(&mut self, kind: u32, slots: Range<u32>, marked: bool) -> Result<(), Stop>;

    fn release(&mut self, slots: Range<u32>) -> Result<(), Stop>;

    /// How many of `slots` hold a tree, or an array whose marks are intact.
    fn count_intact(&mut self, slots: Range<u32>) -> Result<u32, Stop>;

    /// What was allocated since the last tally.
    fn tally(&mut self) -> Result<Tally, Stop>;
}

/// Objects, as a mutator counted them while allocating.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tally {
    pub roots: u64,
    pub nodes_by_class: [u64; CLASSES],
    pub nodes_by_tree: Vec<u64>,
    pub arrays_by_kind: [u64; ARRAY_KINDS],
}
