//! The diagnostic port at which each runtime of a command waits, from .NET 5, until we let it start.
//!
//! Every process of the command inherits the port, and a runtime that finds nobody there waits for
//! good. So any user may connect to it, it is made anew wherever a runtime cannot see it, and a keeper
//! process takes it over when we end, for as long as any process still has it.

use std::collections::HashMap;
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;

use gctest_events::ipc;
use gctest_system::process::Process;
use gctest_system::socket::{self, Listener, Stream};
use gctest_system::{child, diagnostics, own_program};
use parking_lot::Mutex;

use crate::tree::{self, Marker};
use crate::{Runtime, identity};

pub const VARIABLE: &str = "DOTNET_DiagnosticPorts";
/// The hidden subcommand that runs [`keep`].
pub const KEEPER: &str = "keep-port";
const ACCEPT_TIMEOUT: Duration = Duration::from_millis(50);
const KEEPER_INTERVAL: Duration = Duration::from_millis(500);
/// Tells the keeper that the launch has ended in order.
const RELEASE: &str = "done";

/// Dropping it hands the port to the keeper.
pub struct Port {
    pub marker: Marker,
    server: Arc<Server>,
    keeper: ChildStdin,
}

impl Port {
    /// `on_runtime` is called on a thread of its own, while the runtime waits.
    pub fn open(on_runtime: impl Fn(&Runtime) + Send + Sync + 'static) -> io::Result<Self> {
        let name = format!("gctest-{:016x}.port", fastrand::u64(..));
        let (listener, address) = diagnostics::open_port(&name)?;
        let mut keeper = child::detach(&mut Command::new(own_program::path()?))
            .arg(KEEPER)
            .arg(&address)
            .stdin(Stdio::piped())
            .stdout(listener.share()?)
            .stderr(Stdio::null())
            .spawn()?;
        let port = Self {
            marker: marker(&address),
            server: Server::start(
                diagnostics::port_path(&address),
                listener,
                Box::new(on_runtime),
            ),
            keeper: keeper.stdin.take().expect("it is piped"),
        };
        thread::spawn(move || keeper.wait());
        Ok(port)
    }

    /// Has the keeper end `process` if we are killed.
    pub fn entrust(&self, process: Process) {
        let line = format!("{} {}\n", process.pid, process.start_ticks);
        let _ = (&self.keeper).write_all(line.as_bytes());
    }

    /// Makes the port anew if `process` cannot see it: its file was removed, or it has a `/tmp` of its own.
    pub fn extend_to(&self, process: Process) -> io::Result<()> {
        self.server.extend_to(process)
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        self.server.closed.store(true, Relaxed);
        if !thread::panicking() {
            let _ = writeln!(self.keeper, "{RELEASE}");
        }
    }
}

fn marker(address: &str) -> Marker {
    Marker {
        name: VARIABLE,
        value: address.into(),
    }
}

type OnRuntime = Box<dyn Fn(&Runtime) + Send + Sync>;

struct Server {
    path: PathBuf,
    closed: AtomicBool,
    /// By its own id, each live runtime and where its next connection goes. That waits there, so that
    /// the runtime does not connect again and again.
    known: Mutex<HashMap<u128, (Runtime, Sender<Stream>)>>,
    on_runtime: OnRuntime,
}

impl Server {
    fn start(path: PathBuf, listener: Listener, on_runtime: OnRuntime) -> Arc<Self> {
        let server = Arc::new(Self {
            path,
            closed: AtomicBool::new(false),
            known: Mutex::default(),
            on_runtime,
        });
        server.serve(listener);
        server
    }

    fn serve(self: &Arc<Self>, listener: Listener) {
        let server = self.clone();
        thread::spawn(move || {
            loop {
                listener.await_connection(ACCEPT_TIMEOUT);
                if server.closed.load(Relaxed) {
                    return;
                }
                match listener.accept() {
                    Ok(stream) => {
                        let server = server.clone();
                        let _ = thread::Builder::new().spawn(move || server.greet(stream));
                    }
                    Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                    // Such as a lack of descriptors, which leaves the connection waiting.
                    Err(_) => thread::sleep(ACCEPT_TIMEOUT),
                }
            }
        });
    }

    /// Lets every runtime start, whatever `on_runtime` makes of it.
    fn greet(&self, stream: Stream) -> io::Result<()> {
        let (id, _) = ipc::read_advertisement(&stream)?;
        let process = socket::peer(&stream).ok_or(ErrorKind::NotFound)?;
        let us = Process::find(std::process::id());
        // Another user's process must not pass itself off as the program.
        let is_ours =
            socket::is_same_user(&stream) || us.is_some_and(|us| process.descends_from(us));
        let mut known = self.known.lock();
        for (_, (ended, _)) in known.extract_if(|_, (runtime, _)| !runtime.process.is_alive()) {
            ended.close_waiting_connections();
        }
        if let Some((_, connections)) = known.get(&id) {
            return connections.send(stream).map_err(io::Error::other);
        }
        let (sender, connections) = mpsc::channel();
        let _ = sender.send(stream);
        let mut runtime = Runtime::of(process);
        runtime.at_port = Some(Arc::new(Mutex::new(connections)));
        known.insert(id, (runtime.clone(), sender));
        drop(known);
        if is_ours {
            (self.on_runtime)(&runtime);
        }
        // The runtime takes this only from the port that it waits at.
        ipc::resume(&runtime.connection_at_port()?)
    }

    fn extend_to(self: &Arc<Self>, process: Process) -> io::Result<()> {
        if let Some(listener) = diagnostics::extend_port(&self.path, process)? {
            self.serve(listener);
        }
        Ok(())
    }
}

/// The keeper. It takes over the listener that was shared with it. Its standard input names the launch's
/// processes, and ends with the launch.
pub fn keep(address: &str) -> io::Result<()> {
    let path = diagnostics::port_path(address);
    let listener = Listener::shared(&path).ok_or(io::Error::other(
        "this is started by the gctest command only",
    ))?;
    let (mut entrusted, mut released) = (Vec::new(), false);
    for line in io::stdin().lines().map_while(Result::ok) {
        released |= line == RELEASE;
        entrusted.extend(line.split_once(' ').and_then(|(pid, start)| {
            Some(Process {
                pid: pid.parse().ok()?,
                start_ticks: start.parse().ok()?,
            })
        }));
    }
    let server = Server::start(path.clone(), listener, Box::new(|_| {}));
    let born = Process::find(std::process::id()).map_or(0, |keeper| keeper.start_ticks);
    let younger = || Process::all().filter(|one| one.start_ticks >= born && one.is_alive());
    let marker = marker(address);
    if !released {
        let members = || {
            entrusted.retain(|one| one.is_alive());
            let is_member = |&one: &Process| {
                marker.is_on(one)
                    || entrusted
                        .iter()
                        .any(|&known| one == known || one.descends_from(known))
            };
            entrusted = younger().filter(is_member).collect();
            entrusted.clone()
        };
        tree::end_all(members, Duration::ZERO);
    }
    // A process shows no variables while it is in `exec`, so one look is not enough.
    let mut empty_looks = 0;
    while empty_looks < 2 {
        let heirs: Vec<_> = younger().filter(|&one| marker.is_on(one)).collect();
        for &heir in heirs
            .iter()
            .filter(|&&heir| identity::is_held_at_start(heir))
        {
            let _ = server.extend_to(heir);
        }
        empty_looks = if heirs.is_empty() { empty_looks + 1 } else { 0 };
        thread::sleep(if heirs.is_empty() {
            ACCEPT_TIMEOUT
        } else {
            KEEPER_INTERVAL
        });
    }
    diagnostics::remove_port(&path)
}
