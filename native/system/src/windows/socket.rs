//! Named pipes, which are what a runtime has here in place of sockets.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use windows_sys::Win32::System::Pipes::{GetNamedPipeClientProcessId, GetNamedPipeServerProcessId};

pub use super::pipe::Stream;
use super::process::Process;

pub fn connect(path: &Path) -> io::Result<Stream> {
    Stream::connect(path)
}

/// The process at the other end.
pub fn peer(stream: &Stream) -> Option<Process> {
    let (mut client, mut server) = (0, 0);
    // SAFETY: each call writes only to its id.
    unsafe {
        GetNamedPipeClientProcessId(stream.handle(), &mut client);
        GetNamedPipeServerProcessId(stream.handle(), &mut server);
    }
    Process::find(if client == std::process::id() {
        server
    } else {
        client
    })
}

/// Other users can open our pipes only for reading, so whoever has written to one is this user.
pub fn is_same_user(_: &Stream) -> bool {
    true
}

pub struct Listener {
    path: PathBuf,
    /// The end that the next client gets.
    next: Mutex<Option<Stream>>,
}

impl Listener {
    pub fn bind(path: &Path) -> io::Result<Self> {
        Ok(Self {
            path: path.into(),
            next: Some(Stream::serve(path, true)?).into(),
        })
    }

    /// A child needs only the name to listen too.
    pub fn share(&self) -> io::Result<Stdio> {
        Ok(Stdio::null())
    }

    /// It takes no client from our parent until it is first used.
    pub fn shared(path: &Path) -> Option<Self> {
        path.to_str()?
            .starts_with(super::pipe::FOLDER)
            .then(|| Self {
                path: path.into(),
                next: Mutex::default(),
            })
    }

    fn with_next<T>(&self, act: impl FnOnce(&mut Stream) -> io::Result<T>) -> io::Result<T> {
        match &mut *self.next.lock() {
            Some(next) => act(next),
            none => act(none.insert(Stream::serve(&self.path, false)?)),
        }
    }

    pub fn await_connection(&self, timeout: Duration) {
        match self.with_next(|next| next.try_clone()) {
            Ok(next) => _ = next.await_client(timeout),
            Err(_) => thread::sleep(timeout),
        }
    }

    /// Does not wait.
    pub fn accept(&self) -> io::Result<Stream> {
        self.with_next(|next| match next.await_client(Duration::ZERO) {
            true => Ok(std::mem::replace(next, Stream::serve(&self.path, false)?)),
            false => Err(ErrorKind::WouldBlock.into()),
        })
    }
}
