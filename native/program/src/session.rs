//! The recording of one process.

use std::io::{self, BufReader};
use std::net::Shutdown;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use chrono::Local;
use gctest_events::Trace;
use gctest_events::ipc::{self, TraceOptions};
use gctest_files::{Readers, replace_named};
use gctest_record::{AppOrigin, AppProcess, Collection, Record, Status, Warning};
use gctest_session::Outcome;
use gctest_system::child::ExitWatch;
use gctest_system::socket::Stream;
use parking_lot::Mutex;

use super::fate::Fate;
use super::hook::Hook;
use super::spool::Spool;
use super::trace_file::copy_masked;
use super::usage::{SAMPLE_INTERVAL, Usage};
use super::{Runtime, Scope, identity, record, runtime_config};

/// The first version that can report the collector's settings at little cost.
const SETTINGS_SINCE: u32 = 9;
/// A runtime that waits for us has not yet made its server GC threads.
const LOOKS_FOR_GC_THREADS: [Duration; 2] = [Duration::from_millis(100), Duration::from_secs(1)];
/// Fewer bytes than this, or than 2% of all, seldom set off a collection.
const NOTABLE_AT_EXIT: u64 = 4 << 20;
/// A child of the process may hold the trace's socket open after the process has gone.
const FLUSH_TIMEOUT: Duration = Duration::from_millis(500);

/// Dropping it closes the trace, which does the process no harm.
pub struct Session {
    pub runtime: Runtime,
    pub described: AppProcess,
    pub usage: Arc<Mutex<Usage>>,
    hook: Option<Arc<Hook>>,
    /// What is known of the process without its trace.
    known: Arc<Mutex<Record>>,
    pub(crate) started: Instant,
    /// How much of the start is left out.
    skip: Duration,
    scope: Scope,
    id: u64,
    /// The copier holds it open, and no longer.
    stream: Weak<Stream>,
    is_stopping: Arc<AtomicBool>,
    fate: Fate,
    spool: Arc<Spool>,
    /// A rundown from the start of the recording.
    names: Vec<u8>,
    copier: Option<JoinHandle<Fate>>,
}

impl Session {
    /// `hook` is given if it counts the bytes of this process.
    pub(crate) fn start(
        runtime: Runtime,
        scope: Scope,
        origin: AppOrigin,
        hook: Option<Arc<Hook>>,
    ) -> io::Result<Self> {
        let (process, is_fresh) = (runtime.process, origin == AppOrigin::Run);
        let options = TraceOptions {
            allocations: scope.allocations,
            // Gates rest on a run's allocated bytes, so those are worth the cost.
            ticks: is_fresh && hook.is_none(),
            settings: runtime.major_version() >= Some(SETTINGS_SINCE),
        };
        let (spool, exit_watch) = (Arc::<Spool>::default(), ExitWatch::new(process));
        let is_stopping = Arc::new(AtomicBool::new(false));
        let skip = Duration::from_millis(scope.skip_ms);
        let start = || {
            let stream = Arc::new(runtime.connect()?);
            let id = ipc::start_tracing(&stream, options)?;
            Ok((
                stream,
                id,
                Instant::now(),
                Usage::start(process, skip, is_fresh),
            ))
        };
        let (stream, id, started, usage) = match is_fresh {
            true => start()?,
            false => ipc::after_dead_sessions(|| runtime.connect(), start)?,
        };
        stream.set_read_timeout(Some(SAMPLE_INTERVAL))?;
        let usage = Arc::new(Mutex::new(usage));
        let (described, assembly) = (identity::describe(process), identity::assembly(process));
        let mut known = record::blank(scope, origin, Local::now());
        known.environment = gctest_engine::describe_process(process.pid);
        known.environment.runtime.get_or_insert_default().version = runtime.version.clone();
        let app = known.app.get_or_insert_default();
        app.gc_properties = runtime_config::gc_properties(process, &assembly);
        app.assembly = Some(assembly.display().to_string());
        // A process that is attached to may be older than its files.
        app.build = is_fresh
            .then(|| identity::build(&process.resolve(&assembly)))
            .flatten();
        app.process = Some(described.clone());
        let known = Arc::new(Mutex::new(known));
        let copier = thread::Builder::new().name("gctest-trace".into()).spawn({
            let (spool, stream, is_stopping) = (spool.clone(), stream.clone(), is_stopping.clone());
            let (usage, known) = (usage.clone(), known.clone());
            let mut looks = LOOKS_FOR_GC_THREADS.iter().peekable();
            move || {
                spool.fill(&*stream, || {
                    usage.lock().sample_if_due();
                    if looks.next_if(|&&due| started.elapsed() > due).is_some() {
                        let found = gctest_engine::describe_process(process.pid).server_thread_cpus;
                        let known = &mut known.lock().environment.server_thread_cpus;
                        *known = std::cmp::max_by_key(found, known.clone(), Vec::len);
                    }
                });
                let _ = stream.shutdown(Shutdown::Both);
                usage.lock().end();
                let whole = spool.is_whole();
                match whole && is_stopping.load(Relaxed) || spool.write_error().is_some() {
                    true => Fate::RunsOn,
                    false => Fate::await_end(process, &exit_watch, whole),
                }
            }
        })?;
        // A runtime that did not wait for us has code already, and would take its names along if it died.
        let is_late = scope.allocations && runtime.at_port.is_none();
        let names = is_late.then(|| ipc::rundown(|| runtime.connect()));
        Ok(Self {
            runtime,
            described,
            usage,
            hook,
            names: names.and_then(Result::ok).unwrap_or_default(),
            known,
            started,
            skip,
            scope,
            id,
            stream: Arc::downgrade(&stream),
            is_stopping,
            fate: Fate::RunsOn,
            spool,
            copier: Some(copier),
        })
    }

    /// Leaves all that came before out of the figures.
    pub fn measure_from_now(&mut self) {
        self.skip = self.started.elapsed();
        let mut usage = self.usage.lock();
        *usage = Usage::start(self.runtime.process, Duration::ZERO, false);
        if self.has_ended() {
            usage.end();
        }
    }

    /// Whether the trace has ended, as it does with the process.
    pub fn has_ended(&self) -> bool {
        self.spool.is_closed()
    }

    /// Ends the recording, with every event so far. The process goes on.
    pub fn stop(&mut self) {
        let Some(copier) = self.copier.take() else {
            return;
        };
        if !self.has_ended() && self.runtime.process.is_alive() {
            self.is_stopping.store(true, Relaxed);
            self.usage.lock().end();
            if !self.runtime.process.is_stopped() {
                let connection = self.runtime.connect();
                let _ = connection.and_then(|stream| ipc::stop_tracing(&stream, self.id));
            }
        }
        let asked = Instant::now();
        while !self.has_ended() && asked.elapsed() < FLUSH_TIMEOUT {
            thread::sleep(Duration::from_millis(1));
        }
        // What the socket holds can still be read.
        self.close();
        self.fate = copier.join().unwrap_or(Fate::RunsOn);
    }

    fn close(&self) {
        if let Some(stream) = self.stream.upgrade() {
            let _ = stream.shutdown(Shutdown::Both);
        }
    }

    /// Known once it has been stopped.
    pub fn fate(&self) -> Fate {
        self.fate
    }

    /// As `stop`, if that needs no waiting.
    pub fn stop_if_over(&mut self) {
        if self.copier.as_ref().is_some_and(JoinHandle::is_finished) {
            self.stop();
        }
    }

    pub fn is_stopped(&self) -> bool {
        self.copier.is_none()
    }

    pub fn discard_trace(&self) {
        self.spool.discard();
    }

    /// Gives a function that reads the trace to its end, from any thread. `ended` is as for [`Trace::read`].
    pub fn reader<F: FnMut(&Collection, u64)>(
        &self,
        ended: F,
    ) -> impl FnOnce() -> io::Result<Trace> + use<F> {
        let source = BufReader::new(self.spool.reader());
        let skip_ns = self.skip.as_nanos() as u64;
        move || Trace::read(source, skip_ns, ended)
    }

    /// The record of a session that has been stopped. Its status is `completed` unless it holds nothing.
    pub fn record(&self, trace: io::Result<Trace>) -> Record {
        let mut record = self.known.lock().clone();
        let is_server = uses_server_gc(&record, self.runtime.major_version());
        record.environment.runtime.get_or_insert_default().server_gc = is_server;
        if let Some(error) = self.spool.write_error() {
            let why = format!("the trace could not be stored: {error}");
            (record.status, record.error) = (Status::Failed, Some(why.clone()));
            record.mark_partial(why);
        }
        self.usage.lock().fill(&mut record);
        let (hook, pid) = (self.hook.as_ref(), self.described.pid);
        match trace {
            Ok(mut trace) => {
                trace.add_names(&self.names);
                if trace.header.pointer_bytes != size_of::<usize>() {
                    // It is not the machine's, so the trace must name it.
                    record.environment.architecture.clear();
                }
                let has_exited = trace.partial.is_none() && !self.is_stopping.load(Relaxed);
                let mut at_exit = None;
                let counter = |span: Range<u64>| {
                    let bytes = hook?.allocated_bytes(pid, span.clone(), has_exited)?;
                    let late = hook?.allocated_after(pid, span.end).filter(|_| has_exited);
                    at_exit = late.filter(|&late| late > NOTABLE_AT_EXIT.max(bytes / 50));
                    Some(bytes)
                };
                record::fill(&mut record, trace, self.scope, counter);
                if let Some(bytes) = at_exit {
                    record.warn(Warning::AllocatedAtExit { bytes });
                }
            }
            Err(_) => {
                record.status = Status::Failed;
                record.error = Some("the process ended before it had sent any event".into());
            }
        }
        record::explain_absences(&mut record, "the process ended before this could be read");
        record
    }

    /// Saves `record` in `out`, and the raw trace if it is wanted.
    pub fn save(&self, mut record: Record, out: &Path, trace_file: Option<&Path>) -> Outcome {
        let masker = record.mask_secrets();
        let mut outcome = record::save(record, out);
        if let Some(path) = trace_file {
            let (trace, secrets) = (self.spool.reader(), masker.found());
            match replace_named(path, Readers::Owner, |file| {
                copy_masked(
                    gctest_events::with_version(trace, &self.runtime.version)?,
                    file,
                    &secrets,
                )
            }) {
                Ok(()) => outcome.text_file = Some(path.into()),
                Err(error) => outcome.problems.push(format!(
                    "the trace was not saved as {}: {error}",
                    path.display()
                )),
            }
        }
        outcome
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.close();
    }
}

/// The events tell only of a runtime that starts or collects while we watch.
fn uses_server_gc(record: &Record, major_version: Option<u32>) -> bool {
    let environment = &record.environment;
    if major_version != Some(3) {
        return !environment.server_thread_cpus.is_empty();
    }
    // Its threads have no names. With one CPU, it passes over the setting.
    let config = record.app.iter().flat_map(|app| &app.gc_properties);
    let mut settings = config.flat_map(|all| all.get("System.GC.Server"));
    let variable = environment.gc_variables.get("COMPlus_gcServer");
    let setting = variable.or(settings.next());
    environment.cpus > 1 && setting.is_some_and(|value| value == "1" || value == "true")
}
