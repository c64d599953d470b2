//! Large objects that pile up. Each full collection that finds them alive puts the next off several times as
//! long, so a run has too few for a trend, and the samples of the heap must show it.

use gctest_analysis::units::{bytes, nanos};
use gctest_record::{Collection, LARGE_HEAP, Record};

use crate::advice;
use crate::cause::Cause;
use crate::finding::Finding;
use crate::growth::{KEPT, LEAST_BYTES, objects_in};
use crate::memory::{gen0_budget, heap_at};

pub(crate) fn find(record: &Record) -> Option<Finding> {
    let is_full = |one: &&Collection| one.generation == 2 && one.heap_after_bytes.is_some();
    let mut fulls = record.collections()?.iter().rev().filter(is_full);
    let (full, earlier) = (fulls.next()?, fulls.next()?);
    let (from_ns, full_ns) = (earlier.began_ns()?, full.began_ns()?);
    let [from, alive] = [earlier, full].map(|one| objects_in(one, LARGE_HEAP));
    let before = full.generations.get(LARGE_HEAP)?.before_bytes?;
    let proven = alive
        .checked_sub(from)
        .filter(|&grown| grown >= LEAST_BYTES)?;

    let last = record.memory_samples.last()?;
    let since = |at_ns| last.gc_bytes.saturating_sub(heap_at(record, Some(at_ns)));
    let (grown, span_ns) = (since(from_ns), last.at_ns.checked_sub(from_ns)?);
    let pace =
        grown as f64 / span_ns as f64 / (proven as f64 / full_ns.checked_sub(from_ns)? as f64);
    let last_third_ns = last.at_ns / 3 * 2;
    // A gen0 that fills also looks like growth.
    let goes_on = since(last_third_ns) >= grown / 5
        && (full_ns >= last_third_ns || since(full_ns) > gen0_budget(record, full)?);
    let is_steady = span_ns >= last.at_ns / 2 && (0.5..2.0).contains(&pace) && goes_on;
    (is_steady && alive as f64 >= KEPT * before as f64).then(|| {
        let evidence = format!(
            "The large objects that were alive grew from {} after collection {} to {} after collection {}, the last full one. \
             The heap has grown as fast since, and a longer run would show whether the rest is alive too.",
            bytes(from),
            earlier.index,
            bytes(alive),
            full.index
        );
        let cost = format!("{} in the last {}", bytes(grown), nanos(span_ns));
        let advice = advice::in_code(Cause::Growth, record);
        Finding::of_memory(record, Cause::Growth, (grown, cost), (evidence, advice))
    })
}
