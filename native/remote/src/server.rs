use std::io::{Read, Seek, SeekFrom};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use std::{fs, io, thread};

use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::Token;
use crate::launch_file::LaunchFile;
use crate::listener::listen;
use crate::protocol::{
    Connection, Greeting, MAX_STRANGER_BYTES, PART_BYTES, Part, Question, Reply, Request, State,
    line_of,
};
use crate::relay::{Diagnostics, Relay};

/// How long a slow link may hold up a long reply. The computer's own timeout usually ends it first.
const LONGEST_STALL: Duration = Duration::from_secs(3600);
/// A reply of this size fits the socket's buffer, so sending it never waits.
const SHORT_REPLY_BYTES: usize = 4096;

const RECORD_SUFFIX: &str = ".json";
pub const RECORDING_SUFFIX: &str = ".gcrec";

/// The recording that is being made in the user's app.
pub trait Recording: Send + Sync {
    fn file(&self) -> &Path;
    /// Whether the file will grow no more.
    fn is_over(&self) -> bool;
    fn stop(&self);
}

/// The app's socket. It answers from a native thread of its own, which never enters the managed
/// runtime, and all that a peer can change is to end a recording, or to trace a user's app.
/// It lasts as long as the process.
pub struct Server {
    address: SocketAddr,
    shared: Arc<Shared>,
}

struct Shared {
    run_id: String,
    token: Token,
    records_folder: PathBuf,
    state: Mutex<State>,
    recorder: Option<Arc<dyn Recording>>,
    relay: Option<Relay>,
    /// Whether the computer has all of the recorder's file.
    is_delivered: AtomicBool,
}

impl Server {
    /// Listens where `launch` asks, and serves the `*.json` files directly in `records_folder`.
    pub fn start(launch: &LaunchFile, records_folder: PathBuf) -> io::Result<Self> {
        Self::with_recorder(launch, records_folder, None, None)
    }

    pub fn with_recorder(
        launch: &LaunchFile,
        records_folder: PathBuf,
        recorder: Option<Arc<dyn Recording>>,
        diagnostics: Option<Diagnostics>,
    ) -> io::Result<Self> {
        let shared = Arc::new(Shared {
            run_id: launch.run_id.clone(),
            token: launch.token.clone(),
            relay: diagnostics.map(|own| Relay::new(own, records_folder.clone())),
            records_folder,
            state: Mutex::new(State::Idle),
            is_delivered: recorder.is_none().into(),
            recorder,
        });
        let served = Arc::clone(&shared);
        let address = listen(launch.listen, move |connection| served.converse(connection))?;
        Ok(Self { address, shared })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn is_delivered(&self) -> bool {
        self.shared.is_delivered.load(Relaxed)
    }

    /// Sets what the computer is told from now on.
    pub fn publish(&self, state: State) {
        *self.shared.state.lock() = state;
    }
}

impl Shared {
    fn converse(&self, mut connection: Connection) -> io::Result<()> {
        connection.send(&Greeting {
            run_id: self.run_id.clone(),
            error: None,
        })?;
        let request: Request = connection.receive(MAX_STRANGER_BYTES)?;
        if !self.token.admits(&request.token) {
            return Ok(());
        }
        let reply: Reply<Value> = self.answer(request.question).map_err(|e| e.to_string());
        let line = line_of(&reply)?;
        if line.len() <= SHORT_REPLY_BYTES {
            return connection.write(&line);
        }
        // On a thread of its own, so that a link that has died cannot keep the next one waiting.
        connection.trust(LONGEST_STALL)?;
        let thread = thread::Builder::new().name("gctest-reply".into());
        thread.spawn(move || connection.write(&line)).map(drop)
    }

    fn answer(&self, question: Question) -> io::Result<Value> {
        let recorder = || {
            self.recorder
                .as_ref()
                .ok_or(io::Error::other("nothing is being recorded"))
        };
        let relay = || {
            self.relay
                .as_ref()
                .ok_or(io::Error::other("this app cannot be traced"))
        };
        Ok(match question {
            Question::State => json!(*self.state.lock()),
            Question::RecordNames => json!(self.names(RECORD_SUFFIX)?),
            Question::Record { name } => {
                json!(fs::read_to_string(self.file(&name, RECORD_SUFFIX)?)?)
            }
            Question::RecordingNames => json!(self.names(RECORDING_SUFFIX)?),
            Question::Recording {
                name: Some(name),
                offset,
            } => {
                json!(part(&self.file(&name, RECORDING_SUFFIX)?, offset, true)?)
            }
            Question::Recording { name: None, offset } => {
                let part = part(recorder()?.file(), offset, recorder()?.is_over())?;
                self.is_delivered.fetch_or(part.is_past_end, Relaxed);
                json!(part)
            }
            Question::EndRecording => json!(recorder()?.stop()),
            Question::Process => json!(relay()?.process()),
            Question::Open { id, request } => {
                let request = BASE64_STANDARD.decode(request).map_err(io::Error::other)?;
                json!(relay()?.open(id, &request)?)
            }
            Question::Read { id, offset } => json!(relay()?.read(id, offset)?.encoded()),
            Question::Close { id } => json!(relay()?.close(id)),
        })
    }

    fn file(&self, name: &str, suffix: &str) -> io::Result<PathBuf> {
        let is_served = self.names(suffix)?.iter().any(|served| served == name);
        is_served
            .then(|| self.records_folder.join(name))
            .ok_or(io::ErrorKind::NotFound.into())
    }

    fn names(&self, suffix: &str) -> io::Result<Vec<String>> {
        let paths = match gctest_files::files_ending_in(&self.records_folder, suffix) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            paths => paths?,
        };
        // A link could lead out of the folder.
        let files = paths
            .iter()
            .filter(|path| path.is_file() && !path.is_symlink());
        Ok(files
            .filter_map(|path| Some(path.file_name()?.to_str()?.into()))
            .collect())
    }
}

/// `is_whole`: the file will grow no more.
fn part(path: &Path, offset: u64, is_whole: bool) -> io::Result<Part<String>> {
    let (mut file, mut bytes) = (fs::File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(offset))?;
    file.take(PART_BYTES).read_to_end(&mut bytes)?;
    let is_past_end = is_whole && bytes.is_empty();
    Ok(Part { bytes, is_past_end }.encoded())
}
