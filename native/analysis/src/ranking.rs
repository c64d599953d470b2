//! The cells of a sweep, ranked, with the best trade-offs marked.

use serde::{Deserialize, Serialize};

use crate::change::{self, Change};
use crate::{Launches, Sample, holm, metric, workload_difference};

/// What a sweep trades off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    /// For `frames`, whose time is fixed, the missed frames.
    #[default]
    Time,
    Pause,
    Memory,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Cell {
    #[serde(flatten)]
    pub launches: Launches,
    /// The index of the first cell that did the same work. Only such cells are set against each other.
    pub baseline: usize,
    /// From 1. `None` if a launch did not complete.
    pub rank: Option<usize>,
    /// No rival is as good in every objective and better in one.
    pub best_trade_off: bool,
    /// Against the baseline, for each objective.
    pub changes: Vec<Change>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Ranking {
    /// The metrics that are traded off. The first gives the rank, and the others break ties.
    pub objectives: [&'static str; 3],
    /// In the order of the grid.
    pub cells: Vec<Cell>,
    pub margin: f64,
    pub warnings: Vec<String>,
}

impl Ranking {
    /// The fewest launches a cell that give every median a 95% interval and can decide every change.
    pub fn launches_for(cells: usize) -> usize {
        holm::launches_needed(3 * cells.saturating_sub(1)).max(Sample::FEWEST_FOR_INTERVAL)
    }

    pub fn new(cells: Vec<Launches>, goal: Goal, margin: f64) -> Self {
        let (time, _) = metric::speed(cells.iter().flat_map(|cell| &cell.metrics));
        let objectives = match goal {
            Goal::Time => [time, metric::PAUSE_MAX, metric::PEAK_RSS],
            Goal::Pause => [metric::PAUSE_MAX, time, metric::PEAK_RSS],
            Goal::Memory => [metric::PEAK_RSS, time, metric::PAUSE_MAX],
        };
        let baselines: Vec<usize> = (0..cells.len())
            .map(|index| baseline_of(&cells, index))
            .collect();
        let scores: Vec<_> = cells
            .iter()
            .map(|cell| {
                cell.all_completed()
                    .then(|| objectives.map(|name| score(cell, name)))
            })
            .collect();
        let mut warnings: Vec<_> = cells.iter().flat_map(Launches::labelled_warnings).collect();
        let (mut changes, too_few) = changes(&cells, &baselines, objectives, margin);
        warnings.extend(too_few);

        let cells = cells.into_iter().enumerate().map(|(index, launches)| {
            let rivals = || {
                let same_work =
                    (0..scores.len()).filter(|&other| baselines[other] == baselines[index]);
                same_work.filter_map(|other| Some((scores[other]?, other)))
            };
            let own = scores[index];
            Cell {
                launches,
                baseline: baselines[index],
                rank: own.map(|own| 1 + rivals().filter(|&rival| rival < (own, index)).count()),
                best_trade_off: own
                    .is_some_and(|own| !rivals().any(|(rival, _)| dominates(rival, own))),
                changes: std::mem::take(&mut changes[index]),
            }
        });
        Self {
            objectives,
            cells: cells.collect(),
            margin,
            warnings,
        }
    }

    /// The cells that did the same work as one another, best first, with their indices.
    pub fn groups(&self) -> Vec<Vec<(usize, &Cell)>> {
        let mut cells: Vec<_> = self.cells.iter().enumerate().collect();
        cells.sort_by_key(|(_, cell)| (cell.baseline, cell.rank.unwrap_or(usize::MAX)));
        cells
            .chunk_by(|a, b| a.1.baseline == b.1.baseline)
            .map(<[_]>::to_vec)
            .collect()
    }
}

/// A cell with no completed launch joins the first cell that has one.
fn baseline_of(cells: &[Launches], index: usize) -> usize {
    let own = cells[index].records().next();
    let same_work = |other: &Launches| {
        other
            .records()
            .next()
            .is_some_and(|theirs| own.is_none_or(|own| workload_difference(own, theirs).is_none()))
    };
    cells.iter().position(same_work).unwrap_or(0)
}

/// A figure that was not measured never wins, but a cell that never paused does.
fn score(cell: &Launches, name: &str) -> f64 {
    let never_paused = name == metric::PAUSE_MAX && cell.median(metric::COLLECTIONS) == Some(0.0);
    if never_paused {
        0.0
    } else {
        cell.median(name).unwrap_or(f64::INFINITY)
    }
}

fn dominates(rival: [f64; 3], own: [f64; 3]) -> bool {
    rival != own && rival.iter().zip(own).all(|(theirs, ours)| *theirs <= ours)
}

/// Each cell's changes, judged as one family, and a warning if the launches cannot carry it.
fn changes(
    cells: &[Launches],
    baselines: &[usize],
    objectives: [&str; 3],
    margin: f64,
) -> (Vec<Vec<Change>>, Option<String>) {
    let (mut owners, mut pairs) = (Vec::new(), Vec::new());
    for (index, cell) in cells
        .iter()
        .enumerate()
        .filter(|&(index, _)| baselines[index] != index)
    {
        for name in objectives {
            if let Some(pair) = cells[baselines[index]]
                .complete_metric(name)
                .zip(cell.complete_metric(name))
            {
                owners.push(index);
                pairs.push(pair);
            }
        }
    }
    let mut changes = vec![Vec::new(); cells.len()];
    for (owner, change) in owners.into_iter().zip(change::judge(&pairs, margin)) {
        changes[owner].push(change);
    }
    let too_few = pairs
        .iter()
        .any(|(a, b)| !holm::can_decide(a.sample.count(), b.sample.count(), pairs.len()));
    let warning = too_few.then(|| {
        format!(
            "too few launches for verdicts: this sweep needs at least {} launches a cell",
            holm::launches_needed(pairs.len())
        )
    });
    (changes, warning)
}
