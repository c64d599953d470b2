use gctest_record::{EventSource, Heap, Record, Status};

use crate::support::{
    RUNTIMES, Ran, Sandbox, build_dotnet, dotnet, library, pause_ratio, undisturbed,
};
use crate::{SMALL, case};

fn run_on(version: &str, options: &str, variables: &[(&str, &str)]) -> Record {
    Sandbox::new()
        .run_on(version, options, variables)
        .exits(0)
        .record()
}

/// Checks the figures themselves, not the record's own verdict on them.
#[track_caller]
fn assert_audited(record: &Record, bytes_tolerance: f64) {
    let (gc, audit) = (record.gc.as_ref().unwrap(), &record.audit);
    let events = gc.events.as_ref().unwrap();
    assert!(!events.is_empty());
    let indexes: Vec<u64> = events.iter().map(|event| event.index).collect();
    assert_eq!(
        Some(events.len() as u64),
        audit.counted_collections,
        "{:?}: {indexes:?}",
        record.environment.runtime
    );
    assert_eq!(audit.recorded_collections, audit.counted_collections);
    let by_generation = [0, 1, 2].map(|generation| {
        events
            .iter()
            .filter(|event| event.generation == generation)
            .count() as u64
    });
    assert_eq!(by_generation, gc.collections);

    let pauses = gc.pauses().unwrap();
    assert!(
        pauses
            .windows(2)
            .all(|pair| pair[0].end_ns() <= pair[1].start_ns)
    );
    assert!(
        pauses
            .iter()
            .all(|pause| pause.suspend_ns < pause.duration_ns)
    );
    assert!(
        events
            .iter()
            .all(|event| event.background || event.pauses.len() == 1 || is_adapting(record))
    );
    assert_eq!(
        gc.pause_total_ns,
        Some(pauses.iter().map(|pause| pause.duration_ns).sum())
    );

    let excess = audit.allocated_bytes.unwrap() as f64 / audit.planned_bytes.unwrap() as f64 - 1.0;
    assert!(excess.abs() <= bytes_tolerance, "{audit:?}");
}

/// DATAS may pause again after a collection, to change the heap count.
fn is_adapting(record: &Record) -> bool {
    let runtime = record.environment.runtime.as_ref().unwrap();
    runtime.server_gc && runtime.version.starts_with("10.")
}

#[test]
fn every_runtime_passes_its_audit() {
    for version in RUNTIMES {
        let record = run_on(version, "--threads 2 --iterations 4", &[]);
        assert!(
            record
                .environment
                .runtime
                .as_ref()
                .unwrap()
                .version
                .starts_with(version)
        );
        assert_eq!(record.gc.as_ref().unwrap().source, EventSource::EventPipe);
        assert_eq!(record.heap_samples.len(), 4);
        assert_audited(&record, 0.0001);
        let total = record.audit.runtime_pause_total_ns;
        assert_eq!(
            total.is_none(),
            record
                .unavailable
                .contains_key("audit.runtime_pause_total_ns")
        );
    }
}

#[test]
fn pauses_sum_to_the_runtimes_own_total() {
    // Long blocking pauses, so that a thread losing its CPU between two clock readings hardly shows.
    let options = "--threads 1 --iterations 10 --gc gen0size=64MiB --gc concurrent=off";
    let record = undisturbed(|| run_on("8", options, &[]));
    assert_eq!(record.audit_findings().len(), 3);
    assert_eq!(record.audit.passed, Some(true), "{:?}", record.audit);
    let ratio = pause_ratio(&record).unwrap();
    assert!((0.98..=1.02).contains(&ratio), "{ratio}");
}

#[test]
fn a_storm_of_collections_is_recorded_whole() {
    for version in RUNTIMES {
        let record = run_on(
            version,
            &format!("{SMALL} --gc gen0size=1MiB --gc gen0maxbudget=1MiB"),
            &[],
        );
        assert!(
            record.audit.counted_collections > Some(200),
            "{:?}",
            record.audit
        );
        // The runtime's count of bytes runs up to a few KB high for each background collection.
        assert_audited(&record, 0.001);
        assert_background_pauses(&record);
    }
}

/// A background collection stops the threads to start, lets them run, and stops them again to finish
/// marking. The first pause is listed under a blocking collection, if one started with it.
fn assert_background_pauses(record: &Record) {
    let all = record.collections().unwrap();
    let end_ns = |each: &gctest_record::Collection| Some(each.began_ns()? + each.total_ns?);
    let finished = all
        .iter()
        .filter(|each| each.background && end_ns(each).is_some_and(|ns| Some(ns) < record.wall_ns));
    assert!(
        finished.clone().count() > 0,
        "{:?}",
        record.environment.runtime
    );
    for collection in finished {
        let (start_ns, total_ns) = (collection.began_ns().unwrap(), collection.total_ns.unwrap());
        let last = collection
            .pauses
            .last()
            .expect("the pause that ends marking");
        assert!(
            collection.generation == 2 && collection.pauses.len() <= 2,
            "{collection:?}"
        );
        assert!(
            start_ns < last.start_ns && last.end_ns() <= start_ns + total_ns,
            "{collection:?}"
        );
        assert!(collection.pause_ns() < total_ns, "{collection:?}");
    }
}

#[test]
fn without_diagnostics_the_listener_takes_over() {
    for version in RUNTIMES {
        let record = run_on(version, SMALL, &[("COMPlus_EnableDiagnostics", "0")]);
        let gc = record.gc.as_ref().unwrap();
        assert_eq!(gc.source, EventSource::EventListener);
        assert!(
            gc.source_reason
                .as_ref()
                .unwrap()
                .contains("diagnostics socket")
        );
        assert_audited(&record, 0.005);
    }
}

#[test]
fn the_listener_s_own_bytes_are_shown_apart_from_the_plan() {
    for version in ["3.1", "10"] {
        let options = format!(
            "{SMALL} --events event_listener --gc gen0size=256KiB --gc gen0maxbudget=256KiB"
        );
        let record = run_on(version, &options, &[]);
        let audit = &record.audit;
        assert!(
            audit.listener_bytes > audit.planned_bytes.map(|bytes| bytes / 200),
            "{audit:?}"
        );
        let bytes = record.audit_findings().remove(0);
        assert!(
            bytes.passed && bytes.text.contains("the listener"),
            "{bytes:?}"
        );
    }
}

#[test]
fn every_server_collection_has_its_budget_and_the_summary_names_datas() {
    let sandbox = Sandbox::new();
    let line = format!(
        "run --threads 2 --iterations 3 --gc server=on --out out --dotnet {}",
        dotnet("10")
    );
    let summary = sandbox.gctest(&line).exits(0).stdout;
    let record = &sandbox.saved()[0];
    assert_eq!(
        summary.contains("DATAS"),
        record.environment.cpus > 1,
        "{summary}"
    );
    assert_audited(record, 0.005);
    let blocking = || {
        record
            .collections()
            .unwrap()
            .iter()
            .filter(|each| !each.background)
    };
    assert!(blocking().count() > 1 && blocking().all(|each| each.gen0_budget_bytes > Some(0)));
}

#[test]
fn counters_alone_leave_pauses_absent_with_a_reason() {
    let record = run_on("3.1", &format!("{SMALL} --events counters"), &[]);
    let gc = record.gc.as_ref().unwrap();
    assert_eq!(
        (gc.source, &gc.events, gc.pause_total_ns),
        (EventSource::Counters, &None, None)
    );
    assert!(gc.collections.iter().sum::<u64>() > 0);
    for path in [
        "gc.events",
        "gc.pause_total_ns",
        "audit.recorded_collections",
    ] {
        assert!(record.why_unavailable(path).is_some(), "{path}");
    }
}

#[test]
fn the_server_collector_is_recorded_too() {
    let record = run_on(
        "8",
        "--threads 2 --iterations 6",
        &[("DOTNET_gcServer", "1"), ("DOTNET_GCgen0size", "1000000")],
    );
    assert_eq!(record.environment.gc_variables["DOTNET_gcServer"], "1");
    // With one CPU the runtime falls back to the workstation collector.
    let server = record.environment.runtime.as_ref().unwrap().server_gc;
    assert_eq!(server, record.environment.cpus > 1);
    let heaps = record
        .collections()
        .unwrap()
        .iter()
        .map(|each| each.heaps)
        .max();
    assert_eq!(heaps.flatten() > Some(1), server);
    assert_audited(&record, 0.005);
}

#[test]
fn plans_and_workers_count_what_the_original_counts() {
    for name in ["no-large-len3-5t", "small-len3-single", "loh-heavy-len4-2t"] {
        let (profile, expected) = case(name);
        let sandbox = Sandbox::new();
        sandbox.write("größe 시계.xml", profile);
        let ran = |line: &str| {
            Ran::of(
                sandbox
                    .command(line.split(' '))
                    .args(["--profile", "größe 시계.xml"])
                    .env("LC_ALL", "de_DE.UTF-8"),
            )
            .exits(0)
        };
        assert_eq!(
            serde_json::from_str::<serde_json::Value>(&ran("plan --json").stdout).unwrap(),
            expected
        );
        for heap in ["managed", "native"] {
            let record = ran(&format!("run --json --out out --heap {heap}")).record();
            let counts: Vec<_> = record.threads.iter().map(|thread| &thread.counts).collect();
            assert_eq!(
                serde_json::to_value(counts).unwrap(),
                expected["per_thread"],
                "{name} on {heap}"
            );
        }
    }
}

#[test]
fn the_native_heap_is_labelled_and_has_no_gc_figures() {
    let sandbox = Sandbox::new();
    let summary = sandbox
        .gctest("run --quick --heap native --out out")
        .exits(0)
        .stdout;
    assert!(summary.contains("reference"), "{summary}");
    let record = &sandbox.saved()[0];
    assert_eq!(
        (record.status, record.workload.heap, &record.gc),
        (Status::Completed, Heap::Native, &None)
    );
    assert!(record.why_unavailable("gc.pause_total_ns").is_some());
}

#[test]
fn the_managed_tests_pass_on_every_runtime() {
    let program = build_dotnet("Mutator.Tests").join("GcTest.Mutator.Tests.dll");
    for dotnet in RUNTIMES.map(dotnet) {
        let ran = Ran::of(std::process::Command::new(dotnet).args([&program, &library()])).exits(0);
        assert_eq!(ran.stdout.matches("ok ").count(), 5);
    }
}
