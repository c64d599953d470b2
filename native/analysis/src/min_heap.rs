//! The search for the smallest heap limit that a workload survives, in steps of a grid.

/// Where the search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boundary {
    /// `passes` and the step above it passed when tried again; the step below failed.
    Found {
        passes: u64,
        /// A limit that had passed, or one above it, failed when tried again.
        flaky: bool,
    },
    LowerBoundPasses,
    UpperBoundFails,
}

/// Bisects between `lower` and `upper`. An error from `passes` ends the search.
pub fn search<Error>(
    lower: u64,
    upper: u64,
    mut passes: impl FnMut(u64) -> Result<bool, Error>,
) -> Result<Boundary, Error> {
    if !passes(upper)? {
        return Ok(Boundary::UpperBoundFails);
    }
    if passes(lower)? {
        return Ok(Boundary::LowerBoundPasses);
    }
    let (mut failing, mut passing) = (lower, upper);
    while passing - failing > 1 {
        let middle = failing.midpoint(passing);
        if passes(middle)? {
            passing = middle;
        } else {
            failing = middle;
        }
    }
    // Passing need not be monotonic or repeatable: climb until two steps in a row hold.
    let mut answer = passing;
    let mut step = answer;
    while step <= answer + 1 {
        if !passes(step)? {
            if step >= upper {
                return Ok(Boundary::UpperBoundFails);
            }
            answer = step + 1;
        }
        step += 1;
    }
    Ok(Boundary::Found {
        passes: answer,
        flaky: answer != passing,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn probed(mut passes: impl FnMut(u64) -> bool) -> (Boundary, Vec<u64>) {
        let mut probes = Vec::new();
        let boundary = search(16, 128, |limit| {
            probes.push(limit);
            Ok::<_, ()>(passes(limit))
        });
        (boundary.unwrap(), probes)
    }

    #[test]
    fn checks_the_bounds_then_bisects_then_repeats() {
        let (boundary, probes) = probed(|limit| limit >= 37);
        assert_eq!(
            boundary,
            Boundary::Found {
                passes: 37,
                flaky: false
            }
        );
        assert_eq!(probes, [128, 16, 72, 44, 30, 37, 33, 35, 36, 37, 38]);
    }

    #[test]
    fn finds_every_threshold_between_the_bounds() {
        for threshold in 17..=128 {
            let found = Boundary::Found {
                passes: threshold,
                flaky: false,
            };
            assert_eq!(probed(|limit| limit >= threshold).0, found);
        }
    }

    #[test]
    fn climbs_past_a_hole_above_the_first_answer() {
        let (boundary, _) = probed(|limit| limit >= 37 && limit != 38);
        assert_eq!(
            boundary,
            Boundary::Found {
                passes: 39,
                flaky: true
            }
        );
    }

    #[test]
    fn reports_bounds_that_do_not_bracket() {
        assert_eq!(probed(|_| true).0, Boundary::LowerBoundPasses);
        assert_eq!(probed(|_| false).0, Boundary::UpperBoundFails);
        let mut first = true;
        assert_eq!(
            probed(|_| std::mem::take(&mut first)).0,
            Boundary::UpperBoundFails
        );
    }

    #[test]
    fn a_crash_ends_the_search() {
        let crashing = |limit| {
            if limit == 44 {
                Err("crash")
            } else {
                Ok(limit > 20)
            }
        };
        assert_eq!(search(16, 128, crashing), Err("crash"));
    }
}
