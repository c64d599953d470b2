//! Starting a process, and learning how it ended.

use std::env;
use std::io::{self, ErrorKind, PipeReader};
use std::os::windows::io::{AsHandle, AsRawHandle, OwnedHandle};
use std::os::windows::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::sync::LazyLock;

use windows_sys::Win32::Foundation::STATUS_CONTROL_C_EXIT;
use windows_sys::Win32::Storage::FileSystem::{
    FILE_TYPE_DISK, FILE_TYPE_PIPE, GetFileType, GetFinalPathNameByHandleW,
};
use windows_sys::Win32::System::JobObjects::{
    JOB_OBJECT_LIMIT_BREAKAWAY_OK, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK, JOBOBJECT_BASIC_ACCOUNTING_INFORMATION,
    JobObjectBasicAccountingInformation,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, DETACHED_PROCESS, GetExitCodeProcess, INFINITE, WaitForSingleObject,
};

use super::job::{self, Job};
use super::process::{self, KILLED, Process};
use super::win32::check;
use super::{file, memory};
pub use crate::types::{Reaped, Redirection};

/// Starts a child that ends when this process does, however that ends.
pub fn spawn_tied(command: &mut Command) -> io::Result<Child> {
    // The child's own children leave the job: some, such as build servers, are meant to stay.
    static TIED: LazyLock<io::Result<Job>> = LazyLock::new(|| {
        Job::new(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK)
    });
    let child = command.spawn()?;
    // This fails for a child that has ended already.
    let _ = TIED.as_ref().map(|job| job.add(&child));
    Ok(child)
}

/// Puts the child out of the reach of Ctrl-C, and out of any folder that may be removed.
pub fn detach(command: &mut Command) -> &mut Command {
    command
        .creation_flags(DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP)
        .current_dir(env::var_os("SystemRoot").unwrap_or("\\".into()))
}

/// Runs `line` as the user would type it in the Command Prompt.
pub fn shell(line: &str) -> Command {
    let mut command = Command::new(env::var_os("ComSpec").unwrap_or("cmd.exe".into()));
    // With `/s`, it takes off the outer quotes and leaves the rest as it is.
    command.raw_arg(format!("/d /s /c \"{line}\""));
    command
}

/// No signal here ends a process whose pipe has lost its reader, so nothing need read it after us.
pub fn forward_to_stderr(_: PipeReader) -> io::Result<()> {
    Ok(())
}

/// A name by which the file that is our standard input can be opened anew.
pub fn own_input_path() -> Option<PathBuf> {
    let input = io::stdin().as_raw_handle();
    // SAFETY: the call writes no more than the length that it is given.
    file::path_from(|start, length| unsafe { GetFinalPathNameByHandleW(input, start, length, 0) })
}

pub fn own_input() -> Redirection {
    let Ok(input) = io::stdin().as_handle().try_clone_to_owned() else {
        return Redirection::None;
    };
    // SAFETY: the call takes any handle.
    match unsafe { GetFileType(input.as_raw_handle()) } {
        FILE_TYPE_DISK => Redirection::File(input.into()),
        FILE_TYPE_PIPE => Redirection::Pipe,
        _ => Redirection::None,
    }
}

pub fn address_space_limit() -> Option<u64> {
    None
}

pub fn signal(_: ExitStatus) -> Option<i32> {
    None
}

/// The status that a process chose to exit with. One that crashes has the code of its exception instead.
pub fn chosen_code(status: ExitStatus) -> Option<i32> {
    // The system's own errors, an unhandled .NET or C++ exception, and the runtime's fatal errors.
    let is_crash = |code: u32| matches!(code >> 16, 0xC000 | 0xE043 | 0xE06D | 0x8013 | 0x8000);
    // The .NET host's refusals, such as of a missing framework, share their upper half with a breakpoint.
    let is_refusal = |code: u32| code >> 8 == 0x0080_0080;
    let code = status.code().filter(|_| !was_killed(status))?;
    (is_refusal(code as u32) || !is_crash(code as u32)).then_some(code)
}

/// Whether someone asked the process to end.
pub fn was_interrupted(status: ExitStatus) -> bool {
    status.code() == Some(STATUS_CONTROL_C_EXIT)
}

/// Only our own killing can be told: whoever ends a process here chooses its status.
pub fn was_killed(status: ExitStatus) -> bool {
    status.code() == Some(KILLED as i32)
}

fn await_status(process: &OwnedHandle, timeout_ms: u32) -> io::Result<ExitStatus> {
    let mut code = 0;
    // SAFETY: the handle is open, and the call writes only to `code`.
    unsafe {
        if WaitForSingleObject(process.as_raw_handle(), timeout_ms) != 0 {
            return Err(ErrorKind::TimedOut.into());
        }
        check(GetExitCodeProcess(process.as_raw_handle(), &mut code))?;
    }
    Ok(ExitStatus::from_raw(code))
}

/// Learns how a process ends, whoever its parent is. Make it while the process lives.
pub struct ExitWatch(Option<OwnedHandle>);

impl ExitWatch {
    pub fn new(process: Process) -> Self {
        Self(process.open(0).ok())
    }

    pub fn status(&self) -> Option<ExitStatus> {
        await_status(self.0.as_ref()?, 0).ok()
    }
}

/// Waits for a child of ours, whose [`Child`] has not been dropped.
pub fn reap(child: Process) -> io::Result<Reaped> {
    let handle = child.open(0)?;
    Ok(Reaped {
        status: await_status(&handle, INFINITE)?,
        cpu_ns: process::cpu_ns(&handle, child.pid),
        peak_bytes: peak_bytes(&handle),
    })
}

fn peak_bytes(process: &impl AsRawHandle) -> Option<u64> {
    let counters = memory::counters(process.as_raw_handle())?;
    Some(counters.PeakWorkingSetSize as u64).filter(|&bytes| bytes > 0)
}

/// A child whose CPU time also covers the processes that it starts.
pub struct Counted {
    pub child: Child,
    job: Job,
}

impl Counted {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let (job, child) = (Job::new(JOB_OBJECT_LIMIT_BREAKAWAY_OK)?, command.spawn()?);
        // This fails for a child that has ended already, which then has no count.
        let _ = job.add(&child);
        Ok(Self { child, job })
    }

    pub fn reap(mut self) -> io::Result<Reaped> {
        let status = self.child.wait()?;
        // SAFETY: this is the structure of the class.
        let used: Option<JOBOBJECT_BASIC_ACCOUNTING_INFORMATION> =
            unsafe { job::query(Some(&self.job), JobObjectBasicAccountingInformation) };
        let cpu_ns = used.map(|used| (used.TotalUserTime + used.TotalKernelTime) as u64 * 100);
        Ok(Reaped {
            status,
            // Wine counts nothing.
            cpu_ns: cpu_ns.filter(|&ns| ns > 0),
            peak_bytes: peak_bytes(&self.child),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_is_told_from_a_status_that_was_chosen() {
        let is_chosen = |code| chosen_code(ExitStatus::from_raw(code)).is_some();
        assert_eq!([0, 3, u32::MAX, 0x8000_8096].map(is_chosen), [true; 4]);
        let crashes = [0xC000_0005, 0xE043_4352, 0x8013_1623, 0x8000_0003, KILLED];
        assert_eq!(crashes.map(is_chosen), [false; 5]);
    }
}
