//! Missed frames, and where their time went.

use serde::{Deserialize, Serialize};

use crate::gc::in_time_order;
use crate::{Collection, Pause};

/// The outcome of the `frames` scenario. Its latencies are among the measurements.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Frames {
    pub period_ns: u64,
    /// Frames that were due.
    pub count: u64,
    pub missed: Vec<MissedFrame>,
    /// One for each of `missed`, in the same order. Version 0.1.0 has none.
    #[serde(default)]
    pub splits: Vec<LatencySplit>,
}

/// A frame that ended after the next one was due.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MissedFrame {
    pub frame: u64,
    pub due_ns: u64,
    /// From when it was due to when it ended.
    pub latency_ns: u64,
    /// The `index` of the collection that delayed it most. Null unless pauses are the largest
    /// part of its delay.
    pub collection: Option<u64>,
}

/// A missed frame's latency, in parts that add up to it. A frame that could not start on time takes
/// its late start from the frame before, in the proportions of that frame's delay.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct LatencySplit {
    /// In the collector's pauses. Null without GC events.
    pub paused_ns: Option<u64>,
    /// Ready to run, outside pauses, with no CPU free. Null where the kernel does not count it.
    pub cpu_wait_ns: Option<u64>,
    /// The frame's own work, any other delay, and the parts that are null.
    pub rest_ns: u64,
}

impl LatencySplit {
    /// What came on top of the frame's own work: pauses, waiting for a CPU, and anything else.
    pub fn delays_ns(&self, work_ns: u64) -> [u64; 3] {
        let [paused, waited] = [self.paused_ns, self.cpu_wait_ns].map(Option::unwrap_or_default);
        [paused, waited, self.rest_ns.saturating_sub(work_ns)]
    }
}

impl Frames {
    /// The whole percentages of pauses, of waiting for a CPU and of anything else, which add up. Each miss counts
    /// alike, and is shared in proportion to the delay that each added. `None` without a miss.
    pub fn delay_percents(&self, work_ns: u64) -> Option<[f64; 3]> {
        let each = self.splits.iter().map(|split| {
            let delays = split.delays_ns(work_ns).map(|ns| ns as f64);
            let whole = delays.iter().sum::<f64>().max(1.0) * self.splits.len() as f64;
            delays.map(|ns| ns / whole)
        });
        let shares = each.reduce(|a, b| [0, 1, 2].map(|cause| a[cause] + b[cause]))?;
        let mut total = 0.0_f64;
        Some(shares.map(|share| {
            let before = total.round();
            total += share * 100.0;
            total.round() - before
        }))
    }

    /// Fills `splits`, and each miss's `collection`. `work_ns` is the CPU time that a frame needs.
    /// `cpu_waits_ns` has, for each miss, how long the thread waited for a CPU since the frame before.
    pub fn split_misses(
        &mut self,
        work_ns: u64,
        collections: Option<&[Collection]>,
        cpu_waits_ns: Option<&[u64]>,
    ) {
        let pauses = in_time_order(collections.unwrap_or_default());
        self.splits.clear();
        let (mut free_at_ns, mut delays) = (0, [0; 3]);
        // The collection with the most paused time in `delays`, after that time.
        let mut worst: Option<(u64, u64)> = None;
        for (position, miss) in self.missed.iter_mut().enumerate() {
            let end_ns = miss.due_ns.saturating_add(miss.latency_ns);
            let start_ns = free_at_ns.clamp(miss.due_ns, end_ns);
            let earlier: u64 = delays.iter().sum();
            let late_ns = (start_ns - miss.due_ns).min(earlier);
            let carried = |ns: u64| {
                (u128::from(ns) * u128::from(late_ns) / u128::from(earlier.max(1))) as u64
            };

            let (mut paused_ns, mut left_ns) = (carried(delays[0]), end_ns - start_ns);
            worst = worst.map(|(ns, index)| (carried(ns), index));
            for (overlap_ns, index) in overlaps(&pauses, start_ns, end_ns) {
                let overlap_ns = overlap_ns.min(left_ns);
                (paused_ns, left_ns) = (paused_ns + overlap_ns, left_ns - overlap_ns);
                worst = worst.max(Some((overlap_ns, index)));
            }
            // The kernel also counts waiting during a pause, which is the pause's time already.
            let waited_ns = cpu_waits_ns.and_then(|waits| waits.get(position));
            let waited_ns =
                waited_ns.map(|&ns| carried(delays[1]) + ns.min(left_ns.saturating_sub(work_ns)));
            let split = LatencySplit {
                paused_ns: collections.map(|_| paused_ns),
                cpu_wait_ns: waited_ns,
                rest_ns: miss.latency_ns - paused_ns - waited_ns.unwrap_or(0),
            };
            (free_at_ns, delays) = (end_ns, split.delays_ns(work_ns));
            let mostly_paused = paused_ns > delays[1].max(delays[2]);
            miss.collection = worst.filter(|_| mostly_paused).map(|(_, index)| index);
            self.splits.push(split);
        }
    }
}

/// How much of each pause falls between two times, with its collection.
fn overlaps(
    pauses: &[(&Pause, &Collection)],
    from_ns: u64,
    to_ns: u64,
) -> impl Iterator<Item = (u64, u64)> {
    let first = pauses.partition_point(|(pause, _)| pause.end_ns() <= from_ns);
    let within = pauses[first..]
        .iter()
        .take_while(move |(pause, _)| pause.start_ns < to_ns);
    within.map(move |(pause, collection)| {
        let (start_ns, end_ns) = (pause.start_ns.max(from_ns), pause.end_ns().min(to_ns));
        (end_ns.saturating_sub(start_ns), collection.index)
    })
}
