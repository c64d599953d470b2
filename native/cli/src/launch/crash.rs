//! The record of a launch whose host crashed or was killed.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;

use gctest_record::{Record, Status};
use gctest_session::{Job, Outcome};

use super::dotnet::HOW_TO_GET;
use crate::exit::Failure;

const SIGKILL: i32 = 9;
/// How the runtimes say that they have no memory: in words, or as E_OUTOFMEMORY.
const OUT_OF_MEMORY: [&str; 4] = [
    "outofmemory",
    "out of memory",
    "0x8007000e",
    "gc heap initialization failed",
];

/// All that a runtime prints when its compiler needs a string and the heap is full.
const ABORTED_IN_COMPILER: &str = "pal_sehexception";

/// A host that ended without giving a result.
pub struct Crash {
    pub status: ExitStatus,
    /// The start of what it wrote to standard error.
    pub stderr: String,
    /// We had asked it to stop.
    pub cancelled: bool,
}

impl Crash {
    /// Saves the last checkpoint, with the cause of the crash.
    pub fn recover(&self, job: Job, dotnet: &Path) -> Result<Outcome, Failure> {
        let path = job.blank.path_in(&job.folders[0]).ok();
        let saved = path.and_then(|path| Record::load(&path).ok()?.pop());
        let started = saved.is_some();
        let mut record = saved.unwrap_or(job.blank);
        if record.status == Status::Running {
            (record.status, record.error) = diagnose(self, started, has_heap_limit(&record))
                .ok_or_else(|| {
                    Failure::failed(format!(
                        "{} could not start the benchmark ({}).\n{HOW_TO_GET}",
                        dotnet.display(),
                        self.status,
                    ))
                })?;
            record.settings = gctest_settings::read_back(&job.settings, &record);
        }
        Ok(gctest_session::save(record, &job.folders))
    }
}

fn has_heap_limit(record: &Record) -> bool {
    let environment = &record.environment;
    let runtime = environment.runtime.as_ref();
    runtime
        .and_then(|runtime| runtime.available_memory_bytes.zip(environment.memory_bytes))
        .is_some_and(|(available, installed)| available < installed)
}

/// `None` if the fault is in the .NET installation and not in this launch.
fn diagnose(crash: &Crash, started: bool, limited: bool) -> Option<(Status, Option<String>)> {
    let stderr = crash.stderr.to_lowercase();
    let out_of_memory = OUT_OF_MEMORY.iter().any(|words| stderr.contains(words))
        || limited && stderr.contains(ABORTED_IN_COMPILER);
    let (status, error) = match (out_of_memory, started) {
        _ if crash.cancelled => return Some((Status::Cancelled, None)),
        (true, false) => (
            Status::OutOfMemory,
            "the runtime could not start under this heap or memory limit".into(),
        ),
        (true, true) => (
            Status::OutOfMemory,
            "the runtime ran out of memory and ended the process".into(),
        ),
        (false, _) if crash.status.signal() == Some(SIGKILL) => (
            Status::Running,
            "the process was killed, as a system short of memory does".into(),
        ),
        (false, true) => (
            Status::Failed,
            format!("the process crashed ({})", crash.status),
        ),
        (false, false) => return None,
    };
    Some((status, Some(error)))
}
