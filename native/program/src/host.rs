//! Launching a scenario in our own host, whose side of the protocol is `gctest_session::host`.

use std::collections::BTreeMap;
use std::io::{self, BufReader};
use std::process::Command;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use gctest_engine::Request;
use gctest_record::{Record, Status};
use gctest_session::host::{self, CANCEL_PATIENCE, Message};
use gctest_session::{Outcome, Task, interrupt};
use gctest_system::channel::Channel;
use gctest_system::{child, own_program};

use super::conditions::limits_memory;
use super::crash::{self, Crash};
use super::relay::Relay;
use super::timeout::Timeout;
use super::{Conditions, LaunchOptions, dotnet, host_files};
use crate::exit::Failure;

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How the host starts the line for an exception of its own.
const HOST_ERROR: &str = "gctest host: ";
const LIMIT_TOO_SMALL: &str = "the runtime could not start under this heap or memory limit";
const ENDED_FOR_MEMORY: &str = "the runtime ran out of memory and ended the process";

pub fn launch(
    request: &Request,
    conditions: &Conditions,
    options: &LaunchOptions,
    progress: &mut dyn FnMut(f64),
) -> Result<Outcome, Failure> {
    let mut task = Task::new(request, vec![options.out.to_owned()]);
    task.settings = conditions.settings.clone();
    let usual = dotnet::installed().next();
    conditions.describe(&mut task.record.environment, usual.as_deref());
    task.verbose = options.verbose;
    // Holds the host's files, if they had to go in a temporary folder.
    let unpacked;
    let (program, argument) = match &conditions.dotnet {
        Some(dotnet) => {
            unpacked = host_files::unpack()?;
            (dotnet.clone(), unpacked.entry_point())
        }
        None => (own_program::path().map_err(Failure::failed)?, "host".into()),
    };
    let mut command = Command::new(&program);
    command.args(conditions.dotnet_arguments()).arg(argument);
    conditions.apply(&mut command);

    let mut timeout = Timeout::start(options.timeout);
    let program = program.display();
    let ended = run(command, &task, &mut timeout, progress)
        .map_err(|error| Failure::failed(format!("cannot run {program}: {error}")))?;
    let crash = match ended {
        Ok(mut outcome) => {
            if outcome.record.status == Status::Cancelled && timeout.error().is_some() {
                outcome.record.error = timeout.error();
                let _ = outcome.record.save_in(options.out);
            }
            return Ok(outcome);
        }
        Err(crash) => crash,
    };
    let path = task.record.path_in(options.out).ok();
    let checkpoint = path.and_then(|path| Record::load(&path).ok()?.pop());
    let mut record = checkpoint.clone().unwrap_or(task.record);
    if record.status == Status::Running {
        let cancelled = timeout.error().is_some() || interrupt::requested();
        (record.status, record.error) = if cancelled || child::was_interrupted(crash.status) {
            (Status::Cancelled, timeout.error())
        } else {
            let cause = diagnose(&crash, checkpoint.as_ref(), &conditions.environment());
            let (status, error) = cause.ok_or_else(|| {
                Failure::failed(format!(
                    "{program} could not start the benchmark ({}).\n{}",
                    crash.status,
                    dotnet::HOW_TO_GET
                ))
            })?;
            (status, Some(error))
        };
        gctest_settings::add_verdicts(&task.settings, &mut record);
    }
    Ok(gctest_session::save(record, &task.folders))
}

/// `None` if the fault is in the .NET installation and not in this launch.
fn diagnose(
    crash: &Crash,
    checkpoint: Option<&Record>,
    variables: &BTreeMap<String, String>,
) -> Option<(Status, String)> {
    let limited = checkpoint.map_or(limits_memory(variables), has_heap_limit);
    let ran_out = crash::ran_out_of_memory(&crash.stderr, limited);
    let (status, error) = crash::cause("the process", Some(crash.status), ran_out);
    let host_error = crash.stderr.split_once(HOST_ERROR);
    Some(match checkpoint {
        None if let Some(failure) = crash.start_failure(variables) => failure,
        None if ran_out => (status, LIMIT_TOO_SMALL.into()),
        Some(_) if ran_out => (status, ENDED_FOR_MEMORY.into()),
        _ if child::was_killed(crash.status) => (Status::Running, error),
        None if let Some((_, error)) = host_error => (
            status,
            format!("the host could not start: {}", error.trim()),
        ),
        None if child::chosen_code(crash.status).is_some() => return None,
        _ => (status, error),
    })
}

fn has_heap_limit(record: &Record) -> bool {
    let environment = &record.environment;
    let runtime = environment.runtime.as_ref();
    runtime
        .and_then(|runtime| runtime.available_memory_bytes.zip(environment.memory_bytes))
        .is_some_and(|(available, installed)| available < installed)
}

fn run(
    mut command: Command,
    task: &Task,
    timeout: &mut Timeout,
    progress: &mut dyn FnMut(f64),
) -> io::Result<Result<Outcome, Crash>> {
    let (socket, hosts_end) = Channel::for_child()?;
    let (stderr, hosts_stderr) = Relay::start(|_| {})?;
    // What a profiler or a start-up hook prints must not mix with our results.
    command
        .stdin(hosts_end)
        .stdout(io::stderr())
        .stderr(hosts_stderr);
    let mut child = command.spawn()?;
    // `command` holds a copy of the host's socket, which would hide the host's exit from us.
    drop(command);
    let messages = receive(socket.try_clone()?);
    if host::send(&socket, task).is_err() {
        // The host must not wait for the rest. Its exit status will say more than this error.
        socket.close_writing();
    }

    let mut cancelled_at = None;
    let outcome = loop {
        match messages.recv_timeout(POLL_INTERVAL) {
            Ok(Message::Progress(fraction)) => progress(fraction),
            Ok(Message::Finished(outcome)) => break Some(*outcome),
            Err(RecvTimeoutError::Disconnected) => break None,
            Err(RecvTimeoutError::Timeout) => {}
        }
        if interrupt::requested() || timeout.has_passed(child.id()) {
            socket.close_writing();
            if cancelled_at.get_or_insert_with(Instant::now).elapsed() > CANCEL_PATIENCE {
                child.kill()?;
                break None;
            }
        }
    };
    let (status, stderr) = (child.wait()?, stderr.finish());
    Ok(outcome.ok_or(Crash { status, stderr }))
}

fn receive(socket: Channel) -> Receiver<Message> {
    let (sender, messages) = mpsc::channel();
    thread::spawn(move || {
        let stream = serde_json::Deserializer::from_reader(BufReader::new(&socket)).into_iter();
        stream
            .map_while(Result::ok)
            .try_for_each(|message| sender.send(message))
            .is_ok()
    });
    messages
}
