//! What the tests of the command share.

// Each test binary uses its own part of this.
#![allow(dead_code)]

pub mod windows;

use std::ffi::OsStr;
use std::fs;
#[cfg(unix)]
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant, SystemTime};

use gctest_record::Record;
use tempfile::TempDir;

/// The SDK that built the host.
pub const SDK: &str = env!("GCTEST_BUILD_DOTNET");
/// `scripts/test` installs these.
pub const RUNTIMES: [&str; 4] = ["3.1", "6", "8", "10"];

/// Stops the runtime from compiling in the background, which can end a process whose heap is full.
pub const NO_RECOMPILING: (&str, &str) = ("COMPlus_TC_CallCounting", "0");

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .collect()
}

/// The records directly in `folder`, oldest first.
pub fn records_in(folder: &Path) -> Vec<Record> {
    let files = files_in(folder, "json");
    let mut records: Vec<_> = files
        .iter()
        .flat_map(|path| Record::load(path).unwrap())
        .collect();
    records.sort_by_key(|record| record.started_at.clone());
    records
}

pub fn dotnet(version: &str) -> String {
    let program = root().join(format!(".tools/dotnet-{version}/lib/dotnet/dotnet"));
    assert!(
        program.exists(),
        "{program:?} is missing; run the tests with scripts/test"
    );
    program.display().to_string()
}

/// When anything in `path` last changed, leaving out what builds write there.
fn last_change(path: &Path) -> SystemTime {
    let entries = fs::read_dir(path).into_iter().flatten().flatten();
    let sources = entries.filter(|entry| entry.file_name() != "bin" && entry.file_name() != "obj");
    let own = fs::metadata(path).unwrap().modified().unwrap();
    sources.fold(own, |latest, entry| latest.max(last_change(&entry.path())))
}

/// Builds a project under `dotnet/`, and gives its output folder. One build runs at a time.
pub fn build_dotnet(project: &str) -> PathBuf {
    let artifacts = Path::new(env!("CARGO_TARGET_TMPDIR")).join("dotnet");
    fs::create_dir_all(&artifacts).unwrap();
    let lock = fs::File::create(artifacts.join("lock")).unwrap();
    lock.lock().unwrap();
    let project = root().join("dotnet").join(project);
    let name = project.file_name().unwrap();
    let (output, stamp) = (
        artifacts.join("bin").join(name).join("release"),
        artifacts.join(name).with_added_extension("built"),
    );
    // MSBuild takes seconds to find that nothing changed, and many tests ask for one project.
    let sources = ["dotnet", "Directory.Build.props"].map(|name| last_change(&root().join(name)));
    let sources = format!("{sources:?}");
    if fs::read_to_string(&stamp).is_ok_and(|built_from| built_from == sources) {
        return output;
    }
    let built = Command::new(SDK)
        .args([
            "build",
            "--configuration",
            "Release",
            "--disable-build-servers",
            "-p:BuildNative=false",
        ])
        .arg("--artifacts-path")
        .args([&artifacts, &project])
        .env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1")
        .output()
        .unwrap();
    assert!(
        built.status.success(),
        "{}",
        String::from_utf8_lossy(&built.stdout)
    );
    fs::write(stamp, sources).unwrap();
    output
}

/// The `libgctest.so` that the binary embeds.
pub fn library() -> PathBuf {
    Path::new(env!("OUT_DIR")).join("libgctest.so")
}

/// Says that the running test is skipped. The harness would hide what `eprintln!` prints.
pub fn skip(reason: &str) {
    let thread = std::thread::current();
    let line = format!("SKIPPED {}: {reason}\n", thread.name().unwrap_or("a test"));
    std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes()).unwrap();
}

/// Some machines forbid the namespaces that a few tests need. Those tests then say so and pass.
pub fn can_unshare() -> bool {
    let trial = Command::new("unshare")
        .args(["--map-root-user", "--pid", "--fork", "--mount-proc", "true"])
        .output();
    let can = trial.is_ok_and(|trial| trial.status.success());
    if !can {
        skip("unshare cannot make namespaces here");
    }
    can
}

/// Polls until `found` gives something. The deadline only keeps a broken test from hanging.
pub fn eventually<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(value) = found() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// The first of three launches whose pauses are within 2% of the runtime's total, or else the last.
/// A thread that loses its CPU between two clock readings spoils one launch, and a fault spoils all.
pub fn undisturbed(mut launch: impl FnMut() -> Record) -> Record {
    let is_near = |record: &Record| pause_ratio(record).is_none_or(|of| (of - 1.0).abs() <= 0.02);
    let early = std::iter::repeat_with(&mut launch).take(2).find(is_near);
    early.unwrap_or_else(launch)
}

/// The sum of the recorded pauses over the runtime's own total.
pub fn pause_ratio(record: &Record) -> Option<f64> {
    Some(record.gc.as_ref()?.pause_total_ns? as f64 / record.audit.runtime_pause_total_ns? as f64)
}

/// An empty folder that `gctest` runs in, on .NET 8 unless told otherwise.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    /// A `dotnet` program that runs `script` before it becomes .NET 8.
    #[cfg(unix)]
    pub fn scripted_dotnet(&self, name: &str, script: &str) {
        let program = format!("#!/bin/sh\n{script}\nexec '{}' \"$@\"\n", dotnet("8"));
        let draft = self.write("draft", program);
        fs::set_permissions(&draft, PermissionsExt::from_mode(0o755)).unwrap();
        // Copied by another process: a file that a sibling test's child inherited open cannot be run.
        Ran::of(Command::new("cp").arg(draft).arg(self.path(name))).exits(0);
    }

    /// Makes `both/dotnet`, which has these runtimes, oldest first.
    #[cfg(unix)]
    pub fn dotnet_with_runtimes(&self, versions: &[&str]) {
        let runtimes = self.path("both/shared/Microsoft.NETCore.App");
        fs::create_dir_all(&runtimes).unwrap();
        let newest = PathBuf::from(dotnet(versions.last().unwrap()));
        Ran::of(Command::new("cp").arg(&newest).arg(self.path("both"))).exits(0);
        symlink(newest.with_file_name("host"), self.path("both/host")).unwrap();
        for version in versions {
            let own = Path::new(&dotnet(version)).with_file_name("shared/Microsoft.NETCore.App");
            for entry in fs::read_dir(own).unwrap().flatten() {
                symlink(entry.path(), runtimes.join(entry.file_name())).unwrap();
            }
        }
    }

    pub fn command(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gctest"));
        command
            .args(args)
            .current_dir(self.0.path())
            .env("DOTNET_ROOT", Path::new(&dotnet("8")).parent().unwrap())
            .env(
                "XDG_CACHE_HOME",
                Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"),
            );
        command
    }

    /// Runs `gctest` with `line`, split at spaces.
    pub fn gctest(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(line.split_whitespace()))
    }

    /// Runs `gctest run LINE --json --out out`.
    pub fn run(&self, line: &str) -> Ran {
        self.gctest(&format!("run {line} --json --out out"))
    }

    /// As `run`, on one version of .NET and with more environment variables.
    pub fn run_on(&self, version: &str, line: &str, variables: &[(&str, &str)]) -> Ran {
        Ran::of(
            self.command(format!("run {line} --json --out out").split_whitespace())
                .args(["--dotnet", &dotnet(version)])
                .envs(variables.iter().copied()),
        )
    }

    /// The records in the folder `out`.
    pub fn saved(&self) -> Vec<Record> {
        records_in(&self.path("out"))
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code,
            Some(code),
            "{}\n{:.4000}",
            self.stderr,
            self.stdout
        );
        self
    }

    /// Checks that standard error has each of `words`.
    #[track_caller]
    pub fn says(self, words: &[&str]) -> Self {
        assert!(
            words.iter().all(|word| self.stderr.contains(word)),
            "{words:?} not in: {}",
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn records(&self) -> Vec<Record> {
        Record::parse(self.stdout.as_bytes()).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    #[track_caller]
    pub fn record(&self) -> Record {
        let [record] = self.records().try_into().expect("one record");
        record
    }
}
