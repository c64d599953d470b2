//! When the workers of one run go on, and when they stop.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::phase::Phase;
use crate::{Control, Stop};

/// Decides when a worker may build its next bucket, and whether it should stop instead.
pub(in crate::scenarios) trait Pace: Sync {
    /// `bucket` counts across iterations.
    fn before_bucket(
        &self,
        phase: Phase,
        thread: u32,
        bucket: u64,
    ) -> Result<ControlFlow<()>, Stop>;
}

/// What the workers of one run share.
pub(in crate::scenarios) struct Pacer<'a> {
    pub(super) control: &'a Control,
    pub(super) pace: &'a dyn Pace,
    /// `None`: until the pace says stop.
    pub(super) iterations: Option<u32>,
    pub(super) abandoned: AtomicBool,
}

impl Pacer<'_> {
    /// Fails once the run is cancelled, or any thread has stopped early.
    pub(in crate::scenarios) fn proceed(&self) -> Result<(), Stop> {
        if self.abandoned.load(Relaxed) {
            Err(Stop::Cancelled)
        } else {
            self.control.proceed()
        }
    }

    pub(super) fn abandon_after(&self, outcome: &Result<(), Stop>) {
        self.abandoned.fetch_or(outcome.is_err(), Relaxed);
    }
}
