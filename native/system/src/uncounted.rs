//! For a system that does not count how long a thread waits for a CPU.

/// The time that a thread is ready to run but has no CPU.
pub struct CpuWait;

impl CpuWait {
    pub fn of_this_thread() -> Self {
        Self
    }

    pub fn take_ns(&mut self) -> Option<u64> {
        None
    }
}

pub fn thread_waits_ns(_pid: u32) -> impl Iterator<Item = (u32, u64)> {
    std::iter::empty()
}
