//! The machine that a run is on.

use std::collections::BTreeMap;
use std::{env, process, thread};

use gctest_record::Environment;
use gctest_system::cgroup::Cgroups;
use gctest_system::{inspect, machine};

/// What follows `DOTNET_` or `COMPlus_` in the collector's variables, in upper case.
const GC_NAMES: [&str; 2] = ["GC", "BGC"];
/// The same for the runtime's other variables that change a result.
const RUNTIME_NAMES: [&str; 9] = [
    "PROCESSOR_COUNT",
    "TIERED",
    "TC_",
    "OSR_",
    "READYTORUN",
    "JITMINOPTS",
    "ENABLEWRITEXOREXECUTE",
    "HEAPVERIFY",
    "THREAD_USEALLCPUGROUPS",
];
/// The variables that tune or replace the C library's allocator.
const MALLOC_NAMES: [&str; 3] = ["MALLOC_", "GLIBC_TUNABLES", "LD_PRELOAD"];

/// The processors that this process may use.
pub fn cpu_count() -> u32 {
    thread::available_parallelism().map_or(1, |count| count.get() as u32)
}

/// Physical memory, or the container's limit if that is less.
pub fn memory_bytes() -> Option<u64> {
    let limit = Cgroups::of(process::id()).memory_limit_bytes();
    limit.into_iter().chain(machine::memory_bytes()).min()
}

/// The machine and this process, without its runtime.
pub fn describe_environment() -> Environment {
    let variables = env::vars_os().filter_map(|(name, value)| {
        Some((name.into_string().ok()?, value.to_string_lossy().into()))
    });
    describe(process::id(), Some(variables.collect()))
}

/// The machine and another process, without its runtime. Its GC threads exist once its runtime has started.
pub fn describe_process(pid: u32) -> Environment {
    let mut environment = describe(pid, inspect::variables(pid).ok());
    // As `available_parallelism` counts them for this process.
    let quota = environment
        .cpu_limit
        .map_or(u32::MAX, |cpus| (cpus as u32).max(1));
    if let count @ 1.. = inspect::allowed_cpus(pid).len() as u32 {
        environment.cpus = count.min(quota);
    }
    environment
}

fn describe(pid: u32, variables: Option<BTreeMap<String, String>>) -> Environment {
    let chosen = |wanted: fn(&str) -> bool| {
        let mut variables = variables.clone()?;
        variables.retain(|name, _| wanted(name));
        Some(variables)
    };
    let cgroups = Cgroups::of(pid);
    let machine_memory_bytes = machine::memory_bytes();
    // Version 1 writes "no limit" as a huge number.
    let memory_limit_bytes = cgroups
        .memory_limit_bytes()
        .filter(|&limit| machine_memory_bytes.is_none_or(|machine| limit < machine));
    Environment {
        model: machine::model().unwrap_or("unknown".into()),
        os: machine::os_name().unwrap_or(env::consts::OS.into()),
        os_version: machine::os_version().unwrap_or("unknown".into()),
        architecture: env::consts::ARCH.into(),
        cpus: cpu_count(),
        memory_bytes: memory_limit_bytes.or(machine_memory_bytes),
        machine_memory_bytes,
        memory_limit_bytes,
        cpu_limit: cgroups.cpu_limit(),
        gc_variables: chosen(|name| is_runtime_variable(name, &GC_NAMES)).unwrap_or_default(),
        variables: chosen(|name| {
            is_runtime_variable(name, &RUNTIME_NAMES)
                || MALLOC_NAMES.iter().any(|start| name.starts_with(start))
        }),
        server_thread_cpus: inspect::thread_cpus(pid, ".NET Server GC"),
        ..Environment::default()
    }
}

/// Any letter case counts, so that a misspelt setting, which the runtime ignores, is still seen.
fn is_runtime_variable(name: &str, starts: &[&str]) -> bool {
    let name = name.to_ascii_uppercase();
    let setting = name
        .strip_prefix("COMPLUS_")
        .or(name.strip_prefix("DOTNET_"));
    setting.is_some_and(|setting| starts.iter().any(|start| setting.starts_with(start)))
}
