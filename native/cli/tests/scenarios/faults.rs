use std::process::Stdio;

use gctest_record::Status;
use rustix::process::{Pid, Signal, kill_process};

use crate::samples;
use crate::support::{NO_RECOMPILING, RUNTIMES, Ran, Sandbox, eventually};

#[test]
fn an_interrupt_ends_work_that_would_take_hours() {
    for line in [
        "handles --part stress --loops 1000",
        "handles --part throughput --operations 1000000000",
        "handles --part pauses --samples 10000",
        "pinning --replacements 1000000000",
        "safepoint --shape calling --deadline 600000",
        "native-memory --samples 10000",
    ] {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command(format!("run {line} --json --out out").split(' '));
        let child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        eventually("the measured phase", || sandbox.saved().pop()?.wall_ns);
        kill_process(Pid::from_child(&child), Signal::INT).unwrap();
        let record = Ran::from(child.wait_with_output().unwrap())
            .exits(130)
            .record();
        assert_eq!(record.status, Status::Cancelled, "{line}");
        assert!(
            record.gc.is_some(),
            "{line}: the host closed the record itself"
        );
    }
}

#[test]
fn a_full_heap_keeps_what_was_measured() {
    for version in RUNTIMES {
        for (line, kept) in [
            ("handles --part stress --handles 3200000", None),
            (
                "handles --quick --handles 400 --operations 10000 --live-handles 2000000",
                Some("handles/gchandle/alloc_free"),
            ),
            (
                "handles --part pauses --samples 1 --steps 1 --live-handles 600000",
                None,
            ),
            ("pinning --slots 1000000", None),
            ("pinning --pins 100 --pin-bytes 1048576 --pin handle", None),
        ] {
            let line = format!("{line} --gc heaphardlimit=32MiB");
            let record = Sandbox::new()
                .run_on(version, &line, &[NO_RECOMPILING])
                .exits(1)
                .record();
            assert_eq!(
                record.status,
                Status::OutOfMemory,
                "{version} {line}: {:?}",
                record.error
            );
            assert!(
                record.audit.counted_collections > Some(0),
                "{version} {line}"
            );
            assert!(kept.is_none_or(|name| !samples(&record, name).is_empty()));
        }
    }
}
