//! The options that say what work to do, shared by every command that runs or plans it.

mod conditions;
mod given;
mod profile;
mod program;
mod scenario_options;
mod service;
mod subject;
mod symbols;
mod workload;

use std::env;
use std::ffi::OsString;

pub use conditions::ConditionArgs;
pub use given::first_given;
pub use profile::{HEADING as PROFILE_HEADING, ProfileArgs};
pub use program::{HEADING as PROGRAM_HEADING, RecordingArgs, TraceArgs, parse_seconds};
pub use scenario_options::HEADING as SCENARIO_HEADING;
pub use subject::{SubjectArgs, needs_command};
pub use symbols::SymbolsArgs;
pub use workload::{SECONDS, WorkloadArgs};

/// The command line. No Windows shell expands wildcards, so that is done here, but not in the user's command.
pub fn arguments() -> impl Iterator<Item = OsString> {
    let ours = wild::args_os().take_while(|word| word != "--");
    ours.chain(env::args_os().skip_while(|word| word != "--"))
}
