//! The tree workload on the managed heap. `gctest_engine::Mutator` says what each callback does.

use std::ffi::c_void;
use std::ops::Range;

use gctest_engine::{Batch, Mutator, Stop, Tally, TreeHeap};
use gctest_record::{HeapSample, ObjectSizes};
use gctest_workload::{ARRAY_KINDS, CLASSES};
use interoptopus::{InventoryBuilder, callback, ffi_function, ffi_type, function};

use crate::abi::{CallError, Status, answered, called, export, required};
use crate::runtime::ManagedRuntime;

pub(crate) fn register(exports: InventoryBuilder) -> InventoryBuilder {
    exports.register(function!(gctest_runtime_set_trees))
}

callback!(MeasureObject(size_class: u32, bytes: *mut u64) -> Status);
callback!(MeasureLive(bytes: *mut u64) -> Status);
callback!(Compute() -> Status);
callback!(CreateMutator(trees: u32, slots: u32, array_bytes: u32, mutator: *mut u64) -> Status);
callback!(DestroyMutator(mutator: u64) -> Status);
callback!(Plant(mutator: u64, trees: u32) -> Status);
callback!(Grow(mutator: u64, nodes: *const c_void, node_count: u32, shares: *const c_void, share_count: u32) -> Status);
callback!(Settle(mutator: u64, slots: *const c_void, count: u32) -> Status);
callback!(AllocateArrays(mutator: u64, kind: u32, first: u32, end: u32, marked: u32) -> Status);
callback!(Release(mutator: u64, first: u32, end: u32) -> Status);
callback!(CountIntact(mutator: u64, first: u32, end: u32, intact: *mut u32) -> Status);
callback!(TakeTally(mutator: u64, counts: *mut c_void, count: u32) -> Status);

/// The caller keeps these callable until the runtime is freed and its runs have ended.
#[ffi_type]
#[repr(C)]
#[derive(Clone, Default)]
pub struct TreeCallbacks {
    /// Classes 0 to 5 are nodes; 6 is an empty array.
    pub measure_object: MeasureObject,
    pub measure_live: MeasureLive,
    pub compute: Compute,
    pub create_mutator: CreateMutator,
    pub destroy_mutator: DestroyMutator,
    pub plant: Plant,
    /// At most 1024 nodes. Each is two 16-bit numbers, class and place; each share is tree and count.
    pub grow: Grow,
    /// A slot is a 32-bit number.
    pub settle: Settle,
    pub allocate_arrays: AllocateArrays,
    pub release: Release,
    pub count_intact: CountIntact,
    /// The counts have 64 bits: roots, 6 node classes, 4 array kinds, then the nodes of each tree.
    pub take_tally: TakeTally,
}

/// Gives the runtime its allocation loops. Call it once, before any run.
#[ffi_function]
#[no_mangle]
pub extern "C" fn gctest_runtime_set_trees(
    runtime: u64,
    callbacks: Option<&TreeCallbacks>,
) -> Status {
    export(|| {
        let set = ManagedRuntime::get(runtime)?
            .trees
            .set(required(callbacks, "callbacks")?.clone());
        set.map_err(|_| CallError(Status::OutOfOrder, "these callbacks are already set".into()))
    })
}

impl ManagedRuntime {
    fn tree_callbacks(&self) -> &TreeCallbacks {
        self.trees
            .get()
            .expect("runs start only on a runtime that is ready")
    }
}

impl TreeHeap for ManagedRuntime {
    fn object_sizes(&self) -> Result<ObjectSizes, Stop> {
        let callback = &self.tree_callbacks().measure_object;
        let measure = |class| answered(|bytes| callback.call_if_some(class, bytes));
        let mut node_bytes = [0; CLASSES];
        for (class, bytes) in (0..).zip(&mut node_bytes) {
            *bytes = measure(class)?;
        }
        Ok(ObjectSizes {
            node_bytes,
            array_header_bytes: measure(CLASSES as u32)?,
        })
    }

    fn mutator(
        &self,
        trees: u32,
        slots: u32,
        array_bytes: u32,
    ) -> Result<Box<dyn Mutator + '_>, Stop> {
        let calls = self.tree_callbacks();
        let create = &calls.create_mutator;
        let handle = answered(|handle| create.call_if_some(trees, slots, array_bytes, handle))?;
        Ok(Box::new(ManagedMutator {
            calls,
            handle,
            trees,
        }))
    }

    fn allocated_bytes(&self) -> Result<u64, Stop> {
        answered(|bytes| self.probes.read_allocated_bytes.call_if_some(bytes))
    }

    fn sample(&self) -> Result<HeapSample, Stop> {
        let reading = answered(|reading| self.probes.read_heap.call_if_some(reading))?;
        Ok(HeapSample {
            in_use_bytes: reading.in_use_bytes,
            heap_size_bytes: reading.heap_size_bytes.try_into().ok(),
            fragmented_bytes: reading.fragmented_bytes.try_into().ok(),
            committed_bytes: reading.committed_bytes.try_into().ok(),
            ..HeapSample::default()
        })
    }

    fn live_bytes(&self) -> Result<u64, Stop> {
        answered(|bytes| self.tree_callbacks().measure_live.call_if_some(bytes))
    }

    fn compute(&self) -> Result<(), Stop> {
        called(self.tree_callbacks().compute.call_if_some())
    }
}

struct ManagedMutator<'a> {
    calls: &'a TreeCallbacks,
    handle: u64,
    trees: u32,
}

/// Calls the callback of that name on this mutator.
macro_rules! call {
    ($mutator:ident.$name:ident($($argument:expr),*)) => {
        called($mutator.calls.$name.call_if_some($mutator.handle, $($argument),*))
    };
}

impl Mutator for ManagedMutator<'_> {
    fn plant(&mut self, trees: u32) -> Result<(), Stop> {
        call!(self.plant(trees))
    }

    fn grow(&mut self, Batch { nodes, shares }: &Batch) -> Result<(), Stop> {
        let (node_count, share_count) = (nodes.len() as u32, shares.len() as u32);
        let (nodes, shares) = (nodes.as_ptr().cast(), shares.as_ptr().cast());
        call!(self.grow(nodes, node_count, shares, share_count))
    }

    fn settle(&mut self, slots: &[u32]) -> Result<(), Stop> {
        call!(self.settle(slots.as_ptr().cast(), slots.len() as u32))
    }

    fn allocate_arrays(&mut self, kind: u32, slots: Range<u32>, marked: bool) -> Result<(), Stop> {
        call!(self.allocate_arrays(kind, slots.start, slots.end, marked.into()))
    }

    fn release(&mut self, slots: Range<u32>) -> Result<(), Stop> {
        call!(self.release(slots.start, slots.end))
    }

    fn count_intact(&mut self, slots: Range<u32>) -> Result<u32, Stop> {
        let mut intact = 0;
        call!(self.count_intact(slots.start, slots.end, &raw mut intact)).map(|()| intact)
    }

    fn tally(&mut self) -> Result<Tally, Stop> {
        let mut counts = vec![0u64; 1 + CLASSES + ARRAY_KINDS + self.trees as usize];
        call!(self.take_tally(counts.as_mut_ptr().cast(), counts.len() as u32))?;
        let mut counts = counts.into_iter();
        let mut next = |_| counts.next().unwrap_or_default();
        Ok(Tally {
            roots: next(0),
            nodes_by_class: std::array::from_fn(&mut next),
            arrays_by_kind: std::array::from_fn(&mut next),
            nodes_by_tree: counts.collect(),
        })
    }
}

impl Drop for ManagedMutator<'_> {
    fn drop(&mut self) {
        self.calls.destroy_mutator.call_if_some(self.handle);
    }
}
