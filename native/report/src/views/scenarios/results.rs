//! What every scenario's view reads, and what it gives.

use gctest_analysis::units::Unit;
use gctest_analysis::{Percentile, Sample};
use gctest_record::{Measurement, Record};

use crate::document::Table;
use crate::views::{Answer, NO_VALUE};

/// One launch's own results.
#[derive(Default)]
pub struct Results {
    /// The most telling first.
    pub conclusions: Vec<String>,
    /// The one figure that stands for the run.
    pub answer: Option<Answer>,
    /// Each with a note on how to read it, which may be empty.
    pub tables: Vec<(Table, String)>,
    /// Whether the tables stand for the measurements, which a summary then leaves out.
    pub replace_measurements: bool,
}

/// A record's measurements, by their names after the scenario's.
#[derive(Clone, Copy)]
pub struct Measured<'a>(pub &'a Record);

impl<'a> Measured<'a> {
    /// Those whose name starts with `prefix`, each with the rest of its name.
    pub fn under(self, prefix: &str) -> impl Iterator<Item = (&'a str, &'a Measurement)> + use<'a> {
        let prefix = format!("{}/{prefix}", self.0.scenario);
        let all = self.0.measurements.iter();
        all.filter_map(move |each| Some((each.name.strip_prefix(&prefix)?, each)))
    }

    pub fn sample(self, name: &str) -> Option<Sample> {
        let (_, found) = self.under(name).find(|(rest, _)| rest.is_empty())?;
        Sample::new(found.samples.iter().copied())
    }

    pub fn median(self, name: &str) -> Option<f64> {
        Some(median(&self.sample(name)?))
    }

    pub fn option(self, name: &str) -> Option<u64> {
        self.0.workload.options.get(name).copied()
    }
}

/// By nearest rank, as in the table of measurements and in the metrics.
pub fn median(sample: &Sample) -> f64 {
    sample.percentile(Percentile::P50)
}

pub fn cell(unit: Unit, value: Option<f64>) -> String {
    value.map_or(NO_VALUE.into(), |value| unit.format(value))
}

pub fn time(ns: f64) -> String {
    Unit::Ns.format(ns)
}

/// Such as `2.4 times` or `13 times`.
pub fn times(ratio: f64) -> String {
    match ratio {
        ..9.95 => format!("{ratio:.1} times"),
        _ => format!("{} times", Unit::Count.format(ratio.round())),
    }
}

/// `None` unless both are positive.
pub fn ratio(value: f64, base: f64) -> Option<f64> {
    (value > 0.0 && base > 0.0).then(|| value / base)
}
