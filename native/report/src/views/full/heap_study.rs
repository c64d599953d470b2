//! The minimum heap, and the cost of living near it.

use gctest_analysis::metric::Metric;
use gctest_analysis::units::{self, counted};
use gctest_analysis::{HeapSize, HeapStudy, Launches, metric};
use gctest_settings::{Collector, Knob};
use gctest_system::shell::Shell;

use super::paste::IN_PROJECT;
use super::{LINES, completed, median, title};
use crate::document::{Block, Document, Table};
use crate::views::NO_VALUE;

const FIGURES: [&str; 4] = [
    metric::PAUSE_TOTAL,
    metric::PAUSE_MAX,
    metric::COLLECTIONS,
    metric::PEAK_RSS,
];

pub(super) fn heap_study(study: &HeapStudy) -> Document {
    let sets: Vec<&Launches> = study.sizes.iter().map(|size| &size.launches).collect();
    let search = &study.search;
    let mut document = Document::new(title(sets.iter().copied()), answer(study));
    document.note(certainty(study));
    document.warnings(study.warnings.clone());
    let conditions = sets
        .last()
        .and_then(|unlimited| unlimited.typical())
        .map(crate::views::record::conditions);
    document.facts(conditions.unwrap_or_default());

    document.table(sizes(&study.sizes, &sets));
    document.note(
        "Medians, with the range of the launches for the first figure. LBO, the lower-bound overhead, is the time over the least time that any row spent outside pauses: \
         the collector costs at least this factor. CPU LBO is the CPU time over the least of any row.",
    );
    let limit = study.recommended_bytes;
    document.heading(LINES);
    let caption = format!(
        "To set {}, in the environment (.NET Core 3.1 reads only COMPlus_):",
        units::bytes(limit)
    );
    let names = ["DOTNET", "COMPlus"].map(|prefix| format!("{prefix}_GCHeapHardLimit"));
    let exports = names.map(|name| Shell::USUAL.export(&name, &format!("{limit:#X}")));
    document.code(caption, exports.into());
    if let Some(launch) = sets.iter().flat_map(|set| set.all()).next() {
        let setting = Vec::from_iter(Knob::HeapHardLimit.at(limit));
        document.blocks.push(Block::Code {
            caption: IN_PROJECT.into(),
            lines: Collector::of(&launch.record).project_lines(&setting),
        });
    }
    let points = sets
        .iter()
        .map(|&set| ("heap limit", set.label.clone(), set));
    document.study_charts(&sets, points);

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
    document.table(Table::new(["probe", "result"], probes).words(2));
    document
}

fn answer(study: &HeapStudy) -> String {
    let minimum = units::bytes(study.search.minimum_bytes);
    let finding = match study.at_minimum.failed {
        0 => format!("The minimum heap is {minimum}"),
        failed => format!(
            "The minimum heap is above {minimum}, where {} then failed",
            counted(failed as usize, "launch")
        ),
    };
    format!(
        "{finding}. Set a limit of {}, to leave room.",
        units::bytes(study.recommended_bytes)
    )
}

/// How far the two sizes can be trusted.
fn certainty(study: &HeapStudy) -> String {
    let (least, at_minimum) = (study.search.minimum_bytes, study.at_minimum);
    let below = least.saturating_sub(study.search.step_bytes);
    let [minimum, below, recommended] = [least, below, study.recommended_bytes].map(units::bytes);
    let tried = counted(
        at_minimum.completed.saturating_add(at_minimum.failed) as usize,
        "further launch",
    );
    let risk = at_minimum.failure_rate_bound.map_or(String::new(), |bound| {
        format!(", so up to {:.0}% of launches may still fail there (95% confidence); more --launches narrow that", (bound * 100.0).ceil())
    });
    let size = |limit| study.sizes.iter().find(|size| size.limit_bytes == limit);
    let at = |limit| Some(&size(limit)?.launches);
    let room = match at(Some(study.recommended_bytes)) {
        Some(launches) => {
            let (speed, _) = metric::speed(&launches.metrics);
            let unlimited = at(None).map_or(String::new(), |unlimited| {
                format!(" against {} with no limit", median(unlimited, speed))
            });
            let all = counted(launches.all().count(), "launch");
            format!(
                "At {recommended}, {} of {all} completed, with {} {}{unlimited}.",
                launches.counted.len(),
                metric::label(speed),
                median(launches, speed)
            )
        }
        None => format!(
            "{recommended} is half as much again as the least limit above every failure, and was not itself measured."
        ),
    };
    format!(
        "The run failed at {below}. At {minimum}, {} of {tried} completed{risk}. {room}",
        at_minimum.completed
    )
}

fn sizes(sizes: &[HeapSize], sets: &[&Launches]) -> Table {
    let mut table = Table::of("heap", sets.iter().map(|set| set.label.clone()));
    let limit = |size: &HeapSize| size.limit_bytes.map_or(NO_VALUE.into(), units::bytes);
    table.column("limit", sizes.iter().map(limit));
    table.column("completed", sets.iter().copied().map(completed));
    let (speed, _) = metric::speed(sets.iter().flat_map(|set| &set.metrics));
    let with_range = |set: &&Launches| match set.metric(speed) {
        Some(Metric { unit, sample, .. }) if sample.count() > 1 => {
            let [least, most] = [sample.values()[0], sample.max()].map(|value| unit.format(value));
            format!("{} ({least} to {most})", median(set, speed))
        }
        _ => median(set, speed),
    };
    table.column(metric::label(speed), sets.iter().map(with_range));
    let others = FIGURES.into_iter().filter(|&name| name != speed);
    table.medians(&Vec::from_iter(others), sets);
    let text = |ratio: Option<f64>| ratio.map_or(NO_VALUE.into(), |ratio| format!("{ratio:.2}"));
    table.column("LBO", sizes.iter().map(|size| text(size.wall_overhead)));
    table.column("CPU LBO", sizes.iter().map(|size| text(size.cpu_overhead)));
    table
}
