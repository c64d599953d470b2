//! From a trace's stacks to a record's [`Stacks`]. docs/sites.md gives the method.
//!
//! - `samples` counts what happened at each stack of addresses.
//! - `survival` follows the sampled objects through collections.
//! - `code` names the addresses, once the trace has ended.
//! - `cost` measures what the events for all this added to each pause.

mod code;
mod cost;
mod samples;
mod survival;

use std::borrow::Cow;
use std::collections::HashMap;

use gctest_nettrace::{Event, Fields, Item, Provider};
use gctest_record::{Collection, MAX_STACKS, Reason, Sampled, Stack, Stacks, TypeAllocation};

use self::code::Code;
use self::cost::Cost;
use self::samples::{Allocation, Samples};
use self::survival::Survival;
use crate::facts::TRIGGERED;
use crate::{EventKind, GcEvent};

const TICK: u32 = 10;
const SURVIVED: u32 = 21;
const MOVED: u32 = 22;
const GENERATION: u32 = 23;
const FINALIZED: u32 = 29;
const PINNED: u32 = 33;
/// From .NET 10. It turns the ticks off.
const RANDOM_SAMPLE: u32 = 303;

#[derive(Default)]
pub(crate) struct Sampling {
    /// Nothing before this time is counted.
    start_ns: u64,
    code: Code,
    samples: Samples,
    survival: Survival,
    cost: Cost,
}

impl Sampling {
    pub(crate) fn new(start_ns: u64) -> Self {
        Self {
            start_ns,
            ..Self::default()
        }
    }

    pub(crate) fn wants(provider: &Provider, id: u32) -> bool {
        let own = [
            TICK,
            SURVIVED,
            MOVED,
            GENERATION,
            FINALIZED,
            PINNED,
            TRIGGERED,
            RANDOM_SAMPLE,
        ];
        *provider == Provider::Runtime && own.contains(&id) || Code::wants(provider, id)
    }

    /// Takes the events that describe collections, in time order with the others.
    pub(crate) fn follow(&mut self, event: &GcEvent) {
        match event.kind {
            EventKind::Start {
                index,
                generation,
                background,
                ..
            } => self
                .survival
                .start(index, generation, background, event.at_ns),
            EventKind::End { index } => self.survival.end(index),
            EventKind::RestartBegin => {
                self.survival.restart();
                self.cost.restart(event.at_ns);
            }
            EventKind::Lost => self.survival.forget(),
            _ => {}
        }
        self.cost.interrupt(event.thread);
    }

    /// A payload that is too short gives `None`, and costs only its own facts.
    pub(crate) fn take(&mut self, event: &Event) -> Option<()> {
        let mut fields = event.fields();
        match (event.provider, event.id) {
            (Provider::Runtime, TICK | RANDOM_SAMPLE | TRIGGERED | FINALIZED)
                if event.at_ns < self.start_ns => {}
            (Provider::Runtime, id @ (TICK | RANDOM_SAMPLE)) => {
                let read = if id == TICK {
                    Allocation::tick
                } else {
                    Allocation::random
                };
                let allocation = read(fields)?;
                let sample = self.samples.add(event, &allocation);
                self.survival.add(&allocation, sample, event.at_ns);
            }
            (Provider::Runtime, TRIGGERED) => match Reason::numbered(fields.u32()?) {
                Reason::InducedNotForced => self.samples.of_call(event).suggested += 1,
                reason if reason.is_induced() => self.samples.of_call(event).induced += 1,
                Reason::AllocSmall | Reason::AllocLarge => self.samples.add_trigger(event),
                _ => {}
            },
            (Provider::Runtime, GENERATION) => {
                let (generation, start, _used) = (fields.u8()?, fields.pointer()?, fields.u64()?);
                self.survival
                    .bounds(generation.into(), start, fields.u64()?);
                self.cost.small_event(event);
            }
            (Provider::Runtime, id @ (SURVIVED | MOVED)) => {
                let (index, count, _) = (fields.u32()?, fields.u32()?, fields.u16()?);
                let in_background = self.survival.ranges(ranges(fields, id == MOVED));
                self.cost.ranges(event, index, count, in_background);
            }
            (Provider::Runtime, PINNED) => {
                let (_handle, object) = (fields.pointer()?, fields.pointer()?);
                self.survival.pinned(object, &mut self.samples);
                self.cost.small_event(event);
            }
            (Provider::Runtime, FINALIZED) => {
                self.survival
                    .finalized(fields.pointer()?, fields.pointer()?);
            }
            _ => self.code.take(event)?,
        }
        Some(())
    }

    /// Takes another trace of the process, for the methods that its rundown names.
    pub(crate) fn take_names(&mut self, item: Item) {
        if let Item::Event(event) = item {
            self.code.take(&event);
        }
    }

    pub(crate) fn has_samples(&self) -> bool {
        self.samples.has_allocations()
    }

    /// Takes out of the pauses what the sampling added. The times are on the events' clock.
    pub(crate) fn discount(&self, collections: &mut [Collection]) {
        collections
            .iter_mut()
            .for_each(|each| self.cost.discount(each));
    }

    /// The same for one that has just ended.
    pub(crate) fn discounted<'a>(&self, collection: &'a Collection) -> Cow<'a, Collection> {
        let mut collection = Cow::Borrowed(collection);
        if self.has_samples() {
            self.cost.discount(collection.to_mut());
        }
        collection
    }

    /// The types that allocated most, and the stacks unless there is none to tell of.
    /// Ticks can count one free gap many times, so their bytes are scaled down to `most_small_bytes`.
    pub(crate) fn finish(
        mut self,
        most_small_bytes: Option<u64>,
    ) -> (Vec<TypeAllocation>, Option<Stacks>) {
        let has_samples = self.has_samples();
        let mut stacks = Stacks::default();
        self.survival
            .finish(self.start_ns, &mut self.samples, &mut stacks);
        let sampled = self.samples.finish(most_small_bytes, &mut stacks);
        // Each tier of a method has addresses of its own.
        let (mut names, mut named) = (self.code.names(), HashMap::<_, Sampled>::new());
        for (addresses, type_index, sampled) in sampled {
            *named
                .entry((names.frames(&addresses, &mut stacks), type_index))
                .or_default() += sampled;
        }
        stacks.stacks =
            Vec::from_iter(
                named
                    .into_iter()
                    .map(|((frames, type_index), sampled)| Stack {
                        frames,
                        type_index,
                        sampled,
                    }),
            );
        stacks
            .stacks
            .sort_by(|a, b| (&a.frames, a.type_index).cmp(&(&b.frames, b.type_index)));
        let types = samples::top_types(&stacks);
        stacks.limit(MAX_STACKS);
        let tells = |frame: &gctest_record::StackFrame| has_samples || !frame.method.is_empty();
        (types, stacks.frames.iter().any(tells).then_some(stacks))
    }
}

/// The start, the new start and the length of each run of survivors.
fn ranges(mut fields: Fields, moved: bool) -> impl Iterator<Item = [u64; 3]> {
    std::iter::from_fn(move || {
        let start = fields.pointer()?;
        let new_start = if moved { fields.pointer()? } else { start };
        Some([start, new_start, fields.u64()?])
    })
}
