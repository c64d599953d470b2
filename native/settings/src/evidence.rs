//! How each setting shows in a record. The runtime lists some settings that it does not obey, so
//! an effect counts for more than an entry in `GC.GetConfigurationVariables`.

use gctest_analysis::metric::gen0_budgets;
use gctest_analysis::units::{self, Unit, counted};
use gctest_record::SettingVerdict::{self, Confirmed, Ignored, Unverifiable};

use crate::collector::CONCURRENT_BUDGET_CEILING;
use crate::sizes::HIGH_MEMORY_PERCENT;
use crate::table::{LATENCY_MODE, PART_LIMITS};
use crate::value::cpu_ranges;
use crate::{Collector, Setting, variables};

/// The runtime rounds and smooths what it is given.
const TOLERANCE: f64 = 0.02;
/// Without a limit, the runtime gives the heap this share of a container's memory.
const CONTAINER_SHARE: f64 = 0.75;

pub(crate) struct Evidence {
    pub verdict: SettingVerdict,
    pub effective: Option<String>,
    pub note: String,
    /// The run showed it, as opposed to the runtime's list.
    pub observed: bool,
}

/// What the record shows of `setting`; `None` if it has no evidence.
pub(crate) fn of(setting: &Setting, collector: &Collector) -> Option<Evidence> {
    let judge = match setting.definition.name {
        "gcServer" => server,
        "gcConcurrent" => concurrent,
        LATENCY_MODE => latency_mode,
        "GCgen0size" => gen0_minimum,
        "GCGen0MaxBudget" => gen0_maximum,
        "GCTotalPhysicalMemory" => physical_memory,
        "GCHighMemPercent" => high_memory,
        "GCLOHThreshold" => large_object_threshold,
        "GCName" => library,
        "GCHeapCount" => heap_count,
        "GCMaxHeapCount" => max_heap_count,
        "GCNoAffinitize" => no_affinitize,
        "GCHeapAffinitizeRanges" => affinity_ranges,
        name if name.contains("HardLimit") => heap_limit,
        _ => listed,
    };
    judge(setting, collector)
}

impl Evidence {
    pub fn reasoned(verdict: SettingVerdict, note: impl Into<String>) -> Self {
        Self {
            verdict,
            effective: None,
            note: note.into(),
            observed: false,
        }
    }

    fn observed(took_effect: bool, effective: String, source: &str) -> Self {
        Self {
            verdict: if took_effect { Confirmed } else { Ignored },
            note: format!("{source} is {effective}"),
            effective: Some(effective),
            observed: true,
        }
    }

    pub fn because(mut self, cause: &str) -> Self {
        self.note = format!("{}; {cause}", self.note);
        self
    }

    /// A likely cause gives way to a certain one.
    fn if_ignored(self, setting: &Setting, collector: &Collector, likely_cause: &str) -> Self {
        if self.verdict == Ignored && collector.obeys(setting) {
            self.because(likely_cause)
        } else {
            self
        }
    }
}

fn near(value: f64, wanted: f64) -> bool {
    (value - wanted).abs() <= wanted * TOLERANCE
}

fn switch(setting: &Setting, on: bool, source: &str) -> Evidence {
    let effective = setting.definition.kind.spell(on.into());
    Evidence::observed(on == (setting.value() != 0), effective, source)
}

fn listed(setting: &Setting, collector: &Collector) -> Option<Evidence> {
    let name = setting.definition.name;
    let value = collector.listed(&name.replace("ConserveMemory", "ConserveMem"))?;
    // The runtime keeps these as floats, and rounds them down to list them.
    let slack = u64::from(name.starts_with("GCDGen0Growth"));
    let same = value.abs_diff(setting.value()) <= slack;
    let effective = setting.definition.kind.spell(value);
    Some(Evidence {
        observed: false,
        ..Evidence::observed(same, effective, "the runtime's own value")
    })
}

fn large_object_threshold(setting: &Setting, collector: &Collector) -> Option<Evidence> {
    let cause = "a small object must fit in a region; raise regionsize";
    Some(listed(setting, collector)?.if_ignored(setting, collector, cause))
}

/// A runtime that cannot load the library does not start.
fn library(setting: &Setting, collector: &Collector) -> Option<Evidence> {
    let variables = &collector.record.environment.gc_variables;
    let given = variables::chosen(setting.definition, variables, collector.major);
    let loaded = collector
        .listed_text("GCName")
        .or(given.map(|(_, text)| &**text))?;
    let name = if loaded.is_empty() {
        "built in"
    } else {
        loaded
    };
    Some(Evidence::observed(
        loaded == setting.spelt(),
        name.into(),
        "the collector",
    ))
}

fn server(setting: &Setting, collector: &Collector) -> Option<Evidence> {
    let source = if collector.is_app() {
        // One heap says that server GC is off only where nothing else keeps it to one.
        let limited = ["GCHeapCount", "GCMaxHeapCount", "GCHeapAffinitizeRanges"];
        let limited = limited.iter().any(|name| collector.get(name).is_some());
        if collector.server() == Some(false) && limited {
            return None;
        }
        "by the number of heaps, server GC"
    } else {
        "GCSettings.IsServerGC"
    };
    let evidence = switch(setting, collector.server()?, source);
    Some(match setting.value() {
        0 => evidence,
        _ => evidence.if_ignored(setting, collector, "server GC needs at least two cores"),
    })
}

fn concurrent(setting: &Setting, collector: &Collector) -> Option<Evidence> {
    let source = "background collection";
    let mut collections = collector.record.collections().into_iter().flatten();
    if collections.any(|collection| collection.background) {
        return Some(switch(setting, true, source));
    }
    let mode = &collector.runtime()?.latency_mode;
    let is_batch = (!mode.is_empty()).then(|| mode == "Batch")?;
    let on = match collector.listed("ConcurrentGC") {
        _ if is_batch => false,
        Some(value) => value != 0,
        // The latency mode tells only while nobody has set it.
        None if collector.get(LATENCY_MODE).is_some() => return None,
        None => true,
    };
    Some(switch(setting, on, source))
}

fn latency_mode(setting: &Setting, collector: &Collector) -> Option<Evidence> {
    let mode = &collector
        .runtime()
        .filter(|_| !collector.is_app())?
        .latency_mode;
    let evidence = Evidence::observed(
        *mode == setting.spelt(),
        mode.clone(),
        "GCSettings.LatencyMode",
    );
    Some(evidence.if_ignored(
        setting,
        collector,
        "only code can set it, LowLatency needs workstation GC, and SustainedLowLatency needs concurrent=on",
    ))
}

/// What the runtime's percentages may be of. Versions differ in which cgroups they heed, and a
/// 32-bit runtime counts only the memory that it can address.
fn memory_totals(collector: &Collector) -> Vec<f64> {
    if let Some(assumed) = collector.number("GCTotalPhysicalMemory") {
        return vec![assumed as f64];
    }
    let environment = &collector.record.environment;
    let machine = environment.machine_memory_bytes;
    let recorded = [environment.memory_bytes, machine].into_iter().flatten();
    let mut totals: Vec<f64> = recorded.map(|bytes| bytes as f64).collect();
    let Some(runtime) = collector.runtime() else {
        return totals;
    };
    if collector.number("GCHighMemPercent").is_none() {
        let threshold = runtime.high_memory_load_bytes;
        totals.extend(threshold.map(|bytes| bytes as f64 * 100.0 / HIGH_MEMORY_PERCENT as f64));
    } else if let Some(available) = runtime.available_memory_bytes.map(|bytes| bytes as f64) {
        if collector.is_32_bit() == Some(true) {
            totals.insert(0, available);
        } else if collector.limit().is_none()
            && machine.is_some_and(|machine| !near(available, machine as f64))
        {
            totals.insert(0, available / CONTAINER_SHARE);
        }
    }
    totals
}

fn available_memory(collector: &Collector, took_effect: impl Fn(f64) -> bool) -> Option<Evidence> {
    let bytes = collector.runtime()?.available_memory_bytes?;
    let source = "the memory available to the heap";
    Some(Evidence::observed(
        took_effect(bytes as f64),
        units::bytes(bytes),
        source,
    ))
}

/// Limits for each kind of heap show as their sum.
fn heap_limit(setting: &Setting, collector: &Collector) -> Option<Evidence> {
    let name = setting.definition.name;
    let wanted = match PART_LIMITS.iter().find(|names| names.contains(&name)) {
        Some(names) => names
            .iter()
            .filter_map(|name| collector.number(name))
            .map(|part| part as f64)
            .sum(),
        None => setting.value() as f64,
    };
    if !name.ends_with("Percent") {
        return available_memory(collector, |bytes| near(bytes, wanted));
    }
    let totals = memory_totals(collector);
    let is_share = |bytes, total: &f64| {
        wanted < 100.0 && near(bytes, total * wanted / 100.0) && bytes < total * 0.995
    };
    available_memory(collector, |bytes| {
        totals.iter().any(|total| is_share(bytes, total))
    })
    .filter(|_| !totals.is_empty())
}

/// The threshold of high load is a share of it, whatever limit the heap has.
fn physical_memory(setting: &Setting, collector: &Collector) -> Option<Evidence> {
    let assumed = setting.value() as f64;
    let percent = collector.high_memory_percent();
    let total =
        collector.runtime()?.high_memory_load_bytes? as f64 * 100.0 / percent.min(99) as f64;
    if near(total, assumed) {
        let total = Unit::Bytes.format(total);
        return Some(Evidence::observed(
            true,
            total,
            "the memory that the collector assumes",
        ));
    }
    available_memory(collector, |bytes| {
        near(bytes, assumed * CONTAINER_SHARE) || near(bytes, assumed)
    })
    .filter(|_| collector.limit().is_none())
}

fn high_memory(setting: &Setting, collector: &Collector) -> Option<Evidence> {
    let threshold = collector.runtime()?.high_memory_load_bytes? as f64;
    let totals = memory_totals(collector).into_iter();
    let percents: Vec<_> = totals
        .map(|total| (threshold * 100.0 / total).round())
        .collect();
    // The runtime takes any higher value for 99.
    let wanted = setting.value().min(99) as f64;
    let percent = if percents.contains(&wanted) {
        wanted
    } else {
        *percents.first()?
    };
    Some(Evidence::observed(
        percent == wanted,
        format!("{percent}%"),
        "the threshold",
    ))
}

fn gen0_budget(
    collector: &Collector,
    verdict: impl Fn(f64, f64) -> (SettingVerdict, &'static str),
) -> Evidence {
    let Some(budgets) = gen0_budgets(collector.record) else {
        return Evidence::reasoned(
            Unverifiable,
            "it shows only in collections, and none was recorded with its budget",
        );
    };
    let (least, most) = (budgets.values()[0], budgets.max());
    let mut range = [least, most]
        .map(|bytes| Unit::Bytes.format(bytes))
        .to_vec();
    range.dedup();
    let (verdict, remark) = verdict(least, most);
    let effective = range.join(" to ");
    Evidence {
        verdict,
        note: format!("the gen0 budget was {effective}{remark}"),
        effective: Some(effective),
        observed: true,
    }
}

fn gen0_minimum(setting: &Setting, collector: &Collector) -> Option<Evidence> {
    let wanted = setting.value() as f64;
    let runtime = collector.runtime()?;
    let capped = collector.server() == Some(false) && runtime.latency_mode != "Batch";
    let evidence = gen0_budget(collector, |least, most| {
        if near(least, wanted) || near(most, wanted) {
            (Confirmed, "")
        } else if least < wanted {
            (Ignored, "")
        } else if capped && most <= CONCURRENT_BUDGET_CEILING as f64 && collector.obeys(setting) {
            (
                Confirmed,
                "; the setting is a minimum, which survivors raise up to 6 MiB",
            )
        } else {
            (
                Unverifiable,
                "; the setting is a minimum, and the collector chose more",
            )
        }
    });
    let is_confined = collector.record.environment.memory_limit_bytes.is_some()
        || collector.number("GCTotalPhysicalMemory").is_some();
    let cause = if runtime.latency_mode == "LowLatency" {
        "LowLatency mode caps it"
    } else if collector.is_32_bit() == Some(true) {
        "a 32-bit runtime caps it at half a segment"
    } else if collector.limit().is_some() || is_confined {
        "under a limit on the heap or on memory, it is capped at about a quarter of the limit"
    } else if collector.datas() == Some(true) {
        "DATAS chooses the budget; add --gc dynamicadaptationmode=0"
    } else {
        "the runtime caps it at half a segment (128 MiB for workstation GC), and when memory is short"
    };
    Some(evidence.if_ignored(setting, collector, cause))
}

fn gen0_maximum(setting: &Setting, collector: &Collector) -> Option<Evidence> {
    let wanted = setting.value() as f64;
    Some(gen0_budget(collector, |_, most| {
        if near(most, wanted) {
            (Confirmed, "")
        } else if most > wanted {
            (Ignored, "")
        } else {
            (
                Unverifiable,
                "; the setting is a maximum, and the collector chose less",
            )
        }
    }))
}

/// Server GC makes a thread for each heap that it may use.
fn heaps(setting: &Setting, collector: &Collector) -> Option<(u64, Evidence)> {
    collector.server()?.then_some(())?;
    let count = match collector.record.environment.server_thread_cpus.len() {
        0 => collector.heap_counts().max()?.into(),
        threads => threads as u64,
    };
    let evidence = Evidence::observed(
        count == setting.value(),
        count.to_string(),
        "the number of heaps",
    );
    Some((count, evidence))
}

fn heap_count(setting: &Setting, collector: &Collector) -> Option<Evidence> {
    let (_, evidence) = heaps(setting, collector)?;
    Some(evidence.if_ignored(
        setting,
        collector,
        "there is at most one for each core that server GC may use",
    ))
}

fn max_heap_count(setting: &Setting, collector: &Collector) -> Option<Evidence> {
    let (count, mut evidence) = heaps(setting, collector)?;
    if count < setting.value() {
        evidence.verdict = Unverifiable;
        return Some(evidence.because("the setting is a maximum, and there were fewer"));
    }
    Some(evidence)
}

/// For each server GC thread, the one CPU that it is bound to.
fn bindings(collector: &Collector) -> Option<Vec<Option<u16>>> {
    let threads = &collector.record.environment.server_thread_cpus;
    (!threads.is_empty()).then(|| threads.iter().map(|cpus| cpus.parse().ok()).collect())
}

fn no_affinitize(setting: &Setting, collector: &Collector) -> Option<Evidence> {
    let free = bindings(collector)?.iter().all(Option::is_none);
    let state = if free {
        "free to change cores"
    } else {
        "bound to a core"
    };
    Some(Evidence::observed(
        free == (setting.value() != 0),
        state.into(),
        "each GC thread",
    ))
}

fn affinity_ranges(setting: &Setting, collector: &Collector) -> Option<Evidence> {
    let ranges = cpu_ranges(&setting.spelt())?;
    let bindings = bindings(collector)?;
    let inside =
        |cpu: &Option<u16>| cpu.is_some_and(|cpu| ranges.iter().any(|range| range.contains(&cpu)));
    let cpus = collector
        .record
        .environment
        .server_thread_cpus
        .join(" and ");
    let effective = format!("{} on CPU {cpus}", counted(bindings.len(), "thread"));
    Some(Evidence::observed(
        bindings.iter().all(inside),
        effective,
        "server GC",
    ))
}
