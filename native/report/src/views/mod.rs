//! What each report says. A view builds a [`Document`](crate::Document) and renders nothing.

mod answer;
pub mod explain;
#[cfg(feature = "files")]
pub mod full;
mod grade;
mod launches;
mod record;
mod scenarios;

use gctest_analysis::Estimate;
use gctest_analysis::metric::label as metric_label;
use gctest_analysis::units::Unit;

pub use grade::{Answer, Grade};
pub use launches::launches_summary;
pub use record::{detailed_summary, explained_summary, platform, results, setting, summary};
pub use scenarios::{conclusions, tables};

/// Stands in a table for a figure that does not exist.
const NO_VALUE: &str = "-";

fn interval(unit: Unit, estimate: &Estimate) -> String {
    format!(
        "{} to {}",
        unit.format(estimate.low),
        unit.format(estimate.high)
    )
}

/// The facts that have a value.
fn present(
    facts: impl IntoIterator<Item = (&'static str, Option<String>)>,
) -> Vec<(String, String)> {
    facts
        .into_iter()
        .filter_map(|(label, value)| Some((label.into(), value?)))
        .collect()
}
