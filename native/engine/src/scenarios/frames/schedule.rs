//! When frames are due, and which were missed. The schedule never restarts, so a stall hides no frame.

use gctest_record::MissedFrame;

pub(super) const FRAMES_PER_SECOND: u64 = 60;
pub(super) const PERIOD_NS: u64 = due_ns(1);

pub(super) const fn due_ns(frame: u64) -> u64 {
    frame * 1_000_000_000 / FRAMES_PER_SECOND
}

pub(super) struct Frame {
    pub due_ns: u64,
    pub end_ns: u64,
    /// How long the thread waited for a CPU since the frame before.
    pub cpu_wait_ns: Option<u64>,
}

impl Frame {
    pub(super) fn latency_ns(&self) -> u64 {
        self.end_ns.saturating_sub(self.due_ns)
    }

    /// A frame misses if it ends after the next is due.
    pub(super) fn miss(&self, number: u64) -> Option<MissedFrame> {
        (self.latency_ns() > due_ns(number + 1) - due_ns(number)).then(|| MissedFrame {
            frame: number,
            due_ns: self.due_ns,
            latency_ns: self.latency_ns(),
            collection: None,
        })
    }
}
