use gctest_analysis::{Launch, Launches};
use gctest_record::{Profile, Record};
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
