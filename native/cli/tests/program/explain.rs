//! `explain`, on a program with one planted cause at a time.

use gctest_record::Status;
use serde_json::Value;

use crate::support::{RUNTIMES, Sandbox};

/// So that a short run has enough collections, whatever the size of the CPU's cache.
const GEN0: &str = "--gc gen0size=8MiB --gc gen0maxbudget=8MiB";
const SMALL_GEN0: &str = "--gc gen0size=2MiB --gc gen0maxbudget=2MiB";

/// Each cause, with its options and the thousands of requests that show it.
const PLANTED: [(&str, &str, u32); 13] = [
    ("induced", GEN0, 100),
    ("large_objects", GEN0, 50),
    ("survival", GEN0, 150),
    ("old_to_young", GEN0, 100),
    ("pinning", GEN0, 150),
    ("finalizers", GEN0, 80),
    ("handles", GEN0, 120),
    ("stacks", GEN0, 80),
    ("growth", GEN0, 400),
    ("memory_pressure", "--gc heaphardlimit=72MiB", 400),
    ("slow_suspension", GEN0, 120),
    (
        "small_budget",
        "--gc gen0size=128KiB --gc gen0maxbudget=128KiB",
        100,
    ),
    ("background_wait", GEN0, 100),
];

/// The troubles that are not the sum of the pauses, each with the options of its cured twin.
const TROUBLES: [((&str, &str, u32), &str); 6] = [
    (("native_growth", "", 20), ""),
    (
        (
            "uncollected",
            "--gc gen0size=400MiB --gc server=on --gc heapcount=1",
            300,
        ),
        "--gc gen0maxbudget=32MiB --gc server=on",
    ),
    (("blocked_finalizer", GEN0, 80), GEN0),
    (("added_pressure", "", 20), ""),
    (("sync_blocks", GEN0, 80), GEN0),
    (("unexplained", SMALL_GEN0, 18), SMALL_GEN0),
];

fn explained(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.gctest("explain out --json").exits(0).stdout).unwrap()
}

/// Gives the number of findings.
#[track_caller]
fn assert_found_first(version: &str, (cause, options, amount): (&str, &str, u32)) -> usize {
    let sandbox = Sandbox::new();
    sandbox
        .on_planted(
            &format!("run {options}"),
            version,
            &format!("{cause} {amount}"),
        )
        .exits(0);
    let found = explained(&sandbox);
    assert_eq!(
        found["findings"][0]["cause"],
        cause,
        "on {version}: {}",
        sandbox.gctest("explain out").stdout
    );
    found["findings"].as_array().unwrap().len()
}

/// Each cause on one runtime, in turn.
#[test]
fn the_planted_cause_comes_first() {
    // These two depend on how the machine shares its CPUs, and have tests on records.
    let steady = PLANTED
        .into_iter()
        .filter(|(cause, ..)| !["slow_suspension", "background_wait"].contains(cause));
    for (planted, version) in steady.zip(RUNTIMES.iter().cycle()) {
        assert_found_first(version, planted);
    }
}

#[test]
#[ignore = "takes a few minutes"]
fn every_planted_cause_comes_first_on_every_runtime() {
    for version in RUNTIMES {
        for planted in PLANTED {
            assert_found_first(version, planted);
        }
    }
}

/// The causes found in one launch.
fn causes(version: &str, options: &str, arguments: &str) -> Vec<Value> {
    let sandbox = Sandbox::new();
    sandbox
        .on_planted(&format!("run {options}"), version, arguments)
        .exits(0);
    let findings = explained(&sandbox)["findings"].as_array().unwrap().clone();
    findings
        .iter()
        .map(|finding| finding["cause"].clone())
        .collect()
}

fn assert_found_until_cured(version: &str, (planted, cured): ((&str, &str, u32), &str)) {
    let findings = assert_found_first(version, planted);
    let (cause, _, amount) = planted;
    assert!(
        cause != "blocked_finalizer" || findings == 1,
        "not alone on {version}"
    );
    let left = causes(version, cured, &format!("{cause} {amount} cured"));
    assert!(
        !left.contains(&cause.into()),
        "{cause}, cured, on {version}"
    );
}

#[test]
fn a_trouble_is_found_and_its_cured_twin_is_not_accused() {
    for version in RUNTIMES {
        TROUBLES
            .into_iter()
            .for_each(|trouble| assert_found_until_cured(version, trouble));
    }
}

/// Run it on a quiet machine, and again beside two busy processes.
#[test]
#[ignore = "takes a few minutes"]
fn ten_equal_runs_give_the_same_first_finding() {
    let mut unsteady = Vec::new();
    for (planted, cured) in TROUBLES.into_iter().chain([(("healthy", "", 300), GEN0)]) {
        let (cause, options, amount) = planted;
        for (options, twin) in [(options, ""), (cured, " cured")] {
            let arguments = format!("{cause} {amount}{twin}");
            let firsts = Vec::from_iter(
                (0..10).map(|_| causes("8", options, &arguments).into_iter().next()),
            );
            let alike = |one| firsts.iter().filter(|&other| other == one).count();
            if firsts.iter().map(alike).max() < Some(9) {
                unsteady.push(format!("{arguments}: {firsts:?}"));
            }
        }
    }
    assert!(unsteady.is_empty(), "{unsteady:#?}");
}

#[test]
fn nothing_stands_out_in_a_healthy_program() {
    for version in RUNTIMES {
        let sandbox = Sandbox::new();
        let summary = sandbox
            .on_planted("run", version, "healthy 300")
            .exits(0)
            .stdout;
        assert!(
            summary.replace('\n', " ").contains("nothing stands out"),
            "{summary}"
        );
        assert_eq!(explained(&sandbox)["findings"], Value::Array(vec![]));
    }
}

#[test]
fn threads_that_wait_for_a_background_collection_are_recorded() {
    let sandbox = Sandbox::new();
    let record = sandbox
        .on_planted("run --json", "8", "background_wait 41")
        .exits(0)
        .record();
    let collections = record.collections().unwrap();
    let waited: Vec<_> = collections
        .iter()
        .filter(|found| !found.waits.is_empty())
        .collect();
    assert!(
        !waited.is_empty()
            && waited
                .iter()
                .all(|found| found.background && found.waits[0].large)
    );
}

#[test]
fn one_collection_is_shown_whole_and_a_wrong_number_gets_the_right_ones() {
    let sandbox = Sandbox::new();
    sandbox.on_planted("run", "8", "induced 21").exits(0);
    let last = sandbox.saved()[0]
        .collections()
        .unwrap()
        .last()
        .unwrap()
        .index;
    let text = sandbox
        .gctest(&format!("explain out --collection {last}"))
        .exits(0)
        .stdout;
    for words in [
        "gen2",
        "the program asked for it",
        "where the time went",
        "gaps after",
        "pinned",
    ] {
        assert!(text.contains(words), "{words}: {text}");
    }
    sandbox
        .gctest("explain out --collection 999")
        .exits(2)
        .says(&[&format!("collections are 1 to {last}")]);
}

#[test]
fn running_out_of_memory_names_the_limit_and_the_heap_that_grew() {
    let sandbox = Sandbox::new();
    sandbox
        .on_planted("run --gc heaphardlimit=40MiB", "8", "growth 100s")
        .exits(1);
    assert_eq!(sandbox.saved()[0].status, Status::OutOfMemory);
    let found = &explained(&sandbox)["out_of_memory"];
    assert_eq!(found["limit_bytes"], 40 << 20);
    assert!(found["live_bytes"].as_u64() > Some(20 << 20), "{found}");
    assert!(
        found["evidence"]
            .as_str()
            .unwrap()
            .contains("What grew was gen2"),
        "{found}"
    );
    assert!(
        found["advice"]
            .as_str()
            .unwrap()
            .contains("DOTNET_GCHeapHardLimit="),
        "{found}"
    );
}
