//! A runtime for the scenarios' tests: scripted collections, and a trap on any chosen call.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use crossbeam_channel::Sender;
use gctest_record::{EventSource, HeapSample, ObjectSizes, Record, RuntimeInfo, Status};

use super::{ManagedHandles, PinningHeap, Spinners};
use crate::{
    Choices, Control, Counters, EventKind, GcEvent, Mutator, Request, Runtime, Stop, TreeHeap,
    clock,
};

pub(super) const SUSPEND_NS: u64 = 30;
pub(super) const PAUSE_NS: u64 = 100;
const INDUCED: u32 = 1;

/// The part of a fake runtime that one scenario uses.
pub(super) trait Model: Send + Sync + Sized {
    /// Does a collection's work, and says whether it takes place and is reported.
    fn collect(&self, generation: u32) -> Collected;

    fn handles(_: &FakeRuntime<Self>) -> Option<&dyn ManagedHandles> {
        None
    }

    fn pinning(_: &FakeRuntime<Self>) -> Option<&dyn PinningHeap> {
        None
    }

    fn spinners(_: &FakeRuntime<Self>) -> Option<&dyn Spinners> {
        None
    }

    /// Whether all that the scenario took has been given back.
    fn is_clean(&self) -> bool;
}

#[derive(PartialEq)]
pub(super) enum Collected {
    Yes,
    Unreported,
    No,
}

pub(super) struct FakeRuntime<M> {
    pub model: M,
    pub control: Control,
    /// Calls of [`Self::enter`] so far.
    calls: AtomicU64,
    trap: Option<(u64, Stop)>,
    collections: AtomicU64,
    listener: Mutex<Option<Sender<GcEvent>>>,
}

impl<M: Model> FakeRuntime<M> {
    pub(super) fn new(model: M) -> Self {
        let (control, calls, collections, listener) = Default::default();
        Self {
            model,
            control,
            calls,
            trap: None,
            collections,
            listener,
        }
    }

    /// A model calls this wherever the real runtime could run out of memory.
    pub(super) fn enter(&self) -> Result<(), Stop> {
        let call = self.calls.fetch_add(1, SeqCst);
        match &self.trap {
            Some((at, Stop::Cancelled)) if *at == call => self.control.cancel(),
            Some((at, stop)) if *at == call => return Err(stop.clone()),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn run(&self, command: &str) -> Record {
        self.run_with(EventSource::EventListener, command)
    }

    /// `command` is a scenario's name, then options as `name=value`. The rest are the quick ones.
    pub(super) fn run_with(&self, events: EventSource, command: &str) -> Record {
        let request = Request {
            events,
            ..request(command).unwrap()
        };
        crate::run(&request, request.blank_record(), Some(self), &self.control)
    }
}

pub(super) fn request(command: &str) -> Result<Request, String> {
    let mut words = command.split_whitespace();
    let scenario = super::find(words.next().unwrap()).unwrap();
    let options = words
        .filter_map(|word| word.split_once('='))
        .map(|(name, value)| (name.into(), value.into()));
    let choices = Choices {
        quick: true,
        options: options.collect(),
        ..Choices::default()
    };
    Request::new(scenario, &choices).map_err(|error| error.to_string())
}

pub(super) fn samples<'a>(record: &'a Record, name: &str) -> &'a [f64] {
    let found = record.measurements.iter().find(|each| each.name == name);
    &found
        .unwrap_or_else(|| panic!("no measurement {name} in {record:#?}"))
        .samples
}

/// Asserts that the run failed, and that this check gives these figures.
#[track_caller]
pub(super) fn assert_broken(record: &Record, name: &str, expected: u64, actual: u64) {
    assert_eq!(record.status, Status::Failed);
    let found = record.checks.iter().find(|check| check.name == name);
    assert_eq!(
        found.map(|check| (check.expected, check.actual)),
        Some((expected, actual)),
        "{name}"
    );
}

/// Cancels, or runs out of memory, at each of a run's calls in turn. Every run must end with that
/// status within `most_calls_after`, clean, and with no fewer samples than one that stopped sooner.
pub(super) fn assert_stops_anywhere<M: Model>(
    model: fn() -> M,
    command: &str,
    most_calls_after: u64,
) {
    let whole = FakeRuntime::new(model());
    assert_eq!(whole.run(command).status, Status::Completed);
    for (stop, status) in [
        (Stop::OutOfMemory, Status::OutOfMemory),
        (Stop::Cancelled, Status::Cancelled),
    ] {
        let mut kept = Vec::new();
        for call in 0..whole.calls.load(SeqCst) {
            let runtime = FakeRuntime {
                trap: Some((call, stop.clone())),
                ..FakeRuntime::new(model())
            };
            let record = runtime.run(command);
            assert_eq!(record.status, status, "at call {call}: {:?}", record.error);
            assert!(
                runtime.model.is_clean(),
                "{stop} at call {call} left something behind"
            );
            assert!(
                runtime.calls.load(SeqCst) - call <= most_calls_after,
                "{stop} at call {call} was slow"
            );
            kept.push(
                record
                    .measurements
                    .iter()
                    .map(|each| each.samples.len())
                    .sum::<usize>(),
            );
        }
        assert!(
            kept.is_sorted() && kept.last() > Some(&0),
            "samples kept: {kept:?}"
        );
    }
}

impl<M: Model> Runtime for FakeRuntime<M> {
    fn info(&self) -> RuntimeInfo {
        RuntimeInfo::default()
    }

    fn counters(&self) -> Result<Counters, Stop> {
        Ok(Counters {
            collections: [self.collections.load(SeqCst), 0, 0],
            pause_total_ns: None,
        })
    }

    fn collect(&self, generation: u32) -> Result<(), Stop> {
        let collected = self.model.collect(generation);
        if collected == Collected::No {
            return Ok(());
        }
        let index = self.collections.fetch_add(1, SeqCst) as u32 + 1;
        let start_ns = clock::now_ns();
        let script = [
            (0, EventKind::SuspendBegin { for_gc: true }),
            (SUSPEND_NS, EventKind::SuspendEnd),
            (
                SUSPEND_NS + 1,
                EventKind::Start {
                    index,
                    generation,
                    reason: INDUCED,
                    background: false,
                },
            ),
            (PAUSE_NS - 1, EventKind::End { index }),
            (PAUSE_NS, EventKind::RestartBegin),
        ];
        if let Some(listener) = self
            .listener
            .lock()
            .unwrap()
            .as_ref()
            .filter(|_| collected == Collected::Yes)
        {
            for (after_ns, kind) in script {
                listener
                    .send(GcEvent {
                        at_ns: start_ns + after_ns,
                        thread: 1,
                        kind,
                    })
                    .unwrap();
            }
        }
        while clock::now_ns() <= start_ns + PAUSE_NS {}
        Ok(())
    }

    fn listen(&self, events: Option<Sender<GcEvent>>) -> Result<(), Stop> {
        *self.listener.lock().unwrap() = events;
        Ok(())
    }

    fn handles(&self) -> Option<&dyn ManagedHandles> {
        M::handles(self)
    }

    fn pinning(&self) -> Option<&dyn PinningHeap> {
        M::pinning(self)
    }

    fn spinners(&self) -> Option<&dyn Spinners> {
        M::spinners(self)
    }
}

impl<M: Model> TreeHeap for FakeRuntime<M> {
    fn object_sizes(&self) -> Result<ObjectSizes, Stop> {
        Ok(ObjectSizes::DOTNET_64)
    }

    fn mutator(&self, _: u32, _: u32, _: u32) -> Result<Box<dyn Mutator + '_>, Stop> {
        Err(Stop::Failed("this fake builds no trees".into()))
    }

    fn allocated_bytes(&self) -> Result<u64, Stop> {
        Ok(0)
    }

    fn sample(&self) -> Result<HeapSample, Stop> {
        Ok(HeapSample {
            heap_size_bytes: Some(5000),
            fragmented_bytes: Some(2000),
            ..HeapSample::default()
        })
    }

    fn compute(&self) -> Result<(), Stop> {
        Ok(())
    }
}
