//! A whole trace of a process that we cannot ask for its counters: a live one, or a file.

use std::io::{self, ErrorKind, Read};
use std::ops::Range;
use std::time::Duration;

use gctest_nettrace::{Header, Item, Order, Provider, Reader};
use gctest_record::{AppOrigin, Collection, EventSource, Pause, Record, Warning};

use crate::decode::{decode, describes_a_collection};
use crate::facts::{ALLOCATION_TICK, Facts, GcSettings};
use crate::outcome::{Allocated, MAX_COLLECTIONS, Recorded, TOO_MANY_COLLECTIONS, conclude};
use crate::sampling::Sampling;
use crate::snapshots::Snapshots;
use crate::{EventKind, Timeline, clip};

const NO_STARTS: &str = "the runtime did not send the starts of its collections, as can happen just after another tracer was killed";

pub struct Trace {
    pub header: Header,
    /// Why the trace is partial, in words that follow "because"; `None` if it was read to its end mark.
    pub partial: Option<String>,
    /// The part that counts, on the events' clock.
    start_ns: u64,
    end_ns: u64,
    /// Whether it ends for want of bytes, so that the process may have run on for a moment.
    is_cut: bool,
    collections: Vec<Collection>,
    /// The numbers of the first and the last collection that any event in that part names.
    numbers: Option<(u32, u32)>,
    /// Collections that other events show, but whose starts were not sent.
    unstarted: u64,
    lost_events: u64,
    facts: Facts,
    sampling: Sampling,
    snapshots: Snapshots,
}

impl Trace {
    /// Reads to the end, and leaves out the first `skip_ns`. `ended` gets each collection soon after
    /// it ends, with a time from the trace's start. Give a buffered source.
    ///
    /// Fails only if the source does, or does not start as a trace. The error's text follows a file's name.
    pub fn read(
        source: impl Read,
        skip_ns: u64,
        ended: impl FnMut(&Collection, u64),
    ) -> io::Result<Self> {
        Self::read_at_most(MAX_COLLECTIONS, source, skip_ns, ended)
    }

    fn read_at_most(
        most_collections: usize,
        source: impl Read,
        skip_ns: u64,
        mut ended: impl FnMut(&Collection, u64),
    ) -> io::Result<Self> {
        let mut reader = Reader::new(source, Order::Time)?.only(|provider, id| {
            describes_a_collection(provider, id)
                || Facts::wants(provider, id)
                || Sampling::wants(provider, id)
                || Snapshots::wants(provider, id)
        });
        let header = reader.header;
        let start_ns = header.start_ns.saturating_add(skip_ns);
        let (mut timeline, mut facts, mut numbers) = (Timeline::default(), Facts::default(), None);
        let (mut told, mut unfinished) = (0, None);
        let (mut sampling, mut is_cut) = (Sampling::new(start_ns), false);
        let mut snapshots = Snapshots::default();
        let partial = loop {
            let more = reader.advance(&mut |item| match (decode(&item), item) {
                (Some(event), _) => {
                    match &event.kind {
                        &EventKind::Start { index, .. } if event.at_ns >= start_ns => {
                            facts.ticks.pass_collection(index);
                            numbers = Some((numbers.map_or(index, |(first, _)| first), index));
                        }
                        EventKind::Global(history) => facts.latency_mode = history.latency_mode,
                        _ => {}
                    }
                    timeline.take(&event);
                    sampling.follow(&event);
                    snapshots.follow(&event);
                }
                (None, Item::Event(event)) => {
                    let is_tick =
                        (event.provider, event.id) == (&Provider::Runtime, ALLOCATION_TICK);
                    if !is_tick || event.at_ns >= start_ns {
                        facts.take(&event);
                    }
                    sampling.take(&event);
                    snapshots.take(&event);
                }
                (None, Item::Lost { .. }) => {}
            });
            let so_far = timeline.so_far();
            for place in unfinished.take().into_iter().chain(told..so_far.len()) {
                match &so_far[place] {
                    running if running.total_ns.is_none() && running.background => {
                        unfinished = Some(place)
                    }
                    collection => {
                        let at_ns = collection
                            .start_ns
                            .unwrap_or(0)
                            .saturating_sub(header.start_ns);
                        ended(&sampling.discounted(collection), at_ns);
                    }
                }
            }
            told = so_far.len();
            break match more {
                Ok(true) if told >= most_collections => Some(TOO_MANY_COLLECTIONS.into()),
                Ok(true) => continue,
                Ok(false) => None,
                Err(error) => Some(match error.kind() {
                    ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset => {
                        is_cut = true;
                        "its trace is cut off, so its last collections may be missing".into()
                    }
                    ErrorKind::InvalidData => format!("{error}, and was read up to there"),
                    _ => return Err(error),
                }),
            };
        };
        let unstarted = timeline.unstarted_since(start_ns);
        let mut collections = timeline.finish();
        sampling.discount(&mut collections);
        clip(&mut collections, start_ns..u64::MAX);
        // The runtime describes its process as it starts to end the trace. A rundown and a flush
        // follow, and their time is not the program's.
        let stopped_ns = facts.described_at_ns.filter(|_| partial.is_none());
        let pauses = collections.iter().flat_map(|one| &one.pauses);
        let paused_ns = start_ns.saturating_add(pauses.map(Pause::end_ns).max().unwrap_or(0));
        Ok(Self {
            is_cut,
            header,
            partial,
            start_ns,
            end_ns: stopped_ns.unwrap_or(reader.latest_ns).max(paused_ns),
            collections,
            numbers,
            unstarted,
            lost_events: reader.lost_events,
            facts,
            sampling,
            snapshots,
        })
    }

    /// Names the methods that were compiled before the trace began, from an [`ipc::rundown`](crate::ipc::rundown).
    pub fn add_names(&mut self, rundown: &[u8]) {
        // One that is cut off still names some.
        _ = Reader::new(rundown, Order::File)
            .and_then(|mut reader| reader.read_to_end(|item| self.sampling.take_names(item)));
    }

    pub fn collections(&self) -> &[Collection] {
        &self.collections
    }

    /// Whether it shows any collection, or the collector's allocation samples.
    pub fn has_gc_events(&self) -> bool {
        self.numbers.is_some() || self.facts.latency_mode.is_some() || self.sampling.has_samples()
    }

    /// Whether it holds a walk of the heap, and no collection of the program's own.
    pub fn is_heap_snapshot(&self) -> bool {
        let is_caused = |one| self.snapshots.caused(one, self.header.pid);
        self.snapshots.has_walk && self.collections.iter().all(is_caused)
    }

    /// Sampling allocations slows a program, so its times are not those of a plain trace.
    pub fn is_sampled(&self) -> bool {
        self.sampling.has_samples()
    }

    /// The runtime writes this when tracing stops.
    pub fn command_line(&self) -> Option<&str> {
        self.facts.command_line.as_deref()
    }

    pub fn settings(&self) -> Option<GcSettings> {
        self.facts.settings
    }

    /// Gives `record` its collections, audit and warnings, and whatever the trace knows that `record` lacks.
    ///
    /// `counter` may know the bytes that the runtime counted in a span of the events' clock. That
    /// starts at 0 if the record is of all the process's life.
    pub fn fill_with(
        mut self,
        record: &mut Record,
        counter: impl FnOnce(Range<u64>) -> Option<u64>,
    ) {
        let traced_ns = self.end_ns - self.start_ns;
        let wall_ns = record
            .wall_ns
            .filter(|_| self.is_cut)
            .unwrap_or(0)
            .max(traced_ns);
        record.wall_ns = Some(wall_ns);
        if self.partial.is_some() && !self.is_cut && record.cpu_ns.take().is_some() {
            record.mark_unavailable(
                "cpu_ns",
                "the process ran on after the part that is recorded",
            );
        }
        if let Some(began) = self.header.started_at {
            record.measure_from(began + Duration::from_nanos(self.start_ns - self.header.start_ns));
        }
        self.describe(record);
        if !self.facts.has_private_events && self.collections.iter().any(|one| one.background) {
            record.mark_unavailable(
                "gc.events.waits",
                "the trace lacks the runtime's private provider",
            );
        }
        let counted = self.audit(record);
        let origin = record.app.as_ref().map(|app| app.origin);
        let from_launch =
            self.start_ns == self.header.start_ns && origin != Some(AppOrigin::Attach);
        let span =
            if from_launch { 0 } else { self.start_ns }..self.start_ns.saturating_add(wall_ns);
        let ticks = Box::new(std::mem::take(&mut self.facts.ticks));
        let counted_bytes = counter(span);
        let counted_small = counted_bytes.map(|bytes| bytes.saturating_sub(ticks.large_bytes()));
        let most_small_bytes = counted_small
            .into_iter()
            .chain(self.most_small_bytes())
            .min();
        (record.allocations, record.stacks) = self.sampling.finish(most_small_bytes);
        let allocated = counted_bytes.map_or(
            Allocated::FromEvents { from_launch, ticks },
            Allocated::Counted,
        );
        let recorded = Recorded {
            source: EventSource::EventPipe,
            reason: None,
            collections: Some(self.collections),
        };
        recorded.fill(record, counted, None);
        let is_silenced = self.unstarted > 0 && self.lost_events == 0;
        let partial = self.partial.or(is_silenced.then(|| NO_STARTS.into()));
        conclude(record, allocated, partial);
        if is_silenced && record.audit.recorded_collections == Some(0) {
            record.gc = None;
            record.mark_unavailable("gc", NO_STARTS);
        }
        self.snapshots.leave_out(record, self.header.pid);
    }

    /// As [`Trace::fill_with`], from the events alone.
    pub fn fill(self, record: &mut Record) {
        self.fill_with(record, |_| None)
    }

    fn describe(&self, record: &mut Record) {
        let environment = &mut record.environment;
        let architecture = match self.facts.architecture.as_deref() {
            Some("x64") => "x86_64",
            Some("arm32") => "arm",
            Some("arm64") => "aarch64",
            Some(other) => other,
            None if self.header.pointer_bytes == 4 => "32-bit",
            None => "64-bit",
        };
        for (known, traced) in [
            (&mut environment.architecture, architecture),
            (
                &mut environment.os,
                self.facts.os.as_deref().unwrap_or_default(),
            ),
        ] {
            if known.is_empty() {
                *known = traced.into();
            }
        }
        if environment.cpus == 0 {
            environment.cpus = self.header.cpus;
        }
        let most_heaps = self
            .collections
            .iter()
            .filter_map(|collection| collection.heaps)
            .max();
        let generations = self
            .collections
            .iter()
            .map(|collection| collection.generations.len())
            .max();
        self.facts.describe(
            environment.runtime.get_or_insert_default(),
            most_heaps.unwrap_or(0),
            generations,
        );
    }

    /// What the collections saw allocated, and the two budgets that may lie before and after them.
    fn most_small_bytes(&self) -> Option<u64> {
        if !self.is_sampled() {
            return None;
        }
        let blocking = self.collections.iter().filter(|each| !each.background);
        let budgets = blocking.filter_map(Collection::whole_gen0_budget);
        let ends = budgets.max()?.saturating_mul(2);
        let seen = self
            .collections
            .iter()
            .filter_map(Collection::small_allocated_bytes)
            .reduce(u64::saturating_add);
        Some(seen.filter(|_| self.lost_events == 0)?.saturating_add(ends))
    }

    /// Gives how many collections their numbers show.
    fn audit(&self, record: &mut Record) -> u64 {
        let recorded = self.collections.len() as u64;
        // A collection that the start or the end of the trace cuts through is no loss.
        let whole = self
            .collections
            .first()
            .zip(self.collections.last())
            .filter(|_| self.lost_events == 0);
        let span = whole.map(|(first, last)| (first.index, last.index));
        let named = self
            .numbers
            .filter(|_| self.lost_events > 0)
            .map(|(first, last)| (first.into(), last.into()));
        let counted = span
            .or(named)
            .map_or(0, |(first, last)| last.saturating_sub(first) + 1)
            .max(recorded + self.unstarted);
        if self.lost_events > 0 {
            record.warn(Warning::LostEvents {
                lost: self.lost_events,
                whole: recorded,
            });
        }
        record.audit.lost_events = Some(self.lost_events);
        for path in ["wall_ns", "gc", "audit"] {
            record.unavailable.remove(path);
        }
        record.mark_unavailable(
            "audit.runtime_pause_total_ns",
            "only the program itself can read it",
        );
        counted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trace_past_the_limit_is_partial_and_has_only_the_time_that_was_read() {
        let bytes = include_bytes!("../tests/events/traces/net3.1-trees.nettrace");
        let mut record = Record {
            wall_ns: Some(u64::MAX),
            cpu_ns: Some(u64::MAX),
            ..Record::default()
        };
        Trace::read_at_most(5, &bytes[..], 0, |_, _| {})
            .unwrap()
            .fill(&mut record);
        assert_eq!(record.partial.as_deref(), Some(TOO_MANY_COLLECTIONS));
        assert_eq!((record.audit.passed, record.cpu_ns), (Some(false), None));
        assert!(record.wall_ns < Some(60_000_000_000));
    }
}
