//! How a command ends.

use std::fmt::Display;

use gctest_record::Status;
use gctest_session::Outcome;

/// In order of weight: of several, the greatest is the command's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    BadInput = 2,
    Interrupted = 130,
}

impl Exit {
    pub fn of(outcome: &Outcome) -> Self {
        match outcome.record.status {
            Status::Completed if outcome.record_files.is_empty() => Self::Failed,
            Status::Completed => Self::Done,
            Status::Cancelled => Self::Interrupted,
            Status::OutOfMemory | Status::Failed | Status::Running => Self::Failed,
        }
    }
}

/// A message for standard error, which names the cause and the cure.
#[derive(Debug)]
pub struct Failure {
    pub exit: Exit,
    pub message: String,
}

impl Failure {
    /// Found before anything ran.
    pub fn bad_input(message: impl Display) -> Self {
        Self {
            exit: Exit::BadInput,
            message: message.to_string(),
        }
    }

    pub fn failed(message: impl Display) -> Self {
        Self {
            exit: Exit::Failed,
            message: message.to_string(),
        }
    }
}
