//! Starts the workers together, inside one measured phase, and gathers what they did.

use std::sync::atomic::AtomicBool;
use std::thread;

use gctest_record::{ObjectSizes, Record};
use gctest_workload::{Entry, Plan};
use tracing::error;

use super::pace::{Pace, Pacer};
use super::worker::{Worker, WorkerResult};
use crate::context::Context;
use crate::phase::Phase;
use crate::scenarios::measure::Measure;
use crate::{Batch, Stop, TreeHeap, cpu_count};

/// The threads that allocate a profile.
pub(in crate::scenarios) struct Workers {
    pub plan: Plan,
    pub sizes: ObjectSizes,
}

impl Workers {
    pub(in crate::scenarios) fn new(run: &mut Context) -> Result<Self, Stop> {
        let profile = run
            .request
            .workload
            .profile
            .as_ref()
            .ok_or(Stop::Failed("no profile was given".into()))?;
        let plan =
            Plan::new(profile, cpu_count()).map_err(|error| Stop::Failed(error.to_string()))?;
        let sizes = *run.record.object_sizes.insert(run.heap.object_sizes()?);
        warm_up(run.heap)?;
        Ok(Self { plan, sizes })
    }

    /// Runs the workers as the measured phase, with `meanwhile` on the calling thread.
    pub(in crate::scenarios) fn work(
        &self,
        run: &mut Context,
        pace: &dyn Pace,
        iterations: Option<u32>,
        meanwhile: impl FnOnce(Phase, &Pacer) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let heap = run.heap;
        let pacer = &Pacer {
            control: run.control,
            pace,
            iterations,
            abandoned: AtomicBool::new(false),
        };
        thread::scope(|scope| {
            // Leaving early drops `start`, so the waiting workers end.
            let (start, started) = crossbeam_channel::unbounded();
            let (ready, readiness) = crossbeam_channel::unbounded();
            let mut workers = Vec::new();
            for id in 0..self.plan.threads {
                let (ready, started) = (ready.clone(), started.clone());
                let body = move || {
                    let worker = pacer
                        .proceed()
                        .and_then(|()| Worker::new(id, &self.plan, heap, pacer));
                    let _ = ready.send(worker.as_ref().map(drop).map_err(Stop::clone));
                    drop(ready);
                    let report = worker.ok()?.work(started.recv().ok()?);
                    pacer.abandon_after(&report.outcome);
                    Some(report)
                };
                let builder = thread::Builder::new().name(format!("gctest-{id}"));
                workers.push(builder.spawn_scoped(scope, body).map_err(Stop::no_thread)?);
            }
            drop(ready);
            readiness.iter().collect::<Result<(), Stop>>()?;
            tracing::info!("init done");

            run.measure(|phase, record| {
                workers.iter().for_each(|_| _ = start.send(phase));
                let own = meanwhile(phase, pacer);
                pacer.abandon_after(&own);
                let reports: Result<Vec<_>, _> =
                    workers.into_iter().map(|worker| worker.join()).collect();
                let reports = reports.map_err(Stop::from_panic)?.into_iter().flatten();
                self.gather(reports, own, record)
            })
        })
    }

    /// A thread's own fault outranks the `Cancelled` with which it stopped the others.
    fn gather(
        &self,
        reports: impl Iterator<Item = WorkerResult>,
        mut outcome: Result<(), Stop>,
        record: &mut Record,
    ) -> Result<(), Stop> {
        let (mut damaged, mut reached_bytes) = (0, 0);
        for (id, report) in reports.enumerate() {
            if report.outcome == Err(Stop::OutOfMemory) {
                error!("Thread-{id} meets OutOfMemory");
            } else if report.damaged > 0 || matches!(report.outcome, Err(Stop::Failed(_))) {
                error!("Error in thread-{id}");
            }
            if report.outcome.is_err() && matches!(outcome, Ok(()) | Err(Stop::Cancelled)) {
                outcome = report.outcome;
            }
            damaged += report.damaged;
            let result = report.result;
            let payload = self.plan.large_arrays.payload_bytes;
            reached_bytes +=
                self.sizes
                    .bytes_of(&result.counts, result.long_lived_large_arrays, payload);
            record.threads.push(result);
            record.heap_samples.extend(report.heap_samples);
        }
        record.audit.planned_bytes = Some(reached_bytes);
        if outcome.is_ok() {
            record.check("long_lived_damaged", 0, damaged);
        }
        outcome
    }
}

/// Makes every call once on a tiny scale, so that none is compiled while it is being timed.
fn warm_up(heap: &dyn TreeHeap) -> Result<(), Stop> {
    let mut mutator = heap.mutator(1, 2, 8)?;
    mutator.plant(1)?;
    mutator.grow(&Batch::new(&[Entry { class: 0, tree: 0 }; 64]))?;
    mutator.settle(&[0])?;
    mutator.allocate_arrays(0, 1..2, true)?;
    mutator.count_intact(0..2)?;
    mutator.release(0..2)?;
    mutator.tally().map(drop)
}
