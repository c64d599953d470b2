use gctest_record::Record;

use crate::support::{RUNTIMES, Sandbox};
use crate::{run_on, samples};

/// What Mono's gchandle-stress prints with its defaults: freed, allocated, has target.
const ORIGINAL: [(&str, Option<u64>, u64, Option<u64>); 8] = [
    ("allocate", None, 1_600_000, None),
    ("collect_full", None, 1_600_000, Some(800_000)),
    ("free_tenths", Some(160_000), 1_440_000, Some(720_000)),
    ("free_fourths", Some(320_000), 1_120_000, Some(720_000)),
    ("collect_thinned", None, 1_120_000, Some(720_000)),
    ("churn", Some(10 * 800_000), 1_120_000, Some(720_000)),
    ("free_rest", Some(1_120_000), 0, Some(0)),
    ("collect_empty", None, 0, Some(0)),
];

fn found(record: &Record, check: &str) -> Option<u64> {
    record
        .checks
        .iter()
        .find(|each| each.name == check)
        .map(|each| each.actual)
}

#[test]
fn both_handle_tables_give_the_original_s_counts() {
    for version in RUNTIMES {
        let record = run_on(version, "handles --part stress --loops 1")
            .exits(0)
            .record();
        for table in ["gchandle", "table"] {
            assert_eq!(
                found(&record, &format!("{table}/normal_reclaimed")),
                Some(0)
            );
            for (step, freed, allocated, has_target) in ORIGINAL {
                let figure = |name| found(&record, &format!("{table}/{step}/{name}"));
                let counts = (
                    figure("freed"),
                    figure("allocated"),
                    has_target.and(figure("has_target")),
                );
                assert_eq!(
                    counts,
                    (freed, Some(allocated), has_target),
                    "{version} {table} {step}"
                );
            }
        }
    }
}

#[test]
fn handles_times_both_tables_and_each_kind_s_pauses() {
    for version in RUNTIMES {
        let record = run_on(version, "handles --quick --handles 400 --operations 10000")
            .exits(0)
            .record();
        assert_eq!(found(&record, "dependent/values_alive"), Some(40_000));
        let timings = [
            "gchandle/alloc_free",
            "gchandle/alloc_free/threads=2",
            "table_from_csharp/alloc_free",
        ];
        let pauses = [
            "gen0_pause/none",
            "gen0_pause/pinned/live=20000",
            "gen0_pause/dependent/live=40000",
        ];
        for name in timings.iter().chain(&pauses) {
            assert!(
                samples(&record, &format!("handles/{name}"))
                    .iter()
                    .all(|&ns| ns > 0.0)
            );
        }
    }
}

#[test]
fn pinned_arrays_stay_where_unpinned_ones_move_and_leave_gaps() {
    for version in RUNTIMES {
        let line = "pinning --runs 4 --pins 200 --gc gen0size=1MiB --gc gen0maxbudget=1MiB";
        let record = run_on(version, line).exits(0).record();
        let total = |name| {
            samples(&record, &format!("pinning/{name}"))
                .iter()
                .sum::<f64>()
        };
        assert!(total("handle/collections_while_held") > 0.0 && total("none/arrays_moved") > 0.0);
        assert_eq!(found(&record, "handle/arrays_moved"), Some(0));
        assert!(
            total("handle/fragmented") > total("none/fragmented"),
            "{version}"
        );
        assert_eq!(
            found(&record, "pinned_heap/arrays_changed"),
            (version != "3.1").then_some(0)
        );
    }
}

#[test]
fn every_request_to_stop_has_its_suspension() {
    for version in RUNTIMES {
        let record = run_on(version, "safepoint --spinners 2 --samples 3 --deadline 100")
            .exits(0)
            .record();
        for shape in ["plain", "calling", "allocating", "native"] {
            let suspensions = samples(&record, &format!("safepoint/{shape}/threads=2"));
            assert!(
                suspensions.len() == 3 && suspensions.iter().all(|&ns| ns > 0.0),
                "{version} {shape}"
            );
        }
    }
}

#[test]
fn sweep_and_compare_line_up_runs_that_differ_in_one_option() {
    let sandbox = Sandbox::new();
    let line = "sweep handles --quick --part pauses --steps 1 --live-handles 1000,2000 --launches 1 --out sweep";
    assert!(
        sandbox
            .gctest(line)
            .exits(0)
            .stdout
            .contains("gen0_pause/dependent")
    );

    for pin in ["none", "handle"] {
        sandbox
            .gctest(&format!("run pinning --runs 1 --pin {pin} --out {pin}"))
            .exits(0);
    }
    assert!(
        sandbox
            .gctest("compare none handle --allow-different-work")
            .stdout
            .contains("pinning/run")
    );
}

#[test]
fn a_bad_option_is_refused_by_name() {
    let sandbox = Sandbox::new();
    for (line, words) in [
        ("handles --handles 1001", ["--handles", "multiple of 4"]),
        ("handles --pins 2", ["--pins", "pinning"]),
        ("pinning --pins 1024", ["--pins", "--slots"]),
        ("safepoint --shape busy", ["--shape", "calling"]),
        ("safepoint --threads 2", ["--threads", "trees"]),
        ("native-memory --blocks 0", ["--blocks", "2000000"]),
    ] {
        sandbox.run(line).exits(2).says(&words);
    }
    assert!(sandbox.saved().is_empty());
}
