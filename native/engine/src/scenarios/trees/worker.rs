//! One thread's part of the tree workload. docs/scenarios/trees.md gives the order of its steps.

use std::ops::{ControlFlow, Range};

use gctest_record::{Counts, HeapSample, ThreadResult};
use gctest_workload::{Entry, LONG_LIVED_ROOTS, NodeTable, Plan};
use tracing::info;

use super::pace::Pacer;
use super::slots::Slots;
use crate::batch::BATCH_NODES;
use crate::phase::Phase;
use crate::{Batch, Mutator, Stop, Tally, TreeHeap};

/// Small enough that a cancelled run stops within a second on a slow device.
const BATCH_ARRAY_BYTES: u64 = 8 << 20;
const BYTE_ARRAYS: u32 = 0;

/// What a worker did, whether or not it finished.
pub(super) struct WorkerResult {
    pub result: ThreadResult,
    pub heap_samples: Vec<HeapSample>,
    /// Long-lived trees and arrays that were gone or changed at the end.
    pub damaged: u64,
    pub outcome: Result<(), Stop>,
}

pub(super) struct Worker<'a> {
    id: u32,
    plan: &'a Plan,
    pacer: &'a Pacer<'a>,
    mutator: Box<dyn Mutator + 'a>,
    table: NodeTable,
    /// The table, ready to hand over.
    batches: Vec<Batch>,
    slots: Slots,
    /// Nodes and buckets of the stress phase so far.
    position: u64,
    buckets: u64,
    iterations_done: u32,
    heap_samples: Vec<HeapSample>,
}

impl<'a> Worker<'a> {
    /// Does all that can be done before the measured phase.
    pub(super) fn new(
        id: u32,
        plan: &'a Plan,
        heap: &'a dyn TreeHeap,
        pacer: &'a Pacer<'a>,
    ) -> Result<Self, Stop> {
        let slots = Slots::new(plan);
        let trees = plan.lifetimes().max(LONG_LIVED_ROOTS);
        let mutator = heap.mutator(trees, slots.count, plan.large_arrays.payload_bytes as u32)?;
        let table = NodeTable::unless_stopped(plan, id, || pacer.proceed())?;
        let batches = table
            .entries()
            .chunks(BATCH_NODES as usize)
            .map(|entries| pacer.proceed().map(|()| Batch::new(entries)))
            .collect::<Result<_, _>>()?;
        Ok(Self {
            id,
            plan,
            pacer,
            mutator,
            table,
            batches,
            slots,
            position: 0,
            buckets: 0,
            iterations_done: 0,
            heap_samples: Vec::new(),
        })
    }

    pub(super) fn work(mut self, phase: Phase) -> WorkerResult {
        let start_ns = phase.elapsed_ns();
        let built = self.build_long_lived();
        let long_lived = self.mutator.tally();
        let stressed = built.and_then(|()| self.stress(phase));
        let wall_ns = phase.elapsed_ns() - start_ns;
        let stress = self.mutator.tally();
        let kept = self.slots.long_lived();
        let damaged = stressed
            .and_then(|()| Ok(kept.len() as u64 - u64::from(self.mutator.count_intact(kept)?)));
        let outcome = damaged
            .clone()
            .and(long_lived.clone())
            .and(stress.clone())
            .map(drop);
        WorkerResult {
            result: self.result(
                wall_ns,
                long_lived.unwrap_or_default(),
                stress.unwrap_or_default(),
            ),
            heap_samples: self.heap_samples,
            damaged: damaged.unwrap_or(0),
            outcome,
        }
    }

    fn result(&self, wall_ns: u64, long_lived: Tally, mut stress: Tally) -> ThreadResult {
        stress
            .nodes_by_tree
            .truncate(self.plan.lifetimes() as usize);
        ThreadResult {
            wall_ns,
            iterations_done: self.iterations_done,
            long_lived_large_arrays: long_lived.arrays_by_kind.iter().sum(),
            counts: Counts {
                long_lived_nodes: long_lived.nodes_by_class.into(),
                long_lived_roots: long_lived.roots,
                stress_nodes: stress.nodes_by_class.into(),
                stress_roots: stress.roots,
                stress_nodes_by_lifetime: stress.nodes_by_tree,
                stress_large_arrays: stress.arrays_by_kind.into(),
            },
        }
    }

    fn build_long_lived(&mut self) -> Result<(), Stop> {
        info!("Thread-{} ----- Build long lived trees -----", self.id);
        self.mutator.plant(LONG_LIVED_ROOTS)?;
        let mut batch = Vec::new();
        let (mut done, nodes) = (0, self.table.long_lived_nodes(self.plan));
        while done < nodes {
            self.pacer.proceed()?;
            let entries = self.table.slice(done, BATCH_NODES.min(nodes - done));
            batch.clear();
            batch.extend((done..).zip(entries).map(|(node, &entry)| Entry {
                tree: long_lived_tree(node),
                ..entry
            }));
            self.mutator.grow(&Batch::new(&batch))?;
            done += batch.len() as u64;
        }
        self.mutator
            .settle(&Vec::from_iter(self.slots.long_lived_trees.clone()))?;

        info!("Thread-{} ----- Build long lived byte array -----", self.id);
        self.allocate_arrays(BYTE_ARRAYS, self.slots.long_lived_arrays.clone(), true)
    }

    fn stress(&mut self, phase: Phase) -> Result<(), Stop> {
        info!("Thread-{} ----- Stress test -----", self.id);
        while Some(self.iterations_done) != self.pacer.iterations {
            if self.iterate(phase)?.is_break() {
                break;
            }
            self.iterations_done += 1;
            if self.id == 0 {
                self.heap_samples.push(phase.sample_heap()?);
                if let Some(iterations) = self.pacer.iterations {
                    info!("{}%", self.iterations_done * 100 / iterations);
                }
            }
        }
        Ok(())
    }

    fn iterate(&mut self, phase: Phase) -> Result<ControlFlow<()>, Stop> {
        for arrays in self.slots.arrays.clone() {
            self.mutator.release(arrays)?;
        }
        for bucket in 0..self.plan.buckets_per_iteration {
            if self
                .pacer
                .pace
                .before_bucket(phase, self.id, self.buckets)?
                .is_break()
            {
                return Ok(ControlFlow::Break(()));
            }
            self.build_trees()?;
            self.turn_over_arrays(bucket)?;
            self.buckets += 1;
        }
        Ok(ControlFlow::Continue(()))
    }

    fn build_trees(&mut self) -> Result<(), Stop> {
        self.mutator.plant(self.plan.lifetimes())?;
        let end = self.position + self.table.nodes_for(self.position, self.plan.bucket_bytes);
        while self.position < end {
            self.pacer.proceed()?;
            let index = self.position % self.table.entries().len() as u64;
            let to_next_batch = BATCH_NODES - index % BATCH_NODES;
            let entries = self
                .table
                .slice(index, to_next_batch.min(end - self.position));
            // A bucket starts and ends in the middle of a batch.
            match &self.batches[(index / BATCH_NODES) as usize] {
                whole if whole.nodes.len() == entries.len() => self.mutator.grow(whole)?,
                _ => self.mutator.grow(&Batch::new(entries))?,
            }
            self.position += entries.len() as u64;
        }
        self.mutator
            .settle(&Vec::from_iter(self.slots.trees_of(self.buckets)))?;
        self.mutator.release(self.slots.tree_rings[0].clone())
    }

    fn turn_over_arrays(&mut self, bucket: u32) -> Result<(), Stop> {
        let kinds = &self.plan.large_arrays.kinds;
        for (kind, plan) in kinds.iter().enumerate() {
            self.allocate_arrays(
                kind as u32,
                self.slots.arrays_of(kind, plan.allocated_in(bucket)),
                false,
            )?;
        }
        for (kind, plan) in kinds.iter().enumerate() {
            for released in plan.released_in(bucket) {
                self.mutator.release(self.slots.arrays_of(kind, released))?;
            }
        }
        Ok(())
    }

    fn allocate_arrays(&mut self, kind: u32, slots: Range<u32>, marked: bool) -> Result<(), Stop> {
        let batch = (BATCH_ARRAY_BYTES / self.plan.large_arrays.payload_bytes).max(1) as u32;
        for first in slots.clone().step_by(batch as usize) {
            self.pacer.proceed()?;
            self.mutator
                .allocate_arrays(kind, first..slots.end.min(first + batch), marked)?;
        }
        Ok(())
    }
}

/// Parents are taken in order of allocation across all four trees, so each level fills tree by tree.
fn long_lived_tree(node: u64) -> u8 {
    // Number the roots 4 to 7, as in one binary heap: a node's top three bits are then its root.
    let number = node + 2 * u64::from(LONG_LIVED_ROOTS);
    (number >> (number.ilog2() - 2)) as u8 - LONG_LIVED_ROOTS as u8
}

#[cfg(test)]
mod tests {
    #[test]
    fn long_lived_nodes_join_the_tree_of_their_parent() {
        let mut tree_of: Vec<u8> = vec![0, 1, 2, 3];
        for node in 0..5000 {
            tree_of.push(tree_of[node / 2]);
            assert_eq!(super::long_lived_tree(node as u64), tree_of[node + 4]);
        }
    }
}
