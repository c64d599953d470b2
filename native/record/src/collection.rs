//! One collection, as the runtime's events describe it.

use serde::{Deserialize, Deserializer, Serialize};

use crate::Reason;
use crate::total::{is_zero, total};

/// Where [`Collection::generations`] has the large object heap. The pinned one follows it.
pub const LARGE_HEAP: usize = 3;

/// One garbage collection. Times count from the start of the measured phase.
///
/// A figure that the runtime or the event source did not give is null or left out.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Collection {
    /// The runtime's number for it, counted from the start of the process.
    pub index: u64,
    pub generation: u32,
    /// The runtime's reason, such as `alloc_small`, `alloc_large` or `induced`.
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub reason: Reason,
    /// What happened, which is not always what the runtime planned.
    pub background: bool,
    /// One for a blocking collection, and one more if DATAS changed the heap count after it. Usually several for a background one.
    #[serde(deserialize_with = "exact")]
    pub pauses: Vec<Pause>,
    /// When the suspension that began it was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start_ns: Option<u64>,
    /// From the suspension that began it to its end. Null if it outlasted the measured phase.
    #[serde(default)]
    pub total_ns: Option<u64>,
    /// The size of all generations when it ended, free gaps included.
    #[serde(default)]
    pub heap_after_bytes: Option<u64>,
    /// What each heap may allocate before the next collection.
    #[serde(default)]
    pub gen0_budget_bytes: Option<u64>,
    /// Whether it moved objects together. If not, it swept.
    #[serde(default)]
    pub compacting: Option<bool>,
    /// What survived it. A background collection can count an object twice.
    #[serde(default)]
    pub promoted_bytes: Option<u64>,
    #[serde(default)]
    pub pinned_objects: Option<u32>,
    /// gen0, gen1, gen2, the large object heap and, from .NET 5, the pinned one; each summed over the heaps.
    #[serde(default, deserialize_with = "exact")]
    pub generations: Vec<Generation>,
    /// For gen0 and each older generation that a blocking collection collected.
    #[serde(
        default,
        skip_serializing_if = "Vec::is_empty",
        deserialize_with = "exact"
    )]
    pub survival: Vec<Survival>,
    /// On all heaps, since the collection before. Before .NET 8, it misses some large objects around a background collection.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub allocated_bytes: Option<u64>,
    /// The part of `allocated_bytes` that went to the large object heap.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub large_allocated_bytes: Option<u64>,
    /// What made the collector choose this generation, beyond `reason`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compact_reason: Option<CompactReason>,
    /// GC handles of every kind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handles: Option<u32>,
    /// Dead objects that it kept for their finalizers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finalizer_survivors: Option<u32>,
    /// Finalizers that ran before the next collection. The runtime counts them only when it has emptied their queue.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finalized: Option<u32>,
    /// Entries of the table that holds what does not fit in an object's header, such as a lock beside a hash code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sync_blocks: Option<u32>,
    /// More than one only under server GC.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub heaps: Option<u32>,
    /// Of the machine's or the container's memory. The runtime does not read it at every collection.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory_load_percent: Option<u32>,
    /// The time to mark from each kind of root, with all that those roots reach. Of several heaps, the slowest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mark_ns: Option<ByRoot>,
    /// What each kind of root was the first to reach, over all heaps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub marked_bytes: Option<ByRoot>,
    /// From .NET 6, and not from an `EventListener`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub phase_ns: Option<Phases>,
    /// The end of its first pause: from the collector's closing report until threads were told to go on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub restart_ns: Option<u64>,
    /// What writing the events of `--allocations`, or of counting bytes without the hook, added to its pauses. They and `total_ns` leave that out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sampling_ns: Option<u64>,
    /// Threads that could not allocate until this background collection let them. These are not pauses.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waits: Vec<Wait>,
}

impl Collection {
    pub fn pause_ns(&self) -> u64 {
        total(self.pauses.iter().map(|pause| pause.duration_ns))
    }

    /// The part of `allocated_bytes` that is not large.
    pub fn small_allocated_bytes(&self) -> Option<u64> {
        Some(
            self.allocated_bytes?
                .saturating_sub(self.large_allocated_bytes?),
        )
    }

    /// gen0's budget, over all heaps.
    pub fn whole_gen0_budget(&self) -> Option<u64> {
        let heaps = self.heaps.unwrap_or(1);
        Some(self.gen0_budget_bytes?.saturating_mul(heaps.into()))
    }

    /// When it began. A record from before `start_ns` has only its pauses to go by.
    pub fn began_ns(&self) -> Option<u64> {
        self.start_ns
            .or(self.pauses.first().map(|pause| pause.start_ns))
    }

    /// `None` if the recording ended first.
    pub fn end_ns(&self) -> Option<u64> {
        Some(self.began_ns()?.saturating_add(self.total_ns?))
    }
}

/// From the request to stop managed threads until they are told to go on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Pause {
    pub start_ns: u64,
    pub duration_ns: u64,
    /// The part spent waiting for threads to stop.
    pub suspend_ns: u64,
}

impl Pause {
    pub fn end_ns(&self) -> u64 {
        self.start_ns.saturating_add(self.duration_ns)
    }
}

/// One thread, held up by a background collection while the others ran.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Wait {
    pub start_ns: u64,
    pub duration_ns: u64,
    /// Whether it wanted a large object. If not, memory was short.
    pub large: bool,
}

/// Sizes include free gaps. An `EventListener` gives only `after_bytes`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Generation {
    pub before_bytes: Option<u64>,
    pub after_bytes: u64,
    /// .NET Core 3 reports 0 for a generation that the collection neither collected nor promoted into.
    pub fragmentation_after_bytes: Option<u64>,
}

/// The objects of one generation that a collection met, and those that it kept.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Survival {
    /// Without free gaps. Null from an `EventListener`.
    pub objects_bytes: Option<u64>,
    pub survived_bytes: u64,
}

impl Survival {
    /// The share that survived.
    pub fn rate(&self) -> Option<f64> {
        let objects = self.objects_bytes.filter(|&bytes| bytes > 0)?;
        Some((self.survived_bytes as f64 / objects as f64).min(1.0))
    }
}

/// With no spare room, since a record may hold a million of these lists.
fn exact<'a, D: Deserializer<'a>, T: Deserialize<'a>>(source: D) -> Result<Vec<T>, D::Error> {
    Box::<[T]>::deserialize(source).map(Vec::from)
}

/// A figure for each kind of root. A kind with none is left out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct ByRoot {
    #[serde(skip_serializing_if = "is_zero")]
    pub stacks: u64,
    /// Strong and pinning handles, and static fields.
    #[serde(skip_serializing_if = "is_zero")]
    pub handles: u64,
    /// References from generations that were not collected, found through the card table.
    #[serde(skip_serializing_if = "is_zero")]
    pub older: u64,
    /// Objects that wait for their finalizers. The time to find new ones is under `other`.
    #[serde(skip_serializing_if = "is_zero")]
    pub finalizers: u64,
    /// From .NET 6.
    #[serde(skip_serializing_if = "is_zero")]
    pub dependent_handles: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub other: u64,
}

/// The collector's own times, to the microsecond. A phase that did not run, or has no valid time, is left out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Phases {
    #[serde(skip_serializing_if = "is_zero")]
    pub mark: u64,
    /// Clearing short and long weak handles.
    #[serde(skip_serializing_if = "is_zero")]
    pub weak_handles: u64,
    /// Finding dead objects that have finalizers, and marking from them.
    #[serde(skip_serializing_if = "is_zero")]
    pub finalization: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub plan: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub sweep: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub relocate: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub compact: u64,
}

/// Something that the collector weighed when it chose a generation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    Gen1Budget,
    /// That of gen2, or of the large or pinned heap.
    Gen2Budget,
    /// An older generation had gone uncollected for long.
    Time,
    Induced,
    HeapExpansion,
    ShortOfYoungSpace,
    /// Few of the cards that were scanned led to young objects.
    PoorCards,
    YoungFragmented,
    Gen2Fragmented,
    MemoryLoad,
    /// The last try before an `OutOfMemoryException`.
    BeforeOutOfMemory,
    /// The large object heap was worth compacting, this near the heap limit.
    NearHardLimit,
    TooSmallForBackground,
    BeforeBackground,
    /// A full collection was due, but the last one had freed little.
    FullHeldBack,
    /// Under memory load, gen1 collections stand in for full ones until gen2 must grow.
    Provisional,
    /// From a later version of gctest.
    #[serde(other)]
    Other,
}

/// Why the collector compacted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum CompactReason {
    ShortOfYoungSpace,
    Fragmented,
    LargeHeap,
    BeforeOutOfMemory,
    Induced,
    MemoryLoad,
    #[serde(other)]
    Other,
}
