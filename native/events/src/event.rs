//! The events of the `Microsoft-Windows-DotNETRuntime` provider that describe a collection.

pub(crate) const PROVIDER: &str = "Microsoft-Windows-DotNETRuntime";

const GC_START: u32 = 1;
const GC_END: u32 = 2;
const GC_HEAP_STATS: u32 = 4;
const RESTART_BEGIN: u32 = 7;
const SUSPEND_END: u32 = 8;
const SUSPEND_BEGIN: u32 = 9;
const GLOBAL_HEAP_HISTORY: u32 = 205;

const SUSPEND_FOR_GC: u64 = 1;
const SUSPEND_FOR_BACKGROUND_GC: u64 = 6;
const TYPE_BACKGROUND: u64 = 1;
/// Where `GCHeapStats` has the sizes of gen0, gen1, gen2, the large and the pinned object heap.
const GENERATION_SIZE_FIELDS: [usize; 5] = [0, 2, 4, 6, 14];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct GcEvent {
    /// On the monotonic clock.
    pub at_ns: u64,
    pub thread: u64,
    pub kind: EventKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EventKind {
    /// The runtime also stops threads for the JIT and for debuggers.
    SuspendBegin {
        for_gc: bool,
    },
    SuspendEnd,
    RestartBegin,
    Start {
        index: u32,
        generation: u32,
        reason: u32,
        background: bool,
    },
    End {
        index: u32,
    },
    HeapSize {
        bytes: u64,
    },
    Gen0Budget {
        bytes: u64,
    },
}

impl EventKind {
    /// Reads an event from its id and its leading integer fields. Other events give `None`.
    pub fn from_fields(id: u32, fields: &[u64]) -> Option<Self> {
        Some(match (id, fields) {
            (GC_START, &[index, generation, reason, kind, ..]) => Self::Start {
                index: index as u32,
                generation: generation as u32,
                reason: reason as u32,
                background: kind == TYPE_BACKGROUND,
            },
            (GC_END, &[index, ..]) => Self::End {
                index: index as u32,
            },
            (GC_HEAP_STATS, [_, ..]) => Self::HeapSize {
                bytes: GENERATION_SIZE_FIELDS
                    .iter()
                    .filter_map(|&field| fields.get(field))
                    .fold(0, |sum, &size| sum.saturating_add(size)),
            },
            (RESTART_BEGIN, _) => Self::RestartBegin,
            (SUSPEND_END, _) => Self::SuspendEnd,
            (SUSPEND_BEGIN, &[reason, ..]) => Self::SuspendBegin {
                for_gc: reason == SUSPEND_FOR_GC || reason == SUSPEND_FOR_BACKGROUND_GC,
            },
            (GLOBAL_HEAP_HISTORY, &[bytes, ..]) => Self::Gen0Budget { bytes },
            _ => return None,
        })
    }
}

/// The byte widths of an event's leading fields. The stream does not describe runtime events.
pub(crate) fn field_widths(id: u32) -> &'static [usize] {
    match id {
        GC_START => &[4; 4],
        GC_END | SUSPEND_BEGIN => &[4],
        GC_HEAP_STATS => &[8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 4, 4, 4, 2, 8],
        GLOBAL_HEAP_HISTORY => &[8],
        _ => &[],
    }
}

pub(crate) fn reason_name(reason: u32) -> String {
    const NAMES: [&str; 18] = [
        "alloc_small",
        "induced",
        "low_memory",
        "empty",
        "alloc_large",
        "out_of_space_small",
        "out_of_space_large",
        "induced_not_forced",
        "stress",
        "low_memory_blocking",
        "induced_compacting",
        "low_memory_host",
        "provisional_full",
        "low_memory_host_blocking",
        "background_tuning_small",
        "background_tuning_large",
        "background_stepping",
        "induced_aggressive",
    ];
    NAMES
        .get(reason as usize)
        .map_or_else(|| format!("reason_{reason}"), |&name| name.into())
}
