//! Pinned arrays. `gctest_engine::scenarios::PinningHeap` says what each callback does.

use std::ffi::c_void;
use std::ptr;

use gctest_engine::Stop;
use gctest_engine::scenarios::{Pin, PinningHeap};
use interoptopus::{callback, ffi_type};

use crate::abi::{Status, answered, called};

#[ffi_type]
#[repr(C)]
pub enum PinKind {
    Unpinned = 0,
    Handle = 1,
    PinnedHeap = 2,
}

callback!(HasPinnedHeap(answer: *mut u32) -> Status);
callback!(FillSlots(slots: u32) -> Status);
callback!(AddArray(slot: u32, words: u32, pin: PinKind, address: *mut u64) -> Status);
callback!(ReplaceItems(slots: *const c_void, count: u32) -> Status);
callback!(LocateArray(slot: u32, address: *mut u64) -> Status);
callback!(ReleaseSlots() -> Status);
callback!(WatchArrays() -> Status);
callback!(CountArraysAlive(alive: *mut u32) -> Status);

#[ffi_type]
#[repr(C)]
#[derive(Clone, Default)]
pub struct PinningCallbacks {
    pub has_pinned_heap: HasPinnedHeap,
    pub fill_slots: FillSlots,
    /// The library reads and writes a pinned array at its address until `release_slots`.
    pub add_array: AddArray,
    /// `slots` points to `count` slot numbers of 32 bits each.
    pub replace_items: ReplaceItems,
    pub locate_array: LocateArray,
    pub release_slots: ReleaseSlots,
    pub watch_arrays: WatchArrays,
    pub count_arrays_alive: CountArraysAlive,
}

fn pointer(address: u64) -> *mut u32 {
    ptr::with_exposed_provenance_mut(address as usize)
}

// SAFETY: whoever gives the callbacks promises it; see the `add_array` field.
unsafe impl PinningHeap for PinningCallbacks {
    fn has_pinned_heap(&self) -> Result<bool, Stop> {
        Ok(answered(|answer| self.has_pinned_heap.call_if_some(answer))? != 0)
    }

    fn fill(&self, slots: u32) -> Result<(), Stop> {
        called(self.fill_slots.call_if_some(slots))
    }

    fn add_array(&self, slot: u32, words: u32, pin: Pin) -> Result<*mut u32, Stop> {
        let pin = match pin {
            Pin::None => PinKind::Unpinned,
            Pin::Handle => PinKind::Handle,
            Pin::PinnedHeap => PinKind::PinnedHeap,
        };
        match answered(|address| self.add_array.call_if_some(slot, words, pin, address))? {
            0 => Err(Stop::Failed("add_array gave a null address".into())),
            address => Ok(pointer(address)),
        }
    }

    fn replace(&self, slots: &[u32]) -> Result<(), Stop> {
        called(
            self.replace_items
                .call_if_some(slots.as_ptr().cast(), slots.len() as u32),
        )
    }

    fn locate(&self, slot: u32) -> Result<*mut u32, Stop> {
        answered(|address| self.locate_array.call_if_some(slot, address)).map(pointer)
    }

    fn release(&self) -> Result<(), Stop> {
        called(self.release_slots.call_if_some())
    }

    fn watch_arrays(&self) -> Result<(), Stop> {
        called(self.watch_arrays.call_if_some())
    }

    fn arrays_alive(&self) -> Result<u32, Stop> {
        answered(|alive| self.count_arrays_alive.call_if_some(alive))
    }
}
