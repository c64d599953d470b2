//! The command's end of the conversation with a host. `gctest_session::host` is the other.

use std::io::{self, BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{ChildStderr, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use gctest_session::host::{self, CANCEL_PATIENCE, Message, Order};
use gctest_session::{Outcome, interrupt};

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// A process that the host started may hold its standard error open after it.
const STDERR_PATIENCE: Duration = Duration::from_secs(1);
const STDERR_KEPT_BYTES: usize = 16 << 10;

/// A host that ended without giving a result.
pub struct Death {
    pub status: ExitStatus,
    /// The start of what it wrote to standard error.
    pub stderr: String,
    /// We had asked it to stop.
    pub cancelled: bool,
}

pub fn run(
    mut command: Command,
    order: &Order,
    timeout: Option<Duration>,
    progress: &mut dyn FnMut(f64),
) -> io::Result<Result<Outcome, Death>> {
    let (socket, hosts_end) = UnixStream::pair()?;
    // What a profiler or a start-up hook prints must not mix with our results.
    command
        .stdin(OwnedFd::from(hosts_end))
        .stdout(io::stderr())
        .stderr(Stdio::piped());
    let mut child = command.spawn()?;
    // It holds the host's end, which must close when the host does.
    drop(command);
    let stderr = relay(child.stderr.take().expect("it is piped"));
    let messages = receive(socket.try_clone()?);
    // If the host is dead already, its status says more than this error would.
    let _ = host::send(&socket, order);

    let started = Instant::now();
    let mut cancelled_at = None;
    let outcome = loop {
        match messages.recv_timeout(POLL_INTERVAL) {
            Ok(Message::Progress(fraction)) => progress(fraction),
            Ok(Message::Finished(outcome)) => break Some(*outcome),
            Err(RecvTimeoutError::Disconnected) => break None,
            Err(RecvTimeoutError::Timeout) => {}
        }
        if interrupt::requested() || timeout.is_some_and(|timeout| started.elapsed() > timeout) {
            let _ = socket.shutdown(Shutdown::Write);
            if cancelled_at.get_or_insert_with(Instant::now).elapsed() > CANCEL_PATIENCE {
                child.kill()?;
                break None;
            }
        }
    };
    let status = child.wait()?;
    let stderr = stderr.recv_timeout(STDERR_PATIENCE).unwrap_or_default();
    Ok(outcome.ok_or(Death {
        status,
        stderr,
        cancelled: cancelled_at.is_some() || interrupt::requested(),
    }))
}

fn receive(socket: UnixStream) -> Receiver<Message> {
    let (sender, messages) = mpsc::channel();
    thread::spawn(move || {
        let stream = serde_json::Deserializer::from_reader(BufReader::new(socket)).into_iter();
        stream
            .map_while(Result::ok)
            .try_for_each(|message| sender.send(message))
            .is_ok()
    });
    messages
}

/// Passes the host's standard error on as it comes, and gives the start of it at the end.
fn relay(stderr: ChildStderr) -> Receiver<String> {
    let (sender, kept) = mpsc::channel();
    thread::spawn(move || {
        let mut start = Vec::new();
        for mut line in BufReader::new(stderr).split(b'\n').map_while(Result::ok) {
            line.push(b'\n');
            let _ = io::stderr().write_all(&line);
            if start.len() < STDERR_KEPT_BYTES {
                start.append(&mut line);
            }
        }
        sender.send(String::from_utf8_lossy(&start).into_owned())
    });
    kept
}
