//! What the rest of the machine did to a launch.

use serde::{Deserialize, Serialize};

/// Over the measured phase, on the CPUs that the process may use. A figure that the kernel does not give is null.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Disturbance {
    /// How many CPUs those are.
    pub cpus: u32,
    /// Time that its threads were ready to run but had no CPU, summed over them. They also wait for
    /// one another. A thread's last moments can be missed, so this is a lower bound.
    pub cpu_wait_ns: Option<u64>,
    /// CPU time that other processes used. The kernel counts it in ticks of 10 ms.
    pub other_cpu_ns: Option<u64>,
    /// CPU time that the hypervisor gave to other machines.
    pub stolen_ns: Option<u64>,
    /// Time for which its cgroup's CPU quota held it back.
    pub throttled_ns: Option<u64>,
    /// The mean clock of the fastest CPU.
    pub frequency_khz: Option<u64>,
}
