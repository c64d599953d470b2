use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use gctest_record::{Record, Status};
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Ran, Sandbox, can_unshare, eventually, skip};
use crate::{collections, planted};

/// A process of the test's own, which ends with it.
struct Target(Child);

impl Target {
    fn start(sandbox: &Sandbox, script: &str) -> Self {
        let mut command = Command::new("sh");
        command.args(["-c", script]).env("TMPDIR", sandbox.path(""));
        Self(command.stdout(Stdio::null()).spawn().unwrap())
    }

    /// The test program, once it can be attached to.
    fn planted(sandbox: &Sandbox, version: &str, arguments: &str) -> Self {
        let target = Self::start(sandbox, &format!("exec {}", planted(version, arguments)));
        eventually("the runtime", || {
            let list = sandbox.gctest("attach").exits(0).stdout;
            list.contains(&format!(" {}  GcTest.Planted", target.0.id()))
                .then_some(())
        });
        target
    }

    fn attach(&self, options: &str) -> String {
        format!("attach {} --out out {options}", self.0.id())
    }

    fn is_running(&mut self) -> bool {
        self.0.try_wait().unwrap().is_none()
    }
}

impl Drop for Target {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Starts `gctest LINE`, and returns when it has shown a collection.
fn until_a_collection(sandbox: &Sandbox, line: &str) -> Child {
    let mut command = sandbox.command(line.split_whitespace());
    let mut gctest = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(gctest.stdout.as_mut().unwrap()).lines();
    let first = lines.find(|line| !line.as_ref().unwrap().contains("collections 0 "));
    let first = first.unwrap().unwrap();
    assert!(first.contains("paused"), "{first}");
    gctest
}

#[test]
fn attach_shows_collections_until_ctrl_c_and_the_process_goes_on() {
    for version in ["3.1", "10"] {
        let sandbox = Sandbox::new();
        let mut target = Target::planted(&sandbox, version, "induced 100s");
        let mut killed = until_a_collection(&sandbox, &target.attach(""));
        killed.kill().unwrap();
        killed.wait().unwrap();
        assert!(target.is_running());

        // The runtime is still closing the killed one's session.
        let gctest = until_a_collection(&sandbox, &target.attach("--trace kept.nettrace"));
        kill_process(Pid::from_child(&gctest), Signal::INT).unwrap();
        Ran::from(gctest.wait_with_output().unwrap()).exits(0);
        let [record]: [Record; 1] = sandbox.saved().try_into().unwrap();
        assert_eq!(
            (record.status, record.audit.passed),
            (Status::Completed, Some(true))
        );
        assert!(record.cpu_ns > Some(0) && record.peak_rss_bytes > Some(10 << 20));
        let imported = sandbox
            .gctest("import kept.nettrace --json --out other")
            .exits(0)
            .record();
        assert!(collections(&record) > 0 && imported.gc == record.gc);
        assert!(target.is_running());
    }
}

#[test]
fn attach_ends_and_saves_when_its_reader_has_gone() {
    let sandbox = Sandbox::new();
    let mut target = Target::planted(&sandbox, "8", "induced 100s");
    let mut gctest = until_a_collection(&sandbox, &target.attach(""));
    drop(gctest.stdout.take());
    assert_eq!(gctest.wait().unwrap().code(), Some(0));
    assert!(target.is_running() && collections(&sandbox.saved()[0]) > 0);
}

#[test]
#[cfg(target_os = "linux")]
fn attach_ends_and_saves_when_its_terminal_has_gone_without_a_signal() {
    use rustix::pty::{self, OpenptFlags};
    let sandbox = Sandbox::new();
    let mut target = Target::planted(&sandbox, "8", "induced 100s");
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let window = pty::openpt(flags).unwrap();
    pty::unlockpt(&window).unwrap();
    let terminal = pty::ioctl_tiocgptpeer(&window, flags).unwrap();
    let mut command = sandbox.command(target.attach("").split_whitespace());
    command.env("TERM", "dumb").stdout(terminal);
    let mut gctest = Target(command.spawn().unwrap());
    drop(command);
    let mut lines = BufReader::new(fs::File::from(window)).lines();
    let shown = lines.any(|line| line.unwrap().contains("paused"));
    drop(lines);
    let status = eventually("gctest's end", || gctest.0.try_wait().unwrap());
    assert!(shown && status.success(), "{status}");
    assert!(target.is_running() && sandbox.saved()[0].status == Status::Completed);
}

#[test]
fn blocked_output_does_not_keep_the_process_from_ending() {
    let sandbox = Sandbox::new();
    let (_reader, mut writer) = std::io::pipe().unwrap();
    writer
        .write_all(&vec![0; rustix::pipe::fcntl_getpipe_size(&writer).unwrap()])
        .unwrap();
    // Its trace is many times what a socket holds.
    let budget = "export DOTNET_GCgen0size=10000 DOTNET_GCGen0MaxBudget=10000";
    let mut target = Target::start(
        &sandbox,
        &format!("{budget}; exec {}", planted("8", "healthy 3s")),
    );
    eventually("the runtime", || {
        sandbox
            .gctest("attach")
            .stdout
            .contains(&format!(" {}  ", target.0.id()))
            .then_some(())
    });
    let mut command = sandbox.command(target.attach("").split_whitespace());
    let mut gctest = command
        .stdout(writer.try_clone().unwrap())
        .stderr(writer)
        .spawn()
        .unwrap();
    eventually("the process to end", || {
        (!target.is_running()).then_some(())
    });
    let record = eventually("the record", || sandbox.saved().pop());
    assert!(collections(&record) > 0 && record.audit.lost_events == Some(0));
    gctest.kill().unwrap();
    gctest.wait().unwrap();
}

#[test]
fn a_process_in_a_container_is_reached_from_the_host() {
    if !can_unshare() {
        return;
    }
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("private")).unwrap();
    let inside = format!(
        "export TMPDIR=$TMPDIR/private; mount -t tmpfs none $TMPDIR; exec {}",
        planted("8", "induced 100s")
    );
    let script = sandbox.write("inside", inside);
    let unshare = "exec unshare --map-root-user --pid --kill-child --mount-proc sh";
    let container = Target::start(&sandbox, &format!("{unshare} '{}'", script.display()));
    let pid = eventually("the runtime", || {
        let refusal = sandbox.gctest(&container.attach("")).exits(2).stderr;
        Some(
            refusal
                .split_once("try `gctest attach ")?
                .1
                .split_once('`')?
                .0
                .to_owned(),
        )
    });
    assert_eq!(fs::read_dir(sandbox.path("private")).unwrap().count(), 0);
    let record = eventually("a collection", || {
        let record = sandbox
            .gctest(&format!("attach {pid} --seconds 0.5 --json --out out"))
            .exits(0)
            .record();
        (collections(&record) > 0).then_some(record)
    });
    assert!(record.app.unwrap().timed);
}

#[test]
fn a_process_that_cannot_be_attached_to_gets_its_cause() {
    let sandbox = Sandbox::new();
    sandbox
        .gctest("attach 4194305")
        .exits(2)
        .says(&["no process"]);
    let other = Target::start(&sandbox, "exec sleep 100");
    sandbox
        .gctest(&other.attach(""))
        .exits(2)
        .says(&["not a .NET process"]);
    let script = format!(
        "DOTNET_EnableDiagnostics=0 exec {}",
        planted("8", "healthy 100s")
    );
    let silent = Target::start(&sandbox, &script);
    eventually("the cause", || {
        let refusal = sandbox.gctest(&silent.attach("")).exits(2).stderr;
        refusal.contains("DOTNET_EnableDiagnostics=0").then_some(())
    });
    kill_process(Pid::from_child(&silent.0), Signal::STOP).unwrap();
    eventually("the stop", || {
        sandbox
            .gctest(&silent.attach(""))
            .exits(2)
            .stderr
            .contains("kill -CONT")
            .then_some(())
    });
}

#[test]
fn a_server_collector_is_known_without_a_collection_and_a_crash_is_a_failure() {
    let sandbox = Sandbox::new();
    let server = "export DOTNET_gcServer=1 DOTNET_PROCESSOR_COUNT=2";
    let target = Target::start(
        &sandbox,
        &format!("{server}; exec {}", planted("8", "healthy 100s")),
    );
    let pid = target.0.id();
    eventually("the runtime", || {
        let mut names = gctest_system::process::Process::find(pid)?.thread_names();
        names.any(|name| name.contains("Finalizer")).then_some(())
    });
    let mut command = sandbox.command(target.attach("").split_whitespace());
    let mut gctest = command
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(gctest.stderr.take().unwrap()).lines();
    assert!(lines.next().unwrap().unwrap().contains("attached"));
    kill_process(Pid::from_child(&target.0), Signal::KILL).unwrap();
    assert_eq!(gctest.wait().unwrap().code(), Some(1));
    let [record]: [Record; 1] = sandbox.saved().try_into().unwrap();
    assert!(record.error.unwrap().contains("killed"));
    if std::thread::available_parallelism().unwrap().get() == 1 {
        return skip("server GC needs two CPUs");
    }
    assert!(record.environment.runtime.unwrap().server_gc);
}

#[test]
fn a_process_that_is_attached_to_and_killed_has_its_lines() {
    let sandbox = Sandbox::new();
    let target = Target::planted(&sandbox, "8", "large_objects 100s");
    let gctest = until_a_collection(&sandbox, &target.attach("--allocations"));
    drop(target);
    gctest.wait_with_output().unwrap();
    let stacks = sandbox.saved().remove(0).stacks.unwrap();
    // `Main` was compiled before the attach, and no rundown came at the end.
    let main = stacks
        .frames
        .iter()
        .find(|frame| frame.method.ends_with("Program.Main"));
    assert!(main.unwrap().line.is_some());
}
