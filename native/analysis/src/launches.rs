//! Sets of launches: which of them count, and whether they did the same work.

use std::collections::BTreeSet;

use gctest_record::{
    Environment, Heap, Profile, Record, SettingVerdict, Status, SystemEventKind, Workload,
};
use serde::Serialize;

use crate::metric::{self, Metric};

/// A record, and what to call it in a message: usually its file.
#[derive(Clone, Debug)]
pub struct Launch {
    pub name: String,
    pub record: Record,
}

/// A launch whose figures enter no statistic.
#[derive(Clone, Debug, Serialize)]
pub struct LeftOut {
    pub name: String,
    pub reason: String,
}

impl std::fmt::Display for LeftOut {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} is left out: {}", self.name, self.reason)
    }
}

/// Launches of one configuration: a side of a comparison, or a cell of a sweep.
#[derive(Clone, Debug)]
pub struct Launches {
    pub label: String,
    pub counted: Vec<Launch>,
    pub left_out: Vec<LeftOut>,
    pub metrics: Vec<Metric>,
}

impl Launches {
    pub fn new(label: impl Into<String>, launches: impl IntoIterator<Item = Launch>) -> Self {
        let (mut counted, mut left_out) = (Vec::new(), Vec::new());
        for launch in launches {
            match why_left_out(&launch.record) {
                None => counted.push(launch),
                Some(reason) => left_out.push(LeftOut {
                    name: launch.name,
                    reason,
                }),
            }
        }
        let metrics = metric::metrics(counted.iter().map(|launch| &launch.record));
        Self {
            label: label.into(),
            counted,
            left_out,
            metrics,
        }
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.counted.iter().map(|launch| &launch.record)
    }

    pub fn metric(&self, name: &str) -> Option<&Metric> {
        self.metrics.iter().find(|metric| metric.name == name)
    }

    pub fn median(&self, name: &str) -> Option<f64> {
        Some(self.metric(name)?.sample.median())
    }

    /// The launch with the median time, to stand for all in a chart.
    pub fn typical(&self) -> Option<&Record> {
        let mut records: Vec<_> = self.records().collect();
        records.sort_by_key(|record| record.wall_ns);
        records.get(records.len().saturating_sub(1) / 2).copied()
    }

    /// What a reader should know before trusting these launches, each said once.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings: Vec<_> = self.left_out.iter().map(LeftOut::to_string).collect();
        let mut seen = BTreeSet::new();
        for Launch { name, record } in &self.counted {
            let failed = record
                .audit_findings()
                .into_iter()
                .filter(|finding| !finding.passed);
            warnings
                .extend(failed.map(|finding| format!("{name} failed its audit: {}", finding.text)));
            if !record.id.is_empty() && !seen.insert((&record.id, record.wall_ns)) {
                warnings.push(format!(
                    "{name} repeats another record, so the intervals are too narrow"
                ));
            }
        }
        // By name, since the evidence differs a little from launch to launch.
        let mut ignored = BTreeSet::new();
        let settings = self.records().flat_map(|record| &record.settings);
        warnings.extend(
            settings
                .filter_map(ignored_setting)
                .filter(|(name, _)| ignored.insert(*name))
                .map(|(_, text)| text),
        );
        let shared: BTreeSet<_> = self.records().flat_map(|record| &record.warnings).collect();
        warnings.extend(shared.into_iter().cloned());
        warnings
    }
}

fn ignored_setting(setting: &gctest_record::GcSetting) -> Option<(&str, String)> {
    let gctest_record::GcSetting {
        name,
        requested,
        note,
        ..
    } = setting;
    (setting.verdict == SettingVerdict::Ignored).then(|| {
        (
            name.as_str(),
            format!("the runtime IGNORED {name}={requested}: {note}"),
        )
    })
}

/// What a reader should know before trusting one record.
pub fn record_warnings(record: &Record) -> Vec<String> {
    let ignored = record
        .settings
        .iter()
        .filter_map(ignored_setting)
        .map(|(_, text)| text);
    ignored.chain(record.warnings.iter().cloned()).collect()
}

fn why_left_out(record: &Record) -> Option<String> {
    let hidden = record
        .system_events
        .iter()
        .any(|event| event.kind == SystemEventKind::Paused);
    let what = match record.status {
        Status::Completed if hidden => "the app was hidden during it",
        Status::Completed => return None,
        Status::Cancelled => "it was cancelled",
        Status::OutOfMemory => "it ran out of memory",
        Status::Failed => "it failed",
        Status::Running => "it was killed, or is still running",
    };
    Some(
        record
            .error
            .as_ref()
            .map_or(what.into(), |error| format!("{what} ({error})")),
    )
}

/// The first way in which two completed launches did different work.
pub fn workload_difference(a: &Record, b: &Record) -> Option<String> {
    if a.scenario != b.scenario {
        return Some(format!("scenario {} against {}", a.scenario, b.scenario));
    }
    // A record with only the fixed keys does not say what was asked for.
    let described = [a, b]
        .iter()
        .all(|record| record.workload != Workload::default());
    let asked = described.then(|| request_difference(&a.workload, &b.workload));
    asked.flatten().or_else(|| allocation_difference(a, b))
}

fn unequal<T: PartialEq + std::fmt::Display>(what: &str, a: T, b: T) -> Option<String> {
    (a != b).then(|| format!("{what} {a} against {b}"))
}

fn request_difference(a: &Workload, b: &Workload) -> Option<String> {
    let heap = |workload: &Workload| {
        if workload.heap == Heap::Native {
            "native"
        } else {
            "managed"
        }
    };
    let option = |name: &String| {
        let value = |workload: &Workload| {
            workload
                .options
                .get(name)
                .map_or("unset".into(), u64::to_string)
        };
        unequal(name, value(a), value(b))
    };
    unequal("heap", heap(a), heap(b))
        .or_else(|| unequal("--quick", a.quick, b.quick))
        .or_else(|| a.options.keys().chain(b.options.keys()).find_map(option))
        .or_else(|| profile_difference(a.profile.as_ref()?, b.profile.as_ref()?))
}

/// A profile's name is no part of its work.
fn profile_difference(a: &Profile, b: &Profile) -> Option<String> {
    let shares_differ = a.size_shares != b.size_shares
        || a.element_shares != b.element_shares
        || a.lifetimes != b.lifetimes;
    unequal("threads", a.worker_count(1), b.worker_count(1))
        .or_else(|| unequal("iterations", a.iterations, b.iterations))
        .or_else(|| unequal("total_size", a.total_mib, b.total_mib))
        .or_else(|| unequal("bucket_size", a.bucket_mib, b.bucket_mib))
        .or_else(|| unequal("los_threshold", a.large_array_kib, b.large_array_kib))
        .or_else(|| shares_differ.then(|| "profiles with other sizes or lifetimes".into()))
}

/// Only `trees` allocates exactly the same objects in every launch.
fn allocation_difference(a: &Record, b: &Record) -> Option<String> {
    if a.scenario != "trees" {
        return None;
    }
    let nodes = |record: &Record| {
        let by_class = record
            .threads
            .iter()
            .flat_map(|thread| &thread.counts.stress_nodes);
        by_class.copied().fold(0, u64::saturating_add)
    };
    // A 32-bit runtime plans fewer bytes for the same objects.
    let planned = || {
        unequal(
            "planned bytes",
            a.audit.planned_bytes?,
            b.audit.planned_bytes?,
        )
    };
    unequal("threads", a.threads.len(), b.threads.len())
        .or_else(|| unequal("nodes", nodes(a), nodes(b)))
        .or_else(|| planned().filter(|_| a.object_sizes == b.object_sizes))
}

/// The machine in a line; `None` if the record does not say.
pub fn device(record: &Record) -> Option<String> {
    let Environment {
        model,
        os,
        os_version,
        architecture,
        cpus,
        ..
    } = &record.environment;
    let cpus = crate::units::counted(*cpus as usize, "CPU");
    (!model.is_empty()).then(|| format!("{model}, {cpus}, {os} {os_version} {architecture}"))
}
