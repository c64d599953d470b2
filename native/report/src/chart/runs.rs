//! The charts of a report, for one launch or for a few side by side.

use gctest_analysis::units::Unit;
use gctest_analysis::{Percentile, metric};
use gctest_record::{Collection, Record};

use super::axis::Scale;
use super::plot::{Data, plot};
use super::record::heap_lines;
use super::{Chart, Limits, Shape};
use crate::figures;

/// As many as the page has colours.
const MOST_RUNS: usize = 6;
const LIMITS: Limits = Limits {
    marks: 1_500,
    ticks: 7,
};
const PERCENTILES: [(&str, Percentile); 7] = [
    ("50", Percentile::P50),
    ("75", Percentile::P75),
    ("90", Percentile::P90),
    ("95", Percentile::P95),
    ("99", Percentile::P99),
    ("99.9", Percentile::P99_9),
    ("max", Percentile::MAX),
];
const SHORTEST_WINDOW_NS: f64 = 1e6;
const WINDOWS: u32 = 60;

/// A launch and its name in a legend.
pub(crate) type NamedRecord<'a> = (&'a str, &'a Record);

/// Each chart that the runs have figures for, with how to read it.
pub(crate) fn charts(runs: &[NamedRecord]) -> Vec<(Chart, &'static str)> {
    let runs = &runs[..runs.len().min(MOST_RUNS)];
    let subject = match runs {
        [_] => {
            "Each mark is one stop of all managed threads. Where marks crowd, the longest is kept."
        }
        _ => {
            "Each mark is one stop of all managed threads. This chart and those like it show the median launch of each row or side, for the first six."
        }
    };
    [
        (timeline(runs), subject),
        (percentiles(runs), "Pause lengths by nearest rank. A percentile that would only repeat the maximum is left out."),
        (heap(runs), "Footprint is the memory that the collector holds, free space included."),
        (utilisation(runs), "The least share of any window of this length in which the program ran. Higher is better."),
    ]
    .into_iter()
    .filter_map(|(chart, reading)| Some((chart?, reading)))
    .collect()
}

fn longest_ns(runs: &[NamedRecord]) -> f64 {
    let ends = runs.iter().flat_map(|(_, record)| {
        let pauses = record
            .collections()
            .unwrap_or_default()
            .iter()
            .flat_map(|collection| &collection.pauses);
        pauses.map(|pause| pause.end_ns()).chain(record.wall_ns)
    });
    ends.max().unwrap_or(0) as f64
}

fn time_axis(runs: &[NamedRecord]) -> Scale {
    Scale::from_zero(
        "time into the run",
        Unit::Ns,
        longest_ns(runs),
        LIMITS.ticks,
    )
}

fn in_time_order(points: impl Iterator<Item = (u64, u64)>) -> Vec<(f64, f64)> {
    let mut points: Vec<_> = points.collect();
    points.sort_unstable();
    points
        .into_iter()
        .map(|(at_ns, value)| (at_ns as f64, value as f64))
        .collect()
}

fn pause_points<'a>(collections: impl IntoIterator<Item = &'a Collection>) -> Vec<(f64, f64)> {
    let pauses = collections
        .into_iter()
        .flat_map(|collection| &collection.pauses);
    in_time_order(pauses.map(|pause| (pause.start_ns, pause.duration_ns)))
}

fn timeline(runs: &[NamedRecord]) -> Option<Chart> {
    let data = if let [(_, record)] = runs {
        let kinds = figures::by_kind(record.collections()?);
        let pauses = kinds.into_iter().map(|(kind, collections)| {
            Data::new(kind, Shape::Bars { width: 0.0 }, pause_points(collections))
        });
        let missed = record
            .frames
            .iter()
            .flat_map(|frames| &frames.missed)
            .map(|frame| (frame.due_ns, frame.latency_ns));
        pauses
            .chain([Data::new(
                "latency of a missed frame",
                Shape::Points,
                in_time_order(missed),
            )])
            .collect()
    } else {
        let each = |&(name, record): &NamedRecord| {
            Data::new(
                name,
                Shape::Points,
                pause_points(record.collections().unwrap_or_default()),
            )
        };
        runs.iter().map(each).collect()
    };
    plot(
        "Pause timeline",
        time_axis(runs),
        ("pause", Unit::Ns),
        data,
        LIMITS,
    )
}

fn percentiles(runs: &[NamedRecord]) -> Option<Chart> {
    let data = runs.iter().filter_map(|&(name, record)| {
        let pauses = figures::pauses(record)?;
        let slots = PERCENTILES
            .iter()
            .enumerate()
            .filter(|(_, (_, percentile))| {
                pauses.resolves(*percentile) || *percentile == Percentile::MAX
            });
        let points =
            slots.map(|(slot, &(_, percentile))| (slot as f64, pauses.percentile(percentile)));
        Some(Data::new(
            format!("{name} (n = {})", pauses.count()),
            Shape::Line,
            points,
        ))
    });
    let x = Scale::labelled("percentile", &PERCENTILES.map(|(label, _)| label));
    plot(
        "Pause percentiles",
        x,
        ("pause", Unit::Ns),
        data.collect(),
        LIMITS,
    )
}

fn heap(runs: &[NamedRecord]) -> Option<Chart> {
    let after_collections = |name: &str, record: &Record| {
        let collections = record.collections().unwrap_or_default().iter();
        let sizes = collections.filter_map(|collection| {
            Some((
                collection.pauses.last()?.end_ns(),
                collection.heap_after_bytes?,
            ))
        });
        Data::new(name, Shape::Line, in_time_order(sizes))
    };
    let samples = |record: &Record| heap_lines(record, |_, sample| sample.at_ns as f64);
    let (y_name, data) = match runs {
        [(_, record)] => (
            "size",
            samples(record)
                .into_iter()
                .chain([after_collections("after each collection", record)])
                .collect(),
        ),
        _ if runs
            .iter()
            .all(|(_, record)| record.heap_samples.is_empty()) =>
        {
            (
                "size after each collection",
                runs.iter()
                    .map(|&(name, record)| after_collections(name, record))
                    .collect(),
            )
        }
        _ => {
            let footprint = |&(name, record): &NamedRecord<'_>| Data {
                name: name.into(),
                ..samples(record).swap_remove(0)
            };
            ("footprint", runs.iter().map(footprint).collect())
        }
    };
    plot(
        "Heap over time",
        time_axis(runs),
        (y_name, Unit::Bytes),
        data,
        LIMITS,
    )
}

fn utilisation(runs: &[NamedRecord]) -> Option<Chart> {
    let longest = longest_ns(runs).max(1.0);
    let shortest = SHORTEST_WINDOW_NS.min(longest / 10.0).max(1.0);
    let data = runs.iter().filter_map(|&(name, record)| {
        let paused = metric::paused_time(record)?;
        let whole = record.wall_ns? as f64;
        let windows = (0..=WINDOWS).map(|step| {
            (shortest * (whole / shortest).powf(f64::from(step) / f64::from(WINDOWS))).min(whole)
        });
        let points = windows.filter_map(|window| {
            Some((window, 100.0 * paused.minimum_utilisation(window as u64)?))
        });
        Some(Data::new(name, Shape::Line, points))
    });
    let x = Scale::decades("window", shortest, longest);
    plot(
        "Minimum mutator utilisation (MMU)",
        x,
        ("utilisation (%)", Unit::Number),
        data.collect(),
        LIMITS,
    )
}

/// A series in a trade-off plot: launches or cells, each with its metrics and perhaps a label.
pub(crate) struct Scatter<'a> {
    pub name: &'a str,
    pub members: Vec<(Option<String>, Vec<metric::Metric>)>,
}

/// Time, then the longest pause, against peak memory.
pub(crate) fn trade_offs(scatters: &[Scatter]) -> Vec<(Chart, &'static str)> {
    let members = scatters.iter().flat_map(|scatter| &scatter.members);
    let time = metric::speed(members.flat_map(|(_, metrics)| metrics));
    let charts = [time, (metric::PAUSE_MAX, Unit::Ns)]
        .into_iter()
        .filter_map(|(name, unit)| trade_off(scatters, name, unit));
    charts
        .map(|chart| (chart, "Lower and further left is better."))
        .collect()
}

fn trade_off(scatters: &[Scatter], y_metric: &str, unit: Unit) -> Option<Chart> {
    let (mut labels, mut data) = (Vec::new(), Vec::new());
    for scatter in scatters {
        let points = scatter.members.iter().filter_map(|(label, metrics)| {
            let median = |name| {
                Some(
                    metrics
                        .iter()
                        .find(|metric| metric.name == name)?
                        .sample
                        .median(),
                )
            };
            let point = (median(metric::PEAK_RSS)?, median(y_metric)?);
            labels.push(label.clone());
            Some(point)
        });
        data.push(Data::new(scatter.name, Shape::Points, points));
    }
    let widest = data
        .iter()
        .flat_map(|series| &series.points)
        .map(|point| point.0)
        .reduce(f64::max)?;
    let x = Scale::from_zero("peak memory", Unit::Bytes, widest, LIMITS.ticks);
    let y_name = metric::label(y_metric);
    let title = format!("Trade-off: {y_name} against memory");
    let mut chart = plot(
        &title,
        x,
        (y_name, unit),
        data,
        Limits {
            marks: usize::MAX,
            ..LIMITS
        },
    )?;
    for (mark, label) in chart
        .series
        .iter_mut()
        .flat_map(|series| &mut series.marks)
        .zip(labels)
    {
        mark.label = label;
    }
    Some(chart)
}
