//! The Windows build on Microsoft's Windows runtimes. `scripts/test-windows` runs these tests.

#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use gctest_record::{GcSetting, Measure, Record, SettingVerdict, Status};
use serde_json::Value;

use crate::support::windows::{self, RUNTIMES};
use crate::support::{Ran, Sandbox, build_dotnet, records_in, undisturbed};

static PLANTED: LazyLock<PathBuf> = LazyLock::new(|| build_dotnet("Planted"));
const ASSEMBLY: &str = "GcTest.Planted.dll";
const SMALL_GEN0: &str = "--gc gen0size=4MiB --gc gen0maxbudget=4MiB";

/// `gctest.exe LINE -- dotnet Planted.dll ARGUMENTS`, from a folder whose name is not plain.
fn on_planted(sandbox: &Sandbox, version: &str, line: &str, arguments: &str) -> Command {
    let folder = sandbox.path("prog räm µ");
    fs::create_dir(&folder).unwrap();
    for file in fs::read_dir(&*PLANTED).unwrap().flatten() {
        fs::copy(file.path(), folder.join(file.file_name())).unwrap();
    }
    let mut command = windows::gctest(sandbox, version, line);
    command
        .args(["--out", "out", "--", "dotnet"])
        .arg(windows::path(&folder.join(ASSEMBLY)))
        .args(arguments.split(' '));
    command
}

/// A figure that the test program printed about itself.
fn own_figure(ran: &Ran, name: &str) -> Option<u64> {
    let (_, rest) = ran.stderr.split_once(&format!("{name}="))?;
    rest.split_whitespace().next()?.parse().ok()
}

fn collections(record: &Record) -> u64 {
    record.collections().unwrap().len() as u64
}

#[test]
#[ignore = "needs scripts/test-windows"]
fn trees_passes_its_audit_and_a_variable_counts_in_any_case() {
    for version in RUNTIMES {
        let sandbox = Sandbox::new();
        // Long blocking pauses, so that a thread losing its CPU between two clock readings hardly shows.
        let line = "run trees --threads 1 --iterations 10 --gc gen0size=64MiB --gc concurrent=off --json --out out";
        let mut run = windows::gctest(&sandbox, version, line);
        let record = undisturbed(|| Ran::of(run.env("complus_GCSERVER", "0")).exits(0).record());
        assert!(collections(&record) > 0);
        assert_eq!(record.audit.passed, Some(true), "{:?}", record.audit);
        let runtime = record.environment.runtime.as_ref().unwrap();
        assert!(runtime.version.starts_with(version));
        let is_server = |setting: &&GcSetting| setting.name == "COMPlus_gcServer";
        let server = record.settings.iter().find(is_server).unwrap();
        assert_ne!(server.verdict, SettingVerdict::Ignored);
        assert_eq!(sandbox.saved().last(), Some(&record));
    }
}

#[test]
#[ignore = "needs scripts/test-windows"]
fn a_program_s_collections_and_bytes_are_its_own_counts() {
    for version in RUNTIMES {
        let sandbox = Sandbox::new();
        let line = format!("run --json {SMALL_GEN0}");
        let ran = Ran::of(&mut on_planted(&sandbox, version, &line, "survival 200")).exits(0);
        let record = ran.record();
        assert_eq!(
            Some(collections(&record)),
            own_figure(&ran, "collections"),
            "{version}"
        );
        assert!(collections(&record) > 0 && record.audit.passed == Some(true));
        let bytes = record.audit.allocated_bytes.unwrap();
        assert!(bytes.abs_diff(own_figure(&ran, "allocated").unwrap()) < bytes / 100);
        // Wine would give gctest's own CPU time.
        assert_eq!(record.cpu_ns.is_some(), cfg!(windows));
        assert!(record.peak_rss_bytes.is_some());
    }
}

#[test]
#[ignore = "needs scripts/test-windows"]
fn allocations_name_the_planted_line() {
    for version in RUNTIMES {
        let sandbox = Sandbox::new();
        let line = "run --json --allocations";
        let record = Ran::of(&mut on_planted(&sandbox, version, line, "lines 10"))
            .exits(0)
            .record();
        let place = record.stacks.unwrap().sites(Measure::Small).remove(0).place;
        let mut source = include_str!("../../../../dotnet/Planted/Lines.cs").lines();
        let line = source.nth(place.line.unwrap() as usize - 1).unwrap();
        assert!(
            place.file.unwrap().ends_with("Lines.cs") && line.ends_with("// sixty"),
            "{line}"
        );
    }
}

#[test]
#[ignore = "needs scripts/test-windows"]
fn leaks_names_the_planted_leak() {
    for version in RUNTIMES {
        let sandbox = Sandbox::new();
        let line = "leaks --every 1 --json";
        let ran = Ran::of(&mut on_planted(&sandbox, version, line, "heap list 0.2")).exits(1);
        let verdict: Value = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
        assert!(
            verdict["leaks"][0]["type"]
                .as_str()
                .expect(&ran.stdout)
                .ends_with("Listed")
        );
    }
}

#[test]
#[ignore = "needs scripts/test-windows"]
fn a_sweep_finishes_and_a_wildcard_finds_its_records() {
    for version in RUNTIMES {
        let sandbox = Sandbox::new();
        let line = "sweep --gc gen0size=4MiB,16MiB --launches 1";
        Ran::of(&mut on_planted(&sandbox, version, line, "survival 20")).exits(0);
        for cell in ["out/cell-1", "out/cell-2"] {
            assert_eq!(records_in(&sandbox.path(cell))[0].status, Status::Completed);
        }
        Ran::of(&mut windows::gctest(
            &sandbox,
            version,
            r"explain out\cell-1\*.json",
        ))
        .exits(0);
    }
}

#[test]
#[ignore = "needs scripts/test-windows"]
fn a_script_is_found_on_path_and_a_crash_in_it_is_told() {
    let sandbox = Sandbox::new();
    let assembly = windows::path(&PLANTED.join(ASSEMBLY));
    sandbox.write(
        "job.cmd",
        format!("@dotnet \"{assembly}\" no-such-mode\r\n@exit /b 0\r\n"),
    );
    let ran = Ran::of(&mut windows::gctest(
        &sandbox,
        "8",
        "run --json --out out -- job",
    ))
    .exits(1);
    assert!(ran.record().error.unwrap().contains("crashed"));
}

#[test]
#[ignore = "needs scripts/test-windows"]
#[cfg(unix)]
fn ctrl_c_saves_the_record() {
    use std::process::Stdio;

    use rustix::process::{Pid, Signal, kill_process};

    let sandbox = Sandbox::new();
    let mut run = windows::gctest(&sandbox, "8", "run frames --seconds 600 --out out");
    let gctest = run
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let is_record = |entry: fs::DirEntry| {
        entry
            .path()
            .extension()
            .is_some_and(|found| found == "json")
    };
    support::eventually("a checkpoint", || {
        fs::read_dir(sandbox.path("out"))
            .ok()?
            .flatten()
            .any(is_record)
            .then_some(())
    });
    // Wine turns this into Ctrl-C.
    kill_process(Pid::from_child(&gctest), Signal::INT).unwrap();
    Ran::from(gctest.wait_with_output().unwrap()).exits(130);
    assert_eq!(sandbox.saved()[0].status, Status::Cancelled);
}
