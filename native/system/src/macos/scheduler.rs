//! The scheduler's own counts of who ran and who waited. None is read on macOS.

pub use crate::uncounted::{CpuWait, thread_waits_ns};

pub fn threads_named(_pid: u32, _name: &str) -> impl Iterator<Item = u32> {
    std::iter::empty()
}

pub fn thread_cpu_ns(_pid: u32, _thread: u32) -> Option<u64> {
    None
}

pub fn busy_and_stolen_ns(_cpus: &[u32]) -> (Option<u64>, Option<u64>) {
    (None, None)
}
