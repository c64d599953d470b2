//! The smallest heap that a workload survives, and what each larger one buys.

use serde::{Deserialize, Serialize};

use crate::overhead::{Cost, lower_bound_overhead};
use crate::{Launches, metric};

/// What the bisection found.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct HeapSearch {
    pub minimum_bytes: u64,
    /// The grid. One step below the minimum failed.
    pub step_bytes: u64,
    /// A limit that had passed, or one above it, failed when tried again.
    pub flaky: bool,
    /// In the order tried.
    pub probes: Vec<Probe>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Probe {
    pub limit_bytes: u64,
    /// Launches that completed. A probe stops at its first failure.
    pub completed: u32,
    /// Why the limit is too small, if it is.
    pub failure: Option<String>,
}

/// The launches at one heap limit.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct HeapSize {
    #[serde(flatten)]
    pub launches: Launches,
    /// `None` for no limit.
    pub limit_bytes: Option<u64>,
    /// Time over the least time outside pauses. `None` for a paced run.
    pub wall_overhead: Option<f64>,
    /// CPU time over the least CPU time: the collector's own share of it is not measured.
    pub cpu_overhead: Option<f64>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct HeapStudy {
    #[serde(flatten)]
    pub search: HeapSearch,
    pub sizes: Vec<HeapSize>,
    pub warnings: Vec<String>,
}

impl HeapStudy {
    pub fn new(search: HeapSearch, sizes: Vec<(Option<u64>, Launches)>) -> Self {
        let mut warnings: Vec<_> = sizes
            .iter()
            .flat_map(|(_, launches)| launches.labelled_warnings())
            .collect();
        if search.flaky {
            warnings.push("a limit near the minimum passed once and failed later; raise --launches, and leave room above it".into());
        }
        let overheads = |cost: fn(&Launches) -> Option<Cost>| {
            let costs: Vec<_> = sizes.iter().map(|(_, launches)| cost(launches)).collect();
            let known: Vec<_> = costs.iter().flatten().copied().collect();
            let mut ratios = lower_bound_overhead(&known).unwrap_or_default().into_iter();
            costs
                .iter()
                .map(|cost| cost.and_then(|_| ratios.next()))
                .collect::<Vec<_>>()
        };
        let (wall, cpu) = (overheads(wall_cost), overheads(cpu_cost));
        let sizes = sizes.into_iter().zip(wall).zip(cpu).map(
            |(((limit_bytes, launches), wall_overhead), cpu_overhead)| HeapSize {
                launches,
                limit_bytes,
                wall_overhead,
                cpu_overhead,
            },
        );
        Self {
            search,
            sizes: sizes.collect(),
            warnings,
        }
    }
}

fn wall_cost(launches: &Launches) -> Option<Cost> {
    let cost = Cost {
        total: launches.median(metric::WALL)?,
        collector: launches.median(metric::PAUSE_TOTAL)?,
    };
    launches
        .metric(metric::MISSED_FRAMES)
        .is_none()
        .then_some(cost)
}

fn cpu_cost(launches: &Launches) -> Option<Cost> {
    Some(Cost {
        total: launches.median(metric::CPU)?,
        collector: 0.0,
    })
}
