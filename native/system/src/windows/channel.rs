//! A two-way stream between a process and its child, which has it as standard input.

use std::io::{self, Write};
use std::os::windows::io::AsHandle;
use std::process::Stdio;
use std::ptr::null_mut;

use windows_sys::Win32::System::Pipes::GetNamedPipeInfo;

use super::pipe::{self, Stream};
use super::win32::check;

/// One end. A reference to it reads and writes.
pub struct Channel(pub(crate) Stream);

impl Channel {
    /// Our end, and the child's standard input.
    pub fn for_child() -> io::Result<(Self, Stdio)> {
        let path = pipe::unused_path();
        let ours = Stream::serve(&path, true)?;
        Ok((Self(ours), pipe::open(&path)?.into()))
    }

    /// The child's end. Fails if standard input is no pipe.
    pub fn from_parent() -> io::Result<Self> {
        let stream = Stream::of(io::stdin().as_handle().try_clone_to_owned()?)?;
        // SAFETY: the call is given nothing to write to.
        check(unsafe {
            GetNamedPipeInfo(
                stream.handle(),
                null_mut(),
                null_mut(),
                null_mut(),
                null_mut(),
            )
        })?;
        Ok(Self(stream))
    }

    pub fn try_clone(&self) -> io::Result<Self> {
        self.0.try_clone().map(Self)
    }

    /// A pipe cannot be closed one way, so an empty line stands for the end.
    pub fn close_writing(&self) {
        let _ = (&self.0).write(b"\n");
    }

    /// Whether the other end, which has nothing more to send, has closed or died. It does not wait.
    pub fn is_closed(&self) -> io::Result<bool> {
        Ok(!matches!(self.0.waiting_bytes(), Ok(0)))
    }
}
