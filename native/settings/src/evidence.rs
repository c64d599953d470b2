//! How each setting shows in a record. The runtime lists some settings that it does not obey, so
//! an effect counts for more than an entry in `GC.GetConfigurationVariables`.

use gctest_analysis::metric::gen0_budgets;
use gctest_analysis::units::{self, Unit};
use gctest_record::SettingVerdict::{self, Confirmed, Ignored, Unverifiable};
use gctest_record::{Record, RuntimeInfo};

use crate::Setting;
use crate::table::bare;

/// The runtime rounds and smooths what it is given.
const TOLERANCE: f64 = 0.02;
/// Workstation GC with background collection never raises the gen0 budget past this by itself.
const CONCURRENT_GEN0_CEILING: f64 = (6 << 20) as f64;
/// Without a limit, the runtime gives the heap this share of a container's memory.
const CONTAINER_SHARE: f64 = 0.75;

pub(crate) struct Finding {
    pub verdict: SettingVerdict,
    pub effective: Option<String>,
    pub note: String,
}

pub(crate) struct Run<'a> {
    pub record: &'a Record,
    pub runtime: &'a RuntimeInfo,
}

pub(crate) type Judge = fn(&Setting, &Run) -> Finding;

impl Finding {
    pub fn unseen(verdict: SettingVerdict, note: impl Into<String>) -> Self {
        Self {
            verdict,
            effective: None,
            note: note.into(),
        }
    }

    fn seen(took_effect: bool, effective: String, source: &str) -> Self {
        let verdict = if took_effect { Confirmed } else { Ignored };
        Self {
            verdict,
            note: format!("{source} is {effective}"),
            effective: Some(effective),
        }
    }

    fn if_ignored(mut self, advice: &str) -> Self {
        if self.verdict == Ignored {
            self.note = format!("{}; {advice}", self.note);
        }
        self
    }
}

impl Run<'_> {
    fn listed(&self, name: &str) -> Option<u64> {
        let (_, value) = self
            .runtime
            .gc_configuration
            .as_ref()?
            .iter()
            .find(|(key, _)| bare(key) == bare(name))?;
        value
            .to_lowercase()
            .parse::<bool>()
            .map(u64::from)
            .or(value.parse())
            .ok()
    }
}

fn near(value: f64, wanted: f64) -> bool {
    (value - wanted).abs() <= wanted * TOLERANCE
}

fn switch(setting: &Setting, on: bool, source: &str) -> Finding {
    Finding::seen(
        on == (setting.value != 0),
        setting.definition.kind.spell(on.into()),
        source,
    )
}

fn listed_as(name: &str, setting: &Setting, run: &Run) -> Finding {
    match run.listed(name) {
        Some(value) => Finding::seen(
            value == setting.value,
            setting.definition.kind.spell(value),
            "the runtime's own value",
        ),
        None => Finding::unseen(Unverifiable, "this runtime does not report it"),
    }
}

pub(crate) fn listed(setting: &Setting, run: &Run) -> Finding {
    listed_as(setting.definition.name, setting, run)
}

pub(crate) fn conserve_memory(setting: &Setting, run: &Run) -> Finding {
    listed_as("GCConserveMem", setting, run)
}

pub(crate) fn server(setting: &Setting, run: &Run) -> Finding {
    switch(setting, run.runtime.server_gc, "GCSettings.IsServerGC")
        .if_ignored("server GC needs at least two cores")
}

pub(crate) fn server_only(setting: &Setting, run: &Run) -> Finding {
    if run.runtime.server_gc || setting.value == 0 {
        listed(setting, run)
    } else {
        Finding::unseen(Ignored, "it applies to server GC only; add --gc server=on")
    }
}

pub(crate) fn concurrent(setting: &Setting, run: &Run) -> Finding {
    let mode_was_set = run
        .record
        .settings
        .iter()
        .any(|other| other.name == bare(crate::table::LATENCY_MODE));
    match run.listed("ConcurrentGC") {
        Some(value) => switch(setting, value != 0, "background collection"),
        None if mode_was_set => Finding::unseen(
            Unverifiable,
            "it shows only in the latency mode, which was set too",
        ),
        None => switch(
            setting,
            run.runtime.latency_mode != "Batch",
            "background collection",
        ),
    }
}

pub(crate) fn latency_mode(setting: &Setting, run: &Run) -> Finding {
    let mode = &run.runtime.latency_mode;
    Finding::seen(*mode == setting.spelt(), mode.clone(), "GCSettings.LatencyMode")
        .if_ignored("only code can set it, LowLatency needs workstation GC, and SustainedLowLatency needs concurrent=on")
}

fn available_memory(run: &Run, took_effect: impl Fn(f64) -> bool) -> Finding {
    match run.runtime.available_memory_bytes {
        Some(bytes) => Finding::seen(
            took_effect(bytes as f64),
            units::bytes(bytes),
            "the memory available to the heap",
        ),
        None => Finding::unseen(
            Unverifiable,
            "this runtime does not report the memory available to the heap",
        ),
    }
}

pub(crate) fn heap_limit(setting: &Setting, run: &Run) -> Finding {
    available_memory(run, |bytes| near(bytes, setting.value as f64))
}

pub(crate) fn heap_limit_percent(setting: &Setting, run: &Run) -> Finding {
    if setting.value >= 100 {
        return available_memory(run, |_| false)
            .if_ignored("the runtime takes only percentages below 100");
    }
    match run.record.environment.memory_bytes {
        Some(memory) => available_memory(run, |bytes| {
            near(bytes, memory as f64 * setting.value as f64 / 100.0)
        }),
        None => Finding::unseen(Unverifiable, "the machine's memory is not known"),
    }
}

pub(crate) fn part_limit(setting: &Setting, run: &Run) -> Finding {
    match run.listed("GCHeapHardLimit") {
        Some(0) => Finding::unseen(
            Ignored,
            "the heap has no limit; set the SOH, LOH and POH limits together",
        ),
        _ => listed(setting, run),
    }
}

pub(crate) fn physical_memory(setting: &Setting, run: &Run) -> Finding {
    let assumed = setting.value as f64;
    let finding = available_memory(run, |bytes| {
        near(bytes, assumed * CONTAINER_SHARE) || near(bytes, assumed)
    });
    let limited = run
        .record
        .environment
        .gc_variables
        .keys()
        .any(|name| name.contains("HardLimit"));
    if finding.verdict == Ignored && limited {
        return Finding::unseen(Unverifiable, "a heap limit hides it");
    }
    finding
}

pub(crate) fn high_memory(setting: &Setting, run: &Run) -> Finding {
    let assumed = run
        .record
        .environment
        .gc_variables
        .keys()
        .any(|name| name.ends_with("GCTotalPhysicalMemory"));
    match run
        .runtime
        .high_memory_load_bytes
        .zip(run.record.environment.memory_bytes)
    {
        Some((threshold, memory)) if !assumed => {
            let percent = (threshold as f64 * 100.0 / memory as f64).round();
            Finding::seen(
                percent == setting.value as f64,
                format!("{percent}%"),
                "the threshold",
            )
        }
        _ => listed(setting, run),
    }
}

fn gen0_budget(run: &Run, verdict: impl Fn(f64, f64) -> (SettingVerdict, &'static str)) -> Finding {
    let Some(budgets) = gen0_budgets(run.record) else {
        return Finding::unseen(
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
    Finding {
        verdict,
        note: format!("the gen0 budget was {effective}{remark}"),
        effective: Some(effective),
    }
}

pub(crate) fn gen0_minimum(setting: &Setting, run: &Run) -> Finding {
    let wanted = setting.value as f64;
    let capped = !run.runtime.server_gc && run.runtime.latency_mode != "Batch";
    gen0_budget(run, |least, most| {
        if near(least, wanted) || near(most, wanted) {
            (Confirmed, "")
        } else if least < wanted {
            (
                Ignored,
                "; a heap limit, gen0maxbudget or LowLatency mode can cap it",
            )
        } else if capped && most <= CONCURRENT_GEN0_CEILING {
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
    })
}

pub(crate) fn gen0_maximum(setting: &Setting, run: &Run) -> Finding {
    let wanted = setting.value as f64;
    gen0_budget(run, |_, most| {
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
    })
}
