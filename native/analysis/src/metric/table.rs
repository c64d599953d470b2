//! Every metric that a record's own keys give. A new metric is one more row: CONTRIBUTING.md has the recipe.

use gctest_record::Record;

use super::{bytes_per_collection, collection_count, gen0_budgets, pause_lengths, pause_total_ns};
use crate::Percentile;
use crate::units::Unit;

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
    /// Collections of all generations.
    COLLECTIONS = "collections", [], "collections", Count, OptionalCost,
        from "gc.collections": collection_count;
    /// The mean allocation between two collections.
    BYTES_PER_COLLECTION = "bytes_per_collection", [], "bytes per collection", Bytes, Context,
        from "audit.allocated_bytes": bytes_per_collection;
    /// The median of what a heap may allocate before its next collection.
    GEN0_BUDGET = "gen0_budget_bytes", [], "gen0 budget", Bytes, Context,
        from "gc.events": |record| Some(gen0_budgets(record)?.median());
    /// All that was allocated on the managed heap.
    ALLOCATED = "allocated_bytes", ["allocated"], "allocated", Bytes, OptionalCost,
        from "audit.allocated_bytes": |record| record.audit.allocated_bytes;
}
