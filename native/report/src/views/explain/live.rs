//! A process while it is being watched: its latest second, and its latest long pauses.

use std::collections::VecDeque;
use std::mem::{replace, take};
use std::time::SystemTime;

use gctest_analysis::units::{self, Unit, bytes, count, nanos};
use gctest_explain::{cause_alone, why};
use gctest_record::{App, Collection, Record};

use crate::figures;
use crate::views::NO_VALUE;

/// From here on, a pause can cost a frame or show in a request's time.
const LONG_PAUSE_NS: u64 = 10_000_000;
const REST_NS: u64 = 2_000_000_000;
const LONG_SHOWN: usize = 5;

/// Times count from the start of the trace.
#[derive(Default)]
pub struct Live {
    /// It has only the clock, and what kind of record it is.
    record: Record,
    heap_bytes: Option<u64>,
    /// The time of the latest collection that was shown, and of the latest one since.
    counted_to_ns: Option<u64>,
    latest_ns: Option<u64>,
    /// Since the last tick.
    collections: u64,
    paused_ns: u64,
    /// Since `counted_to_ns`.
    allocated_bytes: u64,
    /// Bytes a second, and the time until which that may stand without a further collection.
    rate: Option<(f64, u64)>,
    tick_ns: u64,
    /// The newest last, each with its length and whether a tick has shown it.
    long_pauses: VecDeque<(u64, String, bool)>,
}

/// One second of a process, in both of its forms.
pub struct Tick {
    /// For a log.
    pub line: String,
    /// For a terminal, to draw over the last ones.
    pub screen: Vec<String>,
}

impl Live {
    /// For a trace that begins now. What comes before `skip_ns` is left out.
    pub fn new(skip_ns: u64) -> Self {
        let mut record = Record {
            scenario: App::SCENARIO.into(),
            ..Record::default()
        };
        record.measure_from(SystemTime::now());
        Self {
            record,
            tick_ns: skip_ns,
            ..Self::default()
        }
    }

    /// Takes a collection that began at `at_ns`, and has ended.
    pub fn take(&mut self, collection: &Collection, at_ns: u64) {
        self.collections += 1;
        self.paused_ns = self.paused_ns.saturating_add(collection.pause_ns());
        self.heap_bytes = collection.heap_after_bytes.or(self.heap_bytes);
        // What was allocated before the first collection took an unknown time.
        if self.counted_to_ns.is_none() {
            self.counted_to_ns = Some(at_ns);
        } else if let Some(bytes) = collection.allocated_bytes {
            // The first collection after a rest would spread a burst over all that time.
            let rested = self.counted_to_ns.zip(self.latest_ns);
            if rested.is_some_and(|(from_ns, to_ns)| to_ns.saturating_sub(from_ns) > REST_NS) {
                (self.counted_to_ns, self.allocated_bytes) = (self.latest_ns, 0);
            }
            self.allocated_bytes = self.allocated_bytes.saturating_add(bytes);
            self.latest_ns = self.latest_ns.max(Some(at_ns));
        }
        for pause in collection
            .pauses
            .iter()
            .filter(|pause| pause.duration_ns >= LONG_PAUSE_NS)
        {
            let after_ns = pause
                .start_ns
                .saturating_sub(collection.began_ns().unwrap_or(0));
            let cause = cause_alone(&self.record, collection);
            let text = format!(
                "{} at {}: {}, {}",
                nanos(pause.duration_ns),
                self.record
                    .clock_at(at_ns.saturating_add(after_ns))
                    .unwrap_or_default(),
                figures::kind(collection),
                cause.map_or(why(collection).brief, |cause| cause.label())
            );
            self.long_pauses.push_back((pause.duration_ns, text, false));
        }
    }

    /// What happened since the last tick.
    pub fn tick(&mut self, now_ns: u64, resident_bytes: Option<u64>) -> Tick {
        let lasted_ns = now_ns.saturating_sub(replace(&mut self.tick_ns, now_ns));
        // Only a collection tells what was allocated, so a rate stands for twice the time that it was taken over.
        if let Some((from_ns, to_ns)) = self
            .counted_to_ns
            .zip(self.latest_ns)
            .filter(|(from, to)| from < to)
        {
            let (allocated, span_ns) = (take(&mut self.allocated_bytes), to_ns - from_ns);
            let until_ns = to_ns.saturating_add(span_ns.saturating_mul(2));
            self.rate = Some((
                allocated as f64 * 1e9 / span_ns as f64,
                until_ns.max(now_ns),
            ));
            self.counted_to_ns = Some(to_ns);
        }
        let rate = self.rate.filter(|&(_, until_ns)| now_ns <= until_ns);
        let size = |size: Option<u64>| size.map_or(NO_VALUE.into(), bytes);
        let paused = take(&mut self.paused_ns) as f64 / lasted_ns.max(1) as f64;
        let figures = [
            ("heap", size(self.heap_bytes)),
            ("resident", size(resident_bytes)),
            (
                "allocating",
                rate.map_or(NO_VALUE.into(), |(rate, _)| {
                    Unit::BytesPerSecond.format(rate)
                }),
            ),
            ("collections", count(take(&mut self.collections))),
            ("paused", units::percent(paused.min(1.0))),
        ];
        let clock = self.record.clock_at(now_ns).unwrap_or_default();
        let clock = clock.split('.').next().unwrap_or_default();

        let mut line = String::from(clock);
        let mut screen = vec![format!("{:<12} {clock}", "at")];
        for (name, value) in figures {
            line += &format!("  {name} {value}");
            screen.push(format!("{name:<12} {value}"));
        }
        let new = self.long_pauses.iter().filter(|(.., shown)| !shown);
        line.extend(
            new.max_by_key(|(ns, ..)| ns)
                .map(|(_, text, _)| format!("  longest {text}")),
        );

        self.long_pauses
            .drain(..self.long_pauses.len().saturating_sub(LONG_SHOWN));
        for (row, (_, text, shown)) in self.long_pauses.iter_mut().rev().enumerate() {
            screen.push(format!(
                "{:<12} {text}",
                if row == 0 { "long pauses" } else { "" }
            ));
            *shown = true;
        }
        Tick { line, screen }
    }
}
