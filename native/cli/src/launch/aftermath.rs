//! What can still be said of a launch whose host died.

use std::os::unix::process::ExitStatusExt;

use gctest_record::{Record, Status};
use gctest_session::{Job, Outcome};

use super::child::Death;
use super::dotnet;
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

pub fn outcome(job: Job, death: &Death, program: &str) -> Result<Outcome, Failure> {
    let saved = job
        .blank
        .path_in(&job.folders[0])
        .ok()
        .and_then(|path| Record::load(&path).ok()?.pop());
    let started = saved.is_some();
    let mut record = saved.unwrap_or(job.blank);
    if record.status == Status::Running {
        let (status, error) =
            diagnose(death, started, has_heap_limit(&record)).ok_or_else(|| {
                Failure::failed(format!(
                    "{program} could not start the benchmark ({}).\n{}",
                    death.status,
                    dotnet::HOW_TO_GET
                ))
            })?;
        (record.status, record.error) = (status, error);
        record.settings = gctest_settings::read_back(&job.settings, &record);
    }
    Ok(gctest_session::save(record, &job.folders))
}

fn has_heap_limit(record: &Record) -> bool {
    let environment = &record.environment;
    let runtime = environment.runtime.as_ref();
    runtime
        .and_then(|runtime| runtime.available_memory_bytes.zip(environment.memory_bytes))
        .is_some_and(|(available, installed)| available < installed)
}

/// `None` if the fault is in the .NET installation and not in this launch.
fn diagnose(death: &Death, started: bool, limited: bool) -> Option<(Status, Option<String>)> {
    let stderr = death.stderr.to_lowercase();
    let out_of_memory = OUT_OF_MEMORY.iter().any(|words| stderr.contains(words))
        || limited && stderr.contains(ABORTED_IN_COMPILER);
    let (status, error) = match (out_of_memory, started) {
        _ if death.cancelled => return Some((Status::Cancelled, None)),
        (true, false) => (
            Status::OutOfMemory,
            "the runtime could not start under this heap or memory limit".into(),
        ),
        (true, true) => (
            Status::OutOfMemory,
            "the runtime ran out of memory and ended the process".into(),
        ),
        (false, _) if death.status.signal() == Some(SIGKILL) => (
            Status::Running,
            "the process was killed, as a system short of memory does".into(),
        ),
        (false, true) => (
            Status::Failed,
            format!("the process crashed ({})", death.status),
        ),
        (false, false) => return None,
    };
    Some((status, Some(error)))
}
