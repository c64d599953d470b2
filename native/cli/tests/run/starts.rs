//! A launch that cannot start, or would never end, is given its own cause.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use gctest_record::Status;

use crate::support::{Ran, Sandbox, can_unshare};

const TINY: &str = "--quick --threads 1 --iterations 1";

#[test]
fn rejected_settings_are_not_a_lack_of_memory() {
    for version in ["6", "8"] {
        let variables = [("DOTNET_GCLargePages", "1")];
        let record = Sandbox::new()
            .run_on(version, TINY, &variables)
            .exits(1)
            .record();
        assert_eq!(record.status, Status::Failed);
        assert!(record.error.unwrap().contains("could not start: "));
    }
}

#[test]
fn a_temporary_folder_that_is_missing_is_named() {
    let ran = Sandbox::new()
        .run_on("6", TINY, &[("TMPDIR", "missing")])
        .exits(1);
    assert!(ran.record().error.unwrap().contains("set TMPDIR"));
}

#[test]
fn an_inherited_diagnostic_port_with_no_monitor_does_not_hang() {
    let variables = [
        ("DOTNET_DiagnosticPorts", "nobody"),
        ("DOTNET_DefaultDiagnosticPortSuspend", "1"),
    ];
    Sandbox::new()
        .run_on("8", TINY, &variables)
        .exits(0)
        .says(&["wait for a monitor"]);
}

#[test]
fn a_host_that_is_terminated_as_it_starts_is_cancelled() {
    // A runtime that has installed its handler exits with 143.
    for script in ["kill -TERM $$", "exit 143"] {
        let sandbox = Sandbox::new();
        sandbox.scripted_dotnet("dotnet", script);
        let record = sandbox.run("--dotnet ./dotnet").exits(130).record();
        assert_eq!(record.status, Status::Cancelled);
    }
}

#[test]
fn a_noexec_cache_is_passed_over() {
    if !can_unshare() {
        return;
    }
    let sandbox = Sandbox::new();
    let run = |temporary: &str| {
        let gctest = sandbox.command(format!("run {TINY} --out out").split(' '));
        let script = "mkdir -p cache && mount -t tmpfs -o noexec none cache && exec \"$@\"";
        let mut command = Command::new("unshare");
        command
            .args(["--map-root-user", "--mount", "sh", "-c", script, "sh"])
            .arg(gctest.get_program())
            .args(gctest.get_args())
            .envs(
                gctest
                    .get_envs()
                    .filter_map(|(name, value)| Some((name, value?))),
            )
            .env("XDG_CACHE_HOME", sandbox.path("cache"))
            .env("TMPDIR", sandbox.path(temporary));
        Ran::of(command.current_dir(sandbox.path("")))
    };
    run("").exits(0);
    run("cache").exits(1).says(&["noexec", "XDG_CACHE_HOME"]);
}

#[test]
fn a_folder_whose_name_is_not_utf8_is_refused() {
    for line in ["run", "sweep --gc concurrent=on,off", "min-heap"] {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command(line.split(' '));
        Ran::of(command.arg("--out").arg(OsStr::from_bytes(b"caf\xe9")))
            .exits(2)
            .says(&["not UTF-8"]);
    }
}

#[test]
fn a_run_gets_its_variables_and_its_runtime() {
    let sandbox = Sandbox::new();
    sandbox.dotnet_with_runtimes(&["3.1", "8"]);
    let line = format!("{TINY} --dotnet both/dotnet --runtime 3.1 --env COMPlus_gcConcurrent=0");
    let runtime = sandbox
        .run(&line)
        .exits(0)
        .record()
        .environment
        .runtime
        .unwrap();
    assert!(runtime.version.starts_with("3.1."));
    assert_eq!(runtime.latency_mode, "Batch");
    for (line, words) in [
        ("--env MODE", "NAME=VALUE"),
        ("--env A=1 --env A=2", "twice"),
        (
            "--env DOTNET_GCgen0size=1 --gc gen0size=1MiB",
            "the same thing",
        ),
        ("--runtime 80", "has 8.0."),
    ] {
        sandbox.run(line).exits(2).says(&[words]);
    }
}
