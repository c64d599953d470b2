//! A launch reduced to one value per metric. The launch is the unit of every statistic.

mod figures;
mod lookup;
mod rates;
mod table;
mod values;

pub use figures::*;
use gctest_record::Record;
pub use lookup::{UnknownMetric, find, has_verdict, resolve};
pub use rates::{RATES, rate_of};
pub use table::*;
pub use values::*;

use crate::units::Unit;

/// A metric's name for people. A measurement keeps its own.
pub fn label(name: &str) -> &str {
    let rate = || {
        RATES
            .iter()
            .find(|rate| rate.name == name)
            .map_or(name, |rate| rate.label)
    };
    definition(name).map_or_else(rate, |row| row.label)
}

/// A record's value for a metric of the table, with its unit.
pub fn text(record: &Record, name: &str) -> Option<String> {
    let row = definition(name)?;
    Some(row.unit.format((row.value)(record)?))
}

/// What stands for speed: the user's gain, the missed frames, or the time. Where the time is fixed,
/// it is the user's cost, or else the time spent paused.
pub fn speed<'a>(metrics: impl IntoIterator<Item = &'a Metric>) -> (&'a str, Unit) {
    let metrics = Vec::from_iter(metrics);
    let first = |test: fn(&Metric) -> bool| metrics.iter().copied().find(|one| test(one));
    let chosen = first(|one| one.is_gain).or_else(|| first(|one| one.name == MISSED_FRAMES));
    let is_fixed = first(|one| one.name == WALL && !one.is_judged).is_some();
    match chosen.or_else(|| first(Metric::is_users).filter(|_| is_fixed)) {
        Some(metric) => (&metric.name, metric.unit),
        None if is_fixed => (PAUSE_TOTAL, Unit::Ns),
        None => (WALL, Unit::Ns),
    }
}
