use gctest_analysis::{Launch, Launches};
use gctest_record::{Collection, Generation, Pause, Profile, Record};
use gctest_report::full::Report;
use serde_json::json;

const MS: u64 = 1_000_000;

/// A tenth of a second with a gen0 collection, and a background one that pauses twice.
pub fn record(profile: &str) -> Record {
    let pause = |start: u64, length: u64| json!({"start_ns": start * MS, "duration_ns": length * MS, "suspend_ns": 50_000});
    let mut record: Record = serde_json::from_value(json!({
        "format": 1, "scenario": "trees", "status": "completed",
        "started_at": "2025-03-01T12:30:05.123456+01:00",
        "environment": {
            "model": "Test CPU", "os": "linux", "os_version": "6.1", "architecture": "x86_64", "cpus": 2,
            "runtime": {"description": ".NET 8.0.1", "version": "8.0.1", "latency_mode": "Interactive"}
        },
        "wall_ns": 100 * MS, "cpu_ns": 150 * MS, "peak_rss_bytes": 64 << 20,
        "gc": {
            "source": "event_pipe", "collections": [1, 0, 1], "pause_total_ns": 18 * MS,
            "events": [
                {"index": 2, "generation": 2, "reason": "alloc_large", "background": true,
                 "pauses": [pause(10, 4), pause(16, 4)], "total_ns": 12 * MS},
                {"index": 3, "generation": 0, "reason": "alloc_small", "background": false,
                 "pauses": [pause(60, 10)], "total_ns": 10 * MS}
            ]
        },
        "audit": {"planned_bytes": 100 << 20, "allocated_bytes": 100 << 20, "counted_collections": 2, "recorded_collections": 2},
        "threads": [{"wall_ns": 90 * MS}, {"wall_ns": 100 * MS}],
        "heap_samples": [{"at_ns": 95 * MS, "in_use_bytes": 20 << 20, "committed_bytes": 32 << 20, "resident_bytes": 60 << 20}],
        "unavailable": {"audit.runtime_pause_total_ns": "needs .NET 7 or later"}
    }))
    .unwrap();
    record.workload.profile = Some(Profile {
        name: profile.into(),
        threads: 2,
        iterations: 1,
        ..Profile::default()
    });
    record
}

/// Six launches of `record`, each a little slower than the last, from this time up.
pub fn launches(label: &str, record: &Record, wall_ms: u64) -> Launches {
    let launch = |number: u64| Launch {
        name: format!("{label}{number}.json"),
        record: Record {
            wall_ns: Some(wall_ms * MS + number * MS / 10),
            ..record.clone()
        },
    };
    Launches::new(label, (0..6).map(launch))
}

/// The collection with the one long pause of [`long_run`].
pub const LONG_ONE: u64 = 73;

/// A collection every 10 ms, each with all its sizes, and a missed frame for every tenth.
pub fn long_run(collections: u64) -> Record {
    let collection = |index: u64| {
        let noise = index.wrapping_mul(2_654_435_761) % 1_000_003;
        let duration_ns = if index == LONG_ONE {
            9 * MS
        } else {
            MS + noise
        };
        let size = |number: u64| (200 << 20) + noise * 97 * number;
        let generation = |number| Generation {
            before_bytes: Some(size(number + 1)),
            after_bytes: size(number),
            fragmentation_after_bytes: Some(noise),
        };
        Collection {
            index,
            generation: u32::from(index.is_multiple_of(4)),
            reason: "alloc_small".into(),
            start_ns: Some(index * 10 * MS),
            pauses: vec![Pause {
                start_ns: index * 10 * MS,
                duration_ns,
                suspend_ns: noise / 8,
            }],
            heap_after_bytes: Some((0..5).map(size).sum()),
            promoted_bytes: Some(noise * 20),
            allocated_bytes: Some(16 << 20),
            generations: (0..5).map(generation).collect(),
            ..Collection::default()
        }
    };
    let missed = |index: u64| json!({"frame": index, "due_ns": index * 10 * MS, "latency_ns": 20 * MS, "collection": index});
    let missed: Vec<_> = (1..=collections).step_by(10).map(missed).collect();
    let mut record = record("default");
    record.wall_ns = Some((collections + 1) * 10 * MS);
    record.frames = serde_json::from_value(
        json!({"period_ns": 16 * MS, "count": collections, "missed": missed}),
    )
    .unwrap();
    record.gc.as_mut().unwrap().events = Some((1..=collections).map(collection).collect());
    record
}

pub fn report_of(record: Record) -> Report {
    Report::Launches(Launches::new(
        "",
        [Launch {
            name: "run.json".into(),
            record,
        }],
    ))
}
