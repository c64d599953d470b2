use crate::fixtures::SMALL;
use crate::support::Sandbox;

const MIB: u64 = 1 << 20;
/// Generous, so that a busy machine does not pass for a small heap.
const SEARCH: &str = "--launches 1 --timeout 120 --out out";

#[test]
fn the_minimum_completes_and_a_step_less_runs_out_of_memory() {
    let sandbox = Sandbox::new();
    let line = format!("min-heap {SMALL} {SEARCH} --step 2MiB --max 34MiB --multiples 2 --json");
    let result = sandbox.gctest(&line).exits(0).json();
    let minimum = result["minimum_bytes"].as_u64().unwrap();
    let probes = result["probes"].as_array().unwrap();
    let last_failure = |limit: u64| {
        probes
            .iter()
            .rfind(|probe| probe["limit_bytes"] == limit)
            .unwrap()["failure"]
            .as_str()
    };
    assert_eq!(
        [last_failure(minimum), last_failure(minimum - 2 * MIB)],
        [None, Some("ran out of memory")]
    );
    let sizes = result["sizes"].as_array().unwrap();
    assert_eq!(
        [
            sizes[0]["limit_bytes"].as_u64(),
            sizes[1]["limit_bytes"].as_u64()
        ],
        [Some(2 * minimum), None]
    );
    // With one launch a size, each median is that launch's own figure.
    let median = |size: &serde_json::Value, name: &str| {
        let mut metrics = size["medians"].as_array().unwrap().iter();
        metrics.find(|metric| metric["name"] == name).unwrap()["median"]
            .as_f64()
            .unwrap()
    };
    let outside_pauses = |size| median(size, "wall_ns") - median(size, "pause_total_ns");
    let baseline = outside_pauses(&sizes[0]).min(outside_pauses(&sizes[1]));
    for size in sizes {
        let (found, expected) = (
            size["wall_overhead"].as_f64().unwrap(),
            median(size, "wall_ns") / baseline,
        );
        assert!((found - expected).abs() < 1e-9 && found > 1.0, "{result}");
    }
    sandbox.gctest("report out").exits(0).prints(&[
        "The minimum heap is",
        "2× minimum",
        "too small",
    ]);
    sandbox.gctest(&line).exits(2).says(&["earlier results"]);
}

#[test]
fn a_runtime_that_ignores_the_limit_gives_no_answer() {
    let sandbox = Sandbox::new();
    sandbox.scripted_dotnet(
        "deaf",
        "unset DOTNET_GCHeapHardLimit COMPlus_GCHeapHardLimit",
    );
    sandbox
        .gctest(&format!("min-heap {SMALL} {SEARCH} --dotnet ./deaf"))
        .exits(1)
        .says(&["did not take effect"]);
}

#[test]
fn a_killed_launch_is_not_taken_for_a_small_heap() {
    let sandbox = Sandbox::new();
    sandbox.scripted_dotnet(
        "dying",
        "[ -n \"$DOTNET_GCHeapHardLimit\" ] && kill -KILL $$",
    );
    sandbox
        .gctest(&format!("min-heap {SMALL} {SEARCH} --dotnet ./dying"))
        .exits(1)
        .says(&["the search stops", "killed"]);
}

#[test]
fn options_that_contradict_are_refused() {
    for (line, advice) in [
        ("--gc heaphardlimit=1GiB", "sets the heap limit itself"),
        ("--min 64MiB --max 32MiB", "--max must be more"),
        ("--step 12", "a size from 1MiB"),
        ("--multiples 0.5", "from 1 to 100"),
        ("--heap native", "no collector"),
    ] {
        Sandbox::new()
            .gctest(&format!("min-heap {line}"))
            .exits(2)
            .says(&[advice]);
    }
}
