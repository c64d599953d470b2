//! Why a runtime did not start. It gives only an error code, and one code has several causes.

use std::collections::BTreeMap;

use gctest_analysis::units::bytes;
use gctest_record::Record;

use crate::{Collector, Setting};

const BAD_AFFINITY: &str = "0x8013200a";
const BAD_AFFINITY_FORMAT: &str = "0x8013200b";
const BAD_HARD_LIMIT: &str = "0x8013200d";
const LARGE_PAGES_WITHOUT_LIMIT: &str = "0x8013200e";
const BAD_REGION_SIZE: &str = "0x8013200f";
const NO_MODULE: &str = "0x8007007e";
const FAILED: &str = "0x80004005";
/// In words, or as `E_OUTOFMEMORY`.
const OUT_OF_MEMORY: [&str; 3] = ["outofmemory", "out of memory", "0x8007000e"];

/// Each heap begins with this many regions.
const FIRST_REGIONS: u64 = 19;
/// Without `GCRegionRange`, the runtime reserves this many times the heap limit.
const RANGE_PER_LIMIT: u64 = 5;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StartFailure {
    /// More memory, or a higher limit, would have let it start.
    pub out_of_memory: bool,
    pub cause: String,
}

/// Reads what a runtime printed as it died. `variables` is its environment, or at least the GC's part.
///
/// `None` if neither the collector nor its settings are to blame.
pub fn why_not_started(variables: &BTreeMap<String, String>, stderr: &str) -> Option<StartFailure> {
    let mut record = Record::default();
    record.environment.gc_variables = variables.clone();
    let (out_of_memory, cause) = diagnose(&Collector::of(&record), &stderr.to_lowercase())?;
    Some(StartFailure {
        out_of_memory,
        cause: format!("the runtime could not start{cause}"),
    })
}

fn diagnose(collector: &Collector, stderr: &str) -> Option<(bool, String)> {
    let says = |code| stderr.contains(code);
    let blame = |name, why: &str| Some((false, format!(": with {}, {why}", collector.get(name)?)));
    let factors = || {
        let why = "the least factor must not be above the most, and they default to 100 and 10000";
        let [least, most] = ["GCDGen0GrowthMinFactor", "GCDGen0GrowthMaxFactor"];
        let crossed =
            collector.number(least).unwrap_or(100) > collector.number(most).unwrap_or(10_000);
        blame(least, why).or(blame(most, why)).filter(|_| crossed)
    };
    let known = if says(BAD_AFFINITY) {
        blame(
            "GCHeapAffinitizeRanges",
            "this process may use none of those CPUs",
        )
    } else if says(BAD_AFFINITY_FORMAT) {
        blame(
            "GCHeapAffinitizeRanges",
            "it takes CPU numbers and ranges, such as 0-3,6",
        )
    } else if says(BAD_HARD_LIMIT) {
        let why = ": the limits for the small, large and pinned object heaps must be set all \
                   together, and as percentages must add up to less than 100";
        Some((false, why.into()))
    } else if says(LARGE_PAGES_WITHOUT_LIMIT) {
        Some((
            false,
            ": largepages needs a heap limit; add --gc heaphardlimit=SIZE".into(),
        ))
    } else if says(BAD_REGION_SIZE) {
        blame("GCRegionSize", "a region must be smaller than 2 GiB")
    } else if says(NO_MODULE) || says(FAILED) {
        factors().or(blame("GCName", "its folder has no such collector that it can load; libclrgc.so comes with .NET 7 and later"))
    } else if OUT_OF_MEMORY.into_iter().any(says) {
        Some(out_of_memory(collector))
    } else {
        None
    };
    let unknown = || (false, ": its collector refused its settings".into());
    known.or_else(|| says("gc heap initialization failed").then(unknown))
}

/// The runtime says "out of memory" also for settings that no amount of memory would satisfy.
fn out_of_memory(collector: &Collector) -> (bool, String) {
    let size = collector
        .get("GCRegionSize")
        .filter(|size| size.value() != 0);
    let least_range = size
        .map_or(1 << 20, Setting::value)
        .saturating_mul(FIRST_REGIONS);
    let range = collector
        .get("GCRegionRange")
        .filter(|range| range.value() != 0);
    let limit = collector.limit().or(collector
        .number("GCTotalPhysicalMemory")
        .map(|_| "GCTotalPhysicalMemory"));
    let limit = limit.and_then(|name| collector.get(name));
    let needs = format!(
        "each heap needs a range of {FIRST_REGIONS} regions, {}",
        bytes(least_range)
    );
    if let Some(size) = size.filter(|size| !size.value().is_power_of_two()) {
        (false, format!(": {size} is not a power of two"))
    } else if collector.number("GCLargePages").is_some() {
        let why = ": with largepages=on, it reserves several times the heap limit in huge pages, \
                   and the system has too few; see /proc/sys/vm/nr_hugepages";
        (false, why.into())
    } else if let Some(range) = range.filter(|range| limit.is_none() || range.value() < least_range)
    {
        (
            false,
            format!(": with {range}, {needs}, and the range must fit in the address space"),
        )
    } else if let Some(limit) = limit {
        let regions =
            size.map(|_| format!("; {needs}, and the range is {RANGE_PER_LIMIT} times the limit"));
        (
            true,
            format!(
                " under this heap or memory limit, {limit}{}",
                regions.unwrap_or_default()
            ),
        )
    } else {
        let why = ": the system refused it memory; see the cgroup's limit and vm.overcommit_memory";
        (true, why.into())
    }
}
