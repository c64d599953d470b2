//! Starting a process, and learning how it ended.

use std::fs::File;
use std::io::{self, PipeReader};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;

use rustix::process::{Resource, getrlimit};

pub use crate::types::{Reaped, Redirection};

/// A shell, and a runtime that handles the signal, exit with this plus the signal's number.
const SIGNAL_EXIT_BASE: i32 = 128;
/// The bytes in a unit of `ru_maxrss`.
const PEAK_UNIT: u64 = if cfg!(target_os = "macos") { 1 } else { 1024 };

/// Puts the child out of the reach of Ctrl-C, and out of any folder that may be removed or unmounted.
pub fn detach(command: &mut Command) -> &mut Command {
    command.process_group(0).current_dir("/")
}

/// Runs `line` as the user would type it.
pub fn shell(line: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", line]);
    command
}

/// Starts a process that copies `pipe` to our standard error until it ends, which may be after us.
pub fn forward_to_stderr(pipe: PipeReader) -> io::Result<()> {
    let mut copy = Command::new("cat");
    copy.stdin(pipe).stdout(io::stderr()).stderr(Stdio::null());
    let mut copier = detach(&mut copy).spawn()?;
    thread::spawn(move || copier.wait());
    Ok(())
}

/// A name by which the file that is our standard input can be opened anew.
pub fn own_input_path() -> Option<PathBuf> {
    Some(super::file::STANDARD_INPUT.into())
}

pub fn own_input() -> Redirection {
    let input = io::stdin().as_fd().try_clone_to_owned().map(File::from);
    match input.and_then(|file| Ok((file.metadata()?.file_type(), file))) {
        Ok((kind, file)) if kind.is_file() => Redirection::File(file),
        Ok((kind, _)) if kind.is_fifo() || kind.is_socket() => Redirection::Pipe,
        _ => Redirection::None,
    }
}

/// What `ulimit -v` allows a child.
pub fn address_space_limit() -> Option<u64> {
    getrlimit(Resource::As).current
}

/// The signal that ended a process.
pub fn signal(status: ExitStatus) -> Option<i32> {
    status.signal()
}

/// The status that a process chose to exit with. One that a signal ends has none.
pub fn chosen_code(status: ExitStatus) -> Option<i32> {
    status.code()
}

/// Whether someone asked the process to end.
pub fn was_interrupted(status: ExitStatus) -> bool {
    ended_by(status, &[libc::SIGINT, libc::SIGTERM, libc::SIGHUP])
}

pub fn was_killed(status: ExitStatus) -> bool {
    ended_by(status, &[libc::SIGKILL])
}

fn ended_by(status: ExitStatus, signals: &[i32]) -> bool {
    let by_code = status.code().map(|code| code - SIGNAL_EXIT_BASE);
    let signal = status.signal().or(by_code);
    signal.is_some_and(|signal| signals.contains(&signal))
}

/// A child whose figures also cover the processes that it waits for.
pub struct Counted {
    pub child: Child,
}

impl Counted {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        command.spawn().map(|child| Self { child })
    }

    pub fn reap(self) -> io::Result<Reaped> {
        let (status, used) = wait(self.child.id())?;
        let ns =
            |time: libc::timeval| time.tv_sec as u64 * 1_000_000_000 + time.tv_usec as u64 * 1000;
        Ok(Reaped {
            status,
            cpu_ns: Some(ns(used.ru_utime) + ns(used.ru_stime)),
            peak_bytes: Some(used.ru_maxrss as u64 * PEAK_UNIT),
        })
    }
}

pub(crate) fn wait(pid: u32) -> io::Result<(ExitStatus, libc::rusage)> {
    let mut status = 0;
    // SAFETY: a `rusage` is plain integers, and the call writes only to the values that it is given.
    unsafe {
        let mut used = std::mem::zeroed();
        match libc::wait4(pid as i32, &mut status, 0, &mut used) {
            ..0 => Err(io::Error::last_os_error()),
            _ => Ok((ExitStatus::from_raw(status), used)),
        }
    }
}
