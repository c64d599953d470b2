//! Snapshots of a running process, which comes first: it is stopped no longer than need be, and never run out of memory.

mod capture;
mod moves;
mod session;
mod target;

use std::io;

pub use self::capture::{Refusal, take};
use self::moves::Follower;
pub use self::target::{Connection, Target, expected_stop_ns};
use crate::naming::Naming;
use crate::series::Series;
use crate::snapshot::Snapshot;

/// Takes snapshots of one target, follows objects from each to the next, and judges them.
#[derive(Default)]
pub struct Watch {
    pub series: Series,
    follower: Option<Follower>,
}

impl Watch {
    pub fn take(&mut self, target: &dyn Target, naming: &mut Naming) -> Result<Snapshot, Refusal> {
        if self.follower.is_none() {
            self.follower = Some(Follower::start(target, capture::buffer_mib(target)?)?);
        }
        let mut snapshot = take(target, naming)?;
        let follower = self.follower.as_mut().expect("it was started");
        snapshot.fates = follower.fates(&snapshot);
        self.series.add(&snapshot).map_err(io::Error::other)?;
        follower.follow(&snapshot, self.series.sample());
        Ok(snapshot)
    }

    /// Call it now and then between snapshots, or the news of collections piles up.
    pub fn keep_up(&mut self) {
        self.follower.iter_mut().for_each(Follower::keep_up);
    }

    /// Ends the tracing. Dropping it does that too, but the runtime notices only at its next collection.
    pub fn stop(&mut self, target: &dyn Target) {
        self.follower
            .take()
            .into_iter()
            .for_each(|follower| follower.stop(target));
    }
}
