//! `GCHandle`s. `gctest_engine::scenarios::ManagedHandles` says what each callback does.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr;

use gctest_engine::Stop;
use gctest_engine::scenarios::{Census, HandleTable, ManagedHandles, TableClient};
use gctest_handles::Kind;
use interoptopus::{callback, ffi_type};

use crate::abi::{Status, answered, called};

#[ffi_type]
#[repr(C)]
#[derive(Default)]
pub struct HandleCensus {
    pub allocated: u32,
    pub has_target: u32,
    pub normal_reclaimed: u32,
    pub wrong_targets: u32,
}

/// The library's own handle table, valid during one call and on its thread.
#[ffi_type]
#[repr(C)]
pub struct TableEntryPoints {
    pub table: *mut c_void,
    /// `uint64_t alloc(void* table, uint32_t number)`, which gives 0 on failure.
    pub alloc: *const c_void,
    /// `uint32_t free(void* table, uint64_t handle)`, which gives 0 on failure.
    pub free: *const c_void,
}

callback!(AllocFresh(first: u32, handles: *mut c_void, count: u32) -> Status);
callback!(AllocExisting(kind: i32, first: u32, handles: *mut c_void, count: u32) -> Status);
callback!(TakeCensus(first: u32, handles: *const c_void, count: u32, census: *mut HandleCensus) -> Status);
callback!(FreeHandles(stride: u32, handles: *mut c_void, count: u32, freed: *mut u32) -> Status);
callback!(MakeTargets(count: u32) -> Status);
callback!(AddDependents(first: u32, end: u32) -> Status);
callback!(DropTargets() -> Status);
callback!(CycleThrough(table: TableEntryPoints, handles: *mut c_void, count: u32) -> Status);

/// `handles` points to `count` handles of 64 bits each, where 0 means freed.
#[ffi_type]
#[repr(C)]
#[derive(Clone, Default)]
pub struct HandleCallbacks {
    pub alloc_fresh: AllocFresh,
    /// `kind` is a `GCHandleType`, or -1 for the four in turn.
    pub alloc_existing: AllocExisting,
    pub take_census: TakeCensus,
    pub free_handles: FreeHandles,
    pub make_targets: MakeTargets,
    pub add_dependents: AddDependents,
    pub drop_targets: DropTargets,
    pub cycle_through: CycleThrough,
}

fn parts(handles: &mut [u64]) -> (*mut c_void, u32) {
    let count = handles.len() as u32;
    (handles.as_mut_ptr().cast(), count)
}

impl HandleTable for HandleCallbacks {
    fn alloc_fresh(&self, first: u32, handles: &mut [u64]) -> Result<(), Stop> {
        let (handles, count) = parts(handles);
        called(self.alloc_fresh.call_if_some(first, handles, count))
    }

    fn census(&self, first: u32, handles: &[u64]) -> Result<Census, Stop> {
        let (handles, count) = (handles.as_ptr().cast(), handles.len() as u32);
        let census =
            answered(|census| self.take_census.call_if_some(first, handles, count, census))?;
        Ok(Census {
            allocated: census.allocated.into(),
            has_target: census.has_target.into(),
            normal_reclaimed: census.normal_reclaimed.into(),
            wrong_targets: census.wrong_targets.into(),
        })
    }

    fn free(&self, stride: u32, handles: &mut [u64]) -> Result<u32, Stop> {
        let (handles, count) = parts(handles);
        answered(|freed| {
            self.free_handles
                .call_if_some(stride, handles, count, freed)
        })
    }
}

impl ManagedHandles for HandleCallbacks {
    fn alloc_existing(
        &self,
        kind: Option<Kind>,
        first: u32,
        handles: &mut [u64],
    ) -> Result<(), Stop> {
        let (handles, count) = parts(handles);
        called(self.alloc_existing.call_if_some(
            kind.map_or(-1, |kind| kind as i32),
            first,
            handles,
            count,
        ))
    }

    fn make_targets(&self, count: u32) -> Result<(), Stop> {
        called(self.make_targets.call_if_some(count))
    }

    fn add_dependents(&self, targets: Range<u32>) -> Result<(), Stop> {
        called(self.add_dependents.call_if_some(targets.start, targets.end))
    }

    fn drop_targets(&self) -> Result<(), Stop> {
        called(self.drop_targets.call_if_some())
    }

    fn cycle_through(&self, table: &mut TableClient, handles: &mut [u64]) -> Result<(), Stop> {
        let (handles, count) = parts(handles);
        let entry_points = TableEntryPoints {
            table: ptr::from_mut(table).cast(),
            alloc: table_alloc as *const c_void,
            free: table_free as *const c_void,
        };
        called(
            self.cycle_through
                .call_if_some(entry_points, handles, count),
        )
    }
}

extern "C" fn table_alloc(table: Option<&mut TableClient>, number: u32) -> u64 {
    table.map_or(0, |table| table.alloc(number))
}

extern "C" fn table_free(table: Option<&mut TableClient>, handle: u64) -> u32 {
    table.is_some_and(|table| table.free(handle)).into()
}
