//! The machine that a run is on.

use std::{env, fs, thread};

use gctest_record::Environment;

use crate::process::{field, kib_field};

/// The processors that this process may use.
pub fn cpu_count() -> u32 {
    thread::available_parallelism().map_or(1, |count| count.get() as u32)
}

/// Physical memory, or the container's limit if that is less.
pub fn memory_bytes() -> Option<u64> {
    let limits = [
        "/sys/fs/cgroup/memory.max",
        "/sys/fs/cgroup/memory/memory.limit_in_bytes",
    ];
    let limits = limits
        .iter()
        .filter_map(|path| fs::read_to_string(path).ok()?.trim().parse().ok());
    limits.chain(kib_field("/proc/meminfo", "MemTotal")).min()
}

/// The machine and this process, without its runtime.
pub fn describe_environment() -> Environment {
    let release = |key| field("/etc/os-release", key, '=');
    let cpu = |key| field("/proc/cpuinfo", key, ':');
    // Tizen names the product in /etc/info.ini.
    let model = field("/etc/info.ini", "Model", '=')
        .or_else(|| cpu("model name"))
        .or_else(|| cpu("Hardware"));
    Environment {
        model: model.unwrap_or("unknown".into()),
        os: release("NAME").unwrap_or(env::consts::OS.into()),
        os_version: release("VERSION_ID").unwrap_or("unknown".into()),
        architecture: env::consts::ARCH.into(),
        cpus: cpu_count(),
        memory_bytes: memory_bytes(),
        runtime: None,
        gc_variables: env::vars_os()
            .filter_map(|(name, value)| {
                Some((name.into_string().ok()?, value.to_string_lossy().into()))
            })
            .filter(|(name, _)| concerns_the_collector(name))
            .collect(),
    }
}

/// Any letter case counts, so that a misspelt setting, which the runtime ignores, is still seen.
fn concerns_the_collector(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let setting = name
        .strip_prefix("COMPLUS_")
        .or(name.strip_prefix("DOTNET_"));
    setting.is_some_and(|setting| setting.starts_with("GC") || setting.starts_with("BGC"))
}
