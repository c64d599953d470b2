//! The scenarios. Each is a module with one [`Scenario`], listed in [`ALL`].

#[cfg(test)]
mod fake_runtime;
mod findings;
mod frames;
mod handles;
mod native_memory;
mod pinning;
mod safepoint;
mod team;
mod trees;

use std::collections::BTreeMap;

pub use self::handles::{Census, HandleTable, ManagedHandles, TableClient};
pub use self::pinning::{Pin, PinningHeap};
pub use self::safepoint::{ManagedLoop, Spinners};
use crate::run::Run;
use crate::{OptionSpec, RequestError, Stop};

/// In the order that `gctest run all` takes them.
pub static ALL: &[Scenario] = &[
    trees::SCENARIO,
    handles::SCENARIO,
    pinning::SCENARIO,
    safepoint::SCENARIO,
    native_memory::SCENARIO,
    frames::SCENARIO,
];

#[derive(Debug)]
pub struct Scenario {
    pub name: &'static str,
    /// What it measures, in a few words.
    pub summary: &'static str,
    /// Whether it allocates a profile's trees, and so takes threads, iterations and a heap.
    pub uses_profile: bool,
    pub options: &'static [OptionSpec],
    /// Refuses options that are each in range but do not fit together.
    pub(crate) check: fn(&BTreeMap<String, u64>) -> Result<(), String>,
    pub(crate) run: fn(&mut Run) -> Result<(), Stop>,
}

impl Scenario {
    pub fn has_option(&self, name: &str) -> bool {
        self.options.iter().any(|option| option.name == name)
    }
}

/// The scenario called `name`, in any letter case.
pub fn find(name: &str) -> Result<&'static Scenario, RequestError> {
    ALL.iter()
        .find(|scenario| scenario.name.eq_ignore_ascii_case(name))
        .ok_or_else(|| {
            let names: Vec<&str> = ALL.iter().map(|scenario| scenario.name).collect();
            RequestError::Option(format!(
                "no scenario is named {name:?}; did you mean {}? The scenarios are: {}",
                gctest_workload::nearest(name, names.iter().copied()).unwrap_or_default(),
                names.join(", ")
            ))
        })
}
