use std::collections::BTreeMap;
use std::ptr::null_mut;
use std::sync::{Mutex, MutexGuard};

use gctest_record::{Record, Status};

use super::{Pin, PinningHeap};
use crate::scenarios::fake_runtime::*;
use crate::{Runtime, Stop};

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    IgnoresPins,
    Scribbles,
    EmptiesSlots,
    KeepsAHandle,
    NeverCollects,
    HasNoPinnedHeap,
    /// Collects only when it is told to.
    HasRoomToSpare,
}

#[derive(Default)]
struct State {
    /// By slot.
    arrays: BTreeMap<u32, (Pin, Vec<u32>)>,
    /// Copies that arrays have moved out of, kept so that their addresses are not used again.
    old_copies: Vec<Vec<u32>>,
    filled: bool,
    replaced: BTreeMap<&'static str, Vec<u32>>,
}

/// A heap that moves every unpinned array at every collection.
#[derive(Default)]
struct MovingHeap {
    fault: Option<Fault>,
    state: Mutex<State>,
}

impl MovingHeap {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn has(&self, fault: Fault) -> bool {
        self.fault == Some(fault)
    }
}

impl Model for MovingHeap {
    fn collect(&self, _: u32) -> Collected {
        let State {
            arrays,
            old_copies,
            filled,
            ..
        } = &mut *self.state();
        if *filled && self.has(Fault::NeverCollects) {
            return Collected::No;
        }
        for (pin, words) in arrays.values_mut() {
            if *pin == Pin::None || self.has(Fault::IgnoresPins) {
                old_copies.push(std::mem::replace(words, words.clone()));
            } else if self.has(Fault::Scribbles) {
                words[9] = 0;
            }
        }
        Collected::Yes
    }

    fn pinning(runtime: &FakeRuntime<Self>) -> Option<&dyn PinningHeap> {
        Some(runtime)
    }

    fn is_clean(&self) -> bool {
        !self.state().filled
    }
}

// SAFETY: every array's memory, and every old copy's, stays allocated until `release`.
unsafe impl PinningHeap for FakeRuntime<MovingHeap> {
    fn has_pinned_heap(&self) -> Result<bool, Stop> {
        Ok(!self.model.has(Fault::HasNoPinnedHeap))
    }

    fn fill(&self, _: u32) -> Result<(), Stop> {
        self.model.state().filled = true;
        self.enter()
    }

    fn add_array(&self, slot: u32, words: u32, pin: Pin) -> Result<*mut u32, Stop> {
        let mut words = vec![0; words as usize];
        let address = words.as_mut_ptr();
        assert!(
            self.model
                .state()
                .arrays
                .insert(slot, (pin, words))
                .is_none()
        );
        self.enter().map(|()| address)
    }

    fn replace(&self, slots: &[u32]) -> Result<(), Stop> {
        if slots.is_empty() {
            return Ok(());
        }
        let mut state = self.model.state();
        assert!(slots.iter().all(|slot| !state.arrays.contains_key(slot)));
        let pin = state.arrays.values().next().unwrap().0;
        state.replaced.entry(pin.name()).or_default().extend(slots);
        drop(state);
        if !self.model.has(Fault::HasRoomToSpare) {
            self.collect(0)?;
        }
        self.enter()
    }

    fn locate(&self, slot: u32) -> Result<*mut u32, Stop> {
        let address = self
            .model
            .state()
            .arrays
            .get_mut(&slot)
            .unwrap()
            .1
            .as_mut_ptr();
        Ok(if self.model.has(Fault::EmptiesSlots) {
            null_mut()
        } else {
            address
        })
    }

    fn release(&self) -> Result<(), Stop> {
        let mut state = self.model.state();
        *state = State {
            replaced: std::mem::take(&mut state.replaced),
            ..State::default()
        };
        Ok(())
    }

    fn watch_arrays(&self) -> Result<(), Stop> {
        self.enter()
    }

    fn arrays_alive(&self) -> Result<u32, Stop> {
        Ok(self.model.has(Fault::KeepsAHandle).into())
    }
}

const SMALL: &str = "pinning runs=2 pins=3 slots=8 replacements=60";

fn run_with(fault: Fault, options: &str) -> Record {
    FakeRuntime::new(MovingHeap {
        fault: Some(fault),
        ..MovingHeap::default()
    })
    .run(&format!("{SMALL} {options}"))
}

#[test]
fn every_kind_of_pin_meets_the_same_churn_and_reports_its_cost() {
    let runtime = FakeRuntime::new(MovingHeap::default());
    let record = runtime.run(SMALL);
    assert_eq!(record.status, Status::Completed, "{:?}", record.error);
    let replaced = &runtime.model.state().replaced;
    for pin in Pin::ALL.map(Pin::name) {
        assert_eq!(replaced[pin], replaced["none"]);
        let figure = |name| samples(&record, &format!("pinning/{pin}/{name}"));
        assert_eq!(figure("run").len(), 2);
        assert_eq!(figure("collections_while_held"), [6.0]);
        assert_eq!(figure("pause"), [PAUSE_NS as f64; 6]);
        assert_eq!(figure("pause_total"), [6.0 * PAUSE_NS as f64]);
        assert_eq!(
            [figure("live"), figure("fragmented")],
            [[3000.0; 2], [2000.0; 2]]
        );
        assert!(
            record
                .why_unavailable(&format!("measurements.pinning/{pin}/committed"))
                .is_some()
        );
    }
    assert_eq!(samples(&record, "pinning/none/arrays_moved"), [6.0]);
}

#[test]
fn one_kind_alone_has_names_that_compare_with_another_s() {
    let [handle, pinned_heap] = ["handle", "pinned-heap"].map(|pin| {
        let record = FakeRuntime::new(MovingHeap::default()).run(&format!("{SMALL} pin={pin}"));
        record
            .measurements
            .into_iter()
            .map(|each| each.name)
            .collect::<Vec<_>>()
    });
    assert_eq!(handle, pinned_heap);
    assert_eq!(handle[0], "pinning/run");
}

#[test]
fn a_pinned_array_that_moves_fails() {
    assert_broken(
        &run_with(Fault::IgnoresPins, ""),
        "handle/arrays_moved",
        0,
        3,
    );
}

#[test]
fn a_pinned_array_whose_last_word_changes_fails() {
    assert_broken(
        &run_with(Fault::Scribbles, ""),
        "pinned_heap/arrays_changed",
        0,
        3,
    );
}

#[test]
fn an_array_that_leaves_its_slot_fails() {
    assert_broken(
        &run_with(Fault::EmptiesSlots, ""),
        "handle/arrays_out_of_slot",
        0,
        3,
    );
}

#[test]
fn a_handle_left_behind_fails() {
    assert_broken(
        &run_with(Fault::KeepsAHandle, ""),
        "handle/arrays_left_alive",
        0,
        1,
    );
}

#[test]
fn a_pin_that_meets_no_collection_fails() {
    assert_broken(
        &run_with(Fault::NeverCollects, ""),
        "handle/met_a_collection",
        1,
        0,
    );
}

#[test]
fn timed_runs_without_a_collection_give_a_warning_and_no_heap_figures() {
    let record = run_with(Fault::HasRoomToSpare, "pin=handle");
    assert_eq!(
        (record.status, record.warnings.len()),
        (Status::Completed, 1)
    );
    assert!(
        record
            .why_unavailable("measurements.pinning/fragmented")
            .unwrap()
            .contains("--replacements")
    );
}

#[test]
fn a_missing_pinned_heap_is_left_out_unless_it_was_asked_for() {
    let all = run_with(Fault::HasNoPinnedHeap, "");
    assert_eq!(all.status, Status::Completed);
    assert_eq!(
        all.why_unavailable("measurements.pinning/pinned_heap/run"),
        Some(super::NO_PINNED_HEAP)
    );
    let alone = run_with(Fault::HasNoPinnedHeap, "pin=pinned-heap");
    assert_eq!(alone.error.as_deref(), Some(super::NO_PINNED_HEAP));
}

#[test]
fn it_stops_cleanly_at_any_call() {
    assert_stops_anywhere(MovingHeap::default, SMALL, 4);
}

#[test]
fn pins_that_do_not_fit_are_refused() {
    assert!(
        request("pinning pins=1024")
            .unwrap_err()
            .contains("--slots 1024")
    );
    assert!(
        request("pinning slots=9999 pins=2000 pin-bytes=1048576")
            .unwrap_err()
            .contains("--pin-bytes")
    );
}

#[test]
fn figures_that_only_explain_a_result_are_not_costs() {
    let record = FakeRuntime::new(MovingHeap::default()).run(&format!("{SMALL} pin=none"));
    assert_eq!(record.declarations.len(), record.measurements.len());
    let context = record
        .declarations
        .iter()
        .filter(|(_, declared)| !declared.is_cost);
    let names: Vec<_> = context.map(|(name, _)| &name["pinning/".len()..]).collect();
    assert_eq!(names, ["arrays_moved", "collections_while_held", "live"]);
}
