//! A baseline against a candidate.

use gctest_record::Record;
use itertools::Itertools;
use serde::Serialize;

use crate::allocation::sites::{self, SiteChange};
pub use crate::change::MAX_LAUNCHES;
use crate::change::{self, Change, Pairing};
use crate::conditions::{self, Contrast};
use crate::units::counted;
use crate::work::pooling_difference;
use crate::{Failures, Launches, Verdict, holm, order, workload_difference};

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
    /// `worse` if any metric is, even in a trade.
    pub verdict: Verdict,
    /// Whether the candidate is better in some metrics and worse in others.
    pub trade: bool,
    /// What the baseline and the candidate are called.
    pub names: [String; 2],
    pub metrics: Vec<Change>,
    /// Where allocation changed, the largest change first. Empty unless both sides sampled their stacks.
    pub sites: Vec<SiteChange>,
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
            [] => change::decidable(&[&baseline, &candidate]),
            names => names.iter().map(String::as_str).collect(),
        };
        let pairing = Pairing::new(&baseline, &candidate, &names);
        let metrics = change::judge(&[pairing], options.margin).concat();
        let is_judged = |name: &&str| metrics.iter().any(|change| change.name == *name);
        let partial = names.iter().filter(|name| !is_judged(name)).join(", ");
        if metrics.is_empty() && !always_failed {
            return Err(CompareError::NoMetrics);
        } else if !partial.is_empty() && !always_failed {
            warnings.push(format!(
                "not compared, since some launches have no value: {partial}"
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
        let has = |verdict| metrics.iter().any(|change| change.verdict == verdict);
        let records = [&baseline, &candidate].map(|side| Vec::from_iter(side.records()));
        let is_sound = baseline.unsound() + candidate.unsound() == 0;
        Ok(Self {
            verdict: match overall(&metrics, failures) {
                Verdict::Better | Verdict::Same if !is_sound => Verdict::Inconclusive,
                verdict => verdict,
            },
            trade: has(Verdict::Better) && has(Verdict::Worse),
            names: conditions::names([&baseline, &candidate]),
            sites: sites::changes(&baseline, &candidate),
            metrics,
            failures,
            margin: options.margin,
            launches_needed,
            enough_launches,
            interleaved,
            differences: conditions::differences(&records[0], &records[1]),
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
        if let Some(how) = pooling_difference(&first.record, &other.record) {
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
    let has = |wanted: &Verdict| {
        failures.verdict == Some(*wanted) || metrics.iter().any(|one| one.verdict == *wanted)
    };
    let by_precedence = [Verdict::Worse, Verdict::Better, Verdict::Inconclusive];
    match by_precedence.into_iter().find(has).unwrap_or(Verdict::Same) {
        // The figures are those of the survivors.
        Verdict::Better if failures.candidate > 0 => Verdict::Inconclusive,
        verdict => verdict,
    }
}
