//! A baseline against a candidate.

use gctest_analysis::units::{self, counted};
use gctest_analysis::{Comparison, Launches, Verdict};

use super::{change_text, each_launch, margin_note, median, title};
use crate::document::{Cell, Document, Table};
use crate::views::{NO_VALUE, metric_label};

/// The most metrics that the opening sentence names.
const NAMED: usize = 3;

pub fn comparison(comparison: &Comparison) -> Document {
    let sides = [("A", &comparison.baseline), ("B", &comparison.candidate)];
    let mut document = Document::new(title([&comparison.baseline]), answer(comparison));
    document.warnings(comparison.warnings.clone());
    document.facts(facts(comparison, sides));

    let judged = comparison.metrics.iter().map(|change| {
        let (estimate, interval) = change_text(change);
        let [a, b] = [change.baseline, change.candidate].map(|median| change.unit.format(median));
        let texts = [metric_label(&change.name).into(), a, b, estimate, interval];
        [&texts.map(Cell::from)[..], &[Cell::verdict(change.verdict)]].concat()
    });
    let context = comparison
        .baseline
        .metrics
        .iter()
        .filter(|metric| !metric.is_cost)
        .map(|metric| {
            let [a, b] = sides.map(|(_, side)| median(side, &metric.name));
            let texts = [
                metric_label(&metric.name),
                &a,
                &b,
                NO_VALUE,
                NO_VALUE,
                NO_VALUE,
            ];
            texts.map(Cell::from).into()
        });
    document.table(Table::new(
        ["metric", "A", "B", "change", "interval", "verdict"],
        judged.chain(context),
    ));
    document.note(margin_note(comparison.margin));

    document.charts(&sides, &sides.map(|(name, side)| each_launch(name, side)));
    document
}

fn facts(comparison: &Comparison, sides: [(&str, &Launches); 2]) -> Vec<(String, String)> {
    let side = |(name, side): (&str, &Launches)| {
        (
            name.into(),
            format!("{}, {}", side.label, counted(side.counted.len(), "launch")),
        )
    };
    let mut facts: Vec<_> = sides.map(side).into();
    let contrasts = comparison.differences.iter();
    facts.extend(contrasts.map(|contrast| {
        (
            contrast.what.into(),
            format!("A: {}; B: {}", contrast.baseline, contrast.candidate),
        )
    }));
    if comparison.differences.is_empty() {
        facts.push((
            "differences".into(),
            "none recorded in runtime, settings or device".into(),
        ));
    }
    facts
}

fn answer(comparison: &Comparison) -> String {
    let with = |verdict| {
        comparison
            .metrics
            .iter()
            .filter(move |change| change.verdict == verdict)
    };
    let named = |verdict| {
        let each = with(verdict)
            .take(NAMED)
            .map(|change| format!("{} {}", metric_label(&change.name), change_text(change).0));
        let more = with(verdict)
            .count()
            .checked_sub(NAMED)
            .filter(|&more| more > 0)
            .map(|more| format!("and {more} more"));
        each.chain(more).collect::<Vec<_>>().join(", ")
    };
    let margin = units::percent(comparison.margin);
    let undecided = with(Verdict::Inconclusive).count();
    let all = counted(comparison.metrics.len(), "metric");
    match comparison.verdict {
        Verdict::Worse if with(Verdict::Better).next().is_some() => {
            format!(
                "B is worse than A: {}. It gains in {}.",
                named(Verdict::Worse),
                named(Verdict::Better)
            )
        }
        Verdict::Worse => format!("B is worse than A: {}.", named(Verdict::Worse)),
        Verdict::Better if undecided > 0 => format!(
            "B is better than A: {}; {undecided} of {all} undecided.",
            named(Verdict::Better)
        ),
        Verdict::Better => format!("B is better than A: {}.", named(Verdict::Better)),
        Verdict::Same => format!("B is the same as A, within {margin} on every metric."),
        Verdict::Inconclusive if comparison.enough_launches => {
            format!(
                "The comparison is inconclusive on {undecided} of {all}: more launches, a quieter machine or a wider --margin would decide."
            )
        }
        Verdict::Inconclusive => format!(
            "The comparison is inconclusive: it needs at least {} launches a side.",
            comparison.launches_needed
        ),
    }
}
