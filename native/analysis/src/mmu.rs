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
        let starts = self.pauses.iter().map(|pause| pause.start);
        let ends = self
            .pauses
            .iter()
            .map(|pause| pause.end.saturating_sub(window_ns));
        let most_paused = self
            .most_paused(starts.map(|start| start.min(last_start)), window_ns)
            .max(self.most_paused(ends.map(|start| start.min(last_start)), window_ns));
        Some((window_ns - most_paused) as f64 / window_ns as f64)
    }

    /// `starts` must not fall, so that each edge of the window passes each pause once.
    fn most_paused(&self, starts: impl Iterator<Item = u64>, window_ns: u64) -> u64 {
        let (mut left, mut right) = (0, 0);
        let paused = |start| {
            self.paused_until(start + window_ns, &mut right) - self.paused_until(start, &mut left)
        };
        starts.map(paused).max().unwrap_or(0)
    }

    /// `begun` counts the pauses that began before the time last asked for.
    fn paused_until(&self, time: u64, begun: &mut usize) -> u64 {
        while self
            .pauses
            .get(*begun)
            .is_some_and(|pause| pause.start < time)
        {
            *begun += 1;
        }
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
