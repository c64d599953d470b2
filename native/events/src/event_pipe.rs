//! A tracing session on this process's own diagnostics socket.
//!
//! Specified in dotnet/diagnostics, `documentation/design-docs/ipc-protocol.md`.

use std::io::{self, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{env, fs, process};

use byteorder::{LE, ReadBytesExt};

use crate::event::PROVIDER;
use crate::{GcEvent, read_nettrace};

const MAGIC: &[u8; 14] = b"DOTNET_IPC_V1\0";
const HEADER_BYTES: usize = 20;
const STOP_TRACING: [u8; 2] = [0x02, 0x01];
/// The first version of the command that can skip the list of every compiled method.
const COLLECT_TRACING_2: [u8; 2] = [0x02, 0x03];
const PROCESS_INFO: [u8; 2] = [0x04, 0x00];
const REPLY_OK: [u8; 2] = [0xFF, 0x00];
/// The most that the runtime buffers before it drops events. It allocates only what it needs.
const BUFFER_MIB: u32 = 16;
const FORMAT_NETTRACE: u32 = 1;
const KEYWORD_GC: u64 = 1;
const LEVEL_INFORMATIONAL: u32 = 4;
const REPLY_DEADLINE: Duration = Duration::from_secs(10);

/// Records GC events on a thread of its own, until stopped or dropped.
pub struct EventPipe {
    socket: PathBuf,
    session: u64,
    stream: UnixStream,
    reader: Option<JoinHandle<io::Result<Vec<GcEvent>>>>,
}

impl EventPipe {
    pub fn start() -> io::Result<Self> {
        Self::start_on(own_socket()?)
    }

    fn start_on(socket: PathBuf) -> io::Result<Self> {
        let (stream, session) = command(&socket, COLLECT_TRACING_2, &collect_request())?;
        // A run may go for any time without a collection.
        stream.set_read_timeout(None)?;
        let source = BufReader::new(stream.try_clone()?);
        let reader = thread::Builder::new()
            .name("gctest-events".into())
            .spawn(move || {
                let mut events = Vec::new();
                read_nettrace(source, |event| events.push(event)).map(|()| events)
            })?;
        let pipe = Self {
            socket,
            session,
            stream,
            reader: Some(reader),
        };
        // .NET Core 3 replies before it has switched every event on. It serves one command at a
        // time, so any answer to a second one, even a refusal, shows that it has.
        send(&pipe.socket, PROCESS_INFO, &[])?.read_to_end(&mut Vec::new())?;
        Ok(pipe)
    }

    /// Has the runtime flush what it holds, and gives every event since the start.
    pub fn stop(mut self) -> io::Result<Vec<GcEvent>> {
        self.end_session()
            .expect("only stop and drop end the session")
    }

    fn end_session(&mut self) -> Option<io::Result<Vec<GcEvent>>> {
        let reader = self.reader.take()?;
        let stopped = command(&self.socket, STOP_TRACING, &self.session.to_le_bytes());
        // The reply follows the flush, so all that is left to read is already in the socket.
        let _ = self.stream.shutdown(Shutdown::Both);
        let events = reader
            .join()
            .unwrap_or_else(|_| Err(io::Error::other("the event reader panicked")));
        Some(stopped.and(events))
    }
}

impl Drop for EventPipe {
    fn drop(&mut self) {
        self.end_session();
    }
}

/// The name holds the process's start time, which tells it from an earlier owner of the id.
fn own_socket() -> io::Result<PathBuf> {
    const START_TIME_AFTER_NAME: usize = 19;
    let stat = fs::read_to_string("/proc/self/stat")?;
    let start_time = stat
        .rsplit_once(')')
        .and_then(|(_, fields)| fields.split_whitespace().nth(START_TIME_AFTER_NAME))
        .ok_or_else(|| io::Error::other("/proc/self/stat has no start time"))?;
    let folder = env::var_os("TMPDIR")
        .filter(|folder| !folder.is_empty())
        .unwrap_or("/tmp".into());
    Ok(Path::new(&folder).join(format!(
        "dotnet-diagnostic-{}-{start_time}-socket",
        process::id()
    )))
}

fn collect_request() -> Vec<u8> {
    let name: Vec<u8> = PROVIDER
        .encode_utf16()
        .chain([0])
        .flat_map(u16::to_le_bytes)
        .collect();
    let (no_rundown, one_provider, no_arguments) = ([0], 1u32.to_le_bytes(), 0u32.to_le_bytes());
    [
        &BUFFER_MIB.to_le_bytes()[..],
        &FORMAT_NETTRACE.to_le_bytes(),
        &no_rundown,
        &one_provider,
        &KEYWORD_GC.to_le_bytes(),
        &LEVEL_INFORMATIONAL.to_le_bytes(),
        &(name.len() as u32 / 2).to_le_bytes(),
        &name,
        &no_arguments,
    ]
    .concat()
}

/// Each command takes a connection of its own.
fn send(socket: &Path, code: [u8; 2], payload: &[u8]) -> io::Result<UnixStream> {
    let mut stream = UnixStream::connect(socket)?;
    stream.set_read_timeout(Some(REPLY_DEADLINE))?;
    let size = ((HEADER_BYTES + payload.len()) as u16).to_le_bytes();
    stream.write_all(&[&MAGIC[..], &size, &code, &[0, 0], payload].concat())?;
    Ok(stream)
}

/// Sends a tracing command, and gives the session id that the runtime answers with.
fn command(socket: &Path, code: [u8; 2], payload: &[u8]) -> io::Result<(UnixStream, u64)> {
    let mut stream = send(socket, code, payload)?;
    let mut reply = [0; HEADER_BYTES];
    stream.read_exact(&mut reply)?;
    if reply[16..18] != REPLY_OK {
        let code = stream.read_u32::<LE>()?;
        return Err(io::Error::other(format!(
            "the runtime refused with error {code:#x}"
        )));
    }
    let session = stream.read_u64::<LE>()?;
    Ok((stream, session))
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::UnixListener;
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

    use super::*;

    fn answer(listener: &UnixListener) -> UnixStream {
        let (mut client, _) = listener.accept().unwrap();
        assert!(client.read(&mut [0; 1024]).unwrap() >= HEADER_BYTES);
        let reply = [&MAGIC[..], &[28, 0], &REPLY_OK, &[0; 10]].concat();
        client.write_all(&reply).unwrap();
        client
    }

    #[test]
    fn a_session_starts_only_once_the_runtime_has_switched_events_on() {
        static EVENTS_ON: AtomicBool = AtomicBool::new(false);
        let folder = tempfile::tempdir().unwrap();
        let socket = folder.path().join("socket");
        let listener = UnixListener::bind(&socket).unwrap();
        thread::spawn(move || {
            let _events = answer(&listener);
            thread::sleep(Duration::from_millis(200));
            EVENTS_ON.store(true, SeqCst);
            answer(&listener);
        });
        let _pipe = EventPipe::start_on(socket).unwrap();
        assert!(EVENTS_ON.load(SeqCst));
    }
}
