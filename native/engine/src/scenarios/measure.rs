//! Writes measurements and checks into the record as they are made, so an early stop loses none.

use std::ops::RangeInclusive;

use gctest_record::{Check, Collection, Declaration, Measurement, Record};

use crate::{Runtime, Stop, clock};

/// What a scenario declares of a measurement. The record carries it to every report.
#[derive(Clone, Copy)]
pub(super) struct Figure {
    /// `ns`, `ns_per_op`, `bytes`, `count` or `ratio`.
    unit: &'static str,
    meaning: &'static str,
    is_cost: bool,
}

/// Lower is better, and `compare` judges it.
pub(super) const fn cost(unit: &'static str, meaning: &'static str) -> Figure {
    Figure {
        unit,
        meaning,
        is_cost: true,
    }
}

/// It explains a result, and is never better or worse.
pub(super) const fn context(unit: &'static str, meaning: &'static str) -> Figure {
    Figure {
        is_cost: false,
        ..cost(unit, meaning)
    }
}

pub(super) trait Measure {
    /// Adds one sample to the measurement called `name`.
    fn sample(&mut self, name: &str, figure: Figure, value: f64);

    /// Says why there is no measurement called `name`, unless there is one.
    fn explain_absence(&mut self, name: &str, reason: &str);

    /// Records an invariant. One that is checked again and again has one entry, which keeps its
    /// first failure.
    fn check(&mut self, name: &str, expected: u64, actual: u64);

    /// A check without which the run cannot go on.
    fn require(&mut self, name: &str, expected: u64, actual: u64) -> Result<(), Stop> {
        self.check(name, expected, actual);
        if expected == actual {
            return Ok(());
        }
        Err(Stop::Failed(format!(
            "the run cannot go on: {name} expected {expected}, but found {actual}"
        )))
    }

    /// The recorded collections whose index is in `indexes`.
    fn collections_in(&self, indexes: &RangeInclusive<u64>) -> &[Collection];

    /// Adds samples taken from recorded collections, or says why there are none.
    fn pause_samples(&mut self, name: &str, figure: Figure, nanoseconds: Vec<f64>);
}

impl Measure for Record {
    fn sample(&mut self, name: &str, figure: Figure, value: f64) {
        match self.measurements.iter_mut().find(|each| each.name == name) {
            Some(measurement) => measurement.samples.push(value),
            None => {
                let declaration = Declaration {
                    meaning: figure.meaning.into(),
                    is_cost: figure.is_cost,
                    ..Declaration::default()
                };
                self.declarations.insert(name.into(), declaration);
                self.measurements.push(Measurement {
                    name: name.into(),
                    unit: figure.unit.into(),
                    samples: vec![value],
                });
            }
        }
    }

    fn explain_absence(&mut self, name: &str, reason: &str) {
        if self.measurements.iter().all(|each| each.name != name) {
            self.mark_unavailable(&format!("measurements.{name}"), reason);
        }
    }

    fn check(&mut self, name: &str, expected: u64, actual: u64) {
        let check = Check {
            name: name.into(),
            expected,
            actual,
        };
        match self.checks.iter_mut().find(|each| each.name == name) {
            Some(earlier) if earlier.passed() => *earlier = check,
            Some(_) => {}
            None => self.checks.push(check),
        }
    }

    fn collections_in(&self, indexes: &RangeInclusive<u64>) -> &[Collection] {
        let all = self.collections().unwrap_or_default();
        let from = &all[all.partition_point(|each| each.index < *indexes.start())..];
        &from[..from.partition_point(|each| each.index <= *indexes.end())]
    }

    fn pause_samples(&mut self, name: &str, figure: Figure, nanoseconds: Vec<f64>) {
        for value in nanoseconds {
            self.sample(name, figure, value);
        }
        let reason = self
            .why_unavailable("gc.events")
            .unwrap_or("no such collection was recorded")
            .to_owned();
        self.explain_absence(name, &reason);
    }
}

/// What `work` gives, and how many nanoseconds it takes.
pub(super) fn timed<T>(work: impl FnOnce() -> Result<T, Stop>) -> Result<(T, u64), Stop> {
    let start_ns = clock::now_ns();
    work().map(|value| (value, clock::now_ns() - start_ns))
}

/// What `work` gives, and the indexes of the collections that happen during it.
pub(super) fn collections_during<T>(
    runtime: &dyn Runtime,
    work: impl FnOnce() -> Result<T, Stop>,
) -> Result<(T, RangeInclusive<u64>), Stop> {
    let before = runtime.counters()?.latest_collection();
    Ok((
        work()?,
        before + 1..=runtime.counters()?.latest_collection(),
    ))
}
