//! The machine that a run is on.

use std::collections::BTreeMap;
use std::{env, fs, thread};

use gctest_record::Environment;

use crate::cgroup::Cgroups;
use crate::process::{allowed_cpus, field, kib_field};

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
    let limit = Cgroups::of("self").memory_limit_bytes();
    limit.into_iter().chain(machine_memory_bytes()).min()
}

fn machine_memory_bytes() -> Option<u64> {
    kib_field("/proc/meminfo", "MemTotal")
}

/// The machine and this process, without its runtime.
pub fn describe_environment() -> Environment {
    let variables = env::vars_os().filter_map(|(name, value)| {
        Some((name.into_string().ok()?, value.to_string_lossy().into()))
    });
    describe("self", Some(variables.collect()))
}

/// The machine and another process, without its runtime. Its GC threads exist once its runtime has started.
pub fn describe_process(pid: u32) -> Environment {
    let variables = fs::read(format!("/proc/{pid}/environ")).ok().map(|bytes| {
        let text = String::from_utf8_lossy(&bytes);
        let pairs = text.split('\0').filter_map(|pair| pair.split_once('='));
        pairs
            .map(|(name, value)| (name.into(), value.into()))
            .collect()
    });
    let mut environment = describe(&pid.to_string(), variables);
    // As `available_parallelism` counts them for this process.
    let quota = environment
        .cpu_limit
        .map_or(u32::MAX, |cpus| (cpus as u32).max(1));
    if let count @ 1.. = allowed_cpus(&pid.to_string()).len() as u32 {
        environment.cpus = count.min(quota);
    }
    environment
}

/// `process` is its folder's name in `/proc`.
fn describe(process: &str, variables: Option<BTreeMap<String, String>>) -> Environment {
    let release = |key| field("/etc/os-release", key, '=');
    let cpu = |key| field("/proc/cpuinfo", key, ':');
    // Tizen names the product in /etc/info.ini.
    let model = field("/etc/info.ini", "Model", '=')
        .or_else(|| cpu("model name"))
        .or_else(|| cpu("Hardware"));
    let chosen = |wanted: fn(&str) -> bool| {
        let mut variables = variables.clone()?;
        variables.retain(|name, _| wanted(name));
        Some(variables)
    };
    let cgroups = Cgroups::of(process);
    let machine_memory_bytes = machine_memory_bytes();
    // Version 1 writes "no limit" as a huge number.
    let memory_limit_bytes = cgroups
        .memory_limit_bytes()
        .filter(|&limit| machine_memory_bytes.is_none_or(|machine| limit < machine));
    Environment {
        model: model.unwrap_or("unknown".into()),
        os: release("NAME").unwrap_or(env::consts::OS.into()),
        os_version: release("VERSION_ID").unwrap_or("unknown".into()),
        architecture: env::consts::ARCH.into(),
        cpus: cpu_count(),
        memory_bytes: memory_limit_bytes.or(machine_memory_bytes),
        machine_memory_bytes,
        memory_limit_bytes,
        cpu_limit: cgroups.cpu_limit(),
        runtime: None,
        gc_variables: chosen(|name| is_runtime_variable(name, &GC_NAMES)).unwrap_or_default(),
        variables: chosen(|name| {
            is_runtime_variable(name, &RUNTIME_NAMES)
                || MALLOC_NAMES.iter().any(|start| name.starts_with(start))
        }),
        given_variables: BTreeMap::new(),
        server_thread_cpus: server_thread_cpus(process),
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

fn server_thread_cpus(process: &str) -> Vec<String> {
    let threads = fs::read_dir(format!("/proc/{process}/task"));
    let cpus = |thread: fs::DirEntry| {
        let status = thread.path().join("status");
        let status = status.to_str()?;
        field(status, "Name", ':').filter(|name| name == ".NET Server GC")?;
        field(status, "Cpus_allowed_list", ':')
    };
    let threads = threads.into_iter().flatten().flatten();
    threads.filter_map(cpus).collect()
}
