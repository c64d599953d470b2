//! Lower-bound overhead, after "Distilling the Real Cost of Production Garbage Collectors".

/// What one GC configuration spent on a fixed amount of work.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cost {
    pub total: f64,
    /// The part of the total that is known to be the collector's.
    pub collector: f64,
}

/// Each total over the cheapest cost outside the collector; `None` if that is not positive.
pub(crate) fn lower_bound_overhead(costs: &[Cost]) -> Option<Vec<f64>> {
    let baseline = costs
        .iter()
        .map(|cost| cost.total - cost.collector)
        .reduce(f64::min)?;
    (baseline > 0.0).then(|| costs.iter().map(|cost| cost.total / baseline).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pausing_least_is_not_being_cheapest() {
        let costs = [(1200., 250.), (1050., 50.), (1100., 20.)]
            .map(|(total, collector)| Cost { total, collector });
        let overheads = lower_bound_overhead(&costs).unwrap();
        let rounded: Vec<_> = overheads
            .iter()
            .map(|ratio| format!("{ratio:.4}"))
            .collect();
        assert_eq!(rounded, ["1.2632", "1.1053", "1.1579"]);
    }

    #[test]
    fn needs_a_positive_baseline() {
        assert_eq!(lower_bound_overhead(&[]), None);
        assert_eq!(
            lower_bound_overhead(&[Cost {
                total: 5.,
                collector: 5.
            }]),
            None
        );
    }
}
