mod live;

use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use gctest_program::{Attached, Exit, Failure, Runtime, prepare_folder};
use gctest_record::secrets::mask_command;
use gctest_report::explain::Live;
use gctest_session::default_folder;
use parking_lot::Mutex;

use crate::args::{RecordingArgs, TraceArgs};
use crate::output;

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
    #[arg(long, value_name = "DIR", default_value_os_t = default_folder())]
    out: PathBuf,
    /// Print the record in place of the summary; the live view then goes to standard error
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
        let runtime = Runtime::attach(pid)?;
        self.trace.check(1)?;
        prepare_folder(&self.out)?;

        let skip = Duration::from_millis(scope.skip_ms);
        let skip_ns = skip.as_nanos() as u64;
        let watched = Arc::new(Mutex::new(Live::new(skip_ns)));
        let seen = watched.clone();
        let attached = Attached::start(&runtime, scope, move |collection, at_ns| {
            if at_ns >= skip_ns {
                seen.lock().take(collection, at_ns);
            }
        })?;
        let name = runtime.name();
        let greeting =
            format!("attached to {name} ({pid}); Ctrl-C stops measuring, not the process");
        let (watching, end) = mpsc::channel();
        let printing = thread::spawn(move || {
            output::note(greeting);
            live::show(&watched, pid, skip, &end, self.json);
        });
        // As in `gctest attach PID | head`, which would otherwise never end.
        let is_unwatched = || self.seconds.is_none() && printing.is_finished();
        let outcome = attached.finish(&self.out, self.trace.file.as_deref(), is_unwatched);
        drop(watching);
        let _ = printing.join();
        output::outcome(&outcome, self.json)
    }
}

fn list(as_json: bool) -> Result<(), Failure> {
    let found: Vec<_> = Runtime::all().collect();
    if found.is_empty() {
        output::note("found no .NET process to attach to; another user's shows only with sudo");
    }
    let version =
        |runtime: &Runtime| Some(runtime.version.clone()).filter(|known| !known.is_empty());
    if as_json {
        let entry = |runtime: &Runtime| {
            serde_json::json!({
                "pid": runtime.process.pid, "name": runtime.name(),
                "runtime": version(runtime), "command": mask_command(&runtime.process.command()),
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
    found.iter().try_for_each(|runtime| {
        let (pid, command) = (
            runtime.process.pid.to_string(),
            mask_command(&runtime.process.command()).join(" "),
        );
        row(
            &pid,
            &runtime.name(),
            &version(runtime).unwrap_or("-".into()),
            &command,
        )
    })
}
