use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::thread::{self, sleep};
use std::time::Duration;

use gctest_record::{EventSource, Status};

use super::request::PATIENCE;
use super::{ManagedLoop, Spinners, thread_counts};
use crate::Stop;
use crate::scenarios::fake_runtime::*;

const NAP: Duration = Duration::from_micros(200);

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    NeverTurns,
    Lingers,
    StartsLate,
    LosesEvents,
}

/// A runtime that cannot stop a loop that calls an empty method.
#[derive(Default)]
struct Threads {
    fault: Option<Fault>,
    spinning: AtomicU32,
    unstoppable: AtomicU32,
    stalls: AtomicU32,
    starts: AtomicU32,
}

impl Model for Threads {
    fn collect(&self, _: u32) -> Collected {
        self.stalls
            .fetch_add(self.unstoppable.load(SeqCst).min(1), SeqCst);
        while self.unstoppable.load(SeqCst) > 0 {
            sleep(NAP);
        }
        let lost = self.fault == Some(Fault::LosesEvents) && self.spinning.load(SeqCst) > 0;
        if lost {
            Collected::Unreported
        } else {
            Collected::Yes
        }
    }

    fn spinners(runtime: &FakeRuntime<Self>) -> Option<&dyn Spinners> {
        Some(runtime)
    }

    fn is_clean(&self) -> bool {
        self.spinning.load(SeqCst) == 0
    }
}

impl Spinners for FakeRuntime<Threads> {
    fn spin(&self, body: ManagedLoop, stop: &AtomicU32, turns: &AtomicU32) -> Result<(), Stop> {
        self.enter()?;
        if stop.load(SeqCst) != 0 {
            return Ok(());
        }
        let model = &self.model;
        if model.fault == Some(Fault::StartsLate) {
            let place = model.starts.fetch_add(1, SeqCst) + 1;
            if place <= 2 {
                sleep(PATIENCE * place * 11 / 20);
            }
        }
        let unstoppable = u32::from(body == ManagedLoop::CallingEmpty);
        model.spinning.fetch_add(1, SeqCst);
        model.unstoppable.fetch_add(unstoppable, SeqCst);
        while stop.load(SeqCst) == 0 && model.fault != Some(Fault::NeverTurns) {
            turns.fetch_add(1, SeqCst);
            sleep(NAP);
        }
        if model.fault == Some(Fault::Lingers) {
            sleep(PATIENCE * 3 / 2);
        }
        model.unstoppable.fetch_sub(unstoppable, SeqCst);
        model.spinning.fetch_sub(1, SeqCst);
        Ok(())
    }
}

/// A deadline and a budget that no test reaches.
const UNHURRIED: &str = "safepoint deadline=600000 budget=600000";

fn faulty(fault: Fault) -> gctest_record::Record {
    let runtime = FakeRuntime::new(Threads {
        fault: Some(fault),
        ..Threads::default()
    });
    runtime.run(&format!("{UNHURRIED} shape=plain spinners=2 samples=3"))
}

#[test]
fn the_counts_double_up_to_twice_the_cores() {
    assert_eq!(thread_counts(1), [1, 2]);
    assert_eq!(thread_counts(2), [1, 2, 4]);
    assert_eq!(thread_counts(6), [1, 2, 4, 8, 12]);
}

#[test]
fn each_shape_reports_its_suspensions_apart_from_the_collections() {
    let record = FakeRuntime::new(Threads::default()).run(&format!(
        "{UNHURRIED} callee=increment spinners=2 samples=4"
    ));
    assert_eq!(
        (record.status, record.warnings.len()),
        (Status::Completed, 0)
    );
    for shape in ["plain", "calling", "allocating", "native"] {
        let figure = |prefix| samples(&record, &format!("safepoint/{prefix}{shape}/threads=2"));
        assert_eq!(figure(""), [SUSPEND_NS as f64; 4]);
        assert_eq!(figure("gc_work/"), [(PAUSE_NS - SUSPEND_NS) as f64; 4]);
        assert_eq!(figure("stalls/"), [0.0]);
    }
}

#[test]
fn a_stall_ends_at_the_deadline_and_uses_up_the_budget() {
    let record = FakeRuntime::new(Threads::default())
        .run("safepoint shape=calling spinners=2 deadline=5 budget=1");
    assert_eq!(record.status, Status::Completed);
    assert_eq!(
        samples(&record, "safepoint/stalls/calling/threads=2"),
        [3.0]
    );
    assert!(
        record.warnings.is_empty(),
        "a stall is a result, not a fault of the run"
    );
}

#[test]
fn cancelling_ends_a_stall_long_before_its_deadline() {
    let runtime = FakeRuntime::new(Threads::default());
    let record = thread::scope(|scope| {
        let run = scope.spawn(|| runtime.run(&format!("{UNHURRIED} shape=calling spinners=1")));
        // The first stall is the warm-up's.
        while runtime.model.stalls.load(SeqCst) < 2 {
            sleep(NAP);
        }
        runtime.control.cancel();
        run.join().unwrap()
    });
    assert_eq!(
        (record.status, record.measurements.len()),
        (Status::Cancelled, 0)
    );
}

#[test]
fn a_spinner_that_never_advances_fails() {
    assert_broken(&faulty(Fault::NeverTurns), "spinners_advanced", 2, 0);
}

#[test]
fn spinners_that_start_one_by_one_are_waited_for() {
    assert_eq!(faulty(Fault::StartsLate).status, Status::Completed);
}

#[test]
fn a_spinner_that_does_not_end_in_time_fails() {
    assert_broken(&faulty(Fault::Lingers), "spinners_ended", 2, 0);
}

#[test]
fn a_sample_without_its_suspension_fails() {
    assert_broken(
        &faulty(Fault::LosesEvents),
        "plain/threads=2/suspensions",
        3,
        0,
    );
}

#[test]
fn without_events_suspensions_are_absent_with_a_reason() {
    let record = FakeRuntime::new(Threads::default())
        .run_with(EventSource::Counters, "safepoint shape=plain spinners=1");
    assert_eq!(record.status, Status::Completed);
    assert!(
        record
            .why_unavailable("measurements.safepoint/plain/threads=1")
            .is_some()
    );
}

#[test]
fn it_stops_cleanly_at_any_call() {
    assert_stops_anywhere(
        Threads::default,
        &format!("{UNHURRIED} shape=allocating spinners=2 samples=3"),
        2,
    );
}
