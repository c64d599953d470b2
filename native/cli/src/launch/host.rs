//! Launching a scenario in our own host, whose side of the protocol is `gctest_session::host`.

use std::io::{self, BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{ChildStderr, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, thread};

use gctest_engine::Request;
use gctest_session::host::{self, CANCEL_PATIENCE, Message, Order};
use gctest_session::{Job, Outcome, interrupt};
use gctest_settings::Setting;

use super::crash::Crash;
use super::{Configuration, LaunchOptions, host_files};
use crate::exit::Failure;

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// A process that the host started may hold its standard error open after it.
const STDERR_TIMEOUT: Duration = Duration::from_secs(1);
const STDERR_KEPT_BYTES: usize = 16 << 10;

pub fn launch(
    request: &Request,
    configuration: &Configuration,
    options: &LaunchOptions,
    progress: &mut dyn FnMut(f64),
) -> Result<Outcome, Failure> {
    let order = Order {
        job: Job {
            settings: configuration.settings.clone(),
            ..Job::new(request, vec![options.out.to_owned()])
        },
        verbose: options.verbose,
    };
    // Holds the host's files, if they had to go in a temporary folder.
    let unpacked;
    let (program, argument) = match &configuration.dotnet {
        Some(dotnet) => {
            unpacked = host_files::unpack()?;
            (dotnet.clone(), unpacked.entry_point())
        }
        None => (env::current_exe().map_err(Failure::failed)?, "host".into()),
    };
    let mut command = Command::new(&program);
    command.arg(argument);
    command.envs(configuration.settings.iter().flat_map(Setting::variables));
    run(command, &order, options.timeout, progress)
        .map_err(|error| Failure::failed(format!("cannot run {}: {error}", program.display())))?
        .or_else(|crash| crash.recover(order.job, &program))
}

fn run(
    mut command: Command,
    order: &Order,
    timeout: Option<Duration>,
    progress: &mut dyn FnMut(f64),
) -> io::Result<Result<Outcome, Crash>> {
    let (socket, hosts_end) = UnixStream::pair()?;
    // What a profiler or a start-up hook prints must not mix with our results.
    command
        .stdin(OwnedFd::from(hosts_end))
        .stdout(io::stderr())
        .stderr(Stdio::piped());
    let mut child = command.spawn()?;
    // `command` holds a copy of the host's socket, which would hide the host's exit from us.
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
    let stderr = stderr.recv_timeout(STDERR_TIMEOUT).unwrap_or_default();
    Ok(outcome.ok_or(Crash {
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
