//! What every system answers with.

use std::fs::File;
use std::process::ExitStatus;

/// The start time tells it from a later process with the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Process {
    pub start_ticks: u64,
    pub pid: u32,
}

pub struct Reading {
    pub is_stopped: bool,
    pub resident_bytes: Option<u64>,
    pub peak_bytes: Option<u64>,
}

/// How a child ended, and what it used itself in its whole life.
pub struct Reaped {
    pub status: ExitStatus,
    pub cpu_ns: Option<u64>,
    pub peak_bytes: Option<u64>,
}

/// What our standard input is.
pub enum Redirection {
    /// A terminal, or a device such as the empty one.
    None,
    File(File),
    /// It can be read only once.
    Pipe,
}

/// Who may read a new file in a shared folder, such as `/tmp`. Elsewhere the umask decides, and on Windows the folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Readers {
    Anyone,
    Owner,
}

/// A .NET process's resident bytes, by the kind of mapping that they are in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Resident {
    pub gc: u64,
    /// The heaps of `malloc`. A large block has a mapping of its own, which is among the `other`.
    pub malloc: u64,
    pub stacks: u64,
    /// What the runtime compiled.
    pub code: u64,
    pub files: u64,
    pub other: u64,
}
