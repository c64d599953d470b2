//! This process's memory.

use std::ffi::c_void;

use super::process::Gauge;
pub use crate::peak::PeakMemory;
pub use crate::unix::memory::page_faults;
use crate::unix::memory::usage;

pub fn resident_bytes() -> Option<u64> {
    Gauge::of(std::process::id())?.read()?.resident_bytes
}

pub(crate) fn peak_bytes() -> Result<u64, &'static str> {
    Ok(usage(libc::RUSAGE_SELF).ru_maxrss as u64)
}

/// The system cannot reset the peak, so this gives it.
pub(crate) fn forget_peak() -> Option<u64> {
    peak_bytes().ok()
}

/// Returns to the system what `malloc` holds but does not use.
pub fn trim_malloc() {
    unsafe extern "C" {
        fn malloc_zone_pressure_relief(zone: *mut c_void, goal: usize) -> usize;
    }
    // SAFETY: no zone means all of them, and no goal means as much as possible.
    unsafe { malloc_zone_pressure_relief(std::ptr::null_mut(), 0) };
}

/// The system's `malloc` cannot be told to keep freed memory.
pub fn set_malloc_trimming(_trims: bool) {}
