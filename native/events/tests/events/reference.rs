//! Real traces, against the tables that PerfView's library computes for them.

use std::fs;

use gctest_events::Trace;
use gctest_record::Record;
use serde_json::Value;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/events/traces");

pub fn bytes(name: &str) -> Vec<u8> {
    fs::read(format!("{FOLDER}/{name}.nettrace")).unwrap()
}

pub fn record_of(trace: &[u8]) -> Record {
    let mut record = Record::default();
    Trace::read(trace, 0, |_, _| {}).unwrap().fill(&mut record);
    record
}

#[test]
fn every_figure_equals_the_reference() {
    let tables = fs::read_dir(FOLDER)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let tables: Vec<_> = tables
        .filter(|path| path.extension().unwrap() == "json")
        .collect();
    assert!(tables.len() >= 3);
    for table in tables {
        let name = table.file_stem().unwrap().to_str().unwrap();
        let rows: Vec<Value> = serde_json::from_slice(&fs::read(&table).unwrap()).unwrap();
        let record = record_of(&bytes(name));
        assert_eq!(
            (record.audit.passed, &record.warnings),
            (Some(true), &vec![]),
            "{name}"
        );
        let collections = record.collections().unwrap();
        for row in &rows {
            let found = collections.iter().find(|found| row["index"] == found.index);
            let found = serde_json::to_value(found).unwrap();
            for (key, expected) in row.as_object().unwrap() {
                if !["pause_ns", "corrected"].contains(&key.as_str()) {
                    assert_eq!(&found[key], expected, "{name} {} {key}", row["index"]);
                }
            }
        }
        // The library ends a pause a little later, and splits a shared one in its own way.
        let expected: f64 = rows
            .iter()
            .map(|row| row["pause_ns"].as_f64().unwrap())
            .sum();
        let listed = collections
            .iter()
            .filter(|found| rows.iter().any(|row| row["index"] == found.index));
        let ratio = listed.map(|found| found.pause_ns() as f64).sum::<f64>() / expected;
        assert!((0.96..=1.04).contains(&ratio), "{name}: {ratio}");
    }
}

#[test]
fn a_collection_that_was_planned_as_background_and_blocked_is_blocking() {
    let record = record_of(&bytes("net3.1-trees"));
    let blocked = &record.collections().unwrap()[20];
    assert_eq!(
        (blocked.index, blocked.generation, blocked.background),
        (21, 2, false)
    );
    assert_eq!(
        (blocked.compacting, blocked.pause_ns() / 100_000),
        (Some(true), 188)
    );
    assert_eq!(blocked.marked_bytes.unwrap().stacks, 5_629_256);
}

#[test]
fn server_collections_keep_their_budgets_and_the_pauses_that_change_the_heap_count() {
    let record = record_of(&bytes("net10-server-trees"));
    let collections = record.collections().unwrap();
    assert!(
        collections
            .iter()
            .all(|found| found.background == found.gen0_budget_bytes.is_none())
    );
    let (before, after) = (&collections[3], &collections[4]);
    assert_eq!((before.heaps, after.heaps), (Some(1), Some(2)));
    assert_eq!(before.pauses[1].duration_ns / 10_000, 19);
    assert_eq!(before.total_ns, Some(before.pauses[0].duration_ns));
    // Its reports follow its end.
    assert!(after.background && after.generations[0].before_bytes.is_some());
    let runtime = record.environment.runtime.unwrap();
    assert_eq!(
        (runtime.description.as_str(), runtime.server_gc),
        (".NET 10.0.12", true)
    );
    assert_eq!(
        runtime.gc_configuration.unwrap()["GCDynamicAdaptationMode"],
        "1"
    );
}

#[test]
fn phases_fit_their_pause_and_a_clock_reading_is_no_phase() {
    let record = record_of(&bytes("net8-arm32-trees"));
    assert_eq!(record.environment.architecture, "arm");
    for found in record.collections().unwrap() {
        let (phases, roots) = (found.phase_ns.unwrap(), found.mark_ns.unwrap());
        let sum = phases.mark
            + phases.weak_handles
            + phases.finalization
            + phases.plan
            + phases.sweep
            + phases.relocate
            + phases.compact;
        assert!(0 < sum && sum <= found.pause_ns(), "{found:?}");
        assert!(roots.stacks + roots.handles + roots.older <= found.pause_ns());
        assert_eq!(found.survival.len(), [1, 2, 5][found.generation as usize]);
        let survived: u64 = found.survival.iter().map(|each| each.survived_bytes).sum();
        assert!(
            found.generation == 2 || survived.abs_diff(found.promoted_bytes.unwrap()) < 1000,
            "{found:?}"
        );
    }
}
