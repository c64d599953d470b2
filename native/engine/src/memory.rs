//! The memory that a run can have, and giving back what an earlier one took.

use crate::cgroup::Cgroups;
use crate::process::kib_field;
use crate::{Runtime, Stop};

const GIVE_BACK: &str = "runtime.give_back_memory";

/// What this process could still take: of the machine's memory, and under each of its limits.
pub fn free_memory_bytes() -> Option<u64> {
    let machine = kib_field("/proc/meminfo", "MemAvailable");
    let limited = Cgroups::of("self").memory_room_bytes();
    machine.into_iter().chain(limited).min()
}

/// What any allocating scenario grows by. The collector sizes gen0 by the CPU's largest cache, unless
/// memory is small, and .NET Core 3.1 holds about three of those.
pub(crate) fn young_heap_bytes() -> u64 {
    let cache = |index| {
        let size = std::fs::read_to_string(format!(
            "/sys/devices/system/cpu/cpu0/cache/index{index}/size"
        ))
        .ok()?;
        Some(size.trim().strip_suffix('K')?.parse::<u64>().ok()? << 10)
    };
    let gen0 = (0..5).filter_map(cache).max().unwrap_or(0);
    let most = crate::memory_bytes().map_or(u64::MAX, |bytes| bytes / 10);
    3 * gen0.min(most).max(8 << 20)
}

/// Returns to the system what the collector and `malloc` hold but do not use, so that the next run
/// in this process is not charged with it.
pub fn give_back_memory(runtime: &dyn Runtime) -> Result<(), Stop> {
    if let Some(calls) = runtime.calls().filter(|calls| calls.has(GIVE_BACK)) {
        calls.call::<()>(GIVE_BACK, Vec::new())?;
    }
    trim_malloc();
    Ok(())
}

pub(crate) fn trim_malloc() {
    // SAFETY: `malloc_trim` has no preconditions.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0)
    };
}
