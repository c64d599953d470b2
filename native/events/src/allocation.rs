//! What was allocated between collections: the objects that one meets, less those that the last one left.

use gctest_record::{Collection, LARGE_HEAP};

use crate::figures::GenerationHistory;

/// The heaps that take new objects, as the latest collection left them.
#[derive(Clone, Copy, Default)]
pub(crate) struct Baseline {
    gen0_objects: u64,
    gen0_size: u64,
    /// Whether a background collection has since swept gen0, which turns new objects into gaps.
    swept: bool,
    /// Of the large and the pinned heap.
    old_objects: [u64; 2],
}

impl Baseline {
    /// Gives `collection` its allocation, if the one before it left a baseline, and gives the next baseline.
    pub(crate) fn advance(
        earlier: Option<Self>,
        collection: &mut Collection,
        sums: &[GenerationHistory],
        beside_background: bool,
    ) -> Option<Self> {
        let gen0 = &sums[0];
        let old =
            [LARGE_HEAP, LARGE_HEAP + 1].map(|heap| sums.get(heap).copied().unwrap_or_default());
        if let Some(earlier) = earlier {
            let small = match collection.background {
                // It does not empty gen0, so the next blocking collection counts those objects.
                true => 0,
                false if earlier.swept || beside_background => gen0
                    .before
                    .saturating_sub(earlier.gen0_size)
                    .max(gen0.objects_before().saturating_sub(earlier.gen0_objects)),
                false => gen0.objects_before().saturating_sub(earlier.gen0_objects),
            };
            let [large, pinned] = [0, 1].map(|heap| {
                let grown = old[heap]
                    .objects_before()
                    .saturating_sub(earlier.old_objects[heap]);
                let during = old[heap].objects_after().saturating_sub(old[heap].survived);
                grown.saturating_add(if collection.background { during } else { 0 })
            });
            collection.allocated_bytes = Some(small.saturating_add(large).saturating_add(pinned));
            collection.large_allocated_bytes = Some(large);
        }
        // .NET Core 3 gives no sizes after for a heap that was not collected.
        let old_objects = old.map(|heap| {
            if collection.generation == 2 {
                heap.objects_after()
            } else {
                heap.objects_before()
            }
        });
        if collection.background {
            earlier.map(|earlier| Self {
                swept: true,
                old_objects,
                ..earlier
            })
        } else {
            Some(Self {
                gen0_objects: gen0.objects_after(),
                gen0_size: gen0.after,
                swept: false,
                old_objects,
            })
        }
    }
}

/// Each collection, and whether a background one ran since the blocking one before it. That frees young objects unseen.
pub(crate) fn with_sweeps(collections: &[Collection]) -> impl Iterator<Item = (&Collection, bool)> {
    let mut sweep_ends_ns = None;
    collections.iter().map(move |one| {
        if one.background {
            sweep_ends_ns = Some(one.end_ns().unwrap_or(u64::MAX));
        }
        let is_swept = sweep_ends_ns.is_some();
        sweep_ends_ns.take_if(|&mut ns| !one.background && ns <= one.began_ns().unwrap_or(0));
        (one, is_swept)
    })
}
