//! The scheduler's own counts of who ran. Windows does not count how long a thread waits for a CPU.

use std::os::windows::io::AsRawHandle;

use windows_sys::Win32::Foundation::FILETIME;
use windows_sys::Win32::System::Threading::{GetProcessIdOfThread, GetSystemTimes, GetThreadTimes};

use super::win32::{check, ticks, times};
use super::{machine, thread};
pub use crate::uncounted::{CpuWait, thread_waits_ns};

/// The ids of a process's threads that have this name.
pub fn threads_named(pid: u32, name: &str) -> impl Iterator<Item = u32> {
    let is_named = move |&id: &u32| thread::name(id).is_some_and(|found| found == name);
    thread::ids(pid).into_iter().filter(is_named)
}

/// All the time that a thread has run. `None` once it has ended.
pub fn thread_cpu_ns(pid: u32, thread: u32) -> Option<u64> {
    // SAFETY: the handle is open.
    let thread = thread::open(thread)
        .filter(|one| unsafe { GetProcessIdOfThread(one.as_raw_handle()) } == pid)?;
    Some(times(GetThreadTimes, thread.as_raw_handle())?.cpu_ns)
}

/// How long these CPUs have worked, if they are all that the machine has. What a hypervisor takes is not counted.
pub fn busy_and_stolen_ns(cpus: &[u32]) -> (Option<u64>, Option<u64>) {
    let [mut idle, mut kernel, mut user] = [FILETIME::default(); 3];
    // SAFETY: the call writes only to the three times.
    let is_told = check(unsafe { GetSystemTimes(&mut idle, &mut kernel, &mut user) }).is_ok();
    // The kernel's time includes the idle time.
    let busy_ns = (ticks(kernel) + ticks(user)).saturating_sub(ticks(idle)) * 100;
    (
        (is_told && cpus.len() == machine::cpus() as usize).then_some(busy_ns),
        None,
    )
}
