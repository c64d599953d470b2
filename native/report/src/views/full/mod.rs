//! Whole reports, with their charts.

mod check;
mod comparison;
mod context;
mod heap_study;
mod launches;
mod paste;
mod ranking;
mod report;
mod sites;
mod tuning;
mod verdict;

use std::collections::BTreeSet;

use gctest_analysis::units;
use gctest_analysis::{Change, Launches, Verdict, grouping, metric};
use itertools::Itertools;

pub use check::checklist;
pub(crate) use check::outcome_text;
pub use comparison::comparison;
pub(crate) use launches::ALL_FIGURES;
pub use report::{Report, combined, combined_without_charts};

use super::{NO_VALUE, metric_label};
use crate::chart::runs::{self, Scatter};
use crate::document::{Block, Cell, Document, Table};
use crate::figures;

const LINES: &str = "Lines to copy";

impl Document {
    /// `points` are the sets to trade off, each with its series and its mark's label.
    fn study_charts<'a>(
        &mut self,
        overlaid: &[&Launches],
        points: impl Iterator<Item = (&'a str, String, &'a Launches)>,
    ) {
        let members = points.map(|(name, label, set)| (name, (Some(label), set.metrics.clone())));
        let scatters = grouping::by_key(members).map(|(name, members)| Scatter { name, members });
        let named = overlaid.iter().map(|&set| (set.label.as_str(), set));
        self.charts(&Vec::from_iter(named), &Vec::from_iter(scatters));
    }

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

impl Table {
    /// With one column, to which [`Table::column`] adds.
    fn of(header: &str, names: impl Iterator<Item = String>) -> Self {
        Self::new([header], names.map(|name| vec![name]))
    }

    fn column(&mut self, header: &str, cells: impl Iterator<Item = impl Into<Cell>>) {
        self.header.push(header.into());
        self.rows
            .iter_mut()
            .zip(cells)
            .for_each(|(row, cell)| row.push(cell.into()));
    }

    /// A column for each of `names` that any of the rows' sets has, once.
    fn medians(&mut self, names: &[&str], sets: &[&Launches]) {
        for name in names.iter().unique() {
            if sets.iter().any(|set| set.metric(name).is_some()) {
                self.column(metric_label(name), sets.iter().map(|set| median(set, name)));
            }
        }
    }
}

/// Such as `5 of 6`.
fn completed(launches: &Launches) -> String {
    format!("{} of {}", launches.counted.len(), launches.all().count())
}

fn number(index: usize) -> String {
    format!("#{}", index + 1)
}

fn median(launches: &Launches, name: &str) -> String {
    launches.metric(name).map_or(NO_VALUE.into(), |metric| {
        metric.unit.format(metric.sample.median())
    })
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

fn change_label(change: &Change) -> String {
    let work = if change.for_equal_work {
        ", for equal work"
    } else {
        ""
    };
    format!("{}{work}", metric_label(&change.name))
}

fn change_header<'a>([a, b]: [&'a str; 2], last: &'a str) -> [&'a str; 6] {
    ["metric", a, b, "change", "interval", last]
}

/// The metric, its two medians, the change and its interval, and then `last`.
fn change_row(change: &Change, last: Cell) -> Vec<Cell> {
    let (estimate, interval) = change_text(change);
    let [a, b] = [change.baseline, change.candidate].map(|median| change.unit.format(median));
    let texts = [change_label(change), a, b, estimate, interval];
    texts.map(Cell::from).into_iter().chain([last]).collect()
}

/// A verdict. For one that is open: what the interval shows, and what to run.
fn verdict_cell(change: &Change, margin: f64) -> Cell {
    let known = match change.reach(margin) {
        _ if change.verdict != Verdict::Inconclusive => return Cell::verdict(change.verdict),
        _ if change.reason.is_some() => return "undecided; see below".into(),
        Some((-1, -1)) => "probably better",
        Some((-1, 0)) => "probably no worse",
        Some((0, 0)) => "probably the same",
        Some((0, 1)) => "probably no better",
        Some((1, 1)) => "probably worse",
        _ => "undecided",
    };
    match change.launches_to_decide {
        Some(launches) => format!("{known}; run --launches {launches}").into(),
        None => format!("{known}; needs over 1,000 launches").into(),
    }
}

/// How to read a table of these changes, and why verdicts were withheld.
fn explain_changes<'a>(
    document: &mut Document,
    changes: impl Iterator<Item = &'a Change> + Clone,
    margin: f64,
) {
    let withheld = |change: &'a Change| Some((change.reason.as_ref()?, metric_label(&change.name)));
    for (reason, labels) in grouping::by_key(changes.clone().filter_map(withheld).unique()) {
        let labels = labels.join(", ");
        document.note(format!("No verdict on {labels}, since {reason}."));
    }
    let work = match changes.into_iter().any(|change| change.for_equal_work) {
        true => {
            " The runs had a fixed length, so a total's change is for the same amount of work, by the first --gain."
        }
        false => "",
    };
    document.note(format!(
        "A change is taken over all pairs of launches, not from the two medians. The true one lies \
         in its interval 19 times in 20. Better and worse mean that it is surely more than {}, and \
         same that it is surely less.{work}",
        units::percent(margin)
    ));
}

/// Says what a collector is that a launch was given by its file's name.
fn explain_collectors(document: &mut Document, sets: &[&Launches]) {
    let mut settings = sets
        .iter()
        .flat_map(|set| set.all())
        .flat_map(|one| &one.record.settings);
    if let Some(setting) = settings.find(|setting| setting.requested.contains("clrgc.")) {
        document.note(setting.requested.clone() + " is a second collector that comes with .NET 7 and later. It keeps the heap in large segments, as .NET 6 did, and not in regions.");
    }
}

/// The medians of the metrics that are not `shown` elsewhere, with a column for each set.
fn other_figures(document: &mut Document, sets: &[(String, &Launches)], shown: &[&str]) {
    let each = || sets.iter().map(|(_, set)| *set);
    let mut seen = BTreeSet::from_iter(shown.iter().copied());
    let names = each()
        .flat_map(|set| &set.metrics)
        .map(|metric| metric.name.as_str());
    let rows = names
        .filter(|name| seen.insert(name) && !is_always_zero(name, each()))
        .map(|name| {
            let medians = each().map(|set| median(set, name));
            [metric_label(name).to_owned()]
                .into_iter()
                .chain(medians)
                .collect()
        });
    let header = ["median"]
        .into_iter()
        .chain(sets.iter().map(|(name, _)| name.as_str()));
    document.fold("The other figures", Table::new(header, rows));
}

/// Whether a metric tells nothing, being 0 wherever it was measured.
fn is_always_zero<'a>(name: &str, sets: impl IntoIterator<Item = &'a Launches>) -> bool {
    let mut medians = sets.into_iter().filter_map(|set| set.median(name));
    medians.all(|median| median == 0.0)
}
