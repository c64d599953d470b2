//! The memory that a run can have, and giving back what an earlier one took.

use gctest_system::cgroup::Cgroups;
use gctest_system::{machine, malloc};

use crate::calls::call;
use crate::{Runtime, Stop};

/// What this process could still take: of the machine's memory, and under each of its limits.
pub fn free_memory_bytes() -> Option<u64> {
    let machine = machine::available_memory_bytes();
    let limited = Cgroups::of(std::process::id()).memory_room_bytes();
    machine.into_iter().chain(limited).min()
}

/// What any allocating scenario grows by. The collector sizes gen0 by the CPU's largest cache, unless
/// memory is small, and .NET Core 3.1 holds about three of those.
pub(crate) fn young_heap_bytes() -> u64 {
    let gen0 = machine::largest_cache_bytes().unwrap_or(0);
    let most = crate::memory_bytes().map_or(u64::MAX, |bytes| bytes / 10);
    3 * gen0.min(most).max(8 << 20)
}

/// Returns to the system what the collector and `malloc` hold but do not use, so that the next run
/// in this process is not charged with it.
pub fn give_back_memory(runtime: &dyn Runtime) -> Result<(), Stop> {
    if let Some(calls) = runtime.calls() {
        let () = call!(calls, "runtime.give_back_memory")?;
    }
    malloc::reset();
    Ok(())
}
