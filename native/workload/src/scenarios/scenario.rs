//! What every scenario declares.

use super::{OptionSpec, Options};

/// The sort of work that a launch does, which decides what its figures mean.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A profile at full speed. Every launch allocates the same objects.
    Throughput,
    /// A profile at a set rate and for a set time, beside a thread that draws frames.
    Paced,
    /// Measurements of its own, with forced collections.
    Experiment,
    /// The user's program.
    App,
}

#[derive(Debug)]
pub struct Scenario {
    pub name: &'static str,
    /// What it measures, in a few words.
    pub summary: &'static str,
    pub kind: Kind,
    pub options: &'static [OptionSpec],
    /// Refuses options that are each in range but do not fit together, and removes any that
    /// the others leave unused.
    pub check: fn(&mut Options) -> Result<(), String>,
}

impl Scenario {
    /// Whether it allocates a profile's trees, and so takes threads, iterations and a heap.
    pub fn uses_profile(&self) -> bool {
        matches!(self.kind, Kind::Throughput | Kind::Paced)
    }

    pub fn option(&self, name: &str) -> Option<&'static OptionSpec> {
        self.options.iter().find(|option| option.name == name)
    }

    pub fn has_option(&self, name: &str) -> bool {
        self.option(name).is_some()
    }
}
