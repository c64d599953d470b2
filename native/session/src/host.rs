//! The child's end of a launch by the `gctest` command.
//!
//! Standard input is a socket that carries lines of JSON: one [`crate::Task`] in, [`Message`]s out.
//! When the command closes its end, on purpose or by dying, the run is cancelled.

use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use gctest_engine::Runtime;
use gctest_system::channel::Channel;
use serde::{Deserialize, Serialize};

use crate::{Launch, Outcome, interrupt, log};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
/// How long a cancelled run has to save its record before its process is ended.
pub const CANCEL_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Debug, Serialize, Deserialize)]
pub enum Message {
    Progress(f64),
    Finished(Box<Outcome>),
}

pub fn send(socket: impl Write, line: &impl Serialize) -> io::Result<()> {
    let mut writer = BufWriter::new(socket);
    serde_json::to_writer(&mut writer, line)?;
    writer.write_all(b"\n")?;
    writer.flush()
}

/// Runs the one task that the command sends.
pub fn serve(runtime: Option<Arc<dyn Runtime>>) -> io::Result<()> {
    let socket = Channel::from_parent()
        .map_err(|_| io::Error::other("the host is started by the gctest command only"))?;
    interrupt::catch();
    let mut line = String::new();
    BufReader::new(&socket).read_line(&mut line)?;
    let mut task: crate::Task = serde_json::from_str(&line)?;
    if task.verbose {
        log::to_stderr();
    }
    // The command described its own process; ours has the GC settings.
    let sent = task.record.environment;
    task.record.environment = gctest_record::Environment {
        given_variables: sent.given_variables,
        given_dotnet: sent.given_dotnet,
        given_runtime: sent.given_runtime,
        ..gctest_engine::describe_environment()
    };

    let launch = Launch::start(task, runtime)?;
    let mut cancelled_at = None;
    while !launch.ends_within(PROGRESS_INTERVAL) {
        // If the command is gone, the next line finds that out.
        let _ = send(&socket, &Message::Progress(launch.control().progress()));
        if interrupt::requested() || socket.is_closed()? {
            launch.control().cancel();
            if cancelled_at.get_or_insert_with(Instant::now).elapsed() > CANCEL_PATIENCE {
                // A managed shutdown would wait for the stuck run.
                interrupt::exit_at_once(1);
            }
        }
    }
    let outcome = launch.wait().map_err(io::Error::other)?;
    send(&socket, &Message::Finished(Box::new(outcome)))
}
