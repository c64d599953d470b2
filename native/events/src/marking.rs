//! The time and the bytes of marking, by kind of root.

use gctest_record::{ByRoot, Collection};

const NEWLY_FINALIZABLE: u32 = 7;
/// The runtime's own limit.
const MOST_HEAPS: usize = 1024;

/// The marking of one collection. Heaps mark at once, each from its previous report.
#[derive(Default)]
pub(crate) struct Marking {
    start_ns: u64,
    /// Each heap's latest report, and its times.
    heaps: Vec<(u64, ByRoot)>,
    bytes: ByRoot,
}

impl Marking {
    pub(crate) fn begin(&mut self, at_ns: u64) {
        self.heaps.clear();
        (self.start_ns, self.bytes) = (at_ns, ByRoot::default());
    }

    pub(crate) fn add(&mut self, at_ns: u64, heap: u32, root: u32, bytes: u64) {
        let heap = (heap as usize).min(MOST_HEAPS);
        if self.heaps.len() <= heap {
            self.heaps
                .resize(heap + 1, (self.start_ns, ByRoot::default()));
        }
        let (latest_ns, times) = &mut self.heaps[heap];
        // Before newly finalizable objects are marked, weak handles are cleared, and that may be the slow part.
        let timed = if root == NEWLY_FINALIZABLE {
            u32::MAX
        } else {
            root
        };
        *of_kind(times, timed) += at_ns - std::mem::replace(latest_ns, at_ns);
        let marked = of_kind(&mut self.bytes, root);
        *marked = marked.saturating_add(bytes);
    }

    pub(crate) fn apply(&self, collection: &mut Collection) {
        // The later kinds include waiting for the other heaps, so they cannot tell which was slow.
        let slowest = self
            .heaps
            .iter()
            .map(|&(_, ns)| ns)
            .max_by_key(|ns| ns.stacks + ns.handles + ns.older);
        collection.mark_ns = slowest;
        collection.marked_bytes = slowest.map(|_| self.bytes);
    }
}

fn of_kind(figures: &mut ByRoot, root: u32) -> &mut u64 {
    match root {
        0 => &mut figures.stacks,
        1 | NEWLY_FINALIZABLE => &mut figures.finalizers,
        2 => &mut figures.handles,
        3 => &mut figures.older,
        6 => &mut figures.dependent_handles,
        _ => &mut figures.other,
    }
}
