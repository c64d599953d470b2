//! `TizenGCTest-result.txt` and the log, in the lines that the original's users parse.

use gctest_analysis::metric;
use gctest_record::{Collection, Profile, Record, Status};
use itertools::Itertools;

use crate::figures::{self, absent};
use crate::sentences::printable;

const OUT_OF_MEMORY: &str = "OutOfMemory! Please config profile or .NET Runtime and run again!";

/// One entry to append to the file, from its leading blank line to its last newline.
pub fn result_entry(record: &Record) -> String {
    let mut lines = vec![String::new(), date_and_time(record)];
    if let Some(profile) = &record.workload.profile {
        let mode = if profile.single_thread {
            "Single-Thread"
        } else {
            "Multi-Thread"
        };
        lines.push("Workload configuration:".into());
        lines.extend(
            configuration(record, profile, format!("Thread mode: {mode}"))
                .map(|line| format!("\t{line}")),
        );
    }
    lines.extend([
        "Device config:".into(),
        format!("\t{}", printable(&device(record))),
    ]);
    if record.status == Status::OutOfMemory {
        lines.push(OUT_OF_MEMORY.into());
    } else if record.status == Status::Completed {
        lines.extend(completion_lines(record));
        lines.extend(heap_lines(record));
        lines.extend(collection_lines(record));
    }
    format!("{}\n\n{}", lines.join("\n"), crate::summary(record))
}

/// The log's lines between `TizenGCTest Start!!` and `init done`; none without a profile.
pub fn configuration_log_lines(record: &Record) -> Vec<String> {
    let lines = record.workload.profile.iter().flat_map(|profile| {
        let single = if profile.single_thread {
            "True"
        } else {
            "False"
        };
        configuration(record, profile, format!("Single Thread: {single}"))
    });
    lines.collect()
}

/// The log's last lines. An unfinished run has none, lest a script take it for a fast one.
pub fn closing_log_lines(record: &Record) -> Vec<String> {
    match record.status {
        Status::Completed => [completion_lines(record), collection_lines(record)].concat(),
        _ => Vec::new(),
    }
}

fn date_and_time(record: &Record) -> String {
    let to_the_second = record.started_at.get(.."2000-01-01T00:00:00".len());
    printable(
        &to_the_second
            .unwrap_or(&record.started_at)
            .replace('T', " "),
    )
}

fn configuration(record: &Record, profile: &Profile, thread_mode: String) -> [String; 6] {
    [
        format!("Allocate Size: {} kB", u64::from(profile.total_mib) * 1024),
        format!("BucketSize: {} kB", u64::from(profile.bucket_mib) * 1024),
        format!("Large object size: {} kB", profile.large_array_kib),
        thread_mode,
        format!(
            "Thread number: {}",
            profile.worker_count(record.environment.cpus)
        ),
        format!("Stress test part iterates {} times", profile.iterations),
    ]
}

fn device(record: &Record) -> String {
    let environment = &record.environment;
    let runtime = match &environment.runtime {
        Some(runtime) => &runtime.description,
        None if figures::is_native(record) => "none (native heap, a reference)",
        None => "unknown",
    };
    format!(
        "{}/{}-{}, runtime: {runtime}",
        environment.model, environment.os, environment.os_version
    )
}

fn whole_ms(nanoseconds: u64) -> String {
    format!("{}ms", nanoseconds / 1_000_000)
}

fn fine_ms(nanoseconds: u64) -> String {
    format!("{:.3}ms", nanoseconds as f64 / 1e6)
}

fn completion_lines(record: &Record) -> Vec<String> {
    let times = || record.threads.iter().map(|thread| thread.wall_ns);
    let each = times()
        .enumerate()
        .map(|(thread, ns)| format!("Thread-{thread} completion time: {}", whole_ms(ns)));
    let all = times().max().map(|longest| {
        format!(
            "TizenGCTest is done by {} threads. Completion time is {}",
            record.threads.len(),
            whole_ms(longest)
        )
    });
    each.chain(all).collect()
}

fn heap_lines(record: &Record) -> Vec<String> {
    if record.threads.is_empty() {
        return Vec::new();
    }
    let heading = [
        "",
        "Heap status after each iteration (footprint, bytes allocated):",
    ]
    .map(String::from);
    let samples = record.heap_samples.iter();
    let lines = samples.map(|sample| {
        format!(
            "\t{} kB, {} kB",
            sample.footprint_bytes() / 1024,
            sample.in_use_bytes / 1024
        )
    });
    heading.into_iter().chain(lines).collect()
}

fn collection_lines(record: &Record) -> Vec<String> {
    let total = |label: &str, value: Option<String>, path: &str| {
        printable(&format!(
            "Total {label}: {}",
            value.unwrap_or_else(|| absent(record, path))
        ))
    };
    let blocking: Option<Vec<&Collection>> = record.collections().map(|all| {
        all.iter()
            .filter(|collection| !collection.background)
            .collect()
    });
    let pauses =
        |all: &Vec<&Collection>| gctest_record::total(all.iter().map(|one| one.pause_ns()));
    let blocking_ns = blocking.as_ref().map(pauses);
    let mut lines = vec![
        total(
            "GC count",
            metric::collection_count(record).map(|count| count.to_string()),
            "gc.collections",
        ),
        total(
            "GC time",
            metric::pause_total_ns(record).map(whole_ms),
            "gc.pause_total_ns",
        ),
        total(
            "Blocking GC count",
            blocking.map(|blocking| blocking.len().to_string()),
            "gc.events",
        ),
        total("Blocking GC time", blocking_ns.map(whole_ms), "gc.events"),
    ];
    let collections = record.collections().unwrap_or_default();
    let cause = |collection: &Collection| printable(collection.reason.as_str());
    let causes = collections.iter().counts_by(cause).into_iter().sorted();
    lines.extend(causes.map(|(cause, count)| format!("{count} GCs for {cause}")));
    lines.extend(collections.iter().enumerate().map(|(number, collection)| {
        let (cause, pause) = (cause(collection), fine_ms(collection.pause_ns()));
        let total = collection.total_ns.map_or("unfinished".into(), fine_ms);
        format!("GC-{number}: {cause}, pause {pause}, total {total}")
    }));
    lines
}
