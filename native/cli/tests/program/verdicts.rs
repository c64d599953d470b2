//! What a record says of a program must hold, whatever stands between it and gctest.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use gctest_record::Status;

use crate::support::{Ran, Sandbox, dotnet};
use crate::{PLANTED, planted};

#[test]
fn a_wrapper_does_not_hide_how_a_runtime_ended() {
    let sandbox = Sandbox::new();
    let failure = |options, script: String| {
        let record = sandbox.on_script(options, &script).exits(1).record();
        (record.status, record.error.unwrap())
    };
    let full = failure(
        "--gc heaphardlimit=16MiB",
        format!("{} | cat", planted("8", "growth 100s")),
    );
    assert_eq!(full.0, Status::OutOfMemory);

    // The one that crashes is not the busiest.
    let both = format!(
        "{}; {}; true",
        planted("8", "unknown"),
        planted("8", "induced 150")
    );
    assert!(failure("", both.clone()).1.contains("crashed"));
    sandbox.on_script("--process 2", &both).exits(0);

    let gives_up = planted("8", "healthy 0 cured 3");
    let (status, error) = failure("", format!("{gives_up} | cat"));
    assert_eq!(status, Status::Failed);
    assert!(error.contains("exited with status 3"), "{error}");
    let expected = format!("{gives_up} || true");
    sandbox.on_script("", &expected).exits(0);

    let started = "until grep -qs Finalizer /proc/$!/task/*/comm; do sleep 0.05; done";
    let script = format!(
        "{} >/dev/null 2>&1 & echo $! > pid; {started}",
        planted("8", "healthy 100s")
    );
    let ran = sandbox.on_script("", &script);
    let pid = fs::read_to_string(sandbox.path("pid")).unwrap();
    gctest_system::process::Process::find(pid.trim().parse().unwrap())
        .unwrap()
        .kill();
    assert!(
        ran.exits(1)
            .record()
            .error
            .unwrap()
            .contains("still running")
    );
}

#[test]
fn every_launch_gets_the_same_input() {
    let sandbox = Sandbox::new();
    let script = format!(
        "read word; echo \"got $word\"; {}",
        planted("8", "healthy 0")
    );
    // The pipe stays open, as one that is merely inherited does.
    let (pipe, mut writer) = std::io::pipe().unwrap();
    writer.write_all(b"first\nsecond\n").unwrap();
    let file = File::open(sandbox.write("input", "first\nsecond\n")).unwrap();
    for input in [Stdio::from(pipe), file.into()] {
        let mut command = sandbox.command("run --launches 2 --out out -- sh -c".split(' '));
        let ran = Ran::of(command.arg(&script).stdin(input)).exits(0);
        assert_eq!(ran.stderr.matches("got first\n").count(), 2, "{ran:?}");
    }
}

#[test]
fn a_study_does_not_resume_on_other_input() {
    let sandbox = Sandbox::new();
    let script = format!("cat; {}", planted("8", "healthy 0"));
    for (input, launches) in [("first", 2), ("first", 0), ("other", 2)] {
        let mut command =
            sandbox.command("sweep --env A=1,2 --launches 1 --out out -- sh -c".split(' '));
        let file = File::open(sandbox.write("input", format!("got {input}\n"))).unwrap();
        let ran = Ran::of(command.arg(&script).stdin(file)).exits(0);
        assert_eq!(ran.stderr.matches("got ").count(), launches, "{ran:?}");
    }
}

#[test]
fn the_program_s_own_gc_settings_are_recorded_and_compared() {
    let sandbox = Sandbox::new();
    fs::copy(&*PLANTED, sandbox.path("app.dll")).unwrap();
    let usual =
        fs::read_to_string(Path::new(&*PLANTED).with_extension("runtimeconfig.json")).unwrap();
    let mut config: serde_json::Value = serde_json::from_str(&usual).unwrap();
    for (out, concurrent) in [("before", true), ("after", false)] {
        config["runtimeOptions"]["configProperties"]["System.GC.Concurrent"] = concurrent.into();
        sandbox.write("app.runtimeconfig.json", format!("\u{feff}{config}"));
        let line = format!(
            "run --json --out {out} -- {} app.dll healthy 0",
            dotnet("8")
        );
        let app = sandbox.gctest(&line).exits(0).record().app.unwrap();
        assert_eq!(
            app.gc_properties.unwrap()["System.GC.Concurrent"],
            concurrent.to_string()
        );
        assert!(Path::new(&app.assembly.unwrap()).is_absolute());
    }
    let compared = sandbox.gctest("compare before after").stdout;
    assert!(compared.contains("Concurrent=false"), "{compared}");
}

#[test]
fn a_native_aot_program_without_events_gets_its_cause() {
    // It stands in for one by the name of a section, and waits until gctest has seen it.
    let script = "cp /bin/sleep aot; printf '\\0__managedcode\\0' >> aot; ./aot 100 >/dev/null 2>&1 & \
                  until grep -q 'EventSourceSupport\\|TMPDIR' log; do sleep 0.1; done; kill $!";
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("run --out out -- sh -c".split(' '));
    Ran::of(
        command
            .arg(script)
            .stderr(File::create(sandbox.path("log")).unwrap()),
    )
    .exits(2);
    assert!(
        !fs::read_to_string(sandbox.path("log"))
            .unwrap()
            .contains("TMPDIR")
    );
}

#[test]
fn launches_of_two_builds_in_one_folder_are_not_pooled() {
    let sandbox = Sandbox::new();
    let config = Path::new(&*PLANTED).with_extension("runtimeconfig.json");
    fs::copy(config, sandbox.path("app.runtimeconfig.json")).unwrap();
    let mut code = fs::read(&*PLANTED).unwrap();
    for out in ["before", "after", "after"] {
        code.push(0);
        sandbox.write("app.dll", &code);
        let line = format!("run --out {out} -- {} app.dll healthy 0", dotnet("8"));
        sandbox.gctest(&line).exits(0);
    }
    let compared = sandbox.gctest("compare before after");
    compared.exits(2).says(&["the program's build"]);
    let checked = sandbox.gctest("check after --require paused<100s").exits(0);
    assert_eq!(checked.stdout.matches("1 of 1").count(), 2, "{checked:?}");
}
