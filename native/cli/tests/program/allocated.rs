//! The bytes that a program allocated, against its own count.

use std::fs;

use gctest_record::Record;

use crate::support::{RUNTIMES, Ran, Sandbox, can_unshare};
use crate::{own_figure, planted};

fn share_of_truth(record: &Record, ran: &Ran) -> Option<f64> {
    Some(record.audit.allocated_bytes? as f64 / own_figure(ran, "allocated").unwrap() as f64)
}

fn is_close(share: f64) -> bool {
    (0.98..=1.02).contains(&share)
}

#[test]
fn a_run_counts_large_objects_that_background_collections_hide() {
    for version in RUNTIMES {
        let sandbox = Sandbox::new();
        let ran = sandbox
            .on_planted("run --json --trace t.nettrace", version, "exports 1")
            .exits(0);
        let share = share_of_truth(&ran.record(), &ran);
        assert!(share.is_some_and(is_close), "{version}: {share:?}");

        let imported = sandbox
            .gctest("import t.nettrace --json --out out")
            .exits(0)
            .record();
        let share = share_of_truth(&imported, &ran);
        assert!(share.is_none_or(is_close), "{version}: {share:?}");
        assert_eq!(
            share.is_none(),
            imported.why_unavailable("audit.allocated_bytes").is_some()
        );
        assert!(
            imported
                .environment
                .runtime
                .unwrap()
                .version
                .starts_with(version)
        );
    }
}

#[test]
fn a_program_that_the_hook_cannot_reach_has_its_bytes_from_ticks() {
    for version in RUNTIMES {
        // Its arrays of a few KB make the ticks of .NET Core 3 a fifth too high.
        let program = planted(version, "lines 20");
        let script = format!("env -u GCTEST_INBOX {program}");
        let ran = Sandbox::new()
            .on_script("--gc gen0size=16MiB", &script)
            .exits(0);
        let record = ran.record();
        let share = share_of_truth(&record, &ran);
        assert!(share.is_some_and(is_close), "{version}: {share:?}");
        assert!(record.stacks.is_none() && record.allocations.is_empty());
    }
}

#[test]
fn the_ticks_of_a_saved_trace_are_not_taken_for_too_few_samples() {
    let sandbox = Sandbox::new();
    let script = planted("6", "large_objects 50");
    sandbox.on_script("--trace t.nettrace", &script).exits(0);
    let text = sandbox.gctest("explain t.nettrace").exits(0).stdout;
    assert!(
        text.contains("To name the line") && !text.contains("Too few"),
        "{text}"
    );
}

#[test]
fn what_exit_handlers_allocate_is_counted_and_said_to_lack_its_collections() {
    let sandbox = Sandbox::new();
    for (mode, at_exit) in [("farewell 1", 50_000_000), ("healthy 1", 0)] {
        let ran = sandbox.on_planted("run --json", "8", mode).exits(0);
        let (record, in_main) = (ran.record(), own_figure(&ran, "allocated").unwrap());
        let late = record.audit.allocated_bytes.unwrap() - in_main;
        assert!(late.abs_diff(at_exit) < 500_000, "{mode}: {late}");
        assert_eq!(ran.stdout.contains("as it exited"), at_exit > 0);
    }
}

#[test]
fn a_trace_that_ends_in_a_no_gc_region_has_no_total() {
    let sandbox = Sandbox::new();
    let line = "run --trace t.nettrace --gc gen0size=1MiB --gc gen0maxbudget=1MiB";
    sandbox.on_planted(line, "8", "no_gc 230").exits(0);
    let imported = sandbox.gctest("import t.nettrace --json --out out");
    assert_eq!(imported.exits(0).record().audit.allocated_bytes, None);
}

#[test]
fn a_program_that_a_script_kills_has_its_bytes_though_it_never_collected() {
    let program = planted("8", "lingering 2");
    let script = format!(
        "{program} >said & until [ -s said ]; do sleep 0.05; done; sleep 1; kill -KILL $!; cat said"
    );
    let ran = Sandbox::new().on_script("", &script);
    let (record, truth) = (ran.record(), own_figure(&ran, "allocated").unwrap());
    // It allocated a little more to print its count.
    assert!(
        (truth..truth + 200_000).contains(&record.audit.allocated_bytes.unwrap()),
        "{truth} {:?}",
        record.audit
    );
}

#[test]
fn no_child_inherits_the_hook_and_one_that_cannot_read_it_runs_without() {
    let sandbox = Sandbox::new();
    for version in ["3.1", "8"] {
        sandbox
            .on_planted("run", version, "hooks 1")
            .exits(0)
            .says(&["hooks=[]"]);
    }
    if can_unshare() {
        let cache = sandbox.path("private");
        fs::create_dir(&cache).unwrap();
        let inner = format!(
            "mount -t tmpfs none {} && exec {}",
            cache.display(),
            planted("8", "healthy 1")
        );
        let mut command = sandbox.command("run --json --out out -- unshare -rm sh -c".split(' '));
        let record = Ran::of(command.arg(inner).env("XDG_CACHE_HOME", cache))
            .exits(0)
            .record();
        assert!(record.why_unavailable("audit.allocated_bytes").is_some());
    }
}
