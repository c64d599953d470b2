use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io, thread};

use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::launch_file::LaunchFile;
use crate::protocol::{Connection, Greeting, MAX_STRANGER_BYTES, Question, Reply, Request, State};

/// How long one connection may keep the next waiting.
const PATIENCE: Duration = Duration::from_secs(3);

/// The app's socket. It answers from a native thread of its own, which never enters the managed
/// runtime, and nothing that it receives changes anything. It lasts as long as the process.
pub struct Server {
    address: SocketAddr,
    shared: Arc<Shared>,
}

struct Shared {
    run_id: String,
    token: String,
    records_folder: PathBuf,
    state: Mutex<State>,
}

impl Server {
    /// Listens where `launch` asks, and serves the `*.json` files directly in `records_folder`.
    pub fn start(launch: &LaunchFile, records_folder: PathBuf) -> io::Result<Self> {
        let listener = TcpListener::bind(launch.listen)?;
        let shared = Arc::new(Shared {
            run_id: launch.run_id.clone(),
            token: launch.token.clone(),
            records_folder,
            state: Mutex::new(State::Idle),
        });
        let server = Self {
            address: listener.local_addr()?,
            shared: Arc::clone(&shared),
        };
        thread::Builder::new()
            .name("gctest-socket".into())
            .spawn(move || {
                for stream in listener.incoming() {
                    match stream {
                        // A broken exchange is the peer's to notice and repeat.
                        Ok(stream) => drop(shared.converse(stream)),
                        Err(_) => thread::sleep(PATIENCE),
                    }
                }
            })?;
        Ok(server)
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Sets what the computer is told from now on.
    pub fn publish(&self, state: State) {
        *self.shared.state.lock() = state;
    }
}

impl Shared {
    fn converse(&self, stream: TcpStream) -> io::Result<()> {
        let mut connection = Connection::new(stream, PATIENCE)?;
        connection.send(&Greeting {
            run_id: self.run_id.clone(),
        })?;
        let request: Request = connection.receive(MAX_STRANGER_BYTES)?;
        if !constant_time_eq::constant_time_eq(request.token.as_bytes(), self.token.as_bytes()) {
            return Ok(());
        }
        let reply: Reply<Value> = self.answer(request.question).map_err(|e| e.to_string());
        connection.send(&reply)
    }

    fn answer(&self, question: Question) -> io::Result<Value> {
        Ok(match question {
            Question::State => json!(*self.state.lock()),
            Question::RecordNames => json!(self.record_names()?),
            Question::Record { name } if self.record_names()?.contains(&name) => {
                json!(fs::read_to_string(self.records_folder.join(name))?)
            }
            Question::Record { .. } => return Err(io::ErrorKind::NotFound.into()),
        })
    }

    fn record_names(&self) -> io::Result<Vec<String>> {
        let paths = match gctest_files::json_files(&self.records_folder) {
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
