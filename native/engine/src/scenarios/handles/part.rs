//! What the three parts of the scenario have in common.

use gctest_record::Record;

use super::tables::ManagedHandles;
use crate::phase::Phase;
use crate::{Control, Runtime, Stop};

/// What every part works with.
#[derive(Clone, Copy)]
pub(super) struct PartContext<'a> {
    pub runtime: &'a dyn Runtime,
    pub managed: &'a dyn ManagedHandles,
    pub control: &'a Control,
    pub phase: Phase<'a>,
}

impl PartContext<'_> {
    /// Counts one unit of progress, and notes the heap's size for the next checkpoint.
    pub(super) fn advance(&self) -> Result<(), Stop> {
        self.control.advance(1);
        self.phase.sample_heap()?;
        self.control.proceed()
    }
}

pub(super) trait Part {
    /// How often `run` will call [`PartContext::advance`].
    fn units(&self) -> u64;

    fn run(&mut self, bench: PartContext, record: &mut Record) -> Result<(), Stop>;

    /// Adds the figures that need the record's events, which arrive after the measured phase.
    fn add_pauses(&self, _record: &mut Record) {}
}
