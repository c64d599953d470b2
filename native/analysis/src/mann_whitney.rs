//! The distribution of the Mann-Whitney statistic U when both samples come from one population.

/// Above this many pairs the exact table takes seconds, and the normal curve is within 0.001 of it.
const MOST_EXACT_PAIRS: usize = 10_000;
/// With a side this small the distribution is far from normal, however large the other is.
const ALWAYS_EXACT_SIDE: usize = 10;

pub(crate) struct NullDistribution {
    /// P(U ≤ u), for u from 0 to the number of pairs.
    cumulative: Vec<f64>,
}

impl NullDistribution {
    pub(crate) fn new(m: usize, n: usize) -> Self {
        if m * n <= MOST_EXACT_PAIRS || m.min(n) <= ALWAYS_EXACT_SIDE {
            Self::exact(m.min(n), m.max(n))
        } else {
            Self::normal(m, n)
        }
    }

    pub(crate) fn at_most(&self, u: usize) -> f64 {
        self.cumulative[u]
    }

    /// How many values of U fit in a lower tail of this probability.
    pub(crate) fn values_in_tail(&self, probability: f64) -> usize {
        self.cumulative.partition_point(|&p| p <= probability)
    }

    /// Counts orderings by c(i, j, u) = c(i − 1, j, u − j) + c(i, j − 1, u), one j at a time.
    fn exact(m: usize, n: usize) -> Self {
        let mut counts = vec![vec![1.0]; m + 1];
        for j in 1..=n {
            for i in 1..=m {
                let (fewer, rest) = counts.split_at_mut(i);
                rest[0].resize(i * j + 1, 0.0);
                for (count, added) in rest[0][j..].iter_mut().zip(&fewer[i - 1]) {
                    *count += added;
                }
            }
        }
        let orderings: f64 = counts[m].iter().sum();
        let cumulative = counts[m].iter().scan(0.0, |sum, count| {
            *sum += count;
            Some(*sum / orderings)
        });
        Self {
            cumulative: cumulative.collect(),
        }
    }

    fn normal(m: usize, n: usize) -> Self {
        let pairs = (m * n) as f64;
        let spread = (pairs * (m + n + 1) as f64 / 6.0).sqrt();
        let at_most = |u| libm::erfc((pairs / 2.0 - u as f64 - 0.5) / spread) / 2.0;
        Self {
            cumulative: (0..=m * n).map(at_most).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equals_an_enumeration_of_every_ordering() {
        for (m, n) in [(1, 1), (1, 6), (3, 3), (5, 2), (6, 7)] {
            let statistics: Vec<usize> = (0u32..1 << (m + n))
                .filter(|first_side| first_side.count_ones() as usize == m)
                .map(|first_side| {
                    let positions = (0..m + n).filter(|bit| first_side >> bit & 1 == 1);
                    positions
                        .enumerate()
                        .map(|(rank, position)| position - rank)
                        .sum()
                })
                .collect();
            let distribution = NullDistribution::new(m, n);
            for u in 0..=m * n {
                let at_most = statistics
                    .iter()
                    .filter(|&&statistic| statistic <= u)
                    .count();
                assert_eq!(
                    distribution.at_most(u),
                    at_most as f64 / statistics.len() as f64
                );
            }
        }
    }

    #[test]
    fn gives_the_ranks_of_a_95_percent_interval() {
        let ranks =
            [3, 4, 5, 6, 7, 8, 10].map(|n| NullDistribution::new(n, n).values_in_tail(0.025));
        assert_eq!(ranks, [0, 1, 3, 6, 9, 14, 24]);
    }

    #[test]
    fn the_normal_curve_takes_over_smoothly() {
        let (exact, normal) = (
            NullDistribution::exact(50, 60),
            NullDistribution::normal(50, 60),
        );
        assert!((0..=3000).all(|u| (exact.at_most(u) - normal.at_most(u)).abs() < 0.001));
    }
}
