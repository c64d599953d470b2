//! The runtime's events that describe a collection, and their layouts.
//!
//! Later versions of an event only append fields, so each is read as far as we know it.

/// The size of the largest event that we read: `GCPerHeapHistory` with five generations.
pub(crate) const MOST_FIELDS: usize = 65;
pub(crate) const GENERATIONS: usize = 5;

const GC_START: u32 = 1;
const GC_END: u32 = 2;
const HEAP_STATS: u32 = 4;
const RESTART_BEGIN: u32 = 7;
const SUSPEND_END: u32 = 8;
const SUSPEND_BEGIN: u32 = 9;
const MARK: u32 = 202;
const PER_HEAP_HISTORY: u32 = 204;
const GLOBAL_HEAP_HISTORY: u32 = 205;
/// Added to the ids of the private provider, which overlap the public one's.
pub(crate) const PRIVATE: u32 = 1 << 16;
const WAIT_BEGIN: u32 = PRIVATE + 23;
const WAIT_END: u32 = PRIVATE + 24;

const SUSPEND_FOR_GC: u64 = 1;
const SUSPEND_FOR_GC_PREPARATION: u64 = 6;
const TYPE_BACKGROUND: u64 = 1;
/// The reasons to wait for which the thread wanted a large object.
const LARGE_WAITS: [u64; 7] = [3, 4, 5, 7, 9, 10, 11];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct GcEvent {
    /// On the monotonic clock.
    pub at_ns: u64,
    pub thread: u64,
    pub kind: EventKind,
}

// Events are taken one at a time, so a box would only add an allocation.
#[allow(clippy::large_enum_variant)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EventKind {
    /// The runtime also stops threads for the JIT and for debuggers.
    SuspendBegin {
        for_gc: bool,
    },
    SuspendEnd,
    RestartBegin,
    /// `background` is only the plan.
    Start {
        index: u32,
        generation: u32,
        reason: u32,
        background: bool,
    },
    End {
        index: u32,
    },
    /// One heap has marked all that one kind of root reaches.
    Marked {
        heap: u32,
        root: u32,
        bytes: u64,
    },
    Global(GlobalHistory),
    PerHeap(HeapHistory),
    Stats(HeapStats),
    /// This thread cannot allocate until a background collection lets it.
    WaitBegin {
        large: bool,
    },
    WaitEnd,
    /// The runtime dropped this thread's events up to here.
    Lost,
    #[deprecated = "streams give `Stats`"]
    HeapSize {
        bytes: u64,
    },
    #[deprecated = "streams give `Global`"]
    Gen0Budget {
        bytes: u64,
    },
}

/// `GCGlobalHeapHistory`: what a collection turned out to be.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct GlobalHistory {
    pub(crate) gen0_budget_bytes: u64,
    pub(crate) heaps: Option<u32>,
    pub(crate) mechanisms: Option<u32>,
    pub(crate) latency_mode: Option<u32>,
    pub(crate) memory_load: Option<u32>,
    pub(crate) conditions: u32,
    /// Microseconds, and how many of them there are.
    pub(crate) times: ([u32; 8], usize),
}

/// `GCPerHeapHistory`: one heap's share of a collection.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct HeapHistory {
    /// Two bits each: the generation asked for, chosen, over its budget, and due by time.
    pub(crate) choices: u32,
    pub(crate) conditions: u32,
    pub(crate) compact_reason: u32,
    pub(crate) generations: ([GenerationHistory; GENERATIONS], usize),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct GenerationHistory {
    pub before: u64,
    pub free_before: u64,
    pub after: u64,
    pub free_after: u64,
    pub survived: u64,
}

/// `GCHeapStats`: all heaps, after a collection.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct HeapStats {
    /// The size and the promoted bytes of each generation, and how many there are.
    pub(crate) generations: ([(u64, u64); GENERATIONS], usize),
    pub(crate) finalizer_survivors: Option<u32>,
    pub(crate) pinned_objects: Option<u32>,
    pub(crate) handles: Option<u32>,
}

impl EventKind {
    /// Reads an event from its id and its leading integer fields. Other events give `None`.
    pub fn from_fields(id: u32, fields: &[u64]) -> Option<Self> {
        let word = |position: usize| fields.get(position).map(|&field| field as u32);
        Some(match (id, fields) {
            (GC_START, &[index, generation, reason, kind, ..]) => Self::Start {
                index: index as u32,
                generation: generation.min(2) as u32,
                reason: reason as u32,
                background: kind == TYPE_BACKGROUND,
            },
            (GC_END, &[index, ..]) => Self::End {
                index: index as u32,
            },
            (HEAP_STATS, &[s0, p0, s1, p1, s2, p2, s3, p3, ..]) => {
                let pinned_heap = fields.get(14..16).map(|pair| (pair[0], pair[1]));
                Self::Stats(HeapStats {
                    generations: (
                        [
                            (s0, p0),
                            (s1, p1),
                            (s2, p2),
                            (s3, p3),
                            pinned_heap.unwrap_or_default(),
                        ],
                        4 + usize::from(pinned_heap.is_some()),
                    ),
                    finalizer_survivors: word(9),
                    pinned_objects: word(10),
                    handles: word(12),
                })
            }
            (RESTART_BEGIN, _) => Self::RestartBegin,
            (SUSPEND_END, _) => Self::SuspendEnd,
            (SUSPEND_BEGIN, &[reason, ..]) => Self::SuspendBegin {
                for_gc: reason == SUSPEND_FOR_GC || reason == SUSPEND_FOR_GC_PREPARATION,
            },
            (MARK, &[heap, _, root, bytes, ..]) => Self::Marked {
                heap: heap as u32,
                root: root as u32,
                bytes,
            },
            (PER_HEAP_HISTORY, _) => Self::PerHeap(HeapHistory {
                choices: word(8)?,
                conditions: word(9)?,
                compact_reason: word(10).unwrap_or(0),
                generations: listed(
                    fields,
                    14,
                    |&[
                        before,
                        list_before,
                        gaps_before,
                        after,
                        list,
                        gaps,
                        _,
                        pinned,
                        other,
                        _,
                    ]| {
                        GenerationHistory {
                            before,
                            free_before: list_before.saturating_add(gaps_before),
                            after,
                            free_after: list.saturating_add(gaps),
                            survived: pinned.saturating_add(other),
                        }
                    },
                ),
            }),
            (GLOBAL_HEAP_HISTORY, &[gen0_budget_bytes, ..]) => Self::Global(GlobalHistory {
                gen0_budget_bytes,
                heaps: word(1).filter(|&heaps| heaps > 0),
                mechanisms: word(5),
                latency_mode: word(7),
                memory_load: word(8).filter(|&percent| percent > 0),
                conditions: word(10).unwrap_or(0),
                times: listed(fields, 11, |&[micros]| micros as u32),
            }),
            (WAIT_BEGIN, &[reason, ..]) => Self::WaitBegin {
                large: LARGE_WAITS.contains(&reason),
            },
            (WAIT_END, _) => Self::WaitEnd,
            _ => return None,
        })
    }
}

/// The array whose length is at `position`. One that is cut short gives nothing, since its entries go by position.
fn listed<T: Copy + Default, const WIDTH: usize, const MOST: usize>(
    fields: &[u64],
    position: usize,
    entry: impl Fn(&[u64; WIDTH]) -> T,
) -> ([T; MOST], usize) {
    let mut entries = [T::default(); MOST];
    let Some([count, rest @ ..]) = fields.get(position..) else {
        return (entries, 0);
    };
    let count = (*count).min(MOST as u64) as usize;
    let Some(given) = rest.as_chunks().0.get(..count) else {
        return (entries, 0);
    };
    for (slot, fields) in entries.iter_mut().zip(given) {
        *slot = entry(fields);
    }
    (entries, count)
}

/// Stands for the traced process's pointer size in a layout.
pub(crate) const POINTER: usize = 0;

/// An event's fields as runs of a byte width and a count. The stream does not describe the runtime's events.
pub(crate) fn layout(id: u32) -> Option<&'static [(usize, usize)]> {
    Some(match id {
        GC_START => &[(4, 4)],
        GC_END | SUSPEND_BEGIN | WAIT_BEGIN => &[(4, 1)],
        HEAP_STATS => &[(8, 10), (4, 3), (2, 1), (8, 2)],
        RESTART_BEGIN | SUSPEND_END | WAIT_END => &[],
        MARK => &[(4, 1), (2, 1), (4, 1), (8, 1)],
        PER_HEAP_HISTORY => &[
            (2, 1),
            (POINTER, 6),
            (4, 6),
            (POINTER, 1),
            (4, 1),
            (POINTER, 50),
        ],
        GLOBAL_HEAP_HISTORY => &[(8, 1), (4, 5), (2, 1), (4, 13)],
        _ => return None,
    })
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
