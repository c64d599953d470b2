//! A family of metrics, each judged between two sets of launches.

use serde::Serialize;

use crate::disturbance::Imbalance;
use crate::effect::{Effect, Verdict};
use crate::metric::{self, Metric};
use crate::units::Unit;
use crate::{Launches, MAX_LAUNCHES, holm};

/// The least margin for a difference: under one frame, byte or nanosecond.
const LEAST_ABSOLUTE_MARGIN: f64 = 0.5;

/// How one metric moved from the baseline to the candidate.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Change {
    pub name: String,
    pub unit: Unit,
    /// The two medians.
    pub baseline: f64,
    pub candidate: f64,
    /// Candidate over baseline; `None` for a count, or a metric that reached zero.
    pub ratio: Option<f64>,
    /// The ratio's 95% interval, not adjusted for the family.
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// Candidate minus baseline, where there is no ratio.
    pub difference: Option<Difference>,
    /// After Holm's correction.
    pub p: f64,
    pub verdict: Verdict,
    /// Why a verdict that the figures support was withheld, and is `inconclusive`.
    pub reason: Option<String>,
    /// If it is `inconclusive` for noise: about how many launches a side would decide it. Null if
    /// that is more than 1,000, since the change is too near the margin.
    pub launches_to_decide: Option<usize>,
}

impl Change {
    /// 1 if its estimate is a rise of more than the margin, -1 if such a fall, else 0.
    pub fn direction(&self, margin: f64) -> i8 {
        let (estimate, margin) = match self.difference {
            Some(difference) => (difference.estimate, difference.margin),
            None => (self.ratio.unwrap_or(1.0).ln(), margin.ln_1p()),
        };
        i8::from(estimate > margin) - i8::from(estimate < -margin)
    }
}

#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Difference {
    pub estimate: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub margin: f64,
}

/// Two sets of launches, and the metrics to judge between them.
pub(crate) struct Pairing<'a> {
    pub baseline: &'a Launches,
    pub candidate: &'a Launches,
    pub metrics: Vec<(Metric, Metric)>,
}

impl<'a> Pairing<'a> {
    /// Takes those of `names` that every launch of both sets has.
    pub fn new(baseline: &'a Launches, candidate: &'a Launches, names: &[impl AsRef<str>]) -> Self {
        let both = |name: &str| {
            baseline
                .complete_metric(name)
                .zip(candidate.complete_metric(name))
        };
        Self {
            baseline,
            candidate,
            metrics: names
                .iter()
                .filter_map(|name| both(name.as_ref()))
                .collect(),
        }
    }
}

/// Judges all pairings as one family, and gives the changes of each. `margin` is a share: 0.05 for 5%.
pub(crate) fn judge(pairings: &[Pairing], margin: f64) -> Vec<Vec<Change>> {
    let pairs = pairings.iter().flat_map(|pairing| &pairing.metrics);
    let effects: Vec<_> = pairs.map(|(a, b)| effect(a, b, margin)).collect();
    let p_values: Vec<_> = effects.iter().map(|(effect, _)| effect.p).collect();
    let family = effects.len();
    let mut results = effects.into_iter().zip(holm::adjust(&p_values));
    let changes = |pairing: &Pairing| {
        let imbalances = Imbalance::between(pairing.baseline, pairing.candidate);
        let each = pairing.metrics.iter().zip(results.by_ref());
        each.map(|((a, b), ((effect, absolute_margin), p))| {
            let verdict = effect.verdict(p);
            let disturbed = imbalances
                .iter()
                .find(|one| one.explains(verdict, a, b, margin));
            let reason = disturbed
                .map(|imbalance| imbalance.reason.clone())
                .or_else(|| within_unseen_allocation(pairing, verdict, a, b));
            let had = a.sample.count().min(b.sample.count());
            let least = holm::launches_needed(family).max(had + 1);
            // With no noise, only the floor counts; 0/0 is a change right on the margin.
            let needed = effect.launches_to_decide(family).ceil();
            let needed = (needed <= MAX_LAUNCHES as f64).then(|| (needed as usize).max(least));
            let (low, high) = effect.interval.unzip();
            let relative = |value: Option<f64>| value.filter(|_| absolute_margin.is_none());
            Change {
                name: a.name.clone(),
                unit: a.unit,
                baseline: a.sample.median(),
                candidate: b.sample.median(),
                ratio: relative(Some(effect.estimate)),
                low: relative(low),
                high: relative(high),
                difference: absolute_margin.map(|margin| Difference {
                    estimate: effect.estimate,
                    low,
                    high,
                    margin,
                }),
                p,
                verdict: if reason.is_some() {
                    Verdict::Inconclusive
                } else {
                    verdict
                },
                reason,
                launches_to_decide: needed.filter(|_| verdict == Verdict::Inconclusive),
            }
        })
        .collect()
    };
    pairings.iter().map(changes).collect()
}

/// Why a change in a program's allocation is too small to be seen, if it is.
fn within_unseen_allocation(
    pairing: &Pairing,
    verdict: Verdict,
    a: &Metric,
    b: &Metric,
) -> Option<String> {
    let less = match verdict {
        Verdict::Worse if a.name == metric::ALLOCATED => pairing.baseline,
        Verdict::Better if a.name == metric::ALLOCATED => pairing.candidate,
        _ => return None,
    };
    let (unseen, why) = less.unseen_allocation()?;
    ((a.sample.median() - b.sample.median()).abs() < unseen).then_some(why)
}

/// The effect, with its absolute margin if it is a difference.
fn effect(a: &Metric, b: &Metric, margin: f64) -> (Effect, Option<f64>) {
    if a.unit != Unit::Count && a.sample.values()[0] > 0.0 && b.sample.values()[0] > 0.0 {
        return (Effect::ratio(&a.sample, &b.sample, margin), None);
    }
    let absolute = (margin * a.sample.median().abs()).max(LEAST_ABSOLUTE_MARGIN);
    (
        Effect::difference(&a.sample, &b.sample, absolute),
        Some(absolute),
    )
}
