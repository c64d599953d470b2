//! One run, from a request to its final status.

use std::panic::{AssertUnwindSafe, catch_unwind};

use gctest_record::{Check, EventSource, Heap, Record, Status};

use crate::native_heap::NativeHeap;
use crate::{Control, OptionSpec, Runtime, Stop, TreeHeap, scenarios};

/// A scenario's view of its run.
pub(crate) struct Run<'a> {
    pub record: Record,
    pub control: &'a Control,
    pub heap: &'a dyn TreeHeap,
    /// `None` on the native heap, which only scenarios with a profile can use.
    pub runtime: Option<&'a dyn Runtime>,
    pub events: EventSource,
}

impl<'a> Run<'a> {
    pub(crate) fn option(&self, spec: &OptionSpec) -> u64 {
        self.record
            .workload
            .options
            .get(spec.name)
            .copied()
            .unwrap_or(spec.default)
    }

    /// For an option whose words are "all" and then one for each of `items`, the items that it picks.
    pub(crate) fn chosen<T>(
        &self,
        spec: &OptionSpec,
        items: impl IntoIterator<Item = T>,
    ) -> Vec<T> {
        match self.option(spec) as usize {
            0 => items.into_iter().collect(),
            word => items.into_iter().skip(word - 1).take(1).collect(),
        }
    }

    /// The runtime, with the part of it that this scenario needs.
    pub(crate) fn runtime_with<T>(
        &self,
        part: impl FnOnce(&'a dyn Runtime) -> Option<T>,
    ) -> Result<(&'a dyn Runtime, T), Stop> {
        let found = self
            .runtime
            .and_then(|runtime| Some((runtime, part(runtime)?)));
        found.ok_or_else(|| {
            Stop::Failed(format!(
                "the runtime has no callbacks for {}",
                self.record.scenario
            ))
        })
    }
}

/// Runs the work that `blank` describes, and never panics. `blank` is from [`crate::Request::blank_record`].
pub fn execute(
    blank: Record,
    events: EventSource,
    runtime: Option<&dyn Runtime>,
    control: &Control,
) -> Record {
    let native = NativeHeap::default();
    let runtime = runtime.filter(|_| blank.workload.heap == Heap::Managed);
    let heap = runtime.map_or(&native as &dyn TreeHeap, |runtime| runtime);
    let mut run = Run {
        record: blank,
        control,
        heap,
        runtime,
        events,
    };
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        if run.record.workload.heap == Heap::Managed && runtime.is_none() {
            return Err(Stop::Failed("the managed heap needs a .NET runtime".into()));
        }
        let scenario = scenarios::find(&run.record.scenario)
            .map_err(|error| Stop::Failed(error.to_string()))?;
        (scenario.run)(&mut run)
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
    (record.status, record.error) = match (outcome, failed_check) {
        (Err(stop @ Stop::OutOfMemory), _) => (Status::OutOfMemory, Some(stop.to_string())),
        (Err(Stop::Failed(problem)), _) => (Status::Failed, Some(problem)),
        (
            _,
            Some(Check {
                name,
                expected,
                actual,
            }),
        ) => (
            Status::Failed,
            Some(format!(
                "the check {name} expected {expected}, but found {actual}"
            )),
        ),
        (Err(Stop::Cancelled), None) => (Status::Cancelled, None),
        (Ok(()), None) => (Status::Completed, None),
    };
    if record.status == Status::Completed {
        record.progress_percent = Some(100);
    }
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
