//! Error rates of the whole comparison, on seeded log-normal launches.

use gctest_analysis::{Comparison, Verdict};

use crate::fixtures::{compare, record};

const TRIALS: usize = 1_000;

fn normal(random: &mut fastrand::Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
}

/// The share of trials that `counts`, with 10 launches a side and the candidate's time shifted.
fn share(noise: f64, shift: f64, counts: impl Fn(&Comparison) -> bool) -> f64 {
    let mut random = fastrand::Rng::with_seed(1);
    let mut side = |shift: f64| {
        let launch = |_| {
            record(|metric| {
                (noise * normal(&mut random)).exp() * if metric == 0 { shift } else { 1.0 }
            })
        };
        (0..10).map(launch).collect()
    };
    let counted = (0..TRIALS)
        .filter(|_| counts(&compare(side(1.0), side(shift))))
        .count();
    println!("noise {noise}, shift {shift}: {counted} of {TRIALS}");
    counted as f64 / TRIALS as f64
}

#[test]
fn equal_sides_are_rarely_called_different() {
    let different =
        |comparison: &Comparison| matches!(comparison.verdict, Verdict::Better | Verdict::Worse);
    // At 50% noise the margin hardly helps, so this rests on Holm's correction.
    for noise in [0.05, 0.5] {
        assert!(share(noise, 1.0, different) <= 0.05);
    }
}

#[test]
fn a_shift_of_a_fifth_in_one_of_six_metrics_is_found() {
    assert!(
        share(0.05, 1.2, |comparison| comparison.metrics[0].verdict
            == Verdict::Worse)
            >= 0.95
    );
    assert!(
        share(0.05, 0.8, |comparison| comparison.metrics[0].verdict
            == Verdict::Better)
            >= 0.95
    );
}
