//! The options that say what work to do, shared by every command that runs or plans it.

mod conditions;
mod profile;
mod scenario_options;
mod workload;

pub use conditions::ConditionArgs;
pub use profile::ProfileArgs;
pub use workload::WorkloadArgs;
