use serde::{Deserialize, Serialize};

use crate::{Collection, Pause};

/// What the collector did in the measured phase.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Gc {
    pub source: EventSource,
    /// Why a better source was not used.
    #[serde(default)]
    pub source_reason: Option<String>,
    /// Collections by the oldest generation that they collected: from the runtime's counters, or for an `app`, from its events.
    pub collections: [u64; 3],
    pub pause_total_ns: Option<u64>,
    /// Null when the source is `counters`, and in a checkpoint.
    pub events: Option<Vec<Collection>>,
}

impl Gc {
    /// Every pause in time order. Each pause of a background collection counts apart.
    pub fn pauses(&self) -> Option<Vec<Pause>> {
        let pauses = in_time_order(self.events.as_ref()?).into_iter();
        Some(pauses.map(|(pause, _)| *pause).collect())
    }
}

pub(crate) fn in_time_order(collections: &[Collection]) -> Vec<(&Pause, &Collection)> {
    let each = collections.iter();
    let each = each.flat_map(|one| one.pauses.iter().map(move |pause| (pause, one)));
    let mut pauses: Vec<_> = each.collect();
    pauses.sort_by_key(|(pause, _)| pause.start_ns);
    pauses
}

/// Where the collections were learnt from, best first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum EventSource {
    /// The diagnostics socket, read from Rust.
    #[default]
    EventPipe,
    /// An `EventListener`, which allocates on the heap under test.
    EventListener,
    /// Totals only.
    Counters,
}

/// What the objects of one type took, estimated from a sample every 100 KB of allocation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TypeAllocation {
    pub name: String,
    /// Whether these went to the large object heap.
    pub large: bool,
    pub bytes: u64,
    /// Its share of all small, or all large, allocation.
    pub percent: u32,
}
