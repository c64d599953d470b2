//! This process's memory.

use std::fs;

use super::proc_fs::kib_field;
pub use crate::peak::PeakMemory;
pub use crate::unix::memory::page_faults;

pub fn resident_bytes() -> Option<u64> {
    kib_field("/proc/self/status", "VmRSS")
}

pub(crate) fn peak_bytes() -> Result<u64, &'static str> {
    kib_field("/proc/self/status", "VmHWM").ok_or("/proc/self/status cannot be read")
}

/// Gives the peak so far if it cannot be cleared.
pub(crate) fn forget_peak() -> Option<u64> {
    const RESET_PEAK: &str = "5";
    let cleared = fs::write("/proc/self/clear_refs", RESET_PEAK).is_ok();
    peak_bytes().ok().filter(|_| !cleared)
}

/// Returns to the system what `malloc` holds but does not use.
pub fn trim_malloc() {
    // SAFETY: `malloc_trim` has no preconditions.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0)
    };
}

/// Sets whether `malloc` gives freed memory back to the system by itself. Only glibc's can be told.
#[cfg_attr(not(target_env = "gnu"), allow(unused_variables))]
pub fn set_malloc_trimming(trims: bool) {
    const DEFAULT_BYTES: i32 = 128 << 10;
    /// With less padding than a thread's heap, glibc unmaps each one as soon as it is empty.
    const THREAD_HEAP_BYTES: i32 = 64 << 20;
    let (threshold, padding) = match trims {
        true => (DEFAULT_BYTES, DEFAULT_BYTES),
        false => (i32::MAX, THREAD_HEAP_BYTES),
    };
    // SAFETY: `mallopt` takes the allocator's lock, and accepts any size for these two.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, threshold);
        libc::mallopt(libc::M_TOP_PAD, padding);
    }
}
