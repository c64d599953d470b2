//! The time that a thread is ready to run but has no CPU, as the kernel's scheduler counts it.

use std::fs::File;
use std::os::unix::fs::FileExt;

pub(super) struct CpuWait {
    schedstat: Option<File>,
    seen_ns: u64,
}

impl CpuWait {
    pub(super) fn of_this_thread() -> Self {
        let schedstat = File::open("/proc/thread-self/schedstat").ok();
        Self {
            schedstat,
            seen_ns: 0,
        }
    }

    /// The waiting since the last call. `None` if the kernel does not count it.
    pub(super) fn take_ns(&mut self) -> Option<u64> {
        let mut buffer = [0; 64];
        let length = self.schedstat.as_ref()?.read_at(&mut buffer, 0).ok()?;
        // Time on a CPU, time waiting for one, and turns on one. All are 0 if the count is off.
        let mut fields = str::from_utf8(&buffer[..length]).ok()?.split_whitespace();
        let waited_ns: u64 = fields.nth(1)?.parse().ok()?;
        fields.next().filter(|&turns| turns != "0")?;
        waited_ns.checked_sub(std::mem::replace(&mut self.seen_ns, waited_ns))
    }
}
