//! What a plan adds up to: objects, real bytes, and the listing that `gctest plan` prints.

use serde::{Deserialize, Serialize};

use crate::{
    ARRAY_KINDS, ArrayKindPlan, CLASSES, LONG_LIVED_ROOTS, NOMINAL_BYTES, NodeTable, Plan,
};

/// The objects of one thread, planned or counted. Roots are apart from the nodes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Counts {
    /// By class.
    pub long_lived_nodes: Vec<u64>,
    pub long_lived_roots: u64,
    /// By class, over all iterations.
    pub stress_nodes: Vec<u64>,
    pub stress_roots: u64,
    pub stress_nodes_by_lifetime: Vec<u64>,
    /// By element type: byte, char, int, long.
    pub stress_large_arrays: Vec<u64>,
}

/// The real size of each object on one heap.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ObjectSizes {
    /// By class.
    pub node_bytes: [u64; CLASSES],
    /// What an array takes beyond its payload.
    pub array_header_bytes: u64,
}

impl ObjectSizes {
    /// The sizes on 64-bit .NET. Only for estimates: a run measures its own.
    pub const DOTNET_64: Self = Self {
        node_bytes: [32, 40, 56, 112, 208, 352],
        array_header_bytes: 24,
    };

    /// The bytes of `counts` and of `long_lived_arrays` more arrays.
    pub fn bytes_of(
        &self,
        counts: &Counts,
        long_lived_arrays: u64,
        array_payload_bytes: u64,
    ) -> u64 {
        let nodes = |by_class: &[u64]| -> u64 {
            by_class
                .iter()
                .zip(self.node_bytes)
                .map(|(count, bytes)| count * bytes)
                .sum()
        };
        let arrays = long_lived_arrays + counts.stress_large_arrays.iter().sum::<u64>();
        nodes(&counts.long_lived_nodes)
            + nodes(&counts.stress_nodes)
            + nodes(&[counts.long_lived_roots + counts.stress_roots])
            + arrays * (array_payload_bytes + self.array_header_bytes)
    }
}

/// A plan in full, as `gctest plan --json` prints it.
#[derive(Debug, Serialize)]
pub struct PlanListing {
    threads: u32,
    iterations: u32,
    bytes_per_thread: u64,
    long_lived_small_bytes: u64,
    long_lived_large_arrays: u32,
    buckets_per_iteration: u32,
    table_length: usize,
    size_thresholds: [u32; CLASSES],
    lifetime_thresholds: [Vec<u32>; CLASSES],
    large_arrays: [ArrayKindPlan; ARRAY_KINDS],
    large_release_counts: [Vec<u32>; ARRAY_KINDS],
    thread0_sizes_first32: Vec<u8>,
    thread0_lifetimes_first32: Vec<u8>,
    pub per_thread: Vec<Counts>,
}

impl Plan {
    /// What the thread that owns `table` allocates in a whole run.
    pub fn counts(&self, table: &NodeTable) -> Counts {
        let stress = (0..self.buckets_per_thread()).fold(0, |position, _| {
            position + table.nodes_for(position, self.bucket_bytes)
        });
        let (long_lived_nodes, _) = self.tally(table, table.long_lived_nodes(self));
        let (stress_nodes, stress_nodes_by_lifetime) = self.tally(table, stress);
        let arrays = |kind: &ArrayKindPlan| {
            kind.per_iteration(self.buckets_per_iteration) * u64::from(self.iterations)
        };
        Counts {
            long_lived_nodes,
            long_lived_roots: LONG_LIVED_ROOTS.into(),
            stress_nodes,
            stress_roots: self.buckets_per_thread() * u64::from(self.lifetimes()),
            stress_nodes_by_lifetime,
            stress_large_arrays: self.large_arrays.kinds.iter().map(arrays).collect(),
        }
    }

    /// The first `nodes` of a phase, by class and by lifetime.
    fn tally(&self, table: &NodeTable, nodes: u64) -> (Vec<u64>, Vec<u64>) {
        let length = table.entries().len() as u64;
        let (laps, rest) = (nodes / length, nodes % length);
        let mut by_class = vec![0; CLASSES];
        let mut by_lifetime = vec![0; self.lifetimes() as usize];
        for (index, entry) in (0..).zip(table.entries()) {
            let uses = laps + u64::from(index < rest);
            by_class[usize::from(entry.class)] += uses;
            by_lifetime[usize::from(entry.tree)] += uses;
        }
        (by_class, by_lifetime)
    }

    pub fn listing(&self) -> PlanListing {
        self.listing_with_progress(|_| {})
    }

    /// How many table entries a listing has to draw, which is what its time depends on.
    pub fn listing_entries(&self) -> u64 {
        self.table_length as u64 * u64::from(self.threads)
    }

    /// Tells `progress` the share that is done, before each thread's table.
    pub fn listing_with_progress(&self, mut progress: impl FnMut(f64)) -> PlanListing {
        let first_table = NodeTable::new(self, 0);
        let first_entries = first_table.slice(0, 32);
        PlanListing {
            threads: self.threads,
            iterations: self.iterations,
            bytes_per_thread: self.bytes_per_thread,
            long_lived_small_bytes: self.long_lived_small_bytes,
            long_lived_large_arrays: self.large_arrays.long_lived,
            buckets_per_iteration: self.buckets_per_iteration,
            table_length: self.table_length,
            size_thresholds: self.size_thresholds,
            lifetime_thresholds: self.lifetime_thresholds.clone(),
            large_arrays: self.large_arrays.kinds.clone(),
            large_release_counts: self
                .large_arrays
                .kinds
                .clone()
                .map(|kind| kind.released_by_age),
            thread0_sizes_first32: first_entries.iter().map(|entry| entry.class).collect(),
            thread0_lifetimes_first32: first_entries.iter().map(|entry| entry.tree).collect(),
            per_thread: (0..self.threads)
                .inspect(|&thread| progress(f64::from(thread) / f64::from(self.threads)))
                .map(|thread| self.counts(&NodeTable::new(self, thread)))
                .collect(),
        }
    }

    /// An estimate of the most bytes that all threads keep reachable at once. A heap needs more.
    pub fn peak_live_bytes(&self, sizes: &ObjectSizes) -> u64 {
        let (mut nominal, mut real, mut real_buckets_held) = (0.0, 0.0, 0.0);
        for (class, share) in shares(&self.size_thresholds).enumerate() {
            let bytes = share * sizes.node_bytes[class] as f64;
            // A tree is held while its own bucket is built, and for its lifetime after that.
            let lifetimes = (1..).zip(shares(&self.lifetime_thresholds[class]));
            let held: f64 = lifetimes
                .map(|(buckets, share)| f64::from(buckets) * share)
                .sum();
            nominal += share * NOMINAL_BYTES[class] as f64;
            real += bytes;
            real_buckets_held += bytes * held.min(self.buckets_per_thread() as f64);
        }
        let nodes = (self.long_lived_small_bytes as f64 * real
            + self.bucket_bytes as f64 * real_buckets_held)
            / nominal;
        let stress_arrays: u64 = self
            .large_arrays
            .kinds
            .iter()
            .map(|kind| self.most_held(kind))
            .sum();
        let arrays = (u64::from(self.large_arrays.long_lived) + stress_arrays)
            * (self.large_arrays.payload_bytes + sizes.array_header_bytes);
        (nodes as u64 + arrays) * u64::from(self.threads)
    }

    fn most_held(&self, kind: &ArrayKindPlan) -> u64 {
        let (mut held, mut most) = (0, 0);
        for bucket in 0..self.buckets_per_iteration {
            held += kind.allocated_in(bucket).len();
            most = most.max(held);
            held -= kind
                .released_in(bucket)
                .map(|slots| slots.len())
                .sum::<usize>();
        }
        most as u64
    }
}

/// The share of draws that falls under each threshold and no earlier one.
fn shares(thresholds: &[u32]) -> impl Iterator<Item = f64> + '_ {
    thresholds.iter().scan(0, |below, &threshold| {
        let threshold = threshold.min(1000);
        Some(f64::from(threshold - std::mem::replace(below, threshold)) / 1000.0)
    })
}
