//! The managed side, as the engine sees it.

use crossbeam_channel::Sender;
use gctest_record::RuntimeInfo;

use crate::scenarios::handles::tables::ManagedHandles;
use crate::scenarios::pinning::heap::PinningHeap;
use crate::scenarios::safepoint::spinners::Spinners;
use crate::{Calls, GcEvent, Stop, TreeHeap};

/// The .NET runtime of this process.
pub trait Runtime: TreeHeap {
    fn info(&self) -> RuntimeInfo;

    /// Cheap, and allocates nothing.
    fn counters(&self) -> Result<Counters, Stop>;

    /// Forces a blocking collection of `generation` and all younger ones.
    fn collect(&self, generation: u32) -> Result<(), Stop>;

    /// Starts an `EventListener` that sends to `events`, or with `None` stops it.
    fn listen(&self, events: Option<Sender<GcEvent>>) -> Result<(), Stop>;

    /// What the listener's thread had allocated by its latest event.
    fn listener_bytes(&self) -> Option<u64> {
        None
    }

    /// The scenarios' own calls, if this runtime has managed code behind it.
    fn calls(&self) -> Option<&Calls> {
        None
    }

    /// What the `handles` scenario needs, if this runtime has it.
    fn handles(&self) -> Option<&dyn ManagedHandles> {
        Some(self.calls()?)
    }

    /// What the `pinning` scenario needs, if this runtime has it.
    fn pinning(&self) -> Option<&dyn PinningHeap> {
        Some(self.calls()?)
    }

    /// What the `safepoint` scenario needs, if this runtime has it.
    fn spinners(&self) -> Option<&dyn Spinners> {
        Some(self.calls()?)
    }
}

/// The runtime's totals since the process started.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Counters {
    /// `GC.CollectionCount(g)`: collections of generation `g` or an older one.
    pub collections: [u64; 3],
    /// From .NET 7.
    pub pause_total_ns: Option<u64>,
}

impl Counters {
    /// The `index` that the latest collection has in the record.
    pub fn latest_collection(&self) -> u64 {
        self.collections[0]
    }
}
