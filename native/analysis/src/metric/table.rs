//! Every metric that a record's own keys give. A new metric is one more row: CONTRIBUTING.md has the recipe.

use std::ops::Range;

use gctest_record::{Collection, Generation, Record, total};

use super::figures::*;
use crate::units::Unit;
use crate::{Percentile, allocation};

/// What is known of a metric before any launch.
#[derive(Debug)]
pub struct Definition {
    /// Its key in JSON and CSV.
    pub name: &'static str,
    /// Short names to type.
    pub aliases: &'static [&'static str],
    /// Its name in a sentence or a table.
    pub label: &'static str,
    pub unit: Unit,
    pub meaning: &'static str,
    pub role: Role,
    /// The line of the summary that lists it. `None` if the summary words it in its own way.
    pub summary_line: Option<&'static str>,
    /// The record's key that it comes from. `Record::why_unavailable` takes it.
    pub source: &'static str,
    pub value: fn(&Record) -> Option<f64>,
}

/// Whether a metric gets a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Lower is better, and `compare` judges it. Each one raises the launches that a verdict needs.
    Cost,
    /// Lower is better, but it is judged only when asked for by name.
    OptionalCost,
    /// It explains a result, and neither way is better.
    Context,
}

/// The table's row for a metric's exact name.
pub fn definition(name: &str) -> Option<&'static Definition> {
    TABLE.iter().find(|row| row.name == name)
}

/// Makes [`TABLE`], and a constant for each name. A row's doc comment is its meaning.
macro_rules! table {
    ($(#[doc = $meaning:literal]
        $constant:ident = $name:literal, $aliases:expr, $label:literal, $unit:ident, $role:ident,
        $(on $line:literal,)? from $source:literal: $value:expr;)*) => {
        $(#[doc = $meaning] pub const $constant: &str = $name;)*
        pub static TABLE: &[Definition] = &[$(Definition {
            name: $name, aliases: &$aliases, label: $label, unit: Unit::$unit, role: Role::$role,
            meaning: $meaning.trim_ascii(), summary_line: [$(Some($line),)? None][0], source: $source,
            value: |record| (($value) as fn(&Record) -> Option<_>)(record).map(|value| value as f64),
        }),*];
    };
}

table! {
    /// The length of the measured phase.
    WALL = "wall_ns", ["time"], "time", Ns, Cost,
        from "wall_ns": |record| record.wall_ns;
    /// User and system time of all threads, the collector's included.
    CPU = "cpu_ns", ["cpu"], "CPU time", Ns, Cost,
        from "cpu_ns": |record| record.cpu_ns;
    /// The process's largest resident size.
    PEAK_RSS = "peak_rss_bytes", ["memory"], "peak memory", Bytes, Cost,
        from "peak_rss_bytes": |record| record.peak_rss_bytes;
    /// The sum of all pauses.
    PAUSE_TOTAL = "pause_total_ns", ["paused"], "pause total", Ns, Cost,
        from "gc.pause_total_ns": pause_total_ns;
    /// The length that 99 pauses in 100 stay within; of fewer than 100, the longest.
    PAUSE_P99 = "pause_p99_ns", ["p99"], "pause p99", Ns, Cost,
        from "gc.events": |record| Some(pause_lengths(record.collections()?)?.percentile(Percentile::P99));
    /// The longest time for which managed threads were stopped.
    PAUSE_MAX = "pause_max_ns", ["pause"], "longest pause", Ns, Cost,
        from "gc.events": |record| Some(pause_lengths(record.collections()?)?.max());
    /// Frames that ended after the next was due.
    MISSED_FRAMES = "missed_frames", ["missed"], "missed frames", Count, Cost,
        from "frames": |record| Some(record.frames.as_ref()?.missed.len());
    /// Turns of a Tizen app's UI thread that took over 50 ms.
    STALLS = "stalls", [], "UI stalls", Count, Cost,
        from "stalls": |record| Some(record.stalls.as_ref()?.len());
    /// The longest of those stalls, or 0 if there was none.
    STALL_MAX = "stall_max_ns", ["stall"], "longest UI stall", Ns, Cost,
        from "stalls": |record| Some(stall_lengths(record)?.fold(0, u64::max));
    /// The sum of those stalls.
    STALL_TOTAL = "stall_total_ns", ["stalled"], "UI stall total", Ns, OptionalCost,
        from "stalls": |record| stall_lengths(record).map(total);
    /// Collections of all generations.
    COLLECTIONS = "collections", [], "collections", Count, OptionalCost,
        from "gc.collections": collection_count;
    /// The mean allocation between two collections.
    BYTES_PER_COLLECTION = "bytes_per_collection", [], "bytes per collection", Bytes, Context,
        from "audit.allocated_bytes": bytes_per_collection;
    /// The median of what a heap may allocate before its next collection.
    GEN0_BUDGET = "gen0_budget_bytes", [], "gen0 budget", Bytes, Context,
        from "gc.events": |record| Some(gen0_budgets(record)?.median());
    /// All that the program allocated on the managed heap.
    ALLOCATED = "allocated_bytes", ["allocated"], "allocated", Bytes, OptionalCost,
        from "audit.allocated_bytes": allocated_bytes;
    /// Bytes allocated for each second of the run, pauses included.
    ALLOCATION_RATE = "allocation_bytes_per_second", ["rate"], "allocation rate", BytesPerSecond, Context,
        from "audit.allocated_bytes": |record| Some((allocated_bytes(record)? as f64 * 1e9 / record.wall_ns.filter(|&ns| ns > 0)? as f64).round());
    /// The allocation rate in the first half of the run. It takes 10 blocking collections that account for 95% of the bytes.
    EARLY_RATE = "first_half_bytes_per_second", [], "rate in the first half", BytesPerSecond, Context,
        on "rate", from "gc.events": |record| Some(allocation::halves(record)?[0]);
    /// The allocation rate in the second half. If it is much lower, the program slowed down.
    LATE_RATE = "second_half_bytes_per_second", [], "rate in the second half", BytesPerSecond, Context,
        on "rate", from "gc.events": |record| Some(allocation::halves(record)?[1]);
    /// What survived a collection, summed over all of them. Pauses grow with it.
    PROMOTED = "promoted_bytes", ["promoted"], "promoted", Bytes, OptionalCost,
        on "promoted", from "gc.events": promoted_bytes;
    /// The time that threads waited for a background collection in order to allocate, summed over the threads.
    BACKGROUND_WAIT = "background_wait_ns", ["waited"], "background waits", Ns, OptionalCost,
        on "background waits", from "gc.events.waits": background_wait_ns;
    /// The CPU time of the threads that do background collections. No pause shows it. For a program, from .NET 5.
    BACKGROUND_CPU = "background_cpu_ns", ["background"], "background CPU", Ns, OptionalCost,
        on "background CPU", from "background_cpu_ns": background_cpu_ns;
    /// The largest size of the whole heap before or after a collection, free gaps included, or in a heap sample.
    HEAP_PEAK = "heap_peak_bytes", ["heap"], "peak size of the heap", Bytes, OptionalCost,
        on "peak size", from "gc.events": heap_peak_bytes;
    /// The largest size of gen0 before or after a collection.
    GEN0_PEAK = "gen0_peak_bytes", [], "peak size of gen0", Bytes, Context,
        on "peak size", from "gc.events": |record| peak_bytes(record, 0..1);
    /// The largest size of gen1 before or after a collection.
    GEN1_PEAK = "gen1_peak_bytes", [], "peak size of gen1", Bytes, Context,
        on "peak size", from "gc.events": |record| peak_bytes(record, 1..2);
    /// The largest size of gen2 before or after a collection.
    GEN2_PEAK = "gen2_peak_bytes", [], "peak size of gen2", Bytes, OptionalCost,
        on "peak size", from "gc.events": |record| peak_bytes(record, 2..3);
    /// The largest size of the large object heap before or after a collection.
    LARGE_PEAK = "loh_peak_bytes", [], "peak size of LOH", Bytes, OptionalCost,
        on "peak size", from "gc.events": |record| peak_bytes(record, 3..4);
    /// The largest size of the pinned object heap before or after a collection. From .NET 5.
    PINNED_PEAK = "poh_peak_bytes", [], "peak size of POH", Bytes, OptionalCost,
        on "peak size", from "gc.events": |record| peak_bytes(record, 4..5);
    /// The most that the whole heap held in free gaps after a collection.
    FRAGMENTATION = "fragmentation_bytes", ["fragmentation"], "fragmentation of the heap", Bytes, OptionalCost,
        on "fragmentation", from "gc.events": |record| fragmentation_bytes(record, 0..5);
    /// The most that gen0 held in free gaps after a collection.
    GEN0_FRAGMENTATION = "gen0_fragmentation_bytes", [], "fragmentation of gen0", Bytes, Context,
        on "fragmentation", from "gc.events": |record| fragmentation_bytes(record, 0..1);
    /// The most that gen1 held in free gaps after a collection.
    GEN1_FRAGMENTATION = "gen1_fragmentation_bytes", [], "fragmentation of gen1", Bytes, Context,
        on "fragmentation", from "gc.events": |record| fragmentation_bytes(record, 1..2);
    /// The most that gen2 held in free gaps after a collection.
    GEN2_FRAGMENTATION = "gen2_fragmentation_bytes", [], "fragmentation of gen2", Bytes, OptionalCost,
        on "fragmentation", from "gc.events": |record| fragmentation_bytes(record, 2..3);
    /// The most that the large object heap held in free gaps after a collection.
    LARGE_FRAGMENTATION = "loh_fragmentation_bytes", [], "fragmentation of LOH", Bytes, OptionalCost,
        on "fragmentation", from "gc.events": |record| fragmentation_bytes(record, 3..4);
    /// The most that the pinned object heap held in free gaps after a collection. From .NET 5.
    PINNED_FRAGMENTATION = "poh_fragmentation_bytes", [], "fragmentation of POH", Bytes, OptionalCost,
        on "fragmentation", from "gc.events": |record| fragmentation_bytes(record, 4..5);
}

fn stall_lengths(record: &Record) -> Option<impl Iterator<Item = u64>> {
    Some(
        record
            .stalls
            .as_ref()?
            .iter()
            .map(|stall| stall.duration_ns),
    )
}

/// Without what an `EventListener` allocated.
fn allocated_bytes(record: &Record) -> Option<u64> {
    Some(
        record
            .audit
            .allocated_bytes?
            .saturating_sub(record.audit.listener_bytes.unwrap_or(0)),
    )
}

/// 0 for a run with no collection. `None` if no collection says.
fn promoted_bytes(record: &Record) -> Option<u64> {
    let collections = record.collections()?;
    let each = collections
        .iter()
        .filter_map(|collection| collection.promoted_bytes);
    each.reduce(u64::saturating_add)
        .or(collections.is_empty().then_some(0))
}

fn background_wait_ns(record: &Record) -> Option<u64> {
    let collections = record.collections()?;
    // A record from before waits were kept has no `start_ns` either.
    let known = collections
        .iter()
        .all(|collection| collection.start_ns.is_some())
        && record.why_unavailable("gc.events.waits").is_none();
    let waits = collections.iter().flat_map(|collection| &collection.waits);
    known.then(|| total(waits.map(|wait| wait.duration_ns)))
}

/// 0 for a program that had no background collection.
fn background_cpu_ns(record: &Record) -> Option<u64> {
    let had_none = record.app.is_some() && !record.collections()?.iter().any(|one| one.background);
    record.background_cpu_ns.or(had_none.then_some(0))
}

/// The heap can be at its largest after the last collection.
fn heap_peak_bytes(record: &Record) -> Option<u64> {
    let sampled = record.heap_samples.iter().map(|sample| sample.in_use_bytes);
    Some(sampled.fold(peak_bytes(record, 0..5)?, u64::max))
}

/// A figure's sum over some generations. `None` if none has it.
fn sum(
    collection: &Collection,
    generations: &Range<usize>,
    figure: impl Fn(&Generation) -> Option<u64>,
) -> Option<u64> {
    let up_to_last = collection.generations.iter().take(generations.end);
    let figures = up_to_last.skip(generations.start).filter_map(figure);
    figures.reduce(u64::saturating_add)
}

fn peak_bytes(record: &Record, generations: Range<usize>) -> Option<u64> {
    let (mut before, mut after) = (None, None);
    for collection in record.collections()? {
        before = before.max(sum(collection, &generations, |of| of.before_bytes));
        after = after.max(sum(collection, &generations, |of| Some(of.after_bytes)));
    }
    // A heap is at its largest before a collection, so the sizes after one are no stand-in.
    Some(before?.max(after?))
}

fn fragmentation_bytes(record: &Record, generations: Range<usize>) -> Option<u64> {
    let gaps = |one| sum(one, &generations, |of| of.fragmentation_after_bytes);
    record.collections()?.iter().filter_map(gaps).max()
}
