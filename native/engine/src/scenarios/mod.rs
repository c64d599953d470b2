//! The scenarios. Each is a module with one [`Scenario`], listed in [`ALL`].

#[cfg(test)]
mod fake_runtime;
pub(crate) mod frames;
pub(crate) mod handles;
mod measure;
mod native_memory;
pub(crate) mod pinning;
pub(crate) mod safepoint;
mod threads;
mod trees;

pub use self::handles::{Census, HandleTable, ManagedHandles, TableClient};
pub use self::pinning::{Pin, PinningHeap};
pub use self::safepoint::{ManagedLoop, Spinners};
use crate::RequestError;
pub use crate::scenario::Scenario;

/// In the order that `gctest run all` takes them.
pub static ALL: &[Scenario] = &[
    trees::SCENARIO,
    handles::SCENARIO,
    pinning::SCENARIO,
    safepoint::SCENARIO,
    native_memory::SCENARIO,
    frames::SCENARIO,
];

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
