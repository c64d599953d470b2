//! The time that the collector spends on the events of sampling, while threads are stopped.

use std::collections::HashMap;

use gctest_nettrace::Event;
use gctest_record::Collection;

/// The kind of the events that list survivors, moved or not. No event has this id.
const RANGES: u32 = u32::MAX;
/// A longer gap between two small events holds the collector's own work.
const MOST_EVENT_NS: u64 = 10_000;

#[derive(Default)]
struct Thread {
    /// The id and the time of its latest event, if that was one of sampling.
    latest: Option<(u32, u64)>,
    spent_ns: u64,
    /// The ranges of each walk's first event. Nothing marks when the collector began to list those.
    untimed_ranges: u64,
}

#[derive(Default)]
pub(super) struct Cost {
    /// Those that have sent such events in this pause.
    threads: HashMap<u64, Thread>,
    /// Whether this pause exists only to list a background collection's survivors.
    is_ours: bool,
    timed_ranges: u64,
    timed_ns: u64,
    /// By the time that the pause ended.
    added_ns: HashMap<u64, u64>,
}

impl Cost {
    /// The thread, and the time since its event before, if that was of the same kind.
    fn gap(&mut self, event: &Event, kind: u32) -> (&mut Thread, Option<u64>) {
        let thread = self.threads.entry(event.thread).or_default();
        let latest = thread.latest.replace((kind, event.at_ns));
        let alike = latest.filter(|&(latest_kind, _)| latest_kind == kind);
        (
            thread,
            alike.map(|(_, at_ns)| event.at_ns.saturating_sub(at_ns)),
        )
    }

    pub(super) fn small_event(&mut self, event: &Event) {
        let (thread, gap_ns) = self.gap(event, event.id);
        thread.spent_ns += gap_ns.unwrap_or(0).min(MOST_EVENT_NS);
    }

    /// `index` counts the events of one walk over the heap.
    pub(super) fn ranges(&mut self, event: &Event, index: u32, count: u32, in_background: bool) {
        self.is_ours |= in_background;
        let (thread, gap_ns) = self.gap(event, RANGES);
        let Some(gap_ns) = gap_ns.filter(|_| index > 0 && !in_background) else {
            return thread.untimed_ranges += u64::from(count);
        };
        thread.spent_ns = thread.spent_ns.saturating_add(gap_ns);
        self.timed_ns = self.timed_ns.saturating_add(gap_ns);
        self.timed_ranges += u64::from(count);
    }

    /// The thread reported some of the collector's own work.
    pub(super) fn interrupt(&mut self, thread: u64) {
        if let Some(thread) = self.threads.get_mut(&thread) {
            thread.latest = None;
        }
    }

    pub(super) fn restart(&mut self, at_ns: u64) {
        let range_ns = self.timed_ns as f64 / self.timed_ranges.max(1) as f64;
        let spent = |of: Thread| {
            of.spent_ns
                .saturating_add((of.untimed_ranges as f64 * range_ns) as u64)
        };
        // Under server GC the threads work side by side.
        if let Some(most_ns) = self.threads.drain().map(|(_, thread)| spent(thread)).max() {
            let is_ours = std::mem::take(&mut self.is_ours);
            self.added_ns
                .insert(at_ns, if is_ours { u64::MAX } else { most_ns });
        }
    }

    pub(super) fn discount(&self, collection: &mut Collection) {
        if self.added_ns.is_empty() {
            return;
        }
        let mut all_ns = 0;
        collection.pauses.retain_mut(|pause| {
            let added_ns = self.added_ns.get(&pause.end_ns()).copied().unwrap_or(0);
            let is_ours = added_ns == u64::MAX && collection.background;
            let work_ns = pause.duration_ns.saturating_sub(pause.suspend_ns);
            // An estimate that leaves the collection no time is wrong.
            let added_ns = if is_ours {
                pause.duration_ns
            } else {
                Some(added_ns).filter(|&ns| ns < work_ns).unwrap_or(0)
            };
            // A thread that waits for the collection waits through this pause too.
            for wait in collection.waits.iter_mut().filter(|_| is_ours) {
                let end_ns = wait
                    .start_ns
                    .saturating_add(wait.duration_ns)
                    .min(pause.end_ns());
                wait.duration_ns -= end_ns.saturating_sub(wait.start_ns.max(pause.start_ns));
            }
            pause.duration_ns -= added_ns;
            all_ns += added_ns;
            !is_ours
        });
        if all_ns > 0 {
            collection.sampling_ns = Some(all_ns);
            collection.total_ns = collection.total_ns.map(|ns| ns.saturating_sub(all_ns));
        }
    }
}

#[cfg(test)]
mod tests {
    use gctest_nettrace::Provider;
    use gctest_record::Pause;

    use super::*;

    fn at(id: u32, at_ns: u64) -> Event<'static> {
        let (provider, stack, payload) = (&Provider::Runtime, &[], &[]);
        Event {
            provider,
            id,
            version: 0,
            thread: 1,
            at_ns,
            stack,
            payload,
            pointer_bytes: 8,
        }
    }

    fn discounted(cost: &Cost, background: bool, ends_ns: &[u64]) -> (Vec<u64>, Option<u64>) {
        let pause = |end_ns| Pause {
            start_ns: end_ns - 1_000_000,
            duration_ns: 1_000_000,
            suspend_ns: 0,
        };
        let mut collection = Collection {
            background,
            pauses: ends_ns.iter().map(pause).collect(),
            ..Collection::default()
        };
        cost.discount(&mut collection);
        (
            collection.pauses.iter().map(|of| of.duration_ns).collect(),
            collection.sampling_ns,
        )
    }

    #[test]
    fn the_time_of_the_events_leaves_the_pause_and_the_marking_between_them_stays() {
        let mut cost = Cost::default();
        for at_ns in [1000, 2000, 3000, 500_000] {
            cost.small_event(&at(33, at_ns));
        }
        cost.ranges(&at(22, 700_000), 0, 1000, false);
        cost.ranges(&at(22, 750_000), 1, 500, false);
        cost.restart(1_000_000);
        let added_ns = 2000 + MOST_EVENT_NS + 150_000;
        assert_eq!(
            discounted(&cost, false, &[1_000_000]),
            (vec![1_000_000 - added_ns], Some(added_ns))
        );
    }

    #[test]
    fn the_pause_that_only_lists_a_background_collections_survivors_is_left_out() {
        let mut cost = Cost::default();
        cost.restart(1_000_000);
        cost.ranges(&at(21, 8_900_000), 0, 1, true);
        cost.restart(9_000_000);
        assert_eq!(
            discounted(&cost, true, &[1_000_000, 9_000_000]),
            (vec![1_000_000], Some(1_000_000))
        );
    }
}
