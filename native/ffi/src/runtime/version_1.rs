//! The scenarios' callbacks of ABI version 1, for hosts built against it. Each becomes a named call.
//! These types never change; new calls go through `gctest_runtime_add_call`.

use std::ffi::c_void;

use interoptopus::{callback, ffi_function, ffi_type};

use super::ManagedRuntime;
use crate::abi::{Status, export, required};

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

#[ffi_type]
#[repr(C)]
#[derive(Clone, Copy)]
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

#[ffi_type]
#[repr(C)]
#[derive(Clone, Copy)]
pub enum SpinLoop {
    Plain = 0,
    CallingEmpty = 1,
    CallingIncrement = 2,
    Allocating = 3,
}

callback!(Spin(body: SpinLoop, stop: *const c_void, turns: *mut c_void) -> Status);

#[ffi_type]
#[repr(C)]
#[derive(Clone, Default)]
pub struct SafepointCallbacks {
    /// `stop` and `turns` are 32-bit words that other threads use during the call.
    pub spin: Spin,
}

/// The caller keeps these callable until the runtime is freed and its runs have ended.
#[ffi_type]
#[repr(C)]
#[derive(Clone, Default)]
pub struct ScenarioCallbacks {
    pub handles: HandleCallbacks,
    pub pinning: PinningCallbacks,
    pub safepoint: SafepointCallbacks,
}

/// Gives the runtime what `handles`, `pinning` and `safepoint` need. Call it once, before any of them runs.
#[ffi_function]
#[no_mangle]
pub extern "C" fn gctest_runtime_set_scenarios(
    runtime: u64,
    callbacks: Option<&ScenarioCallbacks>,
) -> Status {
    export(|| {
        let (runtime, callbacks) = (
            ManagedRuntime::get(runtime)?,
            required(callbacks, "callbacks")?,
        );
        macro_rules! forward {
            ($w:ident: $($scenario:ident.$call:ident => $field:ident($($argument:expr),*);)*) => {$(
                let callback = callbacks.$scenario.$field.clone();
                #[allow(unused_variables)]
                runtime.add_call(concat!(stringify!($scenario), ".", stringify!($call)), move |$w| {
                    callback.call_if_some($($argument as _),*)
                })?;
            )*};
        }
        forward! { w:
            handles.alloc_fresh => alloc_fresh(w[0], w[1], w[2]);
            handles.alloc_existing => alloc_existing(w[0], w[1], w[2], w[3]);
            handles.census => take_census(w[0], w[1], w[2], w[3]);
            handles.free => free_handles(w[0], w[1], w[2], w[3]);
            handles.make_targets => make_targets(w[0]);
            handles.add_dependents => add_dependents(w[0], w[1]);
            handles.drop_targets => drop_targets();
            handles.cycle_through => cycle_through(
                TableEntryPoints { table: w[0] as _, alloc: w[1] as _, free: w[2] as _ }, w[3], w[4]);
            pinning.has_pinned_heap => has_pinned_heap(w[0]);
            pinning.fill => fill_slots(w[0]);
            pinning.add_array => add_array(w[0], w[1], PIN_KINDS[w[2] as usize], w[3]);
            pinning.replace => replace_items(w[0], w[1]);
            pinning.locate => locate_array(w[0], w[1]);
            pinning.release => release_slots();
            pinning.watch_arrays => watch_arrays();
            pinning.arrays_alive => count_arrays_alive(w[0]);
            safepoint.spin => spin(SPIN_LOOPS[w[0] as usize], w[1], w[2]);
        }
        Ok(())
    })
}

const PIN_KINDS: [PinKind; 3] = [PinKind::Unpinned, PinKind::Handle, PinKind::PinnedHeap];
const SPIN_LOOPS: [SpinLoop; 4] = [
    SpinLoop::Plain,
    SpinLoop::CallingEmpty,
    SpinLoop::CallingIncrement,
    SpinLoop::Allocating,
];

#[cfg(test)]
mod tests {
    use gctest_engine::Runtime;
    use gctest_engine::scenarios::{Census, Pin};

    use super::*;
    use crate::runtime::{RuntimeProbes, gctest_runtime_create};

    extern "C" fn add_array(slot: u32, words: u32, pin: PinKind, address: *mut u64) -> Status {
        // SAFETY: the library gives room for the answer.
        unsafe { address.write(u64::from(slot * 100 + words * 10 + pin as u32)) };
        Status::Ok
    }

    extern "C" fn take_census(
        first: u32,
        handles: *const c_void,
        count: u32,
        census: *mut HandleCensus,
    ) -> Status {
        // SAFETY: the test passes a handle, and the library gives room for the answer.
        unsafe {
            let has_target = handles.cast::<u64>().read() as u32;
            census.write(HandleCensus {
                allocated: first,
                has_target,
                normal_reclaimed: count,
                wrong_targets: 9,
            });
        }
        Status::Ok
    }

    #[test]
    fn callbacks_of_version_1_get_their_arguments_and_give_their_answers() {
        let (mut handle, mut callbacks) = (0, ScenarioCallbacks::default());
        callbacks.pinning.add_array = AddArray::new(add_array);
        callbacks.handles.take_census = TakeCensus::new(take_census);
        gctest_runtime_create(Some(&RuntimeProbes::default()), Some(&mut handle));
        let set = || gctest_runtime_set_scenarios(handle, Some(&callbacks));
        assert_eq!([set(), set()], [Status::Ok, Status::OutOfOrder]);

        let runtime = ManagedRuntime::get(handle).unwrap();
        let (pinning, handles) = (runtime.pinning().unwrap(), runtime.handles().unwrap());
        assert_eq!(
            pinning.add_array(4, 3, Pin::PinnedHeap).unwrap().addr(),
            432
        );
        let expected = Census {
            allocated: 5,
            has_target: 7,
            normal_reclaimed: 2,
            wrong_targets: 9,
        };
        assert_eq!(handles.census(5, &[7, 8]), Ok(expected));
        assert!(pinning.release().is_err(), "its callback is null");
    }
}
