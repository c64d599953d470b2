use std::fs;
use std::process::Stdio;

use gctest_record::{SettingVerdict, Status};
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Ran, Sandbox, eventually};
use crate::{PLANTED, collections, own_figure, planted};

#[test]
fn the_record_has_the_program_s_own_collections_and_pauses() {
    for version in ["3.1", "6", "8", "10"] {
        let ran = Sandbox::new()
            .on_planted("run --json", version, "survival 200")
            .exits(0);
        let record = ran.record();
        assert_eq!(
            Some(collections(&record)),
            own_figure(&ran, "collections"),
            "{version}"
        );
        assert!(collections(&record) > 0 && record.audit.passed == Some(true));
        assert!(
            record
                .environment
                .runtime
                .unwrap()
                .version
                .starts_with(version)
        );
        assert_eq!(record.app.unwrap().exit_code, Some(0));
        if version != "3.1" {
            let share = record.gc.unwrap().pause_total_ns.unwrap() as f64
                / own_figure(&ran, "pause_ns").unwrap() as f64;
            // On a busy machine, a thread can lose its CPU between the runtime's clock and its event.
            assert!((0.8..1.2).contains(&share), "{version}: {share}");
        }
    }
}

#[test]
fn a_script_keeps_its_input_and_its_busiest_runtime_is_shown() {
    let sandbox = Sandbox::new();
    let (idle, busy) = (planted("3.1", "healthy 1"), planted("8", "induced 300"));
    // The last step takes more memory than either runtime, and is no part of the figures.
    let script = format!(
        "read word; echo \"got $word\"; {idle}; {busy}; head -c 400M /dev/zero | tail -c 400M >/dev/null"
    );
    let mut command = sandbox.command("run --json --out out -- sh -c".split(' '));
    let input = fs::File::open(sandbox.write("input", "this\n")).unwrap();
    let record = Ran::of(command.arg(script).stdin(input))
        .exits(0)
        .says(&["got this"])
        .record();
    assert!(collections(&record) > 0 && record.warnings[0].to_string().contains("--process"));
    assert!((10 << 20..300 << 20).contains(&record.peak_rss_bytes.unwrap()));
    assert_eq!(record.app.unwrap().other_processes.len(), 1);

    let script = format!("{idle}; {}", planted("8", "induced 50"));
    let first = sandbox.on_script("--process 1", &script).exits(0).record();
    assert_eq!((collections(&first), first.status), (0, Status::Completed));
    let named = sandbox
        .on_script("--process GcTest.Planted", &script)
        .exits(0)
        .record();
    assert!(
        named.warnings[0]
            .to_string()
            .contains("the busiest process of that name")
    );
    sandbox
        .on_script("--process other", &idle)
        .exits(2)
        .says(&["only 1: GcTest.Planted"]);
}

#[test]
fn a_runtime_that_starts_after_the_command_has_ended_does_not_hang() {
    let sandbox = Sandbox::new();
    let late = planted("8", "healthy 1");
    let script = format!(
        "echo $DOTNET_DiagnosticPorts > port; (until [ -e go ]; do sleep 0.05; done; {late}) > late 2>&1 &"
    );
    sandbox
        .on_script("", &script)
        .exits(2)
        .says(&["in the background"]);
    sandbox.write("go", "");
    let read = |name| fs::read_to_string(sandbox.path(name)).unwrap();
    eventually("the late runtime", || {
        read("late").contains("collections=").then_some(())
    });
    eventually("the port's removal", || {
        (!fs::exists(read("port").trim()).unwrap()).then_some(())
    });
}

#[test]
fn a_timed_run_ends_the_program_and_leaves_out_what_is_skipped() {
    let sandbox = Sandbox::new();
    let script = format!("{} & echo $! > pid; wait", planted("10", "induced 100s"));
    let record = sandbox
        .on_script("--seconds 3 --skip 1", &script)
        .exits(0)
        .record();
    assert!(record.collections().unwrap()[0].index > 1 && record.warnings.is_empty());
    assert!(record.app.unwrap().timed && record.audit.passed == Some(true));
    let pid = fs::read_to_string(sandbox.path("pid")).unwrap();
    let state = fs::read_to_string(format!("/proc/{}/stat", pid.trim()));
    assert!(state.is_err() || state.unwrap().contains(") Z"));

    let skipped = sandbox
        .on_planted("run --json --skip 100", "8", "healthy 1")
        .exits(1)
        .record();
    assert!(skipped.gc.is_none() && skipped.error.unwrap().contains("--skip"));
}

#[test]
fn a_program_that_ends_badly_keeps_its_collections() {
    let sandbox = Sandbox::new();
    let full = sandbox
        .on_planted("run --json --gc heaphardlimit=32MiB", "8", "growth 100s")
        .exits(1)
        .record();
    assert_eq!(full.status, Status::OutOfMemory);

    let script = format!("{}; exit 7", planted("6", "induced 100"));
    let failed = sandbox.on_script("", &script).exits(1).record();
    assert!(failed.status == Status::Failed && collections(&failed) > 0);
    assert_eq!(failed.app.unwrap().exit_code, Some(7));

    // The kernel kills a process that reaches its hard limit of CPU time.
    let script = format!("ulimit -t 1; exec {}", planted("8", "induced 100s"));
    let killed = sandbox.on_script("", &script).exits(1).record();
    assert!(collections(&killed) > 0 && killed.warnings[0].to_string().contains("partial"));
    assert!((500_000_000..1_500_000_000).contains(&killed.cpu_ns.unwrap()));
    assert_eq!(killed.app.unwrap().signal, Some(Signal::KILL.as_raw()));
}

#[test]
fn an_interrupt_keeps_the_record_and_ends_the_program() {
    let sandbox = Sandbox::new();
    let script = format!(
        "{}; touch started; exec sleep 100",
        planted("8", "induced 100")
    );
    let mut command = sandbox.command("run --json --out out -- sh -c".split(' '));
    let gctest = command
        .arg(script)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    eventually("the program", || {
        sandbox.path("started").exists().then_some(())
    });
    kill_process(Pid::from_child(&gctest), Signal::INT).unwrap();
    let record = Ran::from(gctest.wait_with_output().unwrap())
        .exits(130)
        .record();
    assert!(record.status == Status::Cancelled && collections(&record) > 0);
    assert_eq!(record.app.unwrap().signal, Some(Signal::TERM.as_raw()));
}

#[test]
fn settings_are_read_back_from_the_events_and_types_are_sampled_on_request() {
    let line =
        "run --json --allocations --gc gen0maxbudget=2MiB --gc conservememory=5 --env MODE=x";
    let record = Sandbox::new()
        .on_planted(line, "8", "healthy 30")
        .exits(0)
        .record();
    let verdicts: Vec<_> = record
        .settings
        .iter()
        .map(|setting| setting.verdict)
        .collect();
    assert_eq!(
        verdicts,
        [SettingVerdict::Confirmed, SettingVerdict::Unverifiable]
    );
    assert_eq!(record.environment.given_variables["MODE"], "x");
    assert_eq!(record.allocations[0].name, "System.Byte[]");
}

#[test]
fn a_command_runs_on_the_chosen_runtime() {
    let sandbox = Sandbox::new();
    sandbox.dotnet_with_runtimes(&["6", "8"]);
    let line = "run --json --out out --dotnet both/dotnet --runtime 6 -- dotnet";
    let mut command = sandbox.command(line.split(' '));
    let record = Ran::of(command.args([&PLANTED, "healthy", "1"]))
        .exits(0)
        .record();
    assert!(
        record
            .environment
            .runtime
            .unwrap()
            .version
            .starts_with("6.")
    );
    let report = sandbox.gctest("report out -o r.md").exits(0);
    let page = std::fs::read_to_string(sandbox.path("r.md")).unwrap();
    assert!(
        page.contains("both/dotnet --runtime 6."),
        "{report:?} {page}"
    );
}

#[test]
fn a_command_that_cannot_be_measured_gets_its_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("app.dll", "");
    for (line, words) in [
        ("-- nowhere", "no such program"),
        ("-- app.dll", "-- dotnet app.dll"),
        ("-- dotnet other.dll", "no such file"),
        ("dotnet app.dll", "put -- before"),
        ("./app", "put -- before"),
        ("-- true", "started no .NET runtime"),
        ("--env DOTNET_EnableDiagnostics=0 -- true", "switched off"),
        ("--threads 2 -- true", "--threads is for"),
        ("--gc latencymode=Batch -- true", "its own code"),
        ("--runtime 8 -- true", "dotnet APP.dll"),
        ("--seconds 2 --skip 2 -- true", "more than --skip"),
        ("--seconds soon -- true", "a number of seconds"),
        ("--trace . -- true", "not a regular file"),
        ("--trace app.nettrace", "your own program"),
        ("--allocations", "your own program"),
    ] {
        sandbox
            .gctest(&format!("run --out out {line}"))
            .exits(2)
            .says(&[words]);
    }
    let script = format!("COMPlus_EnableDiagnostics=0 {}", planted("8", "healthy 1s"));
    sandbox
        .on_script("", &script)
        .exits(2)
        .says(&["COMPlus_EnableDiagnostics=0"]);
    assert!(sandbox.saved().is_empty());
}
