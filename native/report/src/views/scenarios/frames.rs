use std::cmp::Reverse;
use std::collections::HashMap;

use gctest_analysis::units::{self, Unit, counted};
use gctest_record::{Frames, LatencySplit, MissedFrame, Record, Status};

use super::{Answer, Grade, Measured, Results, cell};
use crate::document::Table;
use crate::figures;

/// Below this percentage of the delay, a cause gets no advice.
const MOST: f64 = 50.0;
/// If DALi drew less than this share of the frames that were ready in time, drawing was slow too.
const ENOUGH_DRAWN: f64 = 0.9;

pub(super) fn results(record: &Record, most_rows: usize) -> Option<Results> {
    let mut frames = record.frames.clone()?;
    let work_ns = record.frame_work_ns();
    if frames.splits.len() != frames.missed.len() {
        frames.split_misses(work_ns, record.collections(), None);
    }
    let (blame, advice) = on_blame(record, &frames, work_ns).unzip();
    let drawn = Measured(record).median("drawn").map(|drawn| drawn as u64);
    let answer = Some(answer(&frames, drawn, blame.as_deref()));
    let scope = record.workload.ui_thread.then(|| on_drawing(drawn));
    let blame = blame.zip(advice).map(|(blame, advice)| blame + advice);
    let conclusions = [blame, scope, on_rate(record, &frames)];
    Some(Results {
        answer,
        conclusions: conclusions.into_iter().flatten().collect(),
        tables: vec![stutters(record, &frames, most_rows)],
        ..Results::default()
    })
}

fn answer(frames: &Frames, drawn: Option<u64>, blame: Option<&str>) -> Answer {
    let missed = frames.missed.len() as u64;
    let why = blame.unwrap_or("Nothing was recorded that could show why.");
    let (grade, sentence) = match missed {
        0 => (Grade::Good, "Every frame's work was done in time."),
        _ if missed <= frames.count / 100 => (Grade::Borderline, why),
        _ => (Grade::Poor, why),
    };
    let in_time = frames.count.saturating_sub(missed) as f64;
    let sentence = match drawn.filter(|&drawn| (drawn as f64) < ENOUGH_DRAWN * in_time) {
        Some(drawn) => format!(
            "{sentence} Drawing was slow: at most {} reached the screen.",
            counted(drawn as usize, "frame")
        ),
        None => sentence.into(),
    };
    Answer {
        figure: format!("{} of {}", units::count(missed), units::count(frames.count)),
        ..Answer::new(
            Unit::Count,
            missed as f64,
            "frames missed",
            grade,
            &sentence,
        )
    }
}

fn on_drawing(drawn: Option<u64>) -> String {
    let drawn = match drawn {
        Some(drawn) => format!(
            "drew at most {} meanwhile",
            counted(drawn as usize, "frame")
        ),
        None => "gave no count of the frames that it drew".into(),
    };
    format!(
        "A frame is missed when the UI thread's work, which is input and layout, ends late. \
        DALi, whose animations keep running through a pause on a thread of their own, {drawn}."
    )
}

/// Where the delay went, and any advice to follow that.
fn on_blame(record: &Record, frames: &Frames, work_ns: u64) -> Option<(String, &'static str)> {
    let first = frames.splits.first()?;
    let shares = frames.delay_percents(work_ns)?;
    let [paused, waited, other] = shares.map(|percent| format!("{percent}%"));
    let split = match (first.paused_ns, first.cpu_wait_ns) {
        (Some(_), Some(_)) => format!(
            "{paused} was the collector's pauses, {waited} waiting for a CPU, and {other} something else"
        ),
        (Some(_), None) => {
            format!("{paused} was the collector's pauses; waiting for a CPU was not measured")
        }
        (None, Some(_)) if figures::is_native(record) => format!("{waited} was waiting for a CPU"),
        (None, Some(_)) => {
            format!("{waited} was waiting for a CPU; without GC events, pauses are not known")
        }
        (None, None) => return None,
    };
    let advice = match shares[1] > MOST {
        true => " The machine was too busy: leave a CPU free for the frame thread.",
        false => "",
    };
    Some((format!("Of the missed frames' delay, {split}."), advice))
}

/// From what the workers counted. They allocate only while frames are drawn, but for long-lived data.
fn on_rate(record: &Record, frames: &Frames) -> Option<String> {
    let (profile, sizes) = (record.workload.profile.as_ref()?, record.object_sizes?);
    let seconds = frames.count as f64 * frames.period_ns as f64 / 1e9;
    let (mut real, mut buckets) = (0.0, 0.0);
    for counts in record.threads.iter().map(|thread| &thread.counts) {
        let nodes = counts.stress_nodes.iter().zip(sizes.node_bytes);
        let arrays: f64 = counts
            .stress_large_arrays
            .iter()
            .map(|&count| count as f64)
            .sum();
        real += nodes
            .map(|(&count, bytes)| count as f64 * bytes as f64)
            .sum::<f64>()
            + counts.stress_roots as f64 * sizes.node_bytes[0] as f64
            + arrays
                * (f64::from(profile.large_array_kib) * 1024.0 + sizes.array_header_bytes as f64);
        // A bucket plants one tree for each lifetime.
        buckets += counts.stress_roots as f64 / counts.stress_nodes_by_lifetime.len().max(1) as f64;
    }
    (record.status == Status::Completed && real > 0.0 && seconds > 0.0).then(|| {
        format!(
            "The workers really allocated {}/s, which is {}/s in the profile's nominal sizes.",
            Unit::Bytes.format(real / seconds),
            Unit::Bytes
                .format(buckets * f64::from(profile.bucket_mib) * f64::from(1 << 20) / seconds)
        )
    })
}

/// A row for each unbroken series of misses, the worst first.
fn stutters(record: &Record, frames: &Frames, most_rows: usize) -> (Table, String) {
    let misses: Vec<(&MissedFrame, &LatencySplit)> =
        frames.missed.iter().zip(&frames.splits).collect();
    let mut stutters: Vec<_> = misses
        .chunk_by(|a, b| a.0.frame.checked_add(1) == Some(b.0.frame))
        .filter_map(|series| Some((series, *series.iter().max_by_key(|miss| miss.0.latency_ns)?)))
        .collect();
    stutters.sort_by_key(|(_, (worst, _))| Reverse(worst.latency_ns));
    let collections = record.collections().unwrap_or_default().iter();
    let by_index: HashMap<_, _> = collections.map(|each| (each.index, each)).collect();

    let rows = stutters
        .iter()
        .take(most_rows)
        .map(|(series, (worst, split))| {
            let part = |ns: Option<u64>| cell(Unit::Ns, ns.map(|ns| ns as f64));
            let collection = worst.collection.and_then(|index| by_index.get(&index));
            vec![
                format!("{:.2} s", series[0].0.due_ns as f64 / 1e9),
                collection.map_or(super::NO_VALUE.into(), |found| {
                    format!(
                        "{} ({}, {})",
                        found.index,
                        figures::kind(found),
                        found.reason
                    )
                }),
                units::count(series.len() as u64),
                units::nanos(worst.latency_ns),
                part(split.paused_ns),
                part(split.cpu_wait_ns),
                units::nanos(split.rest_ns),
            ]
        });
    let headings = [
        "stutter at",
        "collection to blame",
        "missed",
        "worst frame",
        "paused",
        "CPU wait",
        "the rest",
    ];
    let mut note =
        "The last three add up to the worst frame's latency; the rest includes its own work."
            .to_owned();
    if stutters.len() > most_rows {
        let more = counted(stutters.len() - most_rows, "shorter stutter");
        note += &format!(" `gctest report` lists {more}.");
    }
    (Table::new(headings, rows).words(2), note)
}
