//! What the system's files say, and from them this process's memory.

use std::fs;

/// The value of `key` in a file of pairs, such as `/proc/cpuinfo` or `/etc/os-release`.
pub(crate) fn field(path: &str, key: &str, separator: char) -> Option<String> {
    let text = fs::read_to_string(path).ok()?;
    let mut pairs = text.lines().filter_map(|line| line.split_once(separator));
    let (_, value) = pairs.find(|(name, _)| name.trim() == key)?;
    Some(value.trim().trim_matches(['"', ';']).into())
}

/// In bytes, from a file that counts in KiB.
pub(crate) fn kib_field(path: &str, key: &str) -> Option<u64> {
    Some(
        field(path, key, ':')?
            .strip_suffix(" kB")?
            .parse::<u64>()
            .ok()?
            * 1024,
    )
}

/// The CPUs that a process may run on, in order. `process` is its folder's name in `/proc`.
pub(crate) fn allowed_cpus(process: &str) -> Vec<u32> {
    let list = field(&format!("/proc/{process}/status"), "Cpus_allowed_list", ':');
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    list.unwrap_or_default()
        .split(',')
        .filter_map(range)
        .flatten()
        .collect()
}

pub(crate) fn resident_bytes() -> Option<u64> {
    kib_field("/proc/self/status", "VmRSS")
}

fn high_water_bytes() -> Option<u64> {
    kib_field("/proc/self/status", "VmHWM")
}

/// The peak resident memory since a moment. An app's earlier runs must not count.
#[derive(Clone, Copy)]
pub(crate) struct PeakMemory {
    /// A peak from before that could not be cleared.
    earlier_peak: Option<u64>,
}

impl PeakMemory {
    pub(crate) fn from_now() -> Self {
        const RESET_PEAK: &str = "5";
        let cleared = fs::write("/proc/self/clear_refs", RESET_PEAK).is_ok();
        Self {
            earlier_peak: high_water_bytes().filter(|_| !cleared),
        }
    }

    pub(crate) fn read(&self) -> Result<u64, &'static str> {
        let peak = high_water_bytes().ok_or("/proc/self/status cannot be read")?;
        if Some(peak) > self.earlier_peak {
            Ok(peak)
        } else {
            Err("the process peaked before this run, and the system does not let it reset the peak")
        }
    }
}
