use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use gctest_record::AppOrigin;
use gctest_session::{DEFAULT_FOLDER, interrupt};
use parking_lot::Mutex;

use crate::args::{RecordingArgs, TraceArgs};
use crate::exit::{Exit, Failure};
use crate::launch::prepare_folder;
use crate::output;
use crate::program::{self, Link, Process, Session};

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// Further lines are dropped while the output is blocked. The record has every collection.
const WAITING_LINES: usize = 4096;

const EXAMPLES: &str = "\
Examples:
  gctest attach                                list the .NET processes
  gctest attach 4242                           until Ctrl-C
  gctest attach 4242 --seconds 60 --trace service.nettrace";

/// Measure a running .NET process, and leave it running
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The process, by its id on this machine even if it is in a container [default: list them]
    pid: Option<u32>,
    /// Stop after this long [default: at Ctrl-C, or when the process ends]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    seconds: Option<String>,
    /// The folder for the record
    #[arg(long, value_name = "DIR", default_value = DEFAULT_FOLDER)]
    out: PathBuf,
    /// Print the record in place of the summary; the live lines then go to standard error
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    recording: RecordingArgs,
    #[command(flatten)]
    trace: TraceArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit, Failure> {
        let Some(pid) = self.pid else {
            return list(self.json).map(|()| Exit::Done);
        };
        let scope = self.recording.scope(self.seconds.as_deref())?;
        let process = find(pid)?;
        self.trace.check()?;
        prepare_folder(&self.out)?;

        interrupt::catch();
        for signal in [libc::SIGTSTP, libc::SIGTTOU] {
            // If we were stopped, the trace would back up and keep the process from exiting.
            // SAFETY: ignoring a signal installs no handler.
            unsafe { libc::signal(signal, libc::SIG_IGN) };
        }
        let (command, link) = (process.command(), Arc::new(Mutex::new(Link::Socket)));
        let mut session = Session::start(process, link, scope, AppOrigin::Attach)
            .map_err(|error| cannot_attach(process, &error))?;
        let (lines, waiting) = mpsc::sync_channel(WAITING_LINES);
        let reading = thread::spawn(session.reader(move |collection, at_ns| {
            if at_ns >= scope.skip_ms * 1_000_000 {
                let _ = lines.try_send(program::live_line(collection, at_ns));
            }
        }));
        let greeting = format!(
            "attached to {} ({pid}); Ctrl-C stops measuring, not the process",
            session.described.name
        );
        let printing = thread::spawn(move || print_lines(&greeting, waiting, self.json));

        let (started, limit) = (Instant::now(), scope.limit_ms.map(Duration::from_millis));
        let is_over = || session.has_ended() || !process.is_alive();
        while !is_over()
            && !interrupt::requested()
            && limit.is_none_or(|limit| started.elapsed() < limit)
        {
            let left = limit.map(|limit| limit.saturating_sub(started.elapsed()));
            thread::sleep(left.unwrap_or(POLL_INTERVAL).min(POLL_INTERVAL));
        }
        let outlived_us = !is_over();
        session.stop();

        let trace = reading.join().expect("reading a trace does not panic");
        let mut record = session.record(trace, AppOrigin::Attach);
        let app = record.app.get_or_insert_default();
        (app.command, app.timed) = (command, outlived_us);
        if !outlived_us {
            record
                .warnings
                .push("The process ended during the recording.".into());
        }
        record.fail_if_stopped();
        gctest_settings::add_verdicts(&[], &mut record);
        let mut outcome = program::save(record, &self.out);
        if let Some(path) = &self.trace.file {
            session.save_trace_for(&mut outcome, path);
        }
        // All is saved, so a signal may now end a wait for blocked output.
        for signal in [libc::SIGINT, libc::SIGTERM] {
            // SAFETY: restoring the default installs no handler.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
        }
        let _ = printing.join();
        output::outcome(&outcome, self.json)
    }
}

/// The process, or why it cannot be attached to and what to do.
fn find(pid: u32) -> Result<Process, Failure> {
    let refuse = |problem: String| Err(Failure::bad_input(problem));
    let Some(process) = Process::find(pid).filter(|process| process.is_alive()) else {
        return refuse(format!(
            "there is no process {pid}\n  `gctest attach` lists the .NET processes; one in a container has another id here"
        ));
    };
    if let Some(whole) = process.thread_group().filter(|&whole| whole != pid) {
        return refuse(format!("{pid} is a thread; its process is {whole}"));
    }
    let name = process.name();
    match process.variables() {
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            Err(cannot_attach(process, &error))
        }
        _ if process.is_stopped() => refuse(format!(
            "process {pid} is stopped; resume it with `kill -CONT {pid}`"
        )),
        _ if process.has_socket() => Ok(process),
        _ if process.is_dotnet() => refuse(format!(
            "cannot attach to {pid} ({name}): {}",
            process.why_no_socket()
        )),
        _ => {
            let is_below = |other: &Process| other.ancestors().any(|one| one == process);
            let cure = match Process::all()
                .filter(is_below)
                .find(|other| other.has_socket())
            {
                Some(inner) => format!("it has started one: try `gctest attach {}`", inner.pid),
                None => "`gctest attach` lists those that are".into(),
            };
            refuse(format!(
                "process {pid} ({name}) is not a .NET process\n  {cure}"
            ))
        }
    }
}

fn cannot_attach(process: Process, error: &std::io::Error) -> Failure {
    let pid = process.pid;
    match error.kind() {
        ErrorKind::PermissionDenied => Failure::bad_input(format!(
            "process {pid} belongs to another user\n  run gctest as that user, or with sudo"
        )),
        _ if !process.is_alive() => Failure::bad_input(format!("process {pid} has ended")),
        ErrorKind::WouldBlock | ErrorKind::TimedOut => Failure::failed(format!(
            "process {pid} does not answer on its diagnostics socket; it may be frozen, or held by a debugger"
        )),
        _ => Failure::failed(format!("cannot attach to {pid}: {error}")),
    }
}

fn list(as_json: bool) -> Result<(), Failure> {
    let found: Vec<_> = Process::all()
        .filter(|process| process.has_socket())
        .collect();
    if found.is_empty() {
        output::note("found no .NET process to attach to; another user's shows only with sudo");
    }
    if as_json {
        let entry = |process: &Process| {
            serde_json::json!({
                "pid": process.pid, "name": process.name(),
                "runtime": process.runtime_version(), "command": process.command(),
            })
        };
        return output::json(&Vec::from_iter(found.iter().map(entry)));
    }
    let row = |pid: &str, name: &str, runtime: &str, command: &str| {
        output::text(format_args!(
            "{pid:>8}  {name:<24} {runtime:<9} {command:.200}\n"
        ))
    };
    if !found.is_empty() {
        row("PID", "name", "runtime", "command")?;
    }
    found.into_iter().try_for_each(|process| {
        let runtime = process.runtime_version().unwrap_or("-".into());
        row(
            &process.pid.to_string(),
            &process.name(),
            &runtime,
            &process.command().join(" "),
        )
    })
}

/// On a thread of its own, since any of this may block.
fn print_lines(greeting: &str, lines: Receiver<String>, to_stderr: bool) {
    output::note(greeting);
    for line in lines {
        if to_stderr {
            output::note(line);
        } else {
            let _ = output::text(format_args!("{line}\n"));
        }
    }
}
