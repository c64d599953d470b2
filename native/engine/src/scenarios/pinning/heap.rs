//! What the scenario asks of the managed heap.

use crate::Stop;
use crate::calls::{argument, managed_calls};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pin {
    None,
    /// A `GCHandle` of type `Pinned`.
    Handle,
    /// Allocated on the pinned object heap.
    PinnedHeap,
}

impl Pin {
    pub(super) const ALL: [Self; 3] = [Self::None, Self::Handle, Self::PinnedHeap];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Handle => "handle",
            Self::PinnedHeap => "pinned_heap",
        }
    }
}

argument! { Pin: |pin| [pin as u64]; }

managed_calls! {
    "pinning",
    /// An array of slots, each holding an item (an object that refers to an empty one) or an `int[]`.
    /// All calls of one run come from one thread.
    ///
    /// # Safety
    /// Unless `pin` is `None`, `add_array` must return the address of `words` 32-bit words that the
    /// caller may read and write until `release`.
    pub unsafe trait PinningHeap: Sync {
        fn has_pinned_heap(&self) -> Result<bool, Stop>;

        /// Allocates the slots, and an item for each.
        fn fill(&self, slots: u32) -> Result<(), Stop>;

        /// Puts a new `int[]` in `slot`, and returns the address of its first element.
        fn add_array(&self, slot: u32, words: u32, pin: Pin) -> Result<*mut u32, Stop>;

        /// Puts a new item in each of `slots`, in order.
        fn replace(&self, slots: &[u32]) -> Result<(), Stop>;

        /// Where the `int[]` in `slot` is now; null if the slot holds something else.
        fn locate(&self, slot: u32) -> Result<*mut u32, Stop>;

        /// Unpins the arrays and lets go of the slots.
        fn release(&self) -> Result<(), Stop>;

        /// Takes a weak reference to each array in the slots.
        fn watch_arrays(&self) -> Result<(), Stop>;

        /// How many watched arrays are still on the heap. After `release` and a full collection, that
        /// is how many a handle was left on.
        fn arrays_alive(&self) -> Result<u32, Stop>;
    }
}

/// Makes every call once. A callback's first call allocates, which on a full heap ends the process.
pub(super) fn prime(heap: &dyn PinningHeap) -> Result<(), Stop> {
    let used = heap.fill(2).and_then(|()| {
        heap.add_array(0, 1, Pin::None)?;
        heap.locate(0)?;
        heap.replace(&[])?;
        heap.watch_arrays()
    });
    used.and(heap.release())?;
    heap.arrays_alive().map(drop)
}
