//! From collections to a record's figures, whatever recorded them.

use gctest_record::{Collection, EventSource, Gc, Record};

use crate::facts::NO_GC_REGION;
use crate::ticks::Ticks;
use crate::total;

/// A record takes about a kilobyte for each.
pub const MAX_COLLECTIONS: usize = 1_000_000;
/// Why a recording that goes past that is partial.
pub const TOO_MANY_COLLECTIONS: &str = "a record holds only its first million collections";

const NOT_FROM_LISTENER: [&str; 5] = [
    "gc.events.waits",
    "gc.events.allocated_bytes",
    "gc.events.phase_ns",
    "gc.events.generations.before_bytes",
    "gc.events.generations.fragmentation_after_bytes",
];

/// What a source of events gave.
pub struct Recorded {
    pub source: EventSource,
    /// Why the better sources were not used.
    pub reason: Option<String>,
    pub collections: Option<Vec<Collection>>,
}

impl Recorded {
    /// Gives `record` its `gc`. `counted` is how many collections there truly were, and `counts`
    /// how many of each generation, if more is known than was recorded.
    pub fn fill(self, record: &mut Record, counted: u64, counts: Option<[u64; 3]>) {
        let events = self.collections.as_deref();
        let of_generation = |generation| {
            let all = events.unwrap_or_default().iter();
            all.filter(|one| one.generation == generation).count() as u64
        };
        record.audit.counted_collections = Some(counted);
        record.audit.recorded_collections = events.map(|events| events.len() as u64);
        let summed = events.map(|events| {
            events
                .iter()
                .map(Collection::pause_ns)
                .fold(0, u64::saturating_add)
        });
        let pause_total_ns = summed.or(record.audit.runtime_pause_total_ns);
        match self.source {
            EventSource::EventPipe => {}
            EventSource::EventListener => NOT_FROM_LISTENER.iter().for_each(|path| {
                record.mark_unavailable(path, "an EventListener is not given this")
            }),
            EventSource::Counters => {
                let reason = format!(
                    "no event source: {}",
                    self.reason.as_deref().unwrap_or_default()
                );
                record.mark_unavailable("gc.events", &reason);
                record.mark_unavailable("audit.recorded_collections", reason);
            }
        }
        if pause_total_ns.is_none() {
            record.mark_unavailable("gc.pause_total_ns", "without events, needs .NET 7 or later");
        }
        record.gc = Some(Gc {
            source: self.source,
            source_reason: self.reason,
            collections: counts.unwrap_or_else(|| [0, 1, 2].map(of_generation)),
            pause_total_ns,
            events: self.collections,
        });
    }
}

/// How the bytes that a program allocated are known.
pub enum Allocated {
    /// By the runtime's own count.
    Counted(u64),
    /// `from_launch`: the recording began with the process.
    FromEvents {
        from_launch: bool,
        ticks: Box<Ticks>,
    },
}

/// The last step for a record of the user's program, which has its time and its `gc`.
pub fn conclude(record: &mut Record, allocated: Allocated, partial: Option<String>) {
    let audit = &record.audit;
    let has_all = audit.counted_collections == audit.recorded_collections
        && audit.lost_events.unwrap_or(0) == 0;
    let runtime = record.environment.runtime.as_ref();
    let has_no_budget = runtime.is_some_and(|of| of.latency_mode == NO_GC_REGION);
    let total = match (allocated, record.collections().filter(|_| has_all)) {
        (Allocated::Counted(bytes), _) => Ok(bytes),
        _ if has_no_budget => {
            Err("the events miss what is allocated in the no-GC region that ends the recording")
        }
        (Allocated::FromEvents { from_launch, ticks }, Some(collections)) => {
            total::allocated_bytes(
                collections,
                record.wall_ns.unwrap_or(0),
                from_launch,
                &ticks,
            )
        }
        (_, None) => Err("it takes the events of every collection, and some are missing"),
    };
    record.audit.allocated_bytes = total.ok();
    if let Err(reason) = total {
        record.mark_unavailable("audit.allocated_bytes", reason);
    }
    record.mark_unavailable("audit.planned_bytes", "a program has no allocation plan");
    partial
        .into_iter()
        .for_each(|reason| record.mark_partial(reason));
    record.audit.passed = record.audit_verdict();
}
