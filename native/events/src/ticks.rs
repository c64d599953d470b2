//! What a verbose trace's allocation ticks add up to. They cover what collections do not show.
//!
//! A tick also counts the room that a thread leaves unused when it takes new room elsewhere. So
//! their sums are corrected by the collections'.

use std::collections::HashMap;

use gctest_nettrace::Event;
use gctest_record::Collection;

use crate::allocation::with_sweeps;

/// The runtime sends a tick for about this many bytes of each of three kinds, on each heap.
const TICK_BYTES: f64 = 100_000.0;
/// The share of ticks that is put in doubt by the gaps of a sweep. A tenth has been seen.
const MOST_WASTE_IN_GAPS: f64 = 0.2;
/// The default size from which an object is large.
pub(crate) const LARGE_BYTES: u64 = 85_000;
const LARGE: u32 = 1;
/// The event's version from .NET 6.
const SOUND_SINCE: u32 = 4;

#[derive(Default)]
pub struct Ticks {
    /// Small and pinned objects, from the start of each collection back to that of the one before. By its index.
    small_before: HashMap<u64, u64>,
    small: Tally,
    large: Tally,
    /// The threads whose small objects set off collections. Without ticks, only these tell who allocates.
    triggers: Tally,
    /// Before .NET 6, where each heap's latest small tick was.
    old_addresses: Option<HashMap<u32, u64>>,
}

#[derive(Default)]
struct Tally {
    bytes: u64,
    events: u64,
    by_thread: HashMap<u64, u64>,
    thread: Option<u64>,
    /// How many events came from another thread than the one before.
    switches: u64,
}

impl Tally {
    fn add(&mut self, bytes: u64, thread: u64) {
        self.bytes = self.bytes.saturating_add(bytes);
        self.events += 1;
        *self.by_thread.entry(thread).or_default() += 1;
        self.switches += u64::from(self.thread.replace(thread).is_some_and(|of| of != thread));
    }
}

/// Small objects, as ticks and as collections show them.
#[derive(Default)]
struct Part {
    ticked: f64,
    seen: f64,
}

impl Ticks {
    pub(crate) fn take(&mut self, event: &Event) -> Option<()> {
        let mut fields = event.fields();
        let (_, kind, _, mut bytes) = (fields.u32()?, fields.u32()?, fields.u16()?, fields.u64()?);
        if event.version < SOUND_SINCE {
            // These count unused room twice even when the new room is next to it. Then the addresses tell.
            let addresses = self.old_addresses.get_or_insert_default();
            let (_type, _name) = (fields.pointer(), fields.text());
            let place = fields.u32().zip(fields.pointer()).filter(|_| kind != LARGE);
            let apart = place.and_then(|(heap, at)| at.checked_sub(addresses.insert(heap, at)?));
            let is_near = |apart: &u64| apart.abs_diff(bytes) < LARGE_BYTES;
            bytes = apart.filter(is_near).unwrap_or(bytes);
        }
        match kind {
            LARGE => self.large.add(bytes, event.thread),
            _ => self.small.add(bytes, event.thread),
        }
        Some(())
    }

    pub(crate) fn add_trigger(&mut self, thread: u64) {
        self.triggers.add(0, thread);
    }

    /// A thread takes room 8 KB at a time, and what it leaves at its end shows as allocated. This is
    /// the share of the room that went to threads which were seen only once, and so may have used little.
    pub(crate) fn brief_threads_share(&self) -> f64 {
        let seen = if self.small.events > 0 {
            &self.small
        } else {
            &self.triggers
        };
        let once = seen.by_thread.values().filter(|&&count| count == 1);
        once.count().saturating_sub(1) as f64 / seen.events.max(1) as f64
    }

    pub(crate) fn pass_collection(&mut self, index: u32) {
        if self.small.bytes > 0 {
            let bytes = std::mem::take(&mut self.small.bytes);
            self.small_before.insert(index.into(), bytes);
        }
    }

    pub(crate) fn large_bytes(&self) -> u64 {
        self.large.bytes
    }

    /// All bytes, and by how many that may be out. `None` without ticks.
    /// `is_whole`: the first collection shows what came before it.
    pub(crate) fn total(&self, collections: &[Collection], is_whole: bool) -> Option<(f64, f64)> {
        let [plain, swept, ends] = self.parts(collections, is_whole);
        let (factor, share_in_doubt) = if plain.ticked > 0.0 {
            let factor = plain.seen / plain.ticked;
            (factor, (1.0 - factor).abs())
        } else if self.small.events > 0 {
            // A thread that allocates alone takes its new room next to the old.
            (1.0, self.small.switches as f64 / self.small.events as f64)
        } else {
            return None;
        };
        let last_blocking = collections.iter().rfind(|one| !one.background);
        let since_ns = last_blocking.and_then(Collection::began_ns).unwrap_or(0);
        let mut sweeps = collections.iter().filter(|one| one.background);
        let ends_swept = sweeps.any(|one| one.end_ns().is_none_or(|ns| ns > since_ns));
        let share_in_doubt = share_in_doubt + f64::from(ends_swept) * MOST_WASTE_IN_GAPS;
        let large = self.large.bytes as f64;
        // Around a sweep, collections show too little. Ticks show too much, as new objects go into its gaps.
        let half_apart = (factor * swept.ticked - swept.seen) / 2.0;
        let total = plain.seen + swept.seen + half_apart + factor * ends.ticked + large;
        // Before .NET 6, threads that allocate large objects at once lose up to two thirds of their ticks.
        let lost = f64::from(self.old_addresses.is_some() && self.large.switches > 0) * 2.0 * large;
        let heaps = collections.iter().filter_map(|one| one.heaps).max();
        let unsent = 3.0 * TICK_BYTES * f64::from(heaps.unwrap_or(1));
        Some((
            total,
            half_apart.abs() + share_in_doubt * ends.ticked + lost + unsent,
        ))
    }

    /// What came between two blocking collections with no sweep; the same with one; and the rest.
    fn parts(&self, collections: &[Collection], mut is_shown: bool) -> [Part; 3] {
        let ([mut plain, mut swept, mut ends], mut ticked) = (<[Part; 3]>::default(), 0.0);
        for (one, is_swept) in with_sweeps(collections) {
            ticked += self
                .small_before
                .get(&one.index)
                .map_or(0.0, |&of| of as f64);
            if !one.background {
                let seen = one.small_allocated_bytes().filter(|_| is_shown);
                let part = match seen {
                    Some(_) if is_swept => &mut swept,
                    Some(_) => &mut plain,
                    None => &mut ends,
                };
                part.ticked += std::mem::take(&mut ticked);
                part.seen += seen.unwrap_or(0) as f64;
                is_shown = true;
            }
        }
        // The end of the trace may have cut through a collection.
        let last = collections.last().map_or(0, |one| one.index);
        let later = self.small_before.iter().filter(|&(&index, _)| index > last);
        ends.ticked +=
            ticked + self.small.bytes as f64 + later.map(|(_, &of)| of as f64).sum::<f64>();
        [plain, swept, ends]
    }
}
