//! One record's figures in words, shared by every view.

use std::collections::BTreeMap;

use gctest_analysis::units::{self, Unit, counted};
use gctest_analysis::{Percentile, Sample, grouping, metric, record_warnings, stalls};
use gctest_record::{App, AppOrigin, Collection, Heap, Kind, Record, Status};
use itertools::Itertools;

use crate::sentences::printable;
use crate::shortened;
use crate::table::{Cell, Tone};

/// One frame at 60 Hz.
pub(crate) const FRAME_NS: f64 = 1e9 / 60.0;
/// In a title. The report gives the whole command under "How it was measured".
const LONGEST_COMMAND: usize = 80;

/// What was run, such as `trees: profile default, 2 threads, 10 iterations`.
pub(crate) fn workload(record: &Record) -> String {
    if let Some(app) = &record.app {
        return program(record, app);
    }
    let mut parts = Vec::new();
    if let Some(profile) = &record.workload.profile {
        parts.push(format!("profile {}", profile.name));
        parts.push(counted(
            profile.worker_count(record.environment.cpus) as usize,
            "thread",
        ));
        // A paced run goes on for a time, whatever the profile says.
        if record.kind() != Kind::Paced {
            parts.push(counted(profile.iterations as usize, "iteration"));
        }
    }
    for name in record.workload.options.keys() {
        // An option at 0 is off, or leaves the choice to the scenario.
        let value = record.workload.spell(name).filter(|value| value != "0");
        parts.extend(value.map(|value| format!("{name} {value}")));
    }
    parts.extend(record.workload.quick.then(|| "quick".into()));
    parts.extend(record.workload.ui_thread.then(|| "on the UI thread".into()));
    parts.extend(is_native(record).then(|| "native heap (reference)".into()));
    if parts.is_empty() {
        record.scenario.clone()
    } else {
        format!("{}: {}", record.scenario, parts.join(", "))
    }
}

/// Such as `app: dotnet service.dll --port 80, first 10.0 s left out`.
fn program(record: &Record, app: &App) -> String {
    let name = app
        .process
        .as_ref()
        .map(|process| process.name.as_str())
        .filter(|name| !name.is_empty());
    let mut title = match app.origin {
        AppOrigin::Run => {
            // The folders of the program and its assembly say little, and can fill the line.
            let words = app.command.iter().enumerate().map(|(place, word)| {
                let is_program = place == 0 || word.ends_with(".dll") && !word.contains([' ', '=']);
                word.rsplit(['/', '\\'])
                    .next()
                    .filter(|_| is_program)
                    .unwrap_or(word)
            });
            let command = shortened(&Vec::from_iter(words).join(" "), LONGEST_COMMAND);
            match name.filter(|name| !command.contains(name)) {
                Some(name) => format!("{name}, from {command}"),
                None => command,
            }
        }
        AppOrigin::Attach => {
            let pid = app
                .process
                .as_ref()
                .map(|process| format!(" (pid {})", process.pid));
            format!(
                "{}{}, attached",
                name.unwrap_or("a process"),
                pid.unwrap_or_default()
            )
        }
        AppOrigin::Recorder => format!("{}, recorded from inside", name.unwrap_or("an app")),
        AppOrigin::Import => {
            let trace = app.trace.as_deref().unwrap_or("a trace");
            name.map_or(trace.into(), |name| format!("{name}, from {trace}"))
        }
    };
    if let Some(&skipped) = record.workload.options.get("skip_ms").filter(|&&ms| ms > 0) {
        title += &format!(
            ", first {} left out",
            units::nanos(skipped.saturating_mul(1_000_000))
        );
    }
    format!("{}: {title}", record.scenario)
}

pub(crate) fn is_native(record: &Record) -> bool {
    record.workload.heap == Heap::Native
}

pub(crate) fn runtime(record: &Record) -> Option<String> {
    if is_native(record) {
        return Some("none: Rust's allocator, a reference and not a .NET result".into());
    }
    let runtime = record.environment.runtime.as_ref()?;
    let flavour = if gctest_settings::Collector::of(record).datas() == Some(true) {
        "server GC with DATAS (the heap count adapts)"
    } else if runtime.server_gc {
        "server GC"
    } else {
        "workstation GC"
    };
    Some(format!(
        "{}, {flavour}, latency mode {}",
        runtime.description, runtime.latency_mode
    ))
}

/// `absent`, with the record's reason.
pub(crate) fn absent(record: &Record, path: &str) -> String {
    record
        .why_unavailable(path)
        .map_or("absent".into(), |reason| format!("absent: {reason}"))
}

/// How the launch ended, and its main result, in a sentence or two.
pub fn outcome(record: &Record) -> String {
    let progress = record
        .progress_percent
        .map_or(String::new(), |percent| format!(" at {percent}%"));
    let after = record
        .wall_ns
        .map_or(String::new(), |ns| format!(" after {}", units::nanos(ns)));
    let cause = record.error.as_ref().map_or(String::new(), |error| {
        format!(": {}", printable(error.trim_end_matches('.')))
    });
    match record.status {
        Status::Completed => match stalls::conclusion(record) {
            Some(on_stalls) => format!("{} {}", printable(&on_stalls), completed(record)),
            None => completed(record),
        },
        Status::Cancelled => format!("Cancelled{progress}{after}; the figures cover that part."),
        Status::OutOfMemory => {
            let limit = gctest_settings::Collector::of(record)
                .heap_limit()
                .map(units::bytes);
            let limit = limit.map_or(String::new(), |size| {
                format!(", under a heap limit of {size}")
            });
            format!("Ran out of memory{progress}{after}{limit}{cause}.")
        }
        Status::Failed => format!("FAILED{progress}{after}{cause}."),
        Status::Running => {
            let resident = record
                .heap_samples
                .last()
                .and_then(|sample| sample.resident_bytes)
                .or(record.peak_rss_bytes);
            let holding = resident.map_or(String::new(), |bytes| {
                format!(", holding {}", units::bytes(bytes))
            });
            format!(
                "Never finished: killed, or still running. It was last seen{progress}{after}{holding}{cause}."
            )
        }
    }
}

/// Whether the record's time is how long a program was watched, and not how long its work took.
fn is_excerpt(record: &Record) -> bool {
    record
        .app
        .as_ref()
        .is_some_and(|app| app.timed || app.origin != AppOrigin::Run)
}

fn completed(record: &Record) -> String {
    let opening = match (&record.frames, record.wall_ns) {
        (Some(frames), _) => format!(
            "Missed {} of {}",
            units::count(frames.missed.len() as u64),
            counted(frames.count as usize, "frame")
        ),
        (None, Some(ns)) if is_excerpt(record) => format!("Measured for {}", units::nanos(ns)),
        (None, Some(ns)) => format!("Completed in {}", units::nanos(ns)),
        (None, None) => "Completed".into(),
    };
    let own = record
        .app
        .iter()
        .filter(|_| !record.measurements.is_empty())
        .flat_map(|_| metric::metrics([record]));
    let own = own.filter(metric::Metric::is_users);
    let own = own.map(|one| format!("{} {}", one.name, one.unit.format(one.sample.median())));
    let opening = match Vec::from_iter(own).join(", ") {
        own if own.is_empty() => opening,
        own => format!("{opening} ({own})"),
    };
    let longest = pauses(record).map_or(String::new(), |pauses| {
        format!("; the longest pause was {}", Unit::Ns.format(pauses.max()))
    });
    match (metric::collection_count(record), paused_share(record)) {
        (Some(0), _) => format!("{opening}, with no collection."),
        (_, Some(share)) => format!(
            "{opening}, paused for {} of the time{longest}.",
            units::percent(share)
        ),
        _ => format!("{opening}{longest}."),
    }
}

pub(crate) fn pauses(record: &Record) -> Option<Sample> {
    metric::pause_lengths(record.collections()?)
}

/// Of the run's time, from 0 to 1.
pub fn paused_share(record: &Record) -> Option<f64> {
    Some(metric::pause_total_ns(record)? as f64 / record.wall_ns.filter(|&ns| ns > 0)? as f64)
}

pub(crate) fn paused(record: &Record) -> Option<String> {
    let total = units::nanos(metric::pause_total_ns(record)?);
    Some(paused_share(record).map_or(total.clone(), |share| {
        format!("{total} ({})", units::percent(share))
    }))
}

pub(crate) fn allocation_rate(record: &Record) -> Option<String> {
    metric::text(record, metric::ALLOCATION_RATE)
}

/// The metrics that name a line of the summary, as each line's label and text. One that is 0 is left out, unless it is a rate.
pub(crate) fn lines_of(
    value: impl Fn(&metric::Definition) -> Option<f64>,
) -> Vec<(String, String)> {
    let part = |row: &metric::Definition| {
        let line = row.summary_line?;
        let value = value(row).filter(|&value| value != 0.0 || row.unit == Unit::BytesPerSecond)?;
        // On the line "peak size", "peak size of gen2" is just "gen2".
        let own = row
            .label
            .trim_start_matches(line)
            .trim_start_matches(" of ");
        let text = format!("{own} {}", row.unit.format(value));
        Some((line, text.trim().to_owned()))
    };
    let lines = grouping::by_key(metric::TABLE.iter().filter_map(part));
    lines
        .map(|(line, parts)| (line.into(), parts.join(", ")))
        .collect()
}

pub(crate) fn checks(record: &Record) -> Option<Cell> {
    let all = record.checks.len();
    let failed = record.checks.iter().filter(|check| !check.passed()).count();
    (all > 0).then(|| match failed {
        0 => Tone::Good.of(format!("{all} of {all} passed")),
        _ => Tone::Bad.of(format!("{failed} of {all} FAILED")),
    })
}

/// Short labels and values for a small screen, most telling first. Absent figures are left out.
pub fn key_figures(record: &Record) -> Vec<(&'static str, Cell)> {
    let plain = |text: Option<String>| text.map(Cell::from);
    let of = |name| plain(metric::text(record, name));
    let missed = record
        .frames
        .as_ref()
        .map(|frames| format!("{} of {}", frames.missed.len(), frames.count));
    let median = pauses(record).map(|pauses| Unit::Ns.format(pauses.percentile(Percentile::P50)));
    [
        (
            "Heap",
            is_native(record).then(|| "native (reference)".into()),
        ),
        ("Missed frames", plain(missed)),
        ("Time", of(metric::WALL)),
        ("Paused", plain(paused(record))),
        ("Longest pause", of(metric::PAUSE_MAX)),
        ("Collections", of(metric::COLLECTIONS)),
        ("Peak memory", of(metric::PEAK_RSS)),
        ("Checks", checks(record)),
        ("Audit", record.audit_verdict().map(Cell::passed)),
        (
            "Allocation rate",
            plain(
                allocation_rate(record)
                    .filter(|_| !record.threads.is_empty() || record.app.is_some()),
            ),
        ),
        ("Median pause", plain(median)),
    ]
    .into_iter()
    .filter_map(|(label, value)| Some((label, value?)))
    .collect()
}

pub(crate) fn by_kind(collections: &[Collection]) -> BTreeMap<String, Vec<&Collection>> {
    BTreeMap::from_iter(collections.iter().into_group_map_by(|one| kind(one)))
}

/// Such as `gen0` or `gen2 background`.
pub(crate) fn kind(collection: &Collection) -> String {
    match collection.background {
        true => format!("gen{} background", collection.generation),
        false => format!("gen{}", collection.generation),
    }
}

/// A time into the run, to the millisecond.
#[cfg(feature = "files")]
pub(crate) fn moment(ns: u64) -> String {
    format!("{:.3} s", ns as f64 / 1e9)
}

/// A time into the run, and the time of day if that is known, to find it in the program's own log.
pub(crate) fn with_clock(record: &Record, ns: u64) -> String {
    let clock = record.clock_at(ns).map(|clock| format!(" ({clock})"));
    units::nanos(ns) + &clock.unwrap_or_default()
}

/// What a reader should know before trusting the record, a failed audit included.
pub(crate) fn warnings(record: &Record) -> Vec<String> {
    let checks = record.audit_findings().into_iter();
    // A partial recording has a warning of its own.
    let failed = checks.filter(|check| !check.passed && record.partial.is_none());
    let failed = failed.map(|check| format!("the audit failed: {}", check.text));
    record_warnings(record).into_iter().chain(failed).collect()
}
