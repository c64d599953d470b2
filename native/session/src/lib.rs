//! One launch in this process, as both front ends run it.
//!
//! - [`Launch`] runs a [`Job`] on its own thread, writes checkpoints, then the result files.
//! - [`host`] serves one job to the `gctest` command, from a child process.
//! - [`log`] sends the engine's lines to dlog or to standard error.

pub mod host;
pub mod interrupt;
mod launch;
pub mod log;
mod results;

pub use launch::{Job, Launch};
pub use results::{DEFAULT_FOLDER, Outcome, RESULT_FILE, prepare_folder, save};
