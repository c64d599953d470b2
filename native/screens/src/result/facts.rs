//! What a run ran on, and what work it did.

use gctest_analysis::units::{self, counted};
use gctest_analysis::{conditions, metric};
use gctest_record::{EventSource, GcSetting, Record, SettingVerdict};

use super::{DATE_AND_MINUTE, start_time};
use crate::draw::color;
use crate::draw::pages::Entry;

fn known(
    facts: impl IntoIterator<Item = (&'static str, Option<String>)>,
) -> impl Iterator<Item = Entry> {
    let facts = facts.into_iter();
    facts.filter_map(|(name, value)| Some(Entry::figure(name, value?, color::TEXT)))
}

pub fn runtime(record: &Record) -> Vec<Entry> {
    let (environment, runtime) = (&record.environment, record.environment.runtime.as_ref());
    let mode = runtime.map(|runtime| {
        let flavour = if runtime.server_gc {
            "server"
        } else {
            "workstation"
        };
        format!("{flavour}, {}", runtime.latency_mode)
    });
    let source = record.gc.as_ref().map(|gc| {
        let name = match gc.source {
            EventSource::EventPipe => "EventPipe",
            EventSource::EventListener => "EventListener",
            EventSource::Counters => "counters only",
        };
        gc.source_reason
            .as_ref()
            .map_or(name.into(), |why| format!("{name} ({why})"))
    });
    let collector = [
        (
            "Runtime",
            runtime.map(|runtime| runtime.description.clone()),
        ),
        ("GC mode", mode),
        ("gen0 budget", metric::text(record, metric::GEN0_BUDGET)),
        (
            "Heap may take",
            runtime
                .and_then(|runtime| runtime.available_memory_bytes)
                .map(units::bytes),
        ),
        (
            "GC settings",
            record.settings.is_empty().then(|| "the defaults".into()),
        ),
    ];
    let memory = environment
        .memory_bytes
        .map_or(String::new(), |bytes| format!(", {}", units::bytes(bytes)));
    let platform = [
        ("GC events", source),
        ("Code", conditions::compilation(record)),
        ("Variables", conditions::variables(record)),
        (
            "System",
            Some(format!("{} {}", environment.os, environment.os_version)),
        ),
        ("Device", Some(environment.model.clone())),
        (
            "Hardware",
            Some(counted(environment.cpus as usize, "CPU") + &memory),
        ),
    ];
    known(collector)
        .chain(record.settings.iter().map(setting))
        .chain(known(platform))
        .collect()
}

fn setting(setting: &GcSetting) -> Entry {
    let (verdict, color) = match setting.verdict {
        SettingVerdict::Confirmed => ("in effect", color::GOOD),
        SettingVerdict::Ignored => ("IGNORED", color::BAD),
        SettingVerdict::Unverifiable => ("not verified", color::CAUTION),
    };
    Entry::figure(
        &setting.name,
        format!("{}, {verdict}", setting.requested),
        color,
    )
}

pub fn work(record: &Record) -> Vec<Entry> {
    let (work, profile) = (&record.workload, record.workload.profile.as_ref());
    let is_frames = record.scenario == "frames";
    // A paced run goes on for a time, whatever the profile says.
    let iterations = profile
        .filter(|_| !is_frames)
        .map(|profile| profile.iterations.to_string());
    let drawer = if work.ui_thread {
        "the UI thread"
    } else {
        "a simulated loop"
    };
    let chosen = known([
        ("Started", Some(start_time(record, DATE_AND_MINUTE))),
        ("Profile", profile.map(|profile| profile.name.clone())),
        (
            "Total size",
            profile.map(|profile| format!("{} MiB", profile.total_mib)),
        ),
        (
            "Threads",
            profile.map(|profile| profile.worker_count(record.environment.cpus).to_string()),
        ),
        ("Iterations", iterations),
        ("Size", work.quick.then(|| "quick".into())),
        ("Drawn by", is_frames.then(|| drawer.into())),
    ]);
    let options = work.options.iter().filter_map(|(name, &value)| {
        let text = match (work.option_words.get(name), &**name) {
            (Some(word), _) => word.clone(),
            // An option at 0 is off, or leaves the choice to the scenario.
            _ if value == 0 => return None,
            (_, "rate" | "real-rate") => format!("{value} MiB/s"),
            (_, "frame-work") => format!("{value} µs"),
            (_, "deadline" | "budget") => format!("{value} ms"),
            _ => units::count(value),
        };
        Some(Entry::figure(name, text, color::TEXT))
    });
    let passed = record.checks.iter().filter(|check| check.passed()).count();
    let checks = known([(
        "Checks passed",
        (!record.checks.is_empty()).then(|| format!("{passed} of {}", record.checks.len())),
    )]);
    let audit = record
        .audit_findings()
        .into_iter()
        .map(|check| match check.passed {
            true => Entry::sentence(format!("Audit passed: {}", check.text), color::GOOD),
            false => Entry::sentence(format!("Audit FAILED: {}", check.text), color::BAD),
        });
    chosen.chain(options).chain(checks).chain(audit).collect()
}
