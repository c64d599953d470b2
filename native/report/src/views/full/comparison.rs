//! A baseline against a candidate.

use gctest_analysis::units::{self, counted};
use gctest_analysis::{Comparison, Launches, Verdict};

use super::{
    change_text, each_launch, explain_changes, failed_launches, is_always_zero, median, title,
    verdict_cell,
};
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
        [&texts.map(Cell::from)[..], &[verdict_cell(change)]].concat()
    });
    let context = comparison
        .baseline
        .metrics
        .iter()
        .filter(|metric| {
            !comparison
                .metrics
                .iter()
                .any(|change| change.name == metric.name)
        })
        .filter(|metric| !is_always_zero(&metric.name, sides.map(|(_, side)| side)))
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
    explain_changes(&mut document, comparison.metrics.iter(), comparison.margin);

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
            "none recorded in runtime, settings, device, limits or variables".into(),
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
    let failures = comparison.failures;
    let failed = |verdict| {
        let (name, failed, side, other) = match verdict {
            Verdict::Worse => (
                "its",
                failures.candidate,
                &comparison.candidate,
                failures.baseline,
            ),
            _ => (
                "A's",
                failures.baseline,
                &comparison.baseline,
                failures.candidate,
            ),
        };
        let share = failed_launches(failed, side).replacen(" of ", &format!(" of {name} "), 1);
        (failures.verdict == Some(verdict))
            .then(|| format!("{share}, against {other} on the other side"))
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
        let metrics = each.chain(more).collect::<Vec<_>>().join(", ");
        let parts = failed(verdict).into_iter().chain([metrics]);
        parts
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join("; ")
    };
    let margin = units::percent(comparison.margin);
    let undecided = with(Verdict::Inconclusive).count();
    let all = counted(comparison.metrics.len(), "metric");
    let answer = match comparison.verdict {
        Verdict::Worse if !named(Verdict::Better).is_empty() => {
            format!(
                "B is worse than A: {}. It gains: {}.",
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
        Verdict::Inconclusive if !named(Verdict::Better).is_empty() => format!(
            "The comparison is inconclusive, since B does not always complete. When it does, it gains: {}.",
            named(Verdict::Better)
        ),
        Verdict::Inconclusive => {
            format!(
                "The comparison is inconclusive on {undecided} of {all}: {}.",
                what_would_decide(comparison)
            )
        }
    };
    match failures.verdict {
        None if failures.candidate > 0 => format!(
            "{answer} Launches failed on both sides: {} of A's and {} of B's.",
            failures.baseline, failures.candidate
        ),
        None if failures.baseline > 0 => format!(
            "{answer} In A, {}.",
            failed_launches(failures.baseline, &comparison.baseline)
        ),
        _ => answer,
    }
}

fn what_would_decide(comparison: &Comparison) -> String {
    let open = || {
        comparison
            .metrics
            .iter()
            .filter(|change| change.verdict == Verdict::Inconclusive)
    };
    let needs = || open().filter_map(|change| change.launches_to_decide);
    if let Some(reason) = open().find_map(|change| change.reason.as_ref()) {
        return reason.clone();
    } else if !comparison.enough_launches {
        return format!(
            "it needs at least {} launches a side",
            comparison.launches_needed
        );
    }
    let others = "a quieter machine or a wider --margin";
    match needs().min().zip(needs().max()) {
        Some((_, most)) if needs().count() == open().count() => {
            format!("about {most} launches a side would decide, or fewer with {others}")
        }
        Some((least, _)) => {
            format!("about {least} launches a side would decide some; the rest need {others}")
        }
        None => format!("the change is too near the margin to decide without {others}"),
    }
}
