//! What the records of a command, a process and a trace have in common.

use std::ops::Range;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{io, thread};

use chrono::{DateTime, Local};
use gctest_events::Trace;
use gctest_record::{App, AppOrigin, Record, Status, Workload};
use gctest_session::Outcome;

use super::Scope;

impl Scope {
    pub fn limit(&self) -> Option<Duration> {
        self.limit_ms.map(Duration::from_millis)
    }

    /// Records of different scopes are of different work.
    pub fn workload(&self) -> Workload {
        let options = [
            ("limit_ms", self.limit_ms.unwrap_or(0)),
            ("skip_ms", self.skip_ms),
            ("allocations", self.allocations.into()),
        ];
        let given = options.into_iter().filter(|&(_, value)| value > 0);
        Workload {
            options: given.map(|(name, value)| (name.into(), value)).collect(),
            ..Workload::default()
        }
    }
}

pub fn blank(scope: Scope, origin: AppOrigin, started_at: DateTime<Local>) -> Record {
    Record {
        status: Status::Completed,
        workload: scope.workload(),
        app: Some(App {
            origin,
            ..App::default()
        }),
        ..Record::started(App::SCENARIO, started_at, fastrand::u32(..))
    }
}

/// Takes the trace's figures, unless all of it was skipped. `counter` is as for [`Trace::fill_with`].
pub fn fill(
    record: &mut Record,
    trace: Trace,
    scope: Scope,
    counter: impl FnOnce(Range<u64>) -> Option<u64>,
) {
    trace.fill_with(record, counter);
    if !scope.allocations && record.app.as_ref().map(|app| app.origin) == Some(AppOrigin::Run) {
        // Any ticks were asked for only to count bytes, and nothing names their stacks.
        (record.allocations, record.stacks) = Default::default();
    }
    if let Some(stacks) = &mut record.stacks {
        gctest_symbols::add_lines(stacks, &Default::default());
    }
    if scope.skip_ms > 0 && record.wall_ns == Some(0) {
        record.status = Status::Failed;
        record.error = Some(format!(
            "the recording ended within the {} s of --skip, so nothing was measured",
            scope.skip_ms as f64 / 1e3
        ));
        (record.wall_ns, record.cpu_ns, record.peak_rss_bytes) = (None, None, None);
        (record.gc, record.audit) = Default::default();
        explain_absences(record, "all of the recording was skipped");
    }
}

/// Gives `reason` for each main figure that is absent and has none yet.
pub fn explain_absences(record: &mut Record, reason: &str) {
    for (path, absent) in [
        ("wall_ns", record.wall_ns.is_none()),
        ("cpu_ns", record.cpu_ns.is_none()),
        ("peak_rss_bytes", record.peak_rss_bytes.is_none()),
        ("gc", record.gc.is_none()),
        ("audit", record.gc.is_none()),
    ] {
        if absent && record.why_unavailable(path).is_none() {
            record.mark_unavailable(path, reason);
        }
    }
}

/// Writes the record alone: the text file is for scripts that expect a scenario's lines in it.
pub fn save(mut record: Record, folder: &Path) -> Outcome {
    record.mask_secrets();
    let saved = record.save_in(folder);
    outcome(record, folder, saved)
}

/// Saves the record while `work` reads it. For a long record, each takes a while.
pub fn save_during<T>(
    record: Record,
    folder: &Path,
    work: impl FnOnce(&Record) -> T,
) -> (Outcome, T) {
    let (saved, result) = thread::scope(|scope| {
        let saving = scope.spawn(|| record.save_in(folder));
        let result = work(&record);
        (
            saving.join().unwrap_or_else(|panic| resume_unwind(panic)),
            result,
        )
    });
    (outcome(record, folder, saved), result)
}

fn outcome(record: Record, folder: &Path, saved: io::Result<PathBuf>) -> Outcome {
    let problem = |error| format!("the record was not saved in {}: {error}", folder.display());
    Outcome {
        record,
        problems: saved.as_ref().err().map(problem).into_iter().collect(),
        record_files: saved.into_iter().collect(),
        text_file: None,
    }
}
