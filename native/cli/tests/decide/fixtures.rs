use std::fs;

use serde_json::{Value, json};

use crate::support::{Ran, Sandbox};

/// A workload of a fraction of a second.
pub const SMALL: &str = "--quick --threads 1 --iterations 1";

/// A record with only the keys that every format 1 record has.
pub fn bare_record(wall_ns: u64) -> Value {
    json!({
        "format": 1, "scenario": "trees", "status": "completed",
        "wall_ns": wall_ns, "cpu_ns": 900_000_000, "peak_rss_bytes": 50_000_000,
        "gc": {
            "source": "event_pipe", "collections": [1, 0, 0], "pause_total_ns": 4_000_000,
            "events": [{"index": 1, "generation": 0, "reason": "alloc_small", "background": false,
                        "pauses": [{"start_ns": 5_000_000, "duration_ns": 4_000_000, "suspend_ns": 1_000}]}]
        },
        "audit": {"planned_bytes": 1000, "allocated_bytes": 1000, "counted_collections": 1,
                  "recorded_collections": 1, "runtime_pause_total_ns": null},
        "threads": [{"wall_ns": wall_ns, "long_lived_nodes": [], "stress_nodes": [], "stress_large_arrays": []}],
        "measurements": [], "checks": [], "unavailable": {}
    })
}

impl Sandbox {
    /// A folder of six launches that take about this long.
    pub fn side(&self, folder: &str, wall_ms: u64) {
        fs::create_dir(self.path(folder)).unwrap();
        for launch in 0..6 {
            let record = bare_record(wall_ms * 1_000_000 + launch * 1_000);
            self.write(&format!("{folder}/{launch}.json"), record.to_string());
        }
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }
}

impl Ran {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// Checks that standard output has each phrase, however it was wrapped or aligned.
    #[track_caller]
    pub fn prints(self, phrases: &[&str]) -> Self {
        let text = self.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(
            phrases.iter().all(|phrase| text.contains(phrase)),
            "{phrases:?} not in: {}",
            self.stdout
        );
        self
    }
}

/// A metric's median in a cell of `--json`.
#[track_caller]
pub fn median(cell: &Value, name: &str) -> f64 {
    let metric = cell["medians"]
        .as_array()
        .unwrap()
        .iter()
        .find(|metric| metric["name"] == name);
    metric.unwrap_or_else(|| panic!("no {name} in {cell}"))["median"]
        .as_f64()
        .unwrap()
}
