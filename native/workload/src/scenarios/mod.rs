//! What each scenario is called, and what it can be asked. The engine runs them.

pub mod frames;
pub mod handles;
pub mod native_memory;
mod option;
pub mod pinning;
pub mod safepoint;
mod scenario;
pub mod trees;

pub use option::{OptionSpec, Options};
pub use scenario::{Kind, Scenario};

/// In the order that `gctest run all` takes them.
pub static ALL: &[Scenario] = &[
    trees::SCENARIO,
    handles::SCENARIO,
    pinning::SCENARIO,
    safepoint::SCENARIO,
    native_memory::SCENARIO,
    frames::SCENARIO,
];

impl Scenario {
    /// In any letter case.
    pub fn named(name: &str) -> Option<&'static Self> {
        ALL.iter().find(|each| each.name.eq_ignore_ascii_case(name))
    }
}
