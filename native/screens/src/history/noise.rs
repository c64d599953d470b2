//! Whether two single runs differ by more than runs of that work usually do.

/// How many runs the noise is taken from.
pub const SAMPLE: usize = 5;
/// Student's t at 97.5%, for three, four and five runs.
const T: [f64; 3] = [4.30, 3.18, 2.78];
/// As for `compare`, a smaller change counts as none.
const MARGIN: f64 = 0.05;

/// The change from `reference` that chance alone stays within, 19 times in 20. `alike` are runs like
/// the reference, itself included; with fewer than three, the noise is not known.
pub fn bound(reference: f64, alike: &[f64], is_count: bool) -> Option<f64> {
    let t = T.get(alike.len().checked_sub(3)?)?;
    let count = alike.len() as f64;
    let mean = alike.iter().sum::<f64>() / count;
    let variance = alike
        .iter()
        .map(|value| (value - mean).powi(2))
        .sum::<f64>()
        / (count - 1.0);
    // Counts that happen to be equal still vary by one.
    let variance = if is_count {
        variance.max(1.0)
    } else {
        variance
    };
    // Both runs have the noise.
    Some((t * (2.0 * variance).sqrt()).max(MARGIN * reference))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noise_is_seldom_called_a_change_and_a_large_change_nearly_always_is() {
        let mut random = fastrand::Rng::with_seed(1);
        // About normal, with a deviation of 5%.
        let mut run = || 100.0 + 5.0 * ((0..12).map(|_| random.f64()).sum::<f64>() - 6.0);
        for count in 3..=SAMPLE {
            let (mut false_alarms, mut found) = (0, 0);
            for _ in 0..2000 {
                let alike: Vec<_> = (0..count).map(|_| run()).collect();
                let (bound, change) = (bound(alike[0], &alike, false).unwrap(), run() - alike[0]);
                false_alarms += usize::from(change.abs() > bound);
                found += usize::from(change + 70.0 > bound);
            }
            assert!(
                false_alarms <= 100 && found >= 1900,
                "{false_alarms}, {found}"
            );
        }
        assert_eq!(bound(1.0, &[1.0, 1.0], false), None);
        assert!(bound(0.0, &[0.0; 5], true) > Some(3.0));
    }
}
