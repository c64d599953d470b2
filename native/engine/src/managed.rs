//! The .NET runtime of this process, reached through the calls of `dotnet/Mutator`.

use crossbeam_channel::Sender;
use gctest_record::RuntimeInfo;
use parking_lot::Mutex;

use crate::calls::{Dispatch, answer, call};
use crate::compilation::describe_compilation;
use crate::{Calls, Counters, EventKind, GcEvent, Runtime, Stop, clock};

pub struct ManagedRuntime {
    pub(crate) calls: Calls,
    info: Mutex<RuntimeInfo>,
    listening: Mutex<Option<Listening>>,
}

struct Listening {
    events: Sender<GcEvent>,
    /// Read once, so that a step of the system clock cannot stretch a pause.
    unix_offset_ns: u64,
    allocated_bytes: Option<u64>,
}

impl ManagedRuntime {
    /// `names` has the name of each call, in the order of their numbers and with spaces between.
    ///
    /// # Safety
    /// Each call must keep the promises of the trait method that it stands for.
    pub unsafe fn new(names: &str, dispatch: Dispatch) -> Self {
        let numbers = names.split(' ').map(String::from).zip(0..).collect();
        Self {
            calls: Calls { numbers, dispatch },
            info: Mutex::default(),
            listening: Mutex::default(),
        }
    }

    /// Takes one fact about the runtime. False if there is no such key.
    pub fn describe(&self, key: &str, value: &str) -> bool {
        let mut info = self.info.lock();
        let positive = value.parse().ok().filter(|&bytes: &u64| bytes > 0);
        match (key, key.strip_prefix("gc_configuration.")) {
            ("description", _) => info.description = value.into(),
            ("version", _) => info.version = value.into(),
            ("server_gc", _) => info.server_gc = value == "true",
            ("latency_mode", _) => info.latency_mode = value.into(),
            ("available_memory_bytes", _) => info.available_memory_bytes = positive,
            ("high_memory_load_bytes", _) => info.high_memory_load_bytes = positive,
            ("tiered_compilation", _) => {
                info.tiered_compilation = value.to_lowercase().parse().ok()
            }
            ("assembly", _) => describe_compilation(&mut info, value),
            (_, Some(name)) => {
                _ = info
                    .gc_configuration
                    .get_or_insert_default()
                    .insert(name.into(), value.into())
            }
            _ => return false,
        }
        true
    }

    /// An event that arrives after its run has stopped listening is of no use to anyone.
    pub fn report_event(&self, kind: EventKind, thread: u64, unix_ns: u64) {
        if let Some(listening) = &*self.listening.lock() {
            let at_ns = unix_ns.wrapping_sub(listening.unix_offset_ns);
            let _ = listening.events.send(GcEvent {
                at_ns,
                thread,
                kind,
            });
        }
    }

    pub fn report_listener_bytes(&self, bytes: u64) {
        if let Some(listening) = &mut *self.listening.lock() {
            listening.allocated_bytes = Some(bytes);
        }
    }
}

/// A figure that the runtime lacks is negative.
pub(crate) fn known(word: u64) -> Option<u64> {
    word.cast_signed().try_into().ok()
}

answer! {
    Counters: |[gen0, gen1, gen2, paused]| Self {
        collections: [gen0, gen1, gen2],
        pause_total_ns: known(paused),
    };
}

impl Runtime for ManagedRuntime {
    fn info(&self) -> RuntimeInfo {
        self.info.lock().clone()
    }

    fn counters(&self) -> Result<Counters, Stop> {
        call!(self.calls, "runtime.read_counters")
    }

    fn collect(&self, generation: u32) -> Result<(), Stop> {
        call!(self.calls, "runtime.collect", generation)
    }

    fn listen(&self, events: Option<Sender<GcEvent>>) -> Result<(), Stop> {
        let on = u32::from(events.is_some());
        *self.listening.lock() = events.map(|events| Listening {
            events,
            unix_offset_ns: clock::unix_offset_ns(),
            allocated_bytes: None,
        });
        call!(self.calls, "runtime.listen", on)
    }

    fn listener_bytes(&self) -> Option<u64> {
        self.listening.lock().as_ref()?.allocated_bytes
    }

    fn calls(&self) -> Option<&Calls> {
        Some(&self.calls)
    }
}
