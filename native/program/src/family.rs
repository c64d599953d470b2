//! The processes of one command, and a recording of each runtime among them.
//!
//! .NET Core 3 knows no diagnostic port, and a script may drop the variable. Such a runtime cannot be
//! made to wait, so we watch for its own socket and connect while it is still starting.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use gctest_events::ipc;
use gctest_record::AppOrigin;
use gctest_system::diagnostics::SocketWatch;
use gctest_system::process::Process;
use parking_lot::Mutex;

use super::hook::Hook;
use super::port::Port;
use super::service::Served;
use super::session::Session;
use super::timeout::Timeout;
use super::tree::{self, Tree};
use super::{Program, Runtime, Scope, choice, identity};

const POLL_INTERVAL: Duration = Duration::from_millis(25);
const SCAN_INTERVAL: Duration = Duration::from_millis(250);
/// Until a runtime has appeared, in case its socket is in a folder that we do not watch.
const EARLY_SCAN_INTERVAL: Duration = Duration::from_millis(10);
const EARLY: Duration = Duration::from_secs(1);
const LONGEST_START: Duration = Duration::from_secs(5);
/// A socket's file appears a moment before the runtime listens on it.
const CONNECT_ATTEMPTS: u32 = 500;
const PORT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Default)]
struct Recordings {
    hook: Option<Arc<Hook>>,
    /// The processes that have a session, or are getting one.
    claimed: BTreeSet<Process>,
    sessions: Vec<Session>,
    /// Why a runtime is not recorded.
    problems: BTreeMap<Process, String>,
}

pub struct Family {
    pub port: Port,
    scope: Scope,
    recordings: Arc<Mutex<Recordings>>,
    /// As `--process` gave it.
    wanted: Option<String>,
    tree: Tree,
    /// For how long each runtime has failed to come to the port.
    waiting: BTreeMap<Process, Timeout>,
    /// Those whose own socket has been tried.
    tried: BTreeSet<Process>,
    new_sockets: SocketWatch,
    /// When each process was first seen.
    seen: BTreeMap<Process, Instant>,
    opened: Instant,
    scanned: Instant,
}

fn record(recordings: &Mutex<Recordings>, runtime: &Runtime, scope: Scope) {
    if !recordings.lock().claimed.insert(runtime.process) {
        return;
    }
    let name = runtime.name();
    let hook = recordings.lock().hook.clone();
    let start = |runtime| {
        let hook = hook.clone().filter(|hook| hook.give(&runtime));
        Session::start(runtime, scope, AppOrigin::Run, hook)
    };
    match runtime.with_version().and_then(start) {
        Ok(session) => {
            let sessions = &mut recordings.lock().sessions;
            sessions.push(session);
            sessions.sort_by_key(|session| session.runtime.process);
        }
        Err(error) => {
            let problem = format!("{name} is not recorded: {error}");
            recordings.lock().problems.insert(runtime.process, problem);
        }
    }
    if let Some(hook) = hook {
        hook.release(runtime.process);
    }
}

impl Served for Family {
    fn is_recorded(&self) -> bool {
        !self.recordings.lock().sessions.is_empty()
    }

    fn measure_from_now(&self) {
        self.recordings
            .lock()
            .sessions
            .iter_mut()
            .for_each(Session::measure_from_now);
    }

    fn entrust(&self, process: Process) {
        self.port.entrust(process);
    }
}

impl Family {
    /// `variables` are the command's.
    pub(crate) fn open(
        program: &Program,
        variables: &BTreeMap<String, String>,
        hook: Option<Arc<Hook>>,
    ) -> io::Result<Self> {
        let recordings = Arc::new(Mutex::new(Recordings {
            hook,
            ..Recordings::default()
        }));
        let shared = recordings.clone();
        let scope = program.scope;
        let port = Port::open(move |runtime| record(&shared, runtime, scope))?;
        Ok(Self {
            tree: Tree::new(port.marker.clone()),
            port,
            scope,
            wanted: program.process.clone(),
            recordings,
            waiting: BTreeMap::new(),
            tried: BTreeSet::new(),
            new_sockets: SocketWatch::new(variables),
            seen: BTreeMap::new(),
            opened: Instant::now(),
            scanned: Instant::now(),
        })
    }

    pub fn has_runtime(&self) -> bool {
        !self.recordings.lock().claimed.is_empty()
    }

    pub fn first_problem(&self) -> Option<String> {
        self.recordings.lock().problems.values().next().cloned()
    }

    /// Waits a few milliseconds, and starts recording any runtime that has appeared under `root`.
    pub fn watch(&mut self, root: Process) {
        let early = self.opened.elapsed() < EARLY && !self.has_runtime();
        let (wait, interval) = match early {
            true => (EARLY_SCAN_INTERVAL, EARLY_SCAN_INTERVAL),
            false => (POLL_INTERVAL, SCAN_INTERVAL),
        };
        if !self.new_sockets.await_socket(&self.starting(), wait)
            && self.scanned.elapsed() < interval
        {
            return;
        }
        self.scanned = Instant::now();
        choice::discard_beaten(&mut self.recordings.lock().sessions, self.wanted.as_deref());
        for process in self.members(root) {
            if !self.recordings.lock().claimed.contains(&process) {
                self.look_at(process);
            }
        }
    }

    /// The processes that may be about to open a socket.
    fn starting(&self) -> Vec<Process> {
        let claimed = &self.recordings.lock().claimed;
        let young = self
            .seen
            .iter()
            .filter(|(_, seen)| seen.elapsed() < LONGEST_START);
        young
            .map(|(&process, _)| process)
            .filter(|process| !claimed.contains(process) && !self.tried.contains(process))
            .collect()
    }

    /// Looks at a process that has no session.
    fn look_at(&mut self, process: Process) {
        let runtime = Runtime::of(process);
        let has_socket = runtime.has_socket();
        if has_socket && self.tried.insert(process) {
            self.try_socket(runtime.clone());
        }
        if !has_socket && !identity::is_dotnet(process) {
            return;
        }
        let name = runtime.name();
        let unreachable = self.bring_to_port(process);
        // It may be yet to make a socket. Its session then takes the place of this.
        if let Some(cause) = unreachable.or_else(|| runtime.why_no_socket().filter(|_| !has_socket))
        {
            let problem = format!("{name} is not recorded: {cause}");
            self.recordings.lock().problems.insert(process, problem);
        }
    }

    /// Ends a runtime that would wait at the port for good, and then gives the cause.
    fn bring_to_port(&mut self, process: Process) -> Option<String> {
        if !self.port.marker.is_on(process) {
            return None;
        }
        let refusal = self.port.extend_to(process).err();
        let waiting = self
            .waiting
            .entry(process)
            .or_insert_with(|| Timeout::start(Some(PORT_TIMEOUT)));
        if !waiting.has_passed(process.pid) || !identity::is_held_at_start(process) {
            return None;
        }
        process.kill();
        Some(format!(
            "it cannot reach gctest's port {}{}, so it was ended; give it a /tmp that can be written, \
             or start it yourself and use `gctest attach`",
            self.port.marker.value,
            refusal.map_or(String::new(), |error| format!(" ({})", error.kind()))
        ))
    }

    fn try_socket(&self, runtime: Runtime) {
        let (recordings, scope) = (self.recordings.clone(), self.scope);
        let has_port = self.port.marker.is_on(runtime.process);
        thread::spawn(move || {
            let pause = |_: &_| thread::sleep(Duration::from_micros(200));
            let mut attempts = (0..CONNECT_ATTEMPTS).take_while(|_| runtime.process.is_alive());
            let stream = attempts.find_map(|_| runtime.connect().inspect_err(pause).ok());
            // One that knows this command knows the port too, and is waiting there.
            if stream.is_some_and(|stream| ipc::process_info(&stream).is_err() || !has_port) {
                record(&recordings, &runtime, scope);
            }
        });
    }

    /// The runtime whose figures would be shown now.
    pub fn chosen(&self) -> Option<Runtime> {
        let recordings = self.recordings.lock();
        Some(
            choice::choose(&recordings.sessions, self.wanted.as_deref())
                .ok()??
                .runtime
                .clone(),
        )
    }

    pub fn members(&mut self, root: Process) -> Vec<Process> {
        let members = self.tree.members(root, |member| {
            self.port.entrust(member);
            self.seen.insert(member, Instant::now());
        });
        self.seen.retain(|process, _| members.contains(process));
        members
    }

    /// Asks the processes to end after `grace`, then makes them. The SDK's build servers are meant to stay.
    pub fn end(&mut self, root: Process, sessions: &[Session], grace: Duration) {
        let must_end = |&process: &Process| {
            let is_tool = |one: &Session| one.runtime.process == process && one.described.sdk_tool;
            process == root || process.descends_from(root) || !sessions.iter().any(is_tool)
        };
        tree::end_all(
            || self.members(root).into_iter().filter(must_end).collect(),
            grace,
        );
    }

    pub fn note_stop(&self) -> impl Fn() + Sync + use<> {
        let recordings = self.recordings.clone();
        move || {
            for session in &recordings.lock().sessions {
                session.usage.lock().note_stop();
            }
        }
    }

    /// Ends the recordings. Gives them in the order in which they started, and why any runtime has none.
    pub fn stop(&self) -> (Vec<Session>, Vec<String>) {
        let mut recordings = self.recordings.lock();
        let (mut sessions, mut problems) = (
            std::mem::take(&mut recordings.sessions),
            std::mem::take(&mut recordings.problems),
        );
        drop(recordings);
        for session in &mut sessions {
            session.stop();
            problems.remove(&session.runtime.process);
        }
        (sessions, problems.into_values().collect())
    }
}
