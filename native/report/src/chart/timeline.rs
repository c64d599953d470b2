//! One launch on a shared time axis: its pauses, heap, allocation rate and missed frames.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use gctest_analysis::allocation;
use gctest_analysis::stalls::{self, StallCause};
use gctest_analysis::units::{self, Unit};
use gctest_explain::{Cause, Explanation, why};
use gctest_record::{Collection, Pause, Record};
use itertools::Itertools;
use serde_json::{Value, json};

use super::axis::Scale;
use super::figure::{Figure, colour_of};
use super::pauses::{against_time, series};
use super::plot::{BARS, Data, plot};
use super::runs::{MEMORY, TIME, memory_layers};
use super::{Limits, Shape};
use crate::figures;
use crate::table::Table;

/// A pause takes under 45 bytes of the page, which keeps it under 5 MB.
const MOST_PAUSES: usize = 100_000;
/// Of those, how many are kept for their place in time and not for their length.
const SPREAD_PAUSES: usize = 10_000;
/// In a series of any other lane.
const MOST_POINTS: usize = 4_000;
const RATE_STEPS: usize = 200;
/// For the picture that needs no script.
const LIMITS: Limits = Limits {
    marks: 2_500,
    ticks: 5,
};
const LONGEST_LISTED: usize = 10;

/// Names and colours: those of [`Collection::generations`], then the whole for a record without them.
pub(crate) const HEAPS: [(&str, &str); 6] = [
    ("gen0", "gen0"),
    ("gen1", "gen1"),
    ("gen2", "gen2"),
    ("large objects", "large"),
    ("pinned objects", "pinned"),
    ("all generations", "neutral"),
];
/// From the top down. The young generations change most, so they lie on the others.
const STACK: [usize; 6] = [5, 0, 1, 4, 3, 2];

#[derive(Clone, Debug)]
pub(crate) struct Timeline {
    /// The first holds the pauses.
    pub lanes: Vec<Figure>,
    pub reading: String,
    /// The program's own, for the picture that needs no script: each one's place across, from 0 to 1.
    pub marks: Vec<(f64, String)>,
    /// `timeline.js` knows its columns by their headings.
    pub longest: Table,
    /// JSON for `timeline.js`.
    pub data: String,
}

struct Lane {
    title: &'static str,
    unit: Unit,
    series: Vec<(Data, &'static str)>,
}

impl Timeline {
    /// `None` for a record without pauses.
    pub fn new(record: &Record, explanation: &Explanation) -> Option<Self> {
        record.collections()?;
        let (mut pauses, end_ns) = (record.pauses(), record.end_ns().max(1));
        let mut reading = String::from(
            "Each bar is one stop of all managed threads. Where bars crowd, the longest is drawn.",
        );
        let rate = rate_lane(record);
        let has_rate = rate.series.iter().any(|(data, _)| !data.points.is_empty());
        if has_rate && pauses.iter().any(|(_, collection)| collection.background) {
            reading += " The allocation rate can miss large objects that were allocated during a background collection.";
        }
        if pauses.len() > MOST_PAUSES {
            let all = units::count(pauses.len() as u64);
            let shortest = thin(&mut pauses);
            reading += &format!(
                " Of {all} pauses, this page holds every one longer than {}, and the longest of each stretch of the others.",
                units::nanos(shortest)
            );
        }

        // The script makes the first lane from the list of pauses.
        let mut lanes = vec![pause_lane(&pauses, end_ns)?];
        let mut lane_data =
            vec![json!({"unit": Unit::Ns, "scale": 1e3, "filled": false, "series": []})];
        for lane in [
            stall_lane(record),
            heap_lane(record),
            Lane::new(MEMORY, Unit::Bytes, memory_layers(record)),
            rate,
            frame_lane(record),
        ] {
            let data = lane.data(end_ns);
            if let Some(figure) = lane.figure(end_ns) {
                lanes.push(figure);
                lane_data.push(data);
            }
        }
        let mut data = pause_data(&pauses, explanation);
        (data["end_ns"], data["lanes"]) = (end_ns.into(), lane_data.into());
        data["clock"] = record.clock_at(0).into();
        let marks = record.marks.iter().filter(|mark| mark.at_ns <= end_ns);
        data["marks"] = marks
            .clone()
            .map(|mark| json!([mark.at_ns, mark.name]))
            .collect();
        if !record.marks.is_empty() {
            reading += " A dotted line is a mark that the program made. Where marks crowd, zoom in for their names.";
        }
        let marks = marks.map(|mark| (mark.at_ns as f64 / end_ns as f64, mark.name.clone()));
        Some(Self {
            marks: marks.take(LIMITS.marks).collect(),
            lanes,
            reading,
            longest: longest(record, explanation),
            data: data.to_string(),
        })
    }
}

/// Keeps [`MOST_PAUSES`], and gives the length above which none was dropped.
fn thin(pauses: &mut Vec<(&Pause, &Collection)>) -> u64 {
    let mut lengths: Vec<_> = pauses
        .iter()
        .map(|(pause, _)| Reverse(pause.duration_ns))
        .collect();
    let Reverse(bound) = *lengths.select_nth_unstable(MOST_PAUSES - SPREAD_PAUSES).1;
    let stretches = pauses.chunks(pauses.len().div_ceil(SPREAD_PAUSES));
    let kept = stretches.flat_map(|stretch| {
        let longest = (0..stretch.len()).max_by_key(|&at| stretch[at].0.duration_ns);
        let kept = stretch
            .iter()
            .enumerate()
            .filter(move |&(at, (pause, _))| pause.duration_ns > bound || Some(at) == longest);
        kept.map(|(_, pair)| *pair)
    });
    *pauses = kept.collect();
    bound
}

fn pause_lane(pauses: &[(&Pause, &Collection)], end_ns: u64) -> Option<Figure> {
    let series = series(pauses, BARS, figures::kind);
    let (chart, _) = against_time(series, (TIME, end_ns), 0.0, LIMITS)?;
    let kinds = pauses
        .iter()
        .map(|(_, one)| (figures::kind(one), colour_of(one)));
    Some(Figure::new(chart, "", kinds.collect()))
}

/// The size of each of [`HEAPS`] before and after each collection, in time order.
pub(crate) fn heap_sizes(record: &Record) -> Vec<(u64, [Option<u64>; 6])> {
    let mut sizes = Vec::new();
    for collection in record.collections().unwrap_or_default() {
        let Some(start_ns) = collection.began_ns() else {
            continue;
        };
        let generation = |at: usize| collection.generations.get(at).filter(|_| at < 5);
        // A background collection that begins in a young one's pause has the sizes from before that one.
        let first_pause_ns = collection.pauses.first().map(|pause| pause.start_ns);
        if !collection.background || first_pause_ns == Some(start_ns) {
            let before = std::array::from_fn(|at| generation(at)?.before_bytes);
            sizes.push((start_ns, before));
        }
        let mut after: [_; 6] = std::array::from_fn(|at| Some(generation(at)?.after_bytes));
        after[5] = collection
            .heap_after_bytes
            .filter(|_| collection.generations.is_empty());
        let length_ns = collection.total_ns.unwrap_or(collection.pause_ns());
        sizes.push((start_ns.saturating_add(length_ns), after));
    }
    sizes.retain(|(_, sizes)| sizes.iter().any(Option::is_some));
    if sizes.is_empty() {
        let samples = record.heap_samples.iter();
        let whole = |bytes| [None, None, None, None, None, Some(bytes)];
        sizes.extend(samples.map(|sample| (sample.at_ns, whole(sample.in_use_bytes))));
    }
    sizes.sort_by_key(|(at_ns, _)| *at_ns);
    sizes
}

fn heap_lane(record: &Record) -> Lane {
    let sizes = heap_sizes(record);
    let series = (0..STACK.len()).filter_map(|layer| {
        let (name, colour) = HEAPS[STACK[layer]];
        let top = |each: &[Option<u64>; 6]| {
            STACK[layer..]
                .iter()
                .filter_map(|&at| each[at])
                .map(|size| size as f64)
                .sum()
        };
        let used = sizes.iter().any(|(_, each)| each[STACK[layer]] > Some(0));
        let points = sizes.iter().map(|(at_ns, each)| (*at_ns as f64, top(each)));
        used.then(|| (Data::new(name, Shape::Line, points), colour))
    });
    Lane::new("Heap size", Unit::Bytes, series)
}

fn rate_lane(record: &Record) -> Lane {
    let title = "Allocation rate";
    let mut steps = allocation::rates(record, RATE_STEPS);
    let seen: f64 = steps
        .iter()
        .map(|(span, rate)| rate * (span.end - span.start) as f64 / 1e9)
        .sum();
    // Background collections give no rate, and the gap that they leave would read as an idle program.
    let each = record.collections().unwrap_or_default().iter();
    let counted = gctest_record::total(each.filter_map(|one| one.allocated_bytes));
    let all = record.audit.allocated_bytes.unwrap_or(counted) as f64;
    if seen < all / 2.0
        && record
            .collections()
            .is_some_and(|all| all.iter().any(|one| one.background))
    {
        steps.clear();
    }
    let points = steps
        .into_iter()
        .flat_map(|(span, rate)| [(span.start as f64, rate), (span.end as f64, rate)]);
    let series = [(Data::new(title, Shape::Line, points), "neutral")];
    Lane::new(title, Unit::BytesPerSecond, series)
}

fn stall_lane(record: &Record) -> Lane {
    let mut all = stalls::explain(record).unwrap_or_default();
    all.sort_by_key(|each| each.stall.start_ns);
    let series = StallCause::ALL
        .into_iter()
        .zip(["gen2", "large", "neutral", "missed"]);
    let series = series.map(|(cause, colour)| {
        let own = all.iter().filter(|each| each.cause == cause);
        let points = own.map(|each| (each.stall.start_ns as f64, each.stall.duration_ns as f64));
        (Data::new(cause.label(), BARS, points), colour)
    });
    Lane::new("UI stalls", Unit::Ns, series)
}

fn frame_lane(record: &Record) -> Lane {
    let title = "Missed frames: from when each was due until it ended";
    let missed = record.frames.iter().flat_map(|frames| &frames.missed);
    let missed = missed.sorted_by_key(|frame| frame.due_ns);
    let points = missed.map(|frame| (frame.due_ns as f64, frame.latency_ns as f64));
    let series = [(Data::new(title, BARS, points), "missed")];
    Lane::new(title, Unit::Ns, series)
}

impl Lane {
    fn new(
        title: &'static str,
        unit: Unit,
        series: impl IntoIterator<Item = (Data, &'static str)>,
    ) -> Self {
        let drawn = series.into_iter().filter(|(one, _)| !one.points.is_empty());
        Self {
            title,
            unit,
            series: drawn.collect(),
        }
    }
    fn is_stacked(&self) -> bool {
        self.series
            .iter()
            .any(|(series, _)| series.shape == Shape::Line)
    }

    fn data(&self, end_ns: u64) -> Value {
        let scale = if self.unit == Unit::Ns { 1e3 } else { 1024.0 };
        let top = self.series.first().map_or(&[][..], |(top, _)| &top.points);
        let series = self.series.iter().map(|(series, colour)| {
            // The layers of a stack must keep the same moments.
            let kept = extremes(if self.is_stacked() { top } else { &series.points }, end_ns);
            let points = kept.iter().map(|&at| series.points[at]);
            let heights: Vec<_> = points.clone().map(|point| (point.1 / scale).round() as u64).collect();
            json!({"name": series.name, "colour": colour, "x": steps(points.map(|point| point.0 as u64 / 1000)), "y": heights})
        });
        json!({"unit": self.unit, "scale": scale, "filled": self.is_stacked(), "series": series.collect::<Vec<_>>()})
    }

    fn figure(self, end_ns: u64) -> Option<Figure> {
        let stacked = self.is_stacked();
        let colours = self
            .series
            .iter()
            .map(|(series, colour)| (series.name.clone(), *colour))
            .collect();
        let x = Scale::between(TIME, Unit::Ns, 0.0, end_ns as f64, LIMITS.ticks);
        let data = self.series.into_iter().map(|(series, _)| series).collect();
        let chart = plot(self.title, x, ("height", self.unit), data, LIMITS)?;
        Some(Figure {
            stacked,
            ..Figure::new(chart, "", colours)
        })
    }
}

/// The places of about [`MOST_POINTS`] at most: the lowest and the highest of each stretch of time.
fn extremes(points: &[(f64, f64)], end_ns: u64) -> Vec<usize> {
    let all = Vec::from_iter(0..points.len());
    if all.len() <= MOST_POINTS {
        return all;
    }
    let stretch =
        |&at: &usize| ((points[at].0 / end_ns as f64).min(1.0) * MOST_POINTS as f64 / 2.0) as usize;
    let by_height = |a: &&usize, b: &&usize| points[**a].1.total_cmp(&points[**b].1);
    let ends = |places: &[usize]| {
        places
            .iter()
            .minmax_by(by_height)
            .into_option()
            .map(|(&low, &high)| [low, high])
    };
    let stretches = all.chunk_by(|a, b| stretch(a) == stretch(b));
    Vec::from_iter(BTreeSet::from_iter(stretches.filter_map(ends).flatten()))
}

/// Each value less the one before it, which takes fewer digits.
fn steps(values: impl Iterator<Item = u64>) -> Vec<i64> {
    let step = |before: &mut u64, value: u64| {
        Some(value.wrapping_sub(std::mem::replace(before, value)) as i64)
    };
    values.scan(0, step).collect()
}

/// A column for each fact. Words are stored once, in `kinds`.
fn pause_data<'a>(pauses: &[(&Pause, &'a Collection)], explanation: &Explanation) -> Value {
    let (mut kinds, mut positions) = (Vec::new(), HashMap::new());
    let kind = |&(_, collection): &(&Pause, &'a Collection)| {
        let words = (
            figures::kind(collection),
            (
                why(collection),
                explanation.cause_of(collection).map_or("", Cause::label),
            ),
        );
        *positions.entry(words).or_insert_with_key(|(name, (reason, cause))| {
            kinds.push(json!({"name": name, "colour": colour_of(collection), "reason": reason.to_string(), "cause": cause}));
            kinds.len() - 1
        })
    };
    let kind: Vec<_> = pauses.iter().map(kind).collect();
    let of_pause = |figure: fn(&Pause) -> u64| pauses.iter().map(move |(pause, _)| figure(pause));
    let kib = |figure: fn(&Collection) -> Option<u64>| -> Vec<_> {
        pauses
            .iter()
            .map(|(_, collection)| Some(figure(collection)?.saturating_add(512) / 1024))
            .collect()
    };
    json!({"kinds": kinds, "pauses": {
        "index": steps(pauses.iter().map(|(_, collection)| collection.index)),
        "start": steps(of_pause(|pause| pause.start_ns / 1000)),
        "length": Vec::from_iter(of_pause(|pause| pause.duration_ns)),
        "suspend": Vec::from_iter(of_pause(|pause| pause.suspend_ns)),
        "promoted": kib(|collection| collection.promoted_bytes),
        "heap": kib(|collection| collection.heap_after_bytes),
        "kind": kind,
    }})
}

pub(crate) fn longest(record: &Record, explanation: &Explanation) -> Table {
    let columns = [
        "collection",
        "kind",
        "reason",
        "cause",
        "at",
        "time of day",
        "pause",
        "promoted",
        "heap after",
    ];
    let all = || record.collections().into_iter().flatten();
    let has_causes = all().any(|one| explanation.cause_of(one).is_some());
    let rows = record
        .longest_pauses(LONGEST_LISTED)
        .into_iter()
        .map(|(pause, collection)| {
            let size = |bytes: Option<u64>| bytes.map_or("-".into(), units::bytes);
            vec![
                collection.index.to_string(),
                figures::kind(collection),
                why(collection).to_string(),
                explanation
                    .cause_of(collection)
                    .map_or("-", Cause::label)
                    .into(),
                figures::moment(pause.start_ns),
                record.clock_at(pause.start_ns).unwrap_or_default(),
                units::nanos(pause.duration_ns),
                size(collection.promoted_bytes),
                size(collection.heap_after_bytes),
            ]
        });
    Table::new(columns, rows)
        .words(3 + usize::from(has_causes))
        .keeping("cause", has_causes)
        .keeping("time of day", record.measured_from.is_some())
        .keeping("promoted", all().any(|one| one.promoted_bytes.is_some()))
        .keeping(
            "heap after",
            all().any(|one| one.heap_after_bytes.is_some()),
        )
}
