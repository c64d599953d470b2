//! A family of metrics, each judged between two sets of launches.

use serde::Serialize;

use crate::effect::{Effect, Verdict};
use crate::holm;
use crate::metric::Metric;
use crate::units::Unit;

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
}

#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Difference {
    pub estimate: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub margin: f64,
}

/// Judges each pair of baseline and candidate, as one family. `margin` is a share: 0.05 for 5%.
pub(crate) fn judge(pairs: &[(&Metric, &Metric)], margin: f64) -> Vec<Change> {
    let effects: Vec<_> = pairs.iter().map(|(a, b)| effect(a, b, margin)).collect();
    let adjusted = holm::adjust(
        &effects
            .iter()
            .map(|(effect, _)| effect.p)
            .collect::<Vec<_>>(),
    );
    let changes =
        pairs
            .iter()
            .zip(effects)
            .zip(adjusted)
            .map(|(((a, b), (effect, absolute_margin)), p)| {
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
                    verdict: effect.verdict(p),
                }
            });
    changes.collect()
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
