//! Whether the heap keeps growing. Only a full collection can tell live objects from those that died old.

use gctest_record::{Collection, LARGE_HEAP, total};

pub(crate) const LEAST_BYTES: u64 = 10 << 20;
const LEAST_FACTOR: f64 = 1.25;
/// A heap that has levelled off grows less than this over the last third of the collections.
const LEAST_LATE_FACTOR: f64 = 1.05;
/// A full collection that keeps this share of the old objects has found them alive.
pub(crate) const KEPT: f64 = 0.9;

#[derive(Clone, Copy)]
pub(crate) struct Growth {
    /// The heap's objects after an earlier and a later collection.
    pub from: (u64, u64),
    pub to: (u64, u64),
    /// The latest full collection.
    pub full: u64,
    /// Whether the large object heap grew most.
    pub large: bool,
    /// How much of what survived gen0, and of the large objects, is still there.
    pub small_share: f64,
    pub large_share: f64,
}

/// The objects in one generation after a collection, or its size where the gaps are not known.
pub(crate) fn objects_in(collection: &Collection, generation: usize) -> u64 {
    collection.generations.get(generation).map_or(0, |found| {
        found
            .after_bytes
            .saturating_sub(found.fragmentation_after_bytes.unwrap_or(0))
    })
}

/// What a collection left alive. gen0 counts only if it holds survivors: not new objects, nor gaps of unknown size.
pub(crate) fn objects_after(collection: &Collection) -> Option<u64> {
    let Some(gen0) = collection.generations.first() else {
        return collection.heap_after_bytes;
    };
    let first = usize::from(collection.background || gen0.fragmentation_after_bytes.is_none());
    let each =
        (first..collection.generations.len()).map(|generation| objects_in(collection, generation));
    Some(total(each))
}

impl Growth {
    pub(crate) fn find(collections: &[Collection]) -> Option<Self> {
        let sized: Vec<_> = collections
            .iter()
            .filter(|found| found.heap_after_bytes.is_some())
            .collect();
        // The first third may be start-up.
        let late = &sized[sized.len() / 3..];
        let size = |collection: &Collection| objects_after(collection).unwrap_or(0);
        let fulls: Vec<_> = late
            .iter()
            .copied()
            .filter(|found| found.generation == 2)
            .collect();
        let full = *sized.iter().rfind(|found| found.generation == 2)?;
        let series = if fulls.len() >= 3 {
            &fulls
        } else {
            // Too few for a trend, but if the latest freed nothing then the sizes around it are of live objects.
            let before = sized.iter().rev().find(|found| found.index < full.index)?;
            let old = |collection| total([2, LARGE_HEAP].map(|heap| objects_in(collection, heap)));
            let kept = match full.generations.is_empty() {
                true => size(full) as f64 >= KEPT * size(before) as f64,
                false => old(full) as f64 >= KEPT * old(before) as f64,
            };
            // Large objects that all survive earn so large a budget that the run may see no further full
            // collection. Garbage could then pass for growth, but would hardly keep the same pace.
            let pace = |from: &Collection, to: &Collection| {
                let grown = objects_in(to, LARGE_HEAP).saturating_sub(objects_in(from, LARGE_HEAP));
                grown as f64 / to.index.saturating_sub(from.index).max(1) as f64
            };
            let keeps_pace = objects_in(full, LARGE_HEAP) >= LEAST_BYTES
                && (0.5..2.0).contains(&(pace(full, sized.last()?) / pace(sized[0], full)));
            (kept && (!fulls.is_empty() || keeps_pace)).then_some(late)?
        };
        // The least of several, since garbage only ever adds to a size.
        let third = series.len().div_ceil(3);
        let least = |part: &[&Collection]| part.iter().map(|found| size(found)).min();
        let ends = [
            least(&series[..third])?,
            least(&series[series.len() / 3..])?,
            least(&series[series.len() - third..])?,
        ];
        let (first, last) = (*series.first()?, *series.last()?);
        let grown = size(last).checked_sub(size(first))?;
        let steady = ends
            .windows(2)
            .all(|pair| pair[1] as f64 >= pair[0] as f64 * LEAST_LATE_FACTOR)
            && size(last) as f64
                >= size(series[(series.len() - 1) * 2 / 3]) as f64 * LEAST_LATE_FACTOR;
        if grown < LEAST_BYTES || (size(last) as f64) < size(first) as f64 * LEAST_FACTOR || !steady
        {
            return None;
        }

        let large_grown =
            objects_in(last, LARGE_HEAP).saturating_sub(objects_in(first, LARGE_HEAP));
        let between = || {
            late.iter()
                .filter(|found| (first.index + 1..=last.index).contains(&found.index))
        };
        let survived = between().filter_map(|found| Some(found.survival.first()?.survived_bytes));
        let large_allocated = between().filter_map(|found| found.large_allocated_bytes);
        let large = large_grown > grown / 2;
        Some(Self {
            from: (first.index, size(first)),
            to: (last.index, size(last)),
            full: full.index,
            large,
            small_share: staying(grown.saturating_sub(large_grown), survived)
                .unwrap_or(f64::from(!large)),
            large_share: staying(large_grown, large_allocated).unwrap_or(f64::from(large)),
        })
    }
}

/// The share of `arrivals` that `grown` bytes are. Where most stay, growth is the whole story.
fn staying(grown: u64, arrivals: impl Iterator<Item = u64>) -> Option<f64> {
    let arrived = Some(total(arrivals)).filter(|&bytes| bytes > 0)?;
    let share = grown as f64 / arrived as f64;
    Some(if share >= 0.5 { 1.0 } else { share })
}
