//! The runtime's own count of allocated bytes, from a start-up hook in the program.
//!
//! A runtime that cannot read a hook does not start. So the hook is named only to a process that is
//! known to be able to, and never in a variable that a script's children would inherit.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use gctest_nettrace::ipc;
use gctest_system::conventions::LIST_SEPARATOR;
use gctest_system::file::real_path;
use gctest_system::inbox::{Inbox, shares_file};
use gctest_system::process::Process;
use gctest_system::socket::Stream;
use parking_lot::Mutex;
use serde_json::Value;

use crate::conditions::variables_of;
use crate::host_files::{self, Unpacked};
use crate::{Runtime, identity, runtime_config};

const ASSEMBLY: &str = "GcTest.Hook.dll";
const HOOKS_VARIABLE: &str = "DOTNET_STARTUP_HOOKS";
const INBOX_VARIABLE: &str = "GCTEST_INBOX";
/// The first version that takes a hook while it waits at the port.
const AT_PORT_SINCE: u32 = 8;
/// These run the rest of their command line as the same user, with the same files.
const TRANSPARENT: [&str; 8] = [
    "env", "nice", "ionice", "taskset", "timeout", "time", "nohup", "stdbuf",
];
const EMPTYING_INTERVAL: Duration = Duration::from_millis(200);
const REPLY_DEADLINE: Duration = Duration::from_secs(10);
/// Readings come at least every 20 ms, but none during a pause. After this long, the hook has stopped.
const LONGEST_SILENCE_NS: u64 = 5_000_000_000;

/// A time on the events' clock, and the bytes allocated up to it.
type Reading = (u64, u64);

pub struct Hook {
    assembly: PathBuf,
    _files: Unpacked,
    inbox: Inbox,
    /// By process id.
    readings: Mutex<HashMap<u64, Vec<Reading>>>,
}

impl Hook {
    /// Prepares `command`, whose variables are `variables`. `None` if the hook cannot be unpacked.
    pub fn open(command: &mut Command, variables: &BTreeMap<String, String>) -> Option<Arc<Self>> {
        let files = host_files::unpack_only(|name| name == ASSEMBLY).ok()?;
        let assembly = files.folder().join(ASSEMBLY);
        let name = assembly
            .to_str()
            .filter(|name| assembly.is_absolute() && !name.contains(LIST_SEPARATOR))?;
        let inbox = Inbox::open().ok()?;
        command.env(INBOX_VARIABLE, inbox.path());
        if starts_an_older_program(command, variables) == Some(true) {
            let others = variables
                .get(HOOKS_VARIABLE)
                .filter(|hooks| !hooks.is_empty());
            // The hook takes itself out of this before the program starts.
            command.env(
                HOOKS_VARIABLE,
                others.map_or(name.into(), |others| {
                    format!("{name}{LIST_SEPARATOR}{others}")
                }),
            );
        }
        let hook = Arc::new(Self {
            assembly,
            _files: files,
            inbox,
            readings: Mutex::default(),
        });
        let watched = Arc::downgrade(&hook);
        thread::spawn(move || {
            while watched.upgrade().map(|hook| hook.empty_inbox()).is_some() {
                thread::sleep(EMPTYING_INTERVAL);
            }
        });
        Some(hook)
    }

    /// Gives the hook to a runtime that waits at the port, if it can take it. True if it will run the hook.
    pub fn give(&self, runtime: &Runtime) -> bool {
        let (process, inbox) = (runtime.process, self.inbox.path());
        let variables = variables_of(process);
        let names = |variable, path: &Path| {
            variables.get(variable).is_some_and(|value| {
                value
                    .split(LIST_SEPARATOR)
                    .any(|one| Path::new(one) == path)
            })
        };
        if names(HOOKS_VARIABLE, &self.assembly) {
            return names(INBOX_VARIABLE, &inbox);
        }
        let assembly = identity::assembly(process);
        // Native AOT refuses.
        let apply = |stream: Stream| {
            stream.set_read_timeout(Some(REPLY_DEADLINE))?;
            ipc::apply_startup_hook(&stream, &self.assembly.to_string_lossy())
        };
        runtime.major_version() >= Some(AT_PORT_SINCE)
            && names(INBOX_VARIABLE, &inbox)
            && runtime_config::of(process, &assembly).is_none_or(|options| runs_hooks(&options))
            && !has_namesake(&process.resolve(&assembly))
            && process.own_pid() == process.pid
            && shares_file(process, &self.assembly)
            && runtime.connect().and_then(apply).is_ok()
    }

    /// On Windows, the hook holds a .NET Core 3 program at its start until this is called.
    pub fn release(&self, process: Process) {
        self.inbox.release(process);
    }

    fn empty_inbox(&self) {
        let mut all = self.readings.lock();
        for reading in self.inbox.take().as_chunks::<8>().0.as_chunks::<3>().0 {
            let [pid, at_ns, bytes] = reading.map(u64::from_le_bytes);
            let readings = all.entry(pid).or_default();
            // Of an idle stretch, only the two ends are kept.
            if matches!(readings[..], [.., (_, earlier), (_, latest)] if earlier == bytes && latest == bytes)
            {
                readings.pop();
            }
            readings.push((at_ns, bytes));
        }
    }

    /// What the process allocated in a span of the events' clock, if it has told. If it `has_exited`,
    /// the span runs to its last reading: a runtime may end its trace before it tells the hook of the exit.
    pub fn allocated_bytes(&self, pid: u32, span: Range<u64>, has_exited: bool) -> Option<u64> {
        self.empty_inbox();
        between(self.readings.lock().get(&pid.into())?, span, has_exited)
    }

    /// What the process allocated from its first reading after `at_ns` to its last.
    pub fn allocated_after(&self, pid: u32, at_ns: u64) -> Option<u64> {
        let all = self.readings.lock();
        let mut later = all.get(&pid.into())?.iter().filter(|of| of.0 > at_ns);
        let first = later.next()?;
        Some(later.next_back()?.1.saturating_sub(first.1))
    }
}

fn between(readings: &[Reading], span: Range<u64>, has_exited: bool) -> Option<u64> {
    let until = |at_ns: u64| {
        let (before, after) =
            readings.split_at(readings.partition_point(|reading| reading.0 <= at_ns));
        match (before.last(), after.first()) {
            (Some(&(from_ns, from)), Some(&(to_ns, to))) => {
                let share = (at_ns - from_ns) as f64 / (to_ns - from_ns) as f64;
                from + (to.saturating_sub(from) as f64 * share) as u64
            }
            (before, _) => before.map_or(0, |reading| reading.1),
        }
    };
    let is_whole = span.end.saturating_sub(readings.last()?.0) < LONGEST_SILENCE_NS;
    let end_ns = if has_exited { u64::MAX } else { span.end };
    is_whole.then(|| until(end_ns).saturating_sub(until(span.start)))
}

/// Trimming turns them off. `options` are the program's `runtimeOptions`.
fn runs_hooks(options: &Value) -> bool {
    options["configProperties"]["System.StartupHookProvider.IsSupported"] != false
}

/// The runtime refuses a hook that has the name of one of the program's assemblies.
fn has_namesake(program: &Path) -> bool {
    program.with_file_name(ASSEMBLY).exists()
}

/// Whether the command's own process becomes a program that may run before .NET 8, and that runs hooks.
fn starts_an_older_program(
    command: &Command,
    variables: &BTreeMap<String, String>,
) -> Option<bool> {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let words: Vec<String> = words
        .map(|word| OsStr::to_str(word).map(String::from))
        .collect::<Option<_>>()?;
    let is_transparent = |word: &String| {
        TRANSPARENT
            .iter()
            .any(|name| Path::new(word).ends_with(name))
            || word.starts_with(|first: char| first == '-' || first.is_ascii_digit())
                && !word.contains([' ', '/'])
            || word.contains('=') && !word.starts_with("PATH=") && !word.starts_with('-')
    };
    let words = &words[words.iter().position(|word| !is_transparent(word))?..];
    let executable =
        real_path(&which::which_in(&words[0], variables.get("PATH"), ".").ok()?).ok()?;
    let mut start = [0; 2];
    File::open(&executable).ok()?.read_exact(&mut start).ok()?;
    let program = match identity::is_dotnet_program(&executable) {
        true => Path::new(identity::assembly_in(words)?).with_extension(""),
        false => identity::without_suffix(&executable),
    };
    let options = runtime_config::read(&program.with_added_extension("runtimeconfig.json"))?;
    let frameworks = [
        &options["framework"],
        &options["frameworks"][0],
        &options["includedFrameworks"][0],
    ];
    let version = frameworks.iter().find_map(|one| one["version"].as_str())?;
    let major: u32 = version.split('.').next()?.parse().ok()?;
    // A program that brings its runtime along may have been trimmed of what the hook needs.
    let is_trimmed =
        !frameworks[2].is_null() && !program.with_file_name("netstandard.dll").exists();
    Some(
        start != *b"#!"
            && (3..AT_PORT_SINCE).contains(&major)
            && runs_hooks(&options)
            && !is_trimmed
            && !has_namesake(&program),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_gets_what_lies_between_the_readings_around_its_ends() {
        let readings = [(100, 50), (200, 1050), (900, 1050), (1000, 2050)];
        assert_eq!(between(&readings, 0..2000, false), Some(2050));
        assert_eq!(between(&readings, 150..925, false), Some(750));
        assert_eq!(between(&readings, 150..925, true), Some(1500));
        assert_eq!(between(&readings, 300..800, false), Some(0));
        assert_eq!(between(&readings, 0..2 * LONGEST_SILENCE_NS, true), None);
    }
}
