//! One round of each group of figures.

use anyhow::{Context, Result, ensure};
use gctest_analysis::Sample;
use gctest_record::Record;

use crate::programs::Programs;

pub struct Figure {
    pub name: &'static str,
    pub value: f64,
    pub target: &'static str,
}

pub fn figure(name: &'static str, value: f64, target: &'static str) -> Figure {
    Figure {
        name,
        value,
        target,
    }
}

fn measured(value: Option<u64>) -> Result<f64> {
    Ok(value.context("a figure is absent from the record")? as f64)
}

/// Runs both, `first` first in even rounds only, so that going first favours neither.
pub fn in_turn<A, B>(
    round: u32,
    first: impl FnOnce() -> Result<A>,
    second: impl FnOnce() -> Result<B>,
) -> Result<(A, B)> {
    if round.is_multiple_of(2) {
        Ok((first()?, second()?))
    } else {
        let second = second()?;
        Ok((first()?, second))
    }
}

fn excess_percent(record: &Record) -> Result<f64> {
    Ok(
        (measured(record.audit.allocated_bytes)? / measured(record.audit.planned_bytes)? - 1.0)
            * 100.0,
    )
}

pub fn cpu(programs: &Programs, round: u32) -> Result<Vec<Figure>> {
    let baselines = || Ok((programs.bare_loop()?, programs.original()?));
    let ((record, ours), ((bare_cpu_ns, bare_bytes), original)) =
        in_turn(round, || programs.trees(""), baselines)?;
    let same_work = bare_bytes / measured(record.audit.planned_bytes)?;
    ensure!(
        (0.995..1.005).contains(&same_work),
        "the bare loop allocated {same_work} of the plan"
    );
    let outside_pauses_ns =
        measured(record.cpu_ns)? - measured(record.audit.runtime_pause_total_ns)?;
    let mut figures = vec![
        figure(
            "bytes allocated beyond the plan, %",
            excess_percent(&record)?,
            "<= 0.01",
        ),
        figure(
            "CPU time outside pauses / bare loop's",
            outside_pauses_ns / bare_cpu_ns,
            "<= 1.7",
        ),
    ];
    figures.extend(original.map(|original| {
        figure(
            "CPU time / original's, whole processes",
            ours.cpu_seconds / original.cpu_seconds,
            "<= 0.45",
        )
    }));
    Ok(figures)
}

pub fn events(programs: &Programs, round: u32) -> Result<Vec<Figure>> {
    let cpu_ns = |source| {
        let options = format!("--iterations 2 --events {source}");
        measured(programs.trees(&options)?.0.cpu_ns)
    };
    // Short launches in turns feel less of the machine's drift than two long ones.
    let (mut recording, mut counting) = (0.0, 0.0);
    for turn in round..round + 10 {
        let pair = in_turn(turn, || cpu_ns("event_pipe"), || cpu_ns("counters"))?;
        (recording, counting) = (recording + pair.0, counting + pair.1);
    }
    Ok(vec![figure(
        "CPU time recording events / with counters alone",
        recording / counting,
        "<= 1.02",
    )])
}

pub fn program(programs: &Programs, round: u32) -> Result<Vec<Figure>> {
    // The program's CPU time under gctest, and both's together, over its time alone.
    let ratios = |variables: &[(&str, &str)]| -> Result<_> {
        let ((record, both), alone) = in_turn(
            round,
            || programs.program_under_gctest(variables),
            || programs.program_alone(variables),
        )?;
        Ok([measured(record.cpu_ns)? / 1e9, both.cpu_seconds].map(|cpu| cpu / alone.cpu_seconds))
    };
    let [program, with_ours] = ratios(&[])?;
    let [small_gen0, _] = ratios(&[
        ("DOTNET_GCgen0size", "100000"),
        ("DOTNET_GCGen0MaxBudget", "100000"),
    ])?;
    Ok(vec![
        figure(
            "a program's CPU time under gctest run / alone",
            program,
            "<= 1.03",
        ),
        figure("the same, with gctest's own added", with_ours, ""),
        figure("the program's, with a 1 MiB gen0", small_gen0, ""),
    ])
}

pub fn storm(programs: &Programs, _round: u32) -> Result<Vec<Figure>> {
    let (record, _) = programs.trees("--gc gen0size=1MiB --gc gen0maxbudget=1MiB")?;
    Ok(vec![
        figure(
            "1 MiB gen0: thousands of collections, all recorded",
            measured(record.audit.recorded_collections)? / 1e3,
            "> 1",
        ),
        figure(
            "1 MiB gen0: bytes allocated beyond the plan, %",
            excess_percent(&record)?,
            "<= 0.01",
        ),
    ])
}

pub fn start(programs: &Programs, round: u32) -> Result<Vec<Figure>> {
    let (ours, empty) = in_turn(
        round,
        || programs.time_to_first_allocation(),
        || programs.empty_program(),
    )?;
    Ok(vec![figure(
        "seconds to the first allocation, less an empty program's",
        ours.as_secs_f64() - empty.wall.as_secs_f64(),
        "<= 0.15",
    )])
}

pub fn scale(programs: &Programs, round: u32) -> Result<Vec<Figure>> {
    let ((short, _), (long, _)) = in_turn(
        round,
        || programs.trees("--iterations 10"),
        || programs.trees("--iterations 100"),
    )?;
    let last_samples = long.heap_samples.iter().rev().take(20);
    let outside_heap = last_samples
        .filter_map(|sample| Some(sample.resident_bytes? as f64 - sample.committed_bytes? as f64));
    let host = Sample::new(outside_heap)
        .context("no heap samples")?
        .median()
        - programs.empty_program()?.peak_rss_bytes;
    Ok(vec![
        figure(
            "time for 100 iterations / for 10",
            measured(long.wall_ns)? / measured(short.wall_ns)?,
            "<= 11",
        ),
        figure(
            "harness's own memory at 100 iterations, MB",
            (host + programs.command_alone()?.peak_rss_bytes) / 1e6,
            "< 20",
        ),
    ])
}

fn median(record: &Record, name: &str) -> Result<f64> {
    let measurement = record
        .measurements
        .iter()
        .find(|measurement| measurement.name == name);
    let sample =
        measurement.and_then(|measurement| Sample::new(measurement.samples.iter().copied()));
    Ok(sample
        .with_context(|| format!("the record has no {name}"))?
        .median())
}

pub fn handles(programs: &Programs, _round: u32) -> Result<Vec<Figure>> {
    let (record, _) = programs.gctest("handles --part throughput")?;
    let ns = |table: &str| median(&record, &format!("handles/{table}"));
    let (gchandle, ours) = (ns("gchandle/alloc_free")?, ns("table/alloc_free")?);
    let all_cores = ns(&format!(
        "table/alloc_free/threads={}",
        record.environment.cpus
    ))?;
    Ok(vec![
        figure(
            "handles: GCHandle's alloc and free time / our table's",
            gchandle / ours,
            ">= 4",
        ),
        figure(
            "handles: our table's rate on all cores / on one",
            ours / all_cores,
            ">= 1",
        ),
        figure(
            "handles: GCHandle's time / our table's called from C#",
            gchandle / ns("table_from_csharp/alloc_free")?,
            "",
        ),
    ])
}

pub fn tracker(programs: &Programs, _round: u32) -> Result<Vec<Figure>> {
    const PATTERNS: [&str; 3] = ["allocate", "allocate_free", "allocate_reallocate"];
    let (record, _) = programs.gctest("native-memory")?;
    let geometric_mean = |cell: &str| {
        let ratios = PATTERNS.map(|pattern| {
            median(
                &record,
                &format!("native-memory/ratio_to_off/{pattern}/{cell}"),
            )
        });
        ratios.into_iter().product::<Result<f64>>().map(f64::cbrt)
    };
    Ok(vec![
        figure(
            "tracker: summary / off, calling thread",
            geometric_mean("summary/threads=0")?,
            "<= 1.10",
        ),
        figure(
            "tracker: summary / off, 4 threads",
            geometric_mean("summary/threads=4")?,
            "<= 1.10",
        ),
        figure(
            "tracker: detail / off, calling thread",
            geometric_mean("detail/threads=0")?,
            "<= 1.35",
        ),
        figure(
            "tracker: detail / off, 4 threads",
            geometric_mean("detail/threads=4")?,
            "<= 1.35",
        ),
    ])
}
