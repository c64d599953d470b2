//! The measured phase: what is read on either side of a scenario's work.

use std::ops::Range;

use gctest_events::Recorded;
use gctest_record::{HeapSample, Record};
use gctest_system::memory::{PeakMemory, resident_bytes};

use crate::context::Context;
use crate::disturbance::OwnMeter;
use crate::phase_start::Start;
use crate::recorder::Recording;
use crate::{Control, Counters, Runtime, Stop, TreeHeap, clock};

const NO_COLLECTOR: &str = "the native heap has no collector";

/// What a scenario's work can use while it is measured, from any thread.
#[derive(Clone, Copy)]
pub(crate) struct Phase<'a> {
    heap: &'a dyn TreeHeap,
    control: &'a Control,
    start_ns: u64,
}

impl Phase<'_> {
    /// On the same scale as the record's pauses.
    pub(crate) fn elapsed_ns(&self) -> u64 {
        clock::now_ns() - self.start_ns
    }

    pub(crate) fn start_ns(&self) -> u64 {
        self.start_ns
    }

    /// The heap now. Checkpoints carry the latest sample.
    pub(crate) fn sample_heap(&self) -> Result<HeapSample, Stop> {
        let sample = HeapSample {
            at_ns: self.elapsed_ns(),
            resident_bytes: resident_bytes(),
            ..self.heap.sample()?
        };
        self.control.shared().latest_sample = Some(sample);
        Ok(sample)
    }
}

impl<'a> Context<'a> {
    /// Runs `work` as the measured phase, once, after a full collection that is not counted.
    ///
    /// The record has its times, `gc` and `audit` afterwards, even if `work` stops early.
    pub(crate) fn measure<T>(
        &mut self,
        work: impl FnOnce(Phase<'a>, &mut Record) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let (heap, control) = (self.heap, self.control);
        let start_recording = |runtime| Recording::start(runtime, self.request.events);
        let recording = self.runtime.map(start_recording);
        // The first call of a probe compiles it and may allocate.
        heap.sample()?;
        heap.allocated_bytes()?;
        if let Some(runtime) = self.runtime {
            runtime.counters()?;
            runtime.collect(2)?;
        }
        control.proceed()?;

        let meter = OwnMeter::start().map_err(Stop::no_thread)?;
        let peak = PeakMemory::from_now();
        let allocated_before = heap.allocated_bytes()?;
        let listener_before = recording.as_ref().and_then(Recording::listener_bytes);
        let counters_before = self.runtime.map(Runtime::counters).transpose()?;
        let start = Start {
            resident_bytes: resident_bytes(),
            at_ns: clock::now_ns(),
            cpu_ns: clock::process_cpu_ns(),
            peak,
        };
        control.shared().start = Some(start);
        control.shared().history = recording.as_ref().map(|own| own.history.clone());

        let phase = Phase {
            heap,
            control,
            start_ns: start.at_ns,
        };
        let record = &mut self.record;
        let outcome = work(phase, record);
        start.add_costs_to(record);
        let close = || {
            let counters = self.runtime.map(Runtime::counters).transpose()?;
            let window = start.at_ns..clock::now_ns();
            record.audit.allocated_bytes =
                Some(heap.allocated_bytes()?.saturating_sub(allocated_before));
            let listener_after = recording.as_ref().and_then(Recording::listener_bytes);
            record.audit.listener_bytes = listener_after
                .zip(listener_before)
                .and_then(|(after, before)| after.checked_sub(before));
            record.disturbance = meter.finish(record.cpu_ns);
            record.unavailable.remove("audit");
            record.unavailable.remove("gc");
            match (recording, counters_before.zip(counters)) {
                (Some(recording), Some((before, after))) => {
                    add_collections(record, before, after, recording.finish(), window);
                }
                _ => [
                    "gc",
                    "audit.counted_collections",
                    "audit.recorded_collections",
                    "audit.runtime_pause_total_ns",
                ]
                .iter()
                .for_each(|path| record.mark_unavailable(path, NO_COLLECTOR)),
            }
            Ok(())
        };
        let closed: Result<(), Stop> = close();
        outcome.and_then(|value| closed.map(|()| value))
    }
}

pub(crate) fn add_collections(
    record: &mut Record,
    before: Counters,
    after: Counters,
    mut recorded: Recorded,
    window: Range<u64>,
) {
    let [all, from_gen1, gen2] =
        [0, 1, 2].map(|generation| after.collections[generation] - before.collections[generation]);
    let runtime_total = after
        .pause_total_ns
        .zip(before.pause_total_ns)
        .map(|(after, before)| after - before);
    let indexes = before.latest_collection() + 1..=after.latest_collection();
    if let Some(collections) = &mut recorded.collections {
        gctest_events::clip(collections, window);
        collections.retain(|collection| indexes.contains(&collection.index));
    }
    record.audit.runtime_pause_total_ns = runtime_total;
    if runtime_total.is_none() {
        record.mark_unavailable("audit.runtime_pause_total_ns", "needs .NET 7 or later");
    }
    // Saturating, since a collection on another thread can fall between the three readings.
    let counts = [
        all.saturating_sub(from_gen1),
        from_gen1.saturating_sub(gen2),
        gen2,
    ];
    recorded.fill(record, all, Some(counts));
}
