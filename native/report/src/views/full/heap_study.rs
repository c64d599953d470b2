//! The minimum heap, and the cost of living near it.

use gctest_analysis::units::{self, counted};
use gctest_analysis::{HeapSize, HeapStudy, Launches, metric};

use super::{labels, measured, median, title, typical_runs};
use crate::chart::runs::Scatter;
use crate::document::{Document, Table};
use crate::views::NO_VALUE;

const FIGURES: [&str; 6] = [
    metric::MISSED_FRAMES,
    metric::WALL,
    metric::PAUSE_TOTAL,
    metric::PAUSE_MAX,
    metric::COLLECTIONS,
    metric::PEAK_RSS,
];

pub(super) fn heap_study(study: &HeapStudy) -> Document {
    let sets: Vec<&Launches> = study.sizes.iter().map(|size| &size.launches).collect();
    let search = &study.search;
    let answer = format!(
        "The minimum heap is {}: the run completes with that limit, and not with {}.",
        units::bytes(search.minimum_bytes),
        units::bytes(search.minimum_bytes.saturating_sub(search.step_bytes))
    );
    let mut document = Document::new(title(sets.iter().copied()), answer);
    document.warnings(study.warnings.clone());
    let conditions = sets
        .last()
        .and_then(|unlimited| unlimited.typical())
        .map(crate::views::record::conditions);
    document.facts(conditions.unwrap_or_default());

    let figures = measured(&FIGURES, &sets);
    let header = ["heap", "limit"]
        .into_iter()
        .chain(labels(&figures))
        .chain(["LBO", "CPU LBO"]);
    document.table(Table::new(
        header,
        study.sizes.iter().map(|size| row(size, &figures)),
    ));
    document.note(
        "Medians. LBO, the lower-bound overhead, is the time over the least time that any row spent outside pauses: \
         the collector costs at least this factor. CPU LBO is the CPU time over the least of any row.",
    );
    let members = sets
        .iter()
        .map(|launches| (Some(launches.label.clone()), launches.metrics.clone()))
        .collect();
    document.charts(
        &typical_runs(sets.iter().copied()),
        &[Scatter {
            name: "heap limit",
            members,
        }],
    );

    let probes = search.probes.iter().map(|probe| {
        let result = match &probe.failure {
            None => format!("passed {}", counted(probe.completed as usize, "launch")),
            Some(failure) => format!(
                "too small: launch {} {failure}",
                probe.completed.saturating_add(1)
            ),
        };
        vec![units::bytes(probe.limit_bytes), result]
    });
    document.table(Table {
        word_columns: 2,
        ..Table::new(["probe", "result"], probes)
    });
    document
}

fn row(size: &HeapSize, figures: &[&str]) -> Vec<String> {
    let mut row = vec![
        size.launches.label.clone(),
        size.limit_bytes.map_or(NO_VALUE.into(), units::bytes),
    ];
    row.extend(figures.iter().map(|name| median(&size.launches, name)));
    row.extend(
        [size.wall_overhead, size.cpu_overhead]
            .map(|ratio| ratio.map_or(NO_VALUE.into(), |ratio| format!("{ratio:.2}"))),
    );
    row
}
