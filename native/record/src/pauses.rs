//! A record's collections and pauses.

use std::cmp::Reverse;

use crate::gc::in_time_order;
use crate::{Collection, Pause, Record};

impl Record {
    /// The recorded collections; `None` where there was no event source.
    pub fn collections(&self) -> Option<&[Collection]> {
        self.gc.as_ref()?.events.as_deref()
    }

    /// Every collection of a finished launch, or the latest ones of a checkpoint.
    pub fn known_collections(&self) -> &[Collection] {
        self.collections().unwrap_or(&self.recent_collections)
    }

    /// Every pause with its collection, in time order.
    pub fn pauses(&self) -> Vec<(&Pause, &Collection)> {
        in_time_order(self.known_collections())
    }

    /// The `count` longest pauses, the longest first.
    pub fn longest_pauses(&self, count: usize) -> Vec<(&Pause, &Collection)> {
        let mut pauses = self.pauses();
        pauses.sort_by_key(|(pause, _)| Reverse(pause.duration_ns));
        pauses.truncate(count);
        pauses
    }

    /// The end of the measured phase, or of a pause that outlasted it.
    pub fn end_ns(&self) -> u64 {
        let pauses = self
            .collections()
            .into_iter()
            .flatten()
            .flat_map(|one| &one.pauses);
        pauses
            .map(Pause::end_ns)
            .chain(self.wall_ns)
            .max()
            .unwrap_or(0)
    }
}
