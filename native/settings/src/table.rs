//! Every setting that `--gc` knows.

use crate::evidence::{self, Judge};
use crate::value::Kind;

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;
const TIB: u64 = 1 << 40;

/// Release runtimes ignore `GCLatencyMode`, so the host sets `GCSettings.LatencyMode` from this.
pub(crate) const LATENCY_MODE_VARIABLE: &str = "GCTEST_LATENCY_MODE";
pub(crate) const LATENCY_MODE: &str = "GCLatencyMode";
pub(crate) const LATENCY_MODES: [&str; 4] =
    ["Batch", "Interactive", "LowLatency", "SustainedLowLatency"];

#[derive(Debug)]
pub(crate) struct Definition {
    /// As the runtime spells it after `DOTNET_` or `COMPlus_`.
    pub name: &'static str,
    /// What follows `System.GC.` in `runtimeconfig.json`, if .NET 8 reads it there.
    pub property: Option<&'static str>,
    pub kind: Kind,
    /// The first major version that has it.
    pub since: u32,
    pub judge: Judge,
    pub meaning: &'static str,
}

impl Definition {
    /// The name as typed after `--gc`, such as `gen0size`.
    pub fn key(&self) -> String {
        bare(self.name)
    }
}

/// A name without its letter case, separators and any of the runtime's prefixes.
pub(crate) fn bare(name: &str) -> String {
    let name = name.trim().to_lowercase().replace(['-', '_', '.'], "");
    let prefixes = ["dotnet", "complus", "system", "gc"];
    prefixes
        .iter()
        .fold(name.as_str(), |rest, prefix| {
            rest.strip_prefix(prefix).unwrap_or(rest)
        })
        .into()
}

pub(crate) fn find(name: &str) -> Option<&'static Definition> {
    let name = bare(name);
    TABLE.iter().find(|definition| {
        definition.key() == name
            || definition
                .property
                .is_some_and(|property| bare(property) == name)
    })
}

/// A line for each setting, for `--help`.
pub fn help() -> String {
    let line = |definition: &Definition| {
        format!(
            "  {:<23}{}: {}",
            definition.key(),
            definition.meaning,
            definition.kind.describe()
        )
    };
    TABLE.iter().map(line).collect::<Vec<_>>().join("\n")
}

const fn define(
    name: &'static str,
    property: Option<&'static str>,
    kind: Kind,
    since: u32,
    judge: Judge,
    meaning: &'static str,
) -> Definition {
    Definition {
        name,
        property,
        kind,
        since,
        judge,
        meaning,
    }
}

#[rustfmt::skip]
pub(crate) static TABLE: [Definition; 23] = {
    use Kind::{Choice, Number, Percent, Size, Switch};
    use evidence::*;
    [
        define("gcServer", Some("Server"), Switch, 3, server, "a heap and a GC thread for each core"),
        define("gcConcurrent", Some("Concurrent"), Switch, 3, concurrent, "collect gen2 in the background"),
        define(LATENCY_MODE, None, Choice(&LATENCY_MODES), 3, latency_mode, "GCSettings.LatencyMode"),
        define("GCgen0size", None, Size(64 * KIB..=TIB), 3, gen0_minimum, "the smallest gen0 budget"),
        define("GCGen0MaxBudget", None, Size(64 * KIB..=TIB), 3, gen0_maximum, "the largest gen0 budget"),
        define("GCGen1MaxBudget", None, Size(64 * KIB..=TIB), 5, listed, "the largest gen1 budget"),
        define("GCHeapHardLimit", Some("HeapHardLimit"), Size(MIB..=TIB), 3, heap_limit, "the most that the heap may commit"),
        define("GCHeapHardLimitPercent", Some("HeapHardLimitPercent"), Percent(1..=100), 3, heap_limit_percent, "that limit, as a share of memory"),
        define("GCHeapHardLimitSOH", Some("HeapHardLimitSOH"), Size(MIB..=TIB), 5, part_limit, "the small object heap's limit"),
        define("GCHeapHardLimitLOH", Some("HeapHardLimitLOH"), Size(MIB..=TIB), 5, part_limit, "the large object heap's limit"),
        define("GCHeapHardLimitPOH", Some("HeapHardLimitPOH"), Size(MIB..=TIB), 5, part_limit, "the pinned object heap's limit"),
        define("GCTotalPhysicalMemory", None, Size(16 * MIB..=TIB), 5, physical_memory, "the memory that the GC assumes"),
        define("GCHighMemPercent", Some("HighMemoryPercent"), Percent(1..=99), 3, high_memory, "the load at which it compacts eagerly"),
        define("GCConserveMemory", Some("ConserveMemory"), Number(0..=9), 6, conserve_memory, "compact sooner, to save memory"),
        define("GCRetainVM", Some("RetainVM"), Switch, 3, listed, "keep freed memory for reuse"),
        define("GCLOHThreshold", Some("LOHThreshold"), Size(85_000..=TIB), 3, listed, "the smallest large object"),
        define("GCLatencyLevel", None, Number(0..=1), 3, listed, "0 favours memory, 1 short pauses"),
        define("GCLargePages", Some("LargePages"), Switch, 3, listed, "use large pages; needs a heap limit"),
        define("GCHeapCount", Some("HeapCount"), Number(1..=1024), 3, server_only, "server GC's number of heaps"),
        define("GCMaxHeapCount", Some("MaxHeapCount"), Number(1..=1024), 8, server_only, "the most heaps when adapting"),
        define("GCNoAffinitize", Some("NoAffinitize"), Switch, 3, server_only, "let server GC threads change cores"),
        define("GCHeapAffinitizeMask", Some("HeapAffinitizeMask"), Number(1..=u64::MAX), 3, server_only, "server GC's cores, as bits"),
        define("GCDynamicAdaptationMode", Some("DynamicAdaptationMode"), Number(0..=1), 8, server_only, "1 adapts server GC to the live size"),
    ]
};
