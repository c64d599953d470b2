use gctest_analysis::units::{Unit, count};

use super::{Answer, Grade, Measured, Results, cell};
use crate::document::Table;

const PATTERNS: [(&str, &str); 3] = [
    ("allocate", "allocate"),
    ("allocate_free", "allocate and free"),
    ("allocate_reallocate", "allocate and resize"),
];
const MODES: [&str; 2] = ["summary", "detail"];
/// A page fault costs about as much as tracking some hundreds of blocks.
const BLOCKS_PER_HARMLESS_FAULT: f64 = 1000.0;

pub(super) fn results(measured: Measured) -> Results {
    let (mut rows, mut ratios) = (Vec::new(), [const { Vec::new() }; MODES.len()]);
    for (pattern, label) in PATTERNS {
        for (threads, _) in measured.under(&format!("{pattern}/off/threads=")) {
            let median = |prefix, mode| {
                measured.median(&format!("{prefix}{pattern}/{mode}/threads={threads}"))
            };
            // 0 stands for the calling thread alone.
            let shown = if threads == "0" { "1" } else { threads };
            let mut row = vec![
                label.into(),
                shown.into(),
                cell(Unit::Ns, median("", "off")),
            ];
            for (mode, ratios) in MODES.iter().zip(&mut ratios) {
                let ratio = median("ratio_to_off/", mode).filter(|&ratio| ratio > 0.0);
                ratios.extend(ratio);
                let added = ratio.map(|ratio| format!("{:+.1}%", (ratio - 1.0) * 100.0));
                row.push(added.unwrap_or(super::NO_VALUE.into()));
            }
            rows.push(row);
        }
    }
    let conclusions = [
        on_cost(&ratios),
        on_page_faults(measured),
        on_counts(measured),
    ];
    let headings = [
        "pattern",
        "threads",
        "time untracked",
        "tracked by category",
        "by call site",
    ];
    let note = "Medians. Each round's tracked times are set against its own untracked time.";
    Results {
        answer: answer(&ratios),
        conclusions: conclusions.into_iter().flatten().collect(),
        tables: vec![(Table::new(headings, rows), note.into())],
        ..Results::default()
    }
}

fn mean(ratios: &[f64]) -> Option<f64> {
    let logarithms = ratios.iter().map(|ratio| ratio.ln());
    (!ratios.is_empty()).then(|| (logarithms.sum::<f64>() / ratios.len() as f64).exp())
}

fn answer(ratios: &[Vec<f64>; 2]) -> Option<Answer> {
    let ratio = mean(&ratios[0])?;
    let grade = match ratio {
        ..1.25 => Grade::Good,
        ..2.0 => Grade::Borderline,
        _ => Grade::Poor,
    };
    Some(Answer {
        figure: match (ratio - 1.0) * 100.0 {
            ..1.0 => "under 1%".into(),
            percent => format!("+{percent:.0}%"),
        },
        ..Answer::new(
            Unit::Number,
            ratio,
            "time for tracking",
            grade,
            &on_cost(ratios)?,
        )
    })
}

fn on_cost([by_category, by_site]: &[Vec<f64>; 2]) -> Option<String> {
    let added = |ratios: &[f64]| {
        mean(ratios).map(|mean| match (mean - 1.0) * 100.0 {
            ..1.0 => "less than 1%".into(),
            percent => format!("{percent:.0}%"),
        })
    };
    Some(format!(
        "Tracking native memory by category adds {} to the time that allocating takes, and tracking \
         it by call site adds {}.",
        added(by_category)?,
        added(by_site)?
    ))
}

fn on_page_faults(measured: Measured) -> Option<String> {
    let (faults, blocks) = (measured.median("page_faults")?, measured.option("blocks")?);
    (faults * BLOCKS_PER_HARMLESS_FAULT > blocks as f64).then(|| format!(
        "The real cost is higher: a pattern met {} page faults, whose time hides the tracker's.",
        count(faults as u64)
    ))
}

fn on_counts(measured: Measured) -> Option<String> {
    let checks = &measured.0.checks;
    (!checks.is_empty() && checks.iter().all(|check| check.passed()))
        .then(|| "The tracker's counts of blocks and bytes were exact, and nothing leaked.".into())
}
