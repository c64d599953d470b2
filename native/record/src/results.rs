//! What the scenarios measure, beside the collector's own figures.

use serde::{Deserialize, Serialize};

use crate::Counts;

/// What one worker counted as it allocated.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct ThreadResult {
    /// From the start of its long-lived phase to the end of its last iteration.
    pub wall_ns: u64,
    pub iterations_done: u32,
    pub long_lived_large_arrays: u64,
    #[serde(flatten)]
    pub counts: Counts,
}

/// The heap at one moment of the measured phase.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct HeapSample {
    pub at_ns: u64,
    /// Objects on the heap now, dead ones included until they are collected.
    pub in_use_bytes: u64,
    /// The heap after the latest collection, free gaps included.
    pub heap_size_bytes: Option<u64>,
    /// The free gaps in `heap_size_bytes`.
    pub fragmented_bytes: Option<u64>,
    /// What the collector had committed at the latest collection. From .NET 5.
    pub committed_bytes: Option<u64>,
    pub resident_bytes: Option<u64>,
}

impl HeapSample {
    /// The memory that the heap is known to hold. The runtime reports it only as of a collection.
    pub fn footprint_bytes(&self) -> u64 {
        self.committed_bytes
            .max(self.heap_size_bytes)
            .unwrap_or(0)
            .max(self.in_use_bytes)
    }

    /// What survived the latest collection, with the older generations that it did not examine.
    pub fn survived_bytes(&self) -> Option<u64> {
        self.heap_size_bytes?.checked_sub(self.fragmented_bytes?)
    }
}

/// Repeated samples of one figure.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Measurement {
    /// A path, such as `handles/table/alloc_free`.
    pub name: String,
    /// `ns`, `ns_per_op`, `bytes`, `bytes_per_second`, `count`, `ratio` or `number`.
    pub unit: String,
    pub samples: Vec<f64>,
}

/// What a scenario says of one of its measurements.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Declaration {
    /// One line.
    pub meaning: String,
    /// Lower is better, and `compare` judges it. A measurement that is neither this nor a gain only explains a result.
    pub is_cost: bool,
    /// Higher is better, and `compare` judges it: a figure that the user named with `--gain`.
    pub is_gain: bool,
    /// Other names to type for it.
    pub aliases: Vec<String>,
}

/// An invariant of the scenario.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Check {
    pub name: String,
    pub expected: u64,
    pub actual: u64,
}

impl Check {
    pub fn passed(&self) -> bool {
        self.expected == self.actual
    }
}
