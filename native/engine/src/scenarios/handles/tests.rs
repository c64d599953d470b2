use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};

use gctest_handles::Kind;
use gctest_record::{EventSource, Record, Status};

use super::{Census, HandleTable, ManagedHandles, TableClient};
use crate::Stop;
use crate::scenarios::fake_runtime::*;

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    ReclaimsNormal,
    KeepsWeak,
    SwapsTargets,
    LosesAHandle,
    ClearsAllAtOnce,
}

/// A handle table as a map, with no thought for speed.
#[derive(Default)]
struct Map {
    fault: Option<Fault>,
    entries: Mutex<BTreeMap<u64, (Kind, Option<u32>)>>,
    /// Handles to existing targets, which are only counted.
    to_existing: AtomicU64,
    targets: AtomicU32,
}

/// These do no work, so cancelling does not cut them short.
const PRIMING_CALLS: u64 = 5;
const TO_EXISTING: u64 = u64::MAX;

impl Model for Map {
    fn collect(&self, _: u32) -> Collected {
        for (kind, target) in self.entries.lock().unwrap().values_mut() {
            let dies = match self.fault {
                Some(Fault::ReclaimsNormal) => *kind != Kind::Pinned,
                Some(Fault::KeepsWeak) => false,
                _ => !kind.is_strong(),
            };
            target.take_if(|_| dies);
        }
        Collected::Yes
    }

    fn handles(runtime: &FakeRuntime<Self>) -> Option<&dyn ManagedHandles> {
        Some(runtime)
    }

    fn is_clean(&self) -> bool {
        self.entries.lock().unwrap().is_empty()
            && self.to_existing.load(SeqCst) == 0
            && self.targets.load(SeqCst) == 0
    }
}

impl HandleTable for FakeRuntime<Map> {
    fn alloc_fresh(&self, first: u32, handles: &mut [u64]) -> Result<(), Stop> {
        let mut entries = self.model.entries.lock().unwrap();
        for (number, handle) in (first..).zip(handles) {
            let target = match self.model.fault {
                Some(Fault::SwapsTargets) => Some(number ^ 1),
                Some(Fault::ClearsAllAtOnce) => None,
                Some(Fault::LosesAHandle) if number == 10 => continue,
                _ => Some(number),
            };
            *handle = entries.last_key_value().map_or(1, |(last, _)| last + 1);
            entries.insert(*handle, (Kind::ALL[number as usize % 4], target));
        }
        self.enter()
    }

    fn census(&self, first: u32, handles: &[u64]) -> Result<Census, Stop> {
        let entries = self.model.entries.lock().unwrap();
        let found: Vec<_> = (first..)
            .zip(handles)
            .filter_map(|(number, handle)| Some((number, *entries.get(handle)?)))
            .collect();
        let count = |test: fn(u32, Kind, Option<u32>) -> bool| {
            found
                .iter()
                .filter(|&&(number, (kind, target))| test(number, kind, target))
                .count() as u64
        };
        Ok(Census {
            allocated: found.len() as u64,
            has_target: count(|_, _, target| target.is_some()),
            normal_reclaimed: count(|_, kind, target| kind.is_strong() && target.is_none()),
            wrong_targets: count(|number, _, target| target.is_some_and(|target| target != number)),
        })
    }

    fn free(&self, stride: u32, handles: &mut [u64]) -> Result<u32, Stop> {
        let mut freed = 0;
        for handle in handles
            .iter_mut()
            .step_by(stride as usize)
            .map(std::mem::take)
        {
            match handle {
                0 => continue,
                TO_EXISTING => _ = self.model.to_existing.fetch_sub(1, SeqCst),
                _ => _ = self.model.entries.lock().unwrap().remove(&handle).unwrap(),
            }
            freed += 1;
        }
        Ok(freed)
    }
}

impl ManagedHandles for FakeRuntime<Map> {
    fn alloc_existing(&self, _: Option<Kind>, first: u32, handles: &mut [u64]) -> Result<(), Stop> {
        assert!(first + handles.len() as u32 <= self.model.targets.load(SeqCst));
        let lost = usize::from(self.model.fault == Some(Fault::LosesAHandle));
        let handles = handles.get_mut(lost..).unwrap_or_default();
        handles.fill(TO_EXISTING);
        self.model
            .to_existing
            .fetch_add(handles.len() as u64, SeqCst);
        self.enter()
    }

    fn make_targets(&self, count: u32) -> Result<(), Stop> {
        self.model.targets.store(count, SeqCst);
        self.enter()
    }

    fn add_dependents(&self, targets: Range<u32>) -> Result<(), Stop> {
        assert!(targets.end <= self.model.targets.load(SeqCst));
        self.enter()
    }

    fn drop_targets(&self) -> Result<(), Stop> {
        self.model.targets.store(0, SeqCst);
        Ok(())
    }

    fn cycle_through(&self, table: &mut TableClient, handles: &mut [u64]) -> Result<(), Stop> {
        assert_eq!(
            table.alloc(handles.len() as u32),
            0,
            "there is no such target"
        );
        let handle = table.alloc(0);
        assert_eq!([table.free(handle), table.free(handle)], [true, false]);
        self.enter()
    }
}

fn stress_with(fault: Fault) -> Record {
    FakeRuntime::new(Map {
        fault: Some(fault),
        ..Map::default()
    })
    .run("handles part=stress handles=40")
}

#[test]
fn both_tables_give_the_expected_counts_whatever_the_remainder() {
    for handles in (20..=60).step_by(4).chain([20_004]) {
        let record = FakeRuntime::new(Map::default())
            .run(&format!("handles part=stress loops=1 handles={handles}"));
        assert_eq!(
            record.status,
            Status::Completed,
            "{handles}: {:?}",
            record.error
        );
        assert_eq!(record.checks.len(), 2 * (2 + 8 * 2 + 4));
    }
}

#[test]
fn a_reclaimed_normal_handle_fails() {
    assert_broken(
        &stress_with(Fault::ReclaimsNormal),
        "gchandle/normal_reclaimed",
        0,
        10,
    );
}

#[test]
fn a_weak_handle_that_outlives_a_collection_fails() {
    assert_broken(
        &stress_with(Fault::KeepsWeak),
        "gchandle/collect_full/has_target",
        20,
        40,
    );
}

#[test]
fn too_few_targets_before_any_collection_fails() {
    assert_broken(
        &stress_with(Fault::ClearsAllAtOnce),
        "gchandle/allocate/has_target",
        20,
        0,
    );
}

#[test]
fn a_wrong_target_fails() {
    assert_broken(
        &stress_with(Fault::SwapsTargets),
        "gchandle/wrong_targets",
        0,
        40,
    );
}

#[test]
fn a_lost_handle_fails_every_count_that_it_touches() {
    let record = stress_with(Fault::LosesAHandle);
    assert_broken(&record, "gchandle/allocate/allocated", 40, 39);
    assert_broken(&record, "gchandle/free_tenths/freed", 4, 3);
    assert_broken(&record, "gchandle/churn/freed", 200, 190);

    let lossy = FakeRuntime::new(Map {
        fault: Some(Fault::LosesAHandle),
        ..Map::default()
    });
    let error = lossy.run("handles part=throughput").error;
    assert_eq!(
        error.unwrap(),
        "expected to free 10000 handles, but found 9999"
    );
}

#[test]
fn warm_ups_are_left_out_of_the_samples() {
    let runtime = FakeRuntime::new(Map::default());
    let record = runtime.run("handles handles=40 operations=10000 live-handles=100 samples=3");
    assert_eq!(runtime.control.progress(), 1.0);
    for name in [
        "gchandle/alloc_free",
        "table/alloc_free/threads=2",
        "table_from_csharp/alloc_free",
    ] {
        assert_eq!(samples(&record, &format!("handles/{name}")).len(), 3);
    }
    for name in ["gchandle/added_pause", "table/stress/churn"] {
        assert_eq!(samples(&record, &format!("handles/{name}")).len(), 2);
    }
    for name in ["none", "weak/live=50", "dependent/live=100"] {
        assert_eq!(
            samples(&record, &format!("handles/gen0_pause/{name}")),
            [PAUSE_NS as f64; 3]
        );
    }
}

#[test]
fn without_events_pauses_are_absent_with_a_reason() {
    let record = FakeRuntime::new(Map::default())
        .run_with(EventSource::Counters, "handles part=pauses steps=1");
    assert_eq!(
        (record.status, record.measurements.len()),
        (Status::Completed, 0)
    );
    let reason = record.why_unavailable("measurements.handles/gen0_pause/dependent");
    assert!(reason.unwrap().starts_with("no event source"));
}

#[test]
fn every_part_stops_cleanly_at_any_call() {
    assert_stops_anywhere(
        Map::default,
        "handles part=stress handles=20 loops=1",
        PRIMING_CALLS,
    );
    assert_stops_anywhere(
        Map::default,
        "handles part=pauses live-handles=100",
        PRIMING_CALLS,
    );
    let threads = PRIMING_CALLS.max(crate::cpu_count().into());
    assert_stops_anywhere(
        Map::default,
        "handles part=throughput operations=10000 samples=1",
        threads,
    );
}

#[test]
fn a_handle_count_that_four_does_not_divide_is_refused() {
    assert!(
        request("handles handles=1001")
            .unwrap_err()
            .starts_with("--handles 1001")
    );
}
