//! One launch in this process, as both front ends run it.
//!
//! - [`Launch`] runs a [`Task`] on its own thread, writes checkpoints, then the result files.
//! - [`host`] serves one task to the `gctest` command, from a child process.
//! - [`log`] sends the engine's lines to dlog or to standard error.

mod deprecated;
pub mod host;
pub mod interrupt;
mod launch;
pub mod log;
mod results;
mod task;

#[allow(deprecated)]
pub use deprecated::Job;
pub use launch::Launch;
pub use results::{DEFAULT_FOLDER, Outcome, RESULT_FILE, prepare_folder, save};
pub use task::Task;
