//! A pipe that this user's other processes open by name, and what such a process can open.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::pipe::{self, Stream};
use super::process::Process;
use super::socket::{self, Listener};

const ACCEPT_TIMEOUT: Duration = Duration::from_millis(100);
const LONGEST_HOLD: Duration = Duration::from_secs(20);

/// Short writes stay whole, and fail once this is dropped. A writer may wait for a byte before it goes on.
pub struct Inbox {
    path: PathBuf,
    writers: Arc<Mutex<Writers>>,
}

#[derive(Default)]
struct Writers {
    open: Vec<Stream>,
    /// Those that have not had their byte, and when each came.
    held: Vec<(Stream, Instant)>,
    released: Vec<Process>,
}

impl Writers {
    fn release_due(&mut self) {
        let is_due = |(writer, came): &mut (Stream, Instant)| {
            came.elapsed() > LONGEST_HOLD
                || socket::peer(writer).is_none_or(|process| self.released.contains(&process))
        };
        for (mut writer, _) in self.held.extract_if(.., is_due) {
            let _ = writer.write(&[0]);
        }
    }
}

impl Inbox {
    pub fn open() -> io::Result<Self> {
        let (path, writers) = (pipe::unused_path(), Arc::<Mutex<Writers>>::default());
        let (listener, watched) = (Listener::bind(&path)?, Arc::downgrade(&writers));
        // A second writer is refused until the first has been accepted.
        thread::Builder::new().spawn(move || {
            loop {
                listener.await_connection(ACCEPT_TIMEOUT);
                let Some(writers) = watched.upgrade() else {
                    return;
                };
                let mut writers = writers.lock();
                if let Ok(writer) = listener.accept() {
                    writers
                        .held
                        .extend(writer.try_clone().map(|clone| (clone, Instant::now())));
                    writers.open.push(writer);
                }
                writers.release_due();
            }
        })?;
        Ok(Self { path, writers })
    }

    pub fn path(&self) -> PathBuf {
        self.path.clone()
    }

    /// Lets `process` go on, now or when it comes.
    pub fn release(&self, process: Process) {
        let mut writers = self.writers.lock();
        writers.released.push(process);
        writers.release_due();
    }

    /// All that has come since the last call. Does not wait.
    pub fn take(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.writers.lock().open.retain(|writer| {
            let read = |length| writer.take(length as u64).read_to_end(&mut bytes);
            writer.waiting_bytes().and_then(read).is_ok()
        });
        bytes
    }
}

/// Whether `process` finds the same file at `path` as we do. Only this user's processes reach our port.
pub fn shares_file(_: Process, path: &Path) -> bool {
    path.is_file()
}
