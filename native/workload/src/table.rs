//! A thread's endless sequence of nodes: a random table, read round and round.

use std::convert::Infallible;

use crate::random::SubtractiveRandom;
use crate::{NOMINAL_BYTES, Plan};

/// Entries between stored running totals. Larger saves memory; smaller saves time per bucket.
const BLOCK: usize = 64;

/// One node to allocate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Entry {
    pub class: u8,
    /// The tree that the node joins. In a [`NodeTable`] this is its lifetime in buckets.
    pub tree: u8,
}

impl Entry {
    fn nominal_bytes(self) -> u64 {
        NOMINAL_BYTES[usize::from(self.class)]
    }
}

/// Positions count nodes from the start of a phase, and wrap at the table's end.
pub struct NodeTable {
    entries: Vec<Entry>,
    /// Nominal bytes before each block, so that a budget is spent by search and not node by node.
    bytes_before_block: Vec<u64>,
    total_bytes: u64,
}

impl NodeTable {
    pub fn new(plan: &Plan, thread: u32) -> Self {
        let Ok(table) = Self::unless_stopped(plan, thread, || Ok::<_, Infallible>(()));
        table
    }

    /// The largest tables take seconds on a busy machine, so `proceed` is asked all along.
    pub fn unless_stopped<E>(
        plan: &Plan,
        thread: u32,
        proceed: impl Fn() -> Result<(), E>,
    ) -> Result<Self, E> {
        let mut sizes = SubtractiveRandom::new(thread);
        let mut lifetimes = SubtractiveRandom::new(thread + plan.threads);
        let class_of = outcomes(&plan.size_thresholds);
        let lifetime_of = plan.lifetime_thresholds.each_ref().map(|row| outcomes(row));
        let mut draw = || {
            let class = class_of[sizes.below_1000() as usize];
            let tree = lifetime_of[usize::from(class)][lifetimes.below_1000() as usize];
            Entry { class, tree }
        };
        let mut entries = Vec::with_capacity(plan.table_length);
        let mut bytes_before_block = Vec::with_capacity(plan.table_length.div_ceil(BLOCK));
        let mut total_bytes = 0;
        for start in (0..plan.table_length).step_by(BLOCK) {
            proceed()?;
            entries.resize_with(plan.table_length.min(start + BLOCK), &mut draw);
            bytes_before_block.push(total_bytes);
            total_bytes += nominal_bytes(&entries[start..]);
        }
        Ok(Self {
            entries,
            bytes_before_block,
            total_bytes,
        })
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Up to `most` entries from `position`, stopping at the table's end.
    pub fn slice(&self, position: u64, most: u64) -> &[Entry] {
        let rest = &self.entries[self.index(position)..];
        &rest[..most.min(rest.len() as u64) as usize]
    }

    /// The nodes allocated from `position` until `budget` is used up. The last may overshoot.
    pub fn nodes_for(&self, position: u64, budget: u64) -> u64 {
        if budget == 0 {
            return 0;
        }
        let start = self.index(position);
        let block = start / BLOCK;
        let before =
            self.bytes_before_block[block] + nominal_bytes(&self.entries[block * BLOCK..start]);
        let last_byte = before + budget - 1;
        let laps = last_byte / self.total_bytes;
        let last = self.index_holding(last_byte % self.total_bytes);
        laps * self.entries.len() as u64 + last as u64 + 1 - start as u64
    }

    /// The long-lived phase allocates nodes in pairs.
    pub fn long_lived_nodes(&self, plan: &Plan) -> u64 {
        self.nodes_for(0, plan.long_lived_small_bytes)
            .next_multiple_of(2)
    }

    fn index(&self, position: u64) -> usize {
        (position % self.entries.len() as u64) as usize
    }

    fn index_holding(&self, byte: u64) -> usize {
        let block = self
            .bytes_before_block
            .partition_point(|&before| before <= byte)
            - 1;
        let mut index = block * BLOCK;
        let mut end = self.bytes_before_block[block] + self.entries[index].nominal_bytes();
        while end <= byte {
            index += 1;
            end += self.entries[index].nominal_bytes();
        }
        index
    }
}

/// What each draw picks. A search for every draw would spend its time on mispredicted branches.
fn outcomes(thresholds: &[u32]) -> [u8; 1000] {
    std::array::from_fn(|draw| {
        let index = thresholds
            .iter()
            .position(|&threshold| (draw as u32) < threshold);
        index.expect("the last threshold is above every draw") as u8
    })
}

fn nominal_bytes(entries: &[Entry]) -> u64 {
    entries.iter().map(|entry| entry.nominal_bytes()).sum()
}
