//! What each report says. A view builds a [`Document`](crate::Document) and renders nothing.

#[cfg(feature = "files")]
pub mod full;
mod launches;
mod record;

use gctest_analysis::units::Unit;
use gctest_analysis::{Estimate, metric};

pub use launches::launches_summary;
pub use record::summary;

/// Stands in a table for a figure that does not exist.
const NO_VALUE: &str = "-";

/// A metric's name for people. A measurement keeps its own.
pub(crate) fn metric_label(name: &str) -> &str {
    match name {
        metric::WALL => "time",
        metric::CPU => "CPU time",
        metric::PEAK_RSS => "peak memory",
        metric::PAUSE_TOTAL => "pause total",
        metric::PAUSE_P99 => "pause p99",
        metric::PAUSE_MAX => "longest pause",
        metric::MISSED_FRAMES => "missed frames",
        metric::BYTES_PER_COLLECTION => "bytes per collection",
        metric::GEN0_BUDGET => "gen0 budget",
        _ => name,
    }
}

fn interval(unit: Unit, estimate: &Estimate) -> String {
    format!(
        "{} to {}",
        unit.format(estimate.low),
        unit.format(estimate.high)
    )
}
