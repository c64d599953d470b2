//! Launches against absolute goals.

use gctest_analysis::units::counted;
use gctest_analysis::{Checklist, Launches, Outcome};

use super::title;
use crate::document::{Cell, Document, Table, Tone};

pub fn checklist(checklist: &Checklist) -> Document {
    let mut document = Document::new(title(&checklist.sets), answer(checklist));
    if checklist
        .sets
        .iter()
        .any(|set| title([set]) != document.title)
    {
        document.title = format!("{} of launches", counted(checklist.sets.len(), "set"));
    }
    document.warnings(checklist.warnings.clone());
    document.table(goals(&checklist.goals, checklist.sets.len() > 1));
    if checklist.goals.iter().any(|goal| goal.launches > 1) {
        document.note(match checklist.by_median {
            true => "The median launch is held to each goal.",
            false => "Every launch is held to each goal; with --median, only the median is.",
        });
    }
    document
}

/// `named`: with a column for the set of launches.
pub(super) fn goals(outcomes: &[Outcome], named: bool) -> Table {
    let rows = outcomes.iter().map(|outcome| {
        let unit = outcome.requirement.unit;
        let result = match outcome.met {
            true => Tone::Good.of("met"),
            false => Tone::Bad.of("NOT MET"),
        };
        let texts = [
            outcome.of.clone(),
            outcome.requirement.to_string(),
            unit.format(outcome.median),
            unit.format(outcome.worst),
            format!("{} of {}", outcome.launches_met, outcome.launches),
        ];
        texts.map(Cell::from).into_iter().chain([result]).collect()
    });
    let header = [
        "of",
        "goal",
        "median",
        "worst",
        "launches within it",
        "result",
    ];
    let table = Table::new(header, rows).words(1 + usize::from(named));
    table.keeping("of", named)
}

/// Such as `p99<8ms, at 9.10 ms`.
pub(crate) fn outcome_text(outcome: &Outcome, by_median: bool) -> String {
    let value = outcome.requirement.unit.format(if by_median {
        outcome.median
    } else {
        outcome.worst
    });
    format!("{}, at {value}", outcome.requirement)
}

fn answer(checklist: &Checklist) -> String {
    const NAMED: usize = 3;
    let launches = checklist.sets.iter().flat_map(|set| set.all()).count();
    if checklist.met {
        return format!("Every goal is met, in {}.", counted(launches, "launch"));
    }
    let missed: Vec<_> = checklist.goals.iter().filter(|goal| !goal.met).collect();
    let describe = |outcome: &&Outcome| {
        let text = outcome_text(outcome, checklist.by_median);
        if checklist.sets.len() > 1 {
            format!("{text} in {}", outcome.of)
        } else {
            text
        }
    };
    let mut parts: Vec<_> = missed.iter().take(NAMED).map(describe).collect();
    parts.extend((missed.len() > NAMED).then(|| format!("{} more", missed.len() - NAMED)));
    let unsound: usize = checklist.sets.iter().map(Launches::unsound).sum();
    let left_out = checklist.sets.iter().flat_map(|set| &set.left_out);
    let unfinished = left_out
        .filter(|one| Launches::why_unsound(&one.launch.record).is_none())
        .count();
    let faults = [
        (unfinished, "did not complete"),
        (unsound, "had a partial recording or a failed audit"),
    ];
    for (count, fault) in faults.into_iter().filter(|(count, _)| *count > 0) {
        parts.push(format!(
            "{count} of {} {fault}",
            counted(launches, "launch")
        ));
    }
    format!("NOT MET: {}.", parts.join("; "))
}
