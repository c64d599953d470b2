//! This process's memory. What is resident is its working set.

use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::Memory::{GetProcessHeap, HeapCompact};
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::win32::check;
pub use crate::peak::PeakMemory;

pub(super) fn counters(process: HANDLE) -> Option<PROCESS_MEMORY_COUNTERS> {
    let (mut found, size) = (
        PROCESS_MEMORY_COUNTERS::default(),
        size_of::<PROCESS_MEMORY_COUNTERS>() as u32,
    );
    // SAFETY: the call writes only to `found`.
    check(unsafe { K32GetProcessMemoryInfo(process, &mut found, size) }).ok()?;
    Some(found)
}

pub(super) fn own_counters() -> Option<PROCESS_MEMORY_COUNTERS> {
    // SAFETY: the call has no preconditions.
    counters(unsafe { GetCurrentProcess() })
}

pub fn resident_bytes() -> Option<u64> {
    Some(own_counters()?.WorkingSetSize as u64)
}

pub(crate) fn peak_bytes() -> Result<u64, &'static str> {
    let counters = own_counters().ok_or("the system does not tell it")?;
    Ok(counters.PeakWorkingSetSize as u64)
}

/// The system cannot reset the peak, so this gives it if the process has shrunk since.
pub(crate) fn forget_peak() -> Option<u64> {
    let shrunk = own_counters().filter(|now| now.PeakWorkingSetSize > now.WorkingSetSize);
    shrunk.map(|now| now.PeakWorkingSetSize as u64)
}

/// Of the whole process, since it started. Wine counts none.
pub fn page_faults() -> Option<u64> {
    Some(own_counters()?.PageFaultCount.into()).filter(|&count| count > 0)
}

/// Returns to the system what `malloc` holds but does not use.
pub fn trim_malloc() {
    // SAFETY: the process's heap lasts as long as it does, and the call takes its lock.
    unsafe { HeapCompact(GetProcessHeap(), 0) };
}

/// The system's heap cannot be told to keep freed memory.
pub fn set_malloc_trimming(_trims: bool) {}
