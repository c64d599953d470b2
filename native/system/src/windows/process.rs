//! Another process: whether it lives, where it comes from, and what it uses.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::windows::ffi::OsStringExt;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};

use windows_sys::Win32::Foundation::{LocalFree, STATUS_CONTROL_C_EXIT, WAIT_TIMEOUT};
use windows_sys::Win32::System::ProcessStatus::K32EnumProcesses;
use windows_sys::Win32::System::Threading::{
    GetProcessTimes, PROCESS_TERMINATE, QueryFullProcessImageNameW, TerminateProcess,
    WaitForSingleObject,
};
use windows_sys::Win32::UI::Shell::CommandLineToArgvW;

use super::parameters::{Parameters, basic_information};
use super::win32::{WINE_VERSION, open_process, text_at, times};
use super::{file, memory, thread};
pub use crate::types::{Process, Reading};

/// The status of a process that we have killed, as a Unix shell would give it.
pub(super) const KILLED: u32 = 137;
const MOST_PROCESSES: usize = 16 << 10;

/// The ids of all processes.
pub fn pids() -> impl Iterator<Item = u32> {
    let (mut ids, mut bytes) = (vec![0; MOST_PROCESSES], 0);
    // SAFETY: the call writes no more than the size that it is given.
    unsafe { K32EnumProcesses(ids.as_mut_ptr(), size_of_val(&ids[..]) as u32, &mut bytes) };
    ids.into_iter().take(bytes as usize / size_of::<u32>())
}

fn is_running(process: &OwnedHandle) -> bool {
    // SAFETY: the handle is open.
    unsafe { WaitForSingleObject(process.as_raw_handle(), 0) == WAIT_TIMEOUT }
}

/// Wine gives the caller's own time, whichever process it is asked about.
pub(super) fn cpu_ns(process: &OwnedHandle, pid: u32) -> Option<u64> {
    let used = times(GetProcessTimes, process.as_raw_handle())?;
    (WINE_VERSION.is_none() || pid == std::process::id()).then_some(used.cpu_ns)
}

impl Process {
    pub fn find(pid: u32) -> Option<Self> {
        let start_ticks =
            times(GetProcessTimes, open_process(pid, 0).ok()?.as_raw_handle())?.start_ticks;
        Some(Self { start_ticks, pid })
    }

    pub fn all() -> impl Iterator<Item = Self> {
        pids().filter_map(Self::find)
    }

    pub(super) fn open(self, access: u32) -> io::Result<OwnedHandle> {
        let handle = open_process(self.pid, access)?;
        match times(GetProcessTimes, handle.as_raw_handle()) {
            Some(found) if found.start_ticks == self.start_ticks => Ok(handle),
            _ => Err(ErrorKind::NotFound.into()),
        }
    }

    pub fn is_alive(self) -> bool {
        self.open(0).is_ok_and(|handle| is_running(&handle))
    }

    /// No key or signal stops a process here.
    pub fn is_stopped(self) -> bool {
        false
    }

    /// A thread's id is never found as a process.
    pub fn thread_group(self) -> Option<u32> {
        Some(self.pid)
    }

    pub fn own_pid(self) -> u32 {
        self.pid
    }

    pub fn descends_from(self, ancestor: Self) -> bool {
        // A process keeps its parent's id even after a later process has got that.
        let parent = |child: &Self| {
            let id = basic_information(&child.open(0).ok()?)
                .ok()?
                .InheritedFromUniqueProcessId;
            Self::find(id as u32)
                .filter(|parent| parent.start_ticks <= child.start_ticks && parent != child)
        };
        let ancestors = std::iter::successors(parent(&self), parent);
        ancestors.take(MOST_PROCESSES).any(|one| one == ancestor)
    }

    /// Ctrl-C cannot be sent to one process, so it is ended as if it had got that and not handled it.
    pub fn ask_to_end(self) {
        self.terminate(STATUS_CONTROL_C_EXIT as u32);
    }

    pub fn kill(self) {
        self.terminate(KILLED);
    }

    fn terminate(self, status: u32) {
        if let Ok(handle) = self.open(PROCESS_TERMINATE) {
            // SAFETY: the handle is open.
            unsafe { TerminateProcess(handle.as_raw_handle(), status) };
        }
    }

    /// Empty once it is ending.
    pub fn command(self) -> Vec<String> {
        let line = Parameters::of(self.pid).and_then(|found| found.command_line());
        // For an empty line, the call would give our own path.
        let Some(mut line) = line.ok().filter(|line| !line.is_empty()) else {
            return Vec::new();
        };
        line.push(0);
        let mut count = 0;
        // SAFETY: the line ends with a zero. The call gives `count` strings, in one block that is ours to free.
        unsafe {
            let list = CommandLineToArgvW(line.as_ptr(), &mut count);
            let words = (0..count as usize)
                .map(|place| text_at(*list.add(place)))
                .collect();
            LocalFree(list.cast());
            words
        }
    }

    pub fn executable(self) -> PathBuf {
        let path = |handle: OwnedHandle| {
            file::path_from(|start, mut length| {
                // SAFETY: the call writes no more than `length`, which it sets to what it wrote.
                let is_told = unsafe {
                    QueryFullProcessImageNameW(handle.as_raw_handle(), 0, start, &mut length)
                };
                if is_told == 0 { 0 } else { length }
            })
        };
        self.open(0).ok().and_then(path).unwrap_or_default()
    }

    /// A running executable cannot be replaced.
    pub fn open_executable(self) -> io::Result<File> {
        File::open(self.executable())
    }

    pub fn working_folder(self) -> PathBuf {
        let folder = Parameters::of(self.pid).and_then(|found| found.working_folder());
        OsString::from_wide(&folder.unwrap_or_default()).into()
    }

    pub fn thread_names(self) -> impl Iterator<Item = String> {
        thread::ids(self.pid).into_iter().filter_map(thread::name)
    }

    /// Our path to what it calls `name`. It may have another working folder.
    pub fn resolve(self, name: &Path) -> PathBuf {
        self.working_folder().join(name)
    }

    /// Of all its threads, and not of its children.
    pub fn cpu_ns(self) -> Option<u64> {
        cpu_ns(&self.open(0).ok()?, self.pid)
    }
}

/// Reads a process's state many times, at little cost. It stays that process's, even if another gets the id.
pub struct Gauge(OwnedHandle);

impl Gauge {
    pub fn of(pid: u32) -> Option<Self> {
        open_process(pid, 0).ok().map(Self)
    }

    pub fn read(&self) -> Option<Reading> {
        // What is left of an ended process still has a few pages.
        let counters = memory::counters(self.0.as_raw_handle()).filter(|_| is_running(&self.0))?;
        let known = |bytes| Some(bytes as u64).filter(|&bytes| bytes > 0);
        Some(Reading {
            is_stopped: false,
            resident_bytes: known(counters.WorkingSetSize),
            peak_bytes: known(counters.PeakWorkingSetSize),
        })
    }
}
