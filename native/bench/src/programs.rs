//! The programs that are compared, each on the default profile with two threads.

use std::ffi::OsStr;
use std::fmt::Write;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use gctest_record::Record;
use gctest_workload::{NodeTable, Plan, ProfileFile};

use crate::process::{Finished, run};

const THREADS: u32 = 2;

#[derive(clap::Args)]
pub struct Programs {
    #[arg(long, hide = true)]
    pub gctest: PathBuf,
    #[arg(long, hide = true)]
    bare_loop: PathBuf,
    #[arg(long, hide = true)]
    pub planted: PathBuf,
    /// The dotnet program of a .NET 8 or later
    #[arg(long, value_name = "FILE", default_value = "dotnet")]
    pub dotnet: PathBuf,
    /// TizenGCTest built as a console program: its Original.dll, or the folder that holds it
    #[arg(long, value_name = "PATH")]
    original: Option<PathBuf>,
}

impl Programs {
    fn gctest_run(&self, options: &str, out: &Path) -> Command {
        let mut command = Command::new(&self.gctest);
        command
            .arg("run")
            .args(options.split(' '))
            .arg("--dotnet")
            .arg(&self.dotnet)
            .arg("--out")
            .arg(out);
        command
    }

    pub fn gctest(&self, options: &str) -> Result<(Record, Finished)> {
        let out = tempfile::tempdir()?;
        let finished = run(self.gctest_run(options, out.path()).arg("--json"))?;
        let record = Record::parse(finished.stdout.as_bytes())?.remove(0);
        ensure!(
            record.audit.passed != Some(false),
            "gctest run {options} failed its audit: {:?}",
            record.audit_findings()
        );
        Ok((record, finished))
    }

    pub fn trees(&self, options: &str) -> Result<(Record, Finished)> {
        self.gctest(format!("--threads {THREADS} {options}").trim_end())
    }

    /// Until a worker logs that it is about to allocate.
    pub fn time_to_first_allocation(&self) -> Result<Duration> {
        let out = tempfile::tempdir()?;
        let mut command = self.gctest_run(
            &format!("--threads {THREADS} --iterations 1 --verbose"),
            out.path(),
        );
        let started = Instant::now();
        let mut child = command
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()?;
        let mut lines = BufReader::new(child.stderr.take().expect("it is piped"))
            .lines()
            .map_while(Result::ok);
        let elapsed = lines
            .find(|line| line.contains("Build long lived trees"))
            .map(|_| started.elapsed());
        lines.for_each(drop);
        child.wait()?;
        elapsed.context("gctest never allocated")
    }

    /// The test program, which allocates a kilobyte for each of 3 million requests.
    fn program(&self) -> [&OsStr; 4] {
        let (dotnet, planted) = (self.dotnet.as_os_str(), self.planted.as_os_str());
        [dotnet, planted, "healthy".as_ref(), "3000".as_ref()]
    }

    pub fn program_alone(&self, variables: &[(&str, &str)]) -> Result<Finished> {
        let [dotnet, arguments @ ..] = self.program();
        run(Command::new(dotnet)
            .args(arguments)
            .envs(variables.iter().copied()))
    }

    pub fn program_under_gctest(&self, variables: &[(&str, &str)]) -> Result<(Record, Finished)> {
        let out = tempfile::tempdir()?;
        let mut command = Command::new(&self.gctest);
        command.args(["run", "--json", "--out"]).arg(out.path());
        let finished = run(command
            .arg("--")
            .args(self.program())
            .envs(variables.iter().copied()))?;
        let record = Record::parse(finished.stdout.as_bytes())?.remove(0);
        ensure!(
            record.audit.passed == Some(true),
            "the program's record failed its audit"
        );
        Ok((record, finished))
    }

    pub fn empty_program(&self) -> Result<Finished> {
        run(Command::new(&self.dotnet).arg(&self.bare_loop))
    }

    /// The `gctest` command alone, with no host.
    pub fn command_alone(&self) -> Result<Finished> {
        run(Command::new(&self.gctest).arg("plan"))
    }

    /// Its CPU nanoseconds outside pauses, and the bytes that it allocated.
    pub fn bare_loop(&self) -> Result<(f64, f64)> {
        let profile = ProfileFile::built_in()
            .select(None)?
            .clone()
            .overridden(Some(THREADS), None);
        let plan = Plan::new(&profile, THREADS)?;
        let mut work = String::new();
        for thread in 0..THREADS {
            let table = NodeTable::new(&plan, thread);
            let counts = plan.counts(&table);
            let nodes: u64 = counts
                .long_lived_nodes
                .iter()
                .chain(&counts.stress_nodes)
                .sum();
            let arrays = counts.stress_large_arrays.iter().sum::<u64>()
                + u64::from(plan.large_arrays.long_lived);
            let classes: String = table
                .entries()
                .iter()
                .map(|entry| char::from(b'0' + entry.class))
                .collect();
            writeln!(
                work,
                "{nodes} {arrays} {} {classes}",
                plan.large_arrays.payload_bytes
            )?;
        }
        let file = tempfile::NamedTempFile::new()?;
        fs::write(&file, work)?;
        let finished = run(Command::new(&self.dotnet)
            .arg(&self.bare_loop)
            .arg(file.path()))?;
        let (cpu_ns, bytes) = finished
            .stdout
            .trim()
            .split_once(' ')
            .context("the bare loop gave no figures")?;
        Ok((cpu_ns.parse()?, bytes.parse()?))
    }

    pub fn original(&self) -> Result<Option<Finished>> {
        let Some(path) = &self.original else {
            return Ok(None);
        };
        let program = if path.is_dir() {
            path.join("Original.dll")
        } else {
            path.clone()
        };
        // It keeps only a file's last profile, so it gets a file with just the default one.
        let folder = tempfile::tempdir()?;
        let profile = folder.path().join("profile.xml");
        let text = gctest_workload::BUILT_IN_PROFILES;
        let default = text
            .find("<profile ")
            .zip(text.find("</profile>"))
            .context("no built-in profile")?;
        fs::write(
            &profile,
            format!("{}</profile>", &text[default.0..default.1]),
        )?;
        let mut command = Command::new(&self.dotnet);
        command
            .args([program, profile])
            .arg(THREADS.to_string())
            .env("ORIGINAL_RESULT", folder.path().join("result.txt"));
        run(&mut command).map(Some)
    }
}
