//! One launch.

use gctest_analysis::units::{self, Unit, counted};
use gctest_analysis::{Percentile, Sample, metric};
use gctest_explain::MemoryAccount;
use gctest_record::{
    Collection, EventSource, GcSetting, Measurement, Record, SettingOrigin, SettingVerdict, Status,
};
use itertools::Itertools;

use super::explain::{allocating, explain, memory};
use super::scenarios::Results;
use super::{NO_VALUE, present};
use crate::document::{Cell, Document, Table};
use crate::figures::{self, absent};

/// A 60 Hz frame, then the delays that people notice.
const MMU_WINDOWS_NS: [u64; 3] = [16_666_667, 100_000_000, 1_000_000_000];
/// The most rows of threads, passed checks or stutters in a summary.
const SUMMARY_ROWS: usize = 10;

/// The summary that fits one screen.
pub fn summary(record: &Record) -> String {
    summarise(record, SUMMARY_ROWS)
}

/// With the finer figures too, and every row of its tables.
pub fn detailed_summary(record: &Record) -> String {
    summarise(record, usize::MAX)
}

/// For the end of a recording that the user watched: the causes and their cures come before the figures.
pub fn explained_summary(record: &Record) -> String {
    let (mut document, explanation) = (opening(record), explain(record));
    document.stalls(record, explanation.stalls.as_deref());
    document.causes(&explanation);
    document.marks(&explanation);
    evidence(&mut document, record, SUMMARY_ROWS);
    document.note("`gctest explain` also says why each of the longest pauses was long.");
    document.to_text()
}

fn summarise(record: &Record, most_rows: usize) -> String {
    let mut document = opening(record);
    evidence(&mut document, record, most_rows);
    document.top_finding(record);
    document.to_text()
}

pub(super) fn opening(record: &Record) -> Document {
    let own = Results::of(record, 0);
    let mut lines = own.conclusions;
    // Such a scenario forces its collections, so its time and its pauses in all say little.
    let leads = own.replace_measurements && record.status == Status::Completed;
    lines.insert(
        if leads { lines.len() } else { 0 },
        figures::outcome(record),
    );
    let mut document = Document::new(figures::workload(record), lines.remove(0));
    lines.into_iter().for_each(|line| document.note(line));
    let mut warnings = figures::warnings(record);
    // Version 0.1.0 gave a stall as a warning. It is among the conclusions.
    warnings.retain(|text| !(leads && text.starts_with("safepoint/")));
    document.warnings(warnings);
    document
}

pub(super) fn evidence(document: &mut Document, record: &Record, most_rows: usize) {
    let own = Results::of(record, most_rows);
    let lists_measurements = !own.replace_measurements || most_rows > SUMMARY_ROWS;
    own.add_tables_to(document);
    document.facts([results(record, most_rows), conditions(record)].concat());
    let mut tables = Distributions {
        is_brief: most_rows <= SUMMARY_ROWS,
        p99_is_maximum: false,
    };
    document.table(without_empty_p99(
        tables.pauses(record.collections().unwrap_or_default()),
    ));
    if lists_measurements {
        document.table(without_empty_p99(tables.measurements(record)));
    }
    if tables.p99_is_maximum {
        document.note("* Of fewer than 100 values, p99 is the maximum.");
    }
    if lists_measurements {
        document.facts(meanings(record));
    }
    // A full report has the sites in a section of their own.
    let stacks = record.stacks.as_ref().filter(|_| tables.is_brief);
    let sites = stacks.map_or(Vec::new(), |stacks| {
        stacks.sites(gctest_record::Measure::Allocated)
    });
    document.table(allocating(record, &sites, most_rows / 2));
    let shown = record
        .checks
        .iter()
        .filter(|check| !check.passed() || record.checks.len() <= most_rows);
    let rows = shown.map(|check| {
        let [expected, actual] = [check.expected, check.actual].map(|n| units::count(n).into());
        vec![
            (&check.name).into(),
            expected,
            actual,
            Cell::passed(check.passed()),
        ]
    });
    document.table(Table::new(["check", "expected", "actual", "result"], rows));
}

/// Each declared meaning once, under the first measurement that has it.
fn meanings(record: &Record) -> Vec<(String, String)> {
    let meaning = |Measurement { name, .. }: &Measurement| {
        Some((name.clone(), record.declarations.get(name)?.meaning.clone()))
    };
    let all = record.measurements.iter().filter_map(meaning);
    all.unique_by(|(_, meaning)| meaning.clone()).collect()
}

/// Where the launch ran, as labels and their text.
pub fn platform(record: &Record) -> Vec<(String, String)> {
    present([
        ("runtime", figures::runtime(record)),
        ("device", gctest_analysis::conditions::device(record)),
        ("limits", gctest_analysis::conditions::limits(record)),
        ("variables", gctest_analysis::conditions::variables(record)),
    ])
}

/// Where the launch ran, and with which settings.
pub(super) fn conditions(record: &Record) -> Vec<(String, String)> {
    let settings = record
        .settings
        .iter()
        .map(|each| ("setting".into(), setting(each)));
    platform(record).into_iter().chain(settings).collect()
}

/// A GC setting, and whether it took effect.
pub fn setting(setting: &GcSetting) -> String {
    let origin = if setting.origin == SettingOrigin::Inherited {
        " (inherited)"
    } else {
        ""
    };
    let verdict = match setting.verdict {
        SettingVerdict::Confirmed => "confirmed",
        SettingVerdict::Ignored => "IGNORED",
        SettingVerdict::Unverifiable => "unverifiable",
    };
    let detail = setting
        .effective
        .as_ref()
        .map_or(setting.note.clone(), |value| format!("in effect: {value}"));
    format!(
        "{}={}{origin} {verdict}; {detail}",
        setting.name, setting.requested
    )
}

/// The figures of the summary, as labels and their text, the most telling first. With more rows than a summary has, also the finer ones.
pub fn results(record: &Record, most_rows: usize) -> Vec<(String, String)> {
    let is_brief = most_rows <= SUMMARY_ROWS;
    let or_absent =
        |value: Option<String>, path| Some(value.unwrap_or_else(|| absent(record, path)));
    let rate = figures::allocation_rate(record)
        .zip(metric::text(record, metric::ALLOCATED))
        .map(|(rate, all)| format!("{rate} ({all} allocated)"));
    let why_no_rate = || {
        let path = "audit.allocated_bytes";
        record.why_unavailable(path).map(|_| absent(record, path))
    };
    let no_events = record.gc.is_some() && record.collections().is_none();
    let paused = record
        .gc
        .as_ref()
        .and_then(|_| or_absent(figures::paused(record), "gc.pause_total_ns"));
    let peak = metric::text(record, metric::PEAK_RSS).map(|size| size + " resident");
    let leading = [
        ("paused", paused),
        ("each pause", no_events.then(|| absent(record, "gc.events"))),
        ("collections", or_absent(collections(record), "gc")),
        ("peak memory", or_absent(peak, "peak_rss_bytes")),
    ];
    let worded = [
        ("allocation rate", rate.or_else(why_no_rate)),
        (
            "CPU time",
            or_absent(metric::text(record, metric::CPU), "cpu_ns"),
        ),
        ("threads took", thread_times(record, most_rows)),
        ("MMU", (!is_brief).then(|| utilisation(record)).flatten()),
    ];
    let is_fine = |name| [metric::EARLY_RATE, metric::LATE_RATE].contains(&name);
    let lines =
        figures::lines_of(|row| (row.value)(record).filter(|_| !(is_brief && is_fine(row.name))));
    let trust = [
        ("GC events", fallback_source(record)),
        ("checks", figures::checks(record).map(|cell| cell.text)),
        ("audit", audit(record)),
    ];
    [
        present(leading),
        Vec::from_iter(memory(MemoryAccount::of(record).as_ref())),
        present(worded),
        lines,
        present(trust),
    ]
    .concat()
}

fn thread_times(record: &Record, most: usize) -> Option<String> {
    let times = || record.threads.iter().map(|thread| thread.wall_ns);
    let (fastest, slowest) = (units::nanos(times().min()?), units::nanos(times().max()?));
    Some(if record.threads.len() <= most {
        times().map(units::nanos).collect::<Vec<_>>().join(", ")
    } else {
        format!(
            "{fastest} to {slowest} over {}",
            counted(record.threads.len(), "thread")
        )
    })
}

fn collections(record: &Record) -> Option<String> {
    let [gen0, gen1, gen2] = record.gc.as_ref()?.collections.map(units::count);
    let all = units::count(metric::collection_count(record)?);
    let spacing = metric::bytes_per_collection(record).map_or(String::new(), |bytes| {
        format!(", one per {}", units::bytes(bytes))
    });
    Some(format!(
        "{all} (gen0 {gen0}, gen1 {gen1}, gen2 {gen2}){spacing}"
    ))
}

pub(super) fn utilisation(record: &Record) -> Option<String> {
    let paused = metric::paused_time(record)?;
    let wall_ns = record.wall_ns?;
    let mut windows = MMU_WINDOWS_NS.map(|window| window.min(wall_ns)).to_vec();
    windows.dedup();
    let shares = windows.into_iter().map(|window| {
        Some(format!(
            "{} of any {}",
            units::percent(paused.minimum_utilisation(window)?),
            units::nanos(window)
        ))
    });
    Some(format!(
        "ran for at least {}",
        shares.collect::<Option<Vec<_>>>()?.join(", ")
    ))
}

fn fallback_source(record: &Record) -> Option<String> {
    let gc = record.gc.as_ref()?;
    let source = match gc.source {
        EventSource::EventPipe => return None,
        EventSource::EventListener => "from an EventListener, which allocates on this heap",
        EventSource::Counters => "none, only counters",
    };
    Some(
        gc.source_reason
            .as_ref()
            .map_or(source.into(), |reason| format!("{source}: {reason}")),
    )
}

fn audit(record: &Record) -> Option<String> {
    let verdict = Cell::passed(record.audit_verdict()?).text;
    let mut findings: Vec<_> = record
        .audit_findings()
        .into_iter()
        .map(|finding| {
            if finding.passed {
                finding.text
            } else {
                format!("{} (out of bounds)", finding.text)
            }
        })
        .collect();
    let unchecked = record
        .why_unavailable("audit.runtime_pause_total_ns")
        .filter(|_| record.collections().is_some());
    findings.extend(unchecked.map(|reason| format!("pause total unchecked ({reason})")));
    Some(format!("{verdict}: {}", findings.join("; ")))
}

fn without_empty_p99(table: Table) -> Table {
    const COLUMN: usize = 3;
    let has_any = table.rows.iter().any(|row| row[COLUMN].text != NO_VALUE);
    table.keeping("p99", has_any)
}

/// Builds tables of percentiles, and remembers whether one needs the footnote.
struct Distributions {
    /// Whether to leave out a p99 that is only the maximum.
    is_brief: bool,
    p99_is_maximum: bool,
}

impl Distributions {
    fn cells(&mut self, name: &str, unit: Unit, sample: Option<&Sample>) -> Vec<String> {
        let Some(sample) = sample else {
            return [name, "0", NO_VALUE, NO_VALUE, NO_VALUE]
                .map(String::from)
                .into();
        };
        let resolved = sample.resolves(Percentile::P99);
        self.p99_is_maximum |= !resolved && !self.is_brief;
        let value = |percentile| unit.format(sample.percentile(percentile));
        let p99 = match (resolved, self.is_brief) {
            (true, _) => value(Percentile::P99),
            (false, true) => NO_VALUE.into(),
            (false, false) => value(Percentile::P99) + "*",
        };
        vec![
            name.into(),
            units::count(sample.count() as u64),
            value(Percentile::P50),
            p99,
            value(Percentile::MAX),
        ]
    }

    fn pauses(&mut self, collections: &[Collection]) -> Table {
        let mut kinds = figures::by_kind(collections);
        if kinds.len() > 1 {
            kinds.insert("all".into(), collections.iter().collect());
        }
        let rows = kinds.into_iter().filter_map(|(kind, collections)| {
            let lengths = metric::pause_lengths(collections.iter().copied())?;
            let suspension = collections
                .iter()
                .flat_map(|collection| &collection.pauses)
                .map(|pause| pause.suspend_ns)
                .max()?;
            let mut row = self.cells(&kind, Unit::Ns, Some(&lengths));
            row.extend([
                Unit::Ns.format(lengths.values().iter().sum()),
                units::nanos(suspension),
            ]);
            Some(row)
        });
        Table::new(
            [
                "pauses",
                "count",
                "median",
                "p99",
                "max",
                "total",
                "max to suspend",
            ],
            rows,
        )
    }

    fn measurements(&mut self, record: &Record) -> Table {
        let rows = record.measurements.iter().map(|measurement| {
            let sample = Sample::new(measurement.samples.iter().copied());
            self.cells(
                &measurement.name,
                Unit::named(&measurement.unit),
                sample.as_ref(),
            )
        });
        Table::new(["measurement", "samples", "median", "p99", "max"], rows)
    }
}
