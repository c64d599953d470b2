//! Drives the app from a computer. A retail TV offers no shell, no log and no way to pull a file,
//! so both directions go through what every device allows: a push and a forwarded port.
//!
//! - [`LaunchFile`]: pushed by the computer, taken by the app when it starts.
//! - [`Server`]: the app's socket, opened only for a launch file.
//! - [`Client`]: the computer's end of it.

mod client;
mod launch_file;
mod listener;
mod protocol;
mod relay;
mod server;
mod token;

pub use client::{Client, ClientError};
pub use launch_file::{
    APP_ID, LAUNCH_FOLDER, LaunchFile, LaunchFileError, RECORDER_LAUNCH_FILE, RunOrder,
};
pub use listener::announce;
pub use protocol::{Part, Process, State};
pub use relay::Diagnostics;
pub use server::{RECORDING_SUFFIX, Recording, Server};
pub use token::Token;
