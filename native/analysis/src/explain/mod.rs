//! Why a launch's pauses were long, and what to do. docs/causes.md states the rules.
//!
//! - `blame` splits each collection's pause among the causes, from the collector's own figures.
//! - `growth` tells a heap that keeps growing from one whose objects only die late.
//! - `evidence` adds those parts up, with start-up apart.
//! - `findings` keeps the causes that matter, and `advice` gives each its cure.
//! - [`why`] and [`time_spent`] describe one collection.

mod advice;
mod blame;
mod collection;
mod evidence;
mod findings;
mod growth;
mod marks;
mod out_of_memory;

use gctest_record::{Collection, EventSource, Record};
use serde::Serialize;

pub use collection::{time_spent, why};
pub use marks::AfterMark;

use crate::metric;
use crate::units::{self, nanos};

/// A pause that is worth a word even if its cause does not recur.
const RARE_PAUSE_NS: u64 = 100_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    Induced,
    LargeObjects,
    Survival,
    OldToYoung,
    Pinning,
    Finalizers,
    Handles,
    Stacks,
    Growth,
    MemoryPressure,
    SlowSuspension,
    SmallBudget,
    BackgroundWait,
}

impl Cause {
    const ALL: [Self; 13] = [
        Self::Induced,
        Self::LargeObjects,
        Self::Survival,
        Self::OldToYoung,
        Self::Pinning,
        Self::Finalizers,
        Self::Handles,
        Self::Stacks,
        Self::Growth,
        Self::MemoryPressure,
        Self::SlowSuspension,
        Self::SmallBudget,
        Self::BackgroundWait,
    ];

    /// A clause, in lower case.
    pub fn title(self) -> &'static str {
        match self {
            Self::Induced => "the program asks for collections",
            Self::LargeObjects => "large objects force full collections",
            Self::Survival => "too many young objects survive",
            Self::OldToYoung => "many old objects point to young ones",
            Self::Pinning => "pinned objects fragment the young heap",
            Self::Finalizers => "many dead objects wait for finalizers",
            Self::Handles => "there are many GC handles to scan",
            Self::Stacks => "threads' stacks take long to scan",
            Self::Growth => "the heap keeps growing",
            Self::MemoryPressure => "memory is short",
            Self::SlowSuspension => "threads are slow to stop",
            Self::SmallBudget => "gen0 fills too often",
            Self::BackgroundWait => "threads wait for background collections",
        }
    }

    /// What a single pause went into. Unlike the title, it does not say that this is a fault.
    pub fn label(self) -> &'static str {
        match self {
            Self::Induced => "a call from the program",
            Self::LargeObjects => "large objects",
            Self::Survival => "surviving objects",
            Self::OldToYoung => "references from old objects",
            Self::Pinning => "pinned objects",
            Self::Finalizers => "finalizable objects",
            Self::Handles => "GC handles",
            Self::Stacks => "threads' stacks",
            Self::Growth => "a growing heap",
            Self::MemoryPressure => "a shortage of memory",
            Self::SlowSuspension => "stopping threads",
            Self::SmallBudget => "a collection's fixed cost",
            Self::BackgroundWait => "a background collection",
        }
    }
}

/// A cause that matters in this launch.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Finding {
    pub cause: Cause,
    /// The `index` of each collection that it has a part in, in order.
    pub collections: Vec<u64>,
    /// Its part of their pauses. For `background_wait`, the time for which some thread waited.
    pub pause_ns: u64,
    pub evidence: String,
    pub advice: String,
    /// The settings that the advice names, as `--gc` takes them. This runtime obeys them.
    pub settings: Vec<String>,
}

/// What is known of a launch that ran out of memory.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct OutOfMemory {
    pub limit_bytes: Option<u64>,
    /// As of the last collection that was recorded.
    pub live_bytes: Option<u64>,
    pub fragmentation_bytes: Option<u64>,
    pub evidence: String,
    pub advice: String,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Explanation {
    /// The conclusion in a sentence or two.
    pub answer: String,
    pub out_of_memory: Option<OutOfMemory>,
    /// The most costly first. Empty when nothing stands out.
    pub findings: Vec<Finding>,
    /// What this record lacks, and so which causes it cannot show.
    pub missing: Option<String>,
    /// The pauses after each name that the program gave to `Recorder.Mark`, the most paused first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<AfterMark>,
    /// By the collection's `index`, in order.
    #[serde(skip)]
    main_causes: Vec<(u64, Cause)>,
}

/// From settings as `--gc` takes them to the variables that ship them; `None` unless the runtime obeys them all.
pub type Ship<'a> = &'a dyn Fn(&[String]) -> Option<Vec<String>>;

impl Explanation {
    pub fn new(record: &Record, ship: Ship) -> Self {
        let out_of_memory = out_of_memory::explain(record, ship);
        let found = match record.why_invalid() {
            None => findings::find(record, ship),
            Some(_) => Default::default(),
        };
        let mut explanation = Self {
            answer: String::new(),
            out_of_memory,
            findings: found.findings,
            missing: missing(record),
            marks: marks::summarise(record),
            main_causes: found.main_causes,
        };
        explanation.answer = explanation.conclude(record, found.start_up_ns);
        explanation
    }

    /// The cause of at least half of a collection's pause, whether or not it matters in the whole launch.
    pub fn cause_of(&self, collection: &Collection) -> Option<Cause> {
        let place = self
            .main_causes
            .binary_search_by_key(&collection.index, |&(index, _)| index);
        Some(self.main_causes[place.ok()?].1)
    }

    fn conclude(&self, record: &Record, start_up_ns: u64) -> String {
        let paused_ns = metric::pause_total_ns(record);
        if self.out_of_memory.is_some() {
            return "The heap ran out of memory.".into();
        } else if let Some(reason) = record.why_invalid() {
            return format!("These pauses cannot be explained, since {reason}.");
        } else if let Some(top) = self.findings.first() {
            let most = top.pause_ns > paused_ns.unwrap_or(0) / 2;
            return format!(
                "{} is that {}: {}.",
                if most {
                    "The main cause"
                } else {
                    "What stands out most"
                },
                top.cause.title(),
                top.cost(record)
            );
        } else if record.gc.is_none() {
            let reason = record
                .why_unavailable("gc")
                .unwrap_or("the record has no collections");
            return format!("There is nothing to explain: {reason}.");
        } else if metric::collection_count(record) == Some(0) {
            return "There was no collection, so nothing stands out.".into();
        }
        let paused =
            paused_ns
                .zip(record.wall_ns)
                .map_or("In this record".into(), |(paused, wall)| {
                    format!(
                        "The collector paused the program for {} of the time, and",
                        share(paused, wall)
                    )
                });
        let limit = if has_figures(record) {
            ""
        } else {
            " in the figures that it has"
        };
        let start_up = match paused_ns {
            Some(paused) if start_up_ns >= findings::FRAME_NS && start_up_ns > paused / 2 => {
                format!(
                    " Building the heap at the start took {} of the pauses.",
                    share(start_up_ns, paused)
                )
            }
            _ => String::new(),
        };
        let longest = record
            .collections()
            .into_iter()
            .flatten()
            .map(|found| (found.pause_ns(), found.index))
            .max();
        let rare = longest.filter(|&(ns, _)| ns >= RARE_PAUSE_NS && start_up.is_empty());
        let rare = rare.map_or(String::new(), |(ns, index)| {
            format!(
                " But collection {index} paused for {}, which a user would notice.",
                nanos(ns)
            )
        });
        format!("{paused} nothing stands out{limit}.{start_up}{rare}")
    }
}

impl Finding {
    /// Such as `1.20 s, 71.0% of the pause time`.
    pub fn cost(&self, record: &Record) -> String {
        match (self.cause, metric::pause_total_ns(record)) {
            (Cause::BackgroundWait, _) => format!("{} that no pause shows", nanos(self.pause_ns)),
            (_, Some(paused)) => format!(
                "{}, {} of the pause time",
                nanos(self.pause_ns),
                share(self.pause_ns, paused)
            ),
            (_, None) => nanos(self.pause_ns),
        }
    }
}

fn share(part: u64, whole: u64) -> String {
    units::percent(part as f64 / whole.max(1) as f64)
}

/// Whether the collections say what survived them.
fn has_figures(record: &Record) -> bool {
    let mut collections = record.collections().into_iter().flatten();
    collections.any(|collection| collection.promoted_bytes.is_some())
}

fn missing(record: &Record) -> Option<String> {
    let gc = record
        .gc
        .as_ref()
        .filter(|_| metric::collection_count(record) > Some(0))?;
    let text = match gc.source {
        EventSource::Counters => {
            "This record has only the runtime's counters, which can show no cause but a small gen0. Record with an event source for the rest."
        }
        _ if !has_figures(record) => {
            "This record is from an earlier gctest. It lacks what survived and where each pause went, so it cannot show survival, old-to-young references, pinning, finalizers, handles, stacks, memory load or waits. Run it again for those."
        }
        EventSource::EventListener => {
            "An EventListener gave these events, without fragmentation, allocation, the phases of a pause or waits for a background collection. Survival is estimated from the gen0 budget."
        }
        EventSource::EventPipe => {
            record.why_unavailable("gc.events.waits")?;
            "This trace cannot show threads that waited for a background collection. Add the provider Microsoft-Windows-DotNETRuntimePrivate:1:4, or record with gctest."
        }
    };
    Some(text.into())
}
