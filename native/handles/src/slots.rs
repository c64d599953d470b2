//! The slots behind handles. Each is one atomic word, so it is always read and changed whole.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use parking_lot::Mutex;

use crate::objects::ObjectId;
use crate::{Error, Handle, Kind};

const SEGMENT_LEN: usize = 1 << 14;
const SEGMENTS: usize = 1 << 11;

/// From the top: 32 bits of generation, an "allocated" bit, 2 bits of kind, 29 bits of target.
#[derive(Clone, Copy)]
struct Word(u64);

impl Word {
    const ALLOCATED: u64 = 1 << 31;
    const KIND_SHIFT: u32 = ObjectId::BITS;
    const TARGET: u64 = (1 << ObjectId::BITS) - 1;

    #[inline]
    fn vacant(generation: u32) -> Self {
        Self(u64::from(generation) << 32)
    }

    #[inline]
    fn allocated(generation: u32, kind: Kind, target: ObjectId) -> Self {
        let contents = (kind as u64) << Self::KIND_SHIFT | u64::from(target.bits());
        Self(Self::vacant(generation).0 | Self::ALLOCATED | contents)
    }

    #[inline]
    fn generation(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline]
    fn belongs_to(self, handle: Handle) -> bool {
        self.0 & Self::ALLOCATED != 0 && self.generation() == handle.generation()
    }

    #[inline]
    fn kind(self) -> Kind {
        Kind::ALL[(self.0 >> Self::KIND_SHIFT) as usize % Kind::ALL.len()]
    }

    #[inline]
    fn target(self) -> Option<ObjectId> {
        ObjectId::from_bits((self.0 & Self::TARGET) as u32)
    }
}

/// The vacant slots that no thread has taken.
struct Pool {
    returned: Vec<u32>,
    /// Slots from this index on have never been taken.
    used: usize,
}

pub(crate) struct Slots {
    /// Made on demand and never moved, so that reading a slot takes no lock.
    segments: [OnceLock<Box<[AtomicU64]>>; SEGMENTS],
    pool: Mutex<Pool>,
}

impl Slots {
    /// How many vacant slots a thread takes at once. It divides `SEGMENT_LEN`.
    pub(crate) const BATCH: usize = 512;

    pub(crate) const fn new() -> Self {
        Self {
            segments: [const { OnceLock::new() }; SEGMENTS],
            pool: Mutex::new(Pool {
                returned: Vec::new(),
                used: 0,
            }),
        }
    }

    /// Adds a batch of vacant slots to `vacant`, or nothing if the table is full.
    pub(crate) fn take_batch(&self, vacant: &mut Vec<u32>) {
        let mut pool = self.pool.lock();
        if !pool.returned.is_empty() {
            let kept = pool.returned.len().saturating_sub(Self::BATCH);
            vacant.extend(pool.returned.drain(kept..));
        } else if let Some(segment) = self.segments.get(pool.used / SEGMENT_LEN) {
            segment.get_or_init(|| (0..SEGMENT_LEN).map(|_| AtomicU64::new(0)).collect());
            let first = pool.used as u32;
            pool.used += Self::BATCH;
            vacant.extend((first..pool.used as u32).rev());
        }
    }

    pub(crate) fn give_back(&self, vacant: impl Iterator<Item = u32>) {
        self.pool.lock().returned.extend(vacant);
    }

    /// Fills a vacant slot that the caller has taken, and that therefore nobody else writes to.
    #[inline]
    pub(crate) fn occupy(&self, index: u32, kind: Kind, target: ObjectId) -> Handle {
        let slot = self.slot(index).expect("a taken slot has a segment");
        let generation = Word(slot.load(Relaxed)).generation() + 1;
        slot.store(Word::allocated(generation, kind, target).0, Release);
        Handle::new(index, generation)
    }

    /// Empties a slot; of several racing callers, one succeeds. Returns the slot's index, unless
    /// it has used up its generations.
    #[inline]
    pub(crate) fn vacate(&self, handle: Handle) -> Result<Option<u32>, Error> {
        let vacant = Word::vacant(handle.generation());
        self.slot(handle.index())?
            .fetch_update(AcqRel, Relaxed, |word| {
                Word(word).belongs_to(handle).then_some(vacant.0)
            })
            .map_err(|_| Error::Stale)?;
        Ok((handle.generation() < u32::MAX).then_some(handle.index()))
    }

    #[inline]
    pub(crate) fn target(&self, handle: Handle) -> Result<Option<ObjectId>, Error> {
        let word = Word(self.slot(handle.index())?.load(Acquire));
        if word.belongs_to(handle) {
            Ok(word.target())
        } else {
            Err(Error::Stale)
        }
    }

    pub(crate) fn strong_targets(&self) -> impl Iterator<Item = ObjectId> {
        self.used()
            .map(|slot| Word(slot.load(Acquire)))
            .filter(|word| word.kind().is_strong())
            .filter_map(Word::target)
    }

    pub(crate) fn clear_targets(&self, is_dead: impl Fn(ObjectId) -> bool) {
        for slot in self.used() {
            // An `Err` only says that the slot needs no change, or was freed meanwhile.
            let _ = slot.fetch_update(AcqRel, Acquire, |word| {
                let dead = Word(word).target().is_some_and(&is_dead);
                dead.then_some(word & !Word::TARGET)
            });
        }
    }

    fn used(&self) -> impl Iterator<Item = &AtomicU64> {
        let segments = self.segments.iter().map_while(OnceLock::get);
        segments.flatten().take(self.pool.lock().used)
    }

    #[inline]
    fn slot(&self, index: u32) -> Result<&AtomicU64, Error> {
        let index = index as usize;
        let segment = self.segments.get(index / SEGMENT_LEN);
        let segment = segment.and_then(OnceLock::get).ok_or(Error::Stale)?;
        Ok(&segment[index % SEGMENT_LEN])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_is_retired_before_its_generation_wraps() {
        let slots = Slots::new();
        slots.take_batch(&mut Vec::new());
        let worn = Word::vacant(u32::MAX - 2);
        slots.slot(0).unwrap().store(worn.0, Relaxed);
        let target = ObjectId::from_bits(1).unwrap();

        let last_but_one = slots.occupy(0, Kind::Normal, target);
        assert_eq!(slots.vacate(last_but_one), Ok(Some(0)));
        let last = slots.occupy(0, Kind::Normal, target);
        assert_eq!(slots.vacate(last), Ok(None));
        assert_eq!(slots.vacate(last), Err(Error::Stale));
    }

    #[test]
    fn a_full_table_gives_no_slots() {
        let slots = Slots::new();
        slots.pool.lock().used = SEGMENTS * SEGMENT_LEN - Slots::BATCH;
        let mut vacant = Vec::new();
        slots.take_batch(&mut vacant);
        slots.take_batch(&mut vacant);
        assert_eq!(vacant.len(), Slots::BATCH);
    }
}
