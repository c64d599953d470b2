use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The machine and the runtime.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Environment {
    /// The device's model; on a desktop, its CPU.
    pub model: String,
    pub os: String,
    pub os_version: String,
    pub architecture: String,
    pub cpus: u32,
    /// Physical memory, or the container's limit if that is less.
    pub memory_bytes: Option<u64>,
    /// Physical memory, whatever the limits.
    pub machine_memory_bytes: Option<u64>,
    /// The lowest memory limit of the process's cgroup and those above it. Null if there is none.
    pub memory_limit_bytes: Option<u64>,
    /// The lowest CPU quota of the process's cgroup and those above it, in CPUs. Null if there is none.
    pub cpu_limit: Option<f64>,
    /// Null on the native heap.
    pub runtime: Option<RuntimeInfo>,
    /// The process's `COMPlus_` and `DOTNET_` variables that concern the collector, as spelt.
    pub gc_variables: BTreeMap<String, String>,
    /// Its other variables that change a result: those of `malloc`, the compiler and the processor
    /// count. Null where they and the limits were not recorded.
    pub variables: Option<BTreeMap<String, String>>,
    /// The variables that were given with `--env`.
    pub given_variables: BTreeMap<String, String>,
    /// The `dotnet` program that was chosen, unless it is the one that gctest finds by itself.
    pub given_dotnet: Option<String>,
    /// The version that was chosen with `--runtime`.
    pub given_runtime: Option<String>,
    /// For each server GC thread, the CPUs that it may run on, such as `0-3`. Empty before .NET 5,
    /// whose threads have no names.
    pub server_thread_cpus: Vec<String>,
}

impl Environment {
    /// Whether the runtime is the one for Windows.
    pub fn is_windows(&self) -> bool {
        matches!(self.os.as_str(), "Windows" | "Wine")
    }
}

/// What the runtime says of itself.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct RuntimeInfo {
    /// Such as ".NET 8.0.20".
    pub description: String,
    /// Such as "8.0.20".
    pub version: String,
    pub server_gc: bool,
    /// `GCSettings.LatencyMode`; `Batch` when background collection is off.
    pub latency_mode: String,
    /// `GCMemoryInfo.TotalAvailableMemoryBytes`: the heap limit if there is one.
    pub available_memory_bytes: Option<u64>,
    /// `GCMemoryInfo.HighMemoryLoadThresholdBytes`
    pub high_memory_load_bytes: Option<u64>,
    /// `GC.GetConfigurationVariables`, from .NET 7: decimal numbers, `true`, `false` or text.
    pub gc_configuration: Option<BTreeMap<String, String>>,
    /// Whether the scenarios' assembly had native code, as Tizen's installer may give it.
    pub precompiled: Option<bool>,
    /// Whether hot methods are compiled again, by the process's variables and configuration.
    pub tiered_compilation: Option<bool>,
}

/// One GC setting, read back from the runtime.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct GcSetting {
    pub name: String,
    pub requested: String,
    pub origin: SettingOrigin,
    /// What the run really had, where that can be seen.
    pub effective: Option<String>,
    pub verdict: SettingVerdict,
    /// The evidence for the verdict.
    #[serde(default)]
    pub note: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum SettingOrigin {
    /// Given with `--gc`.
    Requested,
    /// Found in the environment.
    Inherited,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum SettingVerdict {
    Confirmed,
    Ignored,
    Unverifiable,
}
