//! Another process: whether it lives, where it comes from, and what it uses.

use std::fs::File;
use std::mem::MaybeUninit;
use std::path::{Path, PathBuf};

use super::{kernel, thread};
pub use crate::types::{Process, Reading};

/// Asks for a process that has ended, too.
const EVEN_A_ZOMBIE: u64 = 1;
/// More than macOS allows.
const MOST_PROCESSES: usize = 1 << 15;

/// The ids of all processes.
pub fn pids() -> impl Iterator<Item = u32> {
    let mut pids = vec![0_u32; MOST_PROCESSES];
    // SAFETY: the call writes at most that many bytes.
    let count =
        unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val(&pids[..]) as _) };
    pids.into_iter().take(count.max(0) as usize)
}

/// Any user may read this.
fn outline(pid: u32) -> Option<libc::proc_bsdshortinfo> {
    // SAFETY: this is the flavor's structure.
    unsafe { kernel::info(pid, libc::PROC_PIDT_SHORTBSDINFO, EVEN_A_ZOMBIE) }
}

impl Process {
    /// Its start is in Unix seconds, as in the name of a runtime's socket. Another user's is hidden, and 0.
    pub fn find(pid: u32) -> Option<Self> {
        // SAFETY: this is the flavor's structure.
        let whole: Option<libc::proc_bsdinfo> =
            unsafe { kernel::info(pid, libc::PROC_PIDTBSDINFO, EVEN_A_ZOMBIE) };
        let start_ticks = whole.map_or(0, |whole| whole.pbi_start_tvsec);
        outline(pid).map(|_| Self { start_ticks, pid })
    }

    fn outline(self) -> Option<libc::proc_bsdshortinfo> {
        outline(self.pid).filter(|_| Self::find(self.pid) == Some(self))
    }

    pub fn is_alive(self) -> bool {
        self.outline()
            .is_some_and(|it| it.pbsi_status != libc::SZOMB)
    }

    pub fn is_stopped(self) -> bool {
        self.outline()
            .is_some_and(|it| it.pbsi_status == libc::SSTOP)
    }

    pub(super) fn is_ours(self) -> bool {
        self.outline()
            .is_some_and(|it| it.pbsi_uid == rustix::process::geteuid().as_raw())
    }

    pub(crate) fn parent(self) -> Option<Self> {
        // The kernel's own process is its own parent.
        Self::find(self.outline()?.pbsi_ppid).filter(|parent| parent.pid != 0)
    }

    /// A thread's id finds no process here.
    pub fn thread_group(self) -> Option<u32> {
        Some(self.pid)
    }

    pub fn own_pid(self) -> u32 {
        self.pid
    }

    /// Empty once it is ending.
    pub fn command(self) -> Vec<String> {
        kernel::arguments(self.pid).unwrap_or_default().0
    }

    pub fn executable(self) -> PathBuf {
        let mut path = [0; libc::PROC_PIDPATHINFO_MAXSIZE as usize];
        // SAFETY: the call writes at most that many bytes.
        unsafe { libc::proc_pidpath(self.pid as _, path.as_mut_ptr().cast(), path.len() as _) };
        kernel::path(&path)
    }

    pub fn open_executable(self) -> std::io::Result<File> {
        File::open(self.executable())
    }

    pub fn working_folder(self) -> PathBuf {
        // SAFETY: this is the flavor's structure.
        let folders: Option<libc::proc_vnodepathinfo> =
            unsafe { kernel::info(self.pid, libc::PROC_PIDVNODEPATHINFO, 0) };
        let working = folders.map(|both| kernel::path(both.pvi_cdir.vip_path.as_flattened()));
        working.unwrap_or_default()
    }

    pub fn thread_names(self) -> impl Iterator<Item = String> {
        thread::names(self.pid)
    }

    /// Our path to what it calls `name`. It may have another working folder.
    pub fn resolve(self, name: &Path) -> PathBuf {
        self.working_folder().join(name)
    }

    pub(super) fn usage(self) -> Option<libc::rusage_info_v2> {
        let mut used = MaybeUninit::<libc::rusage_info_v2>::zeroed();
        // SAFETY: this is the flavor's structure, which the call fills if it succeeds.
        unsafe {
            let status = libc::proc_pid_rusage(
                self.pid as _,
                libc::RUSAGE_INFO_V2,
                used.as_mut_ptr().cast(),
            );
            (status == 0).then(|| used.assume_init())
        }
    }

    /// Of all its threads, and not of its children. It can be read until the process is reaped.
    pub fn cpu_ns(self) -> Option<u64> {
        // Rosetta tells of a timer other than the one that these times are counted in.
        let is_native = kernel::number(c"sysctl.proc_translated") != Some(1);
        let hertz = kernel::number(c"hw.tbfrequency").filter(|_| is_native)?;
        let used = self.usage()?;
        let ticks = u128::from(used.ri_user_time + used.ri_system_time);
        Some((ticks * 1_000_000_000).checked_div(hertz.into())? as u64)
    }
}

/// Reads a process's state many times. It stays that process's, even if another gets the id.
pub struct Gauge(Process);

impl Gauge {
    pub fn of(pid: u32) -> Option<Self> {
        Process::find(pid).map(Self)
    }

    /// The system keeps no peak of a live process's resident memory.
    pub fn read(&self) -> Option<Reading> {
        let status = self.0.outline()?.pbsi_status;
        let used = self.0.usage().filter(|_| status != libc::SZOMB);
        Some(Reading {
            is_stopped: status == libc::SSTOP,
            resident_bytes: used.map(|used| used.ri_resident_size),
            peak_bytes: None,
        })
    }
}
