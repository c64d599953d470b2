//! Minimum mutator utilisation: the least share of any window that the program got to run.

use std::ops::Range;

/// When a run was paused, in nanoseconds from its start.
#[derive(Clone, Debug)]
pub struct PausedTime {
    run_ns: u64,
    /// Sorted, disjoint and inside the run.
    pauses: Vec<Range<u64>>,
    /// The summed length of the pauses before each one.
    paused_before: Vec<u64>,
}

impl PausedTime {
    pub fn new(run_ns: u64, pauses: impl IntoIterator<Item = Range<u64>>) -> Self {
        let mut clamped: Vec<_> = pauses
            .into_iter()
            .map(|pause| pause.start..pause.end.min(run_ns))
            .filter(|pause| !pause.is_empty())
            .collect();
        clamped.sort_by_key(|pause| pause.start);
        clamped.dedup_by(|next, kept| {
            let overlaps = next.start <= kept.end;
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });
        let paused_before = clamped
            .iter()
            .scan(0, |sum, pause| {
                Some(std::mem::replace(sum, *sum + (pause.end - pause.start)))
            })
            .collect();
        Self {
            run_ns,
            pauses: clamped,
            paused_before,
        }
    }

    /// `None` for an empty window or one longer than the run.
    pub fn minimum_utilisation(&self, window_ns: u64) -> Option<f64> {
        let last_start = self
            .run_ns
            .checked_sub(window_ns)
            .filter(|_| window_ns > 0)?;
        // A worst window starts where a pause starts, or ends where one ends.
        let most_paused = self
            .pauses
            .iter()
            .flat_map(|pause| [pause.start, pause.end.saturating_sub(window_ns)])
            .map(|start| start.min(last_start))
            .map(|start| self.paused_until(start + window_ns) - self.paused_until(start))
            .max()
            .unwrap_or(0);
        Some((window_ns - most_paused) as f64 / window_ns as f64)
    }

    fn paused_until(&self, time: u64) -> u64 {
        let begun = self.pauses.partition_point(|pause| pause.start < time);
        begun.checked_sub(1).map_or(0, |last| {
            let pause = &self.pauses[last];
            self.paused_before[last] + (pause.end.min(time) - pause.start)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn the_curve_need_not_rise() {
        let paused = PausedTime::new(100, [60..70, 10..14, 16..20]);
        let curve = [10, 12, 20, 50, 60, 100].map(|w| paused.minimum_utilisation(w).unwrap());
        assert_eq!(curve, [0., 1. / 6., 0.5, 0.8, 0.7, 0.82]);
        assert_eq!(paused.minimum_utilisation(101), None);
        assert_eq!(paused.minimum_utilisation(0), None);
    }

    proptest! {
        #[test]
        fn equals_a_scan_of_every_window(
            spans in prop::collection::vec((0..90u64, 0..15u64), 0..10),
            window in 1..=80u64,
        ) {
            let pauses: Vec<_> = spans.iter().map(|&(start, length)| start..start + length).collect();
            let running = |tick: &u64| !pauses.iter().any(|pause| pause.contains(tick));
            let least = (0..=80 - window).map(|t| (t..t + window).filter(running).count()).min().unwrap();
            let found = PausedTime::new(80, pauses.clone()).minimum_utilisation(window);
            prop_assert_eq!(found, Some(least as f64 / window as f64));
        }
    }
}
