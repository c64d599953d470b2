//! One run, from a request to its final status.

use std::panic::{AssertUnwindSafe, catch_unwind};

use gctest_record::{Heap, Record, Status};

use crate::context::Context;
use crate::native_heap::NativeHeap;
use crate::{Control, Request, Runtime, Stop, TreeHeap, scenarios, watch_for_stops};

/// Runs `request` and fills in `record`, which is from [`Request::blank_record`]. It never panics.
pub fn run(
    request: &Request,
    record: Record,
    runtime: Option<&dyn Runtime>,
    control: &Control,
) -> Record {
    let native = NativeHeap::default();
    let runtime = runtime.filter(|_| request.workload.heap == Heap::Managed);
    let heap = runtime.map_or(&native as &dyn TreeHeap, |runtime| runtime);
    let mut run = Context {
        request,
        record,
        control,
        heap,
        runtime,
    };
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        if request.workload.heap == Heap::Managed && runtime.is_none() {
            return Err(Stop::Failed("the managed heap needs a .NET runtime".into()));
        }
        let scenario =
            scenarios::find(&request.scenario).map_err(|error| Stop::Failed(error.to_string()))?;
        watch_for_stops(
            || control.note_resumed_from_stop(),
            || (scenarios::runner(scenario).run)(&mut run),
        )
        .map_err(Stop::no_thread)?
    }));
    let mut record = run.record;
    control.add_progress_to(&mut record);
    conclude(
        &mut record,
        outcome.unwrap_or_else(|panic| Err(Stop::from_panic(panic))),
    );
    record
}

fn conclude(record: &mut Record, outcome: Result<(), Stop>) {
    let failed_check = record.checks.iter().find(|check| !check.passed());
    let failed_check = failed_check.map(|check| {
        let (name, expected, actual) = (&check.name, check.expected, check.actual);
        format!("the check {name} expected {expected}, but found {actual}")
    });
    (record.status, record.error) = match (outcome, failed_check) {
        (Err(stop @ Stop::OutOfMemory), _) => (Status::OutOfMemory, Some(stop.to_string())),
        (Err(Stop::Failed(problem)), _) | (_, Some(problem)) => (Status::Failed, Some(problem)),
        (Err(Stop::Cancelled), None) => (Status::Cancelled, None),
        (Ok(()), None) => (Status::Completed, None),
    };
    if record.status == Status::Completed {
        record.progress_percent = Some(100);
    }
    record.fail_if_stopped();
    if record.audit.planned_bytes.is_none()
        && record.why_unavailable("audit.planned_bytes").is_none()
    {
        record.mark_unavailable(
            "audit.planned_bytes",
            "this scenario has no allocation plan",
        );
    }
    record.audit.passed = record.audit_verdict();
}
