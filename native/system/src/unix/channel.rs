//! A two-way stream between a process and its child, which has it as standard input.

use std::io::{self, ErrorKind, Read};
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::Stdio;

/// One end. A reference to it reads and writes.
pub struct Channel(pub(crate) UnixStream);

impl Channel {
    /// Our end, and the child's standard input.
    pub fn for_child() -> io::Result<(Self, Stdio)> {
        let (ours, theirs) = UnixStream::pair()?;
        Ok((Self(ours), OwnedFd::from(theirs).into()))
    }

    /// The child's end. Fails if standard input is anything else.
    pub fn from_parent() -> io::Result<Self> {
        let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
        socket.local_addr()?;
        Ok(Self(socket))
    }

    pub fn try_clone(&self) -> io::Result<Self> {
        self.0.try_clone().map(Self)
    }

    /// The other end reads no more from us, but can still write.
    pub fn close_writing(&self) {
        let _ = self.0.shutdown(Shutdown::Write);
    }

    /// Whether the other end, which has nothing more to send, has closed or died. It does not wait.
    pub fn is_closed(&self) -> io::Result<bool> {
        self.0.set_nonblocking(true)?;
        let read = (&self.0).read(&mut [0]);
        self.0.set_nonblocking(false)?;
        Ok(!read.is_err_and(|error| error.kind() == ErrorKind::WouldBlock))
    }
}
