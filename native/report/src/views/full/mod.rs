//! Whole reports, with their charts.

mod comparison;
mod context;
mod heap_study;
mod launches;
mod paste;
mod ranking;
mod report;

use gctest_analysis::units;
use gctest_analysis::{Change, Launches, metric};

pub use comparison::comparison;
pub(crate) use launches::ALL_FIGURES;
pub use report::{Report, combined, combined_without_charts};

#[deprecated = "renamed to `Report`"]
pub type Findings = Report;

use super::{NO_VALUE, metric_label};
use crate::chart::runs::{self, Scatter};
use crate::document::{Block, Document};
use crate::figures;

impl Document {
    fn charts(&mut self, sets: &[runs::NamedSet], scatters: &[Scatter]) {
        self.blocks.push(Block::Charts(
            [runs::trade_offs(scatters), runs::side_by_side(sets)].concat(),
        ));
    }
}

/// The workload of the first launch.
fn title<'a>(sets: impl IntoIterator<Item = &'a Launches>) -> String {
    let first = sets.into_iter().flat_map(Launches::all).next();
    first.map_or("no launches".into(), |launch| {
        figures::workload(&launch.record)
    })
}

fn each_launch<'a>(name: &'a str, launches: &Launches) -> Scatter<'a> {
    Scatter {
        name,
        members: launches
            .records()
            .map(|record| (None, metric::metrics([record])))
            .collect(),
    }
}

fn labelled<'a>(sets: &[&'a Launches]) -> Vec<runs::NamedSet<'a>> {
    sets.iter().map(|&set| (set.label.as_str(), set)).collect()
}

fn median(launches: &Launches, name: &str) -> String {
    launches.metric(name).map_or(NO_VALUE.into(), |metric| {
        metric.unit.format(metric.sample.median())
    })
}

/// Those of `names` that any of the sets has, for the columns of a table.
fn measured<'a>(names: &[&'a str], sets: &[&Launches]) -> Vec<&'a str> {
    names
        .iter()
        .copied()
        .filter(|name| sets.iter().any(|launches| launches.metric(name).is_some()))
        .collect()
}

/// A change and its interval, such as `+12.2%` and `+8.9% to +16.2%`.
pub(crate) fn change_text(change: &Change) -> (String, String) {
    let relative = |ratio: f64| format!("{:+.1}%", (ratio - 1.0) * 100.0);
    let absolute = |value: f64| {
        format!(
            "{}{}",
            if value < 0.0 { "" } else { "+" },
            change.unit.format(value)
        )
    };
    let [estimate, low, high] = match change.difference {
        Some(difference) => [Some(difference.estimate), difference.low, difference.high]
            .map(|value| value.map(absolute)),
        None => [change.ratio, change.low, change.high].map(|value| value.map(relative)),
    };
    let interval = low.zip(high).map(|(low, high)| format!("{low} to {high}"));
    (
        estimate.unwrap_or(NO_VALUE.into()),
        interval.unwrap_or(NO_VALUE.into()),
    )
}

fn margin_note(margin: f64) -> String {
    format!(
        "Intervals are 95%, each for its own row. A verdict needs the whole interval past or within the margin of {}, after Holm's correction for all rows.",
        units::percent(margin)
    )
}

fn labels<'a>(names: &'a [&str]) -> impl Iterator<Item = &'a str> {
    names.iter().map(|name| metric_label(name))
}
