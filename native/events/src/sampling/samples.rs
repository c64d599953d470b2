//! What happened at each stack of addresses.

use std::cmp::Reverse;
use std::collections::HashMap;

use gctest_nettrace::{Event, Fields};
use gctest_record::{MAX_STACKS, Measure, Sampled, Stacks, TypeAllocation};

use super::code::without_thumb_bit;
use crate::ticks::LARGE_BYTES;

/// The mean distance between two samples.
const SAMPLE_BYTES: f64 = 102_400.0;
/// Bounds the memory of a long trace. Past this many, a new stack keeps its innermost frames; past twice as many, none.
const MOST_STACKS: usize = 100_000;
const INNERMOST_FRAMES: usize = 12;
/// Further types count towards the totals only.
const MOST_TYPES: usize = 20_000;
/// How many small types a record names, and how many large ones.
const TYPES_KEPT: usize = 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Heap {
    Small,
    Large,
    Pinned,
}

pub(super) struct Allocation {
    pub(super) heap: Heap,
    /// 0 where the runtime does not give it.
    pub(super) address: u64,
    /// The least that the object can measure.
    pub(super) size: u64,
    type_name: String,
    /// What the sample stands for.
    bytes: u64,
    random: bool,
}

fn heap(kind: u32) -> Heap {
    match kind {
        0 => Heap::Small,
        1 => Heap::Large,
        _ => Heap::Pinned,
    }
}

impl Allocation {
    /// The object that took a heap 100 KB past its last tick.
    pub(super) fn tick(mut fields: Fields) -> Option<Self> {
        let (_, heap, _) = (fields.u32()?, heap(fields.u32()?), fields.u16()?);
        let (bytes, _type, type_name) = (fields.u64()?, fields.pointer()?, fields.text());
        let (_heap_number, address) = (fields.u32(), fields.pointer().unwrap_or(0));
        let size = fields
            .u64()
            .unwrap_or(if heap == Heap::Large { LARGE_BYTES } else { 1 });
        Some(Self {
            heap,
            address,
            size,
            type_name,
            bytes,
            random: false,
        })
    }

    /// Every byte has the same chance, so an object stands for its size over its chance.
    pub(super) fn random(mut fields: Fields) -> Option<Self> {
        let (heap, _, _type) = (heap(fields.u32()?), fields.u16()?, fields.pointer()?);
        let (type_name, address, size) = (fields.text(), fields.pointer()?, fields.u64()?.max(1));
        let chance = -(size as f64 * (-1.0 / SAMPLE_BYTES).ln_1p()).exp_m1();
        let bytes = (size as f64 / chance) as u64;
        Some(Self {
            heap,
            address,
            size,
            type_name,
            bytes,
            random: true,
        })
    }
}

/// One sample, by which its stack is found again.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    stack: usize,
    bytes: u64,
    /// Small objects' ticks weigh alike, since a tick's amount tells of the objects before it. They are scaled at the end.
    is_tick: bool,
}

impl Sample {
    pub(super) fn scaled(self, factor: f64) -> Self {
        Self {
            bytes: (self.bytes as f64 * factor) as u64,
            ..self
        }
    }
}

#[derive(Default)]
struct Tally {
    sampled: Sampled,
    /// The same figures for small objects' ticks, before they are scaled.
    ticks: Sampled,
}

#[derive(Default)]
pub(super) struct Samples {
    /// A stack's addresses and type give its place among the tallies.
    places: HashMap<(Vec<u64>, Option<u32>), usize>,
    tallies: Vec<Tally>,
    types: HashMap<String, u32>,
    ticks: u64,
    ticks_bytes: u64,
    random: bool,
    cut: u64,
}

impl Samples {
    pub(super) fn has_allocations(&self) -> bool {
        !self.types.is_empty()
    }

    pub(super) fn add(&mut self, event: &Event, allocation: &Allocation) -> Sample {
        let (next, name) = (self.types.len(), &allocation.type_name);
        if next < MOST_TYPES && !self.types.contains_key(name) {
            self.types.insert(name.clone(), next as u32);
        }
        let is_tick = !allocation.random && allocation.heap == Heap::Small;
        if is_tick {
            self.ticks += 1;
            self.ticks_bytes = self.ticks_bytes.saturating_add(allocation.bytes);
        }
        self.random |= allocation.random;
        let sample = Sample {
            stack: self.place(event, self.types.get(name).copied()),
            bytes: if is_tick {
                SAMPLE_BYTES as u64
            } else {
                allocation.bytes
            },
            is_tick,
        };
        self.counts(sample).samples += 1;
        self.weigh(sample, |of| &mut of.allocated_bytes);
        match allocation.heap {
            Heap::Small => {}
            Heap::Large => self.weigh(sample, |of| &mut of.large_bytes),
            Heap::Pinned => self.weigh(sample, |of| &mut of.pinned_heap_bytes),
        }
        sample
    }

    /// The counts of a call that led to a collection.
    pub(super) fn of_call(&mut self, event: &Event) -> &mut Sampled {
        let place = self.place(event, None);
        &mut self.tallies[place].sampled
    }

    /// An allocation that set off a collection. Where there are no samples, nothing else tells who allocates.
    pub(super) fn add_trigger(&mut self, event: &Event) {
        if !self.has_allocations() && self.tallies.len() < MAX_STACKS {
            self.of_call(event).triggered += 1;
        }
    }

    /// The counts of what no sample accounts for.
    pub(super) fn unplaced(&mut self) -> &mut Sampled {
        let place = self.place_of((Vec::new(), None));
        &mut self.tallies[place].sampled
    }

    /// For the figures that are no bytes.
    pub(super) fn counts(&mut self, sample: Sample) -> &mut Sampled {
        &mut self.tallies[sample.stack].sampled
    }

    /// Adds what the sample stands for to one of its stack's figures.
    pub(super) fn weigh(&mut self, sample: Sample, figure: fn(&mut Sampled) -> &mut u64) {
        let tally = &mut self.tallies[sample.stack];
        let sum = figure(if sample.is_tick {
            &mut tally.ticks
        } else {
            &mut tally.sampled
        });
        *sum = sum.saturating_add(sample.bytes);
    }

    fn place(&mut self, event: &Event, type_index: Option<u32>) -> usize {
        let addresses = event
            .frames()
            .map(|of| without_thumb_bit(of, event.pointer_bytes));
        let mut key = (Vec::from_iter(addresses), type_index);
        if self.tallies.len() >= MOST_STACKS && !self.places.contains_key(&key) {
            let has_room = self.tallies.len() < 2 * MOST_STACKS;
            key.0.truncate(if has_room { INNERMOST_FRAMES } else { 0 });
            key.0.shrink_to_fit();
            self.cut += 1;
        }
        self.place_of(key)
    }

    fn place_of(&mut self, key: (Vec<u64>, Option<u32>)) -> usize {
        *self.places.entry(key).or_insert_with(|| {
            self.tallies.push(Tally::default());
            self.tallies.len() - 1
        })
    }

    /// Gives `stacks` its types, and returns each stack of addresses, in the order that they came.
    pub(super) fn finish(
        self,
        most_small_bytes: Option<u64>,
        stacks: &mut Stacks,
    ) -> impl Iterator<Item = (Vec<u64>, Option<u32>, Sampled)> + use<> {
        stacks.types = in_order(self.types).collect();
        (stacks.random, stacks.merged_stacks) = (self.random, self.cut);
        let all_bytes = self.ticks_bytes.min(most_small_bytes.unwrap_or(u64::MAX));
        let scale = all_bytes as f64 / (self.ticks.max(1) as f64 * SAMPLE_BYTES);
        let bytes = move |unscaled: u64| (unscaled as f64 * scale) as u64;
        let tallies = in_order(self.places).zip(self.tallies);
        tallies.map(
            move |((addresses, type_index), Tally { mut sampled, ticks })| {
                sampled += Sampled {
                    allocated_bytes: bytes(ticks.allocated_bytes),
                    survived_bytes: bytes(ticks.survived_bytes),
                    late_survived_bytes: bytes(ticks.late_survived_bytes),
                    grown_bytes: bytes(ticks.grown_bytes),

                    ..Sampled::default()
                };
                (addresses, type_index, sampled)
            },
        )
    }
}

/// The keys, by their values.
fn in_order<K, V: Ord + Copy>(map: HashMap<K, V>) -> impl Iterator<Item = K> {
    let mut entries = Vec::from_iter(map);
    entries.sort_unstable_by_key(|&(_, place)| place);
    entries.into_iter().map(|(key, _)| key)
}

/// The types that allocated most: the small ones, then the large.
pub(super) fn top_types(stacks: &Stacks) -> Vec<TypeAllocation> {
    let mut by_type = HashMap::<_, Sampled>::new();
    for stack in &stacks.stacks {
        if let Some(name) = stacks.type_of(stack) {
            *by_type.entry(name).or_default() += stack.sampled;
        }
    }
    let (total, mut types) = (stacks.total(), Vec::from_iter(by_type));
    let mut top = Vec::new();
    for measure in [Measure::Small, Measure::Large] {
        types.sort_by_key(|&(name, sampled)| (Reverse(measure.of(&sampled)), name));
        let first = types
            .iter()
            .take(TYPES_KEPT)
            .filter(|(_, of)| measure.of(of) > 0);
        top.extend(first.map(|(name, sampled)| TypeAllocation {
            name: name.to_string(),
            large: measure == Measure::Large,
            bytes: measure.of(sampled),
            percent: (100.0 * measure.share(sampled, &total)).round() as u32,
        }));
    }
    top
}
