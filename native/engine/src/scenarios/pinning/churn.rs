//! One run: fill the slots, pin arrays while replacing items, inspect the arrays, unpin.

use std::slice;

use gctest_record::HeapSample;

use super::heap::{Pin, PinningHeap};
use crate::phase::Phase;
use crate::scenarios::measure::timed;
use crate::{Control, Runtime, Stop};

const REPLACEMENTS_PER_CALL: u64 = 16_384;

pub(super) struct Churn<'a> {
    pub runtime: &'a dyn Runtime,
    pub heap: &'a dyn PinningHeap,
    pub control: &'a Control,
    pub phase: Phase<'a>,
    pub slots: u32,
    pub arrays: u32,
    pub words: u32,
    pub replacements: u64,
}

#[derive(Default)]
pub(super) struct ChurnResult {
    /// In managed code. Drawing slots and inspecting arrays are left out.
    pub ns: u64,
    pub collections_while_held: u64,
    /// As the latest of those collections left it.
    pub heap: Option<HeapSample>,
    pub out_of_slot: u64,
    pub moved: u64,
    pub changed: u64,
}

struct Array {
    slot: u32,
    address: *mut u32,
}

/// Different for every array and word, so that a neighbour's contents cannot pass.
fn pattern(slot: u32) -> impl Iterator<Item = u32> {
    let mut random = fastrand::Rng::with_seed(slot.into());
    std::iter::repeat_with(move || random.u32(..))
}

impl Churn<'_> {
    /// `before_unpinning` runs while all the arrays are held. One seed gives every `pin` the same slots.
    pub(super) fn run(
        &self,
        pin: Pin,
        seed: u64,
        before_unpinning: impl FnOnce() -> Result<(), Stop>,
    ) -> Result<ChurnResult, Stop> {
        let held = self.hold(pin, seed, before_unpinning);
        let released = timed(|| self.heap.release());
        let outcome = held?;
        Ok(ChurnResult {
            ns: outcome.ns + released?.1,
            ..outcome
        })
    }

    fn hold(
        &self,
        pin: Pin,
        seed: u64,
        finally: impl FnOnce() -> Result<(), Stop>,
    ) -> Result<ChurnResult, Stop> {
        let mut outcome = ChurnResult {
            ns: timed(|| self.heap.fill(self.slots))?.1,
            ..ChurnResult::default()
        };
        let mut draws = Draws::new(self.slots, seed);
        let (mut arrays, mut first_collection) = (Vec::new(), 0);
        for number in 0..u64::from(self.arrays) {
            let slot = draws.reserve_slot();
            let (address, ns) = timed(|| self.heap.add_array(slot, self.words, pin))?;
            outcome.ns += ns;
            arrays.push(Array { slot, address });
            if address.is_null() {
                return Err(Stop::Failed("add_array gave a null address".into()));
            }
            if number == 0 {
                first_collection = self.runtime.counters()?.latest_collection();
            }
            if pin != Pin::None {
                // SAFETY: the array is pinned until `release`, by `PinningHeap`'s contract.
                let words = unsafe { slice::from_raw_parts_mut(address, self.words as usize) };
                words
                    .iter_mut()
                    .zip(pattern(slot))
                    .for_each(|(word, value)| *word = value);
            }
            let [from, to] = [number, number + 1]
                .map(|share| self.replacements * share / u64::from(self.arrays));
            outcome.ns += self.replace(&mut draws, to - from)?;
        }
        finally()?;
        outcome.collections_while_held =
            self.runtime.counters()?.latest_collection() - first_collection;
        if outcome.collections_while_held > 0 {
            outcome.heap = Some(self.phase.sample_heap()?);
        }
        arrays
            .iter()
            .try_for_each(|array| self.inspect(array, pin, &mut outcome))?;
        Ok(outcome)
    }

    fn replace(&self, draws: &mut Draws, count: u64) -> Result<u64, Stop> {
        self.control.proceed()?;
        let mut ns = 0;
        for done in (0..count).step_by(REPLACEMENTS_PER_CALL as usize) {
            let slots = draws.batch(REPLACEMENTS_PER_CALL.min(count - done));
            ns += timed(|| self.heap.replace(slots))?.1;
            self.control.proceed()?;
        }
        Ok(ns)
    }

    fn inspect(&self, array: &Array, pin: Pin, outcome: &mut ChurnResult) -> Result<(), Stop> {
        self.control.proceed()?;
        let address = self.heap.locate(array.slot)?;
        if address.is_null() {
            outcome.out_of_slot += 1;
        } else if address != array.address {
            outcome.moved += 1;
        } else if pin != Pin::None {
            // SAFETY: as where the pattern was written; and the array has just been seen here.
            let words = unsafe { slice::from_raw_parts(address, self.words as usize) };
            outcome.changed += u64::from(
                words
                    .iter()
                    .zip(pattern(array.slot))
                    .any(|(&word, value)| word != value),
            );
        }
        Ok(())
    }
}

/// Seeded draws of slots, which pass over those that hold an array.
struct Draws {
    random: fastrand::Rng,
    reserved: Vec<bool>,
    batch: Vec<u32>,
}

impl Draws {
    fn new(slots: u32, seed: u64) -> Self {
        Self {
            random: fastrand::Rng::with_seed(seed),
            reserved: vec![false; slots as usize],
            batch: Vec::new(),
        }
    }

    fn draw(&mut self) -> Option<u32> {
        let slot = self.random.u32(..self.reserved.len() as u32);
        (!self.reserved[slot as usize]).then_some(slot)
    }

    fn reserve_slot(&mut self) -> u32 {
        loop {
            if let Some(slot) = self.draw() {
                self.reserved[slot as usize] = true;
                return slot;
            }
        }
    }

    fn batch(&mut self, draws: u64) -> &[u32] {
        self.batch.clear();
        for _ in 0..draws {
            let slot = self.draw();
            self.batch.extend(slot);
        }
        &self.batch
    }
}
