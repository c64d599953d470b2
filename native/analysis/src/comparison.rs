//! A baseline against a candidate.

use std::collections::BTreeSet;

use gctest_record::Record;
use serde::Serialize;

use crate::change::{self, Change, Pairing};
use crate::conditions::{self, Contrast};
use crate::units::counted;
use crate::{Failures, Launches, Verdict, holm, metric, order, workload_difference};

/// Every pair of launches is looked at, so the work grows with the square of this.
pub const MAX_LAUNCHES: usize = 1_000;

#[derive(Debug, thiserror::Error)]
pub enum CompareError {
    #[error("{side} has no completed launch{reasons}")]
    NoLaunches { side: String, reasons: String },
    #[error("{0} has more than {MAX_LAUNCHES} launches, the limit for a side")]
    TooManyLaunches(String),
    #[error("{first} and {second} are on one side but ran different workloads: {how}")]
    MixedSide {
        first: String,
        second: String,
        how: String,
    },
    #[error("the two sides ran different workloads: {0}")]
    DifferentWork(String),
    #[error("the two sides have no metric in common")]
    NoMetrics,
}

#[derive(Clone, Copy, Debug)]
pub struct CompareOptions {
    /// A change smaller than this share counts as the same.
    pub margin: f64,
    /// Go on, with a warning, when one scenario was run with other parameters.
    pub allow_different_work: bool,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Comparison {
    pub verdict: Verdict,
    pub metrics: Vec<Change>,
    pub failures: Failures,
    pub margin: f64,
    /// The fewest launches a side that can decide this many metrics.
    pub launches_needed: usize,
    pub enough_launches: bool,
    /// `None` if the records do not say when they started.
    pub interleaved: Option<bool>,
    pub differences: Vec<Contrast>,
    pub warnings: Vec<String>,
    pub baseline: Launches,
    pub candidate: Launches,
}

impl Comparison {
    /// Judges every cost that both sides have.
    pub fn new(
        baseline: Launches,
        candidate: Launches,
        options: CompareOptions,
    ) -> Result<Self, CompareError> {
        Self::of_metrics(baseline, candidate, options, &[])
    }

    /// Judges only `names`, which are exact, unless there are none.
    pub fn of_metrics(
        baseline: Launches,
        candidate: Launches,
        options: CompareOptions,
        names: &[String],
    ) -> Result<Self, CompareError> {
        let mut warnings = Vec::new();
        let failures = Failures::between(&baseline, &candidate);
        let always_failed =
            candidate.counted.is_empty() && failures.verdict == Some(Verdict::Worse);
        let a = representative(&baseline)?;
        let b = match candidate.all().next() {
            Some(launch) if always_failed => &launch.record,
            _ => representative(&candidate)?,
        };
        match workload_difference(a, b) {
            Some(how) if options.allow_different_work && a.scenario == b.scenario => {
                warnings.push(CompareError::DifferentWork(how).to_string());
            }
            Some(how) => return Err(CompareError::DifferentWork(how)),
            None => {}
        }
        warnings.extend(Launches::warnings_of([&baseline, &candidate]));

        let names = match names {
            [] => costs(&baseline, &candidate),
            names => names.iter().map(String::as_str).collect(),
        };
        let pairing = Pairing::new(&baseline, &candidate, &names);
        let metrics = change::judge(&[pairing], options.margin).concat();
        let is_judged = |name: &&str| metrics.iter().any(|change| change.name == *name);
        let partial: Vec<_> = names
            .iter()
            .copied()
            .filter(|name| !is_judged(name))
            .collect();
        if metrics.is_empty() && !always_failed {
            return Err(CompareError::NoMetrics);
        } else if !partial.is_empty() && !always_failed {
            warnings.push(format!(
                "not compared, since some launches have no value: {}",
                partial.join(", ")
            ));
        }

        let (m, n) = (baseline.counted.len(), candidate.counted.len());
        let launches_needed = holm::launches_needed(metrics.len());
        let enough_launches = holm::can_decide(m, n, metrics.len());
        if !enough_launches && !always_failed {
            warnings.push(format!(
                "too few launches ({m} and {n}): a verdict on {} needs at least {launches_needed} launches a side; run with --launches {launches_needed} or more",
                counted(metrics.len(), "metric")
            ));
        }
        let starts = baseline.start_times().zip(candidate.start_times());
        let interleaved = starts.map(|(first, second)| order::interleaved(&first, &second));
        match interleaved {
            _ if m == 1 && n == 1 || always_failed => {}
            Some(true) => {}
            Some(false) => warnings.push("the sides were not interleaved, so drift in the machine can pass for a change; `gctest sweep` alternates them".into()),
            None => warnings.push("the records do not say when they started, so the sides may not have been interleaved".into()),
        }
        Ok(Self {
            verdict: overall(&metrics, failures),
            metrics,
            failures,
            margin: options.margin,
            launches_needed,
            enough_launches,
            interleaved,
            differences: conditions::contrasts(&baseline, &candidate),
            warnings,
            baseline,
            candidate,
        })
    }
}

/// The metrics that are judged unasked.
fn costs<'a>(baseline: &'a Launches, candidate: &'a Launches) -> Vec<&'a str> {
    let all = || baseline.metrics.iter().chain(&candidate.metrics);
    // A measurement that only one side takes for a cost is none.
    let mut passed: BTreeSet<_> = all()
        .filter(|one| !one.is_cost)
        .map(|one| one.name.as_str())
        .collect();
    let names = all().map(|metric| metric.name.as_str());
    let mut names: Vec<_> = names.filter(|name| passed.insert(name)).collect();
    // A scenario allocates what its plan says. A program that runs to its end allocates what its code does.
    let is_whole_program = |record: &Record| record.app.as_ref().is_some_and(|app| !app.timed);
    if baseline
        .records()
        .chain(candidate.records())
        .all(is_whole_program)
        && [baseline, candidate]
            .iter()
            .all(|side| side.complete_metric(metric::ALLOCATED).is_some())
        && holm::can_decide(
            baseline.counted.len(),
            candidate.counted.len(),
            names.len() + 1,
        )
    {
        names.push(metric::ALLOCATED);
    }
    names
}

/// A launch that did the same work as all the others of its side.
fn representative(side: &Launches) -> Result<&Record, CompareError> {
    let Some(first) = side.counted.first() else {
        let reasons = side
            .left_out
            .iter()
            .map(|launch| format!("\n  {launch}"))
            .collect();
        return Err(CompareError::NoLaunches {
            side: side.label.clone(),
            reasons,
        });
    };
    if side.counted.len() > MAX_LAUNCHES {
        return Err(CompareError::TooManyLaunches(side.label.clone()));
    }
    for other in &side.counted {
        if let Some(how) = workload_difference(&first.record, &other.record) {
            return Err(CompareError::MixedSide {
                first: first.name.clone(),
                second: other.name.clone(),
                how,
            });
        }
    }
    Ok(&first.record)
}

fn overall(metrics: &[Change], failures: Failures) -> Verdict {
    let verdicts = || {
        metrics
            .iter()
            .map(|metric| metric.verdict)
            .chain(failures.verdict)
    };
    let by_precedence = [Verdict::Worse, Verdict::Better, Verdict::Inconclusive];
    let found = by_precedence
        .into_iter()
        .find(|&wanted| verdicts().any(|verdict| verdict == wanted));
    match found.unwrap_or(Verdict::Same) {
        // The figures are those of the survivors.
        Verdict::Better if failures.candidate > 0 => Verdict::Inconclusive,
        verdict => verdict,
    }
}
