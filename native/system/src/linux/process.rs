//! Another process: whether it lives, where it comes from, and what it uses.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::proc_fs::{field, path, text, threads};
pub use crate::types::{Process, Reading};

/// Positions in `stat`, counted from the field after the name.
pub(super) const STATE: usize = 0;
const PARENT: usize = 1;
pub(super) const CHILDREN_FAULTS: usize = 8;
const START_TIME: usize = 19;
pub(super) const EXIT_STATUS: usize = 49;

fn stat(pid: u32) -> Option<Vec<String>> {
    let text = text(path(pid, "stat"));
    let (_, fields) = text.rsplit_once(") ")?;
    Some(fields.split_whitespace().map(String::from).collect())
}

/// The ids of all processes.
pub fn pids() -> impl Iterator<Item = u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

impl Process {
    pub fn find(pid: u32) -> Option<Self> {
        let start_ticks = stat(pid)?.get(START_TIME)?.parse().ok()?;
        Some(Self { start_ticks, pid })
    }

    pub(super) fn stat(self, field: usize) -> Option<String> {
        let fields = stat(self.pid)?;
        let is_same = *fields.get(START_TIME)? == self.start_ticks.to_string();
        fields.into_iter().nth(field).filter(|_| is_same)
    }

    fn status(self, key: &str) -> Option<String> {
        field(path(self.pid, "status"), key, ':')
    }

    pub fn is_alive(self) -> bool {
        !matches!(self.stat(STATE).as_deref(), None | Some("Z" | "X"))
    }

    pub fn is_stopped(self) -> bool {
        matches!(self.stat(STATE).as_deref(), Some("T" | "t"))
    }

    /// A thread's id can be found too. This gives the id of its process.
    pub fn thread_group(self) -> Option<u32> {
        self.status("Tgid")?.parse().ok()
    }

    /// Its id as it sees it, which differs in a container.
    pub fn own_pid(self) -> u32 {
        let innermost = |ids: String| ids.split_whitespace().last()?.parse().ok();
        self.status("NSpid").and_then(innermost).unwrap_or(self.pid)
    }

    pub(crate) fn parent(self) -> Option<Self> {
        Self::find(self.stat(PARENT)?.parse().ok()?)
    }

    /// Empty while it starts another program, and once it is ending.
    pub fn command(self) -> Vec<String> {
        let line = text(path(self.pid, "cmdline"));
        line.split_terminator('\0').map(String::from).collect()
    }

    pub fn executable(self) -> PathBuf {
        fs::read_link(path(self.pid, "exe")).unwrap_or_default()
    }

    /// Opens its executable, even if that has been replaced since.
    pub fn open_executable(self) -> std::io::Result<File> {
        File::open(path(self.pid, "exe"))
    }

    pub fn working_folder(self) -> PathBuf {
        fs::read_link(path(self.pid, "cwd")).unwrap_or_default()
    }

    pub fn thread_names(self) -> impl Iterator<Item = String> {
        threads(self.pid).map(|thread| text(thread.join("comm")))
    }

    /// Our path to what it calls `name`. It may have another working folder, and other mounts.
    pub fn resolve(self, name: &Path) -> PathBuf {
        match name.strip_prefix("/") {
            Ok(from_root) => path(self.pid, "root").join(from_root),
            Err(_) => path(self.pid, "cwd").join(name),
        }
    }

    /// Of all its threads, and not of its children. It can be read until the process is reaped.
    pub fn cpu_ns(self) -> Option<u64> {
        let mut clock = 0;
        // SAFETY: a `timespec` is plain integers, and each call writes only to the value that it is given.
        let (read, time) = unsafe {
            let mut time: libc::timespec = std::mem::zeroed();
            let read = libc::clock_getcpuclockid(self.pid as i32, &mut clock) == 0
                && libc::clock_gettime(clock, &mut time) == 0;
            (read, time)
        };
        read.then(|| time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
    }
}

/// Reads a process's state many times, at little cost. It stays that process's, even if another gets the id.
pub struct Gauge(File);

impl Gauge {
    pub fn of(pid: u32) -> Option<Self> {
        File::open(path(pid, "status")).ok().map(Self)
    }

    pub fn read(&self) -> Option<Reading> {
        let mut bytes = [0; 4096];
        let length = self.0.read_at(&mut bytes, 0).ok()?;
        let status = String::from_utf8_lossy(&bytes[..length]);
        let value = |key| {
            Some(
                status
                    .lines()
                    .find_map(|line| line.strip_prefix(key))?
                    .trim(),
            )
        };
        let size = |key| Some(value(key)?.strip_suffix(" kB")?.parse::<u64>().ok()? << 10);
        Some(Reading {
            is_stopped: value("State:")?.starts_with(['T', 't']),
            resident_bytes: size("VmRSS:"),
            peak_bytes: size("VmHWM:"),
        })
    }
}
