//! Sets of launches: which of them count.

use std::collections::BTreeSet;

use chrono::{DateTime, FixedOffset};
use gctest_record::{GcSetting, Record, Status};
use serde::Serialize;

use crate::Sample;
use crate::metric::{self, Metric};
use crate::units::Unit;

/// A record, and what to call it in a message: usually its file.
#[derive(Clone, Debug)]
pub struct Launch {
    pub name: String,
    pub record: Record,
}

/// A launch whose figures enter no statistic.
#[derive(Clone, Debug)]
pub struct LeftOut {
    pub launch: Launch,
    pub reason: String,
}

impl std::fmt::Display for LeftOut {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            formatter,
            "{} is left out: {}",
            self.launch.name, self.reason
        )
    }
}

/// Launches of one configuration: a side of a comparison, or a cell of a sweep.
#[derive(Clone, Debug)]
#[cfg_attr(
    feature = "schema",
    derive(schemars::JsonSchema),
    schemars(with = "Medians")
)]
pub struct Launches {
    pub label: String,
    pub counted: Vec<Launch>,
    pub left_out: Vec<LeftOut>,
    /// The names of copies of other records. A copy is no launch, so it neither counts nor fails.
    pub copies: Vec<String>,
    /// The command of the study that made them, if one did.
    pub study: Option<Vec<String>>,
    pub metrics: Vec<Metric>,
    /// Its totals as shares and rates, for goals.
    rates: Vec<Metric>,
}

impl Launches {
    pub fn new(label: impl Into<String>, launches: impl IntoIterator<Item = Launch>) -> Self {
        let (launches, copies) = without_copies(launches.into_iter().collect());
        let (mut counted, mut left_out) = (Vec::new(), Vec::new());
        for launch in launches {
            match why_left_out(&launch.record) {
                None => counted.push(launch),
                Some(reason) => left_out.push(LeftOut { launch, reason }),
            }
        }
        let records = || counted.iter().map(|launch| &launch.record);
        let metrics = metric::metrics(records());
        let rates = Vec::from_iter(metric::RATES.iter().filter_map(|rate| rate.over(records())));
        Self {
            label: label.into(),
            counted,
            left_out,
            copies,
            study: None,
            metrics,
            rates,
        }
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.counted.iter().map(|launch| &launch.record)
    }

    pub fn metric(&self, name: &str) -> Option<&Metric> {
        self.metrics
            .iter()
            .chain(&self.rates)
            .find(|metric| metric.name == name)
    }

    /// Whether higher is better.
    pub fn is_gain(&self, name: &str) -> bool {
        self.metric(name).is_some_and(|metric| metric.is_gain)
    }

    /// The metric, if every counted launch has one of its [`Launches::values`].
    pub(crate) fn complete_metric(&self, name: &str) -> Option<Metric> {
        let sample = self
            .values(name)
            .filter(|sample| sample.count() == self.counted.len())?;
        let unit = self.metric(name).map_or(Unit::Ns, |metric| metric.unit);
        Some(Metric {
            name: name.into(),
            unit,
            is_judged: true,
            is_gain: self.is_gain(name),
            sample,
        })
    }

    pub(crate) fn start_times(&self) -> Option<Vec<DateTime<FixedOffset>>> {
        self.records()
            .map(|record| DateTime::parse_from_rfc3339(&record.started_at).ok())
            .collect()
    }

    /// Whether there were launches, and all of them count.
    pub fn all_completed(&self) -> bool {
        self.left_out.is_empty() && !self.counted.is_empty()
    }

    /// The launches that count although they failed their audit, each with what failed.
    pub fn failed_audits(&self) -> impl Iterator<Item = (&Launch, String)> {
        let each = self.counted.iter();
        each.filter_map(|launch| Some((launch, why_audit_failed(&launch.record)?)))
    }

    /// How many launches are partial, or failed their audit. No gate passes with one.
    pub fn unsound(&self) -> usize {
        self.all()
            .filter(|launch| Self::why_unsound(&launch.record).is_some())
            .count()
    }

    /// Why the figures of a launch that completed cannot be trusted, if they cannot.
    pub fn why_unsound(record: &Record) -> Option<String> {
        match &record.partial {
            _ if record.status != Status::Completed => None,
            Some(why) => Some(format!("its recording is partial, because {why}")),
            None => Some(format!(
                "it failed its audit: {}",
                why_audit_failed(record)?
            )),
        }
    }

    /// Those left out too.
    pub fn all(&self) -> impl Iterator<Item = &Launch> {
        self.counted
            .iter()
            .chain(self.left_out.iter().map(|left_out| &left_out.launch))
    }

    /// A value for each launch that has one. Here a launch that never paused has pauses of 0.
    pub fn values(&self, name: &str) -> Option<Sample> {
        let measured = self
            .metric(name)
            .into_iter()
            .flat_map(|metric| metric.sample.values());
        let is_of_pauses = [metric::PAUSE_MAX, metric::PAUSE_P99].contains(&name);
        let never_paused =
            |record: &&Record| is_of_pauses && metric::collection_count(record) == Some(0);
        let zeros = self.records().filter(never_paused).map(|_| 0.0);
        Sample::new(measured.copied().chain(zeros))
    }

    /// Why not every launch has a value for a metric that can be judged, if so.
    pub fn why_lacking(&self, name: &str) -> Option<String> {
        if name == metric::WALL && self.records().any(metric::is_paced) {
            return Some("the length of this run was fixed from outside, so its time says nothing; try paused, cpu, a figure of your own with --gain or --cost, or for frames, missed".into());
        } else if self.values(name).map_or(0, |values| values.count()) >= self.counted.len() {
            return None;
        }
        let lacks = |launch: &&Launch| Self::new("", [(*launch).clone()]).values(name).is_none();
        let Launch { name: file, record } = self.counted.iter().find(lacks)?;
        let rate = metric::RATES.iter().find(|rate| rate.name == name);
        let name = rate.map_or(name, |rate| rate.total);
        let stated = metric::definition(name).and_then(|row| record.why_unavailable(row.source));
        let why = match stated {
            Some(why) => why.into(),
            None if name == metric::MISSED_FRAMES => "only the scenario frames draws any".into(),
            None => format!("this record of {} does not measure it", record.scenario),
        };
        Some(format!("{file} has no {}: {why}", metric::label(name)))
    }

    /// Where a program's allocation is only the sum over its collections, up to a gen0 budget at its
    /// end is unseen. Gives those bytes, and a clause that says so.
    pub(crate) fn unseen_allocation(&self) -> Option<(f64, String)> {
        let record = self.typical().filter(|record| record.app.is_some())?;
        let mut collections = record.collections()?.iter();
        let each = collections.clone().filter_map(|one| one.allocated_bytes);
        if each.reduce(u64::saturating_add) != record.audit.allocated_bytes {
            return None;
        }
        let last = collections.rfind(|one| one.gen0_budget_bytes.is_some())?;
        let unseen = last.whole_gen0_budget()? as f64;
        let why = format!(
            "{} may have allocated up to {} after its last collection, which no event shows; \
             --gc gen0maxbudget=1MiB makes the count finer",
            self.label,
            Unit::Bytes.format(unseen)
        );
        Some((unseen, why))
    }

    pub fn median(&self, name: &str) -> Option<f64> {
        Some(self.metric(name)?.sample.median())
    }

    /// The launch with the median pause total, to stand for all.
    pub fn typical(&self) -> Option<&Record> {
        Some(&median_launch(self.counted.iter())?.record)
    }

    /// The launch to explain: one that ran out of memory, else the typical one, else any.
    pub fn shown(&self) -> Option<&Launch> {
        let exhausted = self
            .all()
            .filter(|one| one.record.status == Status::OutOfMemory);
        median_launch(exhausted)
            .or_else(|| median_launch(self.counted.iter()))
            .or_else(|| median_launch(self.all()))
    }
}

/// Launches of one configuration. Their records are in their own files.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct Medians {
    label: String,
    /// How many count.
    launches: usize,
    /// Each launch that does not count, and why.
    left_out: Vec<String>,
    /// How many are partial, or failed their audit. No gate passes with one.
    unsound: usize,
    /// Those of the launch with the median pause total.
    settings: Option<Vec<GcSetting>>,
    medians: Vec<metric::MetricSummary>,
}

impl Serialize for Launches {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let medians = Medians {
            label: self.label.clone(),
            launches: self.counted.len(),
            left_out: self.left_out.iter().map(LeftOut::to_string).collect(),
            unsound: self.unsound(),
            settings: self.typical().map(|record| record.settings.clone()),
            medians: self.metrics.iter().map(Metric::summary).collect(),
        };
        medians.serialize(serializer)
    }
}

fn median_launch<'a>(launches: impl Iterator<Item = &'a Launch>) -> Option<&'a Launch> {
    let mut launches = Vec::from_iter(launches);
    launches.sort_by_key(|one| {
        (
            metric::pause_total_ns(&one.record),
            one.record.wall_ns,
            &one.name,
        )
    });
    launches.get(launches.len().saturating_sub(1) / 2).copied()
}

/// Each launch once, and the names of the copies. A checkpoint is a copy of its finished record.
fn without_copies(launches: Vec<Launch>) -> (Vec<Launch>, Vec<String>) {
    let records = launches.iter().map(|launch| &launch.record);
    let finished: BTreeSet<_> = records
        .filter(|record| record.status != Status::Running)
        .map(|record| record.id.clone())
        .collect();
    let mut seen = BTreeSet::new();
    let (kept, copies): (Vec<_>, Vec<_>) = launches.into_iter().partition(|launch| {
        let record = &launch.record;
        let superseded = record.status == Status::Running && finished.contains(&record.id);
        // The time tells apart records that a script made from one template.
        record.id.is_empty() || (!superseded && seen.insert((record.id.clone(), record.wall_ns)))
    });
    (kept, copies.into_iter().map(|copy| copy.name).collect())
}

fn why_audit_failed(record: &Record) -> Option<String> {
    let failed = record
        .audit_findings()
        .into_iter()
        .filter(|check| !check.passed);
    let failed = Vec::from_iter(failed.map(|check| check.text));
    match failed[..] {
        [] => (record.audit.passed == Some(false)).then(|| "its record says so".into()),
        _ => Some(failed.join("; ")),
    }
}

/// Why a launch's figures enter no statistic, if they do not.
pub fn why_left_out(record: &Record) -> Option<String> {
    let what = match record.status {
        Status::Completed if record.partial.is_some() => return Launches::why_unsound(record),
        Status::Completed => record.why_invalid()?,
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
