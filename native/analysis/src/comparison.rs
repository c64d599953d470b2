//! A baseline against a candidate.

use std::collections::BTreeSet;

use gctest_record::Record;
use serde::Serialize;

use crate::change::{self, Change};
use crate::conditions::{self, Contrast};
use crate::units::counted;
use crate::{Launches, Verdict, holm, order, workload_difference};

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
    pub fn new(
        baseline: Launches,
        candidate: Launches,
        options: CompareOptions,
    ) -> Result<Self, CompareError> {
        let mut warnings = Vec::new();
        let (a, b) = (representative(&baseline)?, representative(&candidate)?);
        match workload_difference(a, b) {
            Some(how) if options.allow_different_work && a.scenario == b.scenario => {
                warnings.push(CompareError::DifferentWork(how).to_string());
            }
            Some(how) => return Err(CompareError::DifferentWork(how)),
            None => {}
        }
        for side in [&baseline, &candidate] {
            warnings.extend(side.labelled_warnings());
        }

        let (mut pairs, mut partial) = (Vec::new(), Vec::new());
        let mut seen = BTreeSet::new();
        let costs = baseline
            .metrics
            .iter()
            .chain(&candidate.metrics)
            .filter(|metric| metric.is_cost);
        for name in costs
            .map(|metric| metric.name.as_str())
            .filter(|name| seen.insert(*name))
        {
            match baseline
                .complete_metric(name)
                .zip(candidate.complete_metric(name))
            {
                Some((a, b)) if a.is_cost && b.is_cost => pairs.push((a, b)),
                Some(_) => {}
                None => partial.push(name),
            }
        }
        if pairs.is_empty() {
            return Err(CompareError::NoMetrics);
        }
        if !partial.is_empty() {
            warnings.push(format!(
                "not compared, since some launches have no value: {}",
                partial.join(", ")
            ));
        }
        let metrics = change::judge(&pairs, options.margin);

        let (m, n) = (baseline.counted.len(), candidate.counted.len());
        let launches_needed = holm::launches_needed(metrics.len());
        let enough_launches = holm::can_decide(m, n, metrics.len());
        if !enough_launches {
            warnings.push(format!(
                "too few launches ({m} and {n}): a verdict on {} needs at least {launches_needed} launches a side; run with --launches {launches_needed} or more",
                counted(metrics.len(), "metric")
            ));
        }
        let starts = baseline.start_times().zip(candidate.start_times());
        let interleaved = starts.map(|(first, second)| order::interleaved(&first, &second));
        match interleaved {
            _ if m == 1 && n == 1 => {}
            Some(true) => {}
            Some(false) => warnings.push("the sides were not interleaved, so drift in the machine can pass for a change; `gctest sweep` alternates them".into()),
            None => warnings.push("the records do not say when they started, so the sides may not have been interleaved".into()),
        }
        Ok(Self {
            verdict: overall(&metrics),
            metrics,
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

fn overall(metrics: &[Change]) -> Verdict {
    let by_precedence = [Verdict::Worse, Verdict::Better, Verdict::Inconclusive];
    let found = by_precedence
        .into_iter()
        .find(|&verdict| metrics.iter().any(|metric| metric.verdict == verdict));
    found.unwrap_or(Verdict::Same)
}
