//! Which frames were missed, and why. The schedule never restarts, so a stall hides no frame.

use gctest_record::{Collection, MissedFrame, Pause};

pub(super) const FRAMES_PER_SECOND: u64 = 60;
pub(super) const PERIOD_NS: u64 = due_ns(1);

pub(super) const fn due_ns(frame: u64) -> u64 {
    frame * 1_000_000_000 / FRAMES_PER_SECOND
}

pub(super) struct Frame {
    pub due_ns: u64,
    pub end_ns: u64,
}

impl Frame {
    pub(super) fn latency_ns(&self) -> u64 {
        self.end_ns.saturating_sub(self.due_ns)
    }
}

/// A frame misses if it ends after the next is due.
///
/// Lateness carries over, so a frame's delay counts from the last frame that could start on time.
/// If the pauses since then cover its lateness, the cause is the collection that paused the frame
/// longest after it was due, or with none, the cause of the frame before.
pub(super) fn missed_frames(
    frames: &[Frame],
    period_ns: u64,
    collections: &[Collection],
) -> Vec<MissedFrame> {
    let mut pauses: Vec<(Pause, u64)> = collections
        .iter()
        .flat_map(|collection| {
            collection
                .pauses
                .iter()
                .map(|&pause| (pause, collection.index))
        })
        .collect();
    pauses.sort_by_key(|(pause, _)| pause.start_ns);

    let mut missed = Vec::new();
    let mut delay: Option<Delay> = None;
    for (number, frame) in frames.iter().enumerate() {
        let next_due_ns = frames
            .get(number + 1)
            .map_or(frame.due_ns + period_ns, |next| next.due_ns);
        if frame.end_ns <= next_due_ns {
            delay = None;
            continue;
        }
        let delay = delay.get_or_insert(Delay {
            counted_to_ns: frame.due_ns,
            paused_ns: 0,
            cause: None,
        });
        let newly_paused = overlaps(&pauses, delay.counted_to_ns, frame.end_ns);
        delay.paused_ns += newly_paused.map(|(overlap_ns, _)| overlap_ns).sum::<u64>();
        delay.counted_to_ns = frame.end_ns;
        let longest = overlaps(&pauses, frame.due_ns, frame.end_ns).max();
        delay.cause = longest.map(|(_, index)| index).or(delay.cause);
        let explained = delay.paused_ns >= frame.end_ns - next_due_ns;
        missed.push(MissedFrame {
            frame: number as u64,
            due_ns: frame.due_ns,
            latency_ns: frame.latency_ns(),
            collection: delay.cause.filter(|_| explained),
        });
    }
    missed
}

/// The pauses within one unbroken run of missed frames.
struct Delay {
    counted_to_ns: u64,
    paused_ns: u64,
    cause: Option<u64>,
}

/// How much of each pause falls between two times, with its collection.
fn overlaps(pauses: &[(Pause, u64)], from_ns: u64, to_ns: u64) -> impl Iterator<Item = (u64, u64)> {
    let first = pauses.partition_point(|(pause, _)| pause.end_ns() <= from_ns);
    let within = pauses[first..]
        .iter()
        .take_while(move |(pause, _)| pause.start_ns < to_ns);
    within.map(move |(pause, index)| {
        (
            pause
                .end_ns()
                .min(to_ns)
                .saturating_sub(pause.start_ns.max(from_ns)),
            *index,
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn misses(pauses: &[(u64, u64)]) -> Vec<(u64, u64, Option<u64>)> {
        let ends = [4, 14, 49, 53, 57, 61, 65, 74];
        let frames: Vec<Frame> = (0..)
            .zip(ends)
            .map(|(n, end_ns)| Frame {
                due_ns: n * 10,
                end_ns,
            })
            .collect();
        let collections: Vec<Collection> = (1..)
            .zip(pauses)
            .map(|(index, &(start_ns, duration_ns))| Collection {
                index,
                pauses: vec![Pause {
                    start_ns,
                    duration_ns,
                    suspend_ns: 0,
                }],
                ..Collection::default()
            })
            .collect();
        let missed = missed_frames(&frames, 10, &collections);
        missed
            .iter()
            .map(|miss| (miss.frame, miss.latency_ns, miss.collection))
            .collect()
    }

    #[test]
    fn one_stall_makes_every_frame_that_it_delays_a_miss() {
        let expected = [
            (2, 29, Some(2)),
            (3, 23, Some(2)),
            (4, 17, Some(2)),
            (5, 11, Some(3)),
        ];
        assert_eq!(misses(&[(5, 3), (21, 24), (58, 1)]), expected);
    }

    #[test]
    fn a_pause_too_short_to_explain_a_miss_is_not_blamed() {
        let causes: Vec<_> = misses(&[(22, 2)]).iter().map(|miss| miss.2).collect();
        assert_eq!(causes, [None, None, None, Some(1)]);
    }
}
