//! The charts of a report, for one launch or for a few side by side.

use gctest_analysis::units::Unit;
use gctest_analysis::{Launches, Percentile, Sample, metric};
use gctest_record::{MemorySample, Record};
use itertools::Itertools;

use super::axis::Scale;
use super::figure::{COLOURS, Colours, Figure, colour_of};
use super::pauses::{against_time, series};
use super::plot::{Data, plot};
use super::record::heap_lines;
use super::{Chart, Limits, Shape};
use crate::figures;

pub(super) const TIME: &str = "time into the run";
pub(super) const MEMORY: &str = "Resident memory";
const LIMITS: Limits = Limits {
    marks: 1_500,
    ticks: 6,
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
type NamedRecord<'a> = (&'a str, &'a Record);

/// The launches of one configuration, and their name in a legend.
pub(crate) type NamedSet<'a> = (&'a str, &'a Launches);

const BY_RANK: &str = "The length that this share of the pauses stay within, as in the table. With few pauses, the high percentiles are the longest pause.";
const MEDIAN_BY_RANK: &str = "The length that this share of a launch's pauses stay within. Each point is the median over launches, as in the table.";
const MMU: &str = "In the worst stretch of this length, the share of time in which the program ran. Higher is better.";

/// Each chart that a few launches have figures for.
pub(crate) fn side_by_side(sets: &[NamedSet]) -> Vec<Figure> {
    let typical = sets
        .iter()
        .filter_map(|&(name, set)| Some(((name, set.typical()?), set)));
    let (runs, sets): (Vec<_>, Vec<_>) = typical.take(COLOURS).unzip();
    let runs = &runs[..];
    let samples = runs
        .iter()
        .zip(sets)
        .map(|(&(name, _), set)| (name.into(), pauses_of(set)));
    let charts = [
        (
            timeline(runs),
            "Each mark is one stop of all managed threads. The charts against time show the launch with the median pause total, for the first six rows or sides.",
        ),
        (percentiles(samples), MEDIAN_BY_RANK),
        (heap(runs), "The managed heap only, not the whole process."),
        (utilisation(runs), MMU),
    ];
    // By name, since a launch that lacks a figure would shift the colours of those after it.
    let classes = [
        "series-0", "series-1", "series-2", "series-3", "series-4", "series-5",
    ];
    // Of two launches with one name, the first gives the colour.
    let named = runs.iter().map(|(name, _)| (*name).to_owned()).zip(classes);
    figures(charts, &named.rev().collect()).collect()
}

fn pauses_of(set: &Launches) -> Vec<Sample> {
    set.records().filter_map(figures::pauses).collect()
}

/// Those of `charts` that exist, each with how to read it.
fn figures<const COUNT: usize>(
    charts: [(Option<Chart>, &'static str); COUNT],
    colours: &Colours,
) -> impl Iterator<Item = Figure> {
    let figure =
        |(chart, reading): (Option<_>, _)| Some(Figure::new(chart?, reading, colours.clone()));
    charts.into_iter().filter_map(figure)
}

/// What the timeline of `record`, which stands for `set`, does not show.
pub(crate) fn of_one(record: &Record, set: &Launches) -> Vec<Figure> {
    let several = set.counted.len() > 1;
    let collections = record.collections().filter(|_| !several);
    let kinds = figures::by_kind(collections.unwrap_or_default());
    let mut colours: Colours = kinds
        .iter()
        .map(|(kind, all)| (kind.clone(), colour_of(all[0])))
        .collect();
    colours.extend(["all", "the launch above", "footprint"].map(|name| (name.into(), "neutral")));
    let all = (kinds.len() != 1).then(|| match several {
        true => ("all".into(), pauses_of(set)),
        false => ("all".into(), Vec::from_iter(figures::pauses(record))),
    });
    let samples = kinds
        .into_iter()
        .map(|(kind, all)| (kind, Vec::from_iter(metric::pause_lengths(all))));
    let runs = [("the launch above", record)];
    let samples_only = record.collections().is_none_or(<[_]>::is_empty);
    let sampled = || {
        plot(
            "Heap over time",
            time_axis(&runs),
            ("size", Unit::Bytes),
            heap_lines(record, |_, sample| sample.at_ns as f64),
            LIMITS,
        )
    };
    let charts = [
        (
            percentiles(all.into_iter().chain(samples)),
            if several { MEDIAN_BY_RANK } else { BY_RANK },
        ),
        (utilisation(&runs), MMU),
        (
            samples_only.then(sampled).flatten(),
            "Footprint is the memory that the collector holds, free space included.",
        ),
    ];
    let memory = samples_only.then(|| memory_alone(record)).flatten();
    memory
        .into_iter()
        .chain(figures(charts, &colours))
        .collect()
}

/// The top edge and the colour of each layer of the resident memory, from the top down.
pub(super) fn memory_layers(record: &Record) -> [(Data, &'static str); 2] {
    let layer = |name, top: fn(&MemorySample) -> u64| {
        let samples = record.memory_samples.iter();
        Data::new(
            name,
            Shape::Line,
            samples.map(|sample| (sample.at_ns as f64, top(sample) as f64)),
        )
    };
    [
        (layer("the GC's heap", MemorySample::resident_bytes), "gen0"),
        (
            layer("outside the GC", |sample| {
                sample.resident_bytes() - sample.gc_bytes
            }),
            "neutral",
        ),
    ]
}

/// For a run with no collection, and so no timeline.
fn memory_alone(record: &Record) -> Option<Figure> {
    let layers = memory_layers(record).into_iter();
    let (colours, data) = layers
        .map(|(data, colour)| ((data.name.clone(), colour), data))
        .unzip();
    let chart = plot(
        MEMORY,
        time_axis(&[("", record)]),
        ("size", Unit::Bytes),
        data,
        LIMITS,
    )?;
    Some(Figure {
        stacked: true,
        ..Figure::new(chart, "The top edge is all that the process held.", colours)
    })
}

fn end_ns(runs: &[NamedRecord]) -> u64 {
    let ends = runs.iter().map(|(_, record)| record.end_ns());
    ends.max().unwrap_or(0)
}

fn time_axis(runs: &[NamedRecord]) -> Scale {
    Scale::between(TIME, Unit::Ns, 0.0, end_ns(runs) as f64, LIMITS.ticks)
}

fn timeline(runs: &[NamedRecord]) -> Option<Chart> {
    let each =
        |&(name, record): &NamedRecord| series(&record.pauses(), Shape::Points, |_| name.into());
    let series = runs.iter().flat_map(each).collect();
    let (chart, _) = against_time(series, (TIME, end_ns(runs)), 0.0, LIMITS)?;
    Some(Chart {
        title: "Pause timeline".into(),
        ..chart
    })
}

/// Each series comes with the pauses of each of its launches.
fn percentiles(series: impl Iterator<Item = (String, Vec<Sample>)>) -> Option<Chart> {
    let data = series.map(|(name, launches)| {
        let points = (0..)
            .zip(PERCENTILES)
            .filter_map(|(slot, (_, percentile))| {
                let each = launches.iter().map(|pauses| pauses.percentile(percentile));
                Some((f64::from(slot), Sample::new(each)?.median()))
            });
        Data::new(name, Shape::Line, points)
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
    // One sample makes no line.
    let sampled = runs.iter().all(|(_, record)| record.heap_samples.len() > 1);
    let line = |&(name, record): &NamedRecord| {
        let samples = record
            .heap_samples
            .iter()
            .map(|sample| (sample.at_ns, sample.footprint_bytes()));
        let collections = record.collections().unwrap_or_default().iter();
        let after = collections.filter_map(|collection| {
            Some((
                collection.pauses.last()?.end_ns(),
                collection.heap_after_bytes?,
            ))
        });
        let points = match sampled {
            true => samples.sorted(),
            false => after.sorted(),
        };
        let points = points.map(|(at_ns, bytes)| (at_ns as f64, bytes as f64));
        Data::new(name, Shape::Line, points)
    };
    let y_name = if sampled {
        "footprint, with free space"
    } else {
        "size after each collection"
    };
    plot(
        "Heap over time",
        time_axis(runs),
        (y_name, Unit::Bytes),
        runs.iter().map(line).collect(),
        LIMITS,
    )
}

fn utilisation(runs: &[NamedRecord]) -> Option<Chart> {
    let longest = end_ns(runs).max(1) as f64;
    let shortest = SHORTEST_WINDOW_NS.min(longest / 10.0).max(1.0);
    let data = runs.iter().filter_map(|&(name, record)| {
        let paused = metric::paused_time(record)?;
        let whole = record.wall_ns? as f64;
        let windows = (0..=WINDOWS).map(|step| {
            (shortest * (whole / shortest).powf(f64::from(step) / f64::from(WINDOWS))).min(whole)
        });
        let points =
            windows.filter_map(|window| Some((window, paused.minimum_utilisation(window as u64)?)));
        Some(Data::new(name, Shape::Line, points))
    });
    let x = Scale::decades("length of the stretch", shortest, longest);
    plot(
        "Minimum mutator utilisation (MMU)",
        x,
        ("share that the program ran", Unit::Share),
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
pub(crate) fn trade_offs(scatters: &[Scatter]) -> Vec<Figure> {
    let members = scatters.iter().flat_map(|scatter| &scatter.members);
    let metrics = || members.clone().flat_map(|(_, metrics)| metrics);
    let figure = |(name, unit)| {
        let reading = match metrics().any(|one| one.name == name && one.is_gain) {
            true => "Higher and further left is better.",
            false => "Lower and further left is better.",
        };
        Some(Figure::new(
            trade_off(scatters, name, unit)?,
            reading,
            Colours::new(),
        ))
    };
    let charts = [metric::speed(metrics()), (metric::PAUSE_MAX, Unit::Ns)];
    charts.into_iter().filter_map(figure).collect()
}

fn trade_off(scatters: &[Scatter], y_metric: &str, unit: Unit) -> Option<Chart> {
    let (mut labels, mut data) = (Vec::new(), Vec::new());
    for scatter in scatters {
        let points = scatter.members.iter().filter_map(|(label, metrics)| {
            let named = |name| metrics.iter().find(|metric| metric.name == name);
            let median = |name| Some(named(name)?.sample.median());
            let point = (median(metric::PEAK_RSS)?, median(y_metric)?);
            labels.push(label.clone());
            Some(point)
        });
        data.push(Data::new(scatter.name, Shape::Points, points));
    }
    let points = data.iter().flat_map(|series| &series.points);
    let (least, most) = points.map(|point| point.0).minmax().into_option()?;
    // Not from 0, or the marks would crowd into one corner.
    let room = ((most - least) / 8.0).max(most / 50.0);
    let x = Scale::between(
        "peak memory",
        Unit::Bytes,
        (least - room).max(0.0),
        most + room,
        5,
    );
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
