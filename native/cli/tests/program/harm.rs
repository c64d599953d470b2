//! Being measured must not hang a program or end it, and the recording must not be lost.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use gctest_record::Status;
use gctest_system::process::Process;
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Ran, Sandbox, can_unshare, eventually};
use crate::{collections, own_figure, planted};

/// Runs `gctest run -- sh script` from a shell that has run `setup`.
fn after_setup(sandbox: &Sandbox, shell: &str, setup: &str, script: &str) -> Ran {
    sandbox.write("script", script);
    let gctest = env!("CARGO_BIN_EXE_gctest");
    let line = format!("{setup} && exec '{gctest}' run --json --out out -- sh script");
    let mut words = shell.split(' ');
    let mut command = Command::new(words.next().unwrap());
    Ran::of(
        command
            .args(words)
            .args(["-c", &line])
            .current_dir(sandbox.path("")),
    )
}

fn start(sandbox: &Sandbox, script: &str) -> Child {
    let mut command = sandbox.command("run --out out -- sh -c".split(' '));
    command
        .arg(script)
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    // The tests may run under `nohup`, and gctest would then ignore a hang-up.
    // SAFETY: `signal` is safe between a fork and an exec.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGHUP, libc::SIG_DFL);
            Ok(())
        })
    };
    command.spawn().unwrap()
}

#[test]
fn a_runtime_that_cannot_see_the_port_is_still_recorded() {
    let program = planted("8", "induced 20");
    let mut scripts = vec![format!("rm $DOTNET_DiagnosticPorts; {program}")];
    if can_unshare() {
        // The checkout may itself be in /tmp.
        let root = crate::support::root().canonicalize().unwrap();
        let root = root.display();
        scripts.push(format!(
            "unshare -rm sh -c \"cd '{root}'; mount -t tmpfs none /tmp; mkdir -p '{root}'; \
             mount --no-canonicalize --rbind . '{root}'; cd /; {program}\""
        ));
    }
    for script in scripts {
        let record = Sandbox::new().on_script("", &script).exits(0).record();
        assert_eq!(record.collections().unwrap()[0].index, 1, "{script}");
    }
}

#[test]
fn any_user_that_the_command_becomes_may_use_the_port() {
    let sandbox = Sandbox::new();
    let script =
        "stat -c 'may %A' $DOTNET_DiagnosticPorts; echo in $(dirname $DOTNET_DiagnosticPorts).";
    let setup = "umask 077 && export TMPDIR=$PWD";
    after_setup(&sandbox, "sh", setup, script).says(&["may srw-rw-rw-", "in /tmp."]);
}

#[test]
fn runtimes_that_have_ended_hold_no_descriptors() {
    // This one may use more descriptors than gctest, which must not keep even one for each.
    let script = format!(
        "ulimit -Sn 256; for i in $(seq 30); do {}; done",
        planted("8", "healthy 0")
    );
    let ran = after_setup(&Sandbox::new(), "sh", "ulimit -Sn 36", &script);
    assert_eq!(ran.exits(0).record().app.unwrap().other_processes.len(), 29);
}

#[test]
fn a_full_temporary_folder_costs_no_part_of_the_recording() {
    if !can_unshare() {
        return;
    }
    let setup = "mkdir small && mount -t tmpfs -o size=64k none small && export TMPDIR=$PWD/small";
    let budget = "DOTNET_GCgen0size=10000 DOTNET_GCGen0MaxBudget=10000";
    let script = format!("{budget} {}", planted("8", "healthy 150"));
    let ran = after_setup(&Sandbox::new(), "unshare -rm sh", setup, &script).exits(0);
    let record = ran.record();
    assert!(collections(&record) > 1000 && record.partial.is_none());
    assert!(Some(collections(&record)) >= own_figure(&ran, "collections"));
}

#[test]
fn a_background_child_can_write_after_gctest_has_gone() {
    let sandbox = Sandbox::new();
    let script = "(until [ -e go ]; do sleep 0.05; done; echo late >&2; touch survived) &";
    start(&sandbox, script).wait().unwrap();
    sandbox.write("go", "");
    eventually("the child", || {
        sandbox.path("survived").exists().then_some(())
    });
}

#[test]
fn a_hang_up_keeps_the_record_and_a_killed_gctest_leaves_no_process() {
    for signal in [Signal::HUP, Signal::KILL] {
        let sandbox = Sandbox::new();
        let script = format!(
            "{}; sleep 100 & echo $! > pid; wait",
            planted("8", "induced 20")
        );
        let mut gctest = start(&sandbox, &script);
        let child = eventually("the child", || {
            Process::find(
                fs::read_to_string(sandbox.path("pid"))
                    .ok()?
                    .trim()
                    .parse()
                    .ok()?,
            )
        });
        kill_process(Pid::from_child(&gctest), signal).unwrap();
        gctest.wait().unwrap();
        eventually("the child's end", || (!child.is_alive()).then_some(()));
        if signal == Signal::HUP {
            let [record] = sandbox.saved().try_into().unwrap();
            assert!(record.status == Status::Cancelled && collections(&record) > 0);
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn launches_go_on_after_an_upgrade_has_replaced_gctest() {
    let sandbox = Sandbox::new();
    let script = format!("rm -f gctest; {}", planted("8", "healthy 0"));
    // Another process copies it, since a file that a test's child holds open for writing cannot be run.
    let line = "cp \"$0\" gctest && ./gctest run --launches 2 --out out -- sh -c \"$1\"";
    let mut command = Command::new("sh");
    command.args(["-c", line, env!("CARGO_BIN_EXE_gctest"), &script]);
    Ran::of(
        command
            .current_dir(sandbox.path(""))
            .env("XDG_CACHE_HOME", sandbox.path("cache")),
    )
    .exits(0);
    assert_eq!(sandbox.saved().len(), 2);
}
