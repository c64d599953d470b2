use serde::{Deserialize, Serialize};

/// What the collector did in the measured phase.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Gc {
    pub source: EventSource,
    /// Why a better source was not used.
    #[serde(default)]
    pub source_reason: Option<String>,
    /// Collections by the oldest generation that they collected, from the runtime's counters.
    pub collections: [u64; 3],
    pub pause_total_ns: Option<u64>,
    /// Null when the source is `counters`, and in a checkpoint.
    pub events: Option<Vec<Collection>>,
}

impl Gc {
    /// Every pause in time order. Each pause of a background collection counts apart.
    pub fn pauses(&self) -> Option<Vec<Pause>> {
        let events = self.events.as_ref()?;
        let mut pauses: Vec<Pause> = events
            .iter()
            .flat_map(|event| event.pauses.iter().copied())
            .collect();
        pauses.sort_by_key(|pause| pause.start_ns);
        Some(pauses)
    }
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

/// One garbage collection. Times count from the start of the measured phase.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Collection {
    /// The runtime's number for it, counted from the start of the process.
    pub index: u64,
    pub generation: u32,
    /// The runtime's reason, such as `alloc_small`, `alloc_large` or `induced`.
    pub reason: String,
    pub background: bool,
    /// One for a blocking collection; usually more for a background one.
    pub pauses: Vec<Pause>,
    /// From the suspension that began it to its end. Null if it outlasted the measured phase.
    #[serde(default)]
    pub total_ns: Option<u64>,
    /// The size of all generations when it ended, free gaps included.
    #[serde(default)]
    pub heap_after_bytes: Option<u64>,
    /// What each heap may allocate before the next collection.
    #[serde(default)]
    pub gen0_budget_bytes: Option<u64>,
}

impl Collection {
    pub fn pause_ns(&self) -> u64 {
        self.pauses
            .iter()
            .map(|pause| pause.duration_ns)
            .fold(0, u64::saturating_add)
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
