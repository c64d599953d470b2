use std::collections::BTreeMap;

use crate::context::Context;
use crate::fit::Fit;
use crate::{OptionSpec, Stop};

#[derive(Debug)]
pub struct Scenario {
    pub name: &'static str,
    /// What it measures, in a few words.
    pub summary: &'static str,
    /// Whether it allocates a profile's trees, and so takes threads, iterations and a heap.
    pub uses_profile: bool,
    pub options: &'static [OptionSpec],
    /// Refuses options that are each in range but do not fit together, and removes any that
    /// the others leave unused.
    pub(crate) check: fn(&mut BTreeMap<String, u64>) -> Result<(), String>,
    pub(crate) fit: Fit,
    pub(crate) run: fn(&mut Context) -> Result<(), Stop>,
}

impl Scenario {
    pub fn has_option(&self, name: &str) -> bool {
        self.options.iter().any(|option| option.name == name)
    }
}
