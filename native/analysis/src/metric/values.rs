//! The metrics of some launches: the table's, and each scenario's own.

use std::collections::HashMap;

use gctest_record::{Measurement, Record};
use serde::Serialize;

use super::figures::is_paced;
use super::table::{Role, TABLE, WALL, definition};
use crate::units::Unit;
use crate::{Estimate, Percentile, Sample};

/// One metric, over some launches.
#[derive(Clone, Debug)]
pub struct Metric {
    pub name: String,
    pub unit: Unit,
    /// Whether `compare` judges it unasked: see [`Role::Cost`].
    pub is_judged: bool,
    /// Whether higher is better, as only for a figure that the user named with `--gain`.
    pub is_gain: bool,
    /// A value for each launch that has one.
    pub sample: Sample,
}

/// A metric's median over launches.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MetricSummary {
    pub name: String,
    pub unit: Unit,
    /// How many launches had a value.
    pub launches: usize,
    #[serde(flatten)]
    pub estimate: Estimate,
}

impl Metric {
    /// Whether the user's `--gain` or `--cost` gave it, given that its launches are of a program.
    pub fn is_users(&self) -> bool {
        self.is_judged && definition(&self.name).is_none()
    }

    pub fn summary(&self) -> MetricSummary {
        MetricSummary {
            name: self.name.clone(),
            unit: self.unit,
            launches: self.sample.count(),
            estimate: self.sample.estimate(),
        }
    }
}

/// Every metric that any of the launches has: the table's in its order, then the scenario's own.
pub fn metrics<'a>(launches: impl IntoIterator<Item = &'a Record>) -> Vec<Metric> {
    let mut positions = HashMap::new();
    let mut columns = Vec::new();
    for one in launches.into_iter().flat_map(values) {
        let value = one.value;
        let position = *positions.entry(one.name.clone()).or_insert_with(|| {
            columns.push((one, Vec::new()));
            columns.len() - 1
        });
        columns[position].1.extend(value);
    }
    let metric = |(first, values): (Value, _)| {
        Some(Metric {
            sample: Sample::new(values)?,
            name: first.name,
            unit: first.unit,
            is_judged: first.is_judged,
            is_gain: first.is_gain,
        })
    };
    columns.into_iter().filter_map(metric).collect()
}

/// A [`Metric`] of one launch.
pub(super) struct Value {
    pub name: String,
    unit: Unit,
    pub is_judged: bool,
    is_gain: bool,
    value: Option<f64>,
}

pub(super) fn values(record: &Record) -> Vec<Value> {
    let common = TABLE.iter().map(|row| Value {
        name: row.name.into(),
        unit: row.unit,
        is_judged: row.role == Role::Cost && !(row.name == WALL && is_paced(record)),
        is_gain: false,
        value: (row.value)(record),
    });
    let mut values: Vec<_> = common.collect();
    for measurement in &record.measurements {
        let Some(sample) = Sample::new(measurement.samples.iter().copied()) else {
            continue;
        };
        let (name, unit) = (
            current_name(&measurement.name),
            Unit::named(&measurement.unit),
        );
        let is_gain = is_gain(record, measurement);
        let value = |name, percentile| Value {
            name,
            unit,
            is_judged: is_gain || record.is_cost(measurement),
            is_gain,
            value: Some(sample.percentile(percentile)),
        };
        values.push(value(name.clone(), Percentile::P50));
        // For a latency, the tail is the result.
        if unit == Unit::Ns && sample.resolves(Percentile::P99) {
            values.push(value(format!("{name}/p99"), Percentile::P99));
        }
    }
    values
}

fn is_gain(record: &Record, measurement: &Measurement) -> bool {
    let declared = record.declarations.get(&measurement.name);
    declared.is_some_and(|declared| declared.is_gain)
}

/// The work that a launch did: its first gain, taken as a rate, over its time.
pub(crate) fn work(record: &Record) -> Option<f64> {
    let gain = record
        .measurements
        .iter()
        .find(|one| is_gain(record, one))?;
    Some(gain.samples.first()? * record.wall_ns? as f64).filter(|&work| work > 0.0)
}

/// Version 0.1.0 named the call sites of `native-memory` by their source lines.
fn current_name(name: &str) -> String {
    let mut name = name.to_owned();
    for (line, depth) in [(18, "one"), (19, "two"), (20, "three")] {
        let old = format!("/site/chains.rs:{line}/");
        name = name.replace(&old, &format!("/site/{depth}_deep/"));
    }
    name
}
