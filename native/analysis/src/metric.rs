//! A launch reduced to one value per metric. The launch is the unit of every statistic.

use gctest_record::{Collection, Pause, Record};
use serde::Serialize;

use crate::units::Unit;
use crate::{Estimate, PausedTime, Percentile, Sample};

pub const WALL: &str = "wall_ns";
pub const CPU: &str = "cpu_ns";
pub const PEAK_RSS: &str = "peak_rss_bytes";
pub const PAUSE_TOTAL: &str = "pause_total_ns";
pub const PAUSE_P99: &str = "pause_p99_ns";
pub const PAUSE_MAX: &str = "pause_max_ns";
pub const MISSED_FRAMES: &str = "missed_frames";
pub const COLLECTIONS: &str = "collections";
pub const BYTES_PER_COLLECTION: &str = "bytes_per_collection";
pub const GEN0_BUDGET: &str = "gen0_budget_bytes";

/// One metric, over some launches.
#[derive(Clone, Debug)]
pub struct Metric {
    pub name: String,
    pub unit: Unit,
    /// Lower is better. Other metrics explain a result, and get no verdict.
    pub is_cost: bool,
    /// A value for each launch that has one.
    pub sample: Sample,
}

/// A metric's median over launches.
#[derive(Clone, Debug, Serialize)]
pub struct MetricSummary {
    pub name: String,
    pub unit: Unit,
    /// How many launches had a value.
    pub launches: usize,
    #[serde(flatten)]
    pub estimate: Estimate,
}

impl Metric {
    pub fn summary(&self) -> MetricSummary {
        MetricSummary {
            name: self.name.clone(),
            unit: self.unit,
            launches: self.sample.count(),
            estimate: self.sample.estimate(),
        }
    }
}

/// Every metric that any of the launches has, in order of first appearance.
pub fn metrics<'a>(launches: impl IntoIterator<Item = &'a Record>) -> Vec<Metric> {
    let mut positions = std::collections::HashMap::new();
    let mut columns: Vec<(String, Unit, Vec<f64>)> = Vec::new();
    for (name, unit, value) in launches.into_iter().flat_map(values) {
        let position = *positions.entry(name.clone()).or_insert_with(|| {
            columns.push((name, unit, Vec::new()));
            columns.len() - 1
        });
        columns[position].2.extend(value);
    }
    let metric = |(name, unit, values): (String, Unit, Vec<f64>)| {
        let is_cost = ![COLLECTIONS, BYTES_PER_COLLECTION, GEN0_BUDGET].contains(&name.as_str());
        Some(Metric {
            sample: Sample::new(values)?,
            name,
            unit,
            is_cost,
        })
    };
    columns.into_iter().filter_map(metric).collect()
}

fn values(record: &Record) -> Vec<(String, Unit, Option<f64>)> {
    let float = |value: Option<u64>| value.map(|value| value as f64);
    let pauses = pause_lengths(record.collections().unwrap_or_default());
    let pause = |percentile| pauses.as_ref().map(|pauses| pauses.percentile(percentile));
    let common = [
        (WALL, Unit::Ns, float(record.wall_ns)),
        (CPU, Unit::Ns, float(record.cpu_ns)),
        (PEAK_RSS, Unit::Bytes, float(record.peak_rss_bytes)),
        (PAUSE_TOTAL, Unit::Ns, float(pause_total_ns(record))),
        (PAUSE_P99, Unit::Ns, pause(Percentile::P99)),
        (PAUSE_MAX, Unit::Ns, pause(Percentile::MAX)),
        (
            MISSED_FRAMES,
            Unit::Count,
            record
                .frames
                .as_ref()
                .map(|frames| frames.missed.len() as f64),
        ),
        (COLLECTIONS, Unit::Count, float(collection_count(record))),
        (
            BYTES_PER_COLLECTION,
            Unit::Bytes,
            float(bytes_per_collection(record)),
        ),
        (
            GEN0_BUDGET,
            Unit::Bytes,
            gen0_budgets(record).map(|budgets| budgets.median()),
        ),
    ];
    let mut values: Vec<_> = common
        .map(|(name, unit, value)| (name.to_owned(), unit, value))
        .into();
    for measurement in &record.measurements {
        let (name, unit) = (&measurement.name, Unit::named(&measurement.unit));
        let Some(sample) = Sample::new(measurement.samples.iter().copied()) else {
            continue;
        };
        values.push((name.clone(), unit, Some(sample.percentile(Percentile::P50))));
        // For a latency, the tail is the result.
        if unit == Unit::Ns && sample.resolves(Percentile::P99) {
            values.push((
                format!("{name}/p99"),
                unit,
                Some(sample.percentile(Percentile::P99)),
            ));
        }
    }
    values
}

/// What stands for speed: the time, or where a run is paced and its time fixed, the missed frames.
pub fn speed<'a>(metrics: impl IntoIterator<Item = &'a Metric>) -> (&'static str, Unit) {
    if metrics
        .into_iter()
        .any(|metric| metric.name == MISSED_FRAMES)
    {
        (MISSED_FRAMES, Unit::Count)
    } else {
        (WALL, Unit::Ns)
    }
}

pub fn pause_total_ns(record: &Record) -> Option<u64> {
    record.gc.as_ref()?.pause_total_ns
}

pub fn collection_count(record: &Record) -> Option<u64> {
    Some(
        record
            .gc
            .as_ref()?
            .collections
            .into_iter()
            .fold(0, u64::saturating_add),
    )
}

/// The mean allocation between two collections.
pub fn bytes_per_collection(record: &Record) -> Option<u64> {
    record
        .audit
        .allocated_bytes?
        .checked_div(collection_count(record)?)
}

/// The budget that the collector gave gen0 at the end of each blocking collection.
pub fn gen0_budgets(record: &Record) -> Option<Sample> {
    let budgets = record
        .collections()?
        .iter()
        .filter(|collection| !collection.background)
        .filter_map(|collection| collection.gen0_budget_bytes);
    Sample::new(budgets.map(|bytes| bytes as f64))
}

/// Each pause of a background collection counts apart.
pub fn pause_lengths<'a>(collections: impl IntoIterator<Item = &'a Collection>) -> Option<Sample> {
    let pauses = collections
        .into_iter()
        .flat_map(|collection| &collection.pauses);
    Sample::new(pauses.map(|pause| pause.duration_ns as f64))
}

/// `None` for a record without pauses.
pub fn paused_time(record: &Record) -> Option<PausedTime> {
    let pauses = record
        .gc
        .as_ref()?
        .pauses()
        .filter(|pauses| !pauses.is_empty())?;
    let span = |pause: &Pause| pause.start_ns..pause.end_ns();
    Some(PausedTime::new(record.wall_ns?, pauses.iter().map(span)))
}

/// Whether a metric comes from the record's own keys, and not from a scenario's measurements.
pub fn is_common(name: &str) -> bool {
    values(&Record::default())
        .iter()
        .any(|(common, ..)| common == name)
}
