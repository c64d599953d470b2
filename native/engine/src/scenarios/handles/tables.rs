//! What the scenario asks of a handle table. Rust keeps the lists of handles, where 0 means freed.

use std::ops::Range;

use gctest_handles::Kind;

use super::table_client::TableClient;
use crate::calls::{answer, argument, managed_calls};
use crate::{Control, Stop};

/// Handles in one call. A multiple of 20, so that every batch starts at a multiple of 4 and of 10.
const BATCH: usize = 20_000;

managed_calls! {
    "handles",
    /// The runtime's table or ours. `first` is the number of `handles[0]`.
    pub trait HandleTable: Sync {
        /// Gives handle i the kind i mod 4, and a new boxed i to which nothing else refers.
        fn alloc_fresh(&self, first: u32, handles: &mut [u64]) -> Result<(), Stop>;

        /// Reads every handle, taking handle i to be of the kind i mod 4.
        fn census(&self, first: u32, handles: &[u64]) -> Result<Census, Stop>;

        /// Frees and zeroes every `stride`th handle that is not 0, and returns how many there were.
        fn free(&self, stride: u32, handles: &mut [u64]) -> Result<u32, Stop>;
    }
}

managed_calls! {
    "handles",
    /// `GCHandle`, and what else the scenario needs from managed code.
    pub trait ManagedHandles: HandleTable {
        /// Makes targets `0..count`, in place of any earlier ones.
        fn make_targets(&self, count: u32) -> Result<(), Stop>;

        /// Points handle i at target i, which already exists. With no `kind`, it gets i mod 4.
        fn alloc_existing(&self, kind: Option<Kind>, first: u32, handles: &mut [u64]) -> Result<(), Stop>;

        /// Makes these targets keys of a `ConditionalWeakTable`, which holds a dependent handle for each.
        fn add_dependents(&self, targets: Range<u32>) -> Result<(), Stop>;

        /// Lets go of the targets, and waits until the dependent handles have been freed.
        fn drop_targets(&self) -> Result<(), Stop>;

        /// Fills `handles` from our table and frees them again, with one native call for each.
        fn cycle_through(&self, table: &mut TableClient, handles: &mut [u64]) -> Result<(), Stop>;
    }
}

argument! {
    Option<Kind>: |kind| [kind.map_or(u64::MAX, |kind| kind as u64)];
    &mut TableClient<'_>: |table| table.entry_points();
}

answer! {
    Census: |[first, second, ..]| Self {
        allocated: first & 0xFFFF_FFFF,
        has_target: first >> 32,
        normal_reclaimed: second & 0xFFFF_FFFF,
        wrong_targets: second >> 32,
    };
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Census {
    pub allocated: u64,
    pub has_target: u64,
    /// Normal or pinned handles with no target.
    pub normal_reclaimed: u64,
    /// Targets that are not their handle's number.
    pub wrong_targets: u64,
}

/// A list of handles that is worked on in batches, and freed however the run ends.
pub(super) struct HandleList<'a> {
    table: &'a dyn HandleTable,
    control: &'a Control,
    handles: Vec<u64>,
}

impl<'a> HandleList<'a> {
    pub(super) fn new(table: &'a dyn HandleTable, control: &'a Control, length: u64) -> Self {
        let mut handles = vec![0; length as usize];
        // Written now, so that no page fault falls in a timing.
        std::hint::black_box(&mut handles).fill(0);
        Self {
            table,
            control,
            handles,
        }
    }

    pub(super) fn alloc_fresh(&mut self) -> Result<(), Stop> {
        let table = self.table;
        self.in_batches(0..self.handles.len(), |first, batch| {
            table.alloc_fresh(first, batch)
        })
    }

    pub(super) fn census(&mut self) -> Result<Census, Stop> {
        let (table, mut total) = (self.table, Census::default());
        self.in_batches(0..self.handles.len(), |first, batch| {
            let census = table.census(first, batch)?;
            total.allocated += census.allocated;
            total.has_target += census.has_target;
            total.normal_reclaimed += census.normal_reclaimed;
            total.wrong_targets += census.wrong_targets;
            Ok(())
        })?;
        Ok(total)
    }

    pub(super) fn free(&mut self, stride: u32) -> Result<u64, Stop> {
        let (table, mut freed) = (self.table, 0);
        self.in_batches(0..self.handles.len(), |_, batch| {
            table
                .free(stride, batch)
                .map(|count| freed += u64::from(count))
        })?;
        Ok(freed)
    }

    /// `work` gets the number of a batch's first handle, and the batch.
    pub(super) fn in_batches(
        &mut self,
        numbers: Range<usize>,
        mut work: impl FnMut(u32, &mut [u64]) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let firsts = numbers.clone().step_by(BATCH);
        firsts
            .zip(self.handles[numbers].chunks_mut(BATCH))
            .try_for_each(|(first, batch)| {
                self.control.proceed()?;
                work(first as u32, batch)
            })
    }
}

impl Drop for HandleList<'_> {
    fn drop(&mut self) {
        if self.handles.iter().any(|&handle| handle != 0) {
            // The run is already ending with an error of its own.
            let _ = self.table.free(1, &mut self.handles);
        }
    }
}

/// Runs `body` while managed targets `0..count` exist.
pub(super) fn with_targets(
    managed: &dyn ManagedHandles,
    count: u64,
    body: impl FnOnce() -> Result<(), Stop>,
) -> Result<(), Stop> {
    let outcome = managed.make_targets(count as u32).and_then(|()| body());
    outcome.and(managed.drop_targets())
}

/// Makes the calls that may meet a full heap. A callback's first call allocates, and would then
/// end the process.
pub(super) fn prime(managed: &dyn ManagedHandles) -> Result<(), Stop> {
    with_targets(managed, 0, || {
        managed.alloc_fresh(0, &mut [])?;
        managed.alloc_existing(None, 0, &mut [])?;
        managed.census(0, &[])?;
        managed.free(1, &mut [])?;
        managed.add_dependents(0..0)
    })
}
