use gctest_analysis::Sample;
use gctest_analysis::units::{Unit, count, counted};

use super::{Answer, Grade, Measured, Results, cell, ratio, time, times};
use crate::document::Table;

/// A loop is singled out if it takes this many times as long to stop as a plain one.
const MUCH_SLOWER: f64 = 10.0;

/// One shape at one number of threads.
struct Case<'a> {
    shape: &'a str,
    threads: u32,
    stalls: u64,
    /// `None` without GC events.
    to_stop: Option<Sample>,
    rest_ns: Option<f64>,
}

impl Case<'_> {
    fn activity(&self, measured: Measured) -> &str {
        match (self.shape, measured.0.workload.spell("callee").as_deref()) {
            ("plain", _) => "a plain loop",
            ("calling", Some("empty")) => "a loop that calls an empty method",
            ("calling", _) => "a loop that calls a tiny method",
            ("allocating", _) => "a loop that allocates",
            ("native", _) => "native code",
            (other, _) => other,
        }
    }

    fn median_ns(&self) -> Option<f64> {
        self.to_stop.as_ref().map(super::median)
    }
}

pub(super) fn results(measured: Measured) -> Results {
    let cases = measured.under("stalls/").filter_map(|(name, stalls)| {
        let (shape, threads) = name.split_once("/threads=")?;
        Some(Case {
            shape,
            threads: threads.parse().ok()?,
            stalls: *stalls.samples.first()? as u64,
            to_stop: measured.sample(name),
            rest_ns: measured.median(&format!("gc_work/{name}")),
        })
    });
    let cases: Vec<_> = cases.collect();
    let stalls = on_stalls(measured, &cases).into_iter();
    let mut conclusions = Vec::from_iter(stalls.map(|sentences| sentences.join(" ")));
    conclusions.extend(on_fewest_threads(measured, &cases));
    conclusions.extend(on_crowding(measured, &cases));

    let rows = cases.iter().map(|case| {
        let requests = case.to_stop.as_ref().map_or(0, Sample::count) as u64;
        // A stalled request was ended at the deadline, so its time is a lower bound.
        let bounded = |ns: Option<f64>, cut_short: bool| match ns {
            Some(ns) if cut_short => format!("over {}", time(ns)),
            _ => cell(Unit::Ns, ns),
        };
        vec![
            case.activity(measured).into(),
            case.threads.to_string(),
            bounded(case.median_ns(), case.stalls >= requests.div_ceil(2)),
            bounded(case.to_stop.as_ref().map(Sample::max), case.stalls > 0),
            cell(Unit::Ns, case.rest_ns),
            count(case.stalls),
        ]
    });
    let headings = [
        "threads are in",
        "threads",
        "time to stop",
        "at worst",
        "rest of pause",
        "stalls",
    ];
    let note = "Medians. A stall is a request to stop that was still unanswered at the deadline.";
    Results {
        answer: answer(measured, &cases),
        conclusions,
        tables: vec![(Table::new(headings, rows), note.into())],
        ..Results::default()
    }
}

/// A stall, or else the slowest kind of loop with the fewest threads, where waiting for a CPU counts least.
fn answer(measured: Measured, cases: &[Case]) -> Option<Answer> {
    const CAPTION: &str = "to stop a thread";
    if let Some([stall, ..]) = on_stalls(measured, cases).first() {
        let ns = measured.option("deadline")? as f64 * 1e6;
        return Some(Answer {
            figure: format!("over {}", time(ns)),
            // A bound is no figure to compare.
            value: None,
            ..Answer::new(Unit::Ns, ns, CAPTION, Grade::Poor, stall)
        });
    }
    let fewest = cases.iter().map(|case| case.threads).min()?;
    let own = cases.iter().filter(|case| case.threads == fewest);
    let timed = own.filter_map(|case| Some((case, case.median_ns()?)));
    let (case, ns) = timed.max_by(|a, b| a.1.total_cmp(&b.1))?;
    Some(Answer::new(
        Unit::Ns,
        ns,
        CAPTION,
        Grade::of_pause(ns),
        &stopping(measured, case, ns),
    ))
}

fn stopping(measured: Measured, case: &Case, ns: f64) -> String {
    format!(
        "Stopping {} in {} takes {}.",
        counted(case.threads as usize, "thread"),
        case.activity(measured),
        time(ns)
    )
}

/// For each shape that stalled: what happened, what that means, and why.
fn on_stalls(measured: Measured, cases: &[Case]) -> Vec<[String; 3]> {
    let deadline = measured
        .option("deadline")
        .map_or("the deadline".into(), |ms| time(ms as f64 * 1e6));
    let on_shape = |cases: &[Case]| {
        let stalls = gctest_record::total(cases.iter().map(|case| case.stalls));
        let first = cases.iter().find(|case| case.stalls > 0)?;
        let cause = match first.shape {
            "calling" if first.threads < measured.0.environment.cpus => {
                "It is a defect of the runtime (dotnet/runtime#94767); inlining the method avoids it."
            }
            _ => "The threads may have been waiting for a CPU.",
        };
        let stalled = format!(
            "This runtime could not stop {} within {deadline} ({}).",
            first.activity(measured),
            counted(stalls as usize, "stall")
        );
        let effect = "Every other thread stands still for as long as that takes.";
        Some([stalled, effect.into(), cause.into()])
    };
    cases
        .chunk_by(|a, b| a.shape == b.shape)
        .filter_map(on_shape)
        .collect()
}

fn on_fewest_threads(measured: Measured, cases: &[Case]) -> Option<String> {
    let fewest = cases.iter().map(|case| case.threads).min()?;
    let timed = cases
        .iter()
        .filter(|case| case.threads == fewest && case.stalls == 0);
    let timed: Vec<_> = timed
        .filter_map(|case| Some((case, case.median_ns()?)))
        .collect();
    let &(base, base_ns) = timed.first()?;
    let mut text = stopping(measured, base, base_ns);
    for (case, ns) in timed {
        if let Some(slower) = ratio(ns, base_ns).filter(|&slower| slower >= MUCH_SLOWER) {
            text += &format!(
                " In {} it takes {}, {} as long.",
                case.activity(measured),
                time(ns),
                times(slower)
            );
        }
    }
    Some(text)
}

/// What more threads than CPUs do to the first shape.
fn on_crowding(measured: Measured, cases: &[Case]) -> Option<String> {
    let own = cases.chunk_by(|a, b| a.shape == b.shape).next()?;
    let (few, many, cpus) = (own.first()?, own.last()?, measured.0.environment.cpus);
    let slower = ratio(many.median_ns()?, few.median_ns()?)?;
    (many.threads >= cpus && many.stalls == 0 && slower >= MUCH_SLOWER).then(|| {
        format!(
            "With {} such threads on {} it takes {}, since a thread needs a CPU in order to stop.",
            many.threads,
            counted(cpus as usize, "CPU"),
            cell(Unit::Ns, many.median_ns())
        )
    })
}
