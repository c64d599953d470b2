//! The order of launches, so that a machine that drifts favours no cell.

/// The cells to launch in a round, each once. Two cells alternate as ABBA; more are shuffled.
/// A round depends on its arguments alone, so a resumed sweep continues the same order.
pub fn round(cells: usize, round: usize, seed: u64) -> Vec<usize> {
    let mut order: Vec<usize> = (0..cells).collect();
    if cells > 2 {
        let mut random = fastrand::Rng::with_seed(seed.wrapping_add(round as u64));
        random.shuffle(&mut order);
    } else if round % 2 == 1 {
        order.reverse();
    }
    order
}

/// Whether two sides took turns, given when each launch started: at no moment may one side be
/// ahead of the other by more than half of its launches.
pub(crate) fn interleaved<Time: Ord>(first: &[Time], second: &[Time]) -> bool {
    let share_begun = |side: &[Time], now: &Time| {
        side.iter().filter(|start| *start <= now).count() as f64 / side.len() as f64
    };
    first
        .iter()
        .chain(second)
        .all(|now| (share_begun(first, now) - share_begun(second, now)).abs() <= 0.5)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_cells_alternate_as_abba() {
        let order: Vec<_> = (0..4).flat_map(|number| round(2, number, 7)).collect();
        assert_eq!(order, [0, 1, 1, 0, 0, 1, 1, 0]);
    }

    #[test]
    fn each_round_is_another_repeatable_order_of_all_cells() {
        assert_eq!(round(8, 3, 7), round(8, 3, 7));
        assert_ne!(round(8, 3, 7), round(8, 4, 7));
        let mut cells = round(8, 3, 7);
        cells.sort_unstable();
        assert_eq!(cells, [0, 1, 2, 3, 4, 5, 6, 7]);
    }

    #[test]
    fn one_side_after_the_other_is_not_interleaved() {
        assert!(interleaved(&[1, 4, 5, 8], &[2, 3, 6, 7]));
        assert!(!interleaved(&[1, 2, 3, 4], &[5, 6, 7, 8]));
        assert!(!interleaved(&[1, 2, 3, 8], &[4, 5, 6, 7]));
    }
}
