//! Every setting that `--gc` knows.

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
    /// What follows `System.GC.` in `runtimeconfig.json`, and the first major version seen to read it there.
    pub property: Option<(&'static str, u32)>,
    pub kind: Kind,
    /// The first major version that has it.
    pub since: u32,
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
                .is_some_and(|(property, _)| bare(property) == name)
    })
}

/// A line for each setting, for `gctest settings`.
pub fn help() -> String {
    let line = |definition: &Definition| {
        format!(
            "{:<25}{}: {}",
            definition.key(),
            definition.meaning,
            definition.kind.describe()
        )
    };
    TABLE.iter().map(line).collect::<Vec<_>>().join("\n")
}

const fn define(
    name: &'static str,
    property: Option<(&'static str, u32)>,
    kind: Kind,
    since: u32,
    meaning: &'static str,
) -> Definition {
    Definition {
        name,
        property,
        kind,
        since,
        meaning,
    }
}

#[rustfmt::skip]
pub(crate) static TABLE: [Definition; 34] = {
    use Kind::{Choice, Cpus, FileName, Number, Percent, Size, Switch};
    [
        define("gcServer", Some(("Server", 3)), Switch, 3, "a heap and a GC thread for each core"),
        define("gcConcurrent", Some(("Concurrent", 3)), Switch, 3, "collect gen2 in the background"),
        define(LATENCY_MODE, None, Choice(&LATENCY_MODES), 3, "GCSettings.LatencyMode"),
        define("GCgen0size", None, Size(64 * KIB..=TIB), 3, "the smallest gen0 budget"),
        define("GCGen0MaxBudget", Some(("Gen0MaxBudget", 10)), Size(64 * KIB..=TIB), 3, "the largest gen0 budget"),
        define("GCGen1MaxBudget", None, Size(64 * KIB..=TIB), 5, "the largest gen1 budget"),
        define("GCHeapHardLimit", Some(("HeapHardLimit", 3)), Size(MIB..=TIB), 3, "the most that the heap may commit"),
        define("GCHeapHardLimitPercent", Some(("HeapHardLimitPercent", 3)), Percent(1..=100), 3, "that limit, as a share of memory"),
        define("GCHeapHardLimitSOH", Some(("HeapHardLimitSOH", 6)), Size(MIB..=TIB), 5, "the small object heap's limit"),
        define("GCHeapHardLimitLOH", Some(("HeapHardLimitLOH", 6)), Size(MIB..=TIB), 5, "the large object heap's limit"),
        define("GCHeapHardLimitPOH", Some(("HeapHardLimitPOH", 6)), Size(MIB..=TIB), 5, "the pinned object heap's limit"),
        define("GCHeapHardLimitSOHPercent", Some(("HeapHardLimitSOHPercent", 6)), Percent(1..=97), 5, "the small object heap's share of memory"),
        define("GCHeapHardLimitLOHPercent", Some(("HeapHardLimitLOHPercent", 6)), Percent(1..=97), 5, "the large object heap's share"),
        define("GCHeapHardLimitPOHPercent", Some(("HeapHardLimitPOHPercent", 6)), Percent(1..=97), 5, "the pinned object heap's share"),
        define("GCTotalPhysicalMemory", None, Size(16 * MIB..=TIB), 5, "the memory that the GC assumes"),
        define("GCHighMemPercent", Some(("HighMemoryPercent", 6)), Percent(1..=99), 3, "the load at which it compacts eagerly"),
        define("GCConserveMemory", Some(("ConserveMemory", 8)), Number(0..=9), 6, "compact sooner, to save memory"),
        define("GCRetainVM", Some(("RetainVM", 3)), Switch, 3, "keep freed segments for reuse"),
        define("GCLOHThreshold", Some(("LOHThreshold", 3)), Size(85_000..=TIB), 3, "the smallest large object"),
        define("GCLatencyLevel", None, Number(0..=1), 3, "0 favours memory, 1 short pauses"),
        define("GCLargePages", Some(("LargePages", 6)), Switch, 3, "use large pages; needs a heap limit"),
        define("GCName", Some(("Name", 8)), FileName, 3, "another collector, from the runtime's folder"),
        define("GCRegionRange", Some(("RegionRange", 10)), Size(MIB..=64 * TIB), 7, "the address space reserved for the heap"),
        define("GCRegionSize", Some(("RegionSize", 10)), Size(64 * KIB..=1024 * MIB), 7, "a region's size, a power of two"),
        define("GCHeapCount", Some(("HeapCount", 3)), Number(1..=1024), 3, "server GC's number of heaps"),
        define("GCMaxHeapCount", Some(("MaxHeapCount", 8)), Number(1..=1024), 8, "the most heaps that server GC makes"),
        define("GCNoAffinitize", Some(("NoAffinitize", 3)), Switch, 3, "let server GC threads change cores"),
        define("GCHeapAffinitizeRanges", Some(("HeapAffinitizeRanges", 6)), Cpus, 3, "server GC's cores"),
        define("GCHeapAffinitizeMask", Some(("HeapAffinitizeMask", 3)), Number(1..=u64::MAX), 3, "the same as bits, on Windows only"),
        define("GCDynamicAdaptationMode", Some(("DynamicAdaptationMode", 8)), Number(0..=1), 8, "1 is DATAS, which adapts server GC to the live size"),
        define("GCDTargetTCP", Some(("DTargetTCP", 9)), Percent(1..=99), 9, "the share of time in collections that DATAS aims for"),
        define("GCDGen0GrowthPercent", Some(("DGen0GrowthPercent", 10)), Percent(1..=100_000), 10, "scales the gen0 budget that DATAS allows"),
        define("GCDGen0GrowthMinFactor", Some(("DGen0GrowthMinFactor", 10)), Number(1..=1_000_000), 10, "the least such budget, in thousandths of the live size"),
        define("GCDGen0GrowthMaxFactor", Some(("DGen0GrowthMaxFactor", 10)), Number(1..=1_000_000), 10, "the most such budget, likewise"),
    ]
};

/// The limits for each kind of heap. The runtime takes each three only together.
pub(crate) const PART_LIMITS: [[&str; 3]; 2] = [
    [
        "GCHeapHardLimitSOH",
        "GCHeapHardLimitLOH",
        "GCHeapHardLimitPOH",
    ],
    [
        "GCHeapHardLimitSOHPercent",
        "GCHeapHardLimitLOHPercent",
        "GCHeapHardLimitPOHPercent",
    ],
];
